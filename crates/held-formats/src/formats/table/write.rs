//! Tables, whose columns are those of all documents together. Rows wait in a scratch file until these are known.

use std::hash::{Hash, Hasher};

use held_core::document::{TableShape, place_of};
use held_core::limits::COLUMNS;
use held_core::{Document, Notes, Result};
use indexmap::{Equivalent, IndexMap};
use serde::{Deserialize, Serialize};

use super::cell::{Cell, needs_guard};
use super::rows::{Field, Row, Section, entity_rows, group_row, group_rows, summary_row, text_row};
use crate::codec::{Encoder, Purpose, Spool, keys_came_late};

#[derive(PartialEq, Eq, Hash)]
struct ColumnKey(Section, Option<String>);

impl Hash for Field<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.section, self.key).hash(state);
    }
}

impl Equivalent<ColumnKey> for Field<'_> {
    fn equivalent(&self, ColumnKey(section, key): &ColumnKey) -> bool {
        self.section == *section && self.key == key.as_deref()
    }
}

#[derive(Clone)]
pub(crate) struct Column {
    pub name: String,
    /// Its longest text fills this many cells.
    pub width: usize,
}

/// The columns so far, numbered as they came.
#[derive(Default)]
struct Columns {
    all: IndexMap<ColumnKey, Column>,
    width: usize,
}

impl Columns {
    fn number(&mut self, field: &Field, width: usize) -> usize {
        let number = self.all.get_index_of(field).unwrap_or_else(|| {
            let column = Column { name: format!("{}{}", field.prefix, field.name), width: 0 };
            self.all.insert_full(ColumnKey(field.section, field.key.map(str::to_owned)), column).0
        });
        let column = &mut self.all[number];
        self.width += width.saturating_sub(column.width);
        column.width = column.width.max(width);
        number
    }

    /// Returns the columns' numbers from left to right.
    fn order(&self) -> Vec<usize> {
        let mut order = Vec::from_iter(self.all.keys().map(|key| key.0).zip(0..));
        order.sort();
        order.into_iter().map(|(_, number)| number).collect()
    }

    fn ordered(&self, order: &[usize]) -> Vec<Column> {
        order.iter().map(|&number| self.all[number].clone()).collect()
    }
}

#[derive(Serialize, Deserialize)]
struct WaitingRow {
    /// The rows of its document, from this one on.
    rows_left: usize,
    /// Each cell comes with the number of its column.
    cells: Vec<(usize, Cell)>,
}

impl WaitingRow {
    fn into_cells(self, order: &[usize]) -> Vec<Option<Cell>> {
        let mut by_number = vec![None; order.len()];
        self.cells.into_iter().for_each(|(number, cell)| by_number[number] = Some(cell));
        order.iter().map(|&number| by_number[number].take()).collect()
    }
}

/// A kind of file that holds a table.
pub(crate) trait Medium: 'static {
    /// In a text file a row can be written at once, and a cell could run as a formula.
    const IS_TEXT: bool;

    /// How many cells a text fills.
    fn width(_text: &str) -> usize {
        1
    }

    /// Takes on the style of the table that the text came from.
    fn follow_style(&mut self, _shape: &TableShape) {}

    fn start(&mut self, columns: Vec<Column>, has_header: bool) -> Result<()>;

    /// Hears that the next rows belong to one document.
    fn make_room(&mut self, _rows: usize) -> Result<()> {
        Ok(())
    }

    fn write_row(&mut self, cells: &[Option<Cell>]) -> Result<()>;

    fn flush(&mut self) -> Result<()> {
        Ok(())
    }

    fn finish(self) -> Result<()>;
}

pub(crate) struct Table<M> {
    medium: M,
    purpose: Purpose,
    columns: Columns,
    has_header: bool,
    /// This is `None` where each row is written at once.
    waiting: Option<Spool<WaitingRow>>,
    rows: usize,
}

impl<M: Medium> Table<M> {
    pub fn create(medium: M, purpose: Purpose) -> Result<Box<dyn Encoder>> {
        let waiting = Some(Spool::new()?);
        Ok(Box::new(Self {
            medium,
            purpose,
            columns: Columns::default(),
            has_header: false,
            waiting,
            rows: 0,
        }))
    }

    fn add(&mut self, row: Row, rows_left: usize, document: &Document) -> Result<()> {
        let known = self.columns.all.len();
        let mut cells = Vec::with_capacity(row.len());
        for (field, cell) in row {
            let width = cell.as_ref().and_then(Cell::text).map_or(1, M::width);
            let number = self.columns.number(&field, width);
            if self.columns.width > COLUMNS {
                return Err(place_of(document, 0).error(format!(
                    "with this document's keys the table has more than the limit of {COLUMNS} columns; write JSON Lines instead"
                )));
            }
            cells.extend(cell.map(|cell| (number, cell)));
        }
        let row = WaitingRow { rows_left, cells };
        self.rows += 1;
        if let Some(waiting) = &mut self.waiting {
            return waiting.push(&row);
        }
        let order = self.columns.order();
        if self.rows > 1 && order.len() > known {
            return Err(keys_came_late(document));
        } else if self.rows == 1 {
            self.medium.start(self.columns.ordered(&order), self.has_header)?;
        }
        self.medium.write_row(&row.into_cells(&order))
    }

    fn add_all<'a>(
        &mut self,
        rows: impl ExactSizeIterator<Item = Row<'a>>,
        document: &Document,
    ) -> Result<()> {
        (1..=rows.len()).rev().zip(rows).try_for_each(|(left, row)| self.add(row, left, document))
    }

    /// A table of no documents still has its header.
    fn add_usual_columns(&mut self) {
        let empty = Document::new("");
        let row = match self.purpose {
            Purpose::Text | Purpose::Documents => Some(text_row(&empty)),
            Purpose::Groups => Some(group_row(Default::default())),
            Purpose::Labels | Purpose::Predictions => entity_rows(&empty, 0).next(),
        };
        for (field, _) in row.into_iter().flatten() {
            self.columns.number(&field, 1);
        }
        self.has_header = true;
    }
}

impl<M: Medium> Encoder for Table<M> {
    fn write(&mut self, document: &Document, number: usize, notes: &mut Notes) -> Result<()> {
        let shape = document.table.as_ref().filter(|_| self.purpose.keeps_rows());
        self.has_header |= self.purpose != Purpose::Text || shape.is_none_or(|shape| shape.has_header);
        if let Some(shape) = shape.filter(|_| self.rows == 0) {
            self.medium.follow_style(shape);
        }
        match self.purpose {
            Purpose::Labels | Purpose::Predictions => {
                return self.add_all(entity_rows(document, number), document);
            }
            Purpose::Groups => return self.add_all(group_rows(document, number), document),
            Purpose::Text | Purpose::Documents => {}
        }
        let row = if self.purpose == Purpose::Documents { summary_row(document) } else { text_row(document) };
        let could_run =
            row.iter().any(|(_, cell)| cell.as_ref().and_then(Cell::text).is_some_and(needs_guard));
        if could_run && M::IS_TEXT {
            let kind = "rows with a cell that could run as a formula, which now starts with an apostrophe";
            notes.add(kind, place_of(document, 0), format_args!("document {number}"));
        }
        self.add(row, 1, document)
    }

    fn answer_at_once(&mut self) {
        self.waiting.take_if(|_| M::IS_TEXT);
    }

    fn flush(&mut self) -> Result<()> {
        self.medium.flush()
    }

    fn finish(mut self: Box<Self>) -> Result<()> {
        if self.rows == 0 {
            self.add_usual_columns();
        }
        let order = self.columns.order();
        if self.waiting.is_some() || self.rows == 0 {
            self.medium.start(self.columns.ordered(&order), self.has_header)?;
        }
        let mut starts_document = true;
        for row in self.waiting.map(Spool::into_records).transpose()?.into_iter().flatten() {
            let row = row?;
            if starts_document {
                self.medium.make_room(row.rows_left)?;
            }
            starts_document = row.rows_left == 1;
            self.medium.write_row(&row.into_cells(&order))?;
        }
        self.medium.finish()
    }
}
