//! Attention from a span to every token of its sequence.
//!
//! A head's score for a token is `query · [key, relation]`, where the relation holds fixed features of the
//! token as seen from the span, such as their distance.

use std::ops::Range;

use crate::Matrix;
use crate::kernels::{add_scaled, dot, vectorised};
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

/// Queries that share one pass over the values.
const TOGETHER: usize = 3;

/// `[unit, token]`, for the tokens whose keys are scored side by side.
type Keys = [[f32; LANES]; KEY];

/// The tokens that one query may look at.
pub struct View<'a> {
    /// Their rows.
    pub tokens: Range<usize>,
    /// `[RELATION, tokens]`, each row filled up to the [`View::stride`].
    pub relations: &'a [f32],
}

impl View<'_> {
    /// The room that so many `tokens` take in whole vectors.
    pub fn stride(tokens: usize) -> usize {
        tokens.next_multiple_of(LANES)
    }

    /// Writes one head's attention `weights`.
    #[inline(always)]
    fn weigh<S: Simd>(
        &self,
        simd: S,
        query: &[f32; QUERY_WIDTH],
        keys: &[Keys],
        weights: &mut [[f32; LANES]],
    ) {
        let relations: [&[[f32; LANES]]; RELATION] = std::array::from_fn(|feature| {
            &self.relations.as_chunks().0[feature * keys.len()..][..keys.len()]
        });
        let mut tops = Floats::splat(simd, f32::NEG_INFINITY);
        for (block, (keys, place)) in keys.iter().zip(&mut *weights).enumerate() {
            // Several sums, so that none waits long for the one before.
            let mut sums = [Floats::splat(simd, 0.0); 3];
            for unit in 0..KEY {
                sums[unit % 3] =
                    load(simd, &keys[unit]).mul_add_precise(Floats::splat(simd, query[unit]), sums[unit % 3]);
            }
            for (feature, values) in relations.iter().enumerate() {
                let factor = Floats::splat(simd, query[KEY + feature]);
                sums[feature % 3] = load(simd, &values[block]).mul_add_precise(factor, sums[feature % 3]);
            }
            let is_token =
                Floats::from_fn(simd, |lane| lane as f32).simd_lt((self.tokens.len() - block * LANES) as f32);
            let scores = is_token.select(sums[0] + sums[1] + sums[2], Floats::splat(simd, f32::NEG_INFINITY));
            tops = tops.max(scores);
            scores.store_array(place);
        }
        let (top, mut totals) = (tops.reduce_max(), Floats::splat(simd, 0.0));
        for place in &mut *weights {
            let shares = exp(simd, load(simd, place) - top);
            totals += shares;
            shares.store_array(place);
        }
        let scale = 1.0 / total(totals);
        for place in weights {
            (load(simd, place) * scale).store_array(place);
        }
    }
}

/// The attention weights of each query, as `[heads, stride]`.
pub struct AttentionTape {
    weights: Vec<f32>,
}

/// `[queries, heads × QUERY_WIDTH]` and `[tokens, heads × TOKEN_WIDTH]` → `[queries, heads × OUTPUT_WIDTH]`
pub fn forward(queries: &Matrix, tokens: &Matrix, views: &[View]) -> (Matrix, AttentionTape) {
    let heads = queries.columns() / QUERY_WIDTH;
    let mut output = Matrix::zeros(queries.rows(), heads * VALUE);
    let mut all_weights =
        vec![0.0; heads * views.iter().map(|view| View::stride(view.tokens.len())).sum::<usize>()];
    let (mut rest, mut keys, mut first) = (&mut all_weights[..], Vec::new(), 0);
    with_vectors!(simd => for views in views.chunk_by(|a, b| a.tokens == b.tokens) {
        let (rows, stride) = (tokens.slice(views[0].tokens.clone()), View::stride(views[0].tokens.len()));
        let weights = rest.split_off_mut(..views.len() * heads * stride).expect("sized for all views");
        for head in 0..heads {
            let place = |view: usize| (view * heads + head) * stride..(view * heads + head + 1) * stride;
            let (rows, width) = (&rows[head * TOKEN_WIDTH..], heads * TOKEN_WIDTH);
            transpose_keys(simd, rows.chunks(width), &mut keys);
            for (at, view) in views.iter().enumerate() {
                let query = &queries.row(first + at).as_chunks().0[head];
                view.weigh(simd, query, &keys, weights[place(at)].as_chunks_mut().0);
            }
            for at in (0..views.len()).step_by(TOGETHER) {
                // The last one stands in for those that are missing.
                let own = std::array::from_fn(|further| &weights[place((at + further).min(views.len() - 1))]);
                for (view, mixed) in (at..views.len()).zip(mix(simd, own, rows.chunks(width))) {
                    for (mixed, place) in mixed.into_iter().zip(output.row_mut(first + view)[head * VALUE..].as_chunks_mut().0) {
                        mixed.store_array(place);
                    }
                }
            }
        }
        first += views.len();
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
                    let stride = View::stride(view.tokens.len());
                    let weights =
                        &rest.split_off(..stride).expect("sized for all views")[..view.tokens.len()];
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
                        for (d, feature) in d_query[KEY..].iter_mut().zip(view.relations.chunks_exact(stride))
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

/// Each of the `rows` starts with its key.
#[inline(always)]
fn transpose_keys<'a, S: Simd>(
    simd: S,
    mut rows: impl ExactSizeIterator<Item = &'a [f32]>,
    blocks: &mut Vec<Keys>,
) {
    blocks.resize(rows.len().div_ceil(LANES), Keys::default());
    for block in blocks {
        let mut keys = [Floats::splat(simd, 0.0); LANES];
        for key in &mut keys {
            if let Some(row) = rows.next() {
                *key = load(simd, part(row, 0));
            }
        }
        // Four perfect shuffles transpose 16 × 16.
        for _ in 0..4 {
            let before = keys;
            for at in 0..LANES / 2 {
                (keys[2 * at], keys[2 * at + 1]) = before[at].interleave(before[at + LANES / 2]);
            }
        }
        for (key, unit) in keys.into_iter().zip(block) {
            key.store_array(unit);
        }
    }
}

/// The sum of the `rows`' values under each of some `weights`.
#[inline(always)]
fn mix<'a, S: Simd>(
    simd: S,
    weights: [&[f32]; TOGETHER],
    rows: impl Iterator<Item = &'a [f32]>,
) -> [[Floats<S>; 2]; TOGETHER] {
    let mut all = [[Floats::splat(simd, 0.0); 2]; TOGETHER];
    for (token, row) in rows.enumerate() {
        let [low, high] = &pairs(&row[KEY..TOKEN_WIDTH])[0];
        let values = [load(simd, low), load(simd, high)];
        for (mixed, weights) in all.iter_mut().zip(weights) {
            for (mixed, value) in mixed.iter_mut().zip(values) {
                *mixed = value.mul_add_precise(Floats::splat(simd, weights[token]), *mixed);
            }
        }
    }
    all
}

#[inline(always)]
fn key(tokens: &Matrix, token: usize, head: usize) -> &[f32] {
    &tokens.row(token)[head * TOKEN_WIDTH..][..KEY]
}

#[inline(always)]
fn value(tokens: &Matrix, token: usize, head: usize) -> &[f32] {
    &tokens.row(token)[head * TOKEN_WIDTH + KEY..][..VALUE]
}
