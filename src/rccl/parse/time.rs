//! The clock time that NCCL, PyTorch or a launcher put before a line.

use std::sync::LazyLock;

use regex_automata::meta::Regex;
use serde::{Deserialize, Serialize};

use crate::text::Cursor;

const MONTHS: [&str; 12] =
    ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];

static FORMS: LazyLock<Regex> = LazyLock::new(|| {
    let clock = r"(?<clock>\d\d:\d\d:\d\d)(?:[.,](?<fraction>\d+))?";
    let forms = [
        // NCCL's default, kubectl and Python's logging.
        format!(r"(?-u)(?<year>\d{{4}})[-/](?<month>\d\d)[-/](?<day>\d\d)[ T_]{clock}"),
        // PyTorch, which may drop a month's leading zero.
        format!(r"(?-u)\[[EWI](?<month>\d\d?)(?<day>\d\d) {clock}"),
        // mpirun --timestamp-output.
        format!(r"(?-u)(?<name>{}) +(?<day>\d\d?) {clock} (?<year>\d{{4}})", MONTHS.join("|")),
    ];
    Regex::new_many(&forms).expect("the patterns are constant")
});

/// A time on some host's clock, in no known zone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Time {
    /// PyTorch prints none.
    pub year: Option<u16>,
    pub month: u8,
    pub day: u8,
    /// Since midnight.
    pub second: u32,
    pub nanosecond: Option<u32>,
}

impl Time {
    /// Seconds from `earlier` to this time, whatever the year. Every month counts as 31 days.
    pub fn seconds_since(self, earlier: Self) -> i64 {
        let seconds = |time: Self| {
            (i64::from(time.month) * 31 + i64::from(time.day)) * 86_400 + i64::from(time.second)
        };
        seconds(self) - seconds(earlier)
    }

    /// The last time in `lead`, which is the one nearest to the process that wrote the line.
    pub fn last_in(lead: &[u8]) -> Option<Self> {
        const LONGEST_PREFIX: usize = 256;
        let lead = &lead[lead.len().saturating_sub(LONGEST_PREFIX)..];
        let found = FORMS.captures_iter(lead).last()?;
        let group = |name| found.get_group_by_name(name).map(|span| &lead[span.range()]);
        let small = |name| Cursor::new(group(name)?).number::<u8>();
        let named = || MONTHS.iter().position(|month| Some(month.as_bytes()) == group("name"));
        let clock = group("clock")?.chunks(3).filter_map(|part| Cursor::new(part).number::<u32>());
        let nanosecond = group("fraction").map(|digits| {
            let digits = digits.iter().chain(&[b'0'; 9]).take(9);
            digits.fold(0, |value, digit| value * 10 + u32::from(digit - b'0'))
        });
        Some(Self {
            year: group("year").and_then(|year| Cursor::new(year).number()),
            month: small("month").or_else(|| Some(named()? as u8 + 1))?,
            day: small("day")?,
            second: clock.fold(0, |seconds, part| seconds * 60 + part),
            nanosecond,
        })
    }
}

impl std::fmt::Display for Time {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if let Some(year) = self.year {
            write!(formatter, "{year}-")?;
        }
        let (hour, minute, second) = (self.second / 3600, self.second / 60 % 60, self.second % 60);
        write!(formatter, "{:02}-{:02} {hour:02}:{minute:02}:{second:02}", self.month, self.day)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_each_form_and_prefers_the_last() {
        let time = |lead: &str| Time::last_in(lead.as_bytes()).map(|time| time.to_string());
        let both = "2026-02-01T08:00:01.123Z [2026-02-01 09:00:02] ";
        assert_eq!(time(both).unwrap(), "2026-02-01 09:00:02");
        assert_eq!(time("[rank3]:[E304 10:15:03.12 ").unwrap(), "03-04 10:15:03");
        assert_eq!(time("Fri Dec 25 05:26:06 2026[1,0]<stdout>:").unwrap(), "2026-12-25 05:26:06");
        assert_eq!(time("[1,0]<stdout>:"), None);
    }
}
