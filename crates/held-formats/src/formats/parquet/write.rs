//! Writes Parquet. Our own numbers are numbers there, and all else is text.

use std::collections::HashSet;

use held_core::output::Output;
use held_core::{Place, Result};
use parquet::basic::{Compression, ConvertedType, Repetition, Type as Physical};
use parquet::column::writer::ColumnWriter;
use parquet::data_type::ByteArray;
use parquet::errors::ParquetError;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::Type;

use crate::codec::{Destination, Encoder, Purpose};
use crate::formats::table::cell::Cell;
use crate::formats::table::write::{Column, Medium, Table};

/// Rows wait in memory until they have this many bytes.
const GROUP_BYTES: usize = 32 << 20;

pub(super) fn create(destination: Box<dyn Destination>, purpose: Purpose) -> Result<Box<dyn Encoder>> {
    let output = destination.binary_file("--to parquet", "this")?;
    let place = Place::of_path(destination.path());
    Table::create(
        Groups { output, place, columns: Vec::new(), rows: Vec::new(), bytes: 0, file: None },
        purpose,
    )
}

struct Groups {
    output: Output,
    place: Place,
    columns: Vec<Column>,
    rows: Vec<Vec<Option<Cell>>>,
    bytes: usize,
    /// It starts with the first group, whose cells show the columns' types.
    file: Option<SerializedFileWriter<Vec<u8>>>,
}

impl Groups {
    fn begin(&self) -> Result<SerializedFileWriter<Vec<u8>>, ParquetError> {
        let mut taken = HashSet::new();
        let field = |(at, column): (usize, &Column)| {
            // Readers refuse a name that two columns have.
            let is_own = !column.name.is_empty() && taken.insert(column.name.clone());
            let name = if is_own { column.name.clone() } else { format!("{}_{}", column.name, at + 1) };
            let (physical, converted) = match self.rows.iter().find_map(|row| row[at].as_ref()) {
                Some(Cell::Number(_)) if name.ends_with("score") => (Physical::DOUBLE, ConvertedType::NONE),
                Some(Cell::Number(_)) => (Physical::INT64, ConvertedType::NONE),
                _ => (Physical::BYTE_ARRAY, ConvertedType::UTF8),
            };
            let field = Type::primitive_type_builder(&name, physical).with_converted_type(converted);
            field.with_repetition(Repetition::OPTIONAL).build().map(Into::into)
        };
        let fields = self.columns.iter().enumerate().map(field).collect::<Result<_, _>>()?;
        let schema = Type::group_type_builder("schema").with_fields(fields).build()?;
        let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
        SerializedFileWriter::new(Vec::new(), schema.into(), properties.into())
    }

    /// Returns the bytes that are ready.
    fn encode(&mut self, is_last: bool) -> Result<Vec<u8>, ParquetError> {
        let mut file = self.file.take().map_or_else(|| self.begin(), Ok)?;
        let rows = std::mem::take(&mut self.rows);
        let mut group = file.next_row_group()?;
        for at in 0..self.columns.len() {
            let Some(mut column) = group.next_column()? else { break };
            let levels = Vec::from_iter(rows.iter().map(|row| i16::from(row[at].is_some())));
            let cells = rows.iter().filter_map(|row| row[at].as_ref());
            let numbers = cells
                .clone()
                .filter_map(|cell| if let Cell::Number(number) = cell { Some(*number) } else { None });
            let text = |cell: &Cell| match cell {
                Cell::Number(number) => ByteArray::from(&*number.to_string()),
                Cell::Text(text) | Cell::Suggested(text) => ByteArray::from(&**text),
            };
            match column.untyped() {
                ColumnWriter::DoubleColumnWriter(to) => {
                    to.write_batch(&Vec::from_iter(numbers), Some(&levels), None)
                }
                ColumnWriter::Int64ColumnWriter(to) => {
                    to.write_batch(&Vec::from_iter(numbers.map(|number| number as i64)), Some(&levels), None)
                }
                ColumnWriter::ByteArrayColumnWriter(to) => {
                    to.write_batch(&Vec::from_iter(cells.map(text)), Some(&levels), None)
                }
                _ => unreachable!("the schema has no other type"),
            }?;
            column.close()?;
        }
        group.close()?;
        if is_last { file.into_inner() } else { Ok(std::mem::take(self.file.insert(file).inner_mut())) }
    }

    fn write_group(&mut self, is_last: bool) -> Result<()> {
        self.bytes = 0;
        let bytes = self.encode(is_last).map_err(|cause| {
            self.place.error(format!("Parquet cannot hold this ({cause}); write CSV or JSON Lines instead"))
        })?;
        self.output.write(&bytes)
    }
}

impl Medium for Groups {
    const IS_TEXT: bool = false;

    fn start(&mut self, columns: Vec<Column>, _: bool) -> Result<()> {
        self.columns = columns;
        Ok(())
    }

    fn write_row(&mut self, cells: &[Option<Cell>]) -> Result<()> {
        if self.bytes > GROUP_BYTES {
            self.write_group(false)?;
        }
        self.bytes +=
            size_of_val(cells) + cells.iter().flatten().filter_map(Cell::text).map(str::len).sum::<usize>();
        self.rows.push(cells.to_vec());
        Ok(())
    }

    fn finish(mut self) -> Result<()> {
        self.write_group(true)?;
        self.output.finish()
    }
}
