//! Version banners, whose lines have no head to say who printed them.

use bstr::ByteSlice;

use super::state::{Banner, Recorder};
use crate::input::Prefix;
use crate::rccl::ids::WriterId;
use crate::rccl::parse::{BannerLine, Record, banner, banner_line};
use crate::rccl::summary::FactId;

/// Lines of other ranks may come between those of a banner, but not without end.
const MAX_LINES: u64 = 4096;
const MAX_OPEN: usize = 1024;

impl Recorder {
    pub fn bare_banner(&mut self, line: u64, lead: &[u8], text: &[u8]) {
        if let Some(&id) = self.memos.banners.get(text) {
            let writer_id = self.writer_named(b"");
            return self.count_fact(line, writer_id, id);
        }
        let Some(facts) = banner(text) else { return };
        if let [fact] = &facts[..]
            && !(has_more_lines(text) || self.memos.are_off)
        {
            self.memos.banners.insert(text, self.facts.insert_full(fact.clone()).0 as FactId);
        }
        let facts = facts.into_iter().map(|fact| (line, fact)).collect();
        let banner = Banner { line, lead: untimed(lead).to_vec(), writer_id: None, facts };
        if has_more_lines(text) { self.keep_open(banner) } else { self.close(banner) }
    }

    pub fn open_banner(&mut self, line: u64, writer_id: WriterId, record: &Record<'_>) {
        if has_more_lines(record.message) {
            self.keep_open(Banner {
                line,
                lead: untimed(record.lead).to_vec(),
                writer_id: Some(writer_id),
                facts: Vec::new(),
            });
        }
    }

    /// Looks through lines that hold no record for the rest of an open banner.
    pub fn banner_lines(&mut self, first_line: u64, text: &[u8]) {
        if self.banners.open.is_empty() {
            return;
        }
        for (line, text) in (first_line..).zip(text.lines()) {
            if self.banners.open.last().is_none_or(|banner| line - banner.line > MAX_LINES) {
                return;
            }
            if let Some((lead, part)) = banner_line(text) {
                self.continue_banner(line, lead, part);
            }
        }
    }

    pub fn close_banners(&mut self) {
        std::mem::take(&mut self.banners.open).into_iter().for_each(|banner| self.close(banner));
    }

    fn continue_banner(&mut self, line: u64, lead: &[u8], part: BannerLine<'_>) {
        let (open, lead) = (&self.banners.open, untimed(lead));
        let index = open.iter().rposition(|banner| banner.lead == lead).unwrap_or(open.len() - 1);
        match part {
            BannerLine::Version(fact) => self.banners.open[index].facts.push((line, fact)),
            BannerLine::Host(host) => {
                let is_host = |&writer_id: &WriterId| {
                    self.log.writers[writer_id].host.as_bytes().ends_with(host)
                };
                let writer_id = open[index]
                    .writer_id
                    .filter(is_host)
                    .unwrap_or_else(|| self.writer_named(host));
                self.banners.open[index].writer_id = Some(writer_id);
            }
            BannerLine::Path(fact) => {
                let mut banner = self.banners.open.remove(index);
                banner.facts.push((line, fact));
                self.close(banner);
            }
        }
    }

    fn keep_open(&mut self, banner: Banner) {
        if self.banners.open.len() == MAX_OPEN {
            let oldest = self.banners.open.remove(0);
            self.close(oldest);
        }
        self.banners.open.push(banner);
    }

    fn close(&mut self, banner: Banner) {
        let writer_id = banner.writer_id.unwrap_or_else(|| self.writer_named(b""));
        banner.facts.into_iter().for_each(|(line, fact)| _ = self.fact(line, writer_id, fact));
    }
}

/// From ROCm 6.3 the banner has a colon, and four more lines.
fn has_more_lines(banner: &[u8]) -> bool {
    banner.starts_with(b"RCCL") && banner.contains_str(" : ")
}

fn untimed(lead: &[u8]) -> &[u8] {
    Prefix::first(lead).filter(|prefix| prefix.name.is_empty()).map_or(lead, |prefix| prefix.body)
}
