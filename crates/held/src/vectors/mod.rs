//! Pre-trained word vectors: frozen, in eight bits, under hashed keys.

mod average;
mod learn;
mod nearest;
mod read;
mod settings;
mod trainer;

use std::collections::HashMap;
use std::sync::{Mutex, OnceLock, PoisonError};

pub(crate) use average::Averages;
use held_nn::Matrix;
use held_nn::kernels::dot;
use held_nn::quantise::restore;
pub(crate) use learn::Learner;
pub(crate) use read::WIDEST;
pub(crate) use settings::default_settings;
pub use trainer::VectorTrainer;
use xxhash_rust::xxh3::xxh3_64;

use crate::features::normalise;
use crate::keys::KeyIndex;
use crate::reading::spelling;
use nearest::NearestWords;

/// Vectors are scaled to this length, at which they weigh about as much as the learned features.
pub(crate) const LENGTH: f32 = 4.0;
/// Searches for the nearest word whose answers are kept. Training asks again in every epoch.
const REMEMBERED: usize = 200_000;

pub(crate) struct Vectors {
    pub index: KeyIndex,
    /// `[rows, width]`: each vector's direction. Its length mostly tells its frequency, so it is dropped.
    pub values: Vec<u8>,
    /// The mean of the unit vectors. Its length is their width.
    pub mean: Vec<f32>,
    /// A word on each line, in the file's order, which is by frequency. Empty if a model did not store them.
    pub words: String,
    /// The index of `words`, and each one's row.
    nearest: OnceLock<(NearestWords, Vec<Option<u32>>)>,
    replacements: Mutex<HashMap<u64, Option<u32>>>,
}

fn key(word: &str) -> u64 {
    xxh3_64(normalise(word).as_bytes())
}

impl Vectors {
    pub fn new(index: KeyIndex, values: Vec<u8>, mean: Vec<f32>, words: String) -> Self {
        Self { index, values, mean, words, nearest: OnceLock::new(), replacements: Mutex::default() }
    }

    pub fn width(&self) -> usize {
        self.mean.len()
    }

    pub fn exact_row(&self, word: &str) -> Option<u32> {
        self.index.row(key(word))
    }

    /// Tries the word as it is, in lower case, and both with each digit as 0.
    pub fn row(&self, word: &str) -> Option<u32> {
        let word = spelling(word);
        let find = |word: &str| self.exact_row(word);
        let zeroed = |word: &str| word.replace(|c: char| c.is_ascii_digit(), "0");
        find(word).or_else(|| {
            let lower = word.to_lowercase();
            find(&lower).or_else(|| find(&zeroed(word))).or_else(|| find(&zeroed(&lower)))
        })
    }

    /// The row of the word that is fewest edits away; of several, the most frequent.
    pub fn nearest_row(&self, word: &str) -> Option<u32> {
        let replacements = || self.replacements.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(&row) = replacements().get(&key(word)) {
            return row;
        }
        let (index, rows) = self.nearest.get_or_init(|| {
            let words = || self.words.split_terminator('\n');
            (NearestWords::new(words()), words().map(|word| self.index.row(key(word))).collect())
        });
        let row = index.nearest(&normalise(spelling(word))).and_then(|rank| rows[rank]);
        let mut replacements = replacements();
        if replacements.len() >= REMEMBERED {
            replacements.clear();
        }
        replacements.insert(key(word), row);
        row
    }

    /// Some rows at a fixed length, less the mean. A missing one is all zeros.
    pub fn matrix(&self, rows: &[Option<u32>]) -> Matrix {
        let mut matrix = Matrix::zeros(rows.len(), self.width());
        for (output, row) in matrix.values_mut().chunks_exact_mut(self.width()).zip(rows) {
            let Some(row) = row else { continue };
            restore(&self.values[*row as usize * self.width()..][..self.width()], 1.0, output);
            let scale = 1.0 / dot(output, output).sqrt().max(1.0);
            for (value, mean) in output.iter_mut().zip(&self.mean) {
                *value = (*value * scale - mean) * LENGTH;
            }
        }
        matrix
    }
}
