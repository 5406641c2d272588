//! Sets of numbers (`0,2,5-7`) and Slurm host lists (`node[01-04,09]`).

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::fmt::{Display, Write};

use hashbrown::HashSet;

const MAX_EXPANDED_HOSTS: usize = 1 << 20;

pub(crate) fn join(items: impl IntoIterator<Item = impl Display>, between: &str) -> String {
    let mut joined = String::new();
    for (index, item) in items.into_iter().enumerate() {
        joined.push_str(if index > 0 { between } else { "" });
        let _ = write!(joined, "{item}");
    }
    joined
}

/// Sorted, without repeats, and with runs folded.
pub(crate) fn fold_numbers(numbers: impl IntoIterator<Item = impl Into<u64>>) -> String {
    fold_padded(numbers.into_iter().map(|number| (0, number.into())).collect())
}

/// Each entry is the width to pad to, and the number.
fn fold_padded(mut numbers: Vec<(usize, u64)>) -> String {
    numbers.sort_unstable();
    numbers.dedup();
    let runs = numbers.chunk_by(|a, b| a.0 == b.0 && a.1 + 1 == b.1).map(|run| {
        let ((width, first), (_, last)) = (run[0], run[run.len() - 1]);
        match run.len() {
            1 => format!("{first:0width$}"),
            _ => format!("{first:0width$}-{last:0width$}"),
        }
    });
    runs.collect::<Vec<_>>().join(",")
}

/// A host list that `sbatch --exclude` and `pdsh -w` accept.
pub(crate) fn fold_hosts<'a>(hosts: impl IntoIterator<Item = &'a str>) -> String {
    let mut families: BTreeMap<(&str, bool), Vec<&str>> = BTreeMap::new();
    for host in HashSet::<_>::from_iter(hosts) {
        let stem = host.trim_end_matches(|c: char| c.is_ascii_digit());
        let is_numbered = !stem.is_empty() && (1..=9).contains(&(host.len() - stem.len()));
        let (stem, digits) = host.split_at(if is_numbered { stem.len() } else { host.len() });
        families.entry((stem, is_numbered)).or_default().push(digits);
    }
    let folded = families.into_iter().map(|((stem, _), suffixes)| {
        if let [only] = suffixes[..] {
            return format!("{stem}{only}");
        }
        // `10` continues `09` as well as `9`, so it joins a padded width that is in use.
        let padded_widths = (suffixes.iter().filter(|digits| digits.starts_with('0')))
            .fold(0_u16, |widths, digits| widths | 1 << digits.len());
        let numbers = suffixes.iter().map(|digits| {
            let is_padded = digits.len() > 1 && padded_widths & 1 << digits.len() != 0;
            (if is_padded { digits.len() } else { 0 }, digits.parse().unwrap_or(0))
        });
        format!("{stem}[{}]", fold_padded(numbers.collect()))
    });
    folded.collect::<Vec<_>>().join(",")
}

/// The hosts that a host list names, or what is wrong with it.
pub(crate) fn expand_hosts(list: &str) -> Result<Vec<String>, String> {
    let mut in_brackets = false;
    let patterns = list.split(|c: char| {
        in_brackets = (in_brackets || c == '[') && c != ']';
        !in_brackets && (c == ',' || c.is_whitespace())
    });
    let mut hosts = Vec::new();
    for pattern in patterns.filter(|pattern| !pattern.is_empty()) {
        hosts.extend(expand_pattern(pattern, MAX_EXPANDED_HOSTS.saturating_sub(hosts.len()))?);
    }
    if hosts.is_empty() { Err("it names no host".to_owned()) } else { Ok(hosts) }
}

fn expand_pattern(mut pattern: &str, room: usize) -> Result<Vec<String>, String> {
    let mut names = vec![String::new()];
    while let Some((stem, rest)) = pattern.split_once('[') {
        let (ranges, rest) = rest.split_once(']').ok_or("a `[` is not closed")?;
        let mut longer = Vec::new();
        for range in ranges.split(',').map(str::trim) {
            let (first, last) = range.split_once('-').unwrap_or((range, range));
            let width = first.len().min(64);
            let bounds = first.parse::<u64>().ok().zip(last.parse().ok());
            let (first, last) = (bounds.filter(|(first, last)| first <= last))
                .ok_or_else(|| format!("`{range}` is not a number or a range such as 01-04"))?;
            for number in first..=last {
                if longer.len() + names.len() > room {
                    return Err(format!("it names over {MAX_EXPANDED_HOSTS} hosts"));
                }
                longer.extend(names.iter().map(|name| format!("{name}{stem}{number:0width$}")));
            }
        }
        (names, pattern) = (longer, rest);
    }
    Ok(names.into_iter().map(|name| name + pattern).collect())
}

/// Orders `node2` before `node10`.
pub(crate) fn natural_order(a: &str, b: &str) -> Ordering {
    fn parts(text: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
        (text.chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()))
            .map(|part| (if part[0].is_ascii_digit() { part.len() } else { usize::MAX }, part))
    }
    if a == b {
        return Ordering::Equal;
    }
    // Hosts share long starts. The last shared byte shows what kind of part goes on.
    let (a, b) = (a.as_bytes(), b.as_bytes());
    let shared = a.iter().zip(b).take_while(|(a, b)| a == b).count();
    let start = a[..shared].iter().rposition(|byte| !byte.is_ascii_digit()).unwrap_or(0);
    parts(&a[start..]).cmp(parts(&b[start..]))
}

/// The numbers of `0,2,5-7`. What is no number is passed over.
pub(crate) fn numbers_in(list: &str) -> impl Iterator<Item = u32> {
    let range = |item: &str| {
        let (first, last) = item.split_once('-').unwrap_or((item, item));
        Some(first.trim().parse().ok()?..=last.trim().parse().ok()?)
    };
    list.split(',').filter_map(range).flatten()
}

/// A host up to its first dot, as NCCL prints it. An address stays whole.
pub(crate) fn short_host(host: &str) -> &str {
    host.split_once('.').filter(|_| !is_address(host)).map_or(host, |(name, _)| name)
}

pub(crate) fn is_address(host: &str) -> bool {
    host.split('%').next().is_some_and(|address| address.parse::<std::net::IpAddr>().is_ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hosts_fold_as_slurm_writes_them() {
        let fold = |hosts: &str| fold_hosts(hosts.split(' '));
        assert_eq!(fold("node04 node01 node02 node03 node09 node01"), "node[01-04,09]");
        assert_eq!(fold("n9 n10 n11 login"), "login,n[9-11]");
        assert_eq!(fold("n09 n10 n1"), "n[1,09-10]");
        assert_eq!(fold("gpu-a gpu-b 123 a7"), "123,a7,gpu-a,gpu-b");
        assert_eq!(fold_numbers([7_u32, 0, 2, 5, 6]), "0,2,5-7");
    }

    #[test]
    fn folding_then_expanding_gives_the_same_hosts() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..300 {
            let mut hosts: Vec<String> = (0..random.usize(1..30))
                .map(|_| {
                    let (stem, width) = (["n", "r1n", "x-"][random.usize(..3)], random.usize(..4));
                    format!("{stem}{:0width$}", random.u32(..120))
                })
                .collect();
            let mut again = expand_hosts(&fold_hosts(hosts.iter().map(String::as_str))).unwrap();
            hosts.sort();
            hosts.dedup();
            again.sort();
            assert_eq!(again, hosts);
        }
    }

    #[test]
    fn bad_host_lists_are_refused() {
        assert_eq!(expand_hosts("r[1-2]n[08-09]").unwrap(), ["r1n08", "r2n08", "r1n09", "r2n09"]);
        for list in ["n[1-", "n[3-1]", "n[a]", "", "n[0-99999999999]"] {
            assert!(expand_hosts(list).is_err(), "{list}");
        }
    }
}
