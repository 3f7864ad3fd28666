//! The training loop.

use std::sync::atomic::{AtomicBool, Ordering};

use held_corpus::error::error;
use held_corpus::{Document, ErrorKind, Result};
use held_nn::optimiser::{Optimiser, Rates};
use held_nn::{Gradients, Params, Rng, Workers};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::batches::{Feed, Shard};
use super::checkpoint::Checkpoint;
use super::{Event, dev};
use crate::model::container::Arrays;
use crate::model::weights;
use crate::network::Network;
use crate::recipe::Settings;
use crate::tag::engine::Engine;

/// Patience lasts at least this many updates. In a small corpus an epoch is only a few.
const PATIENT_STEPS: usize = 1000;
/// Each shard's gradient per token is cut to this norm.
const LONGEST_GRADIENT: f32 = 0.5;

/// How far a training has come.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Progress {
    pub epoch: usize,
    /// The last epoch with the best score, whose weights are kept.
    pub best_epoch: usize,
    /// The first one, from which patience counts.
    improved_epoch: usize,
    pub best_f1: f64,
}

/// All that a training carries from one epoch to the next. Random numbers follow from the position alone.
pub(super) struct State {
    pub params: Params,
    pub optimiser: Optimiser,
    pub best: Arrays<'static>,
    pub progress: Progress,
    /// The weights of the network that was trained before this one, if any.
    pub finished: Arrays<'static>,
}

/// The random numbers for one position in the training.
pub(super) fn rng_at(position: [u64; 3]) -> Rng {
    Rng::with_seed(xxh3_64(position.map(u64::to_le_bytes).as_flattened()))
}

impl State {
    pub fn new(mut params: Params, settings: &Settings, finished: Arrays<'static>) -> Self {
        params.pack(true);
        let rates =
            Rates { dense: settings.learning_rate as f32, table: settings.table_rate as f32, recency: 6.0 };
        let (optimiser, best) = (Optimiser::new(&params, rates), weights::store(&params));
        Self { optimiser, params, best, progress: Progress::default(), finished }
    }
}

pub(super) struct Fit<'a> {
    pub network: &'a Network,
    pub feed: &'a Feed,
    pub dev: &'a [Document],
    pub seed: u64,
    pub workers: &'a Workers,
    pub checkpoint: Option<&'a Checkpoint>,
    pub stop: Option<&'a AtomicBool>,
}

impl Fit<'_> {
    /// Trains until patience or the epochs run out.
    pub fn run(&self, state: &mut State, report: &mut dyn FnMut(Event)) -> Result<()> {
        let settings = &self.network.settings;
        let plan = |epoch: usize| self.feed.plan(settings, &mut rng_at([self.seed, epoch as u64, u64::MAX]));
        let patience = match settings.patience {
            0 => settings.epochs,
            epochs => epochs.max(PATIENT_STEPS.div_ceil(plan(1).len())),
        };
        let last_epoch = |progress: &Progress| settings.epochs.min(progress.improved_epoch.max(1) + patience);
        let mut gradients: Vec<Gradients> =
            (0..settings.shards).map(|_| Gradients::new(&state.params)).collect();

        while state.progress.epoch < last_epoch(&state.progress) {
            let epoch = state.progress.epoch + 1;
            let (batches, mut loss) = (plan(epoch), 0.0);
            for (done, batch) in batches.iter().enumerate() {
                if self.stop.is_some_and(|stop| stop.load(Ordering::Relaxed)) {
                    return Err(error(
                        ErrorKind::Interrupted,
                        format!("training was stopped in epoch {epoch}"),
                    ));
                }
                loss += self.step(state, batch, &mut gradients[..batch.len()]);
                if !loss.is_finite() {
                    return Err(diverged(epoch, settings));
                }
                let done = (done + 1) as f64 / batches.len() as f64;
                report(Event::Step { epoch, done, last_epoch: last_epoch(&state.progress) });
            }
            let dev_f1 = self.end_epoch(state)?;
            let tokens = self.feed.tokens_in_all();
            report(Event::Epoch {
                epoch,
                loss: loss / tokens as f64,
                dev_f1,
                best: state.progress.best_epoch == epoch,
            });
        }
        Ok(())
    }

    /// One update. Returns the batch's summed loss, which is not finite if a gradient is not.
    fn step(&self, state: &mut State, batch: &[Shard], gradients: &mut [Gradients]) -> f64 {
        let State { params, optimiser, .. } = state;
        let scale = self.network.settings.shards as f32 / self.network.settings.batch_tokens as f32;
        let mut losses = vec![0.0; batch.len()];
        let shards = batch.iter().zip(gradients.iter_mut()).zip(&mut losses).enumerate();
        self.workers.for_each(shards, |(index, ((shard, gradients), loss))| {
            let mut rng = rng_at([self.seed, optimiser.steps + 1, index as u64]);
            gradients.clear();
            *loss = self.network.loss(
                params,
                self.feed.assemble(self.network, shard, &mut rng),
                &mut rng,
                gradients,
            );
            if !gradients.scale_and_clip(scale, LONGEST_GRADIENT).is_finite() {
                *loss = f32::NAN;
            }
        });
        optimiser.step(params, gradients, self.workers);
        losses.into_iter().map(f64::from).sum()
    }

    /// Scores the averaged weights, keeps them if they are the best so far, and writes the checkpoint.
    fn end_epoch(&self, state: &mut State) -> Result<f64> {
        state.optimiser.settle(&state.params);
        let (average, progress) = (&state.optimiser.average, &mut state.progress);
        progress.epoch += 1;
        if !average.tensors().iter().all(|tensor| tensor.values.values().iter().sum::<f32>().is_finite()) {
            return Err(diverged(progress.epoch, &self.network.settings));
        }
        let f1 = dev::f1(Engine { main: (self.network, average), coarse: None }, self.dev, self.workers);
        // Patience does not run out before the first entity is found.
        if f1 > progress.best_f1 || progress.best_f1 == 0.0 {
            progress.improved_epoch = progress.epoch;
        }
        if f1 >= progress.best_f1 {
            (progress.best_f1, progress.best_epoch) = (f1, progress.epoch);
            state.best = weights::store(average);
        }
        self.checkpoint.map_or(Ok(()), |checkpoint| checkpoint.save(state))?;
        Ok(f1)
    }
}

fn diverged(epoch: usize, settings: &Settings) -> held_corpus::Error {
    let message = format!(
        "the loss turned NaN or infinite in epoch {epoch}, so no model was made; lower learning_rate (it is {:?})",
        settings.learning_rate
    );
    error(ErrorKind::Diverged, message)
}
