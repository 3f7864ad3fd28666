//! What CSV and workbooks share. A table has a document in each row, or a token, or, as we write it, an entity.

pub(super) mod cell;
mod columns;
mod entities;
pub(crate) mod header;
mod rows;
mod texts;
mod tokens;
pub(super) mod write;

pub(crate) use rows::GROUP_COLUMNS;

use std::collections::VecDeque;

use held_core::document::TableShape;
use held_core::error::{is_bad_record, quoted};
use held_core::{Notes, Place, Result};

use crate::codec::{Input, Parser};
use cell::is_full_cell;

/// The rows that decide where the header is, and which column holds the text.
const SAMPLE_ROWS: usize = 200;

pub(super) struct Row {
    pub place: Place,
    pub cells: Vec<String>,
    /// The columns that hold a formula which no spreadsheet has worked out.
    pub uncalculated: Vec<usize>,
}

impl Row {
    pub fn new(place: Place, cells: Vec<String>) -> Self {
        Self { place, cells, uncalculated: Vec::new() }
    }

    pub fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.trim().is_empty()).count() + self.uncalculated.len()
    }

    fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", |cell| cell.trim())
    }

    /// A text that is too long for one cell of a workbook goes on in the columns with no name after it.
    fn join_long_cells(&mut self, names: &[String]) {
        for at in (1..self.cells.len()).rev() {
            if names.get(at).is_none_or(String::is_empty) && is_full_cell(&self.cells[at - 1]) {
                let rest = std::mem::take(&mut self.cells[at]);
                self.cells[at - 1] += &rest;
            }
        }
    }

    /// Tables that were joined end to end have their header again, perhaps after a byte order mark.
    fn repeats(&self, names: &[String]) -> bool {
        let name = |at: usize| self.cell(at).trim_start_matches('\u{feff}').trim_matches('"');
        self.filled() > 1 && names.iter().enumerate().all(|(at, own)| name(at) == own.trim())
    }
}

/// A source of rows. After a bad one it can go on.
pub(super) trait RowSource: Send {
    fn next(&mut self, notes: &mut Notes) -> Result<Option<Row>>;
}

/// The rows that are not empty, with a look ahead.
struct RowReader {
    source: Box<dyn RowSource>,
    ahead: VecDeque<Result<Row>>,
    /// The header is empty until it is found, and if there is none.
    header: Vec<String>,
}

impl RowReader {
    fn read(&mut self, notes: &mut Notes) -> Result<Option<Row>> {
        loop {
            match self.source.next(notes)? {
                Some(row) if row.filled() == 0 => {}
                other => return Ok(other),
            }
        }
    }

    fn next(&mut self, notes: &mut Notes) -> Result<Option<Row>> {
        while let Some(mut row) =
            self.ahead.pop_front().map_or_else(|| self.read(notes), |row| row.map(Some))?
        {
            if self.header.is_empty() || !row.repeats(&self.header) {
                row.join_long_cells(&self.header);
                return Ok(Some(row));
            }
            notes.add("rows that repeat the header, left out", row.place, quoted(&row.cells.join(" ")));
        }
        Ok(None)
    }

    /// Takes the header, and the titles above it.
    fn take_header(&mut self, at: usize, notes: &mut Notes) {
        for title in self.ahead.drain(..at).flatten() {
            notes.add("rows above the header, left out", title.place, quoted(title.cells.join(" ").trim()));
        }
        self.header = self.ahead.pop_front().and_then(Result::ok).map(|row| row.cells).unwrap_or_default();
    }
}

pub(super) struct Table {
    pub parser: Box<dyn Parser>,
    /// The header of the text's column, by which further sheets are known.
    pub text_name: Option<String>,
}

/// `shape` has all but the columns.
pub(super) fn open(source: Box<dyn RowSource>, shape: TableShape, input: &mut Input) -> Result<Table> {
    let Input { options, notes, dialects, .. } = input;
    let mut rows = RowReader { source, ahead: VecDeque::new(), header: Vec::new() };
    while rows.ahead.len() < SAMPLE_ROWS {
        match rows.read(notes).transpose() {
            Some(Err(error)) if !is_bad_record(&error) => return Err(error),
            Some(row) => rows.ahead.push_back(row),
            None => break,
        }
    }
    let leading: Vec<&Row> = rows.ahead.iter().map_while(|row| row.as_ref().ok()).collect();
    let of_register = header::of_register(&leading, options);
    if leading.is_empty() {
        // With no header, nothing after a bad first row can be read either.
        let failure = rows.ahead.pop_front().and_then(Result::err);
        return failure.map_or(Ok(Table { parser: Box::new(None), text_name: None }), Err);
    } else if of_register.is_none() && tokens::has_tokens(&leading, options)? {
        return tokens::open(rows, notes);
    }
    let at = of_register.unwrap_or_else(|| header::find(&leading, options));
    let sample: Vec<&Row> = rows.ahead.iter().flatten().skip(at).collect();
    if let Some(layout) = entities::Layout::of(&sample, options)? {
        rows.take_header(at, notes);
        let parser = Box::new(entities::Entities::new(rows, layout, shape.delimiter.is_some()));
        return Ok(Table { parser, text_name: Some(rows::DOCUMENT_TEXT.into()) });
    }
    let columns = columns::choose(&sample, shape, options, notes)?;
    let text = columns.shape.columns.iter().find(|column| column.key.is_none() && columns.shape.has_header);
    let id = columns.shape.id_column.map(|at| &columns.shape.columns[at]).filter(|_| options.texts.is_some());
    let text_name = text.or(id).map(|column| column.name.clone());
    if columns.shape.has_header {
        rows.take_header(at, notes);
    }
    Ok(Table { parser: Box::new(texts::Texts::new(rows, columns, options, dialects)), text_name })
}
