//! A hidden layer for each of two levels, and one set of transitions for both.

use std::ops::Range;

use held_nn::crf::{Crf, Unmarked, position};
use held_nn::kernels::add;
use held_nn::softmax::set_loss;
use held_nn::{Gradients, Matrix, Mlp, Params};
use serde::{Deserialize, Serialize};

use super::flat::{self, Entities, best_paths, bio_tags, gold_at};
use super::{Context, Head, Mask, RoleGiver};
use crate::network::embed::Embeddings;
use crate::network::encode::around;
use crate::network::{Batch, Found};

#[derive(Clone, Copy)]
pub(crate) struct LevelsConfig {
    pub levels: usize,
    /// The number of units in each hidden layer.
    pub hidden: usize,
    /// The second level reads this many of the first level's tags around a token.
    pub window: usize,
    pub tag_width: usize,
    /// The length of a tag's embedding.
    pub length: f64,
    /// The second level's share of the loss.
    pub inner_weight: f64,
    pub inner_reads: FirstLevel,
    pub likelihood: Likelihood,
}

/// Which first-level tags the second level reads in training.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum FirstLevel {
    Gold,
    Predicted,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Likelihood {
    Sentence,
    Word,
}

pub(crate) struct Levels {
    config: LevelsConfig,
    crf: Crf,
    first: Mlp,
    /// It comes with the embeddings of the first level's BIO tags and of the padding. Flat data needs neither.
    second: Option<(Mlp, Embeddings)>,
}

impl Levels {
    pub fn new(params: &mut Params, states: usize, classes: usize, config: LevelsConfig) -> Self {
        let crf = Crf::new(params, "chain", classes);
        let first = Mlp::new(params, "levels.first", &[states, config.hidden, crf.tags()]);
        let second = (config.levels > 1).then(|| {
            let inputs = states + config.window * config.tag_width;
            let tags =
                Embeddings::new(params, "levels.tags", [2 * classes + 2, config.tag_width], config.length);
            (Mlp::new(params, "levels.second", &[inputs, config.hidden, crf.tags()]), tags)
        });
        Self { config, crf, first, second }
    }

    /// One level's weighted loss. Replaces `scores` by their gradient.
    fn likelihood(
        &self,
        params: &Params,
        (context, batch): (&Context, &Batch),
        gold: &[Entities],
        weight: f64,
        scores: &mut Matrix,
        gradients: &mut Gradients,
    ) -> f32 {
        let mut lattice = self.crf.lattice(params).weighted(weight);
        let mut loss = 0.0;
        for (rows, gold) in context.sequences.iter().zip(gold) {
            let scores = scores.slice_mut(rows.clone());
            let labels = &context.network.labels;
            let unmarked = batch.unmarked(rows, |unknown| unknown.of_classes(labels));
            loss += match self.config.likelihood {
                Likelihood::Sentence => {
                    self.crf.partial_loss(&mut lattice, scores, gold, &unmarked, gradients)
                }
                Likelihood::Word => word_level_loss(scores, labels.classes.len(), gold, &unmarked),
            };
        }
        scores.values_mut().iter_mut().for_each(|d| *d *= weight as f32);
        weight as f32 * loss
    }
}

/// A softmax over each token's tags, with no transitions.
fn word_level_loss(scores: &mut [f32], classes: usize, gold: &Entities, unmarked: &[Unmarked]) -> f32 {
    let mut right: Vec<Range<usize>> = vec![0..1; scores.len() / (4 * classes + 1)];
    for (tokens, labels) in gold {
        for token in tokens.clone() {
            let first = 1 + position(token, tokens) * classes;
            right[token] = first + labels.start..first + labels.end;
        }
    }
    let rows = scores.chunks_exact_mut(4 * classes + 1).zip(right).enumerate();
    rows.map(|(token, (row, right))| set_loss(row, flat::right_tags(right, token, unmarked))).sum()
}

/// The second level's input: the words' window, then that of the tags of `outer`. Returns those tags too.
fn second_input(
    params: &Params,
    context: &Context,
    embeddings: &Embeddings,
    size: usize,
    outer: &[Entities],
) -> (Matrix, Vec<usize>) {
    let classes = context.network.labels.classes.len();
    let tags =
        context.sequences.iter().zip(outer).flat_map(|(rows, outer)| bio_tags(rows.len(), classes, outer));
    let tags =
        around(&Vec::from_iter(tags.map(|right| right.start)), context.sequences, size, 2 * classes + 1);
    (
        context
            .states
            .floats()
            .beside(&embeddings.forward(params, &tags).with_columns(size * embeddings.width)),
        tags,
    )
}

impl Head for Levels {
    fn loss(
        &self,
        params: &Params,
        context: &Context,
        batch: &Batch,
        gradients: &mut Gradients,
    ) -> (f32, Matrix) {
        let LevelsConfig { window, inner_weight, inner_reads, .. } = self.config;
        let labels = &context.network.labels;
        let second = self.second.as_ref().filter(|_| !context.outer_only);
        let (mut scores, tape) = self.first.forward(params, context.states.floats());
        let predicted = (second.is_some() && inner_reads == FirstLevel::Predicted)
            .then(|| best_paths(&self.crf, params, context, &scores).1);
        let outer = gold_at(0, batch, labels);
        let mut loss =
            self.likelihood(params, (context, batch), &outer, 1.0 - inner_weight, &mut scores, gradients);
        let mut d_states = self.first.backward(params, context.states.floats(), &tape, scores, gradients);
        if let Some((second, embeddings)) = second {
            let (input, tags) =
                second_input(params, context, embeddings, window, &predicted.unwrap_or(outer));
            let (mut scores, tape) = second.forward(params, &input);
            let inner = gold_at(1, batch, labels);
            loss += self.likelihood(params, (context, batch), &inner, inner_weight, &mut scores, gradients);
            let (d_words, d_tags) =
                second.backward(params, &input, &tape, scores, gradients).split(d_states.columns());
            add(d_states.values_mut(), d_words.values());
            embeddings.backward(params, &tags, d_tags.with_columns(embeddings.width), gradients);
        }
        (loss, d_states)
    }

    fn find(&self, params: &Params, context: &Context) -> Vec<Found> {
        let scores = context.penalise_outside(self.first.forward(params, context.states.floats()).0);
        let (outer, entities) = best_paths(&self.crf, params, context, &scores);
        let Some((second, embeddings)) = self.second.as_ref().filter(|_| !context.outer_only) else {
            return outer;
        };
        let (input, _) = second_input(params, context, embeddings, self.config.window, &entities);
        let (scores, _) = second.forward(params, &input);
        nest(outer, best_paths(&self.crf, params, context, &scores).0)
    }

    fn role_giver(&self) -> Option<&dyn RoleGiver> {
        Some(self)
    }
}

/// Depth follows from containment, so an `inner` span counts only inside an `outer` one that it does not repeat.
fn nest(outer: Vec<Found>, inner: Vec<Found>) -> Vec<Found> {
    let mut all = Vec::new();
    let mut inner = inner.into_iter().peekable();
    for outer in outer {
        let parent = all.len();
        let around = outer.span.clone();
        all.push(outer);
        while let Some(mut found) = inner.next_if(|found| found.span.tokens.end <= around.tokens.end) {
            let repeats = (&found.span.tokens, found.span.root) == (&around.tokens, around.root);
            if found.span.tokens.start >= around.tokens.start && !repeats {
                (found.span.depth, found.span.parent) = (1, Some(parent));
                all.push(found);
            }
        }
    }
    all
}

impl RoleGiver for Levels {
    fn give_roles(&self, params: &Params, context: &Context, found: Vec<Found>, how: Mask) -> Vec<Found> {
        let (scores, _) = self.first.forward(params, context.states.floats());
        flat::give_roles(&self.crf, params, context, &scores, found, how)
    }
}
