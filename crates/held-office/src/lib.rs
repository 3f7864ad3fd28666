//! Word files, OpenDocument texts, PDFs, web pages and mail: their text, and a copy with parts of it replaced.
//!
//! Each format has one function that walks a file and hands every text in it to a [`Pass`]. Reading, collecting all that
//! redaction must see, writing the copy, and checking that copy are all that same walk. So a text cannot be written without
//! having been read. Nothing in a file makes it open another file or the network.

mod kind;
pub mod limits;
mod mail;
mod markup;
mod pass;
mod pdf;
mod pictures;

pub use kind::{Kind, obstacle};
pub use mail::{ANONYMOUS_ADDRESS, messages};
pub use pass::{Edit, Edits, Pass, Problem, Reading, Result, Warning, within};

/// A library may recurse as deeply as a file nests. The memory is taken only as it is used.
const STACK_BYTES: usize = 256 << 20;
const THREAD: &str = "held-office";

/// Whether a raised mark after this `text` is a note's, and no part of its last word, as in "1st" or "m2".
fn ends_with_word(text: impl DoubleEndedIterator<Item = char>) -> bool {
    text.rev().take(3).filter(|c| c.is_alphabetic()).count() == 3
}

/// Hands the texts of a file to the `pass`, and returns its copy if the pass writes one.
pub(crate) fn walk(kind: Kind, bytes: &[u8], pass: &mut Pass) -> Result<Vec<u8>> {
    match kind {
        Kind::Word => markup::word::walk(bytes, pass),
        Kind::OpenDocument => markup::open_document::walk(bytes, pass),
        Kind::Pdf => pdf::walk(bytes, pass),
        Kind::Page => markup::page::walk(bytes, pass),
        Kind::Mail => mail::walk(bytes, pass),
    }
}

/// Does `work` so that a panic in a library becomes a problem of this one file.
pub fn guarded<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    static QUIETEN: std::sync::Once = std::sync::Once::new();
    QUIETEN.call_once(|| {
        let report = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            if std::thread::current().name() != Some(THREAD) {
                report(panic);
            }
        }));
    });
    std::thread::scope(|scope| {
        let thread =
            std::thread::Builder::new().name(THREAD.into()).stack_size(STACK_BYTES).spawn_scoped(scope, work);
        let outcome =
            thread.map_err(|cause| format!("no thread could be started to read this ({cause})"))?.join();
        outcome.unwrap_or_else(|panic| {
            Err(panic.downcast::<Problem>().map_or_else(|_| pass::damaged("its reader failed"), |own| *own))
        })
    })
}

impl Pass<'_> {
    /// Walks the `bytes` of a file. The copy is empty unless this pass writes.
    pub fn run(&mut self, kind: Kind, bytes: &[u8]) -> Result<Vec<u8>> {
        guarded(|| walk(kind, bytes, self))
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_panic_becomes_a_problem() {
        let problem = super::guarded::<()>(|| panic!("a library's")).unwrap_err();
        assert!(problem.contains("its reader failed"));
    }
}
