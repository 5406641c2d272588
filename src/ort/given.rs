//! What stands where a config is wanted: a config, a model, or a directory of models.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::Path;

use super::config::ConfigFile;
use super::model::{self, Format, Model};
use crate::cli::Report;
use crate::error::{Error, Result};
use crate::input::{Source, whole};
use crate::text::human::counted;

/// Enough to tell a model from text, and from the stand-in that Git LFS leaves.
const START_BYTES: u64 = 32;
const LFS_POINTER: &[u8] = b"version https://git-lfs";

pub(super) enum Given {
    Config(ConfigFile),
    Models(Vec<Model>),
}

impl Given {
    /// With `prefers_ort`, a directory's `.onnx` that has been converted beside it is passed over.
    pub fn read(path: &Path, prefers_ort: bool, report: &Report) -> Result<Self> {
        if path == Path::new("-") || !path.is_dir() {
            return Self::read_file(Source::new(path), format_by_name(path));
        }
        let (mut models, mut converted) = (Vec::new(), 0);
        for source in Source::all(&[path.to_owned()], "")? {
            let Source::Found { path, .. } = &source else { continue };
            match format_by_name(path).filter(|_| !is_special(path)) {
                Some(Format::Onnx) if prefers_ort && path.with_extension("ort").is_file() => {
                    converted += 1;
                }
                // A folder that cannot be listed may hold models, so opening it says why.
                None if path.is_dir() => drop(source.open()?),
                None => {}
                named => models.extend(Self::read_file(source, named)?.into_models()),
            }
        }
        if converted > 0 {
            let (path, count) = (path.display(), counted(converted, ".onnx model"));
            report.note(format_args!("{path}: passed over {count}, for the .ort of the same name"));
        }
        if models.is_empty() {
            let problem = "Is a directory with no .onnx or .ort model; name a config or a model";
            return Err(Error::unusable(path.display(), problem));
        }
        Ok(Self::Models(models))
    }

    fn into_models(self) -> Vec<Model> {
        if let Self::Models(models) = self { models } else { Vec::new() }
    }

    fn read_file(source: Source, named: Option<Format>) -> Result<Self> {
        let failed = |error| Error::io(&source, error);
        let mut file = source.open()?;
        let is_seekable = file.metadata().is_ok_and(|found| found.is_file())
            && file.stream_position().is_ok_and(|position| position == 0);
        let mut start = Vec::new();
        (&file).take(START_BYTES).read_to_end(&mut start).map_err(failed)?;
        let (file, format) = match (model::format_of(&start), named) {
            (Some(format), _) if is_seekable => (file, format),
            (Some(format), _) => (spooled(start.chain(file)).map_err(failed)?, format),
            (None, Some(_)) if start.starts_with(LFS_POINTER) => {
                let problem = "this is a pointer of Git LFS, not the model; run git lfs pull";
                return Err(Error::unusable(source, problem));
            }
            (None, Some(Format::Onnx)) if is_seekable => (file, Format::Onnx),
            (None, Some(_)) => {
                let problem = "this does not start as a model does; copy or convert it again";
                return Err(Error::unusable(source, problem));
            }
            (None, None) => {
                let stored = whole::rest_of(start.chain(file), &source)?;
                let decoded = whole::decoded(&stored, &source)?;
                match model::format_of(&decoded) {
                    Some(format) => (spooled(&decoded[..]).map_err(failed)?, format),
                    None => return Ok(Self::Config(ConfigFile::new(source, &stored, &decoded))),
                }
            }
        };
        Ok(Self::Models(vec![model::read(&file, format, &source)?]))
    }
}

/// A pipe or a device that nobody named may never end.
fn is_special(path: &Path) -> bool {
    path.metadata().is_ok_and(|found| !found.is_file())
}

fn format_by_name(path: &Path) -> Option<Format> {
    match path.extension()?.to_ascii_lowercase().to_str()? {
        "onnx" => Some(Format::Onnx),
        "ort" => Some(Format::Ort),
        _ => None,
    }
}

/// A model is read out of order, so one from a pipe goes to a temporary file.
fn spooled(mut content: impl Read) -> io::Result<File> {
    let mut file = tempfile::tempfile()?;
    io::copy(&mut content, &mut file)?;
    Ok(file)
}
