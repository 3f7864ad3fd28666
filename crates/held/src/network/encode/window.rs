//! Each token's embedding amid those of its neighbours. The layers above it belong to the head.

use std::ops::Range;

use held_nn::{Dropout, Gradients, Matrix, Params, Rng};

use super::{Above, Encoder, States};
use crate::network::Batch;
use crate::network::embed::Embeddings;

#[derive(Clone, Copy)]
pub(crate) struct WindowConfig {
    /// The number of words, which is odd.
    pub size: usize,
    /// The length of the padding's embedding.
    pub length: f64,
    pub dropout: f32,
}

pub(crate) struct Window {
    /// One row: the word before and after a sequence.
    padding: Embeddings,
    size: usize,
    dropout: f32,
}

/// For each token, the `size` values around it, with `padding` past its sequence's ends.
pub(in crate::network) fn around(
    values: &[usize],
    sequences: &[Range<usize>],
    size: usize,
    padding: usize,
) -> Vec<usize> {
    let mut all = Vec::with_capacity(values.len() * size);
    for sequence in sequences {
        for token in sequence.clone() {
            let places = (token..token + size).map(|at| at.wrapping_sub(size / 2));
            all.extend(places.map(|at| if sequence.contains(&at) { values[at] } else { padding }));
        }
    }
    all
}

impl Window {
    pub fn new(
        params: &mut Params,
        inputs: usize,
        WindowConfig { size, length, dropout }: WindowConfig,
    ) -> Self {
        let padding = Embeddings::new(params, "encode.padding", [1, inputs], length);
        Self { padding, size, dropout }
    }

    /// `[tokens, size × inputs]`, where `places` name rows of `words`, and one past them is the padding.
    fn gather(&self, params: &Params, words: &[&[f32]], places: &[usize]) -> Matrix {
        let padding = self.padding.forward(params, &[0]);
        let rows: Vec<&[f32]> =
            places.iter().map(|&word| *words.get(word).unwrap_or(&padding.values())).collect();
        Matrix::from_values(places.len() / self.size, self.size * self.padding.width, rows.concat())
    }
}

impl Encoder for Window {
    fn width(&self) -> usize {
        self.size * self.padding.width
    }

    fn project(&self, _: &Params, embedded: &Matrix) -> Matrix {
        embedded.clone()
    }

    fn states(&self, params: &Params, projected: &[&[f32]], sequences: &[Range<usize>]) -> States {
        let tokens: Vec<usize> = (0..projected.len()).collect();
        self.gather(params, projected, &around(&tokens, sequences, self.size, tokens.len())).into()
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
        let words: Vec<&[f32]> = (0..embedded.rows()).map(|word| embedded.row(word)).collect();
        let places = around(&batch.tokens, &batch.sequences, self.size, words.len());
        let mut states = self.gather(params, &words, &places);
        let mask = Dropout::new(self.dropout, rng);
        mask.apply(&mut states);
        let mut d_states = above(states, gradients);
        mask.apply(&mut d_states);
        let d_rows = d_states.with_columns(self.padding.width).scatter(&places, words.len() + 1);
        self.padding.backward(params, &[0], d_rows.gather(&[words.len()]), gradients);
        d_rows.gather(&Vec::from_iter(0..words.len()))
    }
}
