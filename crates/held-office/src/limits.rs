//! What is refused. `docs/office.md` states these.

/// A file may unpack to this many bytes, plus the next number times its size, up to the last.
const ALLOWANCE: u64 = 32 << 20;
const RATIO: u64 = 100;
const MOST_UNPACKED: u64 = 400 << 20;
/// The elements and texts of one XML file.
pub(crate) const NODES: usize = 5_000_000;
/// How deeply XML and HTML may nest, and mail.
pub(crate) const DEPTH: usize = 1000;
pub(crate) const MAIL_DEPTH: usize = 50;
/// What is drawn on one page of a PDF, and how often a form or a clip may begin there.
pub(crate) const MARKS: usize = 1_000_000;
pub(crate) const FORMS: usize = 100_000;
/// The pixels of a picture that is kept in a PDF.
pub(crate) const PIXELS: u64 = 100_000_000;

/// The most bytes that a file of this `size` may unpack to.
pub fn unpacked(size: usize) -> u64 {
    MOST_UNPACKED.min(ALLOWANCE + RATIO * size as u64)
}

/// What is said of one that does.
pub fn swells() -> String {
    format!(
        "this unpacks to more than the limit of {} MB plus {RATIO} times its size, or of {} MB; divide it, or save it as text",
        ALLOWANCE >> 20,
        MOST_UNPACKED >> 20
    )
}

pub(crate) fn too_deep(limit: usize) -> String {
    format!("this nests deeper than the limit of {limit} levels; save it anew, or as text")
}
