//! Encoders, which give each token a state that knows its context.

mod cnn;
mod direct;
mod lstm;
mod window;

use std::ops::Range;

use held_nn::{Gradients, Matrix, Params, Rng};

pub(super) use window::around;

use super::Batch;
use crate::recipe::{Base, Settings};

/// All that lies above an encoder: it takes the states, and returns their gradient.
pub(super) type Above<'a> = &'a mut dyn FnMut(&Matrix, &mut Gradients) -> Matrix;

pub(super) trait Encoder: Send + Sync {
    /// The last step that depends on the word alone.
    fn project(&self, params: &Params, embedded: &Matrix) -> Matrix;

    /// Goes on from [`Encoder::project`], for tagging.
    fn states(&self, params: &Params, projected: &[&[f32]], sequences: &[Range<usize>]) -> Matrix;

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

/// The encoder of a recipe, and the width of its states.
pub(super) fn new(params: &mut Params, inputs: usize, settings: &Settings) -> (Box<dyn Encoder>, usize) {
    match settings.base {
        Base::Cnn => (Box::new(cnn::Convolutions::new(params, inputs, settings)), settings.width),
        Base::Imported => (Box::new(direct::Direct), inputs),
        Base::Plsner => {
            (Box::new(window::Window::new(params, inputs, settings)), settings.word_window * inputs)
        }
        _ => (Box::new(lstm::LstmStack::new(params, inputs, settings)), 2 * settings.width),
    }
}
