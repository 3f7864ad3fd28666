//! Redacting and restoring, in memory and from file to file.

use std::path::PathBuf;
use std::sync::Arc;

use held::jobs::{self, Destination, Given, KeyLine, Redact, Redacting, Restore};
use held::{Document, Result};
use held_core::Place;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::arguments::{documents, model};
use crate::errors::exception;
use crate::jobs::{models, run_to_json};
use crate::model::Model;
use crate::options::Options;

type Any<'py> = Bound<'py, PyAny>;

/// The fields of a `_redaction.Hiding`.
#[derive(FromPyObject)]
pub(crate) struct Hiding {
    only: Vec<String>,
    column: Vec<String>,
    keep: Vec<String>,
    recall: Option<f64>,
    style: String,
}

impl Hiding {
    fn native(self) -> PyResult<jobs::Hiding> {
        let Self { only, column, keep, recall, style } = self;
        Ok(jobs::Hiding { only, column, keep, recall, style: style.parse().map_err(PyValueError::new_err)? })
    }
}

fn destination(path: PathBuf, to: Option<String>) -> PyResult<Destination> {
    let parse =
        |name: String| -> Result<_> { name.parse().map_err(|problem| Place::file("to").error(problem)) };
    Ok(Destination { path, format: to.map(parse).transpose().map_err(exception)? })
}

/// The one document of a `list`.
fn only(list: Any) -> PyResult<Document> {
    let last = if let Given::Value(mut all) = documents(list)? { all.pop() } else { None };
    last.ok_or_else(|| PyValueError::new_err("expected one document"))
}

/// The redacted document and its key as JSON, and any warning.
#[pyfunction]
pub(crate) fn redact_one(
    model: Py<Model>,
    record: Any,
    hiding: Hiding,
    options: Options,
) -> PyResult<(String, Option<String>)> {
    let py = record.py();
    let context = options.context(Arc::new(drop)).map_err(exception)?;
    let redacting = Redacting::new(&model.get().model, &hiding.native()?, &context).map_err(exception)?;
    let (mut batch, mut key) = ([only(record)?], None);
    model.get().with_tagger(py, context.threads, 0.0, |tagger| {
        redacting
            .redact(tagger, &mut batch)
            .map(|all| key = all.first().map(|redaction| redaction.key_line(1)))
    })?;
    let json = serde_json::to_string(&(&batch[0], key)).expect("it is only strings and numbers");
    Ok((json, redacting.outlook.and_then(Result::err)))
}

/// The restored document as JSON.
#[pyfunction]
pub(crate) fn restore_one(record: Any, key: &str) -> PyResult<String> {
    let key: KeyLine =
        serde_json::from_str(key).map_err(|_| PyValueError::new_err("this is no key of a redaction"))?;
    let mut document = only(record)?;
    key.restore(&mut document);
    Ok(serde_json::to_string(&document).expect("it is only strings and numbers"))
}

/// The counts as JSON.
#[pyfunction]
#[allow(clippy::too_many_arguments, reason = "Python passes them by name")]
pub(crate) fn redact(
    first: Option<Any>,
    with_: Vec<Any>,
    inputs: Vec<PathBuf>,
    output: PathBuf,
    to: Option<String>,
    hiding: Hiding,
    key: Option<PathBuf>,
    keep_pictures: bool,
    options: Options,
    listener: Any,
) -> PyResult<String> {
    let (model, with) = (first.map(model).transpose()?, models(with_)?);
    let job = Redact {
        model,
        with,
        inputs,
        output: destination(output, to)?,
        hiding: hiding.native()?,
        key,
        keep_pictures,
    };
    run_to_json(options, listener, |context| job.run(context))
}

/// The counts as JSON.
#[pyfunction]
pub(crate) fn restore(
    inputs: Vec<PathBuf>,
    key: PathBuf,
    output: PathBuf,
    to: Option<String>,
    options: Options,
    listener: Any,
) -> PyResult<String> {
    let job = Restore { inputs, key, output: destination(output, to)? };
    run_to_json(options, listener, |context| job.run(context))
}
