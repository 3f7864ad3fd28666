//! Training: documents in, a model out.

mod bystanders;
mod data;
mod documents;
mod fit;
mod options;
mod prepare;
mod rules;
mod run;
mod unlabelled;
mod warm_start;

use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;

use held_core::relabel::LabelMap;
use held_core::{Document, LabelTree, Result};
use held_formats::output::{Product, Target};

use crate::event::Event;
use crate::model::Model;
use crate::recipes::Recipe;
use options::Options;

/// Trains a [`Model`]. On one machine, the same documents and seed give the same model bytes, with any
/// number of threads. It never learns from a dev document, from one with the key `"held_out": true`, or from a text
/// that equals one of those.
#[must_use]
pub struct Trainer<'a> {
    options: Options<'a>,
    unlabelled: Vec<unlabelled::Texts<'a>>,
    listener: Box<dyn FnMut(Event) + Send + 'a>,
}

impl Default for Trainer<'_> {
    fn default() -> Self {
        Self::new()
    }
}

impl<'a> Trainer<'a> {
    /// The `fast` recipe with flat labels and seed 0, on all cores.
    pub fn new() -> Self {
        Self { options: Options::default(), unlabelled: Vec::new(), listener: Box::new(|_| {}) }
    }

    /// What to train and how.
    pub fn recipe(self, recipe: Recipe) -> Self {
        Self { options: Options { recipe: Some(recipe), ..self.options }, ..self }
    }

    /// Which labels are roles of which.
    pub fn labels(self, tree: LabelTree) -> Self {
        Self { options: Options { tree: Some(tree), ..self.options }, ..self }
    }

    /// The documents that choose the best epoch and calibrate the scores. Without them, some training
    /// documents are held out.
    pub fn dev(self, documents: &'a [Document]) -> Self {
        Self { options: Options { dev: Some(documents), ..self.options }, ..self }
    }

    /// A file of pre-trained word vectors: word2vec text or binary, GloVe or fastText `.vec`, gzipped or not.
    pub fn vectors(self, path: impl Into<PathBuf>) -> Self {
        Self { options: Options { vectors: Some(path.into()), ..self.options }, ..self }
    }

    /// The pre-trained transformer of the `accurate` recipe, which becomes the default recipe: a folder, or the name
    /// of a Hugging Face model, which is downloaded unless it is in the cache.
    pub fn encoder(self, name: impl Into<PathBuf>) -> Self {
        Self { options: Options { encoder: Some(name.into()), ..self.options }, ..self }
    }

    /// A slower and better model, which labels the [unlabelled](Trainer::unlabelled) text for this one to learn from.
    /// It must know every root label of the training data.
    pub fn teacher(self, model: &'a Model) -> Self {
        Self { options: Options { teacher: Some(model), ..self.options }, ..self }
    }

    /// A model that finds the people whom the labels leave out, such as a general one from Hugging Face. Its spans under a
    /// label with roles are learned as having none. The new model does not need it.
    ///
    /// Rules become features instead, and the new model stores them. They take the place of those of [`Trainer::init`].
    pub fn with(mut self, model: &'a Model) -> Self {
        self.options.finders.push(model);
        self
    }

    /// Adds text to learn from without labels, such as that of [`stream`](crate::stream). It is read once, and
    /// may be larger than memory. Any entities in it are ignored.
    pub fn unlabelled(
        mut self,
        documents: impl IntoIterator<Item = Result<Document>, IntoIter: Send + 'a>,
    ) -> Self {
        self.unlabelled.push(Box::new(documents.into_iter()));
        self
    }

    /// Starts from a trained model, and keeps its labels. Its recipe, tree and vectors serve unless others are
    /// given. New labels and a changed tree are welcome; the network's sizes cannot change.
    pub fn init(self, model: &'a Model) -> Self {
        Self { options: Options { init: Some(model), ..self.options }, ..self }
    }

    /// Says what the labels of [`Trainer::init`] and [`Trainer::teacher`] are called in the training data.
    #[doc(hidden)]
    pub fn map(mut self, map: LabelMap) -> Self {
        self.options.map = map;
        self
    }

    /// The seed of all random choices.
    pub fn seed(self, seed: u64) -> Self {
        Self { options: Options { seed, ..self.options }, ..self }
    }

    /// The number of threads; 0 means one for each core.
    pub fn threads(self, threads: usize) -> Self {
        Self { options: Options { threads, ..self.options }, ..self }
    }

    /// Whether [`Trainer::train_to_file`] goes on from the checkpoint of a run that was cut off.
    pub fn resume(self, resume: bool) -> Self {
        Self { options: Options { resume, ..self.options }, ..self }
    }

    /// Once `flag` is set, training ends with [`Interrupted`](crate::ErrorKind::Interrupted) before the next update.
    pub fn stop_when(self, flag: &'a AtomicBool) -> Self {
        Self { options: Options { stop: Some(flag), ..self.options }, ..self }
    }

    /// Hears of progress, and of all that was repaired or left out. It may be called on another thread.
    pub fn on_event(self, listener: impl FnMut(Event) + Send + 'a) -> Self {
        Self { listener: Box::new(listener), ..self }
    }

    /// Trains in memory, and writes nothing. With no `documents`, the [teacher](Trainer::teacher) and the models of
    /// [`Trainer::with`] label some of the unlabelled text in their place.
    pub fn train(mut self, documents: &[Document]) -> Result<Model> {
        self.options.run(documents, self.unlabelled, None, &mut self.listener)
    }

    /// Trains and saves the model. Until then a checkpoint is kept at `PATH.checkpoint`, so that a crash
    /// loses at most an epoch, and a file already at `path` stays as it is.
    pub fn train_to_file(self, documents: &[Document], path: impl AsRef<Path>) -> Result<Model> {
        self.train_to(documents, &crate::warning_target(path.as_ref(), Product::Model))
    }

    #[doc(hidden)]
    pub fn train_to(mut self, documents: &[Document], target: &Target) -> Result<Model> {
        self.options.journal =
            self.options.teacher.and(fit::checkpoint::scratch_path(&target.path, "taught"));
        self.options.run(documents, self.unlabelled, Some(target), &mut self.listener)
    }
}
