//! Why the job failed or was slow, and who is to blame.
//!
//! A wrong accusation is worse than none. What a rank printed is evidence; what it did not
//! print is evidence only in a whole log, and otherwise ends up in a `log-incomplete` note.

mod agreement;
mod attempts;
mod behind;
mod coverage;
mod init;
mod mismatch;
mod network;
mod peers;
mod symptoms;
mod timeouts;
mod watchdog;

use hashbrown::HashSet;

use super::diagnoses::{Diagnosis, Role};
use super::job::{Comm, Complaint, Job, Place, PlacedWatchdogLine, Rank};
use crate::table::Severity;
use crate::text::human::counted;
use crate::text::lists::{fold_hosts, fold_numbers};
use attempts::Attempt;

pub(super) struct Finding<'a> {
    pub severity: Severity,
    pub diagnosis: &'static Diagnosis,
    pub suspects: Suspects<'a>,
    pub place: Option<Place<'a>>,
    pub message: String,
}

#[derive(Clone, Default, PartialEq)]
pub(super) struct Suspects<'a> {
    hosts: Vec<&'a str>,
    ranks: Vec<u32>,
}

impl Suspects<'_> {
    pub fn hosts(&self) -> String {
        fold_hosts(self.hosts.iter().copied())
    }

    pub fn ranks(&self) -> String {
        fold_numbers(self.ranks.iter().copied())
    }
}

/// The gravest first; within a severity, causes before their effects.
pub(super) fn find<'a>(job: &Job<'a>) -> Vec<Finding<'a>> {
    let watches = job.watches();
    let mut timeouts = timeouts::gather(&watches);
    let attempt =
        Attempt::find(job, timeouts.iter().filter_map(timeouts::Group::first_timeout).min());
    timeouts.iter_mut().for_each(|group| group.comm = attempt.communicator(job, group));
    let mut case = Case {
        job,
        complaints: job.complaints(),
        watches,
        timeouts,
        attempt,
        findings: Vec::new(),
    };
    symptoms::check(&mut case);
    watchdog::faults(&mut case);
    let mismatched = mismatch::check(&mut case);
    let lags = behind::lags(&case, &mismatched);
    let accused = behind::check(&mut case, &lags);
    watchdog::check(&mut case, &accused);
    agreement::check(&mut case);
    network::check(&mut case);
    init::check(&mut case);
    coverage::check(&mut case);
    // A symptom that points at nobody adds nothing to a finding of its code that does.
    let has_suspects = |finding: &&Finding<'_>| finding.suspects != Suspects::default();
    let solved: HashSet<_> = case
        .findings
        .iter()
        .filter(has_suspects)
        .map(|found| (found.diagnosis.code, found.severity))
        .collect();
    case.findings.retain(|found| {
        has_suspects(&found) || !solved.contains(&(found.diagnosis.code, found.severity))
    });
    case.findings.sort_by_key(|finding| finding.severity);
    case.findings
}

/// What the checks share.
struct Case<'j, 'a> {
    job: &'j Job<'a>,
    complaints: Vec<Complaint<'a>>,
    watches: Vec<PlacedWatchdogLine<'a>>,
    timeouts: Vec<timeouts::Group<'a>>,
    attempt: Attempt<'a>,
    findings: Vec<Finding<'a>>,
}

impl<'a> Case<'_, 'a> {
    fn report(
        &mut self,
        severity: Severity,
        diagnosis: &'static Diagnosis,
        suspects: Suspects<'a>,
        place: impl Into<Option<Place<'a>>>,
        message: String,
    ) {
        self.findings.push(Finding { severity, diagnosis, suspects, place: place.into(), message });
    }

    /// A note that accuses nobody.
    fn note(
        &mut self,
        diagnosis: &'static Diagnosis,
        place: impl Into<Option<Place<'a>>>,
        message: String,
    ) {
        self.report(Severity::Note, diagnosis, Suspects::default(), place, message);
    }

    /// The hosts and world ranks of processes, each with the GPU in question if there is one.
    fn processes(&self, processes: impl IntoIterator<Item = (usize, Option<u32>)>) -> Suspects<'a> {
        let mut suspects = Suspects::default();
        for (process, device) in processes {
            suspects.hosts.extend(self.job.processes[process].host);
            suspects.ranks.extend(self.job.world_rank(process, device));
        }
        suspects
    }

    /// Members of one communicator as suspects, and in words: `rank 2 (w1, pid 4200)`.
    fn members(&self, members: &[&Rank<'a>]) -> (Suspects<'a>, String) {
        let all = |number: fn(&Rank<'a>) -> Option<u32>| {
            members.iter().map(|rank| number(rank)).collect::<Option<Vec<_>>>()
        };
        let (ranks, kind) = match (all(|rank| rank.world_rank), all(|rank| rank.rank)) {
            (Some(world_ranks), _) => (world_ranks, "rank"),
            (None, ranks) => (ranks.unwrap_or_default(), "communicator rank"),
        };
        let hosts =
            members.iter().filter_map(|rank| self.job.processes[rank.process].host).collect();
        let suspects = Suspects { hosts, ranks };
        let mut place = suspects.hosts();
        if let [only] = members
            && let Some(pid) = self.job.processes[only.process].pid
        {
            place += &format!(", pid {pid}");
        }
        let who = match suspects.ranks.is_empty() {
            true => counted(members.len(), "rank"),
            false => numbered(kind, &suspects.ranks),
        };
        let words = if place.is_empty() { who } else { format!("{who} ({place})") };
        (suspects, words)
    }

    /// Whether lines of any rank may have been dropped on purpose: by Ray, or by `--hosts`.
    fn may_lack_lines(&self) -> bool {
        self.job.is_filtered || self.job.logs().any(|log| log.first_folded.is_some())
    }

    /// Whether a log of the communicator has damaged records, as buffered output does.
    fn is_damaged(&self, comm: &Comm) -> bool {
        let mut pieces = self.job.members(comm).flat_map(|rank| &rank.pieces);
        pieces.any(|piece| {
            piece.log.first_damage.is_some() || piece.log.ends_in_record || piece.log.is_cut_short
        })
    }

    /// Whether one of `ranks` printed the last record in a log that it shares with others.
    fn spoke_last(&self, ranks: &[&Rank<'a>]) -> bool {
        let speakers = ranks.iter().flat_map(|rank| &rank.pieces);
        let mut last = speakers.filter(|piece| piece.speaker.last_line == piece.log.last_record);
        last.any(|piece| {
            piece.log.speakers.iter().filter(|speaker| speaker.pid.is_some()).nth(1).is_some()
        })
    }

    /// Whether an error that the log shows came before any timeout, and so may explain it.
    fn error_came_first(&self) -> bool {
        let timeout = self.timeouts.iter().filter_map(timeouts::Group::first_timeout).min();
        // One that is later by the clock has already been made a follower.
        self.harmful(Role::Cause).next().map(Complaint::first).is_some_and(|first| {
            first.warning.time.is_some()
                || timeout
                    .is_none_or(|timeout| timeout.file != first.place.file || first.place < timeout)
        })
    }

    fn host_names(&self, processes: impl IntoIterator<Item = usize>) -> HashSet<&'a str> {
        processes.into_iter().filter_map(|process| self.job.processes[process].host).collect()
    }
}

/// `rank 3`, `ranks 0-2,5`. A long list is left to the `ranks` column.
fn numbered(noun: &str, numbers: &[u32]) -> String {
    const LONGEST_LIST: usize = 60;
    let distinct = numbers.iter().collect::<HashSet<_>>().len();
    match fold_numbers(numbers.iter().copied()) {
        list if list.len() > LONGEST_LIST => counted(distinct, noun),
        list => format!("{noun}{} {list}", if distinct == 1 { "" } else { "s" }),
    }
}

fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// The sides of a disagreement that are in the wrong: all but the largest, or all in a tie.
///
/// `sides` must be sorted by `size`, the largest first. Also says whether there is a tie.
fn odd_sides<T, Size: PartialEq>(sides: &[T], size: impl Fn(&T) -> Size) -> (&[T], bool) {
    match sides {
        [first, second, ..] if size(first) == size(second) => (sides, true),
        _ => (sides.get(1..).unwrap_or_default(), false),
    }
}
