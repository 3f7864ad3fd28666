//! Takes redacted copies, which are made elsewhere. No such file can be written from a text.

use held_core::document::place_of;
use held_core::output::Output;
use held_core::{Document, Error, Notes, Place, Result};
use held_office::Kind;

use crate::codec::{Destination, Encoder, Purpose};

struct Copies {
    output: Output,
    kind: Kind,
    /// It holds any number of copies.
    is_mailbox: bool,
}

fn open(kind: Kind, is_mailbox: bool, to: &dyn Destination, purpose: Purpose) -> Result<Box<dyn Encoder>> {
    let place = Place::of_path(to.path());
    if purpose != Purpose::Text {
        Err(place.error("such files cannot be written, except as copies by `held redact`; give -o another name, or give --to"))
    } else {
        Ok(Box::new(Copies { output: to.binary_file("--to", "such a file")?, kind, is_mailbox }))
    }
}

pub(super) fn create(kind: Kind, to: Box<dyn Destination>, purpose: Purpose) -> Result<Box<dyn Encoder>> {
    open(kind, false, &*to, purpose)
}

pub(super) fn create_mailbox(to: Box<dyn Destination>, purpose: Purpose) -> Result<Box<dyn Encoder>> {
    open(Kind::Mail, true, &*to, purpose)
}

/// The error for a second document where a copy goes.
pub(crate) fn one_only(document: &Document) -> Error {
    place_of(document, 0)
        .error("this is a second document, and a redacted copy holds only one; give -o FOLDER/")
}

/// Whether a file of a folder is named as a copy is. A user's own may start with a date, so its number must start with 0.
pub(crate) fn is_copy(name: &str) -> bool {
    let kind = name.rsplit_once('.').and_then(|(_, extension)| Kind::named(extension));
    name.starts_with("00") && kind.is_some_and(Kind::has_copies)
}

impl Encoder for Copies {
    fn write(&mut self, document: &Document, _: usize, _: &mut Notes) -> Result<()> {
        Err(place_of(document, 0).error(format!(
            "a .{} file is written only as the redacted copy of one, and this is none; give -o FOLDER/, or a .txt or .jsonl file",
            self.kind.extensions()[0]
        )))
    }

    fn takes_copy(&self, kind: Kind) -> bool {
        kind == self.kind
    }

    fn write_copy(&mut self, document: &Document, number: usize, _: Kind, copy: &[u8]) -> Result<()> {
        if !self.is_mailbox {
            return if number == 1 { self.output.write(copy) } else { Err(one_only(document)) };
        }
        // As in mboxrd, a line that could start a mail gains a ">".
        self.output.write(b"From - Sat Jan  1 00:00:00 2000\n")?;
        for line in copy.split(|&byte| byte == b'\n') {
            let quotes = line.iter().take_while(|&&byte| byte == b'>').count();
            let guard = if line[quotes..].starts_with(b"From ") { &b">"[..] } else { b"" };
            self.output.write(&[guard, line.strip_suffix(b"\r").unwrap_or(line), b"\n"].concat())?;
        }
        self.output.write(b"\n")
    }

    fn finish(self: Box<Self>) -> Result<()> {
        self.output.finish()
    }
}
