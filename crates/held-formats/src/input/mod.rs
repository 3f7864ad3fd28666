//! From a path to its bytes, unpacked, and from those to lines of UTF-8. No format is known here.

mod gzip;
mod source;
pub(crate) mod store;
pub(crate) mod texts;
pub(crate) mod zip;

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use held_core::error::io_error;
use held_core::{Place, Result};
pub(crate) use source::{Decoding, without_line_end};
pub use source::{Source, too_long};

pub(crate) const SQLITE: &[u8] = b"SQLite format 3\0";
const BUFFER_BYTES: usize = 1 << 16;

/// A buffered stream of bytes.
pub type Bytes = Box<dyn BufRead + Send>;

pub(crate) fn buffered(stream: impl Read + Send + 'static) -> Bytes {
    Box::new(BufReader::with_capacity(BUFFER_BYTES, stream))
}

/// The bytes of `path`, or of standard input for `-`, unpacked if they are gzipped.
pub fn open_bytes(path: &Path) -> Result<(Place, Bytes)> {
    let place = Place::of_path(path);
    let stream =
        if path == Path::new("-") { Ok(buffered(io::stdin())) } else { File::open(path).map(buffered) };
    let bytes = stream.and_then(unpacked).map_err(|cause| io_error("read", &place, &cause))?;
    Ok((place, bytes))
}

/// Unpacks `bytes` if they are gzipped.
pub(crate) fn unpacked(mut bytes: Bytes) -> io::Result<Bytes> {
    Ok(if bytes.fill_buf()?.starts_with(&[0x1f, 0x8b]) {
        buffered(gzip::Unpacked::new(bytes))
    } else {
        bytes
    })
}

/// Says what a file is, if its first bytes show a well-known kind that is not text.
pub fn binary_kind(start: &[u8]) -> Option<&'static str> {
    match start {
        [b'P', b'K', 3, 4, ..] => Some("a zip archive or an Office file"),
        [0xd0, 0xcf, 0x11, 0xe0, ..] => Some("an old or password-protected Office file"),
        [b'%', b'P', b'D', b'F', b'-', ..] => Some("a PDF file"),
        [b'{', b'\\', b'r', b't', b'f', ..] => Some("an RTF file"),
        [b'P', b'A', b'R', b'1', 0x15, ..] => Some("a Parquet file"),
        [0xff, 0xfe, 0, 0, ..] | [0, 0, 0xfe, 0xff, ..] => Some("UTF-32"),
        [0x89, b'P', b'N', b'G', ..] | [0xff, 0xd8, 0xff, ..] | [b'I', b'I', b'*', 0, ..] => {
            Some("a picture")
        }
        [0x1f, 0x8b, ..] => Some("gzip inside gzip"),
        [0x80, 2..=5, ..] => Some("a Python pickle"),
        [0xba, 0x16, 0x4f, 0x2f, ..] => Some("a fastText .bin model"),
        [0x89, b'H', b'E', b'L', b'D', ..] => Some("a held model"),
        _ if start.starts_with(SQLITE) => {
            Some("a database (a project is read only by its own name, unpacked)")
        }
        _ => None,
    }
}

/// The extension of a file's name, in lower case and without a last `.gz`.
pub fn extension(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    name.trim_end_matches(".gz").rsplit_once('.').map_or("", |(_, extension)| extension).to_owned()
}
