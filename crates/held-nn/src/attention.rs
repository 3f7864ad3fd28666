//! Attention from a span to every token of its sequence.
//!
//! A head's score for a token is `query · [key, relation]`, where the relation holds fixed features of the
//! token as seen from the span, such as their distance.

use std::ops::Range;

use crate::Matrix;
use crate::kernels::{add_scaled, dot, vectorised};
use crate::softmax::softmax;
use crate::wide::*;

/// The number of features in a relation.
pub const RELATION: usize = 5;
const KEY: usize = 16;
const VALUE: usize = 32;
/// A head's share of a token's row: its key, then its value.
pub const TOKEN_WIDTH: usize = KEY + VALUE;
/// A head's share of a query's row: against the key, then against the relation.
pub const QUERY_WIDTH: usize = KEY + RELATION;
/// A head's share of an output row.
pub const OUTPUT_WIDTH: usize = VALUE;

/// `[unit, token]`, for the tokens whose keys are scored side by side.
type Keys = [[f32; LANES]; KEY];

/// The tokens that one query may look at.
pub struct View {
    /// Their rows.
    pub tokens: Range<usize>,
    /// `[RELATION, tokens]`
    pub relations: Vec<f32>,
}

impl View {
    #[inline(always)]
    fn add_relations(&self, query: &[f32], scores: &[f32], sums: &mut [f32]) {
        let count = sums.len();
        let feature = |feature: usize| (query[feature], &self.relations[feature * count..][..count]);
        let (a, b, c, d, e) = (feature(0), feature(1), feature(2), feature(3), feature(4));
        for (at, (sum, score)) in sums.iter_mut().zip(&scores[..count]).enumerate() {
            *sum =
                score + ((a.0 * a.1[at] + b.0 * b.1[at]) + (c.0 * c.1[at] + d.0 * d.1[at]) + e.0 * e.1[at]);
        }
    }
}

/// The attention weights, for each query and then each head.
pub struct AttentionTape {
    weights: Vec<f32>,
}

/// `[queries, heads × QUERY_WIDTH]` and `[tokens, heads × TOKEN_WIDTH]` → `[queries, heads × OUTPUT_WIDTH]`
pub fn forward(queries: &Matrix, tokens: &Matrix, views: &[View]) -> (Matrix, AttentionTape) {
    let heads = queries.columns() / QUERY_WIDTH;
    let mut output = Matrix::zeros(queries.rows(), heads * VALUE);
    let mut all_weights = vec![0.0; heads * views.iter().map(|view| view.tokens.len()).sum::<usize>()];
    let (mut rest, mut scores) = (&mut all_weights[..], Vec::new());
    with_vectors!(simd => {
        let keys = keys_in_blocks(simd, tokens, heads);
        for (index, view) in views.iter().enumerate() {
            let (query, weights) = (queries.row(index), rest.split_off_mut(..heads * view.tokens.len()).expect("sized for all views"));
            for (head, weights) in weights.chunks_exact_mut(view.tokens.len()).enumerate() {
                let (to_key, to_relation) = query[head * QUERY_WIDTH..][..QUERY_WIDTH].split_at(KEY);
                // Whole blocks, from the one that holds the view's first token.
                let blocks = view.tokens.start / LANES..view.tokens.end.div_ceil(LANES);
                scores.resize(blocks.len(), [0.0; LANES]);
                for (scores, block) in scores.iter_mut().zip(blocks) {
                    block_dot(simd, to_key, &keys[block * heads + head]).store_array(scores);
                }
                view.add_relations(to_relation, &scores.as_flattened()[view.tokens.start % LANES..], weights);
                softmax(weights);
                let mut mixed = [Floats::splat(simd, 0.0); VALUE / LANES];
                for (&weight, row) in weights.iter().zip(tokens.slice(view.tokens.clone()).chunks_exact(heads * TOKEN_WIDTH)) {
                    for (at, mixed) in mixed.iter_mut().enumerate() {
                        *mixed += load(simd, part(row, head * TOKEN_WIDTH + KEY + at * LANES)) * weight;
                    }
                }
                for (mixed, place) in mixed.into_iter().zip(output.row_mut(index)[head * VALUE..].as_chunks_mut().0) {
                    mixed.store_array(place);
                }
            }
        }
    });
    (output, AttentionTape { weights: all_weights })
}

/// Returns the gradients of the queries and of the tokens.
pub fn backward(
    queries: &Matrix,
    tokens: &Matrix,
    views: &[View],
    tape: &AttentionTape,
    d_output: &Matrix,
) -> (Matrix, Matrix) {
    let mut d_queries = Matrix::zeros(queries.rows(), queries.columns());
    let mut d_tokens = Matrix::zeros(tokens.rows(), tokens.columns());
    vectorised(
        #[inline(always)]
        || {
            let (mut rest, mut d_weights) = (&tape.weights[..], Vec::new());
            for (index, view) in views.iter().enumerate() {
                for head in 0..queries.columns() / QUERY_WIDTH {
                    let weights = rest.split_off(..view.tokens.len()).expect("sized for all views");
                    let d_mixed = &d_output.row(index)[head * VALUE..][..VALUE];
                    d_weights.clear();
                    for token in view.tokens.clone() {
                        d_weights.push(dot(d_mixed, value(tokens, token, head)));
                    }
                    let mean = dot(weights, &d_weights);
                    let to_key = &queries.row(index)[head * QUERY_WIDTH..][..KEY];
                    let d_query = &mut d_queries.row_mut(index)[head * QUERY_WIDTH..][..QUERY_WIDTH];
                    for (at, token) in view.tokens.clone().enumerate() {
                        let d_score = weights[at] * (d_weights[at] - mean);
                        add_scaled(&mut d_query[..KEY], d_score, key(tokens, token, head));
                        for (d, feature) in
                            d_query[KEY..].iter_mut().zip(view.relations.chunks_exact(weights.len()))
                        {
                            *d += d_score * feature[at];
                        }
                        let d_token = &mut d_tokens.row_mut(token)[head * TOKEN_WIDTH..][..TOKEN_WIDTH];
                        add_scaled(&mut d_token[..KEY], d_score, to_key);
                        add_scaled(&mut d_token[KEY..], weights[at], d_mixed);
                    }
                }
            }
        },
    );
    (d_queries, d_tokens)
}

/// For each block of tokens, and then each head.
#[inline(always)]
fn keys_in_blocks<S: Simd>(simd: S, tokens: &Matrix, heads: usize) -> Vec<Keys> {
    let mut blocks = vec![Keys::default(); tokens.rows().div_ceil(LANES) * heads];
    for (at, block) in blocks.iter_mut().enumerate() {
        let mut rows = [Floats::splat(simd, 0.0); LANES];
        for (row, token) in rows.iter_mut().zip(at / heads * LANES..tokens.rows()) {
            *row = load(simd, part(key(tokens, token, at % heads), 0));
        }
        // Four perfect shuffles transpose 16 × 16.
        for _ in 0..4 {
            let before = rows;
            for at in 0..LANES / 2 {
                (rows[2 * at], rows[2 * at + 1]) = before[at].interleave(before[at + LANES / 2]);
            }
        }
        for (row, unit) in rows.into_iter().zip(block) {
            row.store_array(unit);
        }
    }
    blocks
}

/// The query against each key, summed in the order of [`dot`].
#[inline(always)]
fn block_dot<S: Simd>(simd: S, query: &[f32], keys: &Keys) -> Floats<S> {
    let mut sums = [Floats::splat(simd, 0.0); KEY];
    for ((sum, keys), &query) in sums.iter_mut().zip(keys).zip(part(query, 0)) {
        *sum = load(simd, keys) * query;
    }
    for half in [8, 4, 2, 1] {
        for unit in 0..half {
            sums[unit] += sums[unit + half];
        }
    }
    sums[0]
}

#[inline(always)]
fn key(tokens: &Matrix, token: usize, head: usize) -> &[f32] {
    &tokens.row(token)[head * TOKEN_WIDTH..][..KEY]
}

#[inline(always)]
fn value(tokens: &Matrix, token: usize, head: usize) -> &[f32] {
    &tokens.row(token)[head * TOKEN_WIDTH + KEY..][..VALUE]
}
