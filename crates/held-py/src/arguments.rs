//! Arguments that are either a path or what the file would hold. Python gives every path as a `str`.

use std::sync::Arc;

use held::jobs::Given;
use held::{Document, LabelTree};
use pyo3::prelude::*;
use pyo3::types::PyString;
use serde_json::value::RawValue;

use crate::documents::{PyDocument, Text, numbered};
use crate::errors::exception;
use crate::model::Model;

pub(crate) fn given<'py, T>(
    argument: Bound<'py, PyAny>,
    value: impl FnOnce(Bound<'py, PyAny>) -> PyResult<T>,
) -> PyResult<Given<T>> {
    match argument.is_instance_of::<PyString>() {
        true => argument.extract().map(Given::Path),
        false => value(argument).map(Given::Value),
    }
}

/// They come with their keys, which may hold typed names, a case or a date.
pub(crate) fn documents(argument: Bound<'_, PyAny>) -> PyResult<Given<Vec<Document>>> {
    let with_keys = |item: Bound<'_, PyAny>| {
        let mut document = Document::from(item.extract::<PyDocument>()?);
        let keys: Vec<(Text, String)> = item.getattr("_keys")?.extract()?;
        let parsed =
            keys.into_iter().filter_map(|(Text(key), json)| Some((key, RawValue::from_string(json).ok()?)));
        document.other_keys = parsed.collect();
        Ok(document)
    };
    given(argument, |list| {
        Ok(numbered(list.try_iter()?.map(|item| with_keys(item?)).collect::<PyResult<Vec<_>>>()?, 0))
    })
}

pub(crate) fn model(argument: Bound<'_, PyAny>) -> PyResult<Given<Arc<held::Model>>> {
    given(argument, |model| Ok(model.cast::<Model>()?.get().model.clone()))
}

/// In memory it is a list of parents, each with its children.
pub(crate) fn tree(argument: Bound<'_, PyAny>) -> PyResult<Given<LabelTree>> {
    given(argument, |families| {
        held_core::tree::of_families(&families.extract::<Vec<(String, Vec<String>)>>()?).map_err(exception)
    })
}
