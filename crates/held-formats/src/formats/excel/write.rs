//! An Excel workbook, written a row at a time. Every text is stored as text.

use std::io::{self, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};

use held_core::error::scratch_error;
use held_core::output::Output;
use held_core::{Error, Place, Result};
use rust_xlsxwriter::{DocProperties, ExcelDateTime, Format, Workbook, Worksheet, XlsxError};

use crate::codec::{Destination, Encoder, Purpose};
use crate::formats::table::cell::{Cell, LONGEST_CELL};
use crate::formats::table::write::{Column, Medium, Table};

/// The most rows in a sheet.
const SHEET_ROWS: usize = 1_048_576;

/// A model's cells are pale yellow, and in italics for those who cannot see that.
const SUGGESTED: u32 = 0xFFF2CC;

/// A text in pieces that each fit a cell.
fn pieces(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let mut units = 0;
        let is_beyond = |c: char| {
            units += c.len_utf16();
            units > LONGEST_CELL
        };
        let end = if text.len() <= LONGEST_CELL { None } else { text.find(is_beyond) };
        let piece;
        (piece, text) = text.split_at(end.unwrap_or(text.len()));
        (!piece.is_empty()).then_some(piece)
    })
}

pub(super) fn create(destination: Box<dyn Destination>, purpose: Purpose) -> Result<Box<dyn Encoder>> {
    let output = destination.binary_file("--to excel", "a workbook")?;
    let mut book = Workbook::new();
    // With a fixed date, the same rows give the same bytes.
    let date = ExcelDateTime::from_ymd(2000, 1, 1).expect("that day existed");
    book.set_properties(&DocProperties::new().set_creation_datetime(&date));
    let place = Place::file(destination.path().display());
    Table::create(Sheets { output, book, place, columns: Vec::new(), has_header: false, rows: 0 }, purpose)
}

struct Sheets {
    output: Output,
    book: Workbook,
    place: Place,
    columns: Vec<Column>,
    has_header: bool,
    /// This counts the rows of the last sheet.
    rows: usize,
}

/// Where each column starts. The cells that its longest text goes on in have no name.
fn first_cells(columns: &[Column]) -> impl Iterator<Item = u16> {
    columns.iter().scan(0, |next, column| Some(std::mem::replace(next, *next + column.width) as u16))
}

impl Sheets {
    fn add_sheet(&mut self) -> Result<()> {
        self.rows = usize::from(self.has_header);
        attempt(&self.place, || {
            let sheet = self.book.add_worksheet_with_constant_memory()?;
            if self.has_header {
                sheet.set_freeze_panes(1, 0)?;
                let bold = Format::new().set_bold();
                for (column, first) in self.columns.iter().zip(first_cells(&self.columns)) {
                    sheet.write_string_with_format(0, first, &column.name, &bold)?;
                }
            }
            Ok(())
        })
    }
}

impl Medium for Sheets {
    const IS_TEXT: bool = false;

    fn width(text: &str) -> usize {
        pieces(text).count().max(1)
    }

    fn start(&mut self, columns: Vec<Column>, has_header: bool) -> Result<()> {
        self.columns = columns;
        self.has_header = has_header;
        self.add_sheet()
    }

    /// Begins another sheet unless the next `rows` fit this one, so that a document stays together.
    fn make_room(&mut self, rows: usize) -> Result<()> {
        let is_empty = self.rows == usize::from(self.has_header);
        if self.rows + rows > SHEET_ROWS && !is_empty { self.add_sheet() } else { Ok(()) }
    }

    fn write_row(&mut self, cells: &[Option<Cell>]) -> Result<()> {
        self.make_room(1)?;
        let row = self.rows as u32;
        self.rows += 1;
        let sheet = self.book.worksheets_mut().last_mut().expect("`start` adds one");
        attempt(&self.place, || {
            for (cell, first) in cells.iter().zip(first_cells(&self.columns)) {
                cell.iter().try_for_each(|cell| write_cell(sheet, row, first, cell))?;
            }
            Ok(())
        })
    }

    fn finish(mut self) -> Result<()> {
        let mut sink = Sink { output: self.output, failure: None };
        let saved = attempt(&self.place, || self.book.save_to_writer(&mut sink));
        sink.failure.map_or(saved, Err)?;
        sink.output.finish()
    }
}

/// Keeps the output's first failure, whose message the library would bury in its own.
struct Sink {
    output: Output,
    failure: Option<Error>,
}

impl Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.failure.is_none() {
            self.failure = self.output.write(bytes).err();
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn write_cell(sheet: &mut Worksheet, row: u32, column: u16, cell: &Cell) -> Result<(), XlsxError> {
    match cell {
        Cell::Number(number) => sheet.write_number(row, column, *number).map(drop),
        Cell::Text(text) => pieces(text)
            .zip(column..)
            .try_for_each(|(piece, column)| sheet.write_string(row, column, piece).map(drop)),
        Cell::Suggested(text) => {
            let marked = Format::new().set_background_color(SUGGESTED).set_italic();
            pieces(text).zip(column..).try_for_each(|(piece, column)| {
                sheet.write_string_with_format(row, column, piece, &marked).map(drop)
            })
        }
    }
}

/// The library keeps its rows in a scratch file, and panics if it cannot write there.
fn attempt(place: &Place, work: impl FnOnce() -> Result<(), XlsxError>) -> Result<()> {
    match catch_unwind(AssertUnwindSafe(work)) {
        Ok(Ok(())) => Ok(()),
        Ok(Err(XlsxError::IoError(cause) | XlsxError::TempFileError(_, cause))) => Err(scratch_error(cause)),
        Ok(Err(cause)) => {
            Err(place
                .error(format!("a workbook cannot hold this ({cause}); write CSV or JSON Lines instead")))
        }
        Err(_) => Err(scratch_error(io::ErrorKind::StorageFull.into())),
    }
}
