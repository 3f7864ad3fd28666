//! No encoder: an imported checkpoint's head reads the transformer's states.

use std::ops::Range;

use held_nn::{Gradients, Matrix, Params, Rng};

use super::{Above, Encoder};
use crate::network::Batch;

pub(super) struct Direct;

impl Encoder for Direct {
    fn project(&self, _: &Params, embedded: &Matrix) -> Matrix {
        embedded.clone()
    }

    fn states(&self, _: &Params, projected: &[&[f32]], _: &[Range<usize>]) -> Matrix {
        Matrix::from_rows(projected)
    }

    fn learn(&self, _: &Params, _: Matrix, _: &Batch, _: &mut Rng, _: &mut Gradients, _: Above) -> Matrix {
        unreachable!("imported models are never trained")
    }
}
