//! Word files, OpenDocument texts, PDFs, web pages and mail. `held_office` knows what is in them.

mod copies;
mod read;

pub(crate) use copies::{is_copy, one_only};
use held_office::Kind;
pub(crate) use read::{is_named, open};

use crate::codec::{Codec, Reading, Writing};

/// These are opened before a file is decoded, so no text comes here.
pub(super) const fn reading(extensions: &'static [&'static str]) -> Option<Reading> {
    Some(Reading::new(extensions, |_, input| {
        Err(input.place.bad_record("this is no text file; leave out --from"))
    }))
}

pub(crate) static WORD: Codec = Codec {
    names: &["docx", "word"],
    reading: reading(Kind::Word.extensions()),
    writing: Some(Writing::of_copies(|_| &["docx"], |to, purpose| copies::create(Kind::Word, to, purpose))),
};

pub(crate) static OPEN_DOCUMENT: Codec =
    Codec { names: &["odt"], reading: reading(Kind::OpenDocument.extensions()), writing: None };

pub(crate) static PDF: Codec = Codec {
    names: &["pdf"],
    reading: reading(Kind::Pdf.extensions()),
    writing: Some(Writing::of_copies(|_| &["pdf"], |to, purpose| copies::create(Kind::Pdf, to, purpose))),
};

pub(crate) static MAIL: Codec = Codec {
    names: &["eml"],
    reading: reading(Kind::Mail.extensions()),
    writing: Some(Writing::of_copies(|_| &["eml"], |to, purpose| copies::create(Kind::Mail, to, purpose))),
};

pub(crate) static MAILBOX: Codec = Codec {
    names: &["mbox"],
    reading: reading(&["mbox"]),
    writing: Some(Writing::of_copies(|_| &["mbox"], copies::create_mailbox)),
};
