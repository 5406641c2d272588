//! Replaces the generated tree in one step, and leaves unchanged files as they are.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use rustix::fs::{CWD, RenameFlags, renameat_with};

use crate::error::{Error, Result};
use crate::ort::tree::GENERATED;
use crate::signals::Deferred;

/// A path below the generated tree, and its bytes.
pub(in crate::ort) type Generated = (PathBuf, Vec<u8>);

/// Returns the number of files that changed. `inputs` must not be lost with the old tree.
pub(in crate::ort) fn install(
    build: &Path,
    files: &[Generated],
    inputs: &[&Path],
) -> Result<usize> {
    fs::create_dir_all(build).map_err(|error| Error::io(build.display(), error))?;
    let target = build.join(GENERATED);
    let failed = |error| Error::io(target.display(), error);
    let mut old = Vec::new();
    let exists = is_replaceable(&target, inputs)?;
    if exists {
        list(&target, Path::new(""), &mut old).map_err(failed)?;
    }
    let is_unchanged = |(path, bytes): &Generated| {
        old.iter().any(|(name, is_file)| name == path && *is_file)
            && fs::read(target.join(path)).is_ok_and(|stored| stored == *bytes)
    };
    let unchanged: Vec<bool> = files.iter().map(is_unchanged).collect();
    let changed = unchanged.iter().filter(|&&same| !same).count();
    let is_stale = |name: &Path| !files.iter().any(|(path, _)| path.starts_with(name));
    if changed == 0 && !old.iter().any(|(name, _)| is_stale(name)) {
        return Ok(0);
    }

    let _signals = Deferred::start();
    // Dropping it removes the draft, or after the swap the old tree, without following links.
    let scratch =
        tempfile::Builder::new().prefix(".ortreduce").tempdir_in(build).map_err(failed)?;
    let draft = scratch.path().join("draft");
    for ((path, bytes), is_unchanged) in files.iter().zip(unchanged) {
        let same = is_unchanged.then(|| target.join(path));
        place(&draft.join(path), bytes, same.as_deref())
            .map_err(|error| Error::io(target.join(path).display(), error))?;
    }
    if exists { swap(&draft, &target) } else { fs::rename(&draft, &target) }.map_err(failed)?;
    Ok(changed)
}

/// Whether there is an old tree. Anything else of its name is an error.
fn is_replaceable(target: &Path, inputs: &[&Path]) -> Result<bool> {
    let refuse = |problem| Err(Error::unusable(target.display(), problem));
    let holds = |input: &&Path| match (input.canonicalize(), target.canonicalize()) {
        (Ok(input), Ok(target)) => input.starts_with(target),
        _ => false,
    };
    match target.symlink_metadata() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(false),
        Err(error) => Err(Error::io(target.display(), error)),
        Ok(found) if !found.is_dir() => refuse("this is a link or a file, not a folder; remove it"),
        Ok(_) if inputs.iter().any(holds) => {
            refuse("this folder is replaced, but holds the config or the sources; move them out")
        }
        Ok(_) => Ok(true),
    }
}

/// Everything below `root`, and whether it is a regular file.
fn list(root: &Path, folder: &Path, found: &mut Vec<(PathBuf, bool)>) -> io::Result<()> {
    for entry in fs::read_dir(root.join(folder))? {
        let entry = entry?;
        let (name, kind) = (folder.join(entry.file_name()), entry.file_type()?);
        if kind.is_dir() {
            list(root, &name, found)?;
        }
        found.push((name, kind.is_file()));
    }
    Ok(())
}

/// Writes a file, with the timestamp of `same` if that is its old self.
fn place(path: &Path, bytes: &[u8], same: Option<&Path>) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    if same.is_some_and(|same| fs::hard_link(same, path).is_ok()) {
        return Ok(());
    }
    let mut file = File::create(path)?;
    io::Write::write_all(&mut file, bytes)?;
    same.map_or(Ok(()), |same| file.set_modified(same.metadata()?.modified()?))
}

fn swap(draft: &Path, target: &Path) -> io::Result<()> {
    if renameat_with(CWD, draft, CWD, target, RenameFlags::EXCHANGE).is_ok() {
        return Ok(());
    }
    // Network file systems cannot exchange two names.
    let aside = draft.with_file_name("old");
    fs::rename(target, &aside)?;
    fs::rename(draft, target).inspect_err(|_| _ = fs::rename(&aside, target))
}
