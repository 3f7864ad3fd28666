//! Word vectors as the mean of what a transformer makes of a word in its first few contexts.

use std::collections::{BTreeMap, HashMap};

use held_nn::quantise::quantise;

use super::{Vectors, key};
use crate::keys::KeyIndex;
use crate::reading::spelling;
use crate::sources::{Sources, shared};

/// Later occurrences change the mean little.
const MOST_CONTEXTS: u8 = 10;
/// A word seen once gets no vector: it stands for those that will be new.
const LEAST_CONTEXTS: u8 = 2;
/// Bounds the memory. The frequent words are among the first that are met.
const MOST_WORDS: usize = 1_000_000;

pub(crate) struct Averages {
    width: usize,
    /// Each word's number of contexts, and their sum.
    words: HashMap<u64, (u8, Box<[i16]>)>,
}

impl Averages {
    pub fn new(width: usize) -> Self {
        Self { width, words: HashMap::new() }
    }

    fn wants(&self, key: u64) -> bool {
        self.words.get(&key).map_or(self.words.len() < MOST_WORDS, |&(count, _)| count < MOST_CONTEXTS)
    }

    /// Counts one occurrence. Its `state` is a direction, in eight bits.
    pub fn add(&mut self, word: &str, state: &[u8]) {
        let key = key(spelling(word));
        if self.wants(key) {
            let (count, sum) = self.words.entry(key).or_insert_with(|| (0, vec![0; self.width].into()));
            *count += 1;
            sum.iter_mut().zip(state).for_each(|(sum, &byte)| *sum += i16::from(byte as i8));
        }
    }

    /// Forgets the words that fewer documents have than are `enough`.
    pub fn of_shared<'a>(
        mut self,
        words: impl Iterator<Item = (&'a str, &'a Sources)>,
        enough: usize,
    ) -> Self {
        let shared = shared(words.map(|(word, sources)| (key(spelling(word)), sources)), enough);
        self.words.retain(|key, _| shared.contains(key));
        self
    }

    /// `None` if no word is frequent enough.
    pub fn into_vectors(self) -> Option<Vectors> {
        let kept: BTreeMap<_, _> =
            self.words.into_iter().filter(|(_, (count, _))| *count >= LEAST_CONTEXTS).collect();
        let (mut values, mut mean) = (Vec::new(), vec![0.0; self.width]);
        for (_, sum) in kept.values() {
            let row: Vec<f32> = sum.iter().copied().map(f32::from).collect();
            let length = row.iter().map(|value| value * value).sum::<f32>().sqrt().max(1.0);
            mean.iter_mut().zip(&row).for_each(|(mean, value)| *mean += value / length / kept.len() as f32);
            quantise(&row, &mut values);
        }
        let index = KeyIndex::new(kept.into_keys().collect()).expect("sorted and distinct");
        (!values.is_empty()).then(|| Vectors::new(index, values, mean, String::new()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_vector_is_the_mean_direction_of_the_first_contexts() {
        let mut averages = Averages::new(2);
        let met = [("once", [1.0, 1.0]), ("two", [3.0, 0.0]), ("two", [0.0, -0.5])].into_iter();
        let often = (0..30).map(|at| ("often", if at < 10 { [0.0, 2.0] } else { [2.0, 0.0] }));
        for (word, state) in met.chain(often) {
            let mut row = Vec::new();
            quantise(&state, &mut row);
            averages.add(word, &row);
        }
        let vectors = averages.into_vectors().unwrap();
        let row =
            |word| vectors.row(word).map(|row| [0, 1].map(|at| vectors.values[2 * row as usize + at] as i8));
        assert_eq!(["once", "two", "often"].map(row), [None, Some([127, -127]), Some([0, 127])]);
    }
}
