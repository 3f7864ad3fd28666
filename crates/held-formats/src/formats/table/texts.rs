//! A table with a document in each row.

use std::sync::Arc;

use held_core::document::{TableShape, set_key};
use held_core::error::quoted;
use held_core::rows::CHECK;
use held_core::{Document, Notes, Result};

use super::cell::unguard;
use super::columns::Chosen;
use super::{Row, RowReader};
use crate::codec::{Dialects, Draft, Options, Parser};
use crate::formats::json;

pub(super) struct Texts {
    rows: RowReader,
    shape: Arc<TableShape>,
    /// The keys of the columns that hold entities.
    entity_keys: Vec<String>,
    options: Options,
    dialects: Dialects,
}

impl Texts {
    pub fn new(rows: RowReader, chosen: Chosen, options: &Options, dialects: Dialects) -> Self {
        let Chosen { shape, entity_columns } = chosen;
        let entity_keys =
            entity_columns.iter().filter_map(|&column| shape.columns[column].key.clone()).collect();
        Self { rows, shape: Arc::new(shape), entity_keys, options: options.clone(), dialects }
    }

    fn check_formulas(&self, row: &Row, notes: &mut Notes) -> Result<()> {
        const REMEDY: &str = "open the workbook in a spreadsheet and save it";
        for &at in &row.uncalculated {
            if self.shape.columns.get(at).is_some_and(|column| column.key.is_none()) {
                return Err(row
                    .place
                    .bad_record(format!("the text is a formula with no stored result; {REMEDY}")));
            } else if row.cell(at).is_empty() {
                let kind = "formulas with no stored result, read as empty";
                notes.add(kind, row.place.clone(), format_args!("column {}; {REMEDY}", at + 1));
            }
        }
        Ok(())
    }
}

impl Parser for Texts {
    fn next(&mut self, notes: &mut Notes) -> Result<Option<Vec<Draft>>> {
        let Some(row) = self.rows.next(notes)? else { return Ok(None) };
        self.check_formulas(&row, notes)?;
        let Row { place, mut cells, .. } = row;
        let columns = &self.shape.columns;
        if let Some(extra) = cells.iter().skip(columns.len()).find(|cell| !cell.trim().is_empty()) {
            let problem =
                format!("the cell {} lies beyond the header's {} columns", quoted(extra), columns.len());
            let remedy = match self.shape.delimiter {
                Some(_) => "put a cell that holds the separator in double quotes",
                None => "give its column a name",
            };
            return Err(place.bad_record(format!("{problem}; {remedy}")));
        }
        cells.resize(columns.len(), String::new());
        // A register that we have written comes back every month, and would gain another apostrophe each time.
        if self.options.register.is_some()
            && self.shape.delimiter.is_some()
            && columns.iter().any(|column| column.name == CHECK)
        {
            cells.iter_mut().for_each(unguard);
        }
        let mut document =
            Document { place: Some(place), table: Some(self.shape.clone()), ..Document::new("") };
        self.shape.id_column.inspect(|&id| set_key(&mut document, "id", &cells[id]));
        for (column, cell) in columns.iter().zip(cells) {
            match &column.key {
                None => document.text = cell,
                Some(_) if column.name.is_empty() && cell.is_empty() => {}
                Some(key) => set_key(&mut document, key, &cell),
            }
        }
        match self.entity_keys.is_empty() {
            true => Ok(Some(vec![document.into()])),
            false => {
                json::read_row(document, &self.entity_keys, self.dialects, &self.options, notes).map(Some)
            }
        }
    }
}
