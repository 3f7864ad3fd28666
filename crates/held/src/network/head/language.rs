//! A side task for training: guess the next and the previous word.
//!
//! Most tokens are outside any entity and teach next to nothing. Guessing their neighbours teaches the
//! encoder grammar from all of them (Rei 2017). Tagging never runs it.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::ops::Range;

use held_nn::kernels::{add, vectorised};
use held_nn::softmax::softmax;
use held_nn::{Gradients, Linear, Matrix, Params};

use crate::network::Batch;
use crate::reading::Seen;

/// Words fall into this many classes: a full vocabulary would cost more than all the rest of the network.
const CLASSES: usize = 128;
/// The first classes: a sequence's edge, then other capitalised words, other words, and all else.
const FALLBACKS: usize = 4;
/// The classes for the commonest endings of words that have no class of their own.
const ENDINGS: usize = 48;

/// A word's class is the word itself if it is frequent, else its last two letters, else its kind.
pub(crate) struct WordClasses {
    frequent: HashMap<String, usize>,
    endings: HashMap<String, usize>,
}

fn plain(word: &str) -> String {
    if word.starts_with(char::is_numeric) { "0".repeat(word.len().min(5)) } else { word.to_lowercase() }
}

fn ending(word: &str) -> String {
    let letters = word.chars().rev().take(2).flat_map(char::to_lowercase);
    format!("{}{}", word.starts_with(char::is_uppercase), String::from_iter(letters))
}

impl WordClasses {
    pub fn new(words: &[(Seen, u32)]) -> Self {
        let words = Vec::from_iter(words.iter().map(|(seen, count)| (&*seen.word, *count)));
        let frequent =
            commonest(words.iter().map(|(word, count)| (plain(word), *count)), FALLBACKS + ENDINGS..CLASSES);
        let others = words.iter().filter(|(word, _)| !frequent.contains_key(&plain(word)));
        let endings =
            commonest(others.map(|(word, count)| (ending(word), *count)), FALLBACKS..FALLBACKS + ENDINGS);
        Self { frequent, endings }
    }

    pub fn of(&self, word: &str) -> usize {
        let kind = [char::is_uppercase, char::is_alphabetic]
            .iter()
            .take_while(|&test| !word.starts_with(test))
            .count();
        self.frequent
            .get(&plain(word))
            .or_else(|| self.endings.get(&ending(word)))
            .map_or(1 + kind, |&class| class)
    }
}

/// Gives the `classes` to the keys with the highest total counts.
fn commonest(counts: impl Iterator<Item = (String, u32)>, classes: Range<usize>) -> HashMap<String, usize> {
    let mut totals: HashMap<String, u64> = HashMap::new();
    counts.for_each(|(key, count)| *totals.entry(key).or_default() += u64::from(count));
    let mut ranked: Vec<_> = totals.into_iter().map(|(key, total)| (Reverse(total), key)).collect();
    ranked.sort_unstable();
    ranked.into_iter().map(|(_, key)| key).zip(classes).collect()
}

/// The forward half of a state guesses the next word, and the backward half the previous one.
pub(super) struct LanguageTask {
    sides: [Linear; 2],
    weight: f32,
}

impl LanguageTask {
    pub fn new(params: &mut Params, width: usize, weight: f32) -> Self {
        Self {
            sides: ["language.next", "language.previous"]
                .map(|name| Linear::new(params, name, width, CLASSES)),
            weight,
        }
    }

    /// The weighted cross-entropy of each token's neighbours. Its gradient is added to `d_states`.
    pub fn loss(
        &self,
        params: &Params,
        states: &Matrix,
        Batch { classes, sequences, .. }: &Batch,
        d_states: &mut Matrix,
        gradients: &mut Gradients,
    ) -> f32 {
        let width = states.columns() / 2;
        let mut loss = 0.0;
        let halves: [Matrix; 2] = states.split(width).into();
        for (side, (layer, half)) in self.sides.iter().zip(&halves).enumerate() {
            let mut d_scores = layer.forward(params, half);
            vectorised(
                #[inline(always)]
                || {
                    for sequence in sequences {
                        for token in sequence.clone() {
                            let neighbour = if side == 0 { token + 1 } else { token.wrapping_sub(1) };
                            let class = if sequence.contains(&neighbour) { classes[neighbour] } else { 0 };
                            let row = d_scores.row_mut(token);
                            softmax(row);
                            loss -= row[class].ln();
                            row[class] -= 1.0;
                            for d in row {
                                *d *= self.weight;
                            }
                        }
                    }
                },
            );
            let d_half = layer.backward(params, half, &d_scores, gradients);
            for token in 0..states.rows() {
                add(&mut d_states.row_mut(token)[side * width..][..width], d_half.row(token));
            }
        }
        self.weight * loss
    }
}
