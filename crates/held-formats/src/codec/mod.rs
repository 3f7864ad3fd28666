//! What a format must supply, and what the formats share.
//!
//! A file's bytes are unpacked and decoded, a [`Parser`] makes [`Draft`]s of them, and those become documents once
//! it is known what their offsets count. A parser marks an error as a bad record if it can go on after it, which
//! is all that `--skip-bad` needs. Every guess, repair and loss goes into [`Notes`], which count and locate.

pub(crate) mod choice;
mod draft;
pub(crate) mod options;
mod record;
mod spool;
mod tags;
pub(crate) mod units;

use std::collections::BTreeMap;
use std::fmt;
use std::io::{self, IsTerminal};
use std::path::Path;
use std::sync::Arc;

use held_core::document::place_of;
use held_core::output::{Folder, Output};
use held_core::{Document, Error, Notes, Place, Result};
use held_office::Kind;

use crate::input::store::Store;
use crate::input::{Bytes, Source};
pub(crate) use choice::{Choice, choices};
pub(crate) use draft::{Counting, Draft, Span, from_tokens, locate, whole_number};
pub(crate) use options::{EmptyAnn, Options, Wanted};
pub(crate) use record::{Context, Dialect, Dialects, Parsed, Record, name_of, offset, on_one_line, reason};
pub(crate) use spool::Spool;
pub(crate) use tags::{Tag, decode_tags, stacked};
pub(crate) use units::{OffsetMap, Unit};

/// All that is known of one format.
pub(crate) struct Codec {
    /// The name for `--from` and `--to` comes first, and then its aliases.
    pub names: &'static [&'static str],
    pub reading: Option<Reading>,
    pub writing: Option<Writing>,
}

impl PartialEq for Codec {
    fn eq(&self, other: &Self) -> bool {
        self.names == other.names
    }
}

impl fmt::Debug for Codec {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.names[0])
    }
}

/// A format that can be read. It is parsed from its name.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct InputFormat(pub(crate) &'static Codec);

impl InputFormat {
    pub(crate) fn reading(self) -> &'static Reading {
        self.0.reading.as_ref().expect("an input format has a reader")
    }
}

/// A format that can be written. It is parsed from its name.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct OutputFormat(pub(crate) &'static Codec);

impl OutputFormat {
    pub(crate) fn writing(self) -> &'static Writing {
        self.0.writing.as_ref().expect("an output format has a writer")
    }
}

type Open<T> = fn(T, &mut Input) -> Result<Box<dyn Parser>>;

/// How a format is recognised and read.
pub(crate) struct Reading {
    pub extensions: &'static [&'static str],
    /// Whether the start of a text shows this format, whatever the file's name.
    pub recognises: fn(&Start) -> bool,
    pub open: Open<Source>,
    pub binary: Option<Binary>,
    /// A format of JSON records is recognised by the keys of each record.
    pub dialect: Option<Dialect>,
}

impl Reading {
    pub const fn new(extensions: &'static [&'static str], open: Open<Source>) -> Self {
        Self { extensions, recognises: |_| false, open, binary: None, dialect: None }
    }
}

/// A file that starts with one of these signatures is opened as bytes, whatever `--from` says.
pub(crate) struct Binary {
    pub signatures: &'static [&'static [u8]],
    pub open: Open<Bytes>,
}

/// The start of a text whose format is in question.
pub(crate) struct Start<'a> {
    pub bytes: &'a [u8],
    /// These are its first few thousand characters.
    pub text: &'a str,
    /// Its name says CSV or workbook, and a cell may hold anything.
    pub is_table: bool,
}

/// What a reader is given beside the content of its file.
pub(crate) struct Input<'a> {
    pub path: &'a Path,
    pub place: Place,
    /// This opens the files beside it.
    pub store: &'a Store,
    pub options: &'a Arc<Options>,
    pub dialects: Dialects,
    pub notes: &'a mut Notes,
}

/// Reads one file.
pub(crate) trait Parser: Send {
    /// Returns the documents of the next record, or `None` at the end. After a bad record it can go on.
    fn next(&mut self, notes: &mut Notes) -> Result<Option<Vec<Draft>>>;
}

/// A file that was read at once has at most one document.
impl Parser for Option<Draft> {
    fn next(&mut self, _: &mut Notes) -> Result<Option<Vec<Draft>>> {
        Ok(self.take().map(|draft| vec![draft]))
    }
}

type Create = fn(Box<dyn Destination>, Purpose) -> Result<Box<dyn Encoder>>;

/// How a format is written, and what it can hold.
pub(crate) struct Writing {
    /// An output with one of these extensions gets this format.
    pub extensions: fn(Purpose) -> &'static [&'static str],
    pub create: Create,
    pub loses: &'static [Loss],
    /// This says what such a file is to a later job that would replace it.
    pub product: fn(Purpose) -> Product,
    /// It can hold a row for each group or each document.
    pub has_rows: bool,
}

impl Writing {
    /// A format that holds all of a document, so that a model's entities are known by their scores.
    pub const fn lossless(extensions: fn(Purpose) -> &'static [&'static str], create: Create) -> Self {
        let product = |purpose| match purpose {
            Purpose::Predictions => Product::Scored,
            Purpose::Labels | Purpose::Text => Product::Corpus,
            Purpose::Groups => Product::Groups,
            // People correct such a table, and nothing shows whether they have.
            Purpose::Documents => Product::Other,
        };
        Self { extensions, create, loses: &[], product, has_rows: true }
    }

    /// A format that is written only as the redacted copy of such a file.
    pub const fn of_copies(extensions: fn(Purpose) -> &'static [&'static str], create: Create) -> Self {
        Self { extensions, create, loses: &[], product: |_| Product::Other, has_rows: false }
    }
}

/// Something of a document that a format cannot hold.
#[derive(Clone, Copy)]
pub(crate) enum Loss {
    Keys,
    Id,
    Scores,
    PartialLabels,
    EntityKeys,
    Groups,
    Entities,
    /// A document that is not annotated looks like one with no entity.
    Unannotated,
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
    /// A row for each group and role.
    Groups,
    /// A row for each document, whose keys hold the names that were found.
    Documents,
}

impl Purpose {
    /// Whether a table has a row for each document, in the shape of the table that it came from.
    pub(crate) fn keeps_rows(self) -> bool {
        matches!(self, Self::Text | Self::Documents)
    }

    /// Whether only tables and our own JSON can serve it.
    pub(crate) fn is_summary(self) -> bool {
        matches!(self, Self::Groups | Self::Documents)
    }
}

/// What a job writes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Product {
    /// A model file.
    Model,
    /// A model that may take the place of the one that it started from.
    RetrainedModel,
    /// Entities with their scores, which tell them from a person's labels.
    Scored,
    /// Labels, or entities in a format that has no scores.
    Corpus,
    /// A row for each group and role.
    Groups,
    /// A page to read.
    Page,
    /// Text to be shared, with placeholders that have these labels.
    Redaction(Vec<String>),
    /// What placeholders stand for. It never takes another file's mode.
    Key,
    /// Anything that cannot be told from a user's own file, such as text or vectors.
    Other,
}

/// Opens what a writer writes to, after deciding whether that may replace what is there.
pub(crate) trait Destination {
    fn path(&self) -> &Path;
    fn file(&self) -> Result<Output>;
    /// The same for a file that is no text. An error names the `flag` that chose it, and calls it `what`.
    fn binary_file(&self, flag: &str, what: &str) -> Result<Output> {
        if self.path() == Path::new("-") && io::stdout().is_terminal() {
            return Err(
                Place::file(flag).error(format!("{what} cannot be shown on a terminal; give -o a name"))
            );
        }
        self.file()
    }
    fn folder(&self) -> Result<Folder>;
    /// Writes a second file, whose name differs only in its extension.
    fn write_beside(&self, extension: &str, text: &str) -> Result<()>;
}

/// Writes one output.
pub(crate) trait Encoder {
    /// `number` counts from 1.
    fn write(&mut self, document: &Document, number: usize, notes: &mut Notes) -> Result<()>;

    /// Whether each document gets a file of its own.
    fn is_folder(&self) -> bool {
        false
    }

    /// Whether a redacted file of this kind goes here as it is, rather than as its text.
    fn takes_copy(&self, _kind: Kind) -> bool {
        false
    }

    fn write_copy(&mut self, document: &Document, _number: usize, _kind: Kind, _copy: &[u8]) -> Result<()> {
        Err(place_of(document, 0).error("its copy cannot be written in this format; give -o FOLDER/"))
    }

    /// From now on, no document may wait for those after it.
    fn answer_at_once(&mut self) {}

    /// Hands what it can to a reader at the other end of a pipe.
    fn flush(&mut self) -> Result<()> {
        Ok(())
    }

    fn finish(self: Box<Self>) -> Result<()>;
}

/// The error of a writer that answers at once, and has already fixed its keys.
pub(crate) fn keys_came_late(document: &Document) -> Error {
    place_of(document, 0)
        .error("this has keys that the first document lacks, which was answered at once; leave out --lines, or give -o a file")
}

/// The commonest value, and how often it occurs; of several, the largest.
pub(crate) fn mode(values: impl Iterator<Item = usize>) -> (usize, usize) {
    let mut counts = BTreeMap::new();
    values.for_each(|value| *counts.entry(value).or_insert(0) += 1);
    counts.into_iter().max_by_key(|&(_, count)| count).unwrap_or_default()
}
