//! Writes CSV and TSV.

use std::borrow::Cow;
use std::path::Path;

use csv::{QuoteStyle, Terminator, WriterBuilder};
use held_core::Result;
use held_core::document::TableShape;
use held_core::output::Output;

use crate::codec::{Destination, Encoder, Purpose};
use crate::formats::table::cell::{Cell, needs_guard};
use crate::formats::table::write::{Column, Medium, Table};

fn guarded(text: &str) -> Cow<'_, str> {
    if needs_guard(text) { format!("'{text}").into() } else { text.into() }
}

pub(super) fn create(
    destination: &dyn Destination,
    delimiter: u8,
    purpose: Purpose,
) -> Result<Box<dyn Encoder>> {
    let needs_bom = destination.path() != Path::new("-");
    Table::create(Csv { output: destination.file()?, delimiter, needs_bom }, purpose)
}

struct Csv {
    output: Output,
    delimiter: u8,
    /// A byte order mark is to come first, without which Excel misreads UTF-8.
    needs_bom: bool,
}

impl Csv {
    fn write_fields<'a>(
        &mut self,
        fields: impl Iterator<Item = Cow<'a, str>>,
        style: QuoteStyle,
    ) -> Result<()> {
        let mut line = Vec::from(if std::mem::take(&mut self.needs_bom) { "\u{feff}" } else { "" });
        WriterBuilder::new()
            .delimiter(self.delimiter)
            .terminator(Terminator::CRLF)
            .quote_style(style)
            .from_writer(&mut line)
            .write_record(Vec::from_iter(fields).iter().map(|field| field.as_bytes()))
            .expect("one record can always be written to memory");
        self.output.write(&line)
    }
}

impl Medium for Csv {
    const IS_TEXT: bool = true;

    fn follow_style(&mut self, shape: &TableShape) {
        self.needs_bom &= shape.needs_bom;
        let own = shape.delimiter.filter(|&own| own.is_ascii() && own != '\t' && self.delimiter == b',');
        self.delimiter = own.map_or(self.delimiter, |own| own as u8);
    }

    fn start(&mut self, columns: Vec<Column>, has_header: bool) -> Result<()> {
        let names = columns.iter().map(|column| column.name.as_str());
        let is_plain = names.clone().flat_map(str::chars).all(|c| c.is_alphanumeric() || "_.".contains(c));
        let style = if is_plain { QuoteStyle::Necessary } else { QuoteStyle::NonNumeric };
        if has_header { self.write_fields(names.map(guarded), style) } else { Ok(()) }
    }

    /// Text is always quoted. A spreadsheet that also splits at other delimiters would find a formula in `a;=1+1`.
    fn write_row(&mut self, cells: &[Option<Cell>]) -> Result<()> {
        let fields = cells.iter().map(|cell| match cell {
            Some(Cell::Text(text) | Cell::Suggested(text)) => guarded(text),
            Some(Cell::Number(number)) => number.to_string().into(),
            None => "".into(),
        });
        self.write_fields(fields, QuoteStyle::NonNumeric)
    }

    fn flush(&mut self) -> Result<()> {
        self.output.flush()
    }

    fn finish(self) -> Result<()> {
        self.output.finish()
    }
}
