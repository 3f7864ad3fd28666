//! No encoder: the head reads a transformer's states as they are.

use std::ops::Range;

use held_nn::{Gradients, Matrix, Params, Rng};

use super::{Above, Encoder, States};
use crate::network::Batch;

pub(crate) struct Direct {
    pub width: usize,
}

impl Encoder for Direct {
    fn width(&self) -> usize {
        self.width
    }

    fn project(&self, _: &Params, embedded: &Matrix) -> Matrix {
        embedded.clone()
    }

    fn states(&self, _: &Params, projected: &[&[f32]], _: &[Range<usize>]) -> States {
        Matrix::from_rows(projected).into()
    }

    fn learn(&self, _: &Params, _: Matrix, _: &Batch, _: &mut Rng, _: &mut Gradients, _: Above) -> Matrix {
        unreachable!("a checkpoint's own classifier is never trained")
    }
}
