//! A document as rows of a table: one for each entity or each group, or one for its text.

use held_core::document::{GROUP, entities, given_group, other_keys};
pub(super) use held_core::rows::KEY_PREFIX;
use held_core::rows::{SCORE, rows};
use held_core::{Document, Entity};
use serde_json::value::RawValue;

use super::cell::Cell;

/// The documents' and the entities' own keys follow these, and [`DOCUMENT_TEXT`] comes last.
pub(super) const ENTITY_COLUMNS: [&str; 11] =
    ["document", "id", "start", "end", "text", "label", "path", "depth", "score", "partial", "entities"];
pub(crate) const GROUP_COLUMNS: [&str; 8] =
    ["document", "id", "group", "name", "label", "score", "mentions", "evidence"];
/// This is filled only in a document's first row, or the table would grow with the square of a document's length.
pub(super) const DOCUMENT_TEXT: &str = "document_text";
/// This goes before each of an entity's own keys.
pub(super) const ENTITY_KEY_PREFIX: &str = "entity.";
/// A value of more bytes stands only in a document's first row too.
const LONGEST_REPEATED: usize = 256;

/// The column of ours that a header names, however it was retyped.
pub(super) fn our_column(name: &str) -> Option<&'static str> {
    let folded = name.trim().to_lowercase().replace([' ', '-'], "_");
    ENTITY_COLUMNS.into_iter().chain([DOCUMENT_TEXT]).find(|ours| *ours == folded)
}

/// A table has its columns in this order, and within a section as they first came.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Section {
    Leading,
    Document,
    Entity,
    Last,
}

/// What a column holds. In the section `Document`, the key `None` is the text.
#[derive(Clone, Copy)]
pub(super) struct Field<'a> {
    pub section: Section,
    pub key: Option<&'a str>,
    /// The header is `prefix` and then `name`.
    pub prefix: &'static str,
    pub name: &'a str,
}

impl<'a> Field<'a> {
    fn new(section: Section, key: &'a str) -> Self {
        Self { section, key: Some(key), prefix: "", name: key }
    }
}

/// A column that a row has but leaves empty is a column all the same.
pub(super) type Row<'a> = Vec<(Field<'a>, Option<Cell>)>;

/// A cell holds a string as it is, and any other value as its JSON.
fn cell(value: &RawValue) -> Option<Cell> {
    let json = value.get();
    (json != "null").then(|| Cell::Text(serde_json::from_str(json).unwrap_or_else(|_| json.to_owned())))
}

fn key_cell(document: &Document, key: &str) -> Option<Cell> {
    document.other_keys.get(key).and_then(|value| cell(value))
}

fn score_cell(score: Option<f32>) -> Option<Cell> {
    // Through its shortest digits, or 0.93 would become 0.9300000071525574.
    score.filter(|score| score.is_finite()).and_then(|score| score.to_string().parse().ok()).map(Cell::Number)
}

/// The cells from `start` to `partial`.
fn entity_cells(entity: &Entity) -> [Option<Cell>; 8] {
    [
        Some(entity.start.into()),
        Some(entity.end.into()),
        Some(entity.text.as_str().into()),
        Some(entity.label.as_str().into()),
        Some(Cell::Text(entity.path.join(" > "))),
        Some(entity.depth.into()),
        score_cell(entity.score),
        entity.partial.then(|| "true".into()),
    ]
}

/// Makes a row for each entity, or one row with no label.
pub(super) fn entity_rows(document: &Document, number: usize) -> impl ExactSizeIterator<Item = Row<'_>> {
    let key = |key| {
        let is_ours = [KEY_PREFIX, ENTITY_KEY_PREFIX].iter().any(|prefix| str::starts_with(key, prefix));
        let prefix = if is_ours || our_column(key).is_some() { KEY_PREFIX } else { "" };
        (Field { prefix, ..Field::new(Section::Document, key) }, key_cell(document, key))
    };
    let keys: Row = other_keys(document).map(key).collect();
    let id = key_cell(document, "id");
    let all = entities(document);
    (0..all.len().max(1)).map(move |index| {
        let repeated = |cell: &Option<Cell>| {
            let is_long = matches!(cell, Some(Cell::Text(text)) if text.len() > LONGEST_REPEATED);
            if index > 0 && is_long { None } else { cell.clone() }
        };
        let entity = all.get(index);
        let ours = [Some(number.into()), repeated(&id)]
            .into_iter()
            .chain(entity.map(entity_cells).unwrap_or_default())
            .chain([document.entities.as_ref().map(|all| all.len().into())]);
        let mut row: Row =
            ENTITY_COLUMNS.iter().map(|name| Field::new(Section::Leading, name)).zip(ours).collect();
        row.extend(keys.iter().map(|(field, cell)| (*field, repeated(cell))));
        let group = entity.and_then(given_group).map(|group| (GROUP, Some(group.into())));
        let own = entity
            .into_iter()
            .flat_map(|entity| entity.other_keys.iter())
            .map(|(key, value)| (key, cell(value)));
        for (key, cell) in own.chain(group) {
            row.push((Field { prefix: ENTITY_KEY_PREFIX, ..Field::new(Section::Entity, key) }, cell));
        }
        row.push((
            Field::new(Section::Last, DOCUMENT_TEXT),
            (index == 0).then(|| document.text.as_str().into()),
        ));
        row
    })
}

/// The row that has these cells under [`GROUP_COLUMNS`].
pub(super) fn group_row(cells: [Option<Cell>; 8]) -> Row<'static> {
    GROUP_COLUMNS.iter().map(|name| Field::new(Section::Leading, name)).zip(cells).collect()
}

/// Makes a row for each group and role.
pub(super) fn group_rows(document: &Document, number: usize) -> impl ExactSizeIterator<Item = Row<'static>> {
    let id = key_cell(document, "id");
    rows(document).into_iter().map(move |row| {
        let [name, label, evidence] = [row.name, row.label, row.evidence].map(|text| Some(Cell::Text(text)));
        let group = row.group.map(Cell::Text);
        group_row([
            Some(number.into()),
            id.clone(),
            group,
            name,
            label,
            score_cell(row.score),
            Some(row.mentions.into()),
            evidence,
        ])
    })
}

/// A text's row has the columns of the table that it came from, or else its id, its text and its other keys.
pub(super) fn text_row(document: &Document) -> Row<'_> {
    let column = |key, name| {
        let cell =
            Option::map_or_else(key, || Some(document.text.as_str().into()), |key| key_cell(document, key));
        (Field { section: Section::Document, key, prefix: "", name }, cell)
    };
    if let Some(shape) = &document.table {
        return shape.columns.iter().map(|own| column(own.key.as_deref(), own.name.as_str())).collect();
    }
    let id = document.other_keys.contains_key("id").then(|| column(Some("id"), "id"));
    id.into_iter()
        .chain([column(None, "text")])
        .chain(other_keys(document).map(|key| column(Some(key), key)))
        .collect()
}

/// The same for a row with names, whose score is a number and whose new cells are marked.
pub(super) fn summary_row(document: &Document) -> Row<'_> {
    let mut row = text_row(document);
    for (field, cell) in &mut row {
        *cell = match (field.key, cell.take()) {
            (Some(SCORE), Some(Cell::Text(score))) => score_cell(score.parse().ok()),
            (Some(key), Some(Cell::Text(text))) if document.suggested.iter().any(|own| own == key) => {
                Some(Cell::Suggested(text))
            }
            (_, other) => other,
        };
    }
    row
}
