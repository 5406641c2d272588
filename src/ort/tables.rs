//! The tables of `ortkernels`.

use std::collections::BTreeSet;

use super::check::{Coverage, Gap, Listed, Problem, Role, Unit, listing};
use super::dialect::Dialect;
use super::scan::Registration;
use super::text::newlines;
use crate::error::Result;
use crate::table::{Column, Layout, Output, Screen, Table, Tone, View, row, tables_of};

/// What the tables show. The results of a check are None if it could not be made.
pub(super) struct Answer<'a> {
    pub units: &'a [Unit],
    pub dialect: &'a Dialect,
    pub has_config: bool,
    pub problems: Option<&'a BTreeSet<Problem>>,
    pub coverage: Option<&'a Coverage>,
}

type Write = fn(&Answer<'_>, &mut Output) -> Result<()>;

const VIEWS: [View<Write>; 4] = [
    View(&KERNELS, |answer, out| kernels(&KERNELS, answer, &|_| true, out)),
    View(&PROBLEMS, |answer, out| answer.problems.map_or(Ok(()), |rows| problems(rows, out))),
    View(&MISSING, |answer, out| answer.coverage.map_or(Ok(()), |own| missing(&own.gaps, out))),
    View(&UNUSED, |answer, out| answer.coverage.map_or(Ok(()), |own| unused(answer, own, out))),
];
pub(super) const ALL: &[&Table] = &tables_of(&VIEWS);

pub(super) fn write(answer: &Answer<'_>, output: &mut Output) -> Result<()> {
    output.chosen(&VIEWS).into_iter().try_for_each(|View(_, write)| write(answer, output))
}

const DOMAIN: Column = Column::text("domain", "the op's domain, as a config names it");
const OP: Column = Column::text("op", "the op");

const KERNEL_COLUMNS: &[Column] = &[
    Column::text("provider", "the execution provider's C++ constant").minor(),
    DOMAIN,
    OP,
    Column::id("start", "the first opset"),
    Column::id("end", "the last opset; missing if the range is open"),
    Column::text("types", "the types in its name, joined by commas; missing if untyped"),
    Column::text("verdict", "kept or disabled; needs --config"),
    Column::text("reason", "why").minor(),
    Column::text("guard", "the condition of the #if lines around it").minor(),
    Column::text("file", "the source file").minor(),
    Column::id("line", "its first line"),
    Column::count("lines", "the number of its lines").minor(),
    Column::text("macro", "the macro that it is written with").minor(),
    Column::text("domain_constant", "the domain's C++ constant").minor(),
    Column::text("upstream_sees", "whether upstream's reducer sees it: yes; swallowed, if it is run together with the next entry; unhandled, if its macro is unknown there; or wrapper, if it is inside a wrapper macro").minor(),
];

pub(super) static UNUSED: Table = Table {
    name: "unused",
    help: "the kernels that --config keeps and no --need uses",
    when_empty: "none",
    layout: Layout::Grid,
    columns: KERNEL_COLUMNS,
};

pub(super) static KERNELS: Table = Table {
    name: "kernels",
    help: "every kernel registration, in the order of the sources",
    when_empty: "none",
    layout: Layout::Grid,
    columns: KERNEL_COLUMNS,
};

pub(super) static PROBLEMS: Table = Table {
    name: "problems",
    help: "what is wrong with --config for these sources, worst first",
    when_empty: "none found",
    layout: Layout::Grid,
    columns: &[
        Column::text("severity", "error, warning or note"),
        Column::text("code", "the kind of problem"),
        DOMAIN,
        OP,
        Column::id("opset", "the opset concerned, or the first of several"),
        Column::text("file", "the config or source file that holds the cause"),
        Column::id("line", "its line"),
        Column::text("message", "what is wrong, and what to do"),
    ],
};

pub(super) static MISSING: Table = Table {
    name: "missing",
    help: "what --need needs and --config does not keep",
    when_empty: "nothing",
    layout: Layout::Grid,
    columns: &[
        DOMAIN,
        OP,
        Column::id("opset", "the opset at which it is needed"),
        Column::text("types", "the needed types that cannot run; missing if none were named"),
        Column::text("reason", "why"),
        Column::text("node", "the name in the model of the first node that needs it").minor(),
        Column::text("add", "the config text that would mend it; missing if none can"),
    ],
};

fn unused(answer: &Answer<'_>, coverage: &Coverage, output: &mut Output) -> Result<()> {
    let is_unused = |own: &Listed<'_>| {
        own.verdict.is_some_and(|verdict| !verdict.disables()) && !coverage.uses(own.id)
    };
    kernels(&UNUSED, answer, &is_unused, output)
}

fn kernels(
    table: &'static Table,
    &Answer { units, dialect, has_config, .. }: &Answer<'_>,
    is_shown: &dyn Fn(&Listed<'_>) -> bool,
    output: &mut Output,
) -> Result<()> {
    output.begin(table)?;
    for listed in listing(units).filter(is_shown) {
        let Listed { unit: Unit { file, .. }, registration, .. } = listed;
        let Registration { kernel, form, guard, line, span, .. } = registration;
        let (verdict, reason) = if has_config { fate(&listed) } else { ("", "") };
        output.row(row![
            kernel.provider.as_str(),
            dialect.domain_label(&kernel.constant),
            kernel.op.as_str(),
            kernel.start,
            kernel.end,
            kernel.types.as_ref().map(|types| types.replace(", ", ",")),
            verdict,
            reason,
            &**guard,
            file.label.as_str(),
            *line,
            1 + newlines(&file.text.as_bytes()[span.start..span.end - 1]),
            form.as_str(),
            kernel.constant.as_str(),
            file.sight(registration).name(),
        ])?;
    }
    output.end()
}

/// The columns `verdict` and `reason`.
fn fate(&Listed { unit, registration, verdict, .. }: &Listed<'_>) -> (&'static str, &'static str) {
    match (unit.reduction.as_ref().zip(verdict), unit.role) {
        (Some((reduction, verdict)), _) => {
            (verdict.name(), reduction.reason(&unit.file, registration, verdict))
        }
        (None, Role::Unbuilt) => ("", "not built without --use_cuda"),
        (None, Role::OtherProvider) => ("kept", "this file is never reduced"),
        (None, Role::Reduced) => ("", ""),
    }
}

fn problems(problems: &BTreeSet<Problem>, output: &mut Output) -> Result<()> {
    if output.is_for_people() {
        let limit = output.settings.row_limit.unwrap_or(usize::MAX);
        return output.draw(&PROBLEMS, |screen| draw_problems(problems, limit, screen));
    }
    output.begin(&PROBLEMS)?;
    for Problem { severity, code, domain, op, opset, file, line, message } in problems {
        let [domain, op, file, message] = [domain, op, file, message].map(String::as_str);
        output.row(row![severity.name(), *code, domain, op, *opset, file, *line, message])?;
    }
    output.end()
}

fn draw_problems(problems: &BTreeSet<Problem>, limit: usize, screen: &mut Screen) {
    let title = (Tone::Strong, "problems: ");
    if problems.is_empty() {
        screen.line(&[title, (Tone::Good, PROBLEMS.when_empty)]);
    } else {
        screen.paragraph(title, 2, (Tone::Faint, PROBLEMS.help));
    }
    for Problem { severity, code, file, line, message, .. } in problems.iter().take(limit) {
        let place = line.map_or(file.clone(), |line| format!("{file}:{line}"));
        severity.draw(code, &place, message, screen);
    }
    screen.more(problems.len().saturating_sub(limit), "problem", PROBLEMS.name);
}

fn missing(gaps: &[Gap], output: &mut Output) -> Result<()> {
    output.begin(&MISSING)?;
    for Gap { domain, op, opset, types, reason, node, add } in gaps {
        let [domain, op, types, reason, node, add] =
            [domain, op, types, reason, node, add].map(String::as_str);
        output.row(row![domain, op, *opset, types, reason, node, add])?;
    }
    output.end()
}
