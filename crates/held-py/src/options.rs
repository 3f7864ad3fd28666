//! The options that all jobs share.

use std::path::PathBuf;
use std::sync::Arc;

use held::Result;
use held::jobs::{Context, Listener};
use held_core::Place;
use held_core::coverage::Coverage;
use held_core::error::quoted;
use held_core::register::Register;
use held_core::relabel::LabelMap;
use held_formats::read::{self, TextFolder, parse_encoding, parse_tag_names};
use pyo3::prelude::*;

/// The fields of an `_arguments.Options`.
#[derive(FromPyObject, Default)]
pub(crate) struct Options {
    pub reading: Reading,
    pub map: Vec<(String, String)>,
    pub force: bool,
    pub threads: usize,
}

/// An `_arguments.Reading` with every key.
#[derive(FromPyObject, Default)]
#[pyo3(from_item_all)]
pub(crate) struct Reading {
    from_: Option<String>,
    lines: bool,
    skip_bad: bool,
    text_column: Option<String>,
    id_column: Option<String>,
    sheet: Option<String>,
    encoding: Option<String>,
    offsets: Option<String>,
    tag_names: Option<String>,
    gaps: Option<String>,
    empty_ann: Option<String>,
    names: Option<Vec<String>>,
    texts: Option<PathBuf>,
    annotated_for: Option<Vec<String>>,
}

/// Parses the keyword argument with this `name`, if it was given.
fn parsed<T>(name: &str, value: Option<String>, parse: impl FnOnce(&str) -> Result<T>) -> Result<Option<T>> {
    let refuse = |value: &str, problem| Place::file(format!("{name}={}", quoted(value))).error(problem);
    value.map(|value| parse(&value).map_err(|problem| refuse(&value, problem))).transpose()
}

impl Options {
    pub fn context(self, listener: Listener) -> Result<Context> {
        let Self { reading, map, force, threads } = self;
        let reading = read::Options {
            format: parsed("from_", reading.from_, str::parse)?,
            lines: reading.lines,
            skip_bad: reading.skip_bad,
            text_column: reading.text_column,
            id_column: reading.id_column,
            sheet: reading.sheet,
            encoding: parsed("encoding", reading.encoding, parse_encoding)?,
            offsets: parsed("offsets", reading.offsets, str::parse)?,
            tag_names: parsed("tag_names", reading.tag_names, parse_tag_names)?.unwrap_or_default(),
            gaps: parsed("gaps", reading.gaps, str::parse)?,
            empty_ann: parsed("empty_ann", reading.empty_ann, str::parse)?,
            register: reading
                .names
                .map(|names| Register::new(names.iter().map(String::as_str)))
                .transpose()?
                .map(Arc::new),
            texts: reading.texts.as_deref().map(TextFolder::open).transpose()?.map(Arc::new),
            annotated_for: reading.annotated_for.map(Coverage::only).unwrap_or_default(),
            ..read::Options::default()
        };
        let map = LabelMap::new(map.iter().map(|(old, new)| (old.as_str(), new.as_str())))?;
        Ok(Context { reading, map, force, threads, ..Context::new(listener) })
    }
}
