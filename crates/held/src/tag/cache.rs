//! Keeps each distinct word's projected row, which is more than half of the forward pass.

use std::collections::HashMap;

use held_nn::{Matrix, Params};
use xxhash_rust::xxh3::xxh3_64;

use crate::network::{Network, Word, Words};

/// One worker's cache. When it is full it keeps only the words that it met first, which the frequent ones are among.
pub(crate) struct WordCache {
    /// A word's hash to its place in `blocks`.
    places: HashMap<u64, (u32, u32)>,
    /// The rows and identities of the words that were new in each batch.
    blocks: Vec<(Matrix, Vec<u64>)>,
    bytes: usize,
    budget: usize,
}

fn bytes_of(block: &Matrix) -> usize {
    size_of_val(block.values()) + block.rows() * 64
}

impl WordCache {
    /// It outgrows `budget` bytes by at most one batch.
    pub fn new(budget: usize) -> Self {
        Self { places: HashMap::new(), blocks: Vec::new(), bytes: 0, budget }
    }

    /// The projected row and the identity of each word.
    pub fn rows<'a>(
        &mut self,
        network: &Network,
        params: &Params,
        words: impl Iterator<Item = &'a str>,
    ) -> (Vec<&[f32]>, Vec<u64>) {
        if self.bytes > self.budget {
            while self.bytes > self.budget / 2 {
                self.bytes -= self.blocks.pop().map_or(self.bytes, |(block, _)| bytes_of(&block));
            }
            self.places.retain(|_, &mut (block, _)| (block as usize) < self.blocks.len());
        }
        let (mut new, mut word, mut features) = (Words::default(), Word::default(), Vec::new());
        let place = |text: &str| {
            *self.places.entry(xxh3_64(text.as_bytes())).or_insert_with(|| {
                network.embedder.look_up(text, &mut features, &mut word);
                network.embedder.push(&mut new, &word, |_| true);
                (self.blocks.len() as u32, new.identities.len() as u32 - 1)
            })
        };
        let places: Vec<(u32, u32)> = words.map(place).collect();
        if !new.identities.is_empty() {
            let block = network.project(params, &new);
            self.bytes += bytes_of(&block);
            self.blocks.push((block, new.identities));
        }
        let row = |(block, row): (u32, u32)| {
            let (rows, identities) = &self.blocks[block as usize];
            (rows.row(row as usize), identities[row as usize])
        };
        places.into_iter().map(row).unzip()
    }
}
