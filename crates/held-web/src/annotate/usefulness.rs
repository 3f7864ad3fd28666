//! Ranks documents by what a model would learn from them for each token that has to be read.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};

use held::Entity;

/// Spans less likely than this are not looked at.
pub(super) const LEAST_PROBABILITY: f32 = 0.03;
/// Opening a document costs as much as reading this many tokens.
const OVERHEAD: f32 = 5.0;
/// A label with a fourth of the usual examples counts 4^RARITY times.
const RARITY: f32 = 0.25;
/// Added to each label's examples, so that a label without any does not count for everything.
const SMOOTHING: f32 = 5.0;
/// A name counts this much less for each time that it comes earlier in the queue.
const REPETITION: f32 = 0.5;

/// What has been annotated.
pub(super) struct Known {
    label_counts: HashMap<i64, usize>,
    mean: f32,
}

impl Known {
    pub fn new(label_counts: HashMap<i64, usize>) -> Self {
        let mean = label_counts.values().sum::<usize>() as f32 / label_counts.len().max(1) as f32;
        Self { label_counts, mean }
    }

    fn rarity(&self, label: i64) -> f32 {
        ((self.mean + SMOOTHING) / (*self.label_counts.get(&label).unwrap_or(&0) as f32 + SMOOTHING))
            .powf(RARITY)
    }
}

/// An unseen document.
pub(super) struct Candidate {
    id: i64,
    cost: f32,
    /// Each name that the model suspects, with the worth of knowing the truth about it.
    doubts: Vec<(String, f32)>,
}

impl Candidate {
    /// Each guess comes with the id of its label.
    pub fn new<'a>(
        id: i64,
        tokens: u64,
        guesses: impl Iterator<Item = (&'a Entity, i64)>,
        known: &Known,
    ) -> Self {
        let doubt = |(entity, label): (&Entity, i64)| {
            let score = entity.score.unwrap_or_default();
            (entity.text.to_lowercase(), 4.0 * score * (1.0 - score) * known.rarity(label))
        };
        Self { id, cost: tokens as f32 + OVERHEAD, doubts: guesses.map(doubt).collect() }
    }

    /// Never negative, so its bits sort as it does.
    fn worth(&self, earlier: &HashMap<&str, i32>) -> u32 {
        let (mut own, mut total) = (HashMap::<&str, i32>::new(), 0.0);
        for (name, doubt) in &self.doubts {
            let repeats = own.entry(name).or_insert_with(|| *earlier.get(name.as_str()).unwrap_or(&0));
            total += doubt * REPETITION.powi(*repeats);
            *repeats += 1;
        }
        (total / self.cost).to_bits()
    }
}

/// The ids, each the most useful given those before it. Equals keep their order.
pub(super) fn rank(candidates: &[Candidate]) -> Vec<i64> {
    let (mut earlier, mut ranking) = (HashMap::new(), Vec::new());
    let entry = |(index, candidate): (usize, &Candidate)| (candidate.worth(&earlier), Reverse(index));
    let mut heap: BinaryHeap<_> = candidates.iter().enumerate().map(entry).collect();
    // Worth only ever falls, so a candidate whose worth is still as it was is the best.
    while let Some((worth, Reverse(index))) = heap.pop() {
        let candidate = &candidates[index];
        match candidate.worth(&earlier) {
            now if now < worth => heap.push((now, Reverse(index))),
            _ => {
                ranking.push(candidate.id);
                candidate.doubts.iter().for_each(|(name, _)| *earlier.entry(name.as_str()).or_default() += 1);
            }
        }
    }
    ranking
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A document's tokens and its guesses: name, label and score. Label 2 is rare.
    type Sample<'a> = (u64, &'a [(&'a str, i64, f32)]);

    fn ranked(documents: &[Sample]) -> Vec<i64> {
        let known = Known::new(HashMap::from([(1, 500), (2, 3)]));
        let candidate = |(&(tokens, guesses), id): (&Sample, i64)| {
            let entity = |&(name, label, score): &(&str, i64, f32)| {
                let mut entity = Entity::new(0, 1, "");
                (entity.text, entity.score) = (name.to_owned(), Some(score));
                (entity, label)
            };
            let guesses: Vec<_> = guesses.iter().map(entity).collect();
            Candidate::new(id, tokens, guesses.iter().map(|(entity, label)| (entity, *label)), &known)
        };
        rank(&documents.iter().zip(0..).map(candidate).collect::<Vec<_>>())
    }

    #[test]
    fn doubt_comes_before_certainty_and_that_before_nothing() {
        assert_eq!(ranked(&[(10, &[]), (10, &[("a", 1, 0.99)]), (10, &[("b", 1, 0.5)])]), [2, 1, 0]);
    }

    #[test]
    fn of_equal_doubts_the_rare_label_and_the_short_text_come_first() {
        assert_eq!(ranked(&[(10, &[("a", 1, 0.5)]), (10, &[("b", 2, 0.5)])]), [1, 0]);
        assert_eq!(ranked(&[(40, &[("a", 1, 0.5)]), (10, &[("b", 1, 0.5)])]), [1, 0]);
    }

    #[test]
    fn a_name_that_is_asked_for_already_gives_way() {
        assert_eq!(
            ranked(&[(10, &[("a", 1, 0.5)]), (10, &[("A", 1, 0.5)]), (10, &[("b", 1, 0.6)])]),
            [0, 2, 1]
        );
    }
}
