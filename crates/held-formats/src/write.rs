//! Writes documents in every output format, and says what a format cannot hold.

use std::path::Path;

use held_core::coverage::Coverage;
use held_core::document::{entities, given_group, other_keys, place_of};
use held_core::error::quoted;
use held_core::output::names_folder;
use held_core::{Document, Entity, Notes, Place, Result};
use held_office::Kind;

use crate::codec::{Encoder, Loss, Product};
pub use crate::codec::{OutputFormat as Format, Purpose};
use crate::formats::{self, json, text};
use crate::input::extension;
use crate::output::Target;

/// A name with one of these extensions promises a format that JSON Lines must not stand in for.
const FOREIGN_EXTENSIONS: [&str; 8] = ["xls", "ods", "doc", "odt", "rtf", "zip", "conllu", "spacy"];

impl Format {
    /// The format that is `given`, or else the one that the output's name asks for, or else JSON Lines.
    pub fn choose(given: Option<Self>, path: &Path, purpose: Purpose) -> Result<Self> {
        let own = extension(path);
        let named =
            formats::writable().find(|format| (format.writing().extensions)(purpose).contains(&&*own));
        let last = path.extension().unwrap_or_default();
        let foreign = FOREIGN_EXTENSIONS.into_iter().find(|other| last.eq_ignore_ascii_case(other));
        if let Some(format) =
            given.or(named).filter(|format| purpose.is_summary() && !format.writing().has_rows)
        {
            Err(Place::file("--rows").error(format!(
                "{:?} cannot hold these rows; write CSV, TSV, a workbook or JSON Lines, or leave out --rows",
                format.0
            )))
        } else if let Some(given) = given {
            Ok(given)
        } else if let (None, Some(extension)) = (named, foreign) {
            Err(Place::of_path(path)
                .error(format!(".{extension} files cannot be written; give -o another name, or give --to")))
        } else if purpose == Purpose::Text && path != Path::new("-") && names_folder(path) {
            Ok(Self(&text::CODEC))
        } else {
            Ok(named.unwrap_or(Self(&json::LINES)))
        }
    }

    /// What a file of this format is to a later job that would replace it.
    pub fn product(self, purpose: Purpose) -> Product {
        (self.writing().product)(purpose)
    }
}

/// Writes a file, a folder or standard output, whole or not at all.
pub struct Writer {
    encoder: Box<dyn Encoder>,
    format: Format,
    place: Place,
    count: usize,
    notes: Notes,
}

impl Writer {
    /// Starts an output, whose `path` may be `-`. Nobody hears if an old file is kept.
    pub fn create(path: &Path, format: Format, purpose: Purpose) -> Result<Self> {
        Self::open(&Target::new(path, format.product(purpose)), format, purpose)
    }

    /// Starts a job's output.
    pub fn open(target: &Target, format: Format, purpose: Purpose) -> Result<Self> {
        let path = &*target.path;
        let encoder = (format.writing().create)(Box::new(target.clone()), purpose)?;
        let place =
            if path == Path::new("-") { Place::file("standard output") } else { Place::of_path(path) };
        Ok(Self { encoder, format, place, count: 0, notes: Notes::default() })
    }

    /// Serves someone who waits for each answer: the first document decides the keys, and a later one with more is refused.
    /// Call it before writing any document.
    pub fn answer_at_once(&mut self) {
        self.encoder.answer_at_once();
    }

    /// Appends a document whose entities are checked and nested.
    pub fn write(&mut self, document: &Document) -> Result<()> {
        self.count += 1;
        for &loss in self.format.writing().loses {
            note_loss(loss, document, &mut self.notes);
        }
        self.encoder.write(document, self.count, &mut self.notes)
    }

    /// Whether a redacted file of this kind goes here as it is, rather than as its text.
    pub fn takes_copy(&self, kind: Kind) -> bool {
        self.encoder.takes_copy(kind)
    }

    /// Whether each document gets a file of its own.
    pub fn is_folder(&self) -> bool {
        self.encoder.is_folder()
    }

    /// Appends the `copy` that stands for a redacted `document`.
    pub fn write_copy(&mut self, document: &Document, kind: Kind, copy: &[u8]) -> Result<()> {
        self.count += 1;
        self.encoder.write_copy(document, self.count, kind, copy)
    }

    /// Hands what it can to a reader at the other end of a pipe.
    pub fn flush(&mut self) -> Result<()> {
        self.encoder.flush()
    }

    /// Completes the output. Returns what the format could not hold.
    pub fn finish(mut self) -> Result<Notes> {
        if self.count == 0 {
            self.notes.add("outputs with no document", self.place, "the input has none");
        }
        self.encoder.finish().map(|()| self.notes)
    }
}

/// Notes it if the document has what the format loses.
fn note_loss(loss: Loss, document: &Document, notes: &mut Notes) {
    let all = entities(document);
    let first =
        |test: fn(&Entity) -> bool| all.iter().find(|entity| test(entity)).map(|entity| quoted(&entity.text));
    let (kind, example) = match loss {
        Loss::Keys if Coverage::of(document).labels().is_some() => (
            "documents annotated for only some labels, which in this format say that there are no others",
            Some(quoted(&document.text)),
        ),
        Loss::Keys => (
            "documents with other keys, which this format cannot hold",
            other_keys(document).next().map(quoted),
        ),
        Loss::Id => {
            ("documents with an id, which this format cannot hold", document.id().as_deref().map(quoted))
        }
        Loss::Scores => {
            ("documents with scores, which this format cannot hold", first(|entity| entity.score.is_some()))
        }
        Loss::PartialLabels => (
            "documents with partial labels, whose mark this format cannot hold",
            first(|entity| entity.partial),
        ),
        Loss::EntityKeys => (
            "documents whose entities have keys of their own, which this format cannot hold",
            all.iter().find_map(|entity| entity.other_keys.iter().next()).map(|(key, _)| quoted(key)),
        ),
        Loss::Groups => (
            "documents with groups, which this format cannot hold",
            first(|entity| given_group(entity).is_some()),
        ),
        Loss::Entities => ("documents with entities, which plain text cannot hold", first(|_| true)),
        Loss::Unannotated => (
            "documents that are not annotated, which this format cannot tell from those with no entity",
            document.entities.is_none().then(|| quoted(&document.text)),
        ),
    };
    if let Some(example) = example {
        notes.add_briefly(kind, place_of(document, 0), example);
    }
}
