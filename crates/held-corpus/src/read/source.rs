//! Turns a file or a pipe into numbered lines of text.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;

use crate::error::io_error;
use crate::offsets::MAX_DOCUMENT_BYTES;
use crate::{Error, Place, Result};

const BUFFER_BYTES: usize = 1 << 16;

/// A buffered stream of bytes.
pub type Bytes = Box<dyn BufRead + Send>;

/// The bytes of `path`, or of standard input for `-`, unpacked if they are gzipped.
pub fn open_bytes(path: &Path) -> Result<(Place, Bytes)> {
    let place = Place::of_path(path);
    let stream: io::Result<Box<dyn Read + Send>> = match path == Path::new("-") {
        true => Ok(Box::new(io::stdin())),
        false => File::open(path).map(|file| Box::new(file) as _),
    };
    let unpack = |stream| -> io::Result<Bytes> {
        let mut bytes = BufReader::with_capacity(BUFFER_BYTES, stream);
        Ok(match bytes.fill_buf()?.starts_with(&[0x1f, 0x8b]) {
            true => Box::new(BufReader::with_capacity(BUFFER_BYTES, MultiGzDecoder::new(bytes))),
            false => Box::new(bytes),
        })
    };
    let bytes = stream.and_then(unpack).map_err(|cause| io_error("read", &place, &cause))?;
    Ok((place, bytes))
}

/// Says what a file is, if its first bytes show a well-known kind that is not text.
pub fn binary_kind(start: &[u8]) -> Option<&'static str> {
    match start {
        [b'P', b'K', 3, 4, ..] => Some("a zip archive or an Office file"),
        [b'%', b'P', b'D', b'F', b'-', ..] => Some("a PDF file"),
        [0x80, 2..=5, ..] => Some("a Python pickle"),
        [0xba, 0x16, 0x4f, 0x2f, ..] => Some("a fastText .bin model"),
        [0x89, b'H', b'E', b'L', b'D', ..] => Some("a held model"),
        _ => None,
    }
}

/// Lines of UTF-8 (or of UTF-16 with a byte order mark), with a look ahead.
pub struct Source {
    bytes: Bytes,
    /// The line last handed out.
    place: Place,
    ahead: VecDeque<String>,
}

impl Source {
    /// Opens `path`, or standard input for `-`.
    pub fn open(path: &Path) -> Result<Self> {
        let (place, bytes) = open_bytes(path)?;
        Self::new(place, bytes)
    }

    /// Reads from any stream, which messages will call `place`.
    pub fn new(place: Place, mut bytes: Bytes) -> Result<Self> {
        let start = bytes.fill_buf().map_err(|cause| io_error("read", &place, &cause))?;
        if let Some(kind) = binary_kind(start) {
            return Err(
                place.error(format!("this is {kind}, not text; give JSON Lines, columns or plain text"))
            );
        }
        // The decoder waits for three bytes, which would hold back a short first line in a pipe.
        if matches!(start, [0xef | 0xfe | 0xff, ..]) {
            let decoded = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes);
            bytes = Box::new(BufReader::with_capacity(BUFFER_BYTES, decoded));
        }
        Ok(Self { bytes, place, ahead: VecDeque::new() })
    }

    /// The line last handed out.
    pub fn place(&self) -> &Place {
        &self.place
    }

    /// The next line, with its line end.
    pub fn next_line(&mut self) -> Result<Option<String>> {
        let line = match self.ahead.pop_front() {
            Some(line) => Some(line),
            None => self.read_line()?,
        };
        self.place.line += u64::from(line.is_some());
        Ok(line)
    }

    /// The line `index` lines ahead, which stays unread.
    pub fn peek(&mut self, index: usize) -> Result<Option<&str>> {
        while self.ahead.len() <= index {
            let Some(line) = self.read_line()? else { return Ok(None) };
            self.ahead.push_back(line);
        }
        Ok(Some(&self.ahead[index]))
    }

    /// The next lines without their ends, about `bytes` of them. They stay unread.
    pub fn sample(&mut self, bytes: usize) -> Result<Vec<&str>> {
        let (mut lines, mut seen) = (0, 0);
        while let Some(line) = self.peek(lines)? {
            (lines, seen) = (lines + 1, seen + line.len());
            if seen >= bytes {
                break;
            }
        }
        Ok(self.ahead.iter().take(lines).map(|line| without_line_end(line)).collect())
    }

    /// All that is left, untouched.
    pub fn into_text(mut self) -> Result<String> {
        let mut text = String::new();
        while let Some(line) = self.next_line()? {
            if text.len() + line.len() > MAX_DOCUMENT_BYTES {
                return Err(too_long(&self.place));
            }
            text.push_str(&line);
        }
        Ok(text)
    }

    fn read_line(&mut self) -> Result<Option<String>> {
        let number = self.place.line + self.ahead.len() as u64 + 1;
        let mut line = Vec::new();
        let mut limited = self.bytes.by_ref().take(MAX_DOCUMENT_BYTES as u64 + 1);
        match limited.read_until(b'\n', &mut line) {
            Err(cause) => Err(io_error("read", self.place.at(number), &cause)),
            Ok(0) => Ok(None),
            Ok(length) if length > MAX_DOCUMENT_BYTES => Err(too_long(&self.place.at(number))),
            Ok(_) => String::from_utf8(line).map(Some).map_err(|problem| {
                let byte = problem.as_bytes()[problem.utf8_error().valid_up_to()];
                let place = self.place.at(number);
                place.error(format!("this is not UTF-8 text (byte 0x{byte:02X}); save the file as UTF-8"))
            }),
        }
    }
}

/// The error for a document over the size limit.
pub fn too_long(place: &Place) -> Error {
    place.error(format!(
        "the document is larger than the limit of {} MB; split it, or use --lines if each line is a document",
        MAX_DOCUMENT_BYTES >> 20
    ))
}

pub(super) fn without_line_end(line: &str) -> &str {
    let line = line.strip_suffix('\n').unwrap_or(line);
    line.strip_suffix('\r').unwrap_or(line)
}
