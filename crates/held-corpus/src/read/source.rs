//! Turns a file or a pipe into numbered lines of text.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Cursor, Read};
use std::path::Path;
use std::sync::{Arc, OnceLock};

use encoding_rs::Encoding;

use super::bytes::{Bytes, Decoded, Verdict, binary_kind, open_bytes};
use crate::error::io_error;
use crate::limits::RECORD_BYTES;
use crate::{Error, Place, Result};

/// Lines of text, with a look ahead.
pub struct Source {
    bytes: Bytes,
    pub(super) verdict: Arc<OnceLock<Verdict>>,
    /// A carriage return, in a file that has no other line end.
    line_end: u8,
    /// The line last handed out.
    place: Place,
    ahead: VecDeque<Line>,
}

struct Line {
    text: String,
    /// The bytes as they are, if they are not valid.
    damaged: Option<Vec<u8>>,
}

impl Source {
    /// Opens `path`, or standard input for `-`.
    pub fn open(path: &Path) -> Result<Self> {
        let (place, bytes) = open_bytes(path)?;
        Self::new(place, bytes, None)
    }

    /// Reads from any stream, which messages will call `place`.
    pub fn new(place: Place, mut bytes: Bytes, encoding: Option<&'static Encoding>) -> Result<Self> {
        let unreadable = |cause| io_error("read", &place, &cause);
        if let Some(kind) = binary_kind(bytes.fill_buf().map_err(unreadable)?) {
            return Err(place
                .bad_record(format!("this is {kind}, not text; save it as plain text, CSV or JSON Lines")));
        }
        let decoded = Decoded::new(bytes, encoding).map_err(unreadable)?;
        let (verdict, mut bytes) = (decoded.verdict.clone(), BufReader::with_capacity(1 << 16, decoded));
        let start = bytes.fill_buf().map_err(unreadable)?;
        let only_returns =
            !start.contains(&b'\n') && start.split_last().is_some_and(|(_, rest)| rest.contains(&b'\r'));
        let line_end = if only_returns { b'\r' } else { b'\n' };
        Ok(Self { bytes: Box::new(bytes), verdict, line_end, place, ahead: VecDeque::new() })
    }

    /// The line last handed out.
    pub fn place(&self) -> &Place {
        &self.place
    }

    /// The bytes that are at hand without waiting for a whole line. Call it before anything else.
    pub(super) fn start(&mut self) -> Result<&[u8]> {
        self.bytes.fill_buf().map_err(|cause| io_error("read", &self.place, &cause))
    }

    /// The next line, with its line end.
    pub fn next_line(&mut self) -> Result<Option<String>> {
        let line = match self.ahead.pop_front() {
            Some(line) => Some(line),
            None => self.read_line()?,
        };
        self.place.line += u64::from(line.is_some());
        line.map(|line| line.damaged.map_or(Ok(line.text), |bytes| Err(undecodable(&self.place, &bytes))))
            .transpose()
    }

    /// The line `index` lines ahead, which stays unread.
    pub fn peek(&mut self, index: usize) -> Result<Option<&str>> {
        while self.ahead.len() <= index {
            let Some(line) = self.read_line()? else { return Ok(None) };
            self.ahead.push_back(line);
        }
        Ok(Some(&self.ahead[index].text))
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
        Ok(self.ahead.iter().take(lines).map(|line| without_line_end(&line.text)).collect())
    }

    /// All that is left, not yet checked to be UTF-8.
    pub(super) fn into_bytes(self) -> Bytes {
        let ahead = self.ahead.into_iter().flat_map(|line| line.damaged.unwrap_or(line.text.into_bytes()));
        Box::new(Cursor::new(Vec::from_iter(ahead)).chain(self.bytes))
    }

    /// All that is left, untouched.
    pub fn into_text(self) -> Result<String> {
        let (place, mut bytes) = (self.place.at(0), Vec::new());
        let mut limited = self.into_bytes().take(RECORD_BYTES as u64 + 1);
        if limited.read_to_end(&mut bytes).map_err(|cause| io_error("read", &place, &cause))? > RECORD_BYTES {
            return Err(too_long(&place));
        }
        String::from_utf8(bytes).map_err(|problem| {
            undecodable(
                &place.at_byte(problem.as_bytes(), problem.utf8_error().valid_up_to()),
                problem.as_bytes(),
            )
        })
    }

    fn read_line(&mut self) -> Result<Option<Line>> {
        let (number, mut line) = (self.place.line + self.ahead.len() as u64 + 1, Vec::new());
        let mut limited = self.bytes.by_ref().take(RECORD_BYTES as u64 + 1);
        match limited.read_until(self.line_end, &mut line) {
            Err(cause) => Err(io_error("read", self.place.at(number), &cause)),
            Ok(0) => Ok(None),
            Ok(length) if length > RECORD_BYTES => Err(too_long(&self.place.at(number))),
            Ok(_) => Ok(Some(match String::from_utf8(line) {
                Ok(text) => Line { text, damaged: None },
                Err(problem) => Line {
                    text: String::from_utf8_lossy(problem.as_bytes()).into(),
                    damaged: Some(problem.into_bytes()),
                },
            })),
        }
    }
}

pub(super) fn undecodable(place: &Place, bytes: &[u8]) -> Error {
    let before = bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid());
    let before = &before[before.floor_char_boundary(before.len().saturating_sub(20))..];
    place.bad_record(format!(
        "the bytes after {before:?} are not text in the file's encoding; save the file as UTF-8, or give --encoding"
    ))
}

/// The error for a document over the size limit.
pub fn too_long(place: &Place) -> Error {
    place.error(format!(
        "the document is larger than the limit of {} MB; split it, or use --lines if each line is a document",
        RECORD_BYTES >> 20
    ))
}

pub(super) fn without_line_end(line: &str) -> &str {
    let line = line.strip_suffix('\n').unwrap_or(line);
    line.strip_suffix('\r').unwrap_or(line)
}
