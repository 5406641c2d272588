//! Where something is, in words.

use crate::mlir::chain::Chain;
use crate::mlir::dump::Dump;
use crate::mlir::scan::Stage;
use crate::mlir::summary::Summary;

/// ` in @f after cse (dump 3)`, or as much of that as is known.
pub(crate) fn place(summary: &Summary, chain: &Chain) -> String {
    let function = chain.function.as_ref().map(|name| format!(" in @{name}"));
    function.unwrap_or_default() + &moment(&summary.dumps[chain.dump])
}

pub(super) fn moment(dump: &Dump) -> String {
    match (&dump.header, dump.number) {
        (Some(header), Some(number)) => match header.stage {
            Stage::Failed => format!(" after {} failed (dump {number})", header.pass),
            stage => format!(" {} {} (dump {number})", stage.name(), header.pass),
        },
        (None, Some(number)) => format!(" (input {number})"),
        _ => String::new(),
    }
}
