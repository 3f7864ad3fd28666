//! Finds a table's header, and tells it from a first document.

use held_core::document::folded;

use super::Row;
use crate::codec::{Options, mode};

/// Beside `text`, these names make a row a header, and a column the likely text.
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
pub(crate) const LATEST: usize = 30;

/// Returns 2 for the text column's sure name, and 1 for a likely one.
pub(crate) fn names_text(cell: &str, options: &Options) -> u8 {
    // A number names a column by its place, and may well be a value.
    let wanted = options.text_column.as_ref().filter(|wanted| wanted.parse::<usize>().is_err());
    match (wanted, &*if cell.len() < 300 { folded(cell) } else { String::new() }) {
        (Some(wanted), name) => 2 * u8::from(folded(wanted) == name),
        (None, "text") => 2,
        (None, name) => u8::from(TEXT_NAMES.contains(&name)),
    }
}

/// Whether a line of a file with no telling name is a header that names the text's column.
pub(crate) fn is_header(line: &str, options: &Options) -> bool {
    let cells = || line.split([',', ';', '\t']).map(|cell| cell.trim_matches('"'));
    let is_likely = cells().count() > 1 && cells().all(|cell| !cell.starts_with(' ') && cell.len() < 40);
    (is_likely || options.text_column.is_some()) && cells().any(|cell| names_text(cell, options) == 2)
}

/// The header's index. A title above it fills fewer cells than the rows below.
pub(super) fn find(rows: &[&Row], options: &Options) -> usize {
    let usual = mode(rows.iter().map(|row| row.filled())).0;
    let named = |least: u8| {
        let fits = |row: &&Row| {
            (row.filled() > 1 || usual == 1)
                && !row.cells.iter().any(|cell| is_sentence(cell))
                && row.cells.iter().any(|cell| names_text(cell, options) >= least)
        };
        rows.iter().take(LATEST).position(fits)
    };
    let full = rows.iter().position(|row| 2 * row.filled() > usual).unwrap_or(0);
    // Further down, a likely name may just as well be a value.
    named(2)
        .filter(|&at| at <= full + 3 || usual == 1)
        .or(named(1).filter(|&at| at <= full + 1 && usual > 1 && !resembles(rows[at], &rows[at + 1..])))
        .unwrap_or(full)
}

/// The index of the first row that has a column of `--names`.
pub(super) fn of_register(rows: &[&Row], options: &Options) -> Option<usize> {
    let names = Vec::from_iter(
        options.name_columns().filter(|name| name.parse::<usize>().is_err()).map(|name| folded(name)),
    );
    let has_name = |row: &&Row| {
        row.filled() > 1 && row.cells.iter().any(|cell| cell.len() < 300 && names.contains(&folded(cell)))
    };
    rows.iter().take(LATEST).position(has_name)
}

/// No column is called so, though a questionnaire's may have a long name.
fn is_sentence(cell: &str) -> bool {
    let cell = cell.trim();
    let words = cell.split_whitespace().count();
    !cell.ends_with(['?', ':']) && (cell.chars().count() > 100 || (words > 4 && cell.ends_with(['.', '!'])))
}

pub(super) fn is_prose(cell: &str) -> bool {
    let words = cell.split_whitespace().count();
    !cell.ends_with(['?', ':'])
        && (words > 4 || cell.chars().count() > 60 || (words > 1 && cell.ends_with(['.', '!'])))
}

pub(super) fn has_word_id(name: &str) -> bool {
    folded(name).split([' ', '_', '-']).any(|word| word == "id")
}

/// Whether a cell of `row` has the value of one below it, or the same pattern of digits: `A-1` above `A-27`.
fn resembles(row: &Row, below: &[&Row]) -> bool {
    let pattern = |cell: &str| {
        let mut pattern: Vec<char> =
            cell.chars().take(100).map(|c| if c.is_numeric() { '0' } else { c }).collect();
        pattern.dedup();
        pattern
    };
    // pandas numbers the columns that have no name.
    let is_numbering =
        row.cells.len() > 1 && (0..row.cells.len()).all(|at| row.cell(at).chars().all(char::is_numeric));
    let mut others = below.iter().filter(|other| !other.repeats(&row.cells));
    let filled = (0..row.cells.len()).filter(|&at| !row.cell(at).is_empty());
    let patterns = Vec::from_iter(filled.map(|at| (at, pattern(row.cell(at)))));
    !is_numbering && others.any(|other| patterns.iter().any(|(at, own)| *own == pattern(other.cell(*at))))
}

/// Whether `first` names the columns, of which `text` holds the documents. A document that passed for a header would
/// be lost, and in a redacted table it could be read.
pub(super) fn is_above(first: &Row, below: &[&Row], text: usize, options: &Options) -> bool {
    let name = first.cell(text);
    let mut wanted = options
        .named_columns
        .iter()
        .chain(options.name_columns())
        .chain(&options.id_column)
        .chain(&options.text_column);
    let is_named = wanted.any(|wanted| {
        wanted.parse::<usize>().is_err() && first.cells.iter().any(|cell| folded(cell) == folded(wanted))
    });
    let has_id = (0..first.cells.len())
        .any(|at| at != text && has_word_id(first.cell(at)) && !first.cell(at).contains(char::is_numeric));
    if is_named {
        return true;
    } else if first.cells.iter().any(|cell| is_sentence(cell)) || is_prose(name) {
        return false;
    } else if names_text(name, options) == 2 || (has_id && names_text(name, options) == 1) {
        return true;
    } else if resembles(first, below) {
        return false;
    }
    let words = |row: &Row| row.cell(text).split_whitespace().count();
    let mut lengths: Vec<usize> = below.iter().map(|row| words(row)).filter(|&words| words > 0).collect();
    lengths.sort_unstable();
    let usual_words = lengths.get(lengths.len() / 2).copied().unwrap_or(0);
    let is_plain_word = name.chars().all(|c| c.is_lowercase() || c.is_numeric() || c == '_');
    let has_numbers_below = |at: usize| {
        !first.cell(at).contains(char::is_numeric)
            && !below.is_empty()
            && below.iter().all(|row| row.cell(at).contains(char::is_numeric))
    };
    let is_numbered = (0..first.cells.len()).any(|at| at != text && has_numbers_below(at));
    let is_sure =
        has_id || names_text(name, options) == 1 || is_plain_word || (words(first) == 1 && is_numbered);
    let is_likely = is_numbered || (words(first) == 1 && usual_words > 1) || usual_words >= 3 * words(first);
    is_sure || (is_likely && !options.is_for_sharing)
}
