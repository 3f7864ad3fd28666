//! Warnings about the data: each kind is counted, and its cases are located.

use std::fmt::{Display, Write};

use indexmap::IndexMap;

use crate::document::{describe, place_of};
use crate::error::{printable, quoted};
use crate::{Document, Entity, Place};

/// A message describes this many cases of one kind.
const DESCRIBED: usize = 10;
/// This many further cases get only their place.
const LOCATED: usize = 200;
/// Beyond this, cases are only counted, which bounds the memory on a stream.
const KEPT: usize = 100_000;

/// The kind that `--skip-bad` asks for. Every case of it is described.
pub const SKIPPED: &str = "bad records, left out";
/// So is every case of this one.
pub const UNREAD: &str = "files or mails in a folder that could not be read, left out";

/// Things that were repaired, left out or cannot be learned, grouped by kind.
#[derive(Debug, Default)]
pub struct Notes {
    kinds: IndexMap<&'static str, Cases>,
    /// How many of a folder's files were read. It is no warning.
    pub summary: Option<String>,
}

/// The cases of one kind.
#[derive(Debug, Default)]
pub struct Cases {
    /// How many there are.
    pub count: usize,
    /// Where they are, and what is there.
    pub listed: Vec<(Place, String)>,
}

impl Notes {
    /// Records one case. `kind` is a plural phrase such as "duplicate entities, merged".
    pub fn add(&mut self, kind: &'static str, place: Place, detail: impl Display) {
        let cases = self.kinds.entry(kind).or_default();
        cases.count += 1;
        if cases.listed.len() < KEPT {
            cases.listed.push((place, detail.to_string()));
        }
    }

    /// Records a case that is a whole document.
    pub fn add_document(&mut self, kind: &'static str, document: &Document) {
        self.add(kind, place_of(document, 0), quoted(&document.text));
    }

    /// Records a case that is one entity of a document.
    pub fn add_entity(&mut self, kind: &'static str, document: &Document, entity: &Entity) {
        self.add(kind, place_of(document, entity.start), describe(entity));
    }

    /// Records what holds of nearly every record, and so locates only the first case.
    pub fn add_briefly(&mut self, kind: &'static str, place: Place, detail: impl Display) {
        match self.kinds.get_mut(kind) {
            Some(cases) => cases.count += 1,
            None => self.add(kind, place, detail),
        }
    }

    /// Takes over the cases of `other`.
    pub fn append(&mut self, other: Self) {
        for (kind, Cases { count, listed }) in other.kinds {
            let cases = self.kinds.entry(kind).or_default();
            cases.count += count;
            cases.listed.extend(listed.into_iter().take(KEPT - cases.listed.len()));
        }
    }

    /// Each kind with its cases.
    pub fn kinds(&self) -> impl Iterator<Item = (&'static str, &Cases)> {
        self.kinds.iter().map(|(&kind, cases)| (kind, cases))
    }

    /// One message per kind.
    pub fn messages(&self) -> impl Iterator<Item = String> {
        self.kinds().map(|(kind, cases)| {
            cases.message(kind, if [SKIPPED, UNREAD].contains(&kind) { KEPT } else { DESCRIBED }, LOCATED)
        })
    }
}

impl Cases {
    /// The count, some cases in full, and the places of some more.
    pub fn message(&self, kind: &str, described: usize, located: usize) -> String {
        let mut message = format!("{kind}: {}", self.count);
        let (described, rest) = self.listed.split_at(described.min(self.listed.len()));
        let located = &rest[..located.min(rest.len())];
        for (place, detail) in described {
            let _ = write!(message, "\n  {place}: {}", printable(detail));
        }
        for same_file in located.chunk_by(|a, b| a.0.file == b.0.file) {
            let _ = write!(message, "\n  also {}", same_file[0].0);
            for pair in same_file.windows(2).filter(|pair| pair[0].0 != pair[1].0) {
                let _ = match &pair[1].0 {
                    Place { line, record: 0, .. } => write!(message, ", {line}"),
                    Place { record, .. } => write!(message, ", record {record}"),
                };
            }
        }
        let unlisted = self.count - described.len() - located.len();
        if unlisted > 0 {
            let _ = write!(message, "\n  and {unlisted} more");
        }
        message
    }
}
