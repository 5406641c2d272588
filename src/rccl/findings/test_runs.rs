//! Findings from one run of nccl-tests or rccl-tests.

use super::evidence::Case;
use super::finding::Suspects;
use crate::rccl::job::Place;
use crate::rccl::rules::{TEST_INCOMPLETE, TEST_UNREAD, WRONG_RESULT};
use crate::table::Severity;
use crate::text::human::{bytes, counted};
use crate::text::lists::fold_hosts;

pub(super) fn check(case: &mut Case<'_, '_>) {
    let job = case.job;
    for (log, run) in job.test_runs() {
        let place = |line| Place::in_log(job.summary, log, line);
        let name = match (run.test().unwrap_or("The test"), fold_hosts(run.host_names())) {
            (test, hosts) if hosts.is_empty() => test.to_owned(),
            (test, hosts) => format!("{test} on {hosts}"),
        };
        let wrong =
            run.measures.iter().find_map(|one| Some((one, one.wrong.filter(|&wrong| wrong > 0)?)));
        let failure = match (wrong, run.footer) {
            (Some((one, wrong)), _) => Some((
                one.line,
                format!("first {} at {}", counted(wrong, "element"), bytes(one.bytes.into())),
            )),
            (None, Some((failed @ 1.., line))) => {
                Some((line, format!("in {} of its checks", failed)))
            }
            _ => None,
        };
        if let Some((line, detail)) = failure {
            case.report(
                Severity::Error,
                &WRONG_RESULT,
                Suspects::default(),
                place(line),
                format!("{name} got wrong results, {detail}."),
            );
        }
        if !run.is_complete() {
            let (line, when) = match run.measures.last() {
                Some(last) => (last.line, format!("after {}", bytes(last.bytes.into()))),
                None => (run.line, "before its first result".to_owned()),
            };
            case.report(
                Severity::Error,
                &TEST_INCOMPLETE,
                Suspects::default(),
                place(line),
                format!("{name} stopped {when}."),
            );
        } else if run.measures.is_empty() {
            case.note(
                &TEST_UNREAD,
                place(run.line),
                format!("{name} finished, but no row of its table could be read."),
            );
        }
    }
}
