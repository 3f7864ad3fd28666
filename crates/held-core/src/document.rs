//! Documents and their entities.

use std::sync::Arc;

use indexmap::IndexMap;
use serde::ser::{Serialize, SerializeMap, Serializer};
use serde_json::value::{RawValue, to_raw_value};
use unicode_normalization::UnicodeNormalization;

use crate::error::quoted;
use crate::limits::{LABEL_BYTES, NESTING};
use crate::offsets::CharIndex;
use crate::{Place, Result};

/// A labelled stretch of a text.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Entity {
    /// The first Unicode code point, counted from 0 in the untouched text.
    pub start: usize,
    /// One past the last code point.
    pub end: usize,
    /// The text between `start` and `end`.
    pub text: String,
    /// The label, spelled as in the training data.
    pub label: String,
    /// The labels from the root of the tree down to `label`.
    pub path: Vec<String>,
    /// How many entities lie around this one: 0 for an outermost one.
    pub depth: usize,
    /// The estimated probability that this span with this label is right. Gold entities have none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub score: Option<f32>,
    /// The label has finer roles, and which of them applies is unknown.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub partial: bool,
    #[serde(skip)]
    #[doc(hidden)]
    pub inferred: Inferred,
    #[serde(flatten)]
    #[doc(hidden)]
    pub other_keys: EntityKeys,
    /// Entities of one document that name the same person or thing have the same group.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub group: Option<String>,
}

/// What tagging knows of an entity. No file holds it, so it does not count when entities are compared.
#[derive(Clone, Copy, Debug, Default)]
pub struct Inferred {
    /// The number of the model that found it, from 0.
    pub finder: u16,
    /// A rule found it.
    pub is_by_rule: bool,
    /// The number of its group, while that has no name.
    pub group: u32,
    /// Its group was worked out, and did not come with it.
    pub has_group: bool,
    /// How much the words around it speak for its role, beside those around the group's other mentions.
    pub support: f32,
}

impl PartialEq for Inferred {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

/// An entity's own keys, such as `id`, exactly as they were written.
#[derive(Clone, Debug, Default)]
pub struct EntityKeys(Vec<(String, Box<RawValue>)>);

impl EntityKeys {
    /// Each key with its value.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &RawValue)> {
        self.0.iter().map(|(key, value)| (key.as_str(), &**value))
    }

    /// The value of one.
    pub fn get(&self, key: &str) -> Option<&RawValue> {
        self.iter().find(|(own, _)| *own == key).map(|(_, value)| value)
    }

    /// Adds the keys that it lacks.
    pub fn absorb(&mut self, other: &Self) {
        let missing = Vec::from_iter(other.0.iter().filter(|(key, _)| self.get(key).is_none()).cloned());
        self.0.extend(missing);
    }

    /// Whether there is none.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl FromIterator<(String, Box<RawValue>)> for EntityKeys {
    /// Keys that an entity has as fields are worked out anew, and so are passed over.
    fn from_iter<I: IntoIterator<Item = (String, Box<RawValue>)>>(keys: I) -> Self {
        const FIELDS: [&str; 8] = ["start", "end", "text", "label", "path", "depth", "score", "partial"];
        Self(keys.into_iter().filter(|(key, _)| !FIELDS.contains(&key.as_str())).collect())
    }
}

impl PartialEq for EntityKeys {
    fn eq(&self, other: &Self) -> bool {
        let [own, other] = [self, other].map(|keys| keys.iter().map(|(key, value)| (key, value.get())));
        own.eq(other)
    }
}

impl Serialize for EntityKeys {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(key, value)| (key, value)))
    }
}

/// The key of an entity's group.
pub const GROUP: &str = "group";

/// The group that an entity came with. Other tools' formats and tables of entities get none that tagging worked out, and so
/// keep their shape.
pub fn given_group(entity: &Entity) -> Option<&str> {
    entity.group.as_deref().filter(|_| !entity.inferred.has_group)
}

/// The keys of an entity that pass through, with its [`given_group`].
pub fn entity_keys(entity: &Entity) -> EntityKeys {
    let group = given_group(entity)
        .map(|group| (GROUP.to_owned(), to_raw_value(group).expect("every string is valid JSON")));
    EntityKeys(entity.other_keys.0.iter().cloned().chain(group).collect())
}

/// Replaces an entity's group and the keys that pass through. A group that is no string is taken as it is written.
pub fn set_entity_keys(entity: &mut Entity, EntityKeys(mut keys): EntityKeys) {
    let group = keys.extract_if(.., |(key, _)| key == GROUP).last();
    let name =
        |value: &RawValue| serde_json::from_str(value.get()).unwrap_or_else(|_| Some(value.get().to_owned()));
    entity.group = group.and_then(|(_, value)| name(&value)).filter(|name| !name.is_empty());
    entity.other_keys = EntityKeys(keys);
}

impl Entity {
    /// An entity from code point `start` up to `end`. The other fields are worked out where it is used.
    pub fn new(start: usize, end: usize, label: impl Into<String>) -> Self {
        let label = label.into();
        let path = vec![label.clone()];
        let other_keys = EntityKeys::default();
        Self {
            start,
            end,
            text: String::new(),
            label,
            path,
            depth: 0,
            score: None,
            partial: false,
            group: None,
            inferred: Inferred::default(),
            other_keys,
        }
    }
}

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

/// The table that a document was a row of, so that it can be written back.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TableShape {
    /// They stand in the order of the file.
    pub columns: Vec<TableColumn>,
    /// Whether the first row names the columns.
    pub has_header: bool,
    /// The number, from 0, of the column that names a document.
    pub id_column: Option<usize>,
    /// A workbook has none.
    pub delimiter: Option<char>,
    /// It came from a program that needs a byte order mark to read UTF-8.
    pub needs_bom: bool,
}

/// One column of such a table.
#[derive(Clone, Debug, PartialEq)]
pub struct TableColumn {
    /// The name in the header.
    pub name: String,
    /// The document keeps its cell under this key. The text's column has none.
    pub key: Option<String>,
}

/// A column's name as it is compared.
pub fn folded(name: &str) -> String {
    name.trim().nfc().flat_map(char::to_lowercase).collect()
}

/// The column with a given name, or number from 1.
pub fn column_named<'a>(
    names: impl ExactSizeIterator<Item = &'a str> + Clone,
    wanted: &str,
) -> Option<usize> {
    let by_number = wanted.parse::<usize>().ok().filter(|number| (1..=names.len()).contains(number));
    (names.clone().position(|name| name == wanted))
        .or_else(|| names.clone().position(|name| folded(name) == folded(wanted)))
        .or(by_number.map(|number| number - 1))
}

/// The key of the column that a user means by `name`, or else the key that is so called.
pub fn key_named<'a>(document: &'a Document, name: &str) -> Option<&'a str> {
    let of_table = document.table.as_ref().and_then(|shape| {
        shape.columns[column_named(shape.columns.iter().map(|column| column.name.as_str()), name)?]
            .key
            .as_deref()
    });
    let keys = || document.other_keys.keys().map(String::as_str);
    of_table
        .or_else(|| keys().find(|&key| key == name))
        .or_else(|| keys().find(|key| folded(key) == folded(name)))
}

/// The document's keys, for a message that offers them.
pub fn listed_keys(document: &Document) -> String {
    Vec::from_iter(document.other_keys.keys().take(30).map(|key| quoted(key))).join(", ")
}

/// What a column file says beyond the text and the entities.
#[derive(Clone, Debug, Default)]
pub struct Columns {
    /// Each row gives a token.
    pub tokens: Vec<FileToken>,
    /// GermEval's layout has an outer and an inner column. These are its entities, `depth` being the column.
    pub two_levels: Option<Vec<Entity>>,
    /// Sentences start at these tokens, in a file with `-DOCSTART-` lines.
    pub sentence_starts: Vec<usize>,
    /// How many columns hold tags.
    pub tag_columns: usize,
    /// An even number of columns may be gold and predictions, so their entities are kept, `depth` being the column.
    pub by_column: Vec<Entity>,
}

impl Columns {
    /// Keeps only the tokens, for a document whose entities have changed.
    pub fn forget_tags(&mut self) {
        self.two_levels = None;
        self.tag_columns = 0;
        self.by_column = Vec::new();
    }
}

/// One row of a column file, in code points.
#[derive(Clone, Copy, Debug)]
pub struct FileToken {
    /// The first code point.
    pub start: usize,
    /// One past the last code point.
    pub end: usize,
    /// The line is 0 if the token has none of its own.
    pub line: u64,
}

impl FileToken {
    /// A token with no line of its own.
    pub fn new(start: usize, end: usize) -> Self {
        Self { start, end, line: 0 }
    }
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

/// The key that counts the pages of a PDF. Form feeds part them in its text.
pub const PAGES: &str = "pages";

/// Gives each entity the `page` that it starts on, from 1.
fn set_pages(document: &Document, entities: &mut [Entity]) {
    let Some(count) = document.other_keys.get(PAGES) else { return };
    let breaks = Vec::from_iter(document.text.chars().enumerate().filter(|&(_, c)| c == '\u{c}'));
    if count.get().parse() != Ok(breaks.len() + 1) {
        return;
    }
    for entity in entities.iter_mut().filter(|entity| entity.other_keys.get("page").is_none()) {
        let page = 1 + breaks.partition_point(|&(at, _)| at < entity.start);
        entity.other_keys.0.push(("page".into(), to_raw_value(&page).expect("a number is valid JSON")));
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

/// Says what is wrong with a label's name, if anything.
pub fn label_problem(label: &str) -> Option<String> {
    let problem = if label.trim().is_empty() {
        "is empty"
    } else if label.len() > LABEL_BYTES {
        "is longer than 1000 bytes"
    } else if label.contains(char::is_control) {
        "holds a control character"
    } else {
        return None;
    };
    Some(format!("the label {} {problem}; give it a plain name", quoted(label)))
}

/// Checks every entity against the text, and fills in its `text`.
pub fn check_entities(document: &mut Document) -> Result<()> {
    let Some(mut entities) = document.entities.take_if(|entities| !entities.is_empty()) else {
        return Ok(());
    };
    if let Some(offset) = overcrowded(&entities) {
        let problem = format!(
            "more than the limit of {NESTING} entities are nested or overlap at offset {offset}; remove some"
        );
        return Err(place_of(document, offset).bad_record(problem));
    }
    let index = CharIndex::new(&document.text);
    for entity in &mut entities {
        let refuse = |problem: String| Err(place_of(document, entity.start).bad_record(problem));
        if let Some(problem) = label_problem(&entity.label) {
            return refuse(problem);
        }
        let name = format!("the entity {} at {}..{}", entity.label, entity.start, entity.end);
        if entity.start >= entity.end {
            return refuse(format!("{name} is empty or backwards; `end` is one past its last character"));
        }
        let Some(text) = index.slice(entity.start, entity.end) else {
            return refuse(format!(
                "{name} reaches past the text, which has {} characters; offsets count Unicode code points, \
                 unless --offsets says otherwise",
                index.count()
            ));
        };
        if !entity.text.is_empty() && entity.text.trim() != text.trim() {
            return refuse(format!(
                "{name} covers {} but its `text` says {}; offsets count Unicode code points (unless --offsets says otherwise), end exclusive",
                quoted(text),
                quoted(&entity.text)
            ));
        }
        text.clone_into(&mut entity.text);
    }
    document.entities = Some(entities);
    Ok(())
}

/// An offset that too many entities cover. Each holds a copy of its text, so this also bounds the memory.
fn overcrowded(entities: &[Entity]) -> Option<usize> {
    if entities.len() <= NESTING {
        return None;
    }
    let real = || entities.iter().filter(|entity| entity.start < entity.end);
    let (mut starts, mut ends): (Vec<usize>, Vec<usize>) =
        real().map(|entity| (entity.start, entity.end)).unzip();
    starts.sort_unstable();
    ends.sort_unstable();
    starts.into_iter().skip(NESTING).zip(ends).find(|(start, end)| start < end).map(|(start, _)| start)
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
