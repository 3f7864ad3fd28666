//! A model, and the taggers that it keeps between calls.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use held::Tagger;
use held::jobs::{facts_as_json, join, labels_of, load, save};
use pyo3::prelude::*;

use crate::background::Background;
use crate::errors::exception;
use crate::options::Options;

/// Taggers that are kept for later. Each has threads and a word cache.
const MOST_IDLE: usize = 16;

#[pyclass(frozen, module = "held._held")]
pub(crate) struct Model {
    pub model: Arc<held::Model>,
    /// Locked only by the holder of the GIL, and so never at a fork.
    idle: Mutex<Idle>,
}

#[derive(Default)]
struct Idle {
    /// The one in which their threads run.
    process: u32,
    /// With the number of threads that was asked for.
    taggers: Vec<(usize, Tagger)>,
}

impl Idle {
    /// A forked child has its parent's taggers without their threads. Even dropping one could wait for those.
    fn disown_if_forked(&mut self) {
        if std::mem::replace(&mut self.process, std::process::id()) != self.process {
            std::mem::forget(std::mem::take(&mut self.taggers));
        }
    }
}

impl Drop for Idle {
    fn drop(&mut self) {
        self.disown_if_forked();
    }
}

impl From<held::Model> for Model {
    fn from(model: held::Model) -> Self {
        Self { model: Arc::new(model), idle: Mutex::default() }
    }
}

impl Model {
    fn idle(&self, _: Python<'_>) -> MutexGuard<'_, Idle> {
        let mut idle = self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        idle.disown_if_forked();
        idle
    }

    /// Does `work` without the GIL, with a tagger that no one else is using.
    pub fn with_tagger(
        &self,
        py: Python<'_>,
        threads: usize,
        min_score: f32,
        work: impl FnOnce(&mut Tagger) -> held::Result<()> + Send,
    ) -> PyResult<()> {
        let kept = {
            let taggers = &mut self.idle(py).taggers;
            taggers.iter().rposition(|(own, _)| *own == threads).map(|at| taggers.remove(at).1)
        };
        let mut tagger =
            kept.map_or_else(|| self.model.tagger(threads), Ok).map_err(exception)?.min_score(min_score);
        let outcome = py.detach(|| work(&mut tagger));
        let taggers = &mut self.idle(py).taggers;
        taggers.drain(..taggers.len().saturating_sub(MOST_IDLE - 1));
        taggers.push((threads, tagger));
        outcome.map_err(exception)
    }
}

#[pymethods]
impl Model {
    #[staticmethod]
    fn load(path: PathBuf, listener: Bound<'_, PyAny>) -> PyResult<Self> {
        Background::new(listener).run(Options::default(), move |context| load(&path, context)).map(Self::from)
    }

    #[staticmethod]
    fn from_bytes(py: Python<'_>, data: &[u8]) -> PyResult<Self> {
        py.detach(|| held::Model::from_bytes(data)).map(Self::from).map_err(exception)
    }

    fn to_bytes(&self, py: Python<'_>) -> Vec<u8> {
        py.detach(|| self.model.to_bytes())
    }

    fn save(&self, path: PathBuf, force: bool, listener: Bound<'_, PyAny>) -> PyResult<()> {
        let model = self.model.clone();
        Background::new(listener)
            .run(Options { force, ..Options::default() }, move |context| save(&model, &path, context))
    }

    /// It adds the spans of `others`, whose labels `map` may rename.
    fn join(&self, others: Vec<Py<Self>>, map: Vec<(String, String)>) -> PyResult<Self> {
        let context = Options { map, ..Options::default() }.context(Arc::new(drop)).map_err(exception)?;
        Ok(join(&self.model, others.iter().map(|other| &*other.get().model), &context).into())
    }

    fn info(&self) -> String {
        facts_as_json(&self.model)
    }

    fn labels(&self) -> Vec<String> {
        labels_of(&self.model).into_iter().collect()
    }
}
