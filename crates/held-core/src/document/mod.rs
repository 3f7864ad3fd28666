//! Documents and their entities.

mod checks;
mod columns;
mod entity;
mod pages;
mod table;

use std::sync::Arc;

pub use checks::{check_entities, label_problem};
pub use columns::{Columns, FileToken};
pub use entity::{Entity, EntityKeys, GROUP, Inferred, entity_keys, given_group, set_entity_keys};
use indexmap::IndexMap;
pub use pages::PAGES;
use pages::set_pages;
use serde::ser::{Serialize, SerializeMap, Serializer};
use serde_json::value::{RawValue, to_raw_value};
pub use table::{TableColumn, TableShape, column_named, folded, key_named, listed_keys};

use crate::Place;
use crate::error::quoted;

/// A text with its entities. It serialises as one line of the JSON Lines format.
#[derive(Clone, Debug)]
pub struct Document {
    /// The untouched text.
    pub text: String,
    /// `None` means not annotated; an empty list means checked and empty.
    pub entities: Option<Vec<Entity>>,
    /// Other keys of the record, `id` among them, exactly as they were written.
    #[doc(hidden)]
    pub other_keys: IndexMap<String, Box<RawValue>>,
    #[doc(hidden)]
    pub place: Option<Place>,
    #[doc(hidden)]
    pub columns: Option<Box<Columns>>,
    #[doc(hidden)]
    pub table: Option<Arc<TableShape>>,
    /// A model chose its entities, even if it found none.
    #[doc(hidden)]
    pub is_predicted: bool,
    #[doc(hidden)]
    pub excerpt: Excerpt,
    /// A model has filled in these keys, which a workbook marks.
    #[doc(hidden)]
    pub suggested: Vec<String>,
    #[doc(hidden)]
    pub original: Option<Arc<Original>>,
}

/// The Word file, PDF, web page or mail that a document is the text of, so that a redacted copy can be made.
#[derive(Debug)]
pub struct Original {
    /// The usual one of its kind.
    pub extension: &'static str,
    /// The name of the encoding that the user gave for it.
    pub encoding: Option<&'static str>,
    /// All of it.
    pub bytes: Vec<u8>,
}

/// Which part of its file a document is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Excerpt {
    /// All of it, or the document comes from elsewhere.
    Whole,
    /// One line, which had this end.
    Line(&'static str),
    /// Some lines, so that a file of any size can be read.
    Passage,
    /// An attachment of the mail that came before it.
    Attachment,
}

impl Document {
    /// A text that is not annotated.
    pub fn new(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            entities: None,
            other_keys: IndexMap::new(),
            place: None,
            columns: None,
            table: None,
            is_predicted: false,
            excerpt: Excerpt::Whole,
            suggested: Vec::new(),
            original: None,
        }
    }

    /// A text with all of its entities.
    pub fn annotated(text: impl Into<String>, entities: impl IntoIterator<Item = Entity>) -> Self {
        Self { entities: Some(entities.into_iter().collect()), ..Self::new(text) }
    }

    /// The record's `id`, if it has one. A number is given as its digits.
    pub fn id(&self) -> Option<String> {
        let raw = self.other_keys.get("id")?.get();
        serde_json::from_str(raw).unwrap_or_else(|_| Some(raw.to_owned()))
    }
}

impl Serialize for Document {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut record = serializer.serialize_map(None)?;
        if let Some(id) = self.other_keys.get("id") {
            record.serialize_entry("id", id)?;
        }
        record.serialize_entry("text", &self.text)?;
        if let Some(entities) = &self.entities {
            record.serialize_entry("entities", entities)?;
        }
        for (key, value) in self.other_keys.iter().filter(|(key, _)| *key != "id") {
            record.serialize_entry(key, value)?;
        }
        record.end()
    }
}

/// A document's entities, of which it has none if it is not annotated.
pub fn entities(document: &Document) -> &[Entity] {
    document.entities.as_deref().unwrap_or_default()
}

/// The file of plain text that the document is only a passage of, if it is.
pub fn file_around(document: &Document) -> Option<&Arc<str>> {
    document.place.as_ref().filter(|_| document.excerpt == Excerpt::Passage).map(|place| &place.file)
}

/// Sets a key that passes through to the output.
pub fn set_key(document: &mut Document, key: &str, value: &str) {
    set_raw_key(document, key.to_owned(), to_raw_value(value).expect("every string is valid JSON"));
}

/// Sets such a key to any JSON.
pub fn set_raw_key(document: &mut Document, key: String, value: Box<RawValue>) {
    document.other_keys.insert(key, value);
}

/// The key that marks a document of a project's test set. It passes through files like any other.
const HELD_OUT: &str = "held_out";

/// Whether it must never be trained on. A table gives the mark back as text.
pub fn is_held_out(document: &Document) -> bool {
    document
        .other_keys
        .get(HELD_OUT)
        .is_some_and(|mark| mark.get().trim_matches('"').eq_ignore_ascii_case("true"))
}

/// Sets or removes that mark.
pub fn set_held_out(document: &mut Document, held_out: bool) {
    if held_out {
        set_raw_key(document, HELD_OUT.to_owned(), to_raw_value(&true).expect("it is valid JSON"));
    } else if is_held_out(document) {
        document.other_keys.shift_remove(HELD_OUT);
    }
}

/// Puts in a model's entities, and forgets how the file wrote the earlier ones.
pub fn replace_entities(document: &mut Document, mut entities: Vec<Entity>) {
    set_pages(document, &mut entities);
    document.entities = Some(entities);
    document.is_predicted = true;
    if let Some(columns) = &mut document.columns {
        columns.forget_tags();
    }
}

/// Gives a document other entities than it was read with, unless they are the same.
pub fn amend_entities(document: &mut Document, entities: Option<Vec<Entity>>) {
    if document.entities != entities {
        document.entities = entities;
        document.columns.iter_mut().for_each(|columns| columns.forget_tags());
    }
}

/// Names a document that came from no file by its `index` in the list.
pub fn number(document: &mut Document, index: usize) {
    document.place.get_or_insert_with(|| Place::file(format!("document {}", index + 1)));
}

/// Where code point `offset` of the document stands in its file.
pub fn place_of(document: &Document, offset: usize) -> Place {
    let place = document.place.clone().unwrap_or_else(|| Place::file("document"));
    let rows = document.columns.as_ref().map_or(&[][..], |columns| &columns.tokens);
    rows.get(rows.partition_point(|row| row.end <= offset))
        .filter(|row| row.line > 0)
        .map_or(place.clone(), |row| place.at(row.line))
}

/// An entity as messages show it.
pub fn describe(entity: &Entity) -> String {
    format!("{} {} at {}..{}", entity.label, quoted(&entity.text), entity.start, entity.end)
}

/// The keys that pass through, other than `id`.
pub fn other_keys(document: &Document) -> impl Iterator<Item = &str> {
    document.other_keys.keys().map(String::as_str).filter(|&key| key != "id")
}

/// Roughly the memory that a document takes.
pub fn approximate_bytes(document: &Document) -> usize {
    let keys: usize = document.other_keys.iter().map(|(key, value)| 64 + key.len() + value.get().len()).sum();
    let entities: usize = document.entities.iter().flatten().map(|entity| 256 + entity.text.len()).sum();
    let rows = document.columns.as_ref().map_or(0, |columns| size_of_val(&columns.tokens[..]));
    let original = document.original.as_ref().map_or(0, |original| original.bytes.len());
    size_of::<Document>() + document.text.len() + keys + entities + rows + original
}
