//! The members of tar and zip archives, as streams. Nothing is unpacked to disk.

use std::io::{self, Read, Seek};
use std::ops::ControlFlow;

use super::decode::{Blamed, Failing, blame};
use crate::text::lists::natural_order;

/// A tar has no index, so its members can be put in order only while they fit in this much.
const MAX_SORTED_BYTES: u64 = 8 << 20;
/// What it costs to hold a member, besides its content.
const MEMBER_BYTES: u64 = 128;

pub(super) struct Member<'a> {
    pub path: &'a str,
    pub bytes: u64,
    pub content: io::Result<&'a mut dyn Read>,
}

pub(super) type Visitor<'a> = dyn FnMut(Member<'_>) -> ControlFlow<()> + 'a;

pub(super) fn tar(stored: &mut dyn Read, visit: &mut Visitor<'_>) -> io::Result<()> {
    let mut held = Vec::new();
    let read = tar_members(stored, &mut held, visit);
    if !matches!(read, Ok(ControlFlow::Break(()))) {
        let _ = visit_in_order(&mut held, visit);
    }
    read.map(drop).map_err(|error| blame("tar", error))
}

fn tar_members(
    stored: &mut dyn Read,
    held: &mut Vec<(String, Vec<u8>)>,
    visit: &mut Visitor<'_>,
) -> io::Result<ControlFlow<()>> {
    let mut archive = tar::Archive::new(stored);
    // Archives that were joined with `cat` have zeros between them.
    archive.set_ignore_zeros(true);
    let mut room = MAX_SORTED_BYTES;
    for member in archive.entries()? {
        let mut member = member?;
        let kind = member.header().entry_type();
        if !(kind.is_file() || kind.is_gnu_sparse() || kind.is_contiguous()) {
            continue;
        }
        let (path, bytes) = (tidy(&String::from_utf8_lossy(&member.path_bytes())), member.size());
        if let Some(left) = room.checked_sub(bytes.saturating_add(MEMBER_BYTES + path.len() as u64))
        {
            room = left;
            let mut content = Vec::with_capacity(bytes as usize);
            let read = Whole { content: &mut member, left: bytes }.read_to_end(&mut content);
            let Err(error) = read.map_err(|error| blame("tar", error)) else {
                held.push((path, content));
                continue;
            };
            // It must end in the error, or it would pass for the log of a rank that stopped.
            let mut start =
                content.as_slice().chain(Failing(Some(io::Error::other(error.to_string()))));
            let cut = Member { path: &path, bytes, content: Ok(&mut start) };
            if visit_in_order(held, visit).is_continue() {
                let _ = visit(cut);
            }
            return Err(error);
        }
        room = 0;
        let reader = Box::new(Whole { content: &mut member, left: bytes });
        let content = Ok(&mut Blamed { format: "tar", reader } as &mut dyn Read);
        if visit_in_order(held, visit).is_break()
            || visit(Member { path: &path, bytes, content }).is_break()
        {
            return Ok(ControlFlow::Break(()));
        }
    }
    Ok(ControlFlow::Continue(()))
}

fn visit_in_order(held: &mut Vec<(String, Vec<u8>)>, visit: &mut Visitor<'_>) -> ControlFlow<()> {
    held.sort_by(|a, b| natural_order(&a.0, &b.0));
    held.drain(..).try_for_each(|(path, content)| {
        visit(Member { path: &path, bytes: content.len() as u64, content: Ok(&mut &content[..]) })
    })
}

/// Fails if a member ends before the size that its header gave.
struct Whole<R> {
    content: R,
    left: u64,
}

impl<R: Read> Read for Whole<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.content.read(buffer)?;
        if length == 0 && self.left > 0 && !buffer.is_empty() {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        self.left = self.left.saturating_sub(length as u64);
        Ok(length)
    }
}

pub(super) fn zip(stored: impl Read + Seek, visit: &mut Visitor<'_>) -> io::Result<()> {
    let mut archive = zip::ZipArchive::new(io::BufReader::new(stored)).map_err(|error| {
        io::Error::other(format!("the zip archive is cut short or damaged ({error}); get it again"))
    })?;
    let name_of = |index| Some((tidy(&archive.name_for_index(index)?.ok()?), index));
    let mut members = Vec::from_iter((0..archive.len()).filter_map(name_of));
    members.retain(|(path, _)| !path.ends_with('/'));
    members.sort_by(|a, b| natural_order(&a.0, &b.0));
    for (path, index) in &members {
        let flow = match archive.by_index(*index) {
            Ok(member) if member.is_symlink() => continue,
            Ok(member) => {
                let bytes = member.size();
                let mut content = Blamed { format: "zip", reader: Box::new(member) };
                visit(Member { path, bytes, content: Ok(&mut content) })
            }
            Err(error) => {
                let problem =
                    format!("cannot unpack it ({error}); pipe in the output of `unzip -p`");
                visit(Member { path, bytes: 0, content: Err(io::Error::other(problem)) })
            }
        };
        if flow.is_break() {
            break;
        }
    }
    Ok(())
}

fn tidy(path: &str) -> String {
    path.trim_start_matches("./").trim_start_matches('/').to_owned()
}
