//! Excel workbooks. A cell is read as the text that it shows, or nearly; a formula as its last result.

use std::io::Cursor;
use std::path::Path;

use calamine::{DataRef, Reader, SheetVisible, Xls, Xlsx};

use super::super::Options;
use super::super::bytes::Bytes;
use super::super::bytes::zip::{Members, budget, read_whole, too_large, unpack};
use super::super::draft::Parser;
use super::header::{LATEST, names_text};
use super::{Cells, Row};
use crate::document::TableShape;
use crate::error::{counted, quoted};
use crate::limits::COLUMNS;
use crate::{Notes, Place, Result};

pub(in crate::read) fn may_be_workbook(start: &[u8]) -> bool {
    start.starts_with(b"PK\x03\x04") || start.starts_with(b"\xd0\xcf\x11\xe0")
}

pub(in crate::read) fn is_office_file(members: &Members) -> bool {
    ["[Content_Types].xml", "mimetype"].iter().any(|name| members.contains_key(Path::new(name)))
}

/// One sheet's rows, in bounded memory: a shared string or a far cell can cost far more than its bytes in the file.
struct Sheet {
    place: Place,
    rows: Vec<Row>,
    bytes_left: u64,
}

impl Cells for std::vec::IntoIter<Row> {
    fn next(&mut self, _: &mut Notes) -> Result<Option<Row>> {
        Ok(Iterator::next(self))
    }
}

impl Sheet {
    fn add(&mut self, (row, column): (u32, u32), text: String) -> Result<()> {
        let (line, column) = (u64::from(row) + 1, column as usize);
        if text.is_empty() {
            return Ok(());
        } else if self.rows.last().is_none_or(|last| last.place.line != line) {
            self.rows.push(Row { place: self.place.at(line), cells: Vec::new() });
        }
        let cells = &mut self.rows.last_mut().expect("pushed above").cells;
        let cost = text.len() + (column + 1).saturating_sub(cells.len()) * size_of::<String>();
        let left = self.bytes_left.checked_sub(cost as u64).filter(|_| column < COLUMNS);
        self.bytes_left = left.ok_or_else(|| too_large(&self.place))?;
        cells.resize(cells.len().max(column + 1), String::new());
        cells[column] = text;
        Ok(())
    }
}

/// A number with the format `0000` keeps its zeros.
fn shown(value: &DataRef, format: &str) -> String {
    let digits = if format.bytes().all(|byte| byte == b'0') { format.len().min(40) } else { 0 };
    match value {
        DataRef::Empty => String::new(),
        DataRef::SharedString(text) => (*text).to_owned(),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => text.clone(),
        DataRef::Int(number) => format!("{number:0digits$}"),
        DataRef::Float(number) => format!("{number:0digits$}"),
        DataRef::Bool(value) => value.to_string().to_uppercase(),
        DataRef::Error(error) => error.to_string(),
        DataRef::DateTime(time) if time.is_duration() || !(0.0..3e6).contains(&time.as_f64()) => {
            time.as_f64().to_string()
        }
        DataRef::DateTime(time) => {
            let (year, month, day, hour, minute, second, _) = time.to_ymd_hms_milli();
            let (date, clock) =
                (format!("{year:04}-{month:02}-{day:02}"), format!("{hour:02}:{minute:02}:{second:02}"));
            match time.as_f64() {
                ..1.0 => clock,
                days if days.fract() == 0.0 => date,
                _ => format!("{date} {clock}"),
            }
        }
    }
}

enum Workbook<'a> {
    New(Box<Xlsx<Cursor<&'a [u8]>>>),
    Old(Box<Xls<Cursor<&'a [u8]>>>),
}

fn unreadable(place: &Place, cause: impl std::fmt::Display) -> crate::Error {
    let cause: String = cause.to_string().chars().take(200).collect();
    place.bad_record(format!("this Office file or zip archive is no Excel workbook that can be read ({cause}); save it as .xlsx, CSV or plain text"))
}

impl Workbook<'_> {
    fn read(&mut self, name: &str, sheet: &mut Sheet) -> Result<()> {
        let place = sheet.place.clone();
        match self {
            Self::New(book) => {
                let mut cells =
                    book.worksheet_cells_reader(name).map_err(|cause| unreadable(&place, cause))?;
                while let Some((cell, style)) =
                    cells.next_cell_with_style_id().map_err(|cause| unreadable(&place, cause))?
                {
                    let format = cells.styles().get(style).and_then(|style| style.number_format.as_ref());
                    sheet.add(
                        cell.get_position(),
                        shown(cell.get_value(), format.map_or("", |format| &format.format_code)),
                    )?;
                }
            }
            Self::Old(book) => {
                let range = book.worksheet_range(name).map_err(|cause| unreadable(&place, cause))?;
                let (top, left) = range.start().unwrap_or_default();
                for (row, column, value) in range.used_cells() {
                    let text = if let calamine::Data::DateTime(time) = value {
                        shown(&DataRef::DateTime(*time), "")
                    } else {
                        value.to_string()
                    };
                    sheet.add((top + row as u32, left + column as u32), text)?;
                }
            }
        }
        Ok(())
    }
}

/// The sheet that was asked for, or else the first visible one with a `text` column, or else the fullest.
fn rows(packed: &[u8], place: &Place, options: &Options, notes: &mut Notes) -> Result<Vec<Row>> {
    let (sheets, mut book) = if packed.starts_with(b"PK") {
        // This checks the sizes, which the workbook's own reader trusts.
        unpack(packed, place)?;
        let book = Xlsx::new(Cursor::new(packed)).map_err(|cause| unreadable(place, cause))?;
        (book.sheets_metadata().to_vec(), Workbook::New(book.into()))
    } else {
        let book = Xls::new(Cursor::new(packed)).map_err(|cause| unreadable(place, cause))?;
        (book.sheets_metadata().to_vec(), Workbook::Old(book.into()))
    };
    let is_wanted = |sheet: &&calamine::Sheet| match &options.sheet {
        Some(name) => sheet.name.to_lowercase() == name.to_lowercase(),
        None => sheet.visible == SheetVisible::Visible && sheet.typ == calamine::SheetType::WorkSheet,
    };
    let (mut filled, mut bytes_left) = (Vec::new(), budget(packed));
    for calamine::Sheet { name, .. } in sheets.iter().filter(is_wanted) {
        let named = Place { counts_rows: true, ..Place::file(format!("{place}, sheet {}", quoted(name))) };
        let mut sheet = Sheet { place: named, rows: Vec::new(), bytes_left };
        book.read(name, &mut sheet)?;
        let size = std::mem::replace(&mut bytes_left, sheet.bytes_left) - sheet.bytes_left;
        let has_text = sheet
            .rows
            .iter()
            .take(LATEST)
            .flat_map(|row| &row.cells)
            .any(|cell| names_text(cell, options) == 2);
        filled.extend((!sheet.rows.is_empty()).then_some((if has_text { u64::MAX } else { size }, sheet)));
    }
    filled.sort_by_key(|&(rank, _)| std::cmp::Reverse(rank));
    let mut filled = filled.into_iter().map(|(_, sheet)| sheet);
    if let Some(chosen) = filled.next() {
        for other in filled {
            notes.add(
                "further sheets, left out (--sheet chooses one)",
                other.place,
                counted(other.rows.len(), "row"),
            );
        }
        return Ok(chosen.rows);
    }
    let names = Vec::from_iter(sheets.iter().take(30).map(|sheet| quoted(&sheet.name))).join(", ");
    Err(place.error(format!("the sheet is missing or empty; give --sheet one of these: {names}")))
}

pub(in crate::read) fn open(
    bytes: Bytes,
    place: &Place,
    options: &Options,
    notes: &mut Notes,
) -> Result<Box<dyn Parser>> {
    let rows = rows(&read_whole(bytes, place)?, place, options, notes)?;
    super::open(
        Box::new(rows.into_iter()),
        TableShape { needs_mark: true, ..TableShape::default() },
        options,
        notes,
    )
}
