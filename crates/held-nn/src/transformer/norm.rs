//! Layer normalisation with weights that never change.

use super::Sizes;
use crate::Matrix;
use crate::arrays::{Arrays, floats};
use crate::kernels::{standardise, standardise_backward, vectorised};

/// `y = gain × (x - mean) / deviation + bias`, in each row.
pub struct FrozenNorm {
    gain: Vec<f32>,
    bias: Vec<f32>,
    epsilon: f32,
}

impl FrozenNorm {
    /// From the arrays `name.gain` and `name.bias`.
    pub fn new(arrays: &Arrays, name: &str, sizes: &Sizes) -> Result<Self, String> {
        let part = |part| floats(arrays, &format!("{name}.{part}"), &[sizes.width]);
        Ok(Self { gain: part("gain")?, bias: part("bias")?, epsilon: sizes.epsilon })
    }

    /// In place.
    pub fn forward(&self, matrix: &mut Matrix) {
        vectorised(
            #[inline(always)]
            || {
                for row in matrix.values_mut().chunks_exact_mut(self.gain.len()) {
                    standardise(row, self.epsilon);
                    for ((value, gain), bias) in row.iter_mut().zip(&self.gain).zip(&self.bias) {
                        *value = *value * gain + bias;
                    }
                }
            },
        );
    }

    /// Turns the gradient of the output into that of `input`, which it overwrites.
    pub(super) fn backward(&self, input: &mut Matrix, d: &mut Matrix) {
        vectorised(
            #[inline(always)]
            || {
                for row in 0..input.rows() {
                    let (z, d) = (input.row_mut(row), d.row_mut(row));
                    let scale = standardise(z, self.epsilon);
                    for (d, gain) in d.iter_mut().zip(&self.gain) {
                        *d *= gain;
                    }
                    standardise_backward(z, scale, d);
                }
            },
        );
    }
}
