//! The clock time that a library, a logger or a launcher put before a line.

use std::fmt;

use jiff::civil::{Date, DateTime};

use super::cursor::Cursor;

const MONTHS: [&str; 12] =
    ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];
const WEEKDAYS: [&str; 7] = ["Mon ", "Tue ", "Wed ", "Thu ", "Fri ", "Sat ", "Sun "];
const DAY_SECONDS: i64 = 86_400;
/// A leap year, so that every day that is printed without a year is in it.
const ANY_YEAR: i16 = 2024;
const EPOCH: DateTime = jiff::civil::datetime(1970, 1, 1, 0, 0, 0, 0);

/// A time on some host's clock, as printed. Two are compared with `seconds_since`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Time {
    /// PyTorch and syslog print none.
    pub year: Option<u16>,
    pub month: u8,
    pub day: u8,
    /// Since midnight.
    pub second: u32,
    pub nanosecond: Option<u32>,
    /// Minutes east of UTC, where the text says.
    pub zone: Option<i16>,
}

impl Time {
    /// Takes a date with its time off the front of `at`.
    pub fn take(at: &mut Cursor<'_>) -> Option<Self> {
        let mut ahead = *at;
        let time = match ahead.rest {
            [b'0'..=b'9', ..] => numeric(&mut ahead),
            [b'E' | b'W' | b'I' | b'F', b'0'..=b'9', ..] => glog(&mut ahead),
            [b'A'..=b'Z', ..] => named(&mut ahead),
            _ => None,
        };
        time.filter(|time| time.date_in(ANY_YEAR).is_some()).inspect(|_| *at = ahead)
    }

    /// The last time in `lead`, which is the one nearest to the process that wrote the line.
    pub fn last_in(lead: &[u8]) -> Option<Self> {
        const LONGEST_PREFIX: usize = 256;
        let mut at = Cursor::new(&lead[lead.len().saturating_sub(LONGEST_PREFIX)..]);
        let mut last = None;
        while !at.is_empty() {
            at.take_while(|byte| !byte.is_ascii_alphanumeric());
            match Self::take(&mut at).or_else(|| epoch(&mut at)) {
                Some(time) => last = Some(time),
                None => _ = at.take_while(|byte| byte.is_ascii_alphanumeric()),
            }
        }
        last
    }

    /// From seconds, milliseconds, microseconds or nanoseconds since 1970, told apart by size.
    pub fn from_epoch(count: u64) -> Option<Self> {
        let per_second = [1, 1_000, 1_000_000, 1_000_000_000]
            .into_iter()
            .find(|unit| (100_000_000..100_000_000_000).contains(&(count / unit)))?;
        let since = std::time::Duration::from_secs(count / per_second);
        let utc = EPOCH.checked_add(since).ok()?;
        let fraction = count % per_second * (1_000_000_000 / per_second);
        Some(Self {
            year: utc.year().try_into().ok(),
            month: utc.month() as u8,
            day: utc.day() as u8,
            second: (count / per_second % DAY_SECONDS as u64) as u32,
            nanosecond: (per_second > 1).then_some(fraction as u32),
            zone: Some(0),
        })
    }

    /// Seconds from `earlier` to this time. A missing year is the one that puts the two nearest,
    /// and zones count only if both have one.
    pub fn seconds_since(self, earlier: Self) -> f64 {
        let zones =
            self.zone.zip(earlier.zone).map_or(0, |(own, other)| i32::from(own) - i32::from(other));
        let fraction = |time: Self| f64::from(time.nanosecond.unwrap_or(0)) / 1e9;
        let seconds = self.days_since(earlier) * DAY_SECONDS + i64::from(self.second)
            - i64::from(earlier.second)
            - i64::from(zones) * 60;
        seconds as f64 + fraction(self) - fraction(earlier)
    }

    fn days_since(self, earlier: Self) -> i64 {
        if (self.month, self.day) == (earlier.month, earlier.day)
            && self.year.zip(earlier.year).is_none_or(|(own, other)| own == other)
        {
            return 0;
        }
        let known = self.year.or(earlier.year).and_then(|year| i16::try_from(year).ok());
        let years = |time: Self| match (time.year, known) {
            (Some(year), _) => year as i16..=year as i16,
            (None, Some(year)) => year.saturating_sub(1)..=year.saturating_add(1),
            (None, None) => ANY_YEAR - 1..=ANY_YEAR,
        };
        let dates = |time: Self| years(time).filter_map(move |year| time.date_in(year));
        let gaps = dates(self).flat_map(|own| {
            dates(earlier).map(move |other| own.duration_since(other).as_secs() / DAY_SECONDS)
        });
        gaps.min_by_key(|days| days.abs()).unwrap_or(0)
    }

    fn date_in(self, year: i16) -> Option<Date> {
        Date::new(year, self.month.try_into().ok()?, self.day.try_into().ok()?).ok()
    }

    /// Appends the time in a form that `take` reads back whole.
    pub fn write_exact(self, out: &mut Vec<u8>) {
        let mut digits = |before: &[u8], value: u32, width: u32| {
            out.extend_from_slice(before);
            out.extend((0..width).rev().map(|place| b'0' + (value / 10_u32.pow(place) % 10) as u8));
        };
        digits(b"", self.year.map_or(ANY_YEAR as u32, u32::from), 4);
        digits(b"-", self.month.into(), 2);
        digits(b"-", self.day.into(), 2);
        digits(b"T", self.second / 3600, 2);
        digits(b":", self.second / 60 % 60, 2);
        digits(b":", self.second % 60, 2);
        if let Some(nanosecond) = self.nanosecond {
            digits(b".", nanosecond, 9);
        }
        if let Some(zone) = self.zone {
            let minutes = u32::from(zone.unsigned_abs());
            digits(if zone < 0 { b"-" } else { b"+" }, minutes / 60 * 100 + minutes % 60, 4);
        }
    }
}

impl fmt::Display for Time {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(year) = self.year {
            write!(formatter, "{year}-")?;
        }
        let (hour, minute, second) = (self.second / 3600, self.second / 60 % 60, self.second % 60);
        write!(formatter, "{:02}-{:02} {hour:02}:{minute:02}:{second:02}", self.month, self.day)
    }
}

/// Gives times an order, though some lack their year or zone, by measuring each from one of them.
#[derive(Clone, Copy)]
pub(crate) struct Timescale(Option<Time>);

impl Timescale {
    pub fn of(times: impl IntoIterator<Item = Time>) -> Self {
        Self(times.into_iter().min_by_key(|time| (time.year.is_none(), time.zone.is_none())))
    }

    /// In microseconds.
    pub fn at(self, time: Option<Time>) -> Option<i64> {
        Some((time?.seconds_since(self.0?) * 1e6).round() as i64)
    }
}

/// Takes `10:15:03.12` off the front of `at`: the second of the day, and the nanosecond.
pub(crate) fn time_of_day(at: &mut Cursor<'_>) -> Option<(u32, Option<u32>)> {
    let mut ahead = *at;
    let hour = fixed(&mut ahead, 2).filter(|&hour| hour < 24)?;
    let minute = fixed(ahead.expect(":")?, 2).filter(|&minute| minute < 60)?;
    let second = fixed(ahead.expect(":")?, 2).filter(|&second| second <= 60)?;
    let nanosecond = matches!(ahead.rest, [b'.' | b',', b'0'..=b'9', ..]).then(|| {
        ahead.take(1);
        let digits = ahead.take_while(|byte| byte.is_ascii_digit());
        let digits = &digits[..digits.len().min(9)];
        value_of(digits) * 10_u32.pow(9 - digits.len() as u32)
    });
    *at = ahead;
    Some((hour * 3600 + minute * 60 + second, nanosecond))
}

#[inline]
fn fixed(at: &mut Cursor<'_>, width: usize) -> Option<u32> {
    let digits = at.rest.get(..width).filter(|digits| digits.iter().all(u8::is_ascii_digit))?;
    at.take(width);
    Some(value_of(digits))
}

/// Of at most nine digits.
#[inline]
fn value_of(digits: &[u8]) -> u32 {
    digits.iter().fold(0, |value, digit| value * 10 + u32::from(digit - b'0'))
}

fn on_day(year: Option<u32>, month: u32, day: u32, at: &mut Cursor<'_>) -> Option<Time> {
    let (second, nanosecond) = time_of_day(at)?;
    let (year, month, day) = (year.map(|year| year as u16), month as u8, day as u8);
    Some(Time { year, month, day, second, nanosecond, zone: None })
}

/// `2026-02-01T08:00:01.123Z`, as NCCL, Slurm, kubectl and Python's logging vary it.
fn numeric(at: &mut Cursor<'_>) -> Option<Time> {
    let year = fixed(at, 4)?;
    let mut field = || (at.skip("-") || at.skip("/")).then(|| fixed(at, 2))?;
    let (month, day) = (field()?, field()?);
    if !(at.skip("T") || at.skip(" ") || at.skip("_")) {
        return None;
    }
    let time = on_day(Some(year), month, day, at)?;
    Some(Time { zone: zone(at), ..time })
}

/// `1798207218.272123`, as UCX prints it, and NCCL if it is told to.
fn epoch(at: &mut Cursor<'_>) -> Option<Time> {
    let mut ahead = Some(*at).filter(|at| !at.rest.starts_with(b"0"))?;
    let seconds: u64 =
        ahead.number().filter(|count| (1_500_000_000..2_500_000_000).contains(count))?;
    let microseconds = fixed(ahead.expect(".")?, 6)?;
    *at = ahead;
    Time::from_epoch(seconds * 1_000_000 + u64::from(microseconds))
}

fn zone(at: &mut Cursor<'_>) -> Option<i16> {
    if at.skip("Z") {
        return Some(0);
    }
    let mut ahead = *at;
    let sign = if ahead.skip("+") { 1 } else { ahead.expect("-").map(|_| -1)? };
    let hours = fixed(&mut ahead, 2).filter(|&hours| hours <= 14)?;
    ahead.skip(":");
    let minutes = fixed(&mut ahead, 2)?;
    *at = ahead;
    Some(sign * (hours * 60 + minutes) as i16)
}

/// `E0304 10:15:03.12` of glog and PyTorch, which may drop the month's zero or add the year.
fn glog(at: &mut Cursor<'_>) -> Option<Time> {
    at.take(1);
    let date: u32 = at.number().filter(|&date| date < 100_000_000)?;
    let year = Some(date / 10_000).filter(|&year| year > 0);
    on_day(year, date / 100 % 100, date % 100, at.expect(" ")?)
}

/// `Fri Dec 25 05:26:06 2026` of Open MPI and `dmesg -T`, or syslog's `Dec 25 05:26:06`.
fn named(at: &mut Cursor<'_>) -> Option<Time> {
    let has_weekday = WEEKDAYS.iter().any(|name| at.skip(name));
    let month = MONTHS.iter().position(|name| at.skip(name))? as u32 + 1;
    let day = at.expect(" ")?.skip_blanks().number().filter(|&day| day <= 31)?;
    let time = on_day(None, month, day, at.expect(" ")?)?;
    let mut ahead = *at;
    match ahead.expect(" ").and_then(|ahead| fixed(ahead, 4)).filter(|_| has_weekday) {
        Some(year) => {
            *at = ahead;
            Some(Time { year: Some(year as u16), ..time })
        }
        None => Some(time),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn time(text: &str) -> Time {
        Time::last_in(text.as_bytes()).expect(text)
    }

    #[test]
    fn reads_each_form_and_prefers_the_last() {
        for (lead, want) in [
            ("2026-02-01T08:00:01.123Z [2026-02-01 09:00:02] ", "2026-02-01 09:00:02"),
            ("[rank3]:[E304 10:15:03.12 ", "03-04 10:15:03"),
            ("W20260304 10:15:03.12 ", "2026-03-04 10:15:03"),
            ("Fri Dec 25 05:26:06 2026[1,0]<stdout>:", "2026-12-25 05:26:06"),
            ("Mar  4 10:15:03 node7 kernel:", "03-04 10:15:03"),
        ] {
            assert_eq!(time(lead).to_string(), want);
        }
        assert_eq!(Time::last_in(b"[1,0]<stdout>: 2026-13-01 10:00:00"), None);
    }

    #[test]
    fn months_years_and_zones_have_their_true_lengths() {
        for (earlier, later) in [
            ("E0430 23:59:50", "2026-05-01 00:00:05"),
            ("E1231 23:59:50", "2027-01-01 00:00:05"),
            ("E1231 23:59:50", "E0101 00:00:05"),
            ("E0228 23:59:50", "E0301 00:00:05"),
            ("E0229 23:59:50", "E0301 00:00:05"),
            ("2026-05-01T10:00:00+02:00", "2026-05-01T08:00:15Z"),
        ] {
            assert_eq!(time(later).seconds_since(time(earlier)), 15.0, "{earlier} {later}");
        }
    }

    #[test]
    fn an_epoch_in_any_unit_is_written_and_read_back() {
        // `date -u -d @1778578867`
        for count in [1_778_578_867, 1_778_578_867_000, 1_778_578_867_000_000_123] {
            let (epoch, mut text) = (Time::from_epoch(count).unwrap(), Vec::new());
            assert_eq!(epoch.to_string(), "2026-05-12 09:41:07");
            epoch.write_exact(&mut text);
            assert_eq!(Time::last_in(&text), Some(epoch));
        }
    }
}
