//! Reading, training and scoring.

use std::path::PathBuf;

use held::jobs::{self, Evaluate, System, Train};
use pyo3::prelude::*;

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

#[pyfunction]
#[allow(clippy::too_many_arguments, reason = "Python passes them by name")]
pub(crate) fn train<'py>(
    train: Vec<Any>,
    output: Option<PathBuf>,
    dev: Option<Any>,
    labels: Option<Any>,
    recipe: Option<PathBuf>,
    set: Vec<(String, String)>,
    vectors: Option<PathBuf>,
    encoder: Option<PathBuf>,
    init: Option<Any>,
    unlabelled: Vec<Any<'py>>,
    teacher: Option<Any>,
    with_: Vec<Any>,
    seed: u64,
    resume: bool,
    options: Options,
    listener: Any<'py>,
) -> PyResult<Model> {
    let mut background = Background::new(listener);
    let unlabelled = unlabelled.into_iter().map(|one| given(one, |source| Ok(background.texts(source))));
    let training = Train {
        train: train.into_iter().map(documents).collect::<PyResult<_>>()?,
        output,
        dev: dev.map(documents).transpose()?,
        labels: labels.map(tree).transpose()?,
        recipe,
        set,
        vectors,
        encoder,
        init: init.map(model).transpose()?,
        unlabelled: unlabelled.collect::<PyResult<_>>()?,
        teacher: teacher.map(model).transpose()?,
        with: with_.into_iter().map(model).collect::<PyResult<_>>()?,
        seed,
        resume,
    };
    background.run(options, |context| training.run(context)).map(Model::from)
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
        with: with_.into_iter().map(model).collect::<PyResult<_>>()?,
        labels: labels.map(tree).transpose()?,
        html,
    };
    let report = Background::new(listener).run(options, |context| evaluation.run(context))?;
    Ok(serde_json::to_string(&report).expect("a report is only strings and numbers"))
}
