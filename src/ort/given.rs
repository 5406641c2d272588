//! What stands where a config is wanted: a config, a model, or a directory or an archive of models.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::config::ConfigFile;
use super::model::{self, Format, Model};
use crate::cli::Report;
use crate::error::{Error, Result};
use crate::input::{Entry, Input, Reading, Source, Subject, whole};
use crate::text::human::counted;

/// Enough to tell a model from text, and from the stand-in that Git LFS leaves.
const START_BYTES: u64 = 32;
const LFS_POINTER: &[u8] = b"version https://git-lfs";
/// Both formats end at 2 GiB, beyond which weights go into files of their own.
const MAX_SPOOLED_BYTES: u64 = 4 << 30;
const COMPRESSION_SUFFIXES: [&str; 4] = ["gz", "zst", "xz", "bz2"];
const ARCHIVE_SUFFIXES: [&str; 3] = ["tar", "tgz", "zip"];

static MODELS: Subject = Subject {
    noun: ".onnx or .ort model",
    // A tar would otherwise be left at its first large file of weights.
    takes_binary: |_, _| true,
    ..Subject::TEXT
};

pub(super) enum Given {
    Config(ConfigFile),
    Models(Vec<Model>),
}

impl Given {
    /// With `prefers_ort`, a `.onnx` that has been converted beside itself is passed over.
    pub fn read(path: &Path, prefers_ort: bool, report: &Report) -> Result<Self> {
        let source = Source::new(path);
        let mut models = match &source {
            Source::File(path) if path.is_dir() => in_directory(path, report)?,
            Source::File(path) if path.is_file() && !is_stored_plain(&source)? => {
                unpacked(&source, report)?
            }
            _ => return read_file(source, format_by_name(path)),
        };
        if models.is_empty() {
            return read_file(source, format_by_name(path));
        }
        let converted = if prefers_ort { drop_converted(&mut models) } else { 0 };
        if converted > 0 {
            let count = counted(converted, ".onnx model");
            report
                .note(format_args!("{source}: passed over {count}, for the .ort of the same name"));
        }
        Ok(Self::Models(models))
    }
}

/// By its suffix, or the one before that of its compression.
pub(super) fn format_by_name(path: &Path) -> Option<Format> {
    // macOS keeps a file's attributes under this name in archives and on foreign disks.
    if path.file_name()?.as_encoded_bytes().starts_with(b"._") {
        return None;
    }
    match suffix(path)?.as_str() {
        "onnx" => Some(Format::Onnx),
        "ort" => Some(Format::Ort),
        _ => None,
    }
}

fn suffix(path: &Path) -> Option<String> {
    let last = path.extension()?.to_str()?.to_ascii_lowercase();
    if COMPRESSION_SUFFIXES.contains(&&*last) {
        suffix(Path::new(path.file_stem()?))
    } else {
        Some(last)
    }
}

fn in_directory(directory: &Path, report: &Report) -> Result<Vec<Model>> {
    let mut models = Vec::new();
    for source in Source::all(&[directory.to_owned()], "")? {
        let Source::Found { path, .. } = &source else { continue };
        let named = format_by_name(path);
        let is_archive = suffix(path).is_some_and(|own| ARCHIVE_SUFFIXES.contains(&&*own));
        if path.is_dir() {
            // A folder that cannot be listed may hold models, so opening it says why.
            source.open()?;
        } else if is_special(path) || !(named.is_some() || is_archive) {
            continue;
        } else if is_archive || !is_stored_plain(&source)? {
            models.extend(unpacked(&source, report)?);
        } else if let Given::Models(found) = read_file(source, named)? {
            models.extend(found);
        }
    }
    note_linked_folders(directory, report);
    if models.is_empty() {
        let problem = "Is a directory with no .onnx or .ort model; name a config or a model";
        return Err(Error::unusable(directory.display(), problem));
    }
    Ok(models)
}

/// These are never entered, and a check must not pass their models in silence.
fn note_linked_folders(directory: &Path, report: &Report) {
    for found in WalkDir::new(directory).min_depth(1).sort_by_file_name().into_iter().flatten() {
        if found.path_is_symlink() && found.path().is_dir() {
            let link = found.path().display();
            report.note(format_args!("{link}: a link to a directory is not followed; name it too"));
        }
    }
}

/// A pipe or a device that nobody named may never end.
fn is_special(path: &Path) -> bool {
    path.metadata().is_ok_and(|found| !found.is_file())
}

/// Whether a regular file is a model that can be read where it lies.
fn is_stored_plain(source: &Source) -> Result<bool> {
    Ok(model::format_of(&start_of(&source.open()?, source)?).is_some())
}

fn start_of(file: &File, source: &Source) -> Result<Vec<u8>> {
    let mut start = Vec::new();
    file.take(START_BYTES).read_to_end(&mut start).map_err(|error| Error::io(source, error))?;
    Ok(start)
}

/// The models in a file that may be compressed or an archive. A config has none.
fn unpacked(source: &Source, report: &Report) -> Result<Vec<Model>> {
    let (input, mut models) = (Input::new(&MODELS), Vec::new());
    let is_answered = input.visit(source, report, &mut |mut entry| {
        let named = format_by_name(Path::new(&entry.label));
        if !entry.is_named && named.is_none() {
            return Ok(Reading::Nothing(None));
        }
        if let Some(format) = format_of(entry.start(), named, &entry.name)? {
            let member = Source::File(entry.label.clone().into());
            models.push(model::read(&spooled_entry(&mut entry)?, format, &member)?);
        }
        Ok(Reading::Used)
    });
    if report.had_error() {
        return Err(Error::unusable(source, "not used, since it could not all be read"));
    }
    if !is_answered && matches!(source, Source::File(_)) {
        let problem = "this archive has no .onnx or .ort model; for a config, unpack it first";
        return Err(Error::unusable(source, problem));
    }
    Ok(models)
}

/// Returns how many were dropped.
fn drop_converted(models: &mut Vec<Model>) -> usize {
    let converted = models.iter().filter(|model| model.format == Format::Ort);
    let converted: BTreeSet<_> = converted.map(|model| PathBuf::from(&model.label)).collect();
    let before = models.len();
    models.retain(|model| {
        model.format == Format::Ort
            || !converted.contains(&Path::new(&model.label).with_extension("ort"))
    });
    before - models.len()
}

/// None for what neither starts nor is named as a model.
fn format_of(start: &[u8], named: Option<Format>, place: &str) -> Result<Option<Format>> {
    let problem = match (model::format_of(start), named) {
        (Some(format), _) => return Ok(Some(format)),
        (None, Some(_)) if start.starts_with(LFS_POINTER) => {
            "this is a pointer of Git LFS, not the model; run git lfs pull"
        }
        (None, Some(_)) if start.is_empty() => "this file is empty; copy or export the model again",
        (None, Some(_)) if start.trim_ascii_start().starts_with(b"<") => {
            "this is a web page, not the model; download the raw file"
        }
        (None, Some(Format::Ort)) => {
            "this does not start as a model does; copy or convert it again"
        }
        // The fields of a .onnx may come in any order.
        (None, named) => return Ok(named),
    };
    Err(Error::unusable(place, problem))
}

/// One model or config, from a file or a pipe.
fn read_file(source: Source, named: Option<Format>) -> Result<Given> {
    let failed = |error| Error::io(&source, error);
    let mut file = source.open()?;
    let is_seekable = file.metadata().is_ok_and(|found| found.is_file())
        && file.stream_position().is_ok_and(|position| position == 0);
    let start = start_of(&file, &source)?;
    let (file, format) = match format_of(&start, named, &source.to_string())? {
        Some(format) if is_seekable => (file, format),
        Some(format) => (spooled(start.chain(file)).map_err(failed)?, format),
        None => {
            let stored = whole::rest_of(start.chain(file), &source)?;
            let decoded = whole::decoded(&stored, &source)?;
            let Some(format) = model::format_of(&decoded) else {
                return Ok(Given::Config(ConfigFile::new(source, &stored, &decoded)));
            };
            (spooled(&decoded[..]).map_err(failed)?, format)
        }
    };
    Ok(Given::Models(vec![model::read(&file, format, &source)?]))
}

/// A model is read out of order, so one from a stream goes to a temporary file.
fn spooled(content: impl Read) -> io::Result<File> {
    let mut file = tempfile::tempfile()?;
    let bytes = io::copy(&mut content.take(MAX_SPOOLED_BYTES + 1), &mut file)?;
    check_spooled(bytes).map(|()| file)
}

fn spooled_entry(entry: &mut Entry<'_>) -> Result<File> {
    let place = format!("{entry} (copying it to a temporary file)");
    let failed = |error| Error::io(&place, error);
    let (mut file, mut bytes) = (tempfile::tempfile().map_err(failed)?, 0);
    entry.read(|chunk| {
        bytes += chunk.len() as u64;
        check_spooled(bytes).and_then(|()| file.write_all(chunk)).map_err(failed)
    })?;
    Ok(file)
}

fn check_spooled(bytes: u64) -> io::Result<()> {
    if bytes <= MAX_SPOOLED_BYTES {
        return Ok(());
    }
    let limit = MAX_SPOOLED_BYTES >> 30;
    Err(io::Error::other(format!("this holds over {limit} GiB, which is the limit")))
}
