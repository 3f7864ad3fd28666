//! Encoders, which give each token a state that knows its context.

mod convolution;
mod direct;
mod lstm;
mod states;
mod window;

use std::ops::Range;

use held_nn::{Gradients, InputRows, Linear, Matrix, Params, Rng};

pub(crate) use convolution::Convolutions;
pub(crate) use direct::Direct;
pub(crate) use lstm::LstmStack;
pub(crate) use states::States;
pub(super) use window::around;
pub(crate) use window::{Window, WindowConfig};

use super::Batch;

/// The sizes of an encoder that repeats one layer.
#[derive(Clone, Copy)]
pub(crate) struct Stack {
    /// The number of units in a layer, or in each direction of a BiLSTM.
    pub width: usize,
    pub layers: usize,
    pub dropout: f32,
}

/// All that lies above an encoder: it takes the states, and returns their gradient.
pub(crate) type Above<'a> = &'a mut dyn FnMut(Matrix, &mut Gradients) -> Matrix;

/// A layer in eight bits that is all of [`Encoder::project`].
pub(crate) struct RoundedProjection<'a> {
    layer: &'a Linear,
    params: &'a Params,
    in_halves: bool,
    /// Of a row that it writes.
    pub width: usize,
}

impl RoundedProjection<'_> {
    pub fn write(&self, embedded: &InputRows, rows: &[u32], output: &mut [f32]) {
        let forward = if self.in_halves { Linear::forward_to_halves } else { Linear::forward_rounded };
        forward(self.layer, self.params, embedded, rows, output);
    }
}

pub(crate) trait Encoder: Send + Sync {
    /// The width of a state.
    fn width(&self) -> usize;

    /// The last step that depends on the word alone.
    fn project(&self, params: &Params, embedded: &Matrix) -> Matrix;

    /// The same step for embeddings that are rounded already, if it would round them anyway.
    fn rounded_projection<'a>(&'a self, _: &'a Params) -> Option<RoundedProjection<'a>> {
        None
    }

    /// Goes on from [`Encoder::project`], for tagging.
    fn states(&self, params: &Params, projected: &[&[f32]], sequences: &[Range<usize>]) -> States;

    /// Forward and backward, with dropout. `embedded` has a row for each word; its gradient is returned.
    fn learn(
        &self,
        params: &Params,
        embedded: Matrix,
        batch: &Batch,
        rng: &mut Rng,
        gradients: &mut Gradients,
        above: Above,
    ) -> Matrix;
}
