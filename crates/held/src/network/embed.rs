//! Words to vectors: sums of table rows, and a projection of the pre-trained vector if there is one.

use held_nn::table::{Lookup, Table};
use held_nn::{Gradients, Linear, Matrix, Params};

use crate::features::{self, Feature, SLOTS};
use crate::keys::KeyIndex;
use crate::vectors::Vectors;

/// Pre-trained vectors are projected to this many slots, which keeps the layer above narrow.
const VECTOR_SLOTS: usize = 2;

/// What the tables know of one word. Its lookups count slots from the word's own row.
#[derive(Clone, Default)]
pub(crate) struct Word {
    pub lookups: Vec<Lookup>,
    pub vector: Option<u32>,
    /// Equal for words that differ only in case.
    pub identity: u64,
}

/// The words of a batch, ready to be embedded.
#[derive(Default)]
pub(crate) struct Words {
    lookups: Vec<Lookup>,
    vectors: Vec<Option<u32>>,
    pub identities: Vec<u64>,
}

pub(crate) struct Embedder {
    pub keys: KeyIndex,
    pub vectors: Option<Vectors>,
    table: Table,
    table_width: usize,
    projection: Option<Linear>,
}

impl Embedder {
    pub fn new(params: &mut Params, keys: KeyIndex, vectors: Option<Vectors>, table_width: usize) -> Self {
        let table = Table::new(params, "embed.table", [keys.keys().len(), table_width], 0.1);
        let project = |vectors: &Vectors| {
            Linear::new(params, "embed.vectors", vectors.width(), VECTOR_SLOTS * table_width)
        };
        Self { projection: vectors.as_ref().map(project), keys, vectors, table, table_width }
    }

    fn slots(&self) -> usize {
        SLOTS + self.vectors.as_ref().map_or(0, |_| VECTOR_SLOTS)
    }

    pub fn width(&self) -> usize {
        self.slots() * self.table_width
    }

    /// Fills `word` from its `text`. Features that training never saw are left out.
    pub fn look_up(&self, text: &str, features: &mut Vec<Feature>, word: &mut Word) {
        word.identity = features::describe(text, features);
        word.vector = self.vectors.as_ref().and_then(|vectors| vectors.row(text));
        word.lookups.clear();
        let known = |&Feature { key, slot, weight }: &Feature| {
            Some(Lookup { row: self.keys.row(key)?, slot, weight })
        };
        word.lookups.extend(features.iter().filter_map(known));
    }

    /// Appends a word to a batch, with those of its lookups that `keep` accepts.
    pub fn push(&self, words: &mut Words, word: &Word, keep: impl FnMut(&&Lookup) -> bool) {
        let first_slot = (words.identities.len() * self.slots()) as u32;
        let placed = |lookup: &Lookup| Lookup { slot: first_slot + lookup.slot, ..*lookup };
        words.lookups.extend(word.lookups.iter().filter(keep).map(placed));
        words.vectors.push(word.vector);
        words.identities.push(word.identity);
    }

    /// Returns `[words, width]`, and the pre-trained vectors for the backward pass.
    pub fn forward(&self, params: &Params, words: &Words) -> (Matrix, Matrix) {
        let mut output = Matrix::zeros(words.identities.len(), self.width());
        self.table.forward(params, &words.lookups, &mut output);
        let Some((vectors, projection)) = self.vectors.as_ref().zip(self.projection.as_ref()) else {
            return (output, Matrix::default());
        };
        let mut pretrained = Matrix::zeros(output.rows(), vectors.width());
        for (token, row) in words.vectors.iter().enumerate() {
            row.iter().for_each(|&row| vectors.write(row, pretrained.row_mut(token)));
        }
        let projected = projection.forward(params, &pretrained);
        for token in 0..output.rows() {
            output.row_mut(token)[SLOTS * self.table_width..].copy_from_slice(projected.row(token));
        }
        (output, pretrained)
    }

    pub fn backward(&self, words: Words, pretrained: &Matrix, d_output: Matrix, gradients: &mut Gradients) {
        if let Some(projection) = &self.projection {
            let mut d_projected = Matrix::zeros(d_output.rows(), VECTOR_SLOTS * self.table_width);
            for token in 0..d_output.rows() {
                d_projected.row_mut(token).copy_from_slice(&d_output.row(token)[SLOTS * self.table_width..]);
            }
            projection.backward_to_weights(pretrained, &d_projected, gradients);
        }
        self.table.backward(words.lookups, d_output, gradients);
    }
}
