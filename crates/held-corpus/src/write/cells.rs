//! Rows of cells, as CSV or in a workbook. No cell can run as a formula.

use std::borrow::Cow;
use std::path::Path;

use rust_xlsxwriter::{Workbook, Worksheet, XlsxError};

use super::Format;
use crate::output::Output;
use crate::{Place, Result};

/// The most UTF-16 units in a cell of a workbook.
pub(super) const LONGEST_CELL: usize = 32_767;

pub(super) enum Cell<'a> {
    Text(Cow<'a, str>),
    Number(f64),
    Empty,
}

impl<'a> From<&'a str> for Cell<'a> {
    fn from(text: &'a str) -> Self {
        Self::Text(text.into())
    }
}

/// Whether a spreadsheet might run this cell of a CSV file. One that starts with the guard needs another, so
/// that guards can be taken off again.
fn needs_guard(cell: &str) -> bool {
    let core = cell.trim_start_matches('\'');
    let is_negative_number = core
        .strip_prefix('-')
        .is_some_and(|rest| !rest.is_empty() && rest.bytes().all(|byte| b"0123456789.,".contains(&byte)));
    core.starts_with(['\t', '\r'])
        || (core.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠'])
            && !is_negative_number)
}

/// Takes off the apostrophe that kept a cell from running as a formula.
pub(crate) fn unguard(cell: &mut String) {
    if cell.starts_with('\'') && needs_guard(cell) {
        cell.remove(0);
    }
}

pub(super) struct Cells {
    output: Output,
    place: Place,
    /// For CSV, what separates cells, and whether a byte order mark comes first, without which Excel misreads UTF-8.
    pub delimiter: char,
    pub has_mark: bool,
    sheet: Option<Worksheet>,
    rows: u32,
}

impl Cells {
    pub fn new(path: &Path, format: Format) -> Result<Self> {
        let (delimiter, sheet) =
            (if format == Format::Tsv { '\t' } else { ',' }, (format == Format::Excel).then(Worksheet::new));
        let place = Place { counts_rows: true, ..Place::file(path.display()) };
        Ok(Self {
            output: Output::named(path)?,
            place,
            delimiter,
            has_mark: path != Path::new("-"),
            sheet,
            rows: 0,
        })
    }

    pub fn is_workbook(&self) -> bool {
        self.sheet.is_some()
    }

    fn refused(&self, cause: &XlsxError) -> crate::Error {
        let limits = format!("Excel holds 1,048,576 rows, and {LONGEST_CELL} characters in a cell");
        self.place.at(self.rows.into()).error(format!("{limits} ({cause}); write CSV or JSON Lines instead"))
    }

    /// Returns how many cells got a guard.
    pub fn write(&mut self, cells: &[Cell], is_header: bool) -> Result<usize> {
        self.rows = self.rows.saturating_add(1);
        let Some(sheet) = &mut self.sheet else { return self.write_line(cells) };
        let (row, bold) = (self.rows - 1, rust_xlsxwriter::Format::new().set_bold());
        let written = cells.iter().zip(0..=u16::MAX).try_for_each(|(cell, column)| match cell {
            Cell::Text(text) if is_header => {
                sheet.set_freeze_panes(1, 0)?.write_string_with_format(row, column, &**text, &bold).map(drop)
            }
            Cell::Text(text) => sheet.write_string(row, column, &**text).map(drop),
            Cell::Number(number) => sheet.write_number(row, column, *number).map(drop),
            Cell::Empty => Ok(()),
        });
        written.map(|()| 0).map_err(|cause| self.refused(&cause))
    }

    /// Text is always quoted, so that a program that expects another delimiter finds fewer cells in it.
    fn write_line(&mut self, cells: &[Cell]) -> Result<usize> {
        let (mut line, mut guarded) =
            (String::from(if self.rows == 1 && self.has_mark { "\u{feff}" } else { "" }), 0);
        for (index, cell) in cells.iter().enumerate() {
            line.extend((index > 0).then_some(self.delimiter));
            match cell {
                Cell::Text(text)
                    if self.rows == 1
                        && !text.is_empty()
                        && text.chars().all(|c| c.is_alphanumeric() || c == '_') =>
                {
                    line += text
                }
                Cell::Text(text) => {
                    guarded += usize::from(needs_guard(text));
                    line.extend([
                        if needs_guard(text) { "\"'" } else { "\"" },
                        &text.replace('"', "\"\""),
                        "\"",
                    ]);
                }
                Cell::Number(number) => line += &number.to_string(),
                Cell::Empty => {}
            }
        }
        self.output.write((line + "\r\n").as_bytes()).map(|()| guarded)
    }

    pub fn flush(&mut self) -> Result<()> {
        self.output.flush()
    }

    pub fn finish(mut self) -> Result<()> {
        if let Some(sheet) = self.sheet.take() {
            let mut workbook = Workbook::new();
            workbook.push_worksheet(sheet);
            let bytes = workbook.save_to_buffer().map_err(|cause| self.refused(&cause))?;
            self.output.write(&bytes)?;
        }
        self.output.finish()
    }
}
