//! Refuses a PDF that is cut short or swells, before a library that would mend the one and unpack the other sees it.

use std::io::{self, BufRead, BufReader, Read};

use flate2::bufread::ZlibDecoder;
use memchr::memmem;

use crate::limits;
use crate::pass::{Result, damaged};

/// The mark of the end stands within this many bytes of it.
const TAIL_BYTES: usize = 4096;
/// A stream's dictionary is sought this far before it.
const DICTIONARY_BYTES: usize = 1024;
const MOST_FILTERS: usize = 8;

fn is_packed(start: &[u8]) -> bool {
    matches!(*start, [method, flags, ..] if method & 0x0f == 8 && u16::from_be_bytes([method, flags]) % 31 == 0)
}

/// The size of the stream that `data` starts with, up to the `most`.
fn unpacked_size(data: &[u8], most: u64) -> u64 {
    let mut stream: Box<dyn BufRead> = Box::new(data);
    let mut filters = 0;
    while filters < MOST_FILTERS && stream.fill_buf().is_ok_and(is_packed) {
        (stream, filters) = (Box::new(BufReader::new(ZlibDecoder::new(stream))), filters + 1);
    }
    let mut counted = stream.take(if filters == 0 { 0 } else { most });
    let before = counted.limit();
    // What was unpacked before an error counts too.
    _ = io::copy(&mut counted, &mut io::sink());
    before - counted.limit()
}

pub(super) fn check(bytes: &[u8]) -> Result<()> {
    if memmem::find(&bytes[..bytes.len().min(TAIL_BYTES)], b"%PDF-").is_none() {
        return Err("this is no PDF, whatever its name; give it its true extension".into());
    } else if memmem::rfind(&bytes[bytes.len().saturating_sub(TAIL_BYTES)..], b"%%EOF").is_none() {
        return Err(damaged("it lacks the end of a PDF"));
    }
    let mut left = limits::unpacked(bytes.len());
    for at in memmem::find_iter(bytes, b"stream") {
        let before = &bytes[at.saturating_sub(DICTIONARY_BYTES)..at];
        let dictionary = &before[memmem::rfind(before, b"obj").unwrap_or(0)..];
        // A picture is unpacked only if it is kept, under a limit of its own.
        let is_picture =
            [&b"/Image"[..], b"/Width", b"/Height"].iter().all(|key| memmem::find(dictionary, key).is_some());
        if !is_picture && !before.ends_with(b"end") {
            left = left
                .checked_sub(unpacked_size(bytes[at + 6..].trim_ascii_start(), left + 1))
                .ok_or_else(limits::swells)?;
        }
    }
    Ok(())
}
