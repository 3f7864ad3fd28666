//! Training: documents in, a model out.

mod batches;
mod checkpoint;
mod data;
mod dev;
mod examples;
mod fit;
mod lexicon;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;

use held_corpus::error::error;
use held_corpus::output::Output;
use held_corpus::score::entities;
use held_corpus::{Document, ErrorKind, LabelTree, Notes, Result};
use held_nn::Params;

use crate::calibration::Calibration;
use crate::labels::Labels;
use crate::model::{History, Trained, weights};
use crate::network::Network;
use crate::vectors::Vectors;
use crate::{Model, Recipe};
use batches::{Feed, resolve_batch_size};
use checkpoint::Checkpoint;
use data::Data;
use examples::Examples;
use fit::{Fit, State};

/// Something that happened in training.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Event {
    /// A fact about the data or the run, for the user to read.
    Notice(String),
    /// Something was repaired or left out, or cannot be learned. The message counts and locates the cases.
    Warning(String),
    /// The weights were updated.
    #[non_exhaustive]
    Step {
        /// The current epoch, from 1.
        epoch: usize,
        /// The share of it that is done, from 0 to 1.
        done: f64,
        /// The epoch after which training stops, unless the dev score improves.
        last_epoch: usize,
    },
    /// An epoch ended, and its checkpoint is written.
    #[non_exhaustive]
    Epoch {
        /// Its number, from 1.
        epoch: usize,
        /// The training loss per token.
        loss: f64,
        /// Exact-span micro F1 on dev, from 0 to 1.
        dev_f1: f64,
        /// No earlier epoch scored higher, so these weights are kept for now.
        best: bool,
    },
}

/// Trains a [`Model`]. On one machine, the same documents and seed give the same model bytes, with any
/// number of threads.
#[must_use]
pub struct Trainer<'a> {
    recipe: Recipe,
    tree: LabelTree,
    dev: Option<&'a [Document]>,
    vectors: Option<PathBuf>,
    seed: u64,
    threads: usize,
    resume: bool,
    stop: Option<&'a AtomicBool>,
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
        Self {
            recipe: Recipe::default(),
            tree: LabelTree::default(),
            dev: None,
            vectors: None,
            seed: 0,
            threads: 0,
            resume: false,
            stop: None,
            listener: Box::new(|_| {}),
        }
    }

    /// What to train and how.
    pub fn recipe(self, recipe: Recipe) -> Self {
        Self { recipe, ..self }
    }

    /// Which labels are roles of which.
    pub fn labels(self, tree: LabelTree) -> Self {
        Self { tree, ..self }
    }

    /// The documents that choose the best epoch and calibrate the scores. Without them, some training
    /// documents are held out.
    pub fn dev(self, documents: &'a [Document]) -> Self {
        Self { dev: Some(documents), ..self }
    }

    /// A file of pre-trained word vectors: word2vec text or binary, GloVe or fastText `.vec`, gzipped or not.
    pub fn vectors(self, path: impl Into<PathBuf>) -> Self {
        Self { vectors: Some(path.into()), ..self }
    }

    /// The seed of all random choices.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// The number of threads; 0 means one for each core.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads, ..self }
    }

    /// Whether [`Trainer::train_to_file`] goes on from the checkpoint of a run that was cut off.
    pub fn resume(self, resume: bool) -> Self {
        Self { resume, ..self }
    }

    /// Once `flag` is set, training ends with [`ErrorKind::Interrupted`] before the next update.
    pub fn stop_when(self, flag: &'a AtomicBool) -> Self {
        Self { stop: Some(flag), ..self }
    }

    /// Hears of progress, and of all that was repaired or left out. It may be called on another thread.
    pub fn on_event(self, listener: impl FnMut(Event) + Send + 'a) -> Self {
        Self { listener: Box::new(listener), ..self }
    }

    /// Trains in memory, and writes nothing.
    pub fn train(self, documents: &[Document]) -> Result<Model> {
        self.run(documents, None)
    }

    /// Trains and saves the model. Until then a checkpoint is kept at `PATH.checkpoint`, so that a crash
    /// loses at most an epoch, and a file already at `path` stays as it is.
    pub fn train_to_file(self, documents: &[Document], path: impl AsRef<Path>) -> Result<Model> {
        self.run(documents, Some(path.as_ref()))
    }

    fn run(mut self, documents: &[Document], path: Option<&Path>) -> Result<Model> {
        // A path that cannot be written should fail now, not after the training.
        path.filter(|path| !path.exists() || path.is_file() || path.is_dir())
            .map(Output::create)
            .transpose()?;
        let mut notes = Notes::default();
        let data = Data::new(documents, self.dev, &self.tree, self.recipe.settings.holdout, &mut notes)?;
        let (network, params, feed) = self.prepare(&data, notes)?;
        let checkpoint =
            path.and_then(|path| Checkpoint::beside(path, &network, [&data.train, &data.dev], self.seed));
        let mut state = State::new(params, &network.settings, self.seed);
        if let Some(checkpoint) = &checkpoint {
            self.start_from(checkpoint, &mut state)?;
        }

        let workers = crate::start_workers(self.threads)?;
        let dev = if data.dev.is_empty() { &data.train } else { &data.dev };
        let (seed, stop, checkpoint) = (self.seed, self.stop, checkpoint.as_ref());
        let fit = Fit { network: &network, feed: &feed, dev, seed, workers: &workers, checkpoint, stop };
        if let Err(problem) = workers.run(|| fit.run(&mut state, &mut self.listener)) {
            if problem.kind() == ErrorKind::Diverged && state.progress.epoch > 0 {
                // Resuming would only diverge again.
                checkpoint.map(Checkpoint::remove).transpose()?;
            }
            return Err(problem);
        }

        let history = history(&data, &feed, &state, seed);
        let State { mut params, best: stored, .. } = state;
        weights::load(&stored, &mut params).map_err(|problem| error(ErrorKind::Input, problem))?;
        let calibration = match data.dev.is_empty() {
            true => Calibration::default(),
            false => dev::calibrate(&network, &params, dev, &workers),
        };
        let model = Model::new(Trained { network, params, stored, calibration, history });
        path.map(|path| model.save(path)).transpose()?;
        checkpoint.map(Checkpoint::remove).transpose()?;
        Ok(model)
    }

    /// Builds the network that fits the data, and tells the listener what was found on the way.
    fn prepare(&mut self, data: &Data, mut notes: Notes) -> Result<(Network, Params, Feed)> {
        let mut settings = self.recipe.settings.clone();
        let labels = Labels::observed(self.tree.clone(), data.train.iter().flat_map(entities));
        let examples = Examples::new(&data.train, &labels, settings.window, &mut notes)?;
        let vectors = self.vectors.as_deref().map(|path| Vectors::read(path, &mut notes)).transpose()?;
        notes.messages().for_each(|message| (self.listener)(Event::Warning(message)));
        self.describe(data, &examples, vectors.as_ref());

        resolve_batch_size(&mut settings, examples.tokens());
        let (keys, row_counts) = lexicon::choose_features(&examples.words, settings.table_rows);
        let (mut network, params) = Network::new(settings, labels, examples.extent, keys, vectors);
        let feed = Feed::new(&network, examples.examples, &examples.words, &row_counts);
        network.clues = feed.clues(&network.labels);
        Ok((network, params, feed))
    }

    fn describe(&mut self, data: &Data, examples: &Examples, vectors: Option<&Vectors>) {
        let (documents, tokens, held_out) = (data.train.len(), examples.tokens(), data.dev.len());
        if data.dev.is_empty() {
            let message = "no dev data, and too little to hold any out: the dev F1 below is that of the training \
                           data, and scores are not calibrated";
            (self.listener)(Event::Warning(message.into()));
        } else if self.dev.is_none() {
            let message =
                format!("No dev data given: holding out {held_out} of {} documents.", documents + held_out);
            (self.listener)(Event::Notice(message));
        }
        let nesting = match examples.extent.levels {
            1 => String::new(),
            levels => format!(", nested {levels} deep"),
        };
        let count = data.train.iter().flat_map(entities).count();
        (self.listener)(Event::Notice(format!(
            "Training on {documents} documents: {tokens} tokens, {count} entities{nesting}."
        )));
        if let Some(vectors) = vectors {
            let known = examples.words.iter().filter(|(word, _)| vectors.row(word).is_some());
            let share = 100.0 * known.map(|&(_, count)| f64::from(count)).sum::<f64>() / tokens as f64;
            let (rows, width) = (vectors.index.keys().len(), vectors.width());
            (self.listener)(Event::Notice(format!(
                "{rows} vectors of width {width} cover {share:.1}% of the tokens."
            )));
        }
    }

    fn start_from(&mut self, checkpoint: &Checkpoint, state: &mut State) -> Result<()> {
        let path = checkpoint.path.display();
        if !self.resume && checkpoint.path.exists() {
            let message = format!(
                "starting again, which replaces {path} after one epoch; --resume would go on from it"
            );
            (self.listener)(Event::Warning(message));
        } else if self.resume {
            (self.listener)(Event::Notice(match checkpoint.load(state)? {
                true => format!("Resuming after epoch {}.", state.progress.epoch),
                false => format!("There is no {path}: starting from the beginning."),
            }));
        }
        Ok(())
    }
}

fn history(data: &Data, feed: &Feed, state: &State, seed: u64) -> History {
    let mut labels = BTreeMap::new();
    data.train
        .iter()
        .flat_map(entities)
        .for_each(|entity| *labels.entry(entity.label.clone()).or_default() += 1);
    History {
        version: env!("CARGO_PKG_VERSION").into(),
        seed,
        documents: data.train.len(),
        tokens: feed.examples.iter().map(|example| example.words.len()).sum(),
        labels,
        dev_documents: data.dev.len(),
        epochs: state.progress.epoch,
        best_epoch: state.progress.best_epoch,
        dev_f1: state.progress.best_f1,
    }
}
