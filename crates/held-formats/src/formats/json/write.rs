//! Writes JSON records, on lines or in one list.

use std::borrow::Cow;

use held_core::output::Output;
use held_core::rows::placed_rows;
use held_core::{Document, Notes, Result};
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};

use crate::codec::{Destination, Encoder, Purpose};

pub(crate) type Object<'a> = indexmap::IndexMap<Cow<'a, str>, Box<RawValue>>;

pub(crate) fn raw(value: impl Serialize) -> Box<RawValue> {
    to_raw_value(&value).expect("strings and numbers are valid JSON")
}

pub(crate) fn object<'a>(fields: impl IntoIterator<Item = (&'a str, Box<RawValue>)>) -> Object<'a> {
    fields.into_iter().map(|(key, value)| (key.into(), value)).collect()
}

/// The id, the text and the other keys.
pub(crate) fn text_and_keys(document: &Document) -> Object<'_> {
    let id = document.other_keys.get("id").map(|id| ("id", id.clone()));
    let keys = document.other_keys.iter().map(|(key, value)| (key.as_str(), value.clone()));
    object(id.into_iter().chain([("text", raw(&document.text))]).chain(keys))
}

pub(crate) struct Lines {
    pub output: Output,
    pub purpose: Purpose,
}

impl Encoder for Lines {
    fn write(&mut self, document: &Document, number: usize, _: &mut Notes) -> Result<()> {
        if self.purpose != Purpose::Groups {
            return self.output.write_document(document);
        }
        placed_rows(document, number)
            .try_for_each(|row| self.output.write_json(&row).and_then(|()| self.output.write(b"\n")))
    }

    fn flush(&mut self) -> Result<()> {
        self.output.flush()
    }

    fn finish(self: Box<Self>) -> Result<()> {
        self.output.finish()
    }
}

type WriteRecord = fn(&mut Output, &Document) -> Result<()>;

pub(crate) struct List {
    output: Output,
    purpose: Purpose,
    write_record: WriteRecord,
    is_empty: bool,
}

impl List {
    pub fn create(
        destination: &dyn Destination,
        purpose: Purpose,
        write_record: WriteRecord,
    ) -> Result<Box<dyn Encoder>> {
        Ok(Box::new(Self { output: destination.file()?, purpose, write_record, is_empty: true }))
    }

    fn start_record(&mut self) -> Result<()> {
        self.output.write(if std::mem::take(&mut self.is_empty) { b"[\n" } else { b",\n" })
    }
}

impl Encoder for List {
    fn write(&mut self, document: &Document, number: usize, _: &mut Notes) -> Result<()> {
        if self.purpose == Purpose::Groups {
            return placed_rows(document, number)
                .try_for_each(|row| self.start_record().and_then(|()| self.output.write_json(&row)));
        }
        self.start_record()?;
        (self.write_record)(&mut self.output, document)
    }

    fn flush(&mut self) -> Result<()> {
        self.output.flush()
    }

    fn finish(mut self: Box<Self>) -> Result<()> {
        self.output.write(if self.is_empty { b"[]\n" } else { b"\n]\n" })?;
        self.output.finish()
    }
}
