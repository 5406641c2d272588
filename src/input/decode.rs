//! Turns stored bytes into UTF-8 text. Formats are told by their first bytes: stdin has no name.

use std::io::{self, Cursor, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

use super::{PAGE_BYTES, Source};
use crate::error::{Error, Result, describe};

/// Enough bytes to tell every format below.
pub(super) const SNIFF_BYTES: usize = 8;
const MAX_LAYERS: usize = 4;

/// Formats that are recognised only to name the command that unpacks them.
const REFUSED: &[(&[u8], &str, &str)] = &[
    (b"\xFD7zXZ\0", "xz data", "xz -dc"),
    (b"\x04\x22\x4D\x18", "lz4 data", "lz4 -dc"),
    (b"PK\x03\x04", "a zip archive", "unzip -p"),
    (b"7z\xBC\xAF\x27\x1C", "a 7z archive", "7z x -so"),
    (b"\xFF\xFE\0\0", "UTF-32 text", "iconv -f UTF-32 -t UTF-8"),
    (b"\0\0\xFE\xFF", "UTF-32 text", "iconv -f UTF-32 -t UTF-8"),
    #[cfg(not(feature = "zstd"))]
    (b"\x28\xB5\x2F\xFD", "zstd data", "zstd -dc"),
];

#[derive(PartialEq, Eq)]
pub(super) enum Storage {
    Plain,
    Gzip,
    #[cfg(feature = "zstd")]
    Zstd,
    Utf8WithMark,
    /// Holds the byte order mark to put first, if the text has none.
    Utf16(&'static [u8]),
    Refused(&'static str, &'static str),
}

impl Storage {
    pub fn of(start: &[u8]) -> Self {
        if let Some((_, what, cure)) = REFUSED.iter().find(|(magic, ..)| start.starts_with(magic)) {
            return Self::Refused(what, cure);
        }
        match start {
            [0x1F, 0x8B, ..] => Self::Gzip,
            // The second form is a skippable frame, with which pzstd begins.
            #[cfg(feature = "zstd")]
            [0x28, 0xB5, 0x2F, 0xFD, ..] | [0x50..=0x5F, 0x2A, 0x4D, 0x18, ..] => Self::Zstd,
            [b'B', b'Z', b'h', _, b'1', b'A', b'Y', ..] => Self::Refused("bzip2 data", "bzip2 -dc"),
            [0xEF, 0xBB, 0xBF, ..] => Self::Utf8WithMark,
            [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] => Self::Utf16(b""),
            [1..=255, 0, 1..=255, 0, 1..=255, 0, ..] => Self::Utf16(b"\xFF\xFE"),
            [0, 1..=255, 0, 1..=255, 0, 1..=255, ..] => Self::Utf16(b"\xFE\xFF"),
            _ => Self::Plain,
        }
    }
}

pub(super) struct Text<'a> {
    reader: Box<dyn Read + 'a>,
    /// The innermost compression, to blame for a read error.
    compression: Option<&'static str>,
}

impl<'a> Text<'a> {
    pub fn open(raw: impl Read + 'a, source: &Source) -> Result<Self> {
        let mut text = Self { reader: Box::new(raw), compression: None };
        for _ in 0..MAX_LAYERS {
            let start = text.read_start(source)?;
            let storage = Storage::of(&start);
            let mut start = Cursor::new(start);
            if storage == Storage::Utf8WithMark {
                start.set_position(3);
            }
            let whole = start.chain(text.reader);
            match storage {
                Storage::Plain | Storage::Utf8WithMark => {
                    text.reader = Box::new(whole);
                    return Ok(text);
                }
                Storage::Utf16(mark) => {
                    let decoder =
                        DecodeReaderBytesBuilder::new().strip_bom(true).build(mark.chain(whole));
                    text.reader = Box::new(decoder);
                    return Ok(text);
                }
                Storage::Gzip => {
                    let reader = Box::new(MultiGzDecoder::new(whole));
                    text = Self { reader, compression: Some("gzip") };
                }
                #[cfg(feature = "zstd")]
                Storage::Zstd => {
                    let failed = |error| Error::io(source, error);
                    let mut decoder = zstd::Decoder::new(whole).map_err(failed)?;
                    // Admits `zstd --long=31`, which people use on big logs.
                    decoder.window_log_max(31).map_err(failed)?;
                    text = Self { reader: Box::new(decoder), compression: Some("zstd") };
                }
                Storage::Refused(what, cure) => {
                    let problem = format_args!("this is {what}; pipe in the output of `{cure}`");
                    return Err(Error::unusable(source, problem));
                }
            }
        }
        Err(Error::unusable(source, "this is compressed many times over; unpack it first"))
    }

    fn read_start(&mut self, source: &Source) -> Result<Vec<u8>> {
        // A whole page, so that later reads stay aligned.
        let mut start = vec![0; PAGE_BYTES];
        let mut filled = 0;
        while filled < SNIFF_BYTES {
            match self.read(&mut start[filled..], source)? {
                0 => break,
                length => filled += length,
            }
        }
        start.truncate(filled);
        Ok(start)
    }

    pub fn read(&mut self, buffer: &mut [u8], source: &Source) -> Result<usize> {
        self.reader.read(buffer).map_err(|error| match self.compression {
            Some(format) if error.raw_os_error().is_none() => {
                let fault = match error.kind() {
                    io::ErrorKind::UnexpectedEof => "is cut short".to_owned(),
                    _ => format!("is damaged ({})", describe(&error)),
                };
                let problem = format!("the {format} stream {fault}; only its start was read");
                Error::unusable(source, problem)
            }
            _ => Error::io(source, error),
        })
    }
}
