//! Writes documents in every output format, and says what a format cannot hold.

mod brat;
mod cells;
mod columns;
mod json;
mod page;
mod table;
mod text;

use std::path::Path;

pub(crate) use cells::unguard;
pub(crate) use json::{MODEL_VERSION, UNIT_KEY};
pub(crate) use table::{DOCUMENT_TEXT, ENTITY_COLUMNS, KEY_PREFIX, our_column};

use crate::document::{other_keys, place_of};
use crate::error::quoted;
use crate::output::Output;
use crate::score::entities;
use crate::{Document, Notes, Place, Result};

/// An output format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Our JSON Lines.
    Jsonl,
    /// The same records in one JSON list.
    Json,
    /// One token a line, with a BIO column for each level.
    Columns,
    /// A table with commas.
    Csv,
    /// A table with tabs.
    Tsv,
    /// A table in a workbook.
    Excel,
    /// A page to read.
    Html,
    /// doccano's JSON Lines.
    Doccano,
    /// Label Studio's tasks.
    LabelStudio,
    /// A folder of texts and `.ann` files.
    Brat,
    /// The text alone.
    Text,
}

/// What the documents are written for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// Entities as they were read.
    Labels,
    /// A model's entities.
    Predictions,
    /// The text: a table has a row for each document, not for each entity.
    Text,
}

impl Format {
    /// The format that a file's name asks for; JSON Lines if it asks for none.
    pub fn of_name(path: &Path, purpose: Purpose) -> Self {
        let is_folder = path != Path::new("-") && names_folder(path);
        match &*crate::output::extension(path) {
            _ if is_folder && purpose == Purpose::Text => Self::Text,
            "json" => Self::Json,
            "tsv" if purpose == Purpose::Text => Self::Tsv,
            "conll" | "iob" | "iob2" | "bio" | "tsv" => Self::Columns,
            "csv" => Self::Csv,
            "xlsx" => Self::Excel,
            "html" | "htm" => Self::Html,
            "ann" => Self::Brat,
            "txt" if purpose != Purpose::Predictions => Self::Text,
            _ => Self::Jsonl,
        }
    }
}

fn names_folder(path: &Path) -> bool {
    path.is_dir() || path.to_string_lossy().ends_with(std::path::is_separator)
}

/// One format.
trait Encoder {
    /// `number` counts from 1.
    fn write(&mut self, document: &Document, number: usize, notes: &mut Notes) -> Result<()>;

    /// Hands what it can to a reader at the other end of a pipe.
    fn flush(&mut self) -> Result<()> {
        Ok(())
    }

    fn finish(self: Box<Self>) -> Result<()>;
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
    /// `path` may be `-`.
    pub fn create(path: &Path, format: Format, purpose: Purpose) -> Result<Self> {
        let encoder: Box<dyn Encoder> = match format {
            Format::Jsonl | Format::Json | Format::Doccano | Format::LabelStudio => {
                Box::new(json::Records::new(Output::named(path)?, format))
            }
            Format::Columns => Box::new(columns::Columns::new(Output::named(path)?, purpose)?),
            Format::Csv | Format::Tsv | Format::Excel => {
                Box::new(table::Table::new(cells::Cells::new(path, format)?, purpose))
            }
            Format::Html => Box::new(page::Page::new(Output::named(path)?)?),
            Format::Brat => brat::create(path)?,
            Format::Text if names_folder(path) => Box::new(text::Folder::new(path)?),
            Format::Text => Box::new(text::Lines::new(Output::named(path)?)),
        };
        let place =
            if path == Path::new("-") { Place::file("standard output") } else { Place::of_path(path) };
        Ok(Self { encoder, format, place, count: 0, notes: Notes::default() })
    }

    /// Appends a document whose entities are checked and nested.
    pub fn write(&mut self, document: &Document) -> Result<()> {
        self.count += 1;
        note_losses(self.format, document, &mut self.notes);
        self.encoder.write(document, self.count, &mut self.notes)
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

/// The losses that follow from the format alone.
fn note_losses(format: Format, document: &Document, notes: &mut Notes) {
    use Format::{Brat, Columns, Doccano, Html, LabelStudio, Text};
    let (all, key) = (entities(document), other_keys(document).next());
    let mut lose = |formats: &[Format], kind, example: Option<&str>| {
        if let Some(example) = example.filter(|_| formats.contains(&format)) {
            notes.add_briefly(kind, place_of(document, 0), quoted(example));
        }
    };
    let first = |test: fn(&crate::Entity) -> bool| {
        all.iter().find(|entity| test(entity)).map(|entity| entity.text.as_str())
    };
    lose(&[Columns, Brat, Html, Text], "documents with other keys, which this format cannot hold", key);
    lose(&[Columns], "documents with an id, which this format cannot hold", document.id().as_deref());
    lose(
        &[Columns, Brat, Doccano],
        "documents with scores, which this format cannot hold",
        first(|entity| entity.score.is_some()),
    );
    lose(
        &[Columns, Brat, Doccano, LabelStudio],
        "documents with partial labels, whose mark this format cannot hold",
        first(|entity| entity.partial),
    );
    lose(&[Text], "documents with entities, which plain text cannot hold", first(|_| true));
    let unchecked = document.entities.is_none().then_some(document.text.as_str());
    lose(
        &[Columns],
        "documents that are not annotated, which this format cannot tell from those with no entity",
        unchecked,
    );
}
