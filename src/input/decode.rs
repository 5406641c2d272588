//! Takes compression and encodings off stored bytes. Formats are told by their first bytes,
//! since standard input has no name.

use std::io::{self, BufRead, BufReader, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::GzDecoder;

use super::buffer::CHUNK_BYTES;
use crate::error::describe;

/// How much is looked at before anything is handed on, if that much has arrived.
const START_BYTES: usize = 64 * 1024;
const LONGEST_MAGIC: usize = 8;
const TAR_HEADER_BYTES: usize = 512;
const MAX_LAYERS: usize = 3;

/// Formats that are recognised only to name the command that unpacks them.
const REFUSED: &[(&[u8], &str, &str)] = &[
    (b"\x04\x22\x4D\x18", "lz4 data", "lz4 -dc"),
    (b"7z\xBC\xAF\x27\x1C", "a 7z archive", "7z x -so"),
    (b"Rar!\x1A\x07", "a RAR archive", "unrar p -inul"),
    (b"\xFF\xFE\0\0", "UTF-32 text", "iconv -f UTF-32 -t UTF-8"),
    (b"\0\0\xFE\xFF", "UTF-32 text", "iconv -f UTF-32 -t UTF-8"),
    #[cfg(not(feature = "zstd"))]
    (b"\x28\xB5\x2F\xFD", "zstd data", "zstd -dc"),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Storage {
    Plain,
    Utf8WithMark,
    /// Holds the byte order mark to put first, if the text has none.
    Utf16(&'static [u8]),
    Compressed(Compression),
    Tar,
    Zip,
    /// What it is, and the command that converts it.
    Refused(&'static str, &'static str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Compression {
    Gzip,
    Xz,
    Bzip2,
    #[cfg(feature = "zstd")]
    Zstd,
}

impl Storage {
    pub fn of(start: &[u8]) -> Self {
        if let Some((_, what, cure)) = REFUSED.iter().find(|(magic, ..)| start.starts_with(magic)) {
            return Self::Refused(what, cure);
        }
        match start {
            _ if matches!(start.get(257..263), Some(b"ustar\0" | b"ustar ")) => Self::Tar,
            [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => Self::Zip,
            [0x1F, 0x8B, ..] => Self::Compressed(Compression::Gzip),
            [0xFD, b'7', b'z', b'X', b'Z', 0, ..] => Self::Compressed(Compression::Xz),
            [b'B', b'Z', b'h', _, b'1', b'A', b'Y', ..] | [b'B', b'Z', b'h', _, 0x17, b'r', ..] => {
                Self::Compressed(Compression::Bzip2)
            }
            // The second form is a skippable frame, with which pzstd begins.
            #[cfg(feature = "zstd")]
            [0x28, 0xB5, 0x2F, 0xFD, ..] | [0x50..=0x5F, 0x2A, 0x4D, 0x18, ..] => {
                Self::Compressed(Compression::Zstd)
            }
            [0xEF, 0xBB, 0xBF, ..] => Self::Utf8WithMark,
            [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] => Self::Utf16(b""),
            [1..=255, 0, 1..=255, 0, 1..=255, 0, ..] => Self::Utf16(b"\xFF\xFE"),
            [0, 1..=255, 0, 1..=255, 0, 1..=255, ..] => Self::Utf16(b"\xFE\xFF"),
            _ => Self::Plain,
        }
    }
}

impl Compression {
    fn undo<'a>(self, stored: impl Read + 'a) -> io::Result<Blamed<'a>> {
        let stored = BufReader::with_capacity(CHUNK_BYTES / 2, stored);
        let (format, reader): (_, Box<dyn Read>) = match self {
            Self::Gzip => ("gzip", Box::new(GzipMembers(Some(GzDecoder::new(stored))))),
            Self::Xz => ("xz", Box::new(lzma_rust2::XzReader::new(stored, true))),
            Self::Bzip2 => ("bzip2", Box::new(bzip2::bufread::MultiBzDecoder::new(stored))),
            #[cfg(feature = "zstd")]
            Self::Zstd => {
                let mut decoder = zstd::Decoder::with_buffer(stored)?;
                // Admits `zstd --long=31`, which people use on big logs.
                decoder.window_log_max(31)?;
                ("zstd", Box::new(decoder))
            }
        };
        Ok(Blamed { format, reader })
    }
}

/// Bytes with their compression off: UTF-8 text, an archive, or something refused.
pub(super) struct Decoded<'a> {
    start: io::Cursor<Vec<u8>>,
    rest: Box<dyn Read + 'a>,
    /// The innermost form that was found.
    pub content: Storage,
    /// Whether these are the stored bytes themselves.
    pub is_as_stored: bool,
}

impl<'a> Decoded<'a> {
    pub fn open(stored: impl Read + 'a) -> io::Result<Self> {
        let mut decoded = Self::peek(Box::new(stored), true)?;
        for _ in 0..MAX_LAYERS {
            let Storage::Compressed(compression) = decoded.content else { break };
            decoded = Self::peek(Box::new(compression.undo(decoded)?), false)?;
        }
        let content = decoded.content;
        let mark = match content {
            Storage::Utf8WithMark => &[][..],
            Storage::Utf16(mark) => mark,
            Storage::Compressed(_) => {
                return Err(io::Error::other(
                    "this is compressed many times over; unpack it first",
                ));
            }
            _ => return Ok(decoded),
        };
        let mut decoder = DecodeReaderBytesBuilder::new();
        let text = decoder.utf8_passthru(true).strip_bom(true).build(mark.chain(decoded));
        Ok(Self { content, ..Self::peek(Box::new(text), false)? })
    }

    /// Waits for no more than a line, so that a live job's output is not held up.
    fn peek(mut rest: Box<dyn Read + 'a>, is_as_stored: bool) -> io::Result<Self> {
        let (mut start, mut filled) = (vec![0; START_BYTES], 0);
        while filled < LONGEST_MAGIC
            || filled < TAR_HEADER_BYTES && !start[..filled].contains(&b'\n')
        {
            match rest.read(&mut start[filled..]) {
                Ok(0) => break,
                Ok(length) => filled += length,
                Err(error) if filled == 0 => return Err(error),
                Err(error) => {
                    rest = Box::new(Failing(Some(error)));
                    break;
                }
            }
        }
        start.truncate(filled);
        Ok(Self { content: Storage::of(&start), start: io::Cursor::new(start), rest, is_as_stored })
    }

    pub fn start(&self) -> &[u8] {
        self.start.get_ref()
    }

    /// Whether this is no text, to judge by its start. A hole of NULs, as NFS leaves, is in text too.
    pub fn is_binary(&self) -> bool {
        let start = self.start();
        let is_odd = |byte: &&u8| matches!(byte, 1..=6 | 0x0E..=0x1A | 0x1C..=0x1F);
        let content = &start[start.iter().take_while(|&&byte| byte == 0).count()..];
        let head = &content[..content.len().min(8 * TAR_HEADER_BYTES)];
        let short_holes = head.windows(2).filter(|pair| pair[0] == 0 && pair[1] != 0).count();
        let is_guessed = matches!(self.content, Storage::Utf16(mark) if !mark.is_empty());
        content.is_empty() && !start.is_empty()
            || head.iter().take(LONGEST_MAGIC).any(|&byte| byte == 0)
            || (head.iter().filter(is_odd).count() + short_holes) * 50 > head.len()
            || is_guessed && !start.contains(&b'\n')
    }
}

impl Read for Decoded<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.start.read(buffer)? {
            0 => self.rest.read(buffer),
            length => Ok(length),
        }
    }
}

/// An error that waits until what was read before it has been used.
pub(super) struct Failing(pub Option<io::Error>);

impl Read for Failing {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        self.0.take().map_or(Ok(0), Err)
    }
}

/// Names the format in the errors of its reader.
pub(super) struct Blamed<'a> {
    pub format: &'static str,
    pub reader: Box<dyn Read + 'a>,
}

#[derive(Debug, thiserror::Error)]
#[error("the {0} stream {1}; only its start was read")]
struct Damage(&'static str, String);

impl Read for Blamed<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.reader.read(buffer).map_err(|error| blame(self.format, error))
    }
}

/// Leaves the system's errors as they are, and those that a layer below has explained.
pub(super) fn blame(format: &'static str, error: io::Error) -> io::Error {
    if error.raw_os_error().is_some() || error.get_ref().is_some_and(|inner| inner.is::<Damage>()) {
        return error;
    }
    let fault = match error.kind() {
        io::ErrorKind::UnexpectedEof => "is cut short".to_owned(),
        _ => format!("is damaged ({})", describe(&error)),
    };
    io::Error::other(Damage(format, fault))
}

/// Every member of a gzip file. Tapes and `dd` pad one with zeros, which `gzip` passes over too.
struct GzipMembers<R>(Option<GzDecoder<R>>);

impl<R: BufRead> Read for GzipMembers<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = &mut self.0 {
            let length = member.read(buffer)?;
            if length > 0 || buffer.is_empty() {
                return Ok(length);
            }
            let stored = member.get_mut();
            let zeros = stored.fill_buf()?.iter().take_while(|&&byte| byte == 0).count();
            stored.consume(zeros);
            if zeros == 0 {
                let has_more = !stored.fill_buf()?.is_empty();
                self.0 = self
                    .0
                    .take()
                    .filter(|_| has_more)
                    .map(|done| GzDecoder::new(done.into_inner()));
            }
        }
        Ok(0)
    }
}
