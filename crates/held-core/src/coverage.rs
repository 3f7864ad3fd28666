//! Which labels were looked for in a document. Of others it says nothing, in training and in scoring.

use serde_json::Value;
use serde_json::value::to_raw_value;

use crate::document::{place_of, set_raw_key};
use crate::nesting::nest;
use crate::{Document, Entity, Result};

/// The key that lists those labels. It passes through files like any other.
pub const ANNOTATED_FOR: &str = "annotated_for";

/// The kind of note for a label in that list which may be misspelt.
pub const UNUSED_COVERAGE: &str = "labels in `annotated_for` that no entity has, nor any under them";

/// The subtrees that were looked for. By default that is all of them.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Coverage(Option<Vec<String>>);

/// A table gives the list back as text, and people type it there without brackets.
fn parse(json: &str) -> Option<Coverage> {
    match serde_json::from_str(json).ok()? {
        Value::Null => Some(Coverage::default()),
        Value::String(cell) if cell.trim().is_empty() => Some(Coverage::default()),
        Value::String(cell) if cell.trim_start().starts_with('[') => parse(&cell),
        Value::String(cell) => Some(Coverage::only(cell.split([',', ';']).map(str::trim))),
        list => serde_json::from_value::<Vec<String>>(list).ok().map(Coverage::only),
    }
}

impl Coverage {
    /// These labels and all under them.
    pub fn only(labels: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let mut listed: Vec<String> = Vec::new();
        for label in labels.into_iter().map(Into::into) {
            if !label.is_empty() && !listed.contains(&label) {
                listed.push(label);
            }
        }
        Self(Some(listed))
    }

    /// That of a document which has passed [`check`].
    pub fn of(document: &Document) -> Self {
        document.other_keys.get(ANNOTATED_FOR).and_then(|raw| parse(raw.get())).unwrap_or_default()
    }

    /// `None` stands for all.
    pub fn labels(&self) -> Option<&[String]> {
        self.0.as_deref()
    }

    /// Whether the label with this `path` was looked for.
    pub fn includes(&self, path: &[String]) -> bool {
        self.labels().is_none_or(|listed| path.iter().any(|label| listed.contains(label)))
    }

    /// The same, and these `labels` too.
    #[must_use]
    pub fn with(self, labels: impl IntoIterator<Item = String>) -> Self {
        self.0.map_or_else(Self::default, |listed| Self::only(listed.into_iter().chain(labels)))
    }

    /// Writes it into `document`.
    pub fn mark(&self, document: &mut Document) {
        match self.labels() {
            Some(labels) => {
                set_raw_key(document, ANNOTATED_FOR.into(), to_raw_value(labels).expect("strings are JSON"))
            }
            None => _ = document.other_keys.shift_remove(ANNOTATED_FOR),
        }
    }

    /// Takes out the entities that were not looked for. They are placed in the tree.
    pub fn restrict(&self, entities: &mut Vec<Entity>) {
        let before = entities.len();
        entities.retain(|entity| self.includes(&entity.path));
        if entities.len() < before {
            nest(entities);
        }
    }
}

/// Refuses a key that is no list of labels.
pub fn check(document: &Document) -> Result<()> {
    match document.other_keys.get(ANNOTATED_FOR).is_none_or(|raw| parse(raw.get()).is_some()) {
        true => Ok(()),
        false => Err(place_of(document, 0)
            .bad_record(r#"`annotated_for` is malformed; write a list of labels such as ["PERSON", "LOC"]"#)),
    }
}
