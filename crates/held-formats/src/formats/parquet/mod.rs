//! Parquet, as a table. A cell is read as text, and a list or a group as JSON.

mod write;

use std::collections::VecDeque;
use std::sync::Arc;

use held_core::document::TableShape;
use held_core::limits::UNPACKED_BYTES;
use held_core::{Notes, Place, Result};
use held_office::guarded;
use parquet::basic::{LogicalType, TimeUnit};
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::Field;
use parquet::record::reader::RowIter;
use parquet::schema::types::TypePtr;
use serde_json::Value;

use super::json;
use super::table::{self, Row, RowSource};
use crate::codec::{Binary, Codec, Input, InputFormat, Options, Parser, Reading, Writing};
use crate::input::zip::{growth, read_whole, too_large};
use crate::input::{Bytes, Source};

pub(crate) static CODEC: Codec = Codec {
    names: &["parquet"],
    reading: Some(Reading {
        binary: Some(Binary { signatures: &[b"PAR1\x15", b"PAR1\x19"], open }),
        ..Reading::new(&["parquet"], |_, input| {
            Err(input.place.bad_record(damaged("it does not start as one")))
        })
    }),
    writing: Some(Writing::lossless(|_| &["parquet"], write::create)),
};

/// So many rows are decoded at once.
const BATCH: usize = 64;

fn damaged(cause: impl std::fmt::Display) -> String {
    format!(
        "this is no Parquet file that can be read ({cause}); save it again, with snappy or zstd, or as CSV"
    )
}

fn cell(field: Field) -> String {
    match field {
        Field::Null => String::new(),
        Field::Str(text) => text,
        Field::Bytes(ref bytes) if let Ok(text) = bytes.as_utf8() => text.to_owned(),
        other => match other.to_json_value() {
            Value::Null => String::new(),
            Value::String(text) => text,
            value => value.to_string(),
        },
    }
}

struct Rows {
    rest: RowIter<'static>,
    /// These columns hold times that the library gives as bare numbers.
    in_nanoseconds: Vec<bool>,
    decoded: VecDeque<Vec<String>>,
    /// That of the last row.
    place: Place,
    header: Option<Vec<String>>,
    /// The bytes that it may still unpack to.
    budget: u64,
}

impl RowSource for Rows {
    fn next(&mut self, _: &mut Notes) -> Result<Option<Row>> {
        if let Some(header) = self.header.take() {
            return Ok(Some(Row::new(self.place.clone(), header)));
        } else if self.decoded.is_empty() {
            let cells = |row: parquet::record::Row| {
                let fields =
                    row.into_columns().into_iter().zip(&self.in_nanoseconds).map(|pair| match pair {
                        ((_, Field::Long(time)), true) => Field::TimestampMicros(time.div_euclid(1000)),
                        ((_, field), _) => field,
                    });
                fields.map(cell).collect()
            };
            let batch = self.rest.by_ref().take(BATCH);
            self.decoded = guarded(|| batch.map(|row| row.map(cells).map_err(damaged)).collect())
                .map_err(|problem| self.place.error(problem))?;
        }
        let Some(cells) = self.decoded.pop_front() else { return Ok(None) };
        let bytes = cells.iter().map(|cell| 8 + cell.len() as u64).sum();
        self.budget = self.budget.checked_sub(bytes).ok_or_else(|| too_large(&self.place))?;
        self.place = self.place.at(self.place.line + 1);
        Ok(Some(Row::new(self.place.clone(), cells)))
    }
}

/// Hugging Face's datasets have lists of tokens and tags, as their JSON has.
fn open_records(
    file: SerializedFileReader<bytes::Bytes>,
    budget: u64,
    input: &mut Input,
) -> Result<Box<dyn Parser>> {
    let lines = guarded(|| {
        let mut lines = String::new();
        for row in RowIter::from_file_into(Box::new(file)) {
            lines += &format!("{}\n", row.map_err(damaged)?.to_json_value());
            if lines.len() as u64 > budget.min(UNPACKED_BYTES) {
                return Ok(None);
            }
        }
        Ok(Some(lines))
    });
    let lines =
        lines.map_err(|problem| input.place.error(problem))?.ok_or_else(|| too_large(&input.place))?;
    (InputFormat(&json::LINES).reading().open)(Source::of_text(input.place.clone(), lines)?, input)
}

fn open(bytes: Bytes, input: &mut Input) -> Result<Box<dyn Parser>> {
    let place = Place { counts_rows: true, ..input.place.at(0) };
    let packed = bytes::Bytes::from(read_whole(bytes, &place)?);
    let budget = growth(&packed);
    let file = guarded(|| SerializedFileReader::new(packed).map_err(damaged))
        .map_err(|problem| place.bad_record(problem))?;
    if file.metadata().row_groups().iter().any(|group| group.total_byte_size().unsigned_abs() > budget) {
        return Err(too_large(&place));
    }
    let fields = file.metadata().file_metadata().schema().get_fields();
    if fields.iter().any(|field| field.name() == "tokens" && field.is_group()) {
        return open_records(file, budget, input);
    }
    let is_in_nanoseconds = |field: &TypePtr| matches!(field.get_basic_info().logical_type_ref(), Some(LogicalType::Timestamp(stamp)) if stamp.unit == TimeUnit::NANOS);
    let in_nanoseconds = fields.iter().map(is_in_nanoseconds).collect();
    let header = Vec::from_iter(fields.iter().map(|field| field.name().to_owned()));
    // Unlike in CSV, the first row surely names the columns.
    let named_columns = [&header[..], &input.options.named_columns].concat();
    let options = &Arc::new(Options { named_columns, ..Options::clone(input.options) });
    let rest = RowIter::from_file_into(Box::new(file)).with_batch_size(BATCH);
    let rows = Rows { rest, in_nanoseconds, decoded: VecDeque::new(), place, header: Some(header), budget };
    let mut input = Input { options, place: input.place.clone(), notes: input.notes, ..*input };
    Ok(table::open(Box::new(rows), TableShape::default(), &mut input)?.parser)
}
