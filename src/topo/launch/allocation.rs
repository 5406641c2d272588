//! The GPUs that the job was given, and what the vendor's runtime calls each.

use std::cell::OnceCell;

use indexmap::IndexMap;

use super::environment::variable;
use crate::text::human::counted;
use crate::text::lists::{fold_numbers, join};
use crate::topo::probe;
use crate::topo::topology::{Listed, Topology, gpu_ids};
use crate::topo::vendor::{Numbering, command_line};

/// A GPU that a variable can choose.
#[derive(Clone)]
struct Choice {
    gpu: usize,
    /// The runtime's number for it.
    number: u32,
    /// How to write it: the number, or the UUID that the job was given.
    name: String,
}

pub(crate) struct Allocation {
    choices: Vec<Choice>,
    /// The variables that narrowed it, such as ``CUDA_VISIBLE_DEVICES is `2,3` ``.
    pub source: String,
    /// A variable that held the host's numbers, with the job's own.
    mended: Option<(&'static str, String)>,
    /// Why the runtime's numbers may be wrong.
    pub doubt: Option<String>,
    pub notes: Vec<String>,
}

/// The dump, with the vendor's listing once that is needed.
struct Names<'a> {
    topology: &'a Topology,
    may_probe: bool,
    /// By GPU. Empty unless it has every one.
    listed: OnceCell<Vec<Listed>>,
}

impl Allocation {
    /// Every GPU of the dump, whatever the environment says.
    pub fn whole(topology: &Topology, may_probe: bool) -> Self {
        Names { topology, may_probe, listed: OnceCell::new() }.whole()
    }

    pub fn of_job(topology: &Topology, may_probe: bool) -> Result<Self, String> {
        let (names, facts) =
            (Names { topology, may_probe, listed: OnceCell::new() }, topology.vendor.facts());
        let mut allocation = names.whole();
        let set = |name: &'static str| Some((name, variable(name)?));
        let container = facts.container_variable.and_then(set);
        allocation.notes.extend(container.and_then(|set| beyond_container(set, topology)));
        let outer = facts.outer_variable.and_then(set);
        if let Some((name, value)) = &outer {
            if allocation.narrow(name, value, &names)? {
                let own = join(allocation.choices.iter().map(|choice| &choice.name), ",");
                allocation.mended = Some((name, own));
            }
            for (choice, number) in allocation.choices.iter_mut().zip(0..) {
                (choice.number, choice.name) = (number, number.to_string());
            }
        }
        // HIP takes an empty variable for an unset one.
        let counts =
            |(_, value): &(&str, String)| facts.outer_variable.is_none() || !value.is_empty();
        let inner = facts.variables.iter().copied().chain(facts.alias).filter_map(set).find(counts);
        // Slurm writes one list into every vendor's variable.
        let is_copy = |value: &String| outer.as_ref().is_some_and(|(_, outer)| outer == value);
        if let Some((name, value)) = inner.filter(|(_, value)| !is_copy(value)) {
            allocation.narrow(name, &value, &names)?;
        }
        Ok(allocation)
    }

    /// Whether any variable chooses among this vendor's GPUs.
    pub fn is_set(topology: &Topology) -> bool {
        let facts = topology.vendor.facts();
        let mut names = facts.variables.iter().chain(&facts.alias).chain(&facts.outer_variable);
        names.any(|name| variable(name).is_some())
    }

    /// Whether the job's GPUs go by UUIDs, and the dump has none.
    pub fn has_uuids(topology: &Topology) -> bool {
        let mut values = topology.vendor.facts().variables.iter().filter_map(|name| variable(name));
        values.any(|value| value.starts_with("GPU-")) && topology.listing.is_empty()
    }

    /// By the numbers of the dump, ascending.
    pub fn ids(&self, topology: &Topology) -> Vec<u32> {
        let mut ids = Vec::from_iter(self.choices.iter().map(|choice| topology.id(choice.gpu)));
        ids.sort_unstable();
        ids
    }

    /// `gpus` as the runtime's variable names them.
    pub fn list(&self, gpus: &[usize]) -> String {
        let choice = |&gpu: &usize| self.choices.iter().find(|choice| choice.gpu == gpu);
        join(gpus.iter().filter_map(choice).map(|choice| &choice.name), ",")
    }

    /// What makes the runtime show `gpus`, in that order.
    pub fn variables(&self, topology: &Topology, gpus: &[usize]) -> Vec<(&'static str, String)> {
        let facts = topology.vendor.facts();
        let settings = facts.settings.iter().map(|&(name, value)| (name, value.to_owned()));
        // Programs refuse an alias that contradicts the variable.
        let alias = facts.alias.filter(|name| variable(name).is_some());
        let lists =
            facts.variables.iter().copied().chain(alias).map(|name| (name, self.list(gpus)));
        settings.chain(self.mended.clone()).chain(lists).collect()
    }

    /// Keeps the GPUs that a variable names, in its order. Returns whether a cgroup had done so.
    fn narrow(&mut self, name: &str, value: &str, names: &Names<'_>) -> Result<bool, String> {
        let is_first = self.source.is_empty();
        self.source += &format!("{}{name} is `{value}`", if is_first { "" } else { " and " });
        let words = words_of(value).map_err(|problem| format!("{}, {problem}", self.source))?;
        let found = Vec::from_iter(words.iter().map(|word| self.find(word, names)));
        let Some(at) = found.iter().position(Option::is_none) else {
            let found = found.into_iter().flatten().map(|choice| (choice.gpu, choice));
            let found = IndexMap::<_, _>::from_iter(found);
            if is_first && found.len() < self.choices.len() {
                self.refuse_renumbered(value)?;
            }
            self.choices = found.into_values().collect();
            return Ok(false);
        };
        let (word, is_number) = (words[at], words[at].parse::<u32>().is_ok());
        let lacks_listing = word.starts_with("GPU-") && names.listed().is_empty();
        if is_first && words.len() == self.choices.len() && (is_number || lacks_listing) {
            self.notes.push(format!(
                "{}, and the dump has just {}; taking those for the job's, as a cgroup hides the others",
                self.source,
                counted(words.len(), "GPU")
            ));
            return Ok(true);
        }
        Err(match names.topology.vendor.facts().listings.first().filter(|_| lacks_listing) {
            Some(&listing) => format!(
                "{}, and the dump has no UUIDs; add the output of `{}` to it",
                self.source,
                command_line(listing)
            ),
            None => format!(
                "{}, but `{word}` is none of the dump's GPUs, which count as {}; take the dump inside the job",
                self.source,
                fold_numbers(self.choices.iter().map(|choice| choice.number))
            ),
        })
    }

    /// By number, or by the start of a UUID.
    fn find(&self, word: &str, names: &Names<'_>) -> Option<Choice> {
        if let Ok(number) = word.parse::<u32>() {
            return self.choices.iter().find(|choice| choice.number == number).cloned();
        }
        let start = word.to_ascii_lowercase();
        let has_it = |choice: &&Choice| {
            let listed = names.listed().get(choice.gpu);
            listed.is_some_and(|listed| listed.uuid.to_ascii_lowercase().starts_with(&start))
        };
        match Vec::from_iter(self.choices.iter().filter(has_it))[..] {
            [only] => Some(Choice { name: word.to_owned(), ..only.clone() }),
            _ => None,
        }
    }

    /// Inside a cgroup the job's GPUs count from 0, and a dump of the whole host has others there.
    fn refuse_renumbered(&self, value: &str) -> Result<(), String> {
        let mut slurm = ["SLURM_STEP_GPUS", "SLURM_JOB_GPUS"].into_iter();
        let Some((name, hosts)) = slurm.find_map(|name| Some((name, variable(name)?))) else {
            return Ok(());
        };
        let counts_from_0 = |ids: &[u32]| ids.iter().all(|&id| (id as usize) < ids.len());
        match (gpu_ids(value), gpu_ids(&hosts)) {
            (Ok(own), Ok(all))
                if own.len() == all.len() && counts_from_0(&own) && !counts_from_0(&all) =>
            {
                Err(format!(
                    "{} while {name} is `{hosts}`, so the job's GPUs are renumbered, and the dump shows others too; take the dump inside the job",
                    self.source
                ))
            }
            _ => Ok(()),
        }
    }
}

/// A privileged container sees every GPU whatever it was given, so this is no refusal.
fn beyond_container((name, value): (&str, String), topology: &Topology) -> Option<String> {
    let (ids, in_dump) = (gpu_ids(&value).ok(), topology.gpus().len());
    let uuids = || value.starts_with("GPU-").then(|| value.split(',').count());
    let given = ids.map(|ids| ids.len()).or_else(uuids).filter(|given| *given < in_dump)?;
    Some(format!(
        "{name} gives this container {}, but the dump has {in_dump}, so its numbers may be the host's; \
         take the dump inside the container",
        counted(given, "GPU")
    ))
}

/// The GPUs in a variable's value, each once.
fn words_of(value: &str) -> Result<Vec<&str>, &'static str> {
    let mut words = Vec::new();
    // A runtime stops reading at a negative number.
    for word in value.split(',').map(str::trim).take_while(|word| !word.starts_with('-')) {
        if word.starts_with("MIG-") {
            return Err("and MIG instances are not placed; launch without nvpairs");
        }
        if !matches!(word, "" | "NoDevFiles") && !words.contains(&word) {
            words.push(word);
        }
    }
    if words.is_empty() {
        Err("so the job has no GPU; ask for some, or unset it")
    } else {
        Ok(words)
    }
}

impl Names<'_> {
    fn listed(&self) -> &[Listed] {
        self.listed.get_or_init(|| {
            let probed = || {
                let listing = self.may_probe.then(|| probe::listing(self.topology.vendor))?;
                // Without bus ids, only the count shows that the dump is of the same GPUs.
                let has_bus_ids = !self.topology.devices[0].bus_id.is_empty();
                self.joined(&listing).filter(|joined| has_bus_ids || joined.len() == listing.len())
            };
            self.joined(&self.topology.listing).or_else(probed).unwrap_or_default()
        })
    }

    /// By bus id if both have them, else by number.
    fn joined(&self, listing: &[Listed]) -> Option<Vec<Listed>> {
        let entry = |gpu: usize| {
            let (bus_id, id) = (&self.topology.devices[gpu].bus_id, self.topology.id(gpu));
            let may_be_it = |listed: &&Listed| {
                bus_id.is_empty() || listed.bus_id.is_empty() || listed.bus_id == *bus_id
            };
            let mut entry = match Vec::from_iter(listing.iter().filter(may_be_it))[..] {
                [only] if !bus_id.is_empty() => only.clone(),
                // The partitions of one GPU can share a bus id.
                ref several => (*several.iter().find(|listed| listed.id == id)?).clone(),
            };
            let earlier =
                |node| listing.iter().filter(|other| other.node < Some(node)).count() as u32;
            let by_node = entry.node.filter(|_| listing.iter().all(|other| other.node.is_some()));
            entry.hip_id = entry.hip_id.or(by_node.map(earlier));
            Some(entry)
        };
        self.topology.gpus().into_iter().map(entry).collect()
    }

    fn whole(&self) -> Allocation {
        let gpus = self.topology.gpus();
        let same = || gpus.iter().map(|&gpu| self.topology.id(gpu)).collect();
        let numbers: Option<Vec<u32>> = match self.topology.vendor.facts().numbering {
            Numbering::Same => Some(same()),
            Numbering::Position => Some((0..).take(gpus.len()).collect()),
            Numbering::Listed => {
                let numbers =
                    self.listed().iter().map(|listed| listed.hip_id).collect::<Option<Vec<_>>>();
                let is_one_each =
                    |all: &Vec<u32>| (0..all.len()).all(|at| !all[..at].contains(&all[at]));
                numbers.filter(|all| all.len() == gpus.len() && is_one_each(all))
            }
        };
        let doubt = numbers.is_none().then(|| {
            "HIP may number the GPUs differently from AMD's tools, and no listing tells how; \
             add the output of `amd-smi list -e` to the dump"
                .to_owned()
        });
        let choice =
            |(&gpu, number): (&usize, u32)| Choice { gpu, number, name: number.to_string() };
        let choices = gpus.iter().zip(numbers.unwrap_or_else(same)).map(choice).collect();
        Allocation { choices, source: String::new(), mended: None, doubt, notes: Vec::new() }
    }
}
