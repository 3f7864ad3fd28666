//! A greedy transition decoder, which makes one move for each token.
//!
//! The moves are laid out like the CRF's tags: Out, then Begin, In, Last and Unit for each class. Its state is
//! the current token, the previous one, and the first token of the entity that is open.

use std::ops::Range;

use held_nn::crf::position;
use held_nn::kernels::add;
use held_nn::maxout::{maxout, maxout_backward};
use held_nn::softmax::{set_loss, softmax};
use held_nn::{Gradients, Linear, Matrix, Params};

use super::flat::right_tags;
use super::{Context, Head};
use crate::network::{Batch, Found, Span};

const HIDDEN: usize = 64;
/// The hidden layer before its maxout of two pieces.
const PIECES: usize = 2 * HIDDEN;
const BEGIN: usize = 0;
const INSIDE: usize = 1;
const LAST: usize = 2;
const UNIT: usize = 3;

/// The current, the previous and the open entity's first token.
type State = [Option<usize>; 3];

pub(crate) struct Moves {
    /// Each token's share of the hidden layer, in each of the three places of a state.
    shares: Linear,
    output: Linear,
    classes: usize,
}

fn state(token: usize, sequence: &Range<usize>, open: Option<usize>) -> State {
    [Some(token), (token > sequence.start).then(|| token - 1), open]
}

/// Every token's state if no entity is open.
fn closed_states(sequences: &[Range<usize>]) -> Vec<State> {
    sequences.iter().flat_map(|sequence| sequence.clone().map(|token| state(token, sequence, None))).collect()
}

fn pieces(shares: &Matrix, states: &[State]) -> Matrix {
    let mut pieces = Matrix::zeros(states.len(), PIECES);
    for (row, state) in states.iter().enumerate() {
        for (place, token) in state.iter().enumerate() {
            token
                .iter()
                .for_each(|&token| add(pieces.row_mut(row), &shares.row(token)[place * PIECES..][..PIECES]));
        }
    }
    pieces
}

/// Rules out the moves that are not `valid`, and returns the best of the others.
fn restrict(scores: &mut [f32], valid: impl Fn(usize) -> bool) -> usize {
    (0..scores.len()).filter(|&index| !valid(index)).for_each(|index| scores[index] = f32::NEG_INFINITY);
    (0..scores.len())
        .filter(|&index| valid(index))
        .max_by(|&a, &b| scores[a].total_cmp(&scores[b]))
        .unwrap_or(0)
}

impl Moves {
    pub fn new(params: &mut Params, states: usize, classes: usize) -> Self {
        let shares = Linear::new(params, "moves.shares", states, 3 * PIECES);
        Self { shares, output: Linear::new(params, "moves.output", HIDDEN, 1 + 4 * classes), classes }
    }

    /// The moves of one kind for some classes.
    fn moves(&self, kind: usize, classes: &Range<usize>) -> Range<usize> {
        1 + kind * self.classes + classes.start..1 + kind * self.classes + classes.end
    }

    /// An open entity goes on or ends, in one of its `open` classes. None is left open at a sequence's end.
    fn valid(&self, open: Option<&Range<usize>>, is_last: bool) -> impl Fn(usize) -> bool + use<> {
        let outside = open.is_none();
        let all = 0..self.classes;
        let kinds = if outside { [BEGIN, UNIT] } else { [INSIDE, LAST] };
        let [going_on, closing] = kinds.map(|kind| self.moves(kind, open.unwrap_or(&all)));
        move |index| {
            (outside && index == 0) || closing.contains(&index) || (!is_last && going_on.contains(&index))
        }
    }

    fn scores(&self, params: &Params, shares: &Matrix, states: &[State]) -> Matrix {
        self.output.forward(params, &maxout(&pieces(shares, states), HIDDEN))
    }

    /// Follows an entity that began at `start` to its end. Returns that, and the probability of its moves.
    fn follow(
        &self,
        params: &Params,
        shares: &Matrix,
        sequence: &Range<usize>,
        start: usize,
        class: usize,
    ) -> (usize, f32) {
        let open = class..class + 1;
        let mut probability = 1.0;
        for token in start + 1..sequence.end {
            let mut scores = self.scores(params, shares, &[state(token, sequence, Some(start))]);
            let best = restrict(scores.values_mut(), self.valid(Some(&open), token + 1 == sequence.end));
            softmax(scores.values_mut());
            probability *= scores.values()[best];
            if self.moves(LAST, &open).contains(&best) {
                return (token + 1, probability);
            }
        }
        (sequence.end, probability)
    }
}

impl Head for Moves {
    /// Cross-entropy over the valid moves, in the states that the gold moves lead to.
    fn loss(
        &self,
        params: &Params,
        context: &Context,
        batch: &Batch,
        gradients: &mut Gradients,
    ) -> (f32, Matrix) {
        let mut states = closed_states(&batch.sequences);
        // For each token the right moves, and the classes of the open entity.
        let mut answers = vec![(0..1, None); states.len()];
        for gold in batch.gold.iter().filter(|gold| gold.span.depth == 0) {
            let classes = context.network.labels.classes_of(gold.span.root, &gold.roles);
            let tokens = &gold.span.tokens;
            for token in tokens.clone() {
                states[token][2] = (token > tokens.start).then_some(tokens.start);
                answers[token] = (
                    self.moves(position(token, tokens), &classes),
                    states[token][2].map(|_| classes.clone()),
                );
            }
        }
        let shares = self.shares.forward(params, context.states.floats());
        let pieces = pieces(&shares, &states);
        let hidden = maxout(&pieces, HIDDEN);
        let mut d_scores = self.output.forward(params, &hidden);
        let mut loss = 0.0;
        let unmarked =
            batch.unmarked(&(0..states.len()), |unknown| unknown.of_classes(&context.network.labels));
        for (token, (right, open)) in answers.iter().enumerate() {
            let is_last = states.get(token + 1).is_none_or(|next| next[1].is_none());
            restrict(d_scores.row_mut(token), self.valid(open.as_ref(), is_last));
            loss += set_loss(d_scores.row_mut(token), right_tags(right.clone(), token, &unmarked));
            // What is left for a move that was ruled out would become subnormal further down, and slow.
            d_scores.row_mut(token).iter_mut().filter(|d| d.abs() < 1e-20).for_each(|d| *d = 0.0);
        }

        let d_pieces = maxout_backward(pieces, self.output.backward(params, &hidden, &d_scores, gradients));
        let mut d_shares = Matrix::zeros(shares.rows(), shares.columns());
        for (row, state) in states.iter().enumerate() {
            for (place, token) in state.iter().enumerate() {
                token.iter().for_each(|&token| {
                    add(&mut d_shares.row_mut(token)[place * PIECES..][..PIECES], d_pieces.row(row))
                });
            }
        }
        (loss, self.shares.backward(params, context.states.floats(), &d_shares, gradients))
    }

    fn find(&self, params: &Params, context: &Context) -> Vec<Found> {
        let shares = self.shares.forward(params, context.states.floats());
        let labels = &context.network.labels;
        // Most tokens are met with no entity open, so those scores are computed all at once.
        let mut closed =
            context.penalise_outside(self.scores(params, &shares, &closed_states(context.sequences)));
        let mut found = Vec::new();
        for (sequence, rows) in context.sequences.iter().enumerate() {
            let mut start = rows.start;
            while start < rows.end {
                let scores = closed.row_mut(start);
                let Some(best) = restrict(scores, self.valid(None, start + 1 == rows.end)).checked_sub(1)
                else {
                    start += 1;
                    continue;
                };
                let kind = best / self.classes;
                let class = best % self.classes;
                let root = labels.root_above(class);
                let roles = self.moves(kind, &labels.roots[root]);
                let role_scores = scores[roles.clone()].to_vec();
                softmax(scores);
                let (end, rest) = if kind == UNIT {
                    (start + 1, 1.0)
                } else {
                    self.follow(params, &shares, rows, start, class)
                };
                let span = Span { tokens: start..end, root, sequence, depth: 0, parent: None };
                found.push(Found {
                    span,
                    probability: rest * scores[roles].iter().sum::<f32>(),
                    role_scores,
                });
                start = end;
            }
        }
        found
    }
}
