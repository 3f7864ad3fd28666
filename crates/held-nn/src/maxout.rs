//! Maxout, layer normalisation, and the window of neighbours that makes them a convolution.

use std::ops::Range;

use crate::kernels::{add_scaled, standardise, standardise_backward, vectorised};
use crate::params::Usage;
use crate::{Gradients, Init, Matrix, ParamId, Params};

/// `[n, pieces × width]` → `[n, width]`: each unit's largest piece.
pub fn maxout(pieces: &Matrix, width: usize) -> Matrix {
    let mut output = Matrix::zeros(pieces.rows(), width);
    vectorised(
        #[inline(always)]
        || {
            for row in 0..pieces.rows() {
                let ((first, others), best) = (pieces.row(row).split_at(width), output.row_mut(row));
                best.copy_from_slice(first);
                for piece in others.chunks_exact(width) {
                    for (best, &value) in best.iter_mut().zip(piece) {
                        *best = if value > *best { value } else { *best };
                    }
                }
            }
        },
    );
    output
}

/// Replaces `pieces` by their gradient. Of equal pieces, the first takes it.
pub fn maxout_backward(mut pieces: Matrix, mut d_output: Matrix) -> Matrix {
    let width = d_output.columns();
    let output = maxout(&pieces, width);
    vectorised(
        #[inline(always)]
        || {
            for row in 0..output.rows() {
                for piece in pieces.row_mut(row).chunks_exact_mut(width) {
                    for ((value, best), d) in piece.iter_mut().zip(output.row(row)).zip(d_output.row_mut(row))
                    {
                        (*value, *d) = if *value == *best { (*d, 0.0) } else { (0.0, *d) };
                    }
                }
            }
        },
    );
    pieces
}

/// `y = gain × (x - mean) / deviation + bias`, in each row.
pub struct LayerNorm {
    gain: ParamId,
    bias: ParamId,
}

const EPSILON: f32 = 1e-5;

impl LayerNorm {
    /// For rows of `width`.
    pub fn new(params: &mut Params, name: &str, width: usize) -> Self {
        let mut declare = |part, start| {
            params.declare(format!("{name}.{part}"), [1, width], Usage::Plain, Init::Repeat(vec![start]))
        };
        Self { gain: declare("gain", 1.0), bias: declare("shift", 0.0) }
    }

    /// In place.
    pub fn forward(&self, params: &Params, matrix: &mut Matrix) {
        let (gain, bias) = (params.values(self.gain).values(), params.values(self.bias).values());
        vectorised(
            #[inline(always)]
            || {
                for row in matrix.values_mut().chunks_exact_mut(gain.len()) {
                    standardise(row, EPSILON);
                    for ((value, gain), bias) in row.iter_mut().zip(gain).zip(bias) {
                        *value = *value * gain + bias;
                    }
                }
            },
        );
    }

    /// Adds to the gradients of the gain and the bias, and returns that of the input.
    pub fn backward(
        &self,
        params: &Params,
        mut input: Matrix,
        mut d_output: Matrix,
        gradients: &mut Gradients,
    ) -> Matrix {
        let gain = params.values(self.gain).values();
        vectorised(
            #[inline(always)]
            || {
                for row in 0..input.rows() {
                    let (z, d) = (input.row_mut(row), d_output.row_mut(row));
                    let scale = standardise(z, EPSILON);
                    add_scaled(gradients.of(self.bias).values_mut(), 1.0, d);
                    let d_gain = gradients.of(self.gain).values_mut();
                    for (((d_gain, d), z), gain) in d_gain.iter_mut().zip(d.iter_mut()).zip(&*z).zip(gain) {
                        *d_gain += *d * z;
                        *d *= gain;
                    }
                    standardise_backward(z, scale, d);
                }
            },
        );
        d_output
    }
}

/// Each token with each neighbour in its sequence, and that neighbour's place in the window.
fn neighbours(sequences: &[Range<usize>], reach: usize) -> impl Iterator<Item = (usize, usize, usize)> {
    sequences.iter().flat_map(move |sequence| {
        sequence.clone().flat_map(move |token| {
            let near = token.saturating_sub(reach).max(sequence.start)..sequence.end.min(token + reach + 1);
            near.map(move |other| (token, other, other + reach - token))
        })
    })
}

/// `[n, width]` → `[n, (2 reach + 1) × width]`: each row amid its neighbours, with zeros past the ends.
pub fn window(input: &Matrix, sequences: &[Range<usize>], reach: usize) -> Matrix {
    let width = input.columns();
    let mut output = Matrix::zeros(input.rows(), (2 * reach + 1) * width);
    neighbours(sequences, reach).for_each(|(token, other, place)| {
        output.row_mut(token)[place * width..][..width].copy_from_slice(input.row(other));
    });
    output
}

/// Adds the gradient of a [`window`] to `d_input`.
pub fn window_backward(d_output: &Matrix, sequences: &[Range<usize>], reach: usize, d_input: &mut Matrix) {
    let width = d_input.columns();
    neighbours(sequences, reach).for_each(|(token, other, place)| {
        add_scaled(d_input.row_mut(other), 1.0, &d_output.row(token)[place * width..][..width]);
    });
}
