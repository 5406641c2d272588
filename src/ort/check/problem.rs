//! One row of `problems`.

use crate::ort::reduce::losses::Loss;
use crate::table::Severity;

/// The fields are in the order of sorting.
#[derive(Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::ort) struct Problem {
    pub severity: Severity,
    pub file: String,
    pub line: Option<usize>,
    pub code: &'static str,
    pub domain: String,
    pub op: String,
    pub opset: Option<i64>,
    pub message: String,
}

impl Problem {
    pub(super) fn new(severity: Severity, code: &'static str, message: String) -> Self {
        Self { severity, code, message, ..Self::default() }
    }

    pub(super) fn at(self, file: &str, line: usize) -> Self {
        Self { file: file.to_owned(), line: Some(line), ..self }
    }

    pub(super) fn about(self, domain: &str, op: &str, opset: Option<i64>) -> Self {
        Self { domain: domain.to_owned(), op: op.to_owned(), opset, ..self }
    }

    pub(super) fn of_loss(
        Loss { code, domain, op, opset, line, message }: Loss,
        file: &str,
    ) -> Self {
        Self::new(Severity::Error, code, message).about(&domain, &op, opset).at(file, line)
    }
}
