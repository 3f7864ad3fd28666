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

/// Each token's right kinds, where kind 0 is outside.
fn token_kinds(length: usize, gold: &[(Range<usize>, Range<usize>)]) -> Vec<Range<usize>> {
    let mut kinds = vec![0..1; length];
    gold.iter().for_each(|(tokens, classes)| kinds[tokens.clone()].fill(classes.start + 1..classes.end + 1));
    kinds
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
        let weights = class_balanced_weights(&network.kind_counts, settings.balance_beta);
        // All tokens outside entities together weigh as much as all those inside.
        let (outside, inside) = (network.kind_counts[0], network.kind_counts[1..].iter().sum::<usize>());
        let outside_weight = (inside.max(1) as f64 / outside as f64).min(1.0);
        let dice = Dice { alpha: settings.dice_alpha, smoothing: settings.dice_smoothing, outside_weight };

        let (mut scores, mut lattice, mut loss) =
            (self.emissions.forward(params, context.states), self.crf.lattice(params), 0.0);
        for (rows, gold) in batch.sequences.iter().zip(&gold) {
            let scores = scores.slice_mut(rows.clone());
            if settings.loss == Loss::Crf {
                loss += self.crf.partial_loss(&mut lattice, scores, gold, gradients);
                continue;
            }
            lattice.fill(scores);
            let (mut probabilities, kinds) = (lattice.kind_probabilities(), token_kinds(rows.len(), gold));
            loss += match settings.loss {
                Loss::Dice => dice.loss(&mut probabilities, &kinds),
                _ => class_balanced(&mut probabilities, &kinds, &weights),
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
