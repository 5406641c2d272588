//! Which lines are read though they have no needle, or say nothing by themselves.

/// The first lines are all read, for the time at which the log begins and for a missing start.
pub(super) const OPENING_LINES: u64 = 24;
/// How far a report goes on, and how far the program's going on is looked for after an error.
pub(super) const REPORT_LINES: u64 = 64;
const AFTERMATH_LINES: u64 = 2000;

#[derive(Clone, Default)]
pub(super) struct Attention {
    /// Every line up to this one is read, since a report may go on.
    report_until: u64,
    /// Up to this one, lines are also read for the program's steps and for later forms.
    aftermath_until: u64,
    /// Tracebacks and `Last error:` lines whose end is still to come, and the last line of any.
    unfinished: usize,
    last_unfinished: u64,
    last_passed_over: u64,
}

impl Attention {
    /// Whether `line` is read even if it has no needle.
    pub fn is_alert(&self, line: u64) -> bool {
        line <= self.report_until.max(self.aftermath_until).max(OPENING_LINES)
    }

    /// Whether `line` may be part of a report or a traceback, whatever it says.
    pub fn awaits(&self, line: u64) -> bool {
        line <= self.report_until.max(OPENING_LINES)
            || self.unfinished > 0 && line <= self.last_unfinished + AFTERMATH_LINES
    }

    /// Whether every line after `line` was read, so that no writer has spoken unheard.
    pub fn has_read_all_after(&self, line: u64) -> bool {
        self.last_passed_over <= line
    }

    /// Whether `line` may go on with a message that began at `start`.
    pub fn may_continue(&self, start: u64, line: u64) -> bool {
        self.has_read_all_after(start) || line - start <= AFTERMATH_LINES
    }

    pub fn pass_over(&mut self, line: u64) {
        self.last_passed_over = line;
    }

    pub fn expect_at(&mut self, line: u64) {
        self.report_until = self.report_until.max(line);
    }

    pub fn follow_report(&mut self, line: u64) {
        self.expect_at(line + REPORT_LINES);
    }

    pub fn follow_trouble(&mut self, line: u64) {
        self.follow_report(line);
        self.aftermath_until = line + AFTERMATH_LINES;
    }

    pub fn end_aftermath(&mut self) {
        self.aftermath_until = 0;
    }

    /// Takes whether a writer had left one unfinished before a line, and has after it.
    pub fn count_unfinished(&mut self, was_open: bool, is_open: bool) {
        self.unfinished += usize::from(is_open);
        self.unfinished -= usize::from(was_open);
    }

    pub fn follow_unfinished(&mut self, line: u64) {
        self.follow_report(line);
        self.last_unfinished = line;
    }
}
