//! A side task for training under a teacher: guess what its transformer made of each token.
//!
//! A tag says little about a word outside any entity, and a state says much. Its weights are not stored.

use std::sync::Arc;

use held_nn::arrays::Arrays;
use held_nn::kernels::{add, dot};
use held_nn::quantise::restore;
use held_nn::{Gradients, Linear, Matrix, Params};

use super::Network;

/// `[tokens, width]`: the direction of each token's state, in eight bits. A row of zeros teaches nothing.
pub(crate) type TeacherStates = Arc<[u8]>;

pub(super) struct Mimic {
    guess: Linear,
    width: usize,
    /// The network's own tensors come before its.
    first_tensor: usize,
}

impl Mimic {
    /// The mean squared error of each token, with the teacher's state scaled to a mean square of 1. `targets` start at
    /// the token that each names. The gradient is added to `d_states`.
    pub fn loss(
        &self,
        params: &Params,
        states: &Matrix,
        targets: &[(usize, TeacherStates)],
        d_states: &mut Matrix,
        gradients: &mut Gradients,
    ) -> f32 {
        let guesses = self.guess.forward(params, states);
        let width = self.width as f32;
        let mut d_guesses = Matrix::zeros(guesses.rows(), self.width);
        let mut loss = 0.0;
        for (token, target) in
            targets.iter().flat_map(|(first, rows)| (*first..).zip(rows.chunks_exact(self.width)))
        {
            let row = d_guesses.row_mut(token);
            restore(target, 1.0, row);
            let square = dot(row, row);
            if square > 0.0 {
                let scale = (width / square).sqrt();
                row.iter_mut()
                    .zip(guesses.row(token))
                    .for_each(|(d, guess)| *d = 2.0 * (guess - scale * *d) / width);
                loss += dot(row, row) * width / 4.0;
            }
        }
        add(d_states.values_mut(), self.guess.backward(params, states, &d_guesses, gradients).values());
        loss
    }
}

impl Network {
    /// Adds weights that guess a teacher's states of this `width`.
    pub fn start_mimicking(&mut self, params: &mut Params, width: usize) {
        let first_tensor = params.tensors().len();
        self.mimic = Some(Mimic {
            guess: Linear::new(params, "mimic", self.encoder.width(), width),
            width,
            first_tensor,
        });
    }

    /// Takes any such weights away again, from those that are `stored` too.
    pub fn stop_mimicking(&mut self, params: &mut Params, stored: &mut Arrays) {
        if let Some(Mimic { first_tensor, .. }) = self.mimic.take() {
            params.split_off(first_tensor).iter().for_each(|tensor| _ = stored.remove(&tensor.name));
        }
    }
}
