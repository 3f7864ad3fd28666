//! Pre-trained word vectors: frozen, in eight bits, under hashed keys.

mod read;

pub(crate) use read::WIDEST;

use held_nn::kernels::dot;
use held_nn::quantise::restore;
use xxhash_rust::xxh3::xxh3_64;

use crate::features::{normalise, spelling};
use crate::keys::KeyIndex;

/// Vectors are scaled to this length, at which they weigh about as much as the learned features.
const LENGTH: f32 = 4.0;

pub(crate) struct Vectors {
    pub index: KeyIndex,
    /// `[rows, width]`: each vector's direction. Its length mostly tells its frequency, so it is dropped.
    pub values: Vec<u8>,
    /// The mean of the unit vectors. Its length is their width.
    pub mean: Vec<f32>,
}

fn key(word: &str) -> u64 {
    xxh3_64(normalise(word).as_bytes())
}

impl Vectors {
    pub fn width(&self) -> usize {
        self.mean.len()
    }

    /// Tries the word as it is, in lower case, and with each digit as 0.
    pub fn row(&self, word: &str) -> Option<u32> {
        let find = |word: &str| self.index.row(key(word));
        find(spelling(word)).or_else(|| {
            let lower = spelling(word).to_lowercase();
            find(&lower).or_else(|| find(&lower.replace(|c: char| c.is_ascii_digit(), "0")))
        })
    }

    /// Writes a row at a fixed length, less the mean.
    pub fn write(&self, row: u32, output: &mut [f32]) {
        restore(&self.values[row as usize * self.width()..][..self.width()], 1.0, output);
        let scale = 1.0 / dot(output, output).sqrt().max(1.0);
        for (value, mean) in output.iter_mut().zip(&self.mean) {
            *value = (*value * scale - mean) * LENGTH;
        }
    }
}
