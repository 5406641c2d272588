//! Picks the message that explains the others: the weightiest of those that came first together.

use hashbrown::{HashMap, HashSet};

use super::signs::{Sign, Standing};
use crate::rccl::parse::Kind;
use crate::rccl::rules::{Weight, program};

/// Ranks that share a fault meet it within this long of each other.
const TOGETHER_SECONDS: f64 = 60.0;

/// An index into `signs`, which are in order.
pub(super) fn find(signs: &[Sign<'_>]) -> Option<usize> {
    let candidates = candidates(signs);
    let weighs = |least| candidates.iter().find(|(_, sign)| sign.rule.weight >= least);
    let &(_, anchor) = weighs(Weight::Network).or(candidates.first())?;
    let together = || candidates.iter().filter(|(_, sign)| !is_aftermath(sign, anchor));
    let weight = together().map(|(_, sign)| sign.rule.weight).max()?;
    let best = together().find(|(_, sign)| sign.rule.weight == weight)?;
    let better = together().find(|(_, other)| match weight {
        // A chain of exceptions may name its real cause anywhere.
        Weight::Program => {
            *best.1.rule == program::ERROR
                && other.rule.weight == weight
                && *other.rule != program::ERROR
                && other.is_complaint()
                && other.who.name() == best.1.who.name()
        }
        // Connections fail because a process has gone, even one that went without a word.
        Weight::Network => {
            other.is_exit()
                && other.who.name().is_some()
                && best.1.who.name().is_some()
                && other.burst == best.1.burst
                && best.1.is_after(other)
        }
        // A process's own words say more than its exit code.
        _ => {
            best.1.is_exit()
                && other.is_complaint()
                && other.rule.weight == weight
                && other.who.may_be(&best.1.who)
        }
    });
    Some(better.unwrap_or(best).0)
}

/// Leaves out an exception that was only printed, long before another that ended the job.
fn candidates<'s, 'a>(signs: &'s [Sign<'a>]) -> Vec<(usize, &'s Sign<'a>)> {
    let is_open =
        |sign: &Sign<'_>| sign.standing == Standing::Open && sign.rule.weight >= Weight::Vague;
    let deadly =
        HashSet::<_>::from_iter(signs.iter().filter(|sign| sign.is_death()).map(|sign| sign.burst));
    let mut last_error = HashMap::new();
    for sign in signs
        .iter()
        .filter(|sign| is_open(sign) && sign.rule.weight >= Weight::Program && sign.is_complaint())
    {
        let last = last_error.entry(std::ptr::from_ref(sign.log)).or_insert(0);
        *last = sign.burst.max(*last);
    }
    let certain = HashSet::<_>::from_iter(
        signs
            .iter()
            .filter(|sign| {
                is_open(sign)
                    && sign.rule.weight >= Weight::Program
                    && sign.is_death()
                    && sign.is_complaint()
            })
            .map(|sign| sign.burst),
    );
    let is_superseded = |sign: &Sign<'_>| {
        let is_outlasted = !deadly.contains(&sign.burst)
            && last_error.get(&std::ptr::from_ref(sign.log)) > Some(&sign.burst);
        match sign.kind() {
            Some(Kind::Logged) if *sign.rule == program::ERROR => {
                is_outlasted || certain.contains(&sign.burst)
            }
            Some(Kind::Exception | Kind::Logged | Kind::Error) => {
                sign.rule.weight <= Weight::Program && is_outlasted
            }
            _ => false,
        }
    };
    signs.iter().enumerate().filter(|(_, sign)| is_open(sign) && !is_superseded(sign)).collect()
}

fn is_aftermath(sign: &Sign<'_>, anchor: &Sign<'_>) -> bool {
    match sign.seconds_since(anchor) {
        _ if matches!(sign.kind(), Some(Kind::Scheduler | Kind::Kernel)) => false,
        // A launcher may be slow to report the death that broke a connection.
        _ if anchor.rule.weight <= Weight::Network && sign.is_exit() => false,
        Some(seconds) => seconds > TOGETHER_SECONDS,
        None => {
            anchor.rule.weight > Weight::Network
                && sign.is_in_log_of(anchor)
                && sign.burst > anchor.burst
        }
    }
}
