//! The words of a dump: labels, bus ids and cells.

use crate::text::Cursor;
use crate::topo::link::{Link, PCIE_PATHS};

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

pub(super) fn starts_with_gpu(text: &[u8]) -> bool {
    matches!(text, [b'G', b'P', b'U', b'0'..=b'9', ..])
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
        Link::Xgmi
    } else if cursor.skip("XXXX") {
        Link::unknown(b"XXXX")
    } else if cursor.skip("X") || cursor.skip("SELF") {
        Link::Itself
    } else {
        Link::Pcie(PCIE_PATHS.iter().position(|(name, _)| cursor.skip(name))? as u8)
    };
    Some((link, text.len() - cursor.rest.len()))
}

/// Whether `word` could be a cell that a later driver brings, such as `C2C`.
pub(super) fn is_cell_like(word: &[u8]) -> bool {
    word.first().is_some_and(u8::is_ascii_uppercase)
        && word.len() <= 12
        && word.iter().all(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'/' | b'_' | b'#'))
}
