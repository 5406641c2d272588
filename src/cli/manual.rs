//! Generates `man/` and `completions/`, and fails when the committed files are stale.
//!
//! A page is its prose in `man/prose/`, with the options and tables put in at `@REFERENCE@`.
//! `rcclsum`'s codes go in at `@CODES@`, and at the end of `docs/diagnoses.md`.
//! `make man` rewrites the files.

use std::fs;
use std::path::Path;

use clap::builder::PossibleValuesParser;
use clap_complete::Shell;
use clap_mangen::Man;
use clap_mangen::roff::{Roff, bold, italic, roman};

use super::Tool;
use crate::table::Table;

const RELEASE_DATE: &str = "2026-12-25";
const BEFORE_CODES: &str =
    "<!-- `make man` writes the rest of this page from src/rccl/rules. -->\n";

#[test]
fn generated_files_are_current() {
    check::<crate::rccl::Rcclsum>();
    check::<crate::rccl::Rcclrun>();
    check::<crate::topo::Nvpairs>();
    check::<crate::mlir::Mlirchains>();
    check::<crate::ipu::Ipusets>();
    check::<crate::ipu::Ipudev>();
    check::<crate::ort::Ortreduce>();
    check::<crate::ort::Ortkernels>();
    let (prose, _) = include_str!("../../docs/diagnoses.md").split_once(BEFORE_CODES).unwrap();
    compare(
        "docs/diagnoses.md",
        &[prose, BEFORE_CODES, &crate::rccl::codes_in_markdown()].concat(),
    );
}

fn check<T: Tool>() {
    T::command().debug_assert();
    let name = T::NAME;
    compare(&format!("man/{name}.1"), &page::<T>());
    let files = [(Shell::Bash, format!("{name}.bash")), (Shell::Zsh, format!("_{name}"))];
    for (shell, file) in files.into_iter().chain([(Shell::Fish, format!("{name}.fish"))]) {
        let names = T::TABLES.iter().map(|table| table.name).chain(["all"]);
        let mut command = T::command().mut_args(|argument| match argument.get_id().as_str() {
            "table" => argument.value_parser(PossibleValuesParser::new(names.clone())),
            _ => argument,
        });
        let mut script = Vec::new();
        clap_complete::generate(shell, &mut command, name, &mut script);
        compare(&format!("completions/{file}"), &String::from_utf8(script).unwrap());
    }
}

fn page<T: Tool>() -> String {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let prose = fs::read_to_string(root.join(format!("man/prose/{}.roff", T::NAME))).unwrap();
    for section in [".SH DESCRIPTION", ".SH EXAMPLES", ".SH EXIT STATUS", "@REFERENCE@"] {
        assert!(prose.contains(section), "the prose of {} lacks {section}", T::NAME);
    }
    let man = Man::new(T::command());
    let (mut head, mut options) = (Vec::new(), Vec::new());
    man.render_name_section(&mut head).unwrap();
    man.render_options_section(&mut options).unwrap();
    let usage = T::command().render_usage().to_string();
    let mut synopsis = Roff::new();
    synopsis.control("SH", ["SYNOPSIS"]).control("nf", []);
    for line in usage.trim_start_matches("Usage:").lines() {
        synopsis.text([roman(line.trim())]);
    }
    synopsis.control("fi", []);
    // An empty line breaks by itself, and mandoc warns of a break beside one.
    let options = String::from_utf8(options).unwrap().replace(".br\n\n.br\n", "\n");
    let reference = options + &tables(T::TABLES);
    format!(
        ".TH {} 1 {RELEASE_DATE} \"accelutils {}\"\n{}{}{}",
        T::NAME.to_uppercase(),
        env!("CARGO_PKG_VERSION"),
        String::from_utf8(head).unwrap(),
        synopsis.to_roff(),
        prose.replace("@REFERENCE@\n", &reference).replace("@CODES@\n", &codes()),
    )
}

fn codes() -> String {
    let mut roff = Roff::new();
    for (name, page) in crate::rccl::code_pages() {
        roff.control("TP", []).text([bold(name)]).text([roman(page)]);
    }
    roff.to_roff()
}

fn tables(tables: &[&Table]) -> String {
    if tables.is_empty() {
        return String::new();
    }
    let mut roff = Roff::new();
    roff.control("SH", ["TABLES"]);
    for table in tables {
        roff.control("TP", []).text([bold(table.name)]).text([roman(table.help)]);
        roff.control("RS", []).control("PD", ["0"]);
        for column in table.columns {
            let help = format!("{} ({})", column.help, column.kind.name());
            roff.control("TP", ["18"]).text([italic(column.name)]).text([roman(help)]);
        }
        roff.control("PD", []).control("RE", []);
    }
    roff.to_roff()
}

fn compare(file: &str, generated: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(file);
    if std::env::var_os("ACCELUTILS_REGENERATE").is_some() {
        fs::write(&path, generated).unwrap();
    }
    let committed = fs::read_to_string(&path).unwrap_or_default();
    assert!(committed == generated, "{file} is stale; run `make man`");
}
