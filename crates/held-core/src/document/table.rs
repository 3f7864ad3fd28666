//! The table that a document was a row of, and its columns by name.

use unicode_normalization::UnicodeNormalization;

use super::Document;
use crate::error::quoted;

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
