//! Finds spans with root labels, from the outside in: first in each sequence, then in each span found.

use std::ops::Range;

use held_nn::crf::{Crf, Lattice, Segment, position};
use held_nn::kernels::add;
use held_nn::{Gradients, Matrix, Mlp, Params};

use super::{Found, Span};

/// What an inner level reads of the span around a token, after its root label: the token's position in it,
/// whether it lies in yet another span, and whether it fills that one.
const PARENT_FLAGS: usize = 6;

/// Scores for the tags, and the CRF over them.
struct Level {
    emissions: Mlp,
    crf: Crf,
}

/// All inner levels share their weights, because the deep ones have only a handful of examples.
pub(crate) struct Finder {
    outer: Level,
    inner: Option<Level>,
    roots: usize,
    levels: usize,
}

impl Level {
    fn new(params: &mut Params, name: &str, inputs: usize, hidden: usize, roots: usize) -> Self {
        let crf = Crf::new(params, name, roots);
        let widths: Vec<usize> = [inputs, hidden, crf.tags()].into_iter().filter(|&w| w > 0).collect();
        Self { emissions: Mlp::new(params, name, &widths), crf }
    }

    /// Each lattice is some rows of `input` with their gold segments. Returns the input's gradient too.
    fn loss(
        &self,
        params: &Params,
        input: &Matrix,
        lattices: &[(Range<usize>, Vec<Segment>)],
        gradients: &mut Gradients,
    ) -> (f32, Matrix) {
        let (mut emissions, tape) = self.emissions.forward(params, input);
        let mut lattice = self.crf.lattice(params);
        let loss = lattices
            .iter()
            .map(|(rows, gold)| {
                self.crf.loss(&mut lattice, emissions.slice_mut(rows.clone()), gold, gradients)
            })
            .sum();
        (loss, self.emissions.backward(params, input, &tape, emissions, gradients))
    }
}

impl Finder {
    pub fn new(params: &mut Params, states: usize, roots: usize, levels: usize) -> Self {
        let outer = Level::new(params, "find.outer", states, x!("OH", 0) as usize, roots);
        let inner = (levels > 1)
            .then(|| Level::new(params, "find.inner", states + roots + PARENT_FLAGS, states / 2, roots));
        Self { outer, inner, roots, levels }
    }

    /// The tokens of each of the `parents`, one after the other: their states, then the parent's features.
    fn inner_input<S: AsRef<Span>>(
        &self,
        states: &Matrix,
        spans: &[S],
        parents: &[usize],
    ) -> (Matrix, Vec<Range<usize>>) {
        let rows = parents.iter().map(|&parent| spans[parent].as_ref().tokens.len()).sum();
        let mut input = Matrix::zeros(rows, states.columns() + self.roots + PARENT_FLAGS);
        let (mut ranges, mut row) = (Vec::new(), 0);
        for parent in parents.iter().map(|&parent| spans[parent].as_ref()) {
            let around = parent.parent.map(|index| spans[index].as_ref());
            ranges.push(row..row + parent.tokens.len());
            for token in parent.tokens.clone() {
                let (state, features) = input.row_mut(row).split_at_mut(states.columns());
                state.copy_from_slice(states.row(token));
                let flag = x!("FLAG", 2);
                features[parent.root] = flag;
                let flags = &mut features[self.roots..];
                flags[position(token, &parent.tokens)] = flag;
                flags[4] = flag * f32::from(around.is_some());
                flags[5] = flag * f32::from(around.is_some_and(|around| around.tokens == parent.tokens));
                row += 1;
            }
        }
        (input, ranges)
    }

    /// The loss of the gold `spans` at every level, and the gradient of the states.
    pub fn loss<S: AsRef<Span>>(
        &self,
        params: &Params,
        states: &Matrix,
        sequences: &[Range<usize>],
        spans: &[S],
        gradients: &mut Gradients,
    ) -> (f32, Matrix) {
        let mut outermost: Vec<_> = sequences.iter().map(|rows| (rows.clone(), Vec::new())).collect();
        let mut children = vec![Vec::new(); spans.len()];
        for span in spans.iter().map(AsRef::as_ref) {
            let (segments, origin) = match span.parent {
                Some(parent) => (&mut children[parent], spans[parent].as_ref().tokens.start),
                None => (&mut outermost[span.sequence].1, sequences[span.sequence].start),
            };
            segments.push(Segment {
                tokens: span.tokens.start - origin..span.tokens.end - origin,
                label: span.root,
            });
        }
        let (loss, mut d_states) = self.outer.loss(params, states, &outermost, gradients);
        let Some(inner) = &self.inner else { return (loss, d_states) };

        let parents: Vec<usize> =
            (0..spans.len()).filter(|&index| spans[index].as_ref().depth + 1 < self.levels).collect();
        let (input, ranges) = self.inner_input(states, spans, &parents);
        let gold = parents.iter().map(|&parent| std::mem::take(&mut children[parent]));
        let (inner_loss, d_input) =
            inner.loss(params, &input, &ranges.into_iter().zip(gold).collect::<Vec<_>>(), gradients);
        for (row, token) in
            parents.iter().flat_map(|&parent| spans[parent].as_ref().tokens.clone()).enumerate()
        {
            add(d_states.row_mut(token), &d_input.row(row)[..states.columns()]);
        }
        (loss + inner_loss, d_states)
    }

    /// The spans whose probability is above `threshold`, level by level.
    pub fn find(
        &self,
        params: &Params,
        states: &Matrix,
        sequences: &[Range<usize>],
        threshold: f32,
    ) -> Vec<Found> {
        let mut found = Vec::new();
        let (emissions, mut lattice) =
            (self.outer.emissions.forward(params, states).0, self.outer.crf.lattice(params));
        for (sequence, rows) in sequences.iter().enumerate() {
            for (Segment { tokens, label }, probability) in
                decode(&mut lattice, emissions.slice(rows.clone()), threshold)
            {
                let tokens = rows.start + tokens.start..rows.start + tokens.end;
                let span = Span { tokens, root: label, sequence, depth: 0, parent: None };
                found.push(Found { span, probability, parent_probability: 1.0, role_scores: Vec::new() });
            }
        }
        let Some(inner) = &self.inner else { return found };

        let (mut lattice, mut level_start) = (inner.crf.lattice(params), 0);
        for depth in 1..self.levels {
            let parents: Vec<usize> = (level_start..found.len()).collect();
            level_start = found.len();
            let (input, ranges) = self.inner_input(states, &found, &parents);
            let emissions = inner.emissions.forward(params, &input).0;
            for (&parent, rows) in parents.iter().zip(ranges) {
                let Span { tokens: around, sequence, .. } = found[parent].span.clone();
                let parent_probability = found[parent].probability * found[parent].parent_probability;
                for (Segment { tokens, label }, probability) in
                    decode(&mut lattice, emissions.slice(rows), threshold)
                {
                    let tokens = around.start + tokens.start..around.start + tokens.end;
                    let span = Span { tokens, root: label, sequence, depth, parent: Some(parent) };
                    found.push(Found { span, probability, parent_probability, role_scores: Vec::new() });
                }
            }
        }
        found
    }
}

/// Takes spans by their own probability, likeliest first, rather than the one likeliest path. That path
/// prefers to find nothing where the probability of a span is shared among several readings of the rest,
/// and F1 gains from any span that is likelier than about half the F1.
fn decode(lattice: &mut Lattice, emissions: &[f32], threshold: f32) -> Vec<(Segment, f32)> {
    lattice.fill(emissions);
    let mut candidates = lattice.likely_segments(threshold);
    candidates.sort_by(|a, b| b.1.total_cmp(&a.1));
    let mut chosen: Vec<(Segment, f32)> = Vec::with_capacity(candidates.len());
    for (segment, probability) in candidates {
        let at = chosen.partition_point(|(other, _)| other.tokens.end <= segment.tokens.start);
        if chosen.get(at).is_none_or(|(next, _)| segment.tokens.end <= next.tokens.start) {
            chosen.insert(at, (segment, probability));
        }
    }
    chosen
}
