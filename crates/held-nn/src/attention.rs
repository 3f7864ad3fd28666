//! Attention from a span to every token of its sequence.
//!
//! A head's score for a token is `query · [key, relation]`, where the relation holds fixed features of the
//! token as seen from the span, such as their distance.

use std::ops::Range;

use crate::Matrix;
use crate::kernels::{add_scaled, dot, vectorised};
use crate::softmax::softmax;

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

/// Tokens whose keys are scored side by side.
const BLOCK: usize = 16;
/// `[unit, token]`
type Keys = [[f32; BLOCK]; KEY];

/// The tokens that one query may look at.
pub struct View {
    /// Their rows.
    pub tokens: Range<usize>,
    /// One relation for each.
    pub relations: Vec<[f32; RELATION]>,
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
    vectorised(
        #[inline(always)]
        || {
            let (mut rest, keys, mut scores) =
                (&mut all_weights[..], keys_in_blocks(tokens, heads), Vec::new());
            for (index, view) in views.iter().enumerate() {
                for head in 0..heads {
                    let weights = rest.split_off_mut(..view.tokens.len()).expect("sized for all views");
                    let (to_key, to_relation) =
                        queries.row(index)[head * QUERY_WIDTH..][..QUERY_WIDTH].split_at(KEY);
                    // Whole blocks, from the one that holds the view's first token.
                    let blocks = view.tokens.start / BLOCK..view.tokens.end.div_ceil(BLOCK);
                    scores.clear();
                    for block in blocks {
                        scores.extend(block_dot(to_key, &keys[block * heads + head]));
                    }
                    for ((weight, score), relation) in
                        weights.iter_mut().zip(&scores[view.tokens.start % BLOCK..]).zip(&view.relations)
                    {
                        *weight = score + small_dot(relation, to_relation);
                    }
                    softmax(weights);
                    let mut mixed = [0.0; VALUE];
                    for (&weight, token) in weights.iter().zip(view.tokens.clone()) {
                        add_scaled(&mut mixed, weight, value(tokens, token, head));
                    }
                    output.row_mut(index)[head * VALUE..][..VALUE].copy_from_slice(&mixed);
                }
            }
        },
    );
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
                        add_scaled(&mut d_query[KEY..], d_score, &view.relations[at]);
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
fn keys_in_blocks(tokens: &Matrix, heads: usize) -> Vec<Keys> {
    let mut blocks = vec![Keys::default(); tokens.rows().div_ceil(BLOCK) * heads];
    for token in 0..tokens.rows() {
        for (head, block) in blocks[token / BLOCK * heads..][..heads].iter_mut().enumerate() {
            block
                .iter_mut()
                .zip(key(tokens, token, head))
                .for_each(|(unit, &value)| unit[token % BLOCK] = value);
        }
    }
    blocks
}

/// The query against each key, summed in the order of [`dot`].
#[inline(always)]
fn block_dot(query: &[f32], keys: &Keys) -> [f32; BLOCK] {
    let (query, mut scores) = (&query[..KEY], [0.0; BLOCK]);
    for (token, score) in scores.iter_mut().enumerate() {
        let two = |unit: usize| query[unit] * keys[unit][token] + query[unit + 8] * keys[unit + 8][token];
        let four = |unit: usize| two(unit) + two(unit + 4);
        *score = (four(0) + four(2)) + (four(1) + four(3));
    }
    scores
}

#[inline(always)]
fn key(tokens: &Matrix, token: usize, head: usize) -> &[f32] {
    &tokens.row(token)[head * TOKEN_WIDTH..][..KEY]
}

#[inline(always)]
fn value(tokens: &Matrix, token: usize, head: usize) -> &[f32] {
    &tokens.row(token)[head * TOKEN_WIDTH + KEY..][..VALUE]
}

#[inline(always)]
fn small_dot(a: &[f32; RELATION], b: &[f32]) -> f32 {
    (a[0] * b[0] + a[1] * b[1]) + (a[2] * b[2] + a[3] * b[3]) + a[4] * b[4]
}
