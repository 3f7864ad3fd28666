//! The head of `blstm-crf`: one CRF over the finest labels, with a choice of three losses.

use std::ops::Range;

use held_nn::crf::{Crf, Segment};
use held_nn::losses::{Dice, class_balanced, class_balanced_weights};
use held_nn::{Gradients, Linear, Matrix, Params};

use super::{Context, Head, RoleGiver, mask, outermost};
use crate::network::{Batch, Found, Span};
use crate::recipe::{Loss, Mask};

pub(super) struct Chain {
    emissions: Linear,
    crf: Crf,
}

impl Chain {
    pub fn new(params: &mut Params, states: usize, classes: usize) -> Self {
        let crf = Crf::new(params, "chain", classes);
        Self { emissions: Linear::new(params, "chain.emissions", states, crf.tags()), crf }
    }
}

/// Each token's right tags, of O, then B and I for each of the `classes`.
fn bio_tags(length: usize, classes: usize, gold: &[(Range<usize>, Range<usize>)]) -> Vec<Range<usize>> {
    let mut tags = vec![0..1; length];
    for (tokens, right) in gold {
        tags[tokens.clone()].fill(1 + classes + right.start..1 + classes + right.end);
        tags[tokens.start] = 1 + right.start..1 + right.end;
    }
    tags
}

impl Head for Chain {
    fn loss(
        &self,
        params: &Params,
        context: &Context,
        batch: &Batch,
        gradients: &mut Gradients,
    ) -> (f32, Matrix) {
        let (network, settings) = (context.network, &context.network.settings);
        let mut gold = vec![Vec::new(); batch.sequences.len()];
        for (one, classes) in outermost(&batch.gold, &network.labels) {
            let (tokens, origin) = (&one.span.tokens, batch.sequences[one.span.sequence].start);
            gold[one.span.sequence].push((tokens.start - origin..tokens.end - origin, classes));
        }
        // B and I share their label's weight.
        let mut weights = class_balanced_weights(&network.kind_counts, settings.balance_beta);
        weights.extend_from_within(1..);
        let dice = Dice {
            alpha: settings.dice_alpha,
            smoothing: settings.dice_smoothing,
            entropy: settings.dice_entropy,
        };

        let (mut scores, mut lattice, mut loss) =
            (self.emissions.forward(params, context.states), self.crf.lattice(params), 0.0);
        for (rows, gold) in batch.sequences.iter().zip(&gold) {
            let scores = scores.slice_mut(rows.clone());
            if settings.loss == Loss::Crf {
                loss += self.crf.partial_loss(&mut lattice, scores, gold, gradients);
                continue;
            }
            lattice.fill(scores);
            let tags = bio_tags(rows.len(), network.labels.classes.len(), gold);
            let mut probabilities = lattice.bio_probabilities();
            loss += match settings.loss {
                Loss::Dice => dice.loss(&mut probabilities, &tags),
                _ => class_balanced(&mut probabilities, &tags, &weights),
            } as f32;
            self.crf.backward(&lattice, &probabilities, scores, gradients);
        }
        (loss, self.emissions.backward(params, context.states, &scores, gradients))
    }

    fn find(&self, params: &Params, context: &Context) -> Vec<Found> {
        let (scores, labels) = (self.emissions.forward(params, context.states), &context.network.labels);
        let (mut lattice, mut found) = (self.crf.lattice(params), Vec::new());
        for (sequence, rows) in context.sequences.iter().enumerate() {
            lattice.fill(scores.slice(rows.clone()));
            for Segment { tokens, label } in lattice.best_path() {
                let root = labels.root_above(label);
                let probability = |label| lattice.probability(&Segment { tokens: tokens.clone(), label });
                let roles: Vec<f64> = labels.roots[root].clone().map(probability).collect();
                let tokens = rows.start + tokens.start..rows.start + tokens.end;
                found.push(Found {
                    span: Span { tokens, root, sequence, depth: 0, parent: None },
                    probability: roles.iter().sum::<f64>() as f32,
                    role_scores: mask::logarithms(&roles),
                });
            }
        }
        found
    }

    fn role_giver(&self) -> Option<&dyn RoleGiver> {
        Some(self)
    }
}

impl RoleGiver for Chain {
    fn give_roles(&self, params: &Params, context: &Context, found: Vec<Found>, how: Mask) -> Vec<Found> {
        let (scores, labels) = (self.emissions.forward(params, context.states), &context.network.labels);
        let (mut lattice, mut given, kinds) =
            (self.crf.lattice(params), Vec::new(), labels.classes.len() + 1);
        for same_sequence in found.chunk_by(|a, b| a.span.sequence == b.span.sequence) {
            let rows = &context.sequences[same_sequence[0].span.sequence];
            lattice.fill(scores.slice(rows.clone()));
            let marginals = lattice.kind_probabilities();
            for found in same_sequence {
                let roles = &labels.roots[found.span.root];
                let of_token = |token: usize| &marginals[(token - rows.start) * kinds + 1..][roles.clone()];
                given.extend(mask::apply(
                    found,
                    &found.span.tokens.clone().map(of_token).collect::<Vec<_>>(),
                    how,
                ));
            }
        }
        given
    }
}
