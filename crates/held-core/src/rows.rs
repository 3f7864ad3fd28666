//! Who did what: one row for each group of a document and each label that it has.

use std::borrow::Cow;
use std::sync::Arc;

use indexmap::IndexMap;
use serde::Serialize;
use serde_json::value::RawValue;

use crate::document::{TableColumn, entities, set_key, set_raw_key};
use crate::tokenise::{align, tokenise};
use crate::typed::Sentences;
use crate::{Document, Entity};

/// Evidence has at most this many tokens on either side of the name, since some texts have no sentence ends.
const EVIDENCE_REACH: usize = 80;

/// This goes before a document's key that is named like one of our columns.
pub const KEY_PREFIX: &str = "document.";

/// What an output has one row for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Rows {
    /// JSON has the documents with their entities.
    #[default]
    Entities,
    /// Each group and role.
    Groups,
    /// Each document, with the names under each label.
    Documents,
}

/// A person or a thing in one role.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Row {
    /// The group of its entities, unless they have none and share only their spelling.
    pub group: Option<String>,
    /// The fullest of their texts.
    pub name: String,
    /// The role.
    pub label: String,
    /// The highest score among them.
    pub score: Option<f32>,
    /// How many there are.
    pub mentions: usize,
    /// The sentence that best supports the role.
    pub evidence: String,
}

/// A name as rows compare it: its words in lower case, without English articles.
pub fn plain(name: &str) -> String {
    let lower: String = name.chars().flat_map(char::to_uppercase).flat_map(char::to_lowercase).collect();
    let words = lower.split(|c: char| !c.is_alphanumeric() && c != '_');
    Vec::from_iter(words.filter(|word| !["", "a", "an", "the"].contains(word))).join(" ")
}

/// The entities of one row, in the order of the text. There is at least one.
pub struct Mentions<'a>(pub Vec<&'a Entity>);

impl<'a> Mentions<'a> {
    /// Their label.
    pub fn label(&self) -> &'a str {
        &self.0[0].label
    }

    /// The first of the longest.
    pub fn fullest(&self) -> &'a Entity {
        self.0
            .iter()
            .min_by_key(|entity| std::cmp::Reverse(plain(&entity.text).chars().count()))
            .unwrap_or(&self.0[0])
    }

    /// Its text, on one line.
    pub fn name(&self) -> String {
        on_one_line(&self.fullest().text)
    }

    fn best_supported(&self) -> &'a Entity {
        let strength = |entity: &&&Entity| (entity.inferred.support, entity.score);
        let order = |a: &&&Entity, b: &&&Entity| {
            strength(b).partial_cmp(&strength(a)).unwrap_or(std::cmp::Ordering::Equal)
        };
        self.0.iter().min_by(order).unwrap_or(&self.0[0])
    }
}

/// Sorts entities into rows, by first mention. One with no group shares a row with those that are spelled like it.
pub fn by_row(entities: &[Entity]) -> Vec<Mentions<'_>> {
    let mut rows: IndexMap<(&str, Cow<str>), Vec<&Entity>> = IndexMap::new();
    for entity in entities {
        let group = entity.group.as_deref().map_or_else(|| plain(&entity.text).into(), Cow::from);
        rows.entry((&entity.label, group)).or_default().push(entity);
    }
    rows.into_values().map(Mentions).collect()
}

fn on_one_line(text: &str) -> String {
    let has_break = text.contains(['\n', '\r', '\t']);
    if has_break { Vec::from_iter(text.split_whitespace()).join(" ") } else { text.to_owned() }
}

/// A row for each group and role of a tagged document, by first mention.
pub fn rows(document: &Document) -> Vec<Row> {
    let text = &*document.text;
    let tokens = if entities(document).is_empty() { Vec::new() } else { tokenise(text) };
    let sentences = Sentences::new(text, &tokens);
    let evidence = |entity: &Entity| {
        let own = Some(align(&tokens, entity.start, entity.end).0).filter(|own| !own.is_empty())?;
        let around = sentences.around(&own, EVIDENCE_REACH);
        Some(tokens[around.start].bytes.through(tokens[around.end - 1].bytes).of(text).to_owned())
    };
    let row = |mentions: Mentions| Row {
        group: mentions.0[0].group.clone(),
        name: mentions.name(),
        label: mentions.label().to_owned(),
        score: mentions.0.iter().filter_map(|entity| entity.score).reduce(f32::max),
        mentions: mentions.0.len(),
        evidence: evidence(mentions.best_supported()).unwrap_or_default(),
    };
    by_row(entities(document)).into_iter().map(row).collect()
}

/// A row with the document that it belongs to.
#[derive(Serialize)]
pub struct PlacedRow<'a> {
    document: usize,
    id: Option<&'a RawValue>,
    #[serde(flatten)]
    row: Row,
}

/// The rows of the document with this `number`, as JSON has them.
pub fn placed_rows(document: &Document, number: usize) -> impl Iterator<Item = PlacedRow<'_>> {
    let id = document.other_keys.get("id").map(|id| &**id);
    rows(document).into_iter().map(move |row| PlacedRow { document: number, id, row })
}

/// For each of `labels`, and then for any other that occurs, the names of its rows with `; ` between them.
pub fn names_by_label(entities: &[Entity], labels: &[String]) -> IndexMap<String, String> {
    let mut cells: IndexMap<String, String> =
        labels.iter().map(|label| (label.clone(), String::new())).collect();
    for row in by_row(entities) {
        let cell = cells.entry(row.label().to_owned()).or_default();
        // A semicolon would make two names of one.
        cell.extend([if cell.is_empty() { "" } else { "; " }, &row.name().replace(';', ",")]);
    }
    cells
}

/// The key of the chance that a document's row is wholly right.
pub const SCORE: &str = "score";
/// The key of the reasons to look at it.
pub const CHECK: &str = "check";

/// Replaces a document's entities by a key for each label. What it held under such a name moves to `document.NAME`.
pub fn summarise(document: &mut Document, labels: &[String]) {
    let entities = document.entities.take().unwrap_or_default();
    for (label, names) in names_by_label(&entities, labels) {
        // These are the record's own keys in every format.
        let is_taken = ["id", "text", "entities", SCORE, CHECK].contains(&&*label);
        let key = if is_taken { format!("label.{label}") } else { label };
        add_column(document, &key);
        set_key(document, &key, &names);
    }
}

/// Gives a row its `score` and `check`. Those of an earlier round are replaced, and the user's own move to `document.NAME`.
pub fn set_review(document: &mut Document, score: f32, check: &str) {
    let is_score = |json: &str| {
        let cell = json.trim_matches('"').replace(',', ".");
        ["", "null"].contains(&&*cell) || cell.parse().is_ok_and(|score: f64| (0.0..=1.0).contains(&score))
    };
    if !(document.other_keys.contains_key(CHECK)
        && document.other_keys.get(SCORE).is_some_and(|old| is_score(old.get())))
    {
        [SCORE, CHECK].iter().for_each(|key| add_column(document, key));
    }
    set_raw_key(document, SCORE.into(), serde_json::value::to_raw_value(&score).expect("a number is JSON"));
    set_key(document, CHECK, check);
}

fn add_column(document: &mut Document, key: &str) {
    make_room(document, key);
    if let Some(shape) = &mut document.table {
        Arc::make_mut(shape).columns.push(TableColumn { name: key.into(), key: Some(key.into()) });
    }
}

fn make_room(document: &mut Document, key: &str) {
    let moved = format!("{KEY_PREFIX}{key}");
    if let Some(at) = document.other_keys.get_index_of(key) {
        make_room(document, &moved);
        let _ = document.other_keys.replace_index(at, moved.clone());
    }
    for column in document.table.iter_mut().flat_map(|shape| &mut Arc::make_mut(shape).columns) {
        if column.name == key {
            column.name.clone_from(&moved);
        }
        if column.key.as_deref() == Some(key) {
            column.key = Some(moved.clone());
        }
    }
}
