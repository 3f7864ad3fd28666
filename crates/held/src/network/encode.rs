//! A stack of BiLSTMs, which gives each token a state that knows its context.

use std::ops::Range;

use held_nn::lstm::{BiLstm, LstmTape};
use held_nn::{Dropout, Gradients, Linear, Matrix, Params, Rng};

pub(crate) struct Encoder {
    layers: Vec<(Linear, BiLstm)>,
}

/// For each layer its input, the mask on that input and its own tape; then the mask on the output.
pub(crate) struct EncoderTape {
    layers: Vec<(Matrix, Dropout, LstmTape)>,
    output_mask: Dropout,
}

impl Encoder {
    /// Its states are `2 × width` wide.
    pub fn new(params: &mut Params, inputs: usize, width: usize, layers: usize) -> Self {
        let layer = |index| {
            let (projection, lstm) = BiLstm::new(
                params,
                &format!("encode.{index}"),
                if index == 0 { inputs } else { 2 * width },
                width,
            );
            (if index == 0 { projection } else { projection.bounded(params) }, lstm)
        };
        Self { layers: (0..layers).map(layer).collect() }
    }

    /// The last step that depends on the word alone.
    pub fn project(&self, params: &Params, embedded: &Matrix) -> Matrix {
        self.layers[0].0.forward(params, embedded)
    }

    /// Goes on from [`Encoder::project`], for tagging.
    pub fn states(&self, params: &Params, projected: &[&[f32]], sequences: &[Range<usize>]) -> Matrix {
        let first = self.layers[0].1.forward(params, |token| projected[token], sequences, None);
        self.layers[1..].iter().fold(first, |states, (projection, lstm)| {
            let projected = projection.forward(params, &states);
            lstm.forward(params, |token| projected.row(token), sequences, None)
        })
    }

    /// The whole forward pass, for training. `states` has a row for each word, and `tokens` name their words.
    pub fn forward(
        &self,
        params: &Params,
        mut states: Matrix,
        tokens: &[usize],
        sequences: &[Range<usize>],
        dropout: f32,
        rng: &mut Rng,
    ) -> (Matrix, EncoderTape) {
        let mut layers = Vec::new();
        for (projection, lstm) in &self.layers {
            let (mask, mut tape) = (Dropout::new(dropout, rng), lstm.tape(tokens.len()));
            mask.apply(&mut states);
            let projected = projection.forward(params, &states);
            let row = |token: usize| projected.row(if layers.is_empty() { tokens[token] } else { token });
            let output = lstm.forward(params, row, sequences, Some(&mut tape));
            layers.push((std::mem::replace(&mut states, output), mask, tape));
        }
        let output_mask = Dropout::new(dropout, rng);
        output_mask.apply(&mut states);
        (states, EncoderTape { layers, output_mask })
    }

    /// Returns the gradient of the embedded words.
    pub fn backward(
        &self,
        params: &Params,
        tape: EncoderTape,
        tokens: &[usize],
        sequences: &[Range<usize>],
        mut d_states: Matrix,
        gradients: &mut Gradients,
    ) -> Matrix {
        tape.output_mask.apply(&mut d_states);
        let layers = self.layers.iter().zip(tape.layers).enumerate();
        for (depth, ((projection, lstm), (input, mask, tape))) in layers.rev() {
            let mut d_projected = lstm.backward(params, tape, sequences, &d_states, gradients);
            if depth == 0 {
                d_projected = d_projected.scatter(tokens, input.rows());
            }
            d_states = projection.backward(params, &input, &d_projected, gradients);
            mask.apply(&mut d_states);
        }
        d_states
    }
}
