//! What the runtime does with one call: takes a kernel, expands a function, casts, or fails.

use std::collections::BTreeSet;

use super::call::Call;
use super::catalog::{Catalog, Item, needs_no_kernel};
use super::doubts::{Doubt, Doubts};
use super::mend::Mend;
use super::unit::KernelId;
use crate::ort::dialect::ONNX;
use crate::ort::model::{Format, schema};
use crate::ort::processors::Argument;
use crate::ort::reduce::selection::Verdict;
use crate::text::lists::join;

const HALF: &str = "MLFloat16";
/// No body of ONNX's goes this deep.
const MAX_DEPTH: usize = 8;

/// Why a call cannot run.
pub(super) struct Lack {
    pub domain: String,
    pub op: String,
    pub opset: i64,
    pub types: Vec<String>,
    pub reason: String,
    /// Empty if no config would help.
    pub mends: Vec<Mend>,
    /// The op has kernels here, but none for these types.
    pub is_of_type: bool,
    /// It is a function's call that only some attributes or types bring about.
    is_conditional: bool,
}

impl Lack {
    pub fn new(call: &Call<'_>, reason: String) -> Self {
        Self {
            domain: call.domain.to_owned(),
            op: call.op.to_owned(),
            opset: call.opset,
            types: Vec::from_iter(Some(call.main_type()).filter(|name| !name.is_empty())),
            reason,
            mends: Vec::new(),
            is_of_type: false,
            is_conditional: false,
        }
    }

    pub fn with_type(self, name: &str) -> Self {
        Self { types: vec![name.to_owned()], ..self }
    }
}

pub(super) struct Judge<'a> {
    pub catalog: &'a Catalog<'a>,
    /// The model's opset of ai.onnx, at which the runtime inserts ops.
    pub onnx_opset: i64,
    pub doubts: Doubts,
    /// The kernels that some call would take, and the ops that were looked up.
    pub used: BTreeSet<KernelId>,
    pub served: BTreeSet<(String, String, i64)>,
    depth: usize,
}

impl<'a> Judge<'a> {
    pub fn new(catalog: &'a Catalog<'a>) -> Self {
        let (used, served) = Default::default();
        Self { catalog, onnx_opset: 0, doubts: Doubts::default(), used, served, depth: 0 }
    }

    pub fn call(&mut self, call: &Call<'_>) -> Vec<Lack> {
        let (catalog, &Call { domain, op, opset, .. }) = (self.catalog, call);
        if needs_no_kernel(domain, op) {
            return Vec::new();
        }
        let serving = catalog.serving(domain, op, opset);
        if let Some((highest, true)) = catalog.exceeded_opset(domain, opset)
            && (!serving.is_empty() || schema::revision(domain, op, opset).is_some())
        {
            let reason = format!("these sources know {domain} only up to opset {highest}");
            return vec![Lack::new(call, reason)];
        }
        if schema::newest_opset(domain).is_some_and(|newest| opset > newest) {
            self.doubts.add(Doubt::NewOpset, format_args!("{domain} {opset}"));
        }
        let (built, blocked): (Vec<_>, Vec<_>) =
            serving.iter().partition(|item| catalog.blocking_guard(item).is_none());
        let mut fitting = call.fitting(&built);
        self.weigh_open_guards(call, &mut fitting);
        if !fitting.is_empty() {
            return Vec::from_iter(self.kept(call, &fitting));
        }
        if !built.is_empty() {
            // Whoever checks the config without the model will expect this op in it.
            self.served.insert((domain.to_owned(), op.to_owned(), opset));
        }
        let lack = self.no_kernel(call, &built, &blocked);
        self.fall_back(call, lack, !built.is_empty())
    }

    /// What the runtime tries when no kernel fits. `has_kernels` is about other types.
    fn fall_back(&mut self, call: &Call<'_>, lack: Lack, has_kernels: bool) -> Vec<Lack> {
        let &Call { domain, op, opset, .. } = call;
        // A config with types was made from a .ort model, whose functions are already expanded.
        let expands = match call.format {
            Some(format) => format == Format::Onnx,
            None => !has_kernels || self.depth > 0,
        };
        let revision = schema::revision(domain, op, opset);
        // A build without the kernel of such a function lacks its schema too.
        let revision = revision.filter(|own| expands && (has_kernels || !own.is_contrib_function));
        match revision.and_then(|revision| revision.body(opset)) {
            Some(body) if self.depth < MAX_DEPTH => Vec::from_iter(self.expand(call, body, lack)),
            _ if is_half(call) && has_kernels && !call.has_subgraph => self.cast(call),
            _ => vec![lack],
        }
    }

    /// Kernels behind a macro of which we were not told count as built, except for float16.
    fn weigh_open_guards(&mut self, call: &Call<'_>, fitting: &mut Vec<Item<'_>>) {
        let open: Option<Vec<_>> =
            fitting.iter().map(|item| self.catalog.open_guard(item)).collect();
        let Some([guard, ..]) = open.as_deref() else { return };
        if is_half(call) {
            self.doubts.add(Doubt::HalfKernel, format_args!("those that need {guard}"));
            self.used.extend(fitting.drain(..).map(|item| item.id));
        } else {
            self.doubts.add(Doubt::Guarded, format_args!("{} needs {guard}", call.op));
        }
    }

    fn no_kernel(&self, call: &Call<'_>, built: &[Item<'_>], blocked: &[Item<'_>]) -> Lack {
        let (catalog, &Call { domain, op, opset, .. }) = (self.catalog, call);
        let blocked = if built.is_empty() { blocked.to_vec() } else { call.fitting(blocked) };
        let reason = match blocked.first().and_then(|item| catalog.blocking_guard(item)) {
            Some(guard) => format!("compiled out: the kernel needs {guard}"),
            None if catalog.kernels(domain, op).is_empty() => catalog.explain_unknown(domain, op),
            None if built.is_empty() => catalog.explain_opset(domain, op, opset),
            None => {
                let lack = Lack::new(call, "no kernel has this type".to_owned());
                let closest = built.iter().map(|item| call.refused_by(item)).min_by_key(Vec::len);
                let refused = closest.filter(|names| !names.is_empty() && call.triple().is_none());
                let types = refused.map(|names| names.into_iter().map(str::to_owned).collect());
                return Lack { types: types.unwrap_or(lack.types), is_of_type: true, ..lack };
            }
        };
        Lack::new(call, reason)
    }

    /// Whether the config keeps one of these kernels, each of which fits.
    fn kept(&mut self, call: &Call<'_>, fitting: &[Item<'_>]) -> Option<Lack> {
        self.used.extend(fitting.iter().map(|item| item.id));
        let opset = fitting[0].listed_opset(call.opset);
        self.served.insert((call.domain.to_owned(), call.op.to_owned(), opset));
        let live: Vec<_> = fitting.iter().filter(|item| !item.verdict.disables()).collect();
        let (types, reason) = if live.is_empty() {
            (None, self.why_gone(call.domain, fitting))
        } else {
            let is_gone = |&(argument, name): &(Argument, &str)| {
                live.iter().all(|item| self.is_overridden(call, item, argument, name))
            };
            let Some((argument, name)) = call.known_types().find(is_gone) else {
                self.note_doubts(call, fitting);
                return None;
            };
            let doubt = if self.catalog.knowledge.control.is_known() {
                ""
            } else {
                ", unless the kernel always keeps it, which --ort-root can tell"
            };
            let reason =
                format!("the config's types for {argument} leave it out of the kernel{doubt}");
            (Some(vec![name.to_owned()]), reason)
        };
        let lack = Lack::new(call, reason);
        let mends = vec![Mend::new(call, fitting[0].kernel, opset)];
        Some(Lack { types: types.unwrap_or(lack.types), mends, ..lack })
    }

    /// Why the config disables all of these kernels, of which there is at least one.
    fn why_gone(&self, domain: &str, kernels: &[Item<'_>]) -> String {
        let Item { kernel, verdict, .. } = kernels[0];
        let intent = &self.catalog.plan.intent;
        let is_lost = kernels.iter().any(|item| !intent.judge(domain, item.kernel).disables());
        let range = match kernel.end {
            Some(end) => format!("opsets {}-{end}", kernel.start),
            None => format!("opset {} and later", kernel.start),
        };
        let opsets = intent.wanted(domain, &kernel.op).map(|wanted| &wanted.opsets);
        match opsets {
            _ if is_lost => {
                "the config asks for it, but upstream's rules drop it; see --repair".into()
            }
            _ if verdict == Verdict::TypeUnneeded => "the config does not keep this type".into(),
            Some(opsets) => format!(
                "the kernel for {range} is disabled; the config has the op only at {}",
                join(opsets.iter(), ",")
            ),
            None => format!("the kernel for {range} is disabled; the config lacks the op"),
        }
    }

    /// Whether the overrides file takes a type out of a kernel that stays registered.
    fn is_overridden(&self, call: &Call<'_>, item: &Item<'_>, at: Argument, name: &str) -> bool {
        let (selection, control) = (&self.catalog.plan.selection, &self.catalog.knowledge.control);
        let by = call.processor();
        let is_kept_by_name = at == call.deciding()
            && (item.kernel.types.is_some() || by.is_some_and(|by| by.always_keeps(name)));
        // Without the sources, only the arguments that upstream tracks are taken to obey.
        let may_obey =
            control.is_known() || (by.is_some() && (call.format.is_none() || call.is_tracked(at)));
        let own = selection.wanted(call.domain, call.op).and_then(|wanted| wanted.types.as_ref());
        let allowed = own.and_then(|own| own.arguments.get(&at));
        let allowed = allowed.or(selection.global_types.as_ref()).filter(|names| !names.is_empty());
        may_obey
            && !is_kept_by_name
            && allowed.is_some_and(|allowed| !allowed.contains(name))
            && control.removes(item.kernel, at, name)
    }

    fn note_doubts(&mut self, call: &Call<'_>, fitting: &[Item<'_>]) {
        let is_narrowed = |item: &Item<'_>| {
            let arguments = [Argument::Input(0), Argument::Input(1), Argument::Output(0)];
            item.verdict == Verdict::TypeUnneeded
                || (item.kernel.types.is_none()
                    && arguments.iter().any(|&at| self.is_overridden(call, item, at, "")))
        };
        let has_types = call.known_types().next().is_some();
        let is_unchecked = |item: &Item<'_>| {
            !call.knows(item) && (call.format.is_some() || item.kernel.types.is_none())
        };
        if !has_types && fitting.iter().any(is_narrowed) {
            self.doubts.add(Doubt::Narrowed, call.op);
        }
        if has_types && fitting.iter().any(is_unchecked) {
            self.doubts.add(Doubt::KernelTypes, call.op);
        }
        let is_own_node = call.format.is_some() && self.depth == 0;
        if is_own_node && !fitting.iter().all(|item| call.is_known_to(item)) {
            self.doubts.add(Doubt::NodeTypes, call.op);
        }
    }

    /// What each call lacks that a function's body makes, or may make.
    fn lacks_in(
        &mut self,
        call: &Call<'_>,
        body: impl Iterator<Item = schema::BodyCall>,
    ) -> Vec<Lack> {
        let mut lacks = Vec::new();
        self.depth += 1;
        for inner in body {
            let is_made = inner.is_made(call.traits);
            if is_made == Some(false) {
                continue;
            }
            for mut lack in self.call(&call.inner(&inner, self.onnx_opset)) {
                lack.is_conditional |= is_made.is_none() && call.format.is_none();
                lacks.push(lack);
            }
        }
        self.depth -= 1;
        lacks
    }

    /// One lack for all that a function's body lacks. `own` says why the op has no kernel.
    fn expand(
        &mut self,
        call: &Call<'_>,
        body: impl Iterator<Item = schema::BodyCall>,
        own: Lack,
    ) -> Option<Lack> {
        let lacks = self.lacks_in(call, body);
        let ops = |lacks: &[Lack]| {
            let mends = lacks.iter().flat_map(|lack| &lack.mends);
            join(mends.map(|mend| &mend.op).collect::<BTreeSet<_>>(), ", ")
        };
        let is_conditional = lacks.iter().all(|lack| lack.is_conditional);
        if lacks.is_empty() {
            return None;
        } else if is_conditional && self.depth == 0 {
            let inner: BTreeSet<_> = lacks.iter().map(|lack| &lack.op).collect();
            self.doubts.add(Doubt::Body, format_args!("{} ({})", call.op, join(inner, ", ")));
            return None;
        }
        let hopeless = lacks.iter().find(|lack| lack.mends.is_empty() && !lack.is_conditional);
        let (reason, mends) = match hopeless {
            Some(Lack { op, reason, .. }) => {
                (format!("{}; its function body cannot run {op}: {reason}", own.reason), Vec::new())
            }
            None => {
                let reason = format!(
                    "it has no kernel here, so the runtime expands it as a function; \
                     the config does not keep what that needs: {}",
                    ops(&lacks)
                );
                (reason, lacks.into_iter().flat_map(|lack| lack.mends).collect())
            }
        };
        Some(Lack { reason, mends, is_conditional, is_of_type: false, ..own })
    }

    /// The runtime runs a float16 node that has no kernel as float, between Casts.
    fn cast(&mut self, call: &Call<'_>) -> Vec<Lack> {
        let mut as_float = call.clone();
        for (_, kind) in &mut as_float.types {
            if *kind == Some(HALF) {
                *kind = Some("float");
            }
        }
        let mut lacks = self.call(&as_float);
        let has_half_output =
            call.known_types().any(|own| matches!(own, (Argument::Output(_), HALF)));
        let mut casts = vec![(HALF, "float")];
        if has_half_output {
            casts.push(("float", HALF));
        }
        for (from, to) in casts {
            let mut cast = Call::bare(ONNX, "Cast", self.onnx_opset, call.format);
            cast.types = vec![(Argument::Input(0), Some(from)), (Argument::Output(0), Some(to))];
            lacks.extend(self.call(&cast));
        }
        for lack in &mut lacks {
            lack.reason += "; the runtime runs float16 nodes as float, between Casts";
        }
        lacks
    }
}

/// Whether the runtime may put Casts around it. A `.ort` model has them already.
fn is_half(call: &Call<'_>) -> bool {
    call.format == Some(Format::Onnx)
        && call.known_types().any(|own| matches!(own, (Argument::Input(_), HALF)))
}
