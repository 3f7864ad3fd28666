//! Finds the columns that hold a table's text, its id and its entities.

use std::collections::HashSet;

use held_core::document::{TableColumn, TableShape, column_named, folded};
use held_core::error::quoted;
use held_core::rows::{CHECK, SCORE};
use held_core::{Notes, Result};

use super::Row;
use super::header::{has_word_id, is_above, is_prose, names_text};
use crate::codec::{Options, Wanted};

pub(super) struct Chosen {
    pub shape: TableShape,
    /// These columns hold lists of entities as JSON.
    pub entity_columns: Vec<usize>,
}

fn the_only(mut columns: impl Iterator<Item = usize>) -> Option<usize> {
    columns.next().filter(|_| columns.next().is_none())
}

/// Whether a cell is like `[{"start": 0, "end": 3, "labels": ["PER"]}]` or `[[0, 3, "PER"]]`, with any quotes.
fn lists_entities(cell: &str) -> bool {
    let opening: String = cell.chars().filter(|c| !c.is_whitespace()).take(60).collect();
    let Some(first) = opening.strip_prefix("[[").or(opening.strip_prefix("[(")) else {
        return opening.starts_with("[{") && ["start", "end", "label"].iter().all(|key| cell.contains(key));
    };
    matches!(Vec::from_iter(first.split(','))[..], [start, end, label, ..]
        if start.parse::<u32>().is_ok() && end.parse::<u32>().is_ok() && label.starts_with(['"', '\'']))
}

/// The columns with entities. What pandas writes for a list is Python, and is refused.
fn entity_columns(rows: &[&Row], width: usize, options: &Options) -> Result<Vec<usize>> {
    let lists_tags = |cell: &str| cell.starts_with('[') && (cell.contains("'O'") || cell.contains("\"O\""));
    let is_python = |cell: &str| lists_entities(cell) && !cell.contains('"');
    let unreadable = rows.iter().find(|row| {
        row.cells.iter().any(|cell| lists_tags(cell) && !lists_entities(cell) || is_python(cell))
    });
    if let Some(row) = unreadable.filter(|_| options.wanted == Wanted::Gold) {
        return Err(row.place.error(
            "a cell holds its labels as a list that held cannot read from a table; save the table as JSON Lines, in \
             pandas with to_json(path, orient=\"records\", lines=True)",
        ));
    }
    let is_json = |cell: &str| lists_entities(cell) && !is_python(cell);
    Ok((0..width).filter(|&column| rows.iter().any(|row| is_json(row.cell(column)))).collect())
}

/// The column of phrases that holds twice as much text as any other; with a likely name, just as much is enough.
fn guess_text(rows: &[&Row], names: &[String], excluded: &[usize], options: &Options) -> Option<usize> {
    let size = |column: usize| {
        rows.iter().flat_map(|row| row.cell(column).chars()).filter(|c| c.is_alphabetic()).count()
    };
    let candidates = (0..names.len()).filter(|column| !excluded.contains(column));
    let mut sizes: Vec<(usize, usize)> = candidates.map(|column| (size(column), column)).collect();
    sizes.sort_unstable();
    let (largest, column) = sizes.pop()?;
    let next = sizes.pop();
    let is_likely =
        the_only((0..names.len()).filter(|&at| names_text(&names[at], options) > 0)) == Some(column);
    let is_phrase = |cell: &str| {
        cell.split_whitespace().count() > 2 || is_prose(cell) || (cell.len() > 15 && !cell.is_ascii())
    };
    let has_phrases = rows.iter().any(|row| is_phrase(row.cell(column)));
    next.is_none_or(|(next, _)| is_likely || (has_phrases && largest > 2 * next)).then_some(column)
}

fn note_guesses(
    first: &Row,
    names: &[String],
    text: Option<usize>,
    has_header: bool,
    options: &Options,
    notes: &mut Notes,
) {
    if has_header && options.register.is_none() && !names.iter().any(|name| names_text(name, options) > 0) {
        let kind = "rows taken as a table's header, and so not as a document";
        notes.add(kind, first.place.clone(), quoted(&names.join(", ")));
    }
    if let Some(text) = text {
        let column =
            if has_header { quoted(&names[text]) } else { format!("column {}, with no header", text + 1) };
        let kind = "tables whose text column was guessed (--text-column overrides this)";
        notes.add(kind, first.place.clone(), column);
    }
}

/// Fills in the columns from `rows`, of which the first may be a header.
pub(super) fn choose(
    rows: &[&Row],
    shape: TableShape,
    options: &Options,
    notes: &mut Notes,
) -> Result<Chosen> {
    let first = rows[0];
    let below = &rows[1..];
    let mut names: Vec<String> = first.cells.iter().map(|cell| cell.trim().into()).collect();
    // A sheet's row ends at its last filled cell, and a column may have no name.
    let width_of = |row: &&Row| row.cells.len().max(row.uncalculated.last().map_or(0, |at| at + 1));
    let widest = rows.iter().map(width_of).max().filter(|_| shape.delimiter.is_none());
    names.resize(widest.unwrap_or(names.len()), String::new());
    let entity_columns = entity_columns(rows, names.len(), options)?;

    let refuse = |names: &[String], problem: String, flag: &str| {
        let listed = Vec::from_iter(names.iter().take(30).map(|name| quoted(name))).join(", ");
        first.place.error(format!("{problem}; give {flag} a number from 1, or one of these names: {listed}"))
    };
    let given = |names: &[String], wanted: &Option<String>, flag: &str| {
        let missing = |wanted| refuse(names, format!("there is no column {}", quoted(wanted)), flag);
        wanted
            .as_deref()
            .map(|wanted| {
                column_named(names.iter().map(String::as_str), wanted).ok_or_else(|| missing(wanted))
            })
            .transpose()
    };
    let given_id = given(&names, &options.id_column, "--id-column")?;
    let (text, has_header) = match &options.texts {
        Some(folder) => (None, !first.cells.iter().any(|cell| folder.has(cell))),
        None => {
            let called_text = the_only((0..names.len()).filter(|&at| folded(&names[at]) == "text"));
            let sure = given(&names, &options.text_column, "--text-column")?
                .or(called_text.filter(|&at| is_above(first, below, at, options)));
            // Typed names are no text, nor are the reasons to check them.
            let named = |name: &str| column_named(names.iter().map(String::as_str), name);
            let of_register = options.name_columns().map(String::as_str).chain(named(SCORE).map(|_| CHECK));
            let excluded =
                Vec::from_iter(of_register.filter_map(named).chain(entity_columns.iter().copied()));
            let text = sure.or_else(|| {
                guess_text(if below.is_empty() { rows } else { below }, &names, &excluded, options)
            });
            let remedy = if options.register.is_some() {
                " (--texts names a folder with a file for each row)"
            } else {
                ""
            };
            let text = text.ok_or_else(|| {
                refuse(
                    &names,
                    format!("it is not obvious which column holds the text{remedy}"),
                    "--text-column",
                )
            })?;
            let has_header = is_above(first, below, text, options);
            note_guesses(first, &names, sure.is_none().then_some(text), has_header, options, notes);
            (Some(text), has_header)
        }
    };
    if !has_header {
        names.iter_mut().for_each(String::clear);
    }
    let naming_files = options.texts.as_ref().and_then(|folder| {
        let files = |at: usize| {
            rows.iter().map(|row| row.cell(at)).filter(|cell| folder.has(cell)).collect::<HashSet<_>>().len()
        };
        let is_called_id = |at: usize| folded(&names[at]) == "id";
        (0..names.len()).rev().max_by_key(|&at| (files(at), is_called_id(at))).filter(|&at| files(at) > 0)
    });
    let id_column = given_id
        .or(naming_files)
        .or_else(|| column_named(names.iter().map(String::as_str), "id"))
        .or_else(|| the_only((0..names.len()).filter(|&at| has_word_id(&names[at]))))
        .filter(|&id| Some(id) != text);
    if id_column.is_none() && text.is_none() {
        return Err(refuse(&names, "no column names a file of --texts".into(), "--id-column"));
    }

    let mut taken: HashSet<String> = ["id", "text"].map(String::from).into();
    taken.extend(entity_columns.is_empty().then(|| "entities".into()));
    let column = |(at, name): (usize, &String)| {
        let mut key = if name.is_empty() { format!("column {}", at + 1) } else { name.clone() };
        if id_column == Some(at) && folded(name) == "id" {
            key = "id".into();
        } else {
            while Some(at) != text && !taken.insert(key.clone()) {
                key = format!("{key} ({})", at + 1);
            }
        }
        TableColumn { name: name.clone(), key: (Some(at) != text).then_some(key) }
    };
    let columns = names.iter().enumerate().map(column).collect();
    Ok(Chosen { shape: TableShape { columns, has_header, id_column, ..shape }, entity_columns })
}
