//! Reading, training and scoring.

use std::path::PathBuf;
use std::sync::Arc;

use held::jobs::{self, Agree, Compare, Context, CrossValidate, Evaluate, Fill, Given, System, Train};
use held_core::split::Division;
use pyo3::prelude::*;
use serde_core::Serialize;

use crate::arguments::{documents, given, model, tree};
use crate::background::Background;
use crate::documents::Origin;
use crate::model::Model;
use crate::options::Options;

type Any<'py> = Bound<'py, PyAny>;

/// Each document as JSON, and as it is.
#[pyfunction]
pub(crate) fn read(
    path: PathBuf,
    labels: Option<Any>,
    options: Options,
    listener: Any,
) -> PyResult<Vec<(String, Origin)>> {
    let labels = labels.map(tree).transpose()?;
    Background::new(listener).run(options, move |context| {
        let pair = |document| (serde_json::to_string(&document).expect("keys are strings"), Origin(document));
        Ok(jobs::read(path, labels, context)?.into_iter().map(pair).collect())
    })
}

/// The fields of a `_jobs.Method`.
#[derive(FromPyObject)]
pub(crate) struct Method<'py> {
    dev: Option<Any<'py>>,
    recipe: Option<PathBuf>,
    set: Vec<(String, String)>,
    vectors: Option<PathBuf>,
    encoder: Option<PathBuf>,
    init: Option<Any<'py>>,
    teacher: Option<Any<'py>>,
    with_: Vec<Any<'py>>,
    seed: u64,
}

impl Method<'_> {
    fn native(self) -> PyResult<jobs::Method> {
        let Self { dev, recipe, set, vectors, encoder, init, teacher, with_, seed } = self;
        let dev = dev.map(documents).transpose()?;
        let (init, teacher) = (init.map(model).transpose()?, teacher.map(model).transpose()?);
        Ok(jobs::Method { dev, recipe, set, vectors, encoder, init, teacher, with: models(with_)?, seed })
    }
}

pub(crate) fn models(arguments: Vec<Any>) -> PyResult<Vec<Given<Arc<held::Model>>>> {
    arguments.into_iter().map(model).collect()
}

/// Runs a job, and gives its result as JSON.
pub(crate) fn run_to_json<T: Serialize>(
    options: Options,
    listener: Any,
    job: impl FnOnce(&Context) -> held::Result<T> + Send + 'static,
) -> PyResult<String> {
    let json = |result: T| serde_json::to_string(&result).expect("it is only strings and numbers");
    Background::new(listener).run(options, move |context| job(context).map(json))
}

#[pyfunction]
#[allow(clippy::too_many_arguments, reason = "Python passes them by name")]
pub(crate) fn train<'py>(
    train: Vec<Any>,
    output: Option<PathBuf>,
    labels: Option<Any>,
    unlabelled: Vec<Any<'py>>,
    method: Method,
    resume: bool,
    options: Options,
    listener: Any<'py>,
) -> PyResult<Model> {
    let mut background = Background::new(listener);
    let unlabelled = unlabelled.into_iter().map(|one| given(one, |source| Ok(background.texts(source))));
    let training = Train {
        train: train.into_iter().map(documents).collect::<PyResult<_>>()?,
        output,
        labels: labels.map(tree).transpose()?,
        unlabelled: unlabelled.collect::<PyResult<_>>()?,
        method: method.native()?,
        resume,
    };
    background.run(options, |context| training.run(context)).map(Model::from)
}

/// The figures as JSON.
#[pyfunction]
#[allow(clippy::too_many_arguments, reason = "Python passes them by name")]
pub(crate) fn cross_validate(
    gold: Any,
    folds: usize,
    keep_together: Option<String>,
    order_by: Option<String>,
    labels: Option<Any>,
    unlabelled: Vec<PathBuf>,
    method: Method,
    options: Options,
    listener: Any,
) -> PyResult<String> {
    let division = Division { keep_together, order_by, seed: method.seed };
    let labels = labels.map(tree).transpose()?;
    let job = CrossValidate {
        gold: documents(gold)?,
        folds,
        division,
        labels,
        unlabelled,
        method: method.native()?,
    };
    run_to_json(options, listener, |context| job.run(context))
}

/// The figures as JSON.
#[pyfunction]
pub(crate) fn compare(
    gold: Any,
    systems: Vec<Any>,
    with_: Vec<Any>,
    labels: Option<Any>,
    options: Options,
    listener: Any,
) -> PyResult<String> {
    let job = Compare {
        gold: documents(gold)?,
        models: models(systems)?,
        with: models(with_)?,
        labels: labels.map(tree).transpose()?,
    };
    run_to_json(options, listener, |context| job.run(context))
}

/// The figures as JSON.
#[pyfunction]
pub(crate) fn agree(
    inputs: Vec<PathBuf>,
    labels: Option<Any>,
    options: Options,
    listener: Any,
) -> PyResult<String> {
    let job = Agree { inputs, labels: labels.map(tree).transpose()? };
    run_to_json(options, listener, |context| job.run(context))
}

/// The rows as JSON.
#[pyfunction]
pub(crate) fn fill(
    model: Py<Model>,
    register: Any,
    output: Option<PathBuf>,
    options: Options,
    listener: Any,
) -> PyResult<String> {
    let job = Fill { model: model.get().model.clone(), register: documents(register)?, output };
    run_to_json(options, listener, |context| job.run(context))
}

/// The report as JSON.
#[pyfunction]
#[allow(clippy::too_many_arguments, reason = "Python passes them by name")]
pub(crate) fn evaluate(
    gold: Any,
    system: Any,
    is_model: bool,
    with_: Vec<Any>,
    labels: Option<Any>,
    html: Option<PathBuf>,
    options: Options,
    listener: Any,
) -> PyResult<String> {
    let evaluation = Evaluate {
        gold: documents(gold)?,
        system: if is_model {
            System::Model(model(system)?)
        } else {
            System::Predictions(documents(system)?)
        },
        with: models(with_)?,
        labels: labels.map(tree).transpose()?,
        html,
    };
    run_to_json(options, listener, |context| evaluation.run(context))
}
