//! The lines of one host: tables, what follows them, and failures.

use bstr::ByteSlice;

use super::amd::{self, Title};
use super::documents::{self, Document};
use super::failures::{self, Absence, LOST_GPU, Silence};
use super::fault::{Fault, MAX_DEVICES, too_many_devices};
use super::header::Header;
use super::listing::Listing;
use super::matrix::Matrix;
use super::smi;
use super::words::{gpu_number, known_cell, starts_with_gpu, words};
use crate::text::quote;
use crate::topo::topology::{Listed, Topology};
use crate::topo::vendor::Vendor;

/// Whether a run of a vendor's tool starts with this line.
pub(super) fn starts_output(text: &[u8]) -> bool {
    let text = text.trim_ascii_start();
    // Only Ascend's numbers can start above 0.
    let is_first_label =
        text.starts_with(b"GPU0") || !text.starts_with(b"GPU") && starts_with_gpu(text);
    failures::is_fatal(text) || is_first_label && Header::find(text).is_some()
}

#[derive(Default)]
pub(super) struct Stream {
    results: Vec<Result<Topology, Fault>>,
    /// Each result that says a tool is not installed, and that tool's vendor.
    missing_tools: Vec<(usize, Vendor)>,
    /// The table being read, and the AMD title above it.
    matrix: Option<(Box<Matrix>, Option<Title>)>,
    title: Option<Title>,
    smi: Option<Box<smi::Draft>>,
    amd: Option<Box<amd::Draft>>,
    document: Option<Box<Document>>,
    listing: Listing,
    silence: Silence,
    has_begun: bool,
    /// The last line that was not blank, if it was a failure: whether it told of a lost GPU.
    after_failure: Option<bool>,
    /// Whether rows without a header are expected: they are of a table that was dealt with.
    skips_rows: bool,
    /// Whether a prompt above shows `topo -mp`.
    asked_for_pcie: bool,
}

impl Stream {
    /// Whether any table has started.
    pub fn has_begun(&self) -> bool {
        self.has_begun
    }

    pub fn read(&mut self, line: u64, text: &[u8], is_unterminated: bool) {
        let trimmed = text.trim_ascii();
        if trimmed.is_empty() {
            return;
        }
        let after_failure = self.after_failure.take();
        if let Some((matrix, _)) = &mut self.matrix
            && matrix.take(line, text, is_unterminated)
        {
            return;
        }
        self.gather_document(line, trimmed);
        if failures::is_fatal(trimmed) {
            self.fail(line, trimmed, after_failure.is_some());
        } else if let Some(header) = Header::find(text) {
            self.close_matrix();
            // The failure just above stands for this table too.
            self.skips_rows = after_failure == Some(true);
            if !self.skips_rows {
                self.matrix = Some((Box::new(Matrix::new(header, line)), self.title));
                self.has_begun = true;
            }
        } else if let Some(title) = Title::find(text) {
            self.close_matrix();
            self.title = Some(title);
        } else {
            self.read_other(line, trimmed, is_unterminated && text.ends_with(trimmed));
        }
    }

    pub fn listing(&self) -> &[Listed] {
        &self.listing.gpus
    }

    /// The line is read as text too: JSON may only be quoting a matrix.
    fn gather_document(&mut self, line: u64, text: &[u8]) {
        if self.document.as_ref().is_some_and(|document| document.is_ended_by(text)) {
            self.close_document();
        }
        if self.document.is_none() && documents::starts(text) {
            self.document = Some(Box::new(Document::new(line, text)));
        }
        if self.document.as_mut().is_some_and(|document| document.push(text)) {
            self.close_document();
        }
    }

    fn close_document(&mut self) {
        let found = self.document.take().map(|document| document.read(&mut self.listing));
        if let Some(found) = found.filter(|found| !found.is_empty()) {
            self.close_all();
            self.results.extend(found);
        }
    }

    /// A launcher says that the command failed, so whatever it printed is not to be trusted.
    pub fn launcher_failed(&mut self, line: u64, text: &[u8]) {
        self.close_all();
        if !self.results.iter().any(Result::is_err) {
            let own = Some(std::mem::take(&mut self.silence)).filter(Silence::is_telling);
            self.results =
                vec![Err(own.map_or_else(|| failures::fatal(line, text), Silence::fault))];
        }
    }

    /// In a loop over hosts, `text` stands where a dump should.
    pub fn did_not_run(&mut self, line: u64, text: &[u8], absence: Absence) {
        self.close_all();
        if let Absence::Tool(vendor) = absence {
            self.missing_tools.push((self.results.len(), vendor));
        }
        self.results.push(Err(failures::fatal(line, text)));
    }

    fn fail(&mut self, line: u64, text: &[u8], is_repeat: bool) {
        self.matrix.take_if(|(matrix, _)| !matrix.has_all_rows());
        self.close_all();
        if !is_repeat {
            self.results.push(Err(failures::fatal(line, text)));
        }
        self.after_failure = Some(text.starts_with_str(LOST_GPU));
        self.skips_rows = true;
    }

    fn read_other(&mut self, line: u64, text: &[u8], may_be_cut: bool) {
        self.listing.read(text);
        // Warnings of other programs may stand between rows.
        let is_legend = text.contains_str("Legend:");
        if self.matrix.as_ref().is_some_and(|(matrix, _)| is_legend || matrix.has_all_rows()) {
            self.close_matrix();
        }
        if text.contains_str("topo -m") {
            self.asked_for_pcie = text.ends_with(b"topo -mp");
        }
        if self.matrix.is_none() && !self.skips_rows && self.title.is_none() && is_gpu_row(text) {
            self.close_all();
            let problem = if words(text).nth(MAX_DEVICES).is_some() {
                too_many_devices("matrix")
            } else {
                format!("a row without a header: {}; copy the dump again, whole", quote::line(text))
            };
            self.results.push(Err(Fault::at(line, problem)));
            self.skips_rows = true;
        }
        if text.contains_str("= Status Ok")
            && self.smi.take_if(|draft| draft.is_one_cell()).is_some()
        {
            self.silence.explain(smi::lone_p2p(line));
        }
        if let Some(draft) = &mut self.smi {
            draft.read_legend(text, may_be_cut);
        } else if let Some(draft) = &mut self.amd {
            draft.read_node(text);
        } else if self.results.is_empty() {
            self.silence.hear(line, text);
        }
    }

    fn close_matrix(&mut self) {
        let Some((matrix, title)) = self.matrix.take() else { return };
        let is_smi = matrix.header.is_certain();
        let title = amd::true_title(&matrix, title);
        if !matrix.is_empty() {
            self.title = None;
            self.skips_rows = title.is_some();
        }
        match title.filter(|_| !is_smi) {
            Some(Title::Other) => {}
            Some(title) => {
                if self.amd.as_ref().is_none_or(|draft| draft.is_past(title)) {
                    self.close_drafts();
                }
                self.amd.get_or_insert_default().add(title, *matrix);
            }
            None if smi::is_p2p(&matrix) => self.silence.explain(smi::lone_p2p(matrix.line)),
            None if !is_smi && !has_known_cell(&matrix) => {
                if let Some(fault) =
                    matrix.check_rows().err().filter(|_| matrix.header.gpu_count() > 1)
                {
                    self.silence.explain(fault);
                }
            }
            None => {
                self.close_drafts();
                match smi::Draft::new(&matrix, std::mem::take(&mut self.asked_for_pcie)) {
                    Ok(draft) => self.smi = Some(Box::new(draft)),
                    Err(fault) => self.results.push(Err(fault)),
                }
            }
        }
    }

    fn close_drafts(&mut self) {
        self.results.extend(self.smi.take().map(|draft| draft.finish()));
        self.results.extend(self.amd.take().and_then(|draft| draft.finish()));
    }

    fn close_all(&mut self) {
        self.close_document();
        self.close_matrix();
        self.close_drafts();
    }

    /// One result for each run of a tool, or why there was none.
    pub fn finish(mut self, keeps_repeats: bool) -> Result<Vec<Result<Topology, Fault>>, Silence> {
        self.close_all();
        let mut results = self.results;
        // A script that tries each vendor's tool in turn has not failed.
        let vendors = Vec::from_iter(results.iter().flatten().map(|topology| topology.vendor));
        for (index, vendor) in self.missing_tools.into_iter().rev() {
            if !vendors.is_empty() && !vendors.contains(&vendor) && index < results.len() {
                drop(results.remove(index));
            }
        }
        // Reports show `-mp` beside `-m`, and quote a dump twice. Both are still one host.
        if let [Ok(a), Ok(b)] = &results[..]
            && a.hides_links() != b.hides_links()
            && a.gpus() == b.gpus()
        {
            results.retain(|result| result.as_ref().is_ok_and(|topology| !topology.hides_links()));
        }
        let is_repeat = |pair: &[_]| matches!(pair, [Ok(a), Ok(b)] if Topology::is_same_box(a, b));
        if !keeps_repeats && results.windows(2).all(is_repeat) {
            results.truncate(1);
        }
        if let [Ok(only)] = &mut results[..] {
            only.listing = self.listing.gpus;
        }
        if results.is_empty() { Err(self.silence) } else { Ok(results) }
    }
}

fn has_known_cell(matrix: &Matrix) -> bool {
    let starts_with_cell = |text: &[u8]| known_cell(text.trim_ascii_start()).is_some();
    matrix.rows.first().map_or(!matrix.is_empty(), |row| starts_with_cell(&row.text))
}

/// The rows of the NVMe table have no diagonal.
fn is_gpu_row(text: &[u8]) -> bool {
    let mut rest = words(text);
    rest.next().is_some_and(|label| gpu_number(label).is_some())
        && rest.clone().take(2).all(|word| known_cell(word).is_some())
        && rest.any(|word| word == b"X")
}
