//! A register: a table in which people have typed each report's names, with no offsets.

mod find;
mod report;
mod runs;
mod sought;

use serde_json::Value;

use crate::coverage::Coverage;
use crate::document::{key_named, label_problem, listed_keys, place_of};
use crate::error::quoted;
use crate::nesting::merge;
use crate::{Document, Entity, Notes, Place, Result};
pub use find::{Match, find};

/// A cell that says so names nobody.
pub const NOBODY: &str = "-";
/// The kind of note for a name without a mention.
pub const NOT_FOUND: &str =
    "typed names that were not found in their report, which leaves their label unknown there";
/// More names than this in one row are a column of something else.
const MOST_NAMES: usize = 1000;
/// So is a name with more bytes.
const LONGEST_NAME: usize = 1000;

/// Which columns hold the names of which labels (`--names`).
#[derive(Clone, Debug, Default)]
pub struct Register {
    /// Each label with its column. A label may have several.
    pub columns: Vec<(String, String)>,
}

/// One name of a row.
#[derive(Clone, Debug, PartialEq)]
pub struct Typed<'a> {
    /// The label of its column.
    pub label: &'a str,
    /// It is spelled as in the cell.
    pub name: String,
}

/// The parts of a cell that are not blank. JSON may have a list for them.
fn parts(cell: &Value) -> Vec<String> {
    match cell {
        Value::Null => Vec::new(),
        Value::Array(items) if items.is_empty() => vec![NOBODY.into()],
        Value::Array(items) => items.iter().flat_map(parts).collect(),
        Value::String(text) => {
            let parts = text.split([';', '；', '؛', '\n', '\r', '\u{b}', '\u{2028}']);
            parts
                .map(|part| part.trim_matches(crate::tokenise::is_gap))
                .filter(|part| !part.is_empty())
                .map(String::from)
                .collect()
        }
        other => vec![other.to_string()],
    }
}

/// Word and Excel turn a hyphen into a dash.
fn is_nobody(part: &str) -> bool {
    part.trim_start_matches('\'').chars().all(|c| matches!(c, '-' | '‐'..='―' | '−'))
}

impl Register {
    /// From arguments such as `VICTIM=Vítima`, or `VICTIM` for a column that is called so.
    pub fn new<'a>(arguments: impl IntoIterator<Item = &'a str>) -> Result<Self> {
        let mut columns: Vec<(String, String)> = Vec::new();
        for argument in arguments {
            let refuse = |problem: String| Err(Place::file(format!("--names {argument}")).error(problem));
            let (label, column) = argument.split_once('=').unwrap_or((argument, argument));
            let [label, column] = [label, column].map(|name| name.trim().to_owned());
            if let Some(problem) = label_problem(&label) {
                return refuse(problem);
            } else if column.is_empty() {
                return refuse("the column's name is empty; write LABEL=COLUMN, or LABEL alone".into());
            } else if columns.iter().any(|(_, other)| *other == column) {
                return refuse("this column is named twice; give it one label".into());
            }
            columns.push((label, column));
        }
        Ok(Self { columns })
    }

    /// The labels that have a column.
    pub fn coverage(&self) -> Coverage {
        Coverage::only(self.columns.iter().map(|(label, _)| label))
    }

    /// The error for a `column` that `document` lacks.
    pub fn lacks(document: &Document, column: &str) -> crate::Error {
        place_of(document, 0).at(0).error(format!(
            "there is no column {}; give --names LABEL=COLUMN with one of these: {}",
            quoted(column),
            listed_keys(document)
        ))
    }

    /// The names in a document's row, unless that is not yet filled in.
    pub fn typed(&self, document: &Document) -> Result<Option<Vec<Typed<'_>>>> {
        let mut names = None;
        for (label, column) in &self.columns {
            let key = key_named(document, column);
            if key.is_none() && document.table.is_some() && document.entities.is_none() {
                return Err(Self::lacks(document, column));
            }
            let cell = key.and_then(|key| serde_json::from_str(document.other_keys.get(key)?.get()).ok());
            for name in parts(&cell.unwrap_or_default()) {
                let names: &mut Vec<Typed> = names.get_or_insert_default();
                if names.len() >= MOST_NAMES || name.len() > LONGEST_NAME {
                    return Err(place_of(document, 0).bad_record(format!(
                        "the column {} is over the limit of {MOST_NAMES} names of {LONGEST_NAME} bytes; is it the one with the names?",
                        quoted(column)
                    )));
                }
                let typed = Typed { label, name };
                if !is_nobody(&typed.name) && !names.contains(&typed) {
                    names.push(typed);
                }
            }
        }
        Ok(names)
    }

    /// Marks the mentions of the row's names. A label with a name that cannot be found stays unknown.
    pub fn annotate(&self, document: &mut Document, notes: &mut Notes) -> Result<()> {
        let Some(typed) = self.typed(document)? else { return Ok(()) };
        let mut entities = Vec::new();
        let mut unknown = Vec::new();
        for (Typed { label, name }, found) in typed.iter().zip(find(&document.text, &typed)) {
            if found.mentions.is_empty() {
                let nearest = found
                    .nearest
                    .map_or("nothing is like it".into(), |near| format!("the nearest is {}", quoted(&near)));
                let doubt = if found.is_ambiguous { " fits several people" } else { "" };
                notes.add(
                    NOT_FOUND,
                    place_of(document, 0),
                    format_args!("{label} {}{doubt}; {nearest}", quoted(name)),
                );
                unknown.push(*label);
            }
            entities.extend(found.mentions.into_iter().map(|(span, text)| Entity {
                text,
                group: Some(found.person.to_string()),
                ..Entity::new(span.start, span.end, *label)
            }));
        }
        merge(&mut entities, |_, _| {});
        number_groups(&mut entities);
        let span = |entity: &Entity| (entity.start, entity.end, entity.label.clone());
        if document.entities.as_ref().is_some_and(|old| !old.iter().map(span).eq(entities.iter().map(span))) {
            let kind = "documents with both entities and typed names, of which only the names count";
            notes.add_briefly(kind, place_of(document, 0), quoted(&document.text));
        }
        crate::document::amend_entities(document, Some(entities));
        let known =
            self.columns.iter().map(|(label, _)| label.as_str()).filter(|label| !unknown.contains(label));
        Coverage::only(known).mark(document);
        Ok(())
    }
}

/// By first mention, as tagging does.
fn number_groups(entities: &mut [Entity]) {
    let mut order = indexmap::IndexSet::new();
    for entity in entities {
        entity.group = Some((order.insert_full(entity.group.take()).0 + 1).to_string());
    }
}
