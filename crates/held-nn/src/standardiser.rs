//! Gives each column of an input mean 0 and variance 1, as measured before training.

use crate::kernels::vectorised;
use crate::params::Usage;
use crate::{Init, Matrix, ParamId, Params};

/// `y = (x - mean) × scale`. Its two tensors get no gradient, and so stay as they were measured.
pub struct Standardiser {
    mean: ParamId,
    scale: ParamId,
}

impl Standardiser {
    /// For rows of `width`. Until it has measured, it changes nothing.
    pub fn new(params: &mut Params, name: &str, width: usize) -> Self {
        let mut declare = |part, start| {
            params.declare(format!("{name}.{part}"), [1, width], Usage::Plain, Init::Repeat(vec![start]))
        };
        Self { mean: declare("mean", 0.0), scale: declare("scale", 1.0) }
    }

    /// Fits it to the rows of `sample`.
    pub fn measure(&self, params: &mut Params, sample: &Matrix) {
        let count = sample.rows().max(1) as f64;
        let moments = |column: usize| {
            let values = || (0..sample.rows()).map(|row| f64::from(sample.row(row)[column]));
            let mean = values().sum::<f64>() / count;
            (mean as f32, (values().map(|value| (value - mean).powi(2)).sum::<f64>() / count) as f32)
        };
        let (means, variances): (Vec<f32>, Vec<f32>) = (0..sample.columns()).map(moments).unzip();
        // A column that hardly varies in a small sample is not blown up.
        let floor = 1e-6 + 0.01 * variances.iter().sum::<f32>() / variances.len() as f32;
        let scales = variances.iter().map(|variance| 1.0 / (variance + floor).sqrt()).collect();
        params.tensor_mut(self.mean).values = Matrix::from_values(1, means.len(), means);
        params.tensor_mut(self.scale).values = Matrix::from_values(1, variances.len(), scales);
    }

    /// In place.
    pub fn forward(&self, params: &Params, matrix: &mut Matrix) {
        let (mean, scale) = (params.values(self.mean).values(), params.values(self.scale).values());
        vectorised(
            #[inline(always)]
            || {
                for row in matrix.values_mut().chunks_exact_mut(mean.len()) {
                    for ((value, mean), scale) in row.iter_mut().zip(mean).zip(scale) {
                        *value = (*value - mean) * scale;
                    }
                }
            },
        );
    }

    /// Turns the gradient of the output into that of the input.
    pub fn backward(&self, params: &Params, d_output: &mut Matrix) {
        let scale = params.values(self.scale).values();
        for row in d_output.values_mut().chunks_exact_mut(scale.len()) {
            row.iter_mut().zip(scale).for_each(|(d, scale)| *d *= scale);
        }
    }
}
