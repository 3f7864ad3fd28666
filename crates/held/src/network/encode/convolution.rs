//! Residual maxout convolutions. Each layer lets a token see one more neighbour on each side.

use std::ops::Range;

use held_nn::kernels::add;
use held_nn::maxout::{LayerNorm, maxout, maxout_backward, window, window_backward};
use held_nn::{Dropout, Gradients, Linear, Matrix, Params, Rng};

use super::{Above, Encoder, Stack, States};
use crate::network::Batch;

const PIECES: usize = 2;
const REACH: usize = 1;

/// Linear, maxout, layer normalisation.
struct Block {
    linear: Linear,
    norm: LayerNorm,
    width: usize,
}

struct Tape {
    input: Matrix,
    pieces: Matrix,
    mask: Dropout,
}

impl Block {
    fn new(params: &mut Params, name: &str, inputs: usize, width: usize) -> Self {
        Self {
            linear: Linear::new(params, name, inputs, PIECES * width),
            norm: LayerNorm::new(params, name, width),
            width,
        }
    }

    /// Returns the pieces too.
    fn forward(&self, params: &Params, input: &Matrix) -> (Matrix, Matrix) {
        let pieces = self.linear.forward(params, input);
        let mut output = maxout(&pieces, self.width);
        self.norm.forward(params, &mut output);
        (output, pieces)
    }

    fn forward_masked(&self, params: &Params, input: Matrix, mask: Dropout) -> (Matrix, Tape) {
        let (mut output, pieces) = self.forward(params, &input);
        mask.apply(&mut output);
        (output, Tape { input, pieces, mask })
    }

    fn backward(
        &self,
        params: &Params,
        tape: Tape,
        mut d_output: Matrix,
        gradients: &mut Gradients,
    ) -> Matrix {
        tape.mask.apply(&mut d_output);
        let d_largest = self.norm.backward(params, maxout(&tape.pieces, self.width), d_output, gradients);
        self.linear.backward(params, &tape.input, &maxout_backward(tape.pieces, d_largest), gradients)
    }
}

pub(crate) struct Convolutions {
    /// Mixes a word's features.
    mix: Block,
    layers: Vec<Block>,
    dropout: f32,
}

impl Convolutions {
    pub fn new(params: &mut Params, inputs: usize, Stack { width, layers, dropout }: Stack) -> Self {
        let mix = Block::new(params, "encode.mix", inputs, width);
        let layer = |index| Block::new(params, &format!("encode.{index}"), (2 * REACH + 1) * width, width);
        Self { mix, layers: (0..layers).map(layer).collect(), dropout }
    }
}

impl Encoder for Convolutions {
    fn width(&self) -> usize {
        self.mix.width
    }

    fn project(&self, params: &Params, embedded: &Matrix) -> Matrix {
        self.mix.forward(params, embedded).0
    }

    fn states(&self, params: &Params, projected: &[&[f32]], sequences: &[Range<usize>]) -> States {
        let mut states = Matrix::from_values(projected.len(), self.mix.width, projected.concat());
        for layer in &self.layers {
            let (change, _) = layer.forward(params, &window(&states, sequences, REACH));
            add(states.values_mut(), change.values());
        }
        states.into()
    }

    fn learn(
        &self,
        params: &Params,
        embedded: Matrix,
        batch: &Batch,
        rng: &mut Rng,
        gradients: &mut Gradients,
        above: Above,
    ) -> Matrix {
        let (words, mix_tape) = self.mix.forward_masked(params, embedded, Dropout::new(self.dropout, rng));
        let mut states = words.gather(&batch.tokens);
        let mut tapes = Vec::new();
        for layer in &self.layers {
            let input = window(&states, &batch.sequences, REACH);
            let (change, tape) = layer.forward_masked(params, input, Dropout::new(self.dropout, rng));
            add(states.values_mut(), change.values());
            tapes.push(tape);
        }

        let mut d_states = above(states, gradients);
        for (layer, tape) in self.layers.iter().zip(tapes).rev() {
            let d_window = layer.backward(params, tape, d_states.clone(), gradients);
            window_backward(&d_window, &batch.sequences, REACH, &mut d_states);
        }
        self.mix.backward(params, mix_tape, d_states.scatter(&batch.tokens, words.rows()), gradients)
    }
}
