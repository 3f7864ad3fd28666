//! Chooses each span's role among those under its root.
//!
//! The classifier reads the states at the span's two ends, and attends to the whole sequence, since an LSTM
//! forgets a clue long before a report ends. One head starts out drawn to the words in [`Clues`](crate::network::Clues), and
//! the other to mentions of the same name.

use std::ops::Range;

use held_nn::attention::{self, AttentionTape, OUTPUT_WIDTH, QUERY_WIDTH, RELATION, TOKEN_WIDTH, View};
use held_nn::kernels::{add, vectorised};

use held_nn::softmax::set_loss;
use held_nn::{Gradients, Linear, Matrix, Mlp, MlpTape, Params};

use super::Context;
use crate::labels::Labels;
use crate::network::{Found, Gold, Span};

/// Each head's starting weights for the features of [`relations`].
const HEADS: [[f32; RELATION]; 2] = [[0.0, 0.0, 0.0, 0.0, 1.0], [5.0, 0.0, 0.0, 0.0, 0.0]];
/// Adam moves all of a query's hundreds of weights at once. Unscaled, a few steps would wipe out the above.
const QUERY_SCALE: f32 = 1.0 / 16.0;
/// A role is one decision for a whole span, and would otherwise count for little beside the losses per token.
const LOSS_WEIGHT: f32 = 2.0;

pub(super) struct RoleChooser {
    queries: Linear,
    tokens: Linear,
    classifier: Mlp,
    /// For each root, its columns in the classifier's output.
    columns: Vec<Range<usize>>,
}

/// For each span, the rows that it sees and its relations to them.
struct Views {
    rows: Vec<Range<usize>>,
    relations: Matrix,
}

impl Views {
    fn each(&self) -> Vec<View<'_>> {
        let mut rest = self.relations.values();
        let view = |tokens: &Range<usize>| View {
            tokens: tokens.clone(),
            relations: rest.split_off(..RELATION * View::stride(tokens.len())).expect("sized for all spans"),
        };
        self.rows.iter().map(view).collect()
    }
}

struct Tape {
    /// The tokens of the sequences that have a span.
    rows: Vec<usize>,
    ends: Matrix,
    queries: Matrix,
    tokens: Matrix,
    views: Views,
    attention: AttentionTape,
    input: Matrix,
    classifier: MlpTape,
}

/// How each token of a sequence stands to a span in it: it repeats one of the span's words; its distance
/// before; its distance after; it is inside; its strength as a clue. Distances are logarithms, so they carry
/// over to longer text.
fn relations(identities: &[u64], strengths: &[f32], span: Range<usize>, all: &mut [f32]) {
    let (count, stride) = (identities.len(), View::stride(identities.len()));
    let (repeats, rest) = all.split_at_mut(stride);
    let (before, rest) = rest.split_at_mut(stride);
    let (after, rest) = rest.split_at_mut(stride);
    let (inside, clues) = rest.split_at_mut(stride);
    vectorised(
        #[inline(always)]
        || {
            // No name is longer than this, and the search for repeats stays cheap.
            for word in &identities[span.start..span.end.min(span.start + 16)] {
                for (repeats, own) in repeats.iter_mut().zip(identities) {
                    *repeats = if own == word { 1.0 } else { *repeats };
                }
            }
            for (token, before) in (0..span.start as i32).zip(before) {
                *before = rough_log(span.start as i32 - token);
            }
            for (distance, after) in (1..(count + 1 - span.end) as i32).zip(&mut after[span.end..]) {
                *after = rough_log(distance);
            }
        },
    );
    clues[..count].copy_from_slice(&strengths[..count]);
    for token in span {
        (repeats[token], inside[token], clues[token]) = (0.0, 1.0, 0.0);
    }
}

/// Half of log₂, exact at powers of two and straight between them: a float's bits, read as a number.
#[inline(always)]
fn rough_log(distance: i32) -> f32 {
    ((distance as f32).to_bits() - 1f32.to_bits()).cast_signed() as f32 / (1 << 24) as f32
}

/// Adds a word's own pattern of ±1 to its value. Two clues in the same surroundings start with nearly the same state, too
/// alike for the classifier to find the difference under dropout. Stored weights depend on the pattern.
fn sign(value: &mut [f32], identity: u64) {
    /// The pattern of each four bits.
    const SIGNS: [[f32; 4]; 16] = {
        let (mut signs, mut at) = ([[-1.0; 4]; 16], 0);
        while at < 64 {
            signs[at / 4][at % 4] += (2 * ((at / 4) >> (at % 4) & 1)) as f32;
            at += 1;
        }
        signs
    };
    for (at, values) in value.as_chunks_mut::<4>().0.iter_mut().enumerate() {
        let signs = SIGNS[(identity >> (4 * at)) as usize & 15];
        *values = std::array::from_fn(|bit| values[bit] + signs[bit]);
    }
}

fn scaled(mut queries: Matrix) -> Matrix {
    queries.values_mut().iter_mut().for_each(|value| *value *= QUERY_SCALE);
    queries
}

impl RoleChooser {
    /// `None` if no root has a choice of roles.
    pub fn new(params: &mut Params, states: usize, labels: &Labels) -> Option<Self> {
        let heads = HEADS.len();
        let bias = HEADS
            .iter()
            .flat_map(|head| {
                [0.0; QUERY_WIDTH - RELATION].into_iter().chain(head.map(|weight| weight / QUERY_SCALE))
            })
            .collect();
        let widths = [2 * states + heads * OUTPUT_WIDTH, states / 2, labels.classes.len()];
        (labels.classes.len() > labels.roots.len()).then(|| Self {
            queries: Linear::with_bias(params, "roles.queries", 2 * states, heads * QUERY_WIDTH, bias)
                .bounded(params),
            tokens: Linear::new(params, "roles.tokens", states, heads * TOKEN_WIDTH).bounded(params),
            classifier: Mlp::new(params, "roles.classifier", &widths),
            columns: labels.roots.clone(),
        })
    }

    fn has_choice(&self, span: &Span) -> bool {
        self.columns[span.root].len() > 1
    }

    /// `[spans, classes]`
    fn forward(&self, params: &Params, context: &Context, spans: &[&Span]) -> (Matrix, Tape) {
        let width = context.states.columns();
        let mut ends = Matrix::zeros(spans.len(), 2 * width);
        let (mut rows, mut strengths) = (Vec::new(), Vec::new());
        let stride = |span: &&Span| View::stride(context.sequences[span.sequence].len());
        let mut views = Views {
            rows: Vec::with_capacity(spans.len()),
            relations: Matrix::zeros(spans.iter().map(stride).sum(), RELATION),
        };
        let mut unwritten = views.relations.values_mut();
        let mut first_rows = vec![None; context.sequences.len()];
        for (index, span) in spans.iter().enumerate() {
            let (first, last) = ends.row_mut(index).split_at_mut(width);
            context.states.copy_row(span.tokens.start, first);
            context.states.copy_row(span.tokens.end - 1, last);
            let sequence = &context.sequences[span.sequence];
            let first_row = *first_rows[span.sequence].get_or_insert_with(|| {
                rows.extend(sequence.clone());
                context.network.clues.append_strengths(&context.identities[sequence.clone()], &mut strengths);
                rows.len() - sequence.len()
            });
            let within = span.tokens.start - sequence.start..span.tokens.end - sequence.start;
            let own = unwritten.split_off_mut(..RELATION * stride(span)).expect("sized for all spans");
            relations(&context.identities[sequence.clone()], &strengths[first_row..], within, own);
            views.rows.push(first_row..first_row + sequence.len());
        }
        let queries = scaled(self.queries.forward(params, &ends));
        let mut tokens = context.states.through(params, &self.tokens, rows.iter().copied());
        for (row, &token) in rows.iter().enumerate().filter(|&(row, _)| strengths[row] > 0.0) {
            sign(
                &mut tokens.row_mut(row)[TOKEN_WIDTH - OUTPUT_WIDTH..TOKEN_WIDTH],
                context.identities[token],
            );
        }
        let (attended, attention) = attention::forward(&queries, &tokens, &views.each());

        let input = ends.beside(&attended);
        let (scores, classifier) = self.classifier.forward(params, &input);
        (scores, Tape { rows, ends, queries, tokens, views, attention, input, classifier })
    }

    /// The loss of the gold roles. Its gradient is added to `d_states`.
    pub fn loss(
        &self,
        params: &Params,
        context: &Context,
        gold: &[Gold],
        d_states: &mut Matrix,
        gradients: &mut Gradients,
    ) -> f32 {
        // A span that allows every role, such as a bare PERSON, teaches nothing here.
        let gold: Vec<&Gold> =
            gold.iter().filter(|gold| gold.roles.len() < self.columns[gold.span.root].len()).collect();
        let spans: Vec<&Span> = gold.iter().map(|gold| &gold.span).collect();
        let (scores, tape) = self.forward(params, context, &spans);
        let (mut loss, mut d_scores) = (0.0, Matrix::zeros(scores.rows(), scores.columns()));
        for (index, gold) in gold.iter().enumerate() {
            let columns = self.columns[gold.span.root].clone();
            let d_roles = &mut d_scores.row_mut(index)[columns.clone()];
            d_roles.copy_from_slice(&scores.row(index)[columns]);
            loss += LOSS_WEIGHT * set_loss(d_roles, |role| gold.roles.contains(&role));
            d_roles.iter_mut().for_each(|d| *d *= LOSS_WEIGHT);
        }

        let d_input = self.classifier.backward(params, &tape.input, &tape.classifier, d_scores, gradients);
        let (mut d_ends, d_attended) = d_input.split(tape.ends.columns());
        let (d_queries, d_tokens) = attention::backward(
            &tape.queries,
            &tape.tokens,
            &tape.views.each(),
            &tape.attention,
            &d_attended,
        );

        add(
            d_ends.values_mut(),
            self.queries.backward(params, &tape.ends, &scaled(d_queries), gradients).values(),
        );
        let d_rows =
            self.tokens.backward(params, &context.states.floats().gather(&tape.rows), &d_tokens, gradients);
        for (row, &token) in tape.rows.iter().enumerate() {
            add(d_states.row_mut(token), d_rows.row(row));
        }
        for (index, span) in spans.iter().enumerate() {
            let (d_first, d_last) = d_ends.row(index).split_at(d_states.columns());
            add(d_states.row_mut(span.tokens.start), d_first);
            add(d_states.row_mut(span.tokens.end - 1), d_last);
        }
        loss
    }

    /// Fills in `role_scores` wherever there is a choice.
    pub fn choose(&self, params: &Params, context: &Context, found: &mut [Found]) {
        /// Bounds the memory of the views where nearly every token is an entity.
        const SPANS_AT_ONCE: usize = 512;
        /// Less likely spans are only candidates for pooling, which hardly hears their roles.
        const LEAST_LIKELY: f32 = 0.01;
        let (mut open, unlikely): (Vec<&mut Found>, Vec<_>) = found
            .iter_mut()
            .filter(|found| self.has_choice(&found.span))
            .partition(|found| found.probability >= LEAST_LIKELY);
        unlikely
            .into_iter()
            .for_each(|found| found.role_scores = vec![0.0; self.columns[found.span.root].len()]);
        // What one sequence needs stays in the cache.
        let sequences = open.chunk_by_mut(|a, b| a.span.sequence == b.span.sequence);
        for open in sequences.flat_map(|open| open.chunks_mut(SPANS_AT_ONCE)) {
            let (scores, _) =
                self.forward(params, context, &open.iter().map(|found| &found.span).collect::<Vec<_>>());
            for (index, found) in open.iter_mut().enumerate() {
                found.role_scores = scores.row(index)[self.columns[found.span.root].clone()].to_vec();
            }
        }
    }
}
