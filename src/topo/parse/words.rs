//! The words of a dump: labels, bus ids and cells.

use crate::text::Cursor;
use crate::topo::link::{Link, PCIE_PATHS};
use crate::topo::vendor::Vendor;

/// The cells of `nvidia-smi topo -p2p`.
pub(super) const P2P_STATES: [&str; 7] = ["OK", "CNS", "GNS", "TNS", "NS", "DR", "U"];
const BUS_ID: &[u8] = b"0000:00:00.0";

pub(super) fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> + Clone {
    text.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty())
}

pub(super) fn is_among(word: &[u8], choices: &[&str]) -> bool {
    choices.iter().any(|choice| choice.as_bytes() == word)
}

/// The 3 of `GPU3`, for the stem `GPU`.
pub(super) fn numbered(word: &[u8], stem: &str) -> Option<u32> {
    let mut cursor = Cursor::new(word);
    cursor.expect(stem)?.number().filter(|_| cursor.is_empty())
}

/// Every vendor's stem of a GPU's label.
pub(super) fn gpu_stems() -> impl Iterator<Item = &'static str> {
    Vendor::ALL.into_iter().flat_map(|vendor| vendor.facts().stems).copied()
}

/// The 3 of `GPU3` or `NPU3`.
pub(super) fn gpu_number(word: &[u8]) -> Option<u32> {
    gpu_stems().find_map(|stem| numbered(word, stem))
}

pub(super) fn starts_with_gpu(text: &[u8]) -> bool {
    gpu_stems().any(|stem| matches!(text.strip_prefix(stem.as_bytes()), Some([b'0'..=b'9', ..])))
}

/// Where the label of a GPU 0 first starts in `text`.
pub(super) fn find_first_gpu(text: &[u8]) -> Option<usize> {
    memchr::memchr_iter(b'0', text).find_map(|zero| {
        let stem = gpu_stems().find(|stem| text[..zero].ends_with(stem.as_bytes()))?;
        Some(zero - stem.len())
    })
}

/// `0000:0c:00.0`, by which `amd-smi` labels a GPU.
pub(super) fn starts_with_bus_id(text: &[u8]) -> bool {
    text.len() >= BUS_ID.len() && has_form(text, BUS_ID)
}

/// Whether `word` is what wrapping leaves of a bus id on the next line.
pub(super) fn is_end_of_bus_id(word: &[u8]) -> bool {
    let start = BUS_ID.len().checked_sub(word.len());
    start.is_some_and(|start| has_form(word, &BUS_ID[start..]))
}

fn has_form(text: &[u8], form: &[u8]) -> bool {
    form.iter().zip(text).all(|(model, byte)| match model {
        b'0' => byte.is_ascii_hexdigit(),
        _ => model == byte,
    })
}

/// The known cell that `text` starts with, and its length. No separator need follow.
pub(super) fn known_cell(text: &[u8]) -> Option<(Link, usize)> {
    let mut cursor = Cursor::new(text);
    let link = if cursor.skip("NV") {
        Link::Nv(cursor.number()?)
    } else if cursor.skip("XGMI") {
        Link::Xgmi(None)
    } else if cursor.skip("XXXX") {
        Link::unknown(b"XXXX")
    } else if cursor.skip("X") || cursor.skip("SELF") {
        Link::Itself
    } else if let Some(path) = PCIE_PATHS.iter().position(|(name, _)| cursor.skip(name)) {
        Link::Pcie(path as u8)
    } else {
        return other_vendors_cell(text);
    };
    Some((link, text.len() - cursor.rest.len()))
}

/// These are short enough to start other words, so none is taken from the start of one.
fn other_vendors_cell(text: &[u8]) -> Option<(Link, usize)> {
    let is_in_word = |byte: &&u8| byte.is_ascii_alphabetic() || **byte == b'_';
    let word = &text[..text.iter().take_while(is_in_word).count()];
    let mut classes = Vendor::ALL.into_iter().flat_map(|vendor| vendor.facts().classes);
    let class = classes.find(|class| class.name.as_bytes() == word).map(Link::Class);
    Some((class.or((word == b"NA").then_some(Link::Unstated))?, word.len()))
}

/// Whether `word` could be a cell that a later driver brings, such as `C2C`.
pub(super) fn is_cell_like(word: &[u8]) -> bool {
    word.first().is_some_and(u8::is_ascii_uppercase)
        && word.len() <= 12
        && word.iter().all(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'/' | b'_' | b'#'))
}
