//! Finds spans with root labels, from the outside in: first in each sequence, then in each span found.
//!
//! The CRF weighs only steps between segments, not between tags, so a token costs (roots + 1)² and no path is ill-formed.

use std::iter::successors;
use std::ops::Range;

use held_nn::crf::{Crf, Segment, Unmarked, position};
use held_nn::kernels::add;
use held_nn::{Gradients, Matrix, Mlp, Params};

use super::Context;
use super::flat::Entities;
use super::select::Reading;
use crate::network::encode::States;
use crate::network::{Batch, Span};
use crate::unknown::Unknown;

/// What an inner level reads of the span around a token, after its root label: the token's position in it,
/// whether it lies in yet another span, and whether it fills that one.
const PARENT_FLAGS: usize = 6;
/// The value of a flag that is set: large, as a few flags stand beside hundreds of states.
const FLAG: f32 = 2.0;
/// Inner spans are sought in every reading that is at least this likely.
const LEAST_EXPLORED: f32 = 0.05;

/// Scores for the tags, and the CRF over them.
struct Level {
    emissions: Mlp,
    crf: Crf,
}

/// All inner levels share their weights, because the deep ones have only a handful of examples.
pub(super) struct Finder {
    outer: Level,
    inner: Option<Level>,
    roots: usize,
    levels: usize,
}

impl Level {
    fn new(params: &mut Params, name: &str, widths: &[usize], roots: usize) -> Self {
        let crf = Crf::new(params, name, roots);
        Self { emissions: Mlp::new(params, name, &[widths, &[crf.tags()]].concat()), crf }
    }

    /// Each lattice is some rows of `input` with what is known of them. Returns the input's gradient too.
    fn loss(
        &self,
        params: &Params,
        input: &Matrix,
        lattices: impl Iterator<Item = (Range<usize>, (Entities, Vec<Unmarked>))>,
        gradients: &mut Gradients,
    ) -> (f32, Matrix) {
        let (mut emissions, tape) = self.emissions.forward(params, input);
        let mut lattice = self.crf.lattice(params);
        let loss = lattices
            .map(|(rows, (gold, unmarked))| {
                self.crf.partial_loss(&mut lattice, emissions.slice_mut(rows), &gold, &unmarked, gradients)
            })
            .sum();
        (loss, self.emissions.backward(params, input, &tape, emissions, gradients))
    }
}

impl Finder {
    pub fn new(params: &mut Params, states: usize, roots: usize, levels: usize) -> Self {
        let outer = Level::new(params, "find.outer", &[states], roots);
        let inner = (levels > 1)
            .then(|| Level::new(params, "find.inner", &[states + roots + PARENT_FLAGS, states / 2], roots));
        Self { outer, inner, roots, levels }
    }

    /// The tokens of each of the `parents`, one after the other: their states, then the parent's features.
    fn inner_input<S: AsRef<Span>>(
        &self,
        states: &States,
        spans: &[S],
        parents: &[usize],
    ) -> (Matrix, Vec<Range<usize>>) {
        let rows = parents.iter().map(|&parent| spans[parent].as_ref().tokens.len()).sum();
        let mut input = Matrix::zeros(rows, states.columns() + self.roots + PARENT_FLAGS);
        let mut ranges = Vec::new();
        let mut row = 0;
        for parent in parents.iter().map(|&parent| spans[parent].as_ref()) {
            let around = parent.parent.map(|index| spans[index].as_ref());
            ranges.push(row..row + parent.tokens.len());
            for token in parent.tokens.clone() {
                let (state, features) = input.row_mut(row).split_at_mut(states.columns());
                states.copy_row(token, state);
                features[parent.root] = FLAG;
                let flags = &mut features[self.roots..];
                flags[position(token, &parent.tokens)] = FLAG;
                flags[4] = FLAG * f32::from(around.is_some());
                flags[5] = FLAG * f32::from(around.is_some_and(|around| around.tokens == parent.tokens));
                row += 1;
            }
        }
        (input, ranges)
    }

    /// The loss of the gold spans at every level, and the gradient of the states.
    pub fn loss(
        &self,
        params: &Params,
        &Context { states, sequences, outer_only, .. }: &Context,
        batch: &Batch,
        gradients: &mut Gradients,
    ) -> (f32, Matrix) {
        let spans = &batch.gold[..];
        let unmarked = |tokens: &Range<usize>| batch.unmarked(tokens, Unknown::of_roots);
        let mut outermost: Vec<_> = sequences.iter().map(|rows| (Vec::new(), unmarked(rows))).collect();
        let mut children = vec![Vec::new(); spans.len()];
        for span in spans.iter().map(|gold| &gold.span) {
            let (segments, origin) = match span.parent {
                Some(parent) => (&mut children[parent], spans[parent].as_ref().tokens.start),
                None => (&mut outermost[span.sequence].0, sequences[span.sequence].start),
            };
            segments.push((span.tokens.start - origin..span.tokens.end - origin, span.root..span.root + 1));
        }
        let (loss, mut d_states) =
            self.outer.loss(params, states.floats(), sequences.iter().cloned().zip(outermost), gradients);
        let Some(inner) = self.inner.as_ref().filter(|_| !outer_only) else { return (loss, d_states) };

        let parents: Vec<usize> =
            (0..spans.len()).filter(|&index| spans[index].as_ref().depth + 1 < self.levels).collect();
        let (input, ranges) = self.inner_input(states, spans, &parents);
        let gold = parents
            .iter()
            .map(|&parent| (std::mem::take(&mut children[parent]), unmarked(&spans[parent].span.tokens)));
        let (inner_loss, d_input) = inner.loss(params, &input, ranges.into_iter().zip(gold), gradients);
        for (row, token) in
            parents.iter().flat_map(|&parent| spans[parent].as_ref().tokens.clone()).enumerate()
        {
            add(d_states.row_mut(token), &d_input.row(row)[..states.columns()]);
        }
        (loss + inner_loss, d_states)
    }

    /// All that may add up to a span whose probability, at any depth, is above `threshold`.
    pub fn readings(&self, params: &Params, context: &Context, threshold: f32) -> Vec<Reading> {
        let Context { states, sequences, .. } = *context;
        let floor = if self.inner.is_some() { threshold.min(LEAST_EXPLORED) } else { threshold };
        let mut readings = Vec::new();
        let layer = self.outer.emissions.only_layer().expect("the outer level has no hidden layer");
        let emissions = context.keep_breaks_outside(states.through(params, layer, 0..states.rows()));
        let mut lattice = self.outer.crf.lattice(params);
        for (sequence, rows) in sequences.iter().enumerate() {
            lattice.fill(emissions.slice(rows.clone()));
            for (Segment { tokens, label }, probability) in lattice.likely_segments(floor) {
                let tokens = rows.start + tokens.start..rows.start + tokens.end;
                readings.push(Reading {
                    span: Span { tokens, root: label, sequence, depth: 0, parent: None },
                    probability,
                });
            }
        }
        let Some(inner) = &self.inner else { return readings };

        let mut lattice = inner.crf.lattice(params);
        let mut level_start = 0;
        for depth in 1..self.levels {
            let parents: Vec<usize> = (level_start..readings.len()).collect();
            level_start = readings.len();
            let (input, ranges) = self.inner_input(states, &readings, &parents);
            let emissions = inner.emissions.forward(params, &input).0;
            for (&parent, rows) in parents.iter().zip(ranges) {
                let around = readings[parent].span.clone();
                let share = readings[parent].probability;
                lattice.fill(emissions.slice(rows));
                for (Segment { tokens, label }, probability) in lattice.likely_segments(floor / share) {
                    let tokens = around.tokens.start + tokens.start..around.tokens.start + tokens.end;
                    let mut chain =
                        successors(Some(&around), |span| span.parent.map(|index| &readings[index].span));
                    // A span inside its own copy would be counted twice.
                    if !chain.any(|span| span.tokens == tokens && span.root == label) {
                        let span = Span { tokens, root: label, depth, parent: Some(parent), ..around };
                        readings.push(Reading { span, probability: share * probability });
                    }
                }
            }
        }
        readings
    }
}
