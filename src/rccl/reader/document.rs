//! Inputs that are one document and no log: a flight-recorder dump, or a test's JSON report.

use super::contents::Contents;
use crate::rccl::digest::Assembler;
use crate::rccl::summary::{Log, Summary};
use crate::rccl::{flight, perftest};

pub(crate) fn starts_document(start: &[u8]) -> bool {
    flight::starts_dump(start) || perftest::starts_report(start)
}

/// The error is a sentence.
pub(crate) fn read_document(file: &str, bytes: &[u8]) -> Result<Contents, String> {
    let start = &bytes[..bytes.len().min(1 << 16)];
    let log = if flight::starts_dump(start) {
        Log { dump: Some(Box::new(flight::read(file, bytes)?)), ..Log::default() }
    } else {
        Log { tests: vec![perftest::read_report(bytes)?], ..Log::default() }
    };
    let summary = Summary {
        files: [file.to_owned()].into_iter().collect(),
        logs: vec![log],
        ..Summary::default()
    };
    Ok(Contents { summary, digests: Assembler::default() })
}
