//! The host behind an address in a warning.

use hashbrown::HashMap;

use super::signs::Sign;
use crate::rccl::job::Job;
use crate::rccl::parse::Fact;
use crate::text::lists::is_address;
use crate::text::places_of;

const REMOTE_GID: &str = "remote GID ";

#[derive(Default)]
pub(super) struct Peers<'a> {
    /// By address or name. None for an address that several hosts have, such as Docker's.
    hosts: HashMap<&'a str, Option<&'a str>>,
}

#[derive(Clone, Copy)]
pub(super) struct Peer<'a> {
    /// As the message has it, without the port.
    pub name: &'a str,
    pub host: Option<&'a str>,
}

impl<'a> Peers<'a> {
    pub fn new(job: &Job<'a>) -> Self {
        let names = job.processes.iter().filter_map(|process| process.host);
        let mut hosts: HashMap<_, _> = names.map(|host| (host, Some(host))).collect();
        for said in &job.facts {
            let Fact::Address(address) = said.fact else { continue };
            for host in said.processes().filter_map(|process| job.processes[process].host) {
                hosts.entry(address.as_str()).or_insert(Some(host)).take_if(|other| *other != host);
            }
        }
        Self { hosts }
    }

    /// The first `address<port>` or `name<port>` in a message, or the remote GID on RoCE.
    pub fn named_in(&self, sign: &Sign<'a>) -> Option<Peer<'a>> {
        let text = sign.text;
        let with_port = places_of("<", text.as_bytes()).find_map(|at| {
            let name = text[..at].rsplit(' ').next()?;
            let has_port = text[at + 1..].starts_with(|c: char| c.is_ascii_digit());
            (has_port && !name.is_empty() && !name.contains('<')).then_some(name)
        });
        let gid = || {
            let at = places_of(REMOTE_GID, text.as_bytes()).next()? + REMOTE_GID.len();
            text[at..].split([' ', ',']).next().filter(|gid| is_address(gid))
        };
        let name = with_port.or_else(gid)?;
        let name = name.strip_prefix("::ffff:").unwrap_or(name);
        let short =
            name.split('.').next().filter(|short| !is_address(name) && *short != "localhost");
        Some(Peer { name, host: self.hosts.get(name).copied().unwrap_or(short) })
    }
}

impl std::fmt::Display for Peer<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.host {
            Some(host) if self.name.starts_with(host) => formatter.write_str(host),
            Some(host) => write!(formatter, "{host} ({})", self.name),
            None => write!(formatter, "{}, an address that no one host in the log has", self.name),
        }
    }
}
