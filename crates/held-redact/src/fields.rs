//! Which of a record's keys are written, and the texts in them.

use std::ops::Range;
use std::sync::Arc;

use held_core::Document;
use held_core::document::{TableColumn, TableShape, column_named};
use serde_json::value::{RawValue, to_raw_value};

/// The keys or columns that are written beside the id and the text. In a table, a number from 1 names one too.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// These are redacted as text.
    pub columns: Vec<String>,
    /// These are copied, but for the names that are masked elsewhere in the record.
    pub kept: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Treatment {
    Text,
    Id,
    Kept,
}

/// The text of a record, or one string or number under one of its keys.
#[derive(Clone, Debug)]
pub(crate) struct Field {
    pub text: String,
    pub treatment: Treatment,
    /// The key, and the bytes of the literal in its JSON. `None` for the record's text.
    pub source: Option<(String, Range<usize>)>,
    /// The strings and numbers of a list or an object are counted from 1.
    pub item: Option<usize>,
}

impl Field {
    pub fn key(&self) -> Option<&str> {
        self.source.as_ref().map(|(key, _)| key.as_str())
    }
}

/// What [`select`] did to a document.
#[derive(Clone, Debug, Default)]
pub struct Selected {
    /// The keys that it removed.
    pub left_out: Vec<String>,
    /// The names of the selection that the document has.
    pub matched: Vec<String>,
}

/// The key that a user's name for a column or a key stands for.
fn key_named(document: &Document, wanted: &str) -> Option<String> {
    let Some(shape) = &document.table else {
        let keys = || document.other_keys.keys().map(String::as_str);
        return keys()
            .find(|&key| key == wanted)
            .or_else(|| keys().find(|key| key.eq_ignore_ascii_case(wanted)))
            .map(str::to_owned);
    };
    let by_key = || shape.columns.iter().position(|column| column.key.as_deref() == Some(wanted));
    let at = column_named(shape.columns.iter().map(|column| column.name.as_str()), wanted).or_else(by_key)?;
    // The text is written in any case.
    Some(if shape.id_column == Some(at) {
        "id".into()
    } else {
        shape.columns[at].key.clone().unwrap_or_default()
    })
}

/// The bytes of each string and number in valid JSON. An object's keys are among them, as they may be names.
fn literals(json: &str) -> impl Iterator<Item = Range<usize>> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let start = at + json[at..].find(|c: char| c == '"' || c == '-' || c.is_ascii_digit())?;
        let mut values = serde_json::Deserializer::from_str(&json[start..]).into_iter::<&RawValue>();
        at = start + values.next()?.ok()?.get().len();
        Some(start..at)
    })
}

/// Removes all keys but the id and those of the `selection`, and returns the texts that are left.
pub(crate) fn select(document: &mut Document, selection: &Selection) -> (Vec<Field>, Selected) {
    let mut treatments = vec![("id".to_owned(), Treatment::Id)];
    let mut selected = Selected::default();
    // A key that is named twice takes the later treatment, which is the stricter one.
    for (names, treatment) in [(&selection.kept, Treatment::Kept), (&selection.columns, Treatment::Text)] {
        for (name, key) in names.iter().filter_map(|name| Some((name, key_named(document, name)?))) {
            let treatment =
                if key == "id" && treatment == Treatment::Text { Treatment::Id } else { treatment };
            selected.matched.push(name.clone());
            treatments.push((key, treatment));
        }
    }
    let treatment =
        |key: &str| treatments.iter().rfind(|(own, _)| own == key).map(|&(_, treatment)| treatment);
    let id_column = document.table.as_ref().and_then(|shape| shape.columns[shape.id_column?].key.clone());
    let removed = document.other_keys.extract_if(.., |key, _| treatment(key).is_none());
    selected.left_out.extend(removed.map(|(key, _)| key).filter(|key| Some(key) != id_column.as_ref()));
    if let Some(shape) = &mut document.table {
        let column = |(at, column): (usize, &TableColumn)| {
            let key = if shape.id_column == Some(at) { Some("id".to_owned()) } else { column.key.clone() };
            key.as_deref()
                .is_none_or(|key| treatment(key).is_some())
                .then(|| TableColumn { name: column.name.clone(), key })
        };
        let columns = shape.columns.iter().enumerate().filter_map(column).collect();
        *shape = Arc::new(TableShape { columns, id_column: None, ..**shape });
    }
    (take(document, |key| treatment(key).unwrap_or(Treatment::Text)), selected)
}

/// Takes the text out of a `document`. It comes first, and then a copy of each string and number under the keys.
pub(crate) fn take(document: &mut Document, treatment: impl Fn(&str) -> Treatment) -> Vec<Field> {
    let text = std::mem::take(&mut document.text);
    let mut fields = vec![Field { text, treatment: Treatment::Text, source: None, item: None }];
    for (key, value) in &document.other_keys {
        for (literal, item) in literals(value.get()).zip(1..) {
            let json = &value.get()[literal.clone()];
            // A string that is no valid Unicode is read with its escapes as they stand.
            let text = serde_json::from_str(json).unwrap_or_else(|_| json.trim_matches('"').to_owned());
            let item = (literal.start > 0).then_some(item);
            fields.push(Field {
                text,
                treatment: treatment(key),
                source: Some((key.clone(), literal)),
                item,
            });
        }
    }
    fields
}

/// The reverse, with one of the new `texts` for each field.
pub(crate) fn put(document: &mut Document, fields: &[Field], texts: Vec<String>) {
    let mut texts = fields.iter().zip(texts).peekable();
    document.text = texts.next().map(|(_, text)| text).unwrap_or_default();
    for (key, value) in &mut document.other_keys {
        let own = std::iter::from_fn(|| texts.next_if(|(field, _)| field.key() == Some(key)));
        let mut json = String::new();
        let mut done = 0;
        for (field, text) in own.filter(|(field, text)| field.text != *text) {
            let Some((_, literal)) = &field.source else { continue };
            json.extend([
                &value.get()[done..literal.start],
                to_raw_value(&text).expect("a string is JSON").get(),
            ]);
            done = literal.end;
        }
        *value = RawValue::from_string(json + &value.get()[done..]).expect("only literals were changed");
    }
}
