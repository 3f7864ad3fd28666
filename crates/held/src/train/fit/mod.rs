//! The training loop. It needs no more of a network than its loss and a dev score.

pub(super) mod checkpoint;
pub(super) mod dev;

use std::time::{Duration, Instant};

use held_core::error::error;
use held_core::groups::Grouper;
use held_core::{Document, ErrorKind, Result};
use held_nn::arrays::Arrays;
use held_nn::optimiser::{Optimiser, Rates};
use held_nn::{Gradients, Params, Workers};
use serde::{Deserialize, Serialize};

use super::data::batches::{Batching, Dataset, Noise, Shard};
use super::options::Options;
use super::unlabelled::Unlabelled;
use super::unlabelled::pseudo::{self, PseudoEpoch};
use crate::event::Event;
use crate::inference::{Engine, passages};
use crate::model::weights;
use crate::network::{Batch, Network};
use crate::recipes::Recipe;
use crate::settings::training::{EPOCHS, LEARNING_RATE, PATIENCE, Training};
use crate::{check_stop, rng_at};
use checkpoint::Checkpoint;

/// Patience lasts at least this many updates. In a small corpus an epoch is only a few.
const PATIENT_STEPS: usize = 1000;
/// Writing a checkpoint takes a tenth of a short epoch, so there is at least this long between two.
const CHECKPOINT_PAUSE: Duration = Duration::from_secs(30);

/// One network, with its starting weights and its data.
pub(crate) struct Stage {
    pub recipe: Recipe,
    pub network: Network,
    pub params: Params,
    pub dataset: Dataset,
    /// They say which weights learn, as [`Gradients::mask`] has it. Without any, all do.
    pub masks: Vec<Vec<f32>>,
}

/// How far a training has come.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Progress {
    pub epoch: usize,
    /// The last epoch with the best score, whose weights are kept.
    pub best_epoch: usize,
    best_merit: f64,
    /// The last epoch with a gain that counts, from which patience runs.
    improved_epoch: usize,
    improved_merit: f64,
}

impl Progress {
    /// Counts an epoch with this score. Small gains add up.
    fn advance(&mut self, merit: f64, least_gain: f64) {
        self.epoch += 1;
        // Patience does not run out before the first entity is found.
        if merit > self.improved_merit + least_gain || self.improved_merit == 0.0 {
            (self.improved_epoch, self.improved_merit) = (self.epoch, merit);
        }
        if merit >= self.best_merit {
            (self.best_epoch, self.best_merit) = (self.epoch, merit);
        }
    }
}

/// All that a training carries from one epoch to the next. Random numbers follow from the position alone.
pub(crate) struct State {
    pub params: Params,
    pub optimiser: Optimiser,
    pub best: Arrays<'static>,
    pub progress: Progress,
    /// The weights of the network that was trained before this one, if any.
    pub finished: Arrays<'static>,
}

impl State {
    pub fn new(mut params: Params, rates: Rates, finished: Arrays<'static>) -> Self {
        params.pack(true);
        let optimiser = Optimiser::new(&params, rates);
        let best = weights::store(&params);
        Self { optimiser, params, best, progress: Progress::default(), finished }
    }
}

/// One thread's part of an update.
enum Job<'a> {
    Labelled(&'a Shard),
    /// The number is the weight of its loss.
    Unlabelled(&'a Shard, &'a PseudoEpoch, f64),
}

pub(crate) struct Fit<'a> {
    pub recipe: &'a Recipe,
    pub network: &'a Network,
    pub dataset: &'a Dataset,
    pub masks: &'a [Vec<f32>],
    /// Pseudo-labels are made for this text.
    pub unlabelled: Option<&'a Unlabelled>,
    pub dev: &'a [Document],
    /// There is one if the documents are to be judged as wholes.
    pub grouper: Option<&'a Grouper>,
    pub options: &'a Options<'a>,
    pub workers: &'a Workers,
    pub checkpoint: Option<&'a Checkpoint>,
}

impl Fit<'_> {
    /// Runs a transformer's frozen layers over all that the epochs will read.
    pub fn encode(&self, report: &mut dyn FnMut(Event)) -> Result<()> {
        let transformer = self.network.transformer.as_ref().filter(|_| self.recipe.settings.get(EPOCHS) > 0);
        let Some(transformer) = transformer else { return Ok(()) };
        let dev = Vec::from_iter(self.dev.iter().flat_map(|document| passages(self.network, &document.text)));
        let mut all = self.dataset.passages();
        all.extend(dev.iter().map(|passage| &**passage));
        all.sort_unstable();
        all.dedup();
        report(Event::Notice("Running the encoder once over the documents.".into()));
        transformer.remember(&all, self.workers, |done| {
            report(Event::Encoding { done });
            check_stop(self.options.stop, "training was stopped while encoding")
        })
    }

    /// Trains until patience or the epochs run out.
    pub fn run(&self, state: &mut State, report: &mut dyn FnMut(Event)) -> Result<()> {
        let Options { seed, stop, .. } = *self.options;
        let training = self.recipe.training();
        let config = training.pseudo;
        let epochs = self.recipe.settings.get(EPOCHS);
        let plan = |epoch: usize| self.dataset.batches(&mut rng_at([seed, epoch as u64, u64::MAX]));
        let patience = match self.recipe.settings.get(PATIENCE) {
            0 => epochs,
            patience => patience.max(PATIENT_STEPS.div_ceil(plan(1).len())),
        };
        // Nor does patience run out before pseudo-labels have their full weight. A teacher's have it from the start.
        let has_ramp = self.unlabelled.is_some_and(|text| text.taught.is_none());
        let ramp = if has_ramp { config.full.max(config.start) * epochs as f64 } else { 0.0 };
        let last_epoch = |progress: &Progress| {
            epochs.min(progress.improved_epoch.max(1).max(ramp.ceil() as usize) + patience)
        };
        let sets = self.dataset.batching.shards * (1 + usize::from(self.unlabelled.is_some()));
        let mut gradients: Vec<Gradients> = (0..sets).map(|_| Gradients::new(&state.params)).collect();
        let mut saved: Option<Instant> = None;

        while state.progress.epoch < last_epoch(&state.progress) {
            let epoch = state.progress.epoch + 1;
            let batches = plan(epoch);
            let mut loss = 0.0;
            let weight = |step: usize| {
                let time = ((epoch - 1) as f64 + step as f64 / batches.len() as f64) / epochs as f64;
                if has_ramp { pseudo::weight(config, time) } else { config.weight }
            };
            let average = &state.optimiser.average;
            let draw =
                |text| PseudoEpoch::new(self.network, self.dataset, text, config, average, epoch, seed);
            let text = self.unlabelled.filter(|_| weight(batches.len()) > 0.0).map(draw).transpose()?;
            for (done, batch) in batches.iter().enumerate() {
                check_stop(stop, format_args!("training was stopped in epoch {epoch}"))?;
                let mut jobs: Vec<Job> = batch.iter().map(Job::Labelled).collect();
                if let Some(text) = text.as_ref().filter(|_| weight(done) > 0.0) {
                    let shards = text.batch(done, batches.len()).iter();
                    jobs.extend(shards.map(|shard| Job::Unlabelled(shard, text, weight(done))));
                }
                loss += self.step(state, &training, &jobs, &mut gradients[..jobs.len()]);
                if !loss.is_finite() {
                    return Err(diverged(epoch, self.recipe));
                }
                let done = (done + 1) as f64 / batches.len() as f64;
                report(Event::Step { epoch, done, last_epoch: last_epoch(&state.progress) });
            }
            let score = self.end_epoch(state, training.least_gain)?;
            let is_due = saved.is_none_or(|saved| saved.elapsed() >= CHECKPOINT_PAUSE);
            if let Some(checkpoint) = self.checkpoint.filter(|_| is_due) {
                checkpoint.save(state)?;
                saved = Some(Instant::now());
            }
            let tokens = self.dataset.total_tokens();
            report(Event::Epoch {
                epoch,
                loss: loss / tokens as f64,
                dev_f1: score.spans,
                dev_row_f1: score.rows,
                best: state.progress.best_epoch == epoch,
            });
        }
        Ok(())
    }

    /// One update. Returns the summed loss of the labelled shards, which is not finite if any gradient is not.
    fn step(&self, state: &mut State, training: &Training, jobs: &[Job], gradients: &mut [Gradients]) -> f64 {
        let State { params, optimiser, .. } = state;
        let Self { network, dataset, .. } = self;
        let Batching { tokens, shards, .. } = dataset.batching;
        let scale = shards as f32 / tokens as f32;
        let limit = training.longest_gradient;
        // All shards are adversarial at once, so that no thread waits for another.
        let adversary =
            training.adversary.filter(|adversary| (optimiser.steps + 1).is_multiple_of(adversary.every));
        let adversary = adversary.map(|adversary| adversary.push);
        let mut losses = vec![0.0; jobs.len()];
        let jobs = jobs.iter().zip(gradients.iter_mut()).zip(&mut losses).enumerate();
        self.workers.for_each(jobs, |(index, ((job, gradients), loss))| {
            let rng = &mut rng_at([self.options.seed, optimiser.steps + 1, index as u64]);
            gradients.clear();
            let (scale, limit) = match *job {
                Job::Labelled(shard) => {
                    let batch = Batch { adversary, ..dataset.assemble(network, shard, Noise::Usual, rng) };
                    *loss = network.loss(params, batch, rng, gradients);
                    (scale, limit)
                }
                Job::Unlabelled(shard, text, weight) => {
                    text.learn(network, params, shard, rng, gradients);
                    (scale * (weight / text.ratio) as f32, limit * weight as f32)
                }
            };
            gradients.mask(self.masks);
            if !gradients.scale_and_clip(scale, limit).is_finite() {
                *loss = f32::NAN;
            }
        });
        optimiser.step(params, gradients, self.workers);
        losses.into_iter().map(f64::from).sum()
    }

    /// Scores the averaged weights, and keeps them if they are the best so far.
    fn end_epoch(&self, state: &mut State, least_gain: f64) -> Result<dev::EpochScore> {
        state.optimiser.settle(&state.params);
        let average = &state.optimiser.average;
        let progress = &mut state.progress;
        if !average.tensors().iter().all(|tensor| tensor.values.values().iter().sum::<f32>().is_finite()) {
            return Err(diverged(progress.epoch + 1, self.recipe));
        }
        let score =
            dev::score_epoch(Engine::new(self.network, average), self.dev, self.grouper, self.workers);
        progress.advance(score.merit, least_gain);
        if progress.best_epoch == progress.epoch {
            state.best = weights::store(average);
        }
        Ok(score)
    }
}

fn diverged(epoch: usize, recipe: &Recipe) -> held_core::Error {
    let message = format!(
        "the loss turned NaN or infinite in epoch {epoch}, so no model was made; lower learning_rate (it is {:?})",
        recipe.settings.get(LEARNING_RATE)
    );
    error(ErrorKind::Diverged, message)
}

#[cfg(test)]
mod tests {
    use super::Progress;

    #[test]
    fn a_small_gain_is_kept_and_renews_the_patience_only_once_it_adds_up() {
        let mut progress = Progress::default();
        let epochs = [0.0, 0.0, 0.7, 0.701, 0.69, 0.7015, 0.703].map(|merit| {
            progress.advance(merit, 0.002);
            (progress.best_epoch, progress.improved_epoch)
        });
        assert_eq!(epochs, [(1, 1), (2, 2), (3, 3), (4, 3), (4, 3), (6, 3), (7, 7)]);
    }
}
