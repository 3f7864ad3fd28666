//! Finds a table's header, its text and its id.

use std::collections::{BTreeMap, HashSet};

use unicode_normalization::UnicodeNormalization;

use super::super::Options;
use super::Row;
use crate::document::{TableColumn, TableShape};
use crate::error::quoted;
use crate::{Notes, Result};

/// Beside `text`, names that make a row a header, and a column the likely text.
const TEXT_NAMES: [&str; 18] = [
    "texto",
    "texte",
    "testo",
    "tekst",
    "content",
    "body",
    "narrative",
    "report",
    "description",
    "sentence",
    "note",
    "notes",
    "message",
    "document",
    "relato",
    "descrição",
    "sachverhalt",
    "document_text",
];
/// A header lies among this many rows that are not empty.
pub(super) const LATEST: usize = 30;

fn folded(name: &str) -> String {
    name.trim().nfc().flat_map(char::to_lowercase).collect()
}

/// 2 for the text column's sure name, 1 for a likely one.
pub(super) fn names_text(cell: &str, options: &Options) -> u8 {
    // A number names a column by its place, and may well be a value.
    let wanted = options.text_column.as_ref().filter(|wanted| wanted.parse::<usize>().is_err());
    match (wanted, &*if cell.len() < 300 { folded(cell) } else { String::new() }) {
        (Some(wanted), name) => 2 * u8::from(folded(wanted) == name),
        (None, "text") => 2,
        (None, name) => u8::from(TEXT_NAMES.contains(&name)),
    }
}

/// Whether a line of a file with no telling name is a header that names the text's column.
pub(in crate::read) fn is_header(line: &str, options: &Options) -> bool {
    let cells = || line.split([',', ';', '\t']).map(|cell| cell.trim_matches('"'));
    let is_likely = cells().count() > 1 && cells().all(|cell| !cell.starts_with(' ') && cell.len() < 40);
    (is_likely || options.text_column.is_some()) && cells().any(|cell| names_text(cell, options) == 2)
}

/// The commonest value, and how often it occurs; of several, the largest.
pub(super) fn mode(values: impl Iterator<Item = usize>) -> (usize, usize) {
    let mut counts = BTreeMap::new();
    values.for_each(|value| *counts.entry(value).or_insert(0) += 1);
    counts.into_iter().max_by_key(|&(_, count)| count).unwrap_or_default()
}

/// The header's index. A title above it fills fewer cells than the rows below.
pub(super) fn find(rows: &[&Row], options: &Options) -> usize {
    let usual = mode(rows.iter().map(|row| row.filled())).0;
    let named = |least: u8| {
        let fits = |row: &&Row| {
            (row.filled() > 1 || usual == 1)
                && row.cells.iter().any(|cell| names_text(cell, options) >= least)
        };
        rows.iter().take(LATEST).position(fits)
    };
    let full = rows.iter().position(|row| 2 * row.filled() > usual).unwrap_or(0);
    // Further down, a likely name may just as well be a value.
    named(2)
        .filter(|&at| at <= full + 3 || usual == 1)
        .or(named(1).filter(|&at| at <= full + 1 && usual > 1))
        .unwrap_or(full)
}

/// Whether a row has a sentence or a number, which no header has, unless it just numbers its columns.
fn holds_values(cells: &[String]) -> bool {
    let is_prose = |cell: &str| {
        let words = cell.split_whitespace().count();
        !cell.ends_with(['?', ':'])
            && (words > 4 || cell.chars().count() > 60 || (words > 1 && cell.ends_with(['.', '!'])))
    };
    let is_number = |cell: &str| !cell.is_empty() && cell.bytes().all(|byte| byte.is_ascii_digit());
    let mut cells = cells.iter().map(|cell| cell.trim()).filter(|cell| !cell.is_empty());
    cells.clone().any(is_prose) || (cells.clone().next().is_some_and(is_number) && !cells.all(is_number))
}

/// The column with a given name, or number from 1.
fn named(names: &[String], wanted: &str) -> Option<usize> {
    let by_name = names
        .iter()
        .position(|name| name == wanted)
        .or_else(|| names.iter().position(|name| folded(name) == folded(wanted)));
    by_name.or(wanted
        .parse::<usize>()
        .ok()
        .filter(|number| (1..=names.len()).contains(number))
        .map(|number| number - 1))
}

fn the_only(mut columns: impl Iterator<Item = usize>) -> Option<usize> {
    columns.next().filter(|_| columns.next().is_none())
}

/// The column of phrases that holds twice as much text as any other; with a likely name, just as much is enough.
fn guess_text(rows: &[&Row], names: &[String], options: &Options) -> Option<usize> {
    let size = |column: usize| {
        rows.iter()
            .filter_map(|row| row.cells.get(column))
            .flat_map(|cell| cell.chars())
            .filter(|c| c.is_alphabetic())
            .count()
    };
    let mut sizes: Vec<(usize, usize)> = (0..names.len()).map(|column| (size(column), column)).collect();
    sizes.sort_unstable();
    let ((largest, column), next) = (sizes.pop()?, sizes.pop());
    let is_likely =
        the_only((0..names.len()).filter(|&at| names_text(&names[at], options) > 0)) == Some(column);
    let is_phrase =
        |cell: &String| cell.split_whitespace().count() > 2 || (cell.len() > 15 && !cell.is_ascii());
    let has_phrases = rows.iter().filter_map(|row| row.cells.get(column)).any(is_phrase);
    next.is_none_or(|(next, _)| is_likely || (has_phrases && largest > 2 * next)).then_some(column)
}

/// Fills in the columns from `rows`, of which the first may be a header. Returns the id's column too.
pub(super) fn columns(
    rows: &[&Row],
    shape: TableShape,
    options: &Options,
    notes: &mut Notes,
) -> Result<(TableShape, Option<usize>)> {
    let (first, is_name) = (rows[0], |cell: &String| names_text(cell, options) > 0);
    let has_header = first.cells.iter().any(is_name) || !holds_values(&first.cells);
    let mut names: Vec<String> =
        first.cells.iter().map(|cell| if has_header { cell.trim().into() } else { String::new() }).collect();
    // A sheet's row ends at its last filled cell, and a column may have no name.
    let widest = rows.iter().map(|row| row.cells.len()).max().filter(|_| shape.delimiter.is_none());
    names.resize(widest.unwrap_or(names.len()), String::new());
    let refuse = |problem: String, flag: &str| {
        let listed = Vec::from_iter(names.iter().take(30).map(|name| quoted(name))).join(", ");
        first.place.error(format!("{problem}; give {flag} a number from 1, or one of these names: {listed}"))
    };
    let given = |wanted: &Option<String>, flag: &str| {
        let find = |wanted: &str| {
            named(&names, wanted)
                .ok_or_else(|| refuse(format!("there is no column {}", quoted(wanted)), flag))
        };
        wanted.as_deref().map(find).transpose()
    };
    let sure = given(&options.text_column, "--text-column")?
        .or(the_only((0..names.len()).filter(|&at| folded(&names[at]) == "text")));
    let text = sure.or_else(|| guess_text(&rows[usize::from(has_header)..], &names, options));
    let text =
        text.ok_or_else(|| refuse("it is not obvious which column holds the text".into(), "--text-column"))?;
    if sure.is_none() {
        let column =
            if has_header { quoted(&names[text]) } else { format!("column {}, with no header", text + 1) };
        notes.add(
            "tables whose text column was guessed (--text-column overrides this)",
            first.place.clone(),
            column,
        );
    }
    if has_header && !first.cells.iter().any(is_name) {
        notes.add(
            "rows taken as a table's header, and so not as a document",
            first.place.clone(),
            quoted(&names.join(", ")),
        );
    }
    let has_word_id = |at: &usize| folded(&names[*at]).split([' ', '_', '-']).any(|word| word == "id");
    let id = given(&options.id_column, "--id-column")?
        .or_else(|| named(&names, "id"))
        .or_else(|| the_only((0..names.len()).filter(has_word_id)));
    let id = id.filter(|&id| id != text);

    let mut taken: HashSet<String> = ["id", "text", "entities"].map(String::from).into();
    let column = |(at, name): (usize, &String)| {
        let mut key = if name.is_empty() { format!("column {}", at + 1) } else { name.clone() };
        if id == Some(at) && folded(name) == "id" {
            key = "id".into();
        } else {
            while at != text && !taken.insert(key.clone()) {
                key = format!("{key} ({})", at + 1);
            }
        }
        TableColumn { name: name.clone(), key: (at != text).then_some(key) }
    };
    Ok((TableShape { columns: names.iter().enumerate().map(column).collect(), has_header, ..shape }, id))
}
