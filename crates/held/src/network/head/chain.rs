//! One CRF over the finest labels, with a choice of three losses.

use held_nn::crf::Crf;
use held_nn::losses::{Dice, class_balanced, class_balanced_weights};
use held_nn::{Gradients, Linear, Matrix, Params};

use super::flat::{self, best_paths, bio_tags, gold_at};
use super::{Context, Head, Mask, RoleGiver};
use crate::network::{Batch, Found};

#[derive(Clone, Copy)]
pub(crate) enum ChainLoss {
    /// The likelihood of the whole path.
    Likelihood,
    /// Cross-entropy of each token's marginals, weighted by the effective number of each class.
    Balanced {
        beta: f64,
    },
    Dice(Dice),
}

pub(crate) struct Chain {
    loss: ChainLoss,
    emissions: Linear,
    crf: Crf,
}

impl Chain {
    pub fn new(params: &mut Params, states: usize, classes: usize, loss: ChainLoss) -> Self {
        let crf = Crf::new(params, "chain", classes);
        Self { loss, emissions: Linear::new(params, "chain.emissions", states, crf.tags()), crf }
    }
}

impl Head for Chain {
    fn loss(
        &self,
        params: &Params,
        context: &Context,
        batch: &Batch,
        gradients: &mut Gradients,
    ) -> (f32, Matrix) {
        let network = context.network;
        let gold = gold_at(0, batch, &network.labels);
        let mut weights = Vec::new();
        if let ChainLoss::Balanced { beta } = self.loss {
            weights = class_balanced_weights(&network.kind_counts, beta);
            // B and I share their label's weight.
            weights.extend_from_within(1..);
        }

        let mut scores = self.emissions.forward(params, context.states.floats());
        let mut lattice = self.crf.lattice(params);
        let mut loss = 0.0;
        for (rows, gold) in batch.sequences.iter().zip(&gold) {
            let scores = scores.slice_mut(rows.clone());
            let unmarked = batch.unmarked(rows, |unknown| unknown.of_classes(&network.labels));
            // The other losses need each token's class.
            if matches!(self.loss, ChainLoss::Likelihood) || !unmarked.is_empty() {
                loss += self.crf.partial_loss(&mut lattice, scores, gold, &unmarked, gradients);
                continue;
            }
            lattice.fill(scores);
            let tags = bio_tags(rows.len(), network.labels.classes.len(), gold);
            let mut probabilities = lattice.bio_probabilities();
            loss += match self.loss {
                ChainLoss::Dice(dice) => dice.loss(&mut probabilities, &tags),
                _ => class_balanced(&mut probabilities, &tags, &weights),
            } as f32;
            self.crf.backward(&lattice, &probabilities, scores, gradients);
        }
        (loss, self.emissions.backward(params, context.states.floats(), &scores, gradients))
    }

    fn find(&self, params: &Params, context: &Context) -> Vec<Found> {
        let scores = context.penalise_outside(self.emissions.forward(params, context.states.floats()));
        best_paths(&self.crf, params, context, &scores).0
    }

    fn role_giver(&self) -> Option<&dyn RoleGiver> {
        Some(self)
    }
}

impl RoleGiver for Chain {
    fn give_roles(&self, params: &Params, context: &Context, found: Vec<Found>, how: Mask) -> Vec<Found> {
        let scores = self.emissions.forward(params, context.states.floats());
        flat::give_roles(&self.crf, params, context, &scores, found, how)
    }
}
