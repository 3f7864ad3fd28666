//! Scores of whole documents: their rows, and which mentions are grouped.

use std::collections::{HashMap, VecDeque};
use std::hash::Hash;

use super::GroupScores;
use super::tally::{Counts, Tally};
use crate::Entity;
use crate::rows::{by_row, plain};

pub(super) fn add_rows(tally: &mut Tally, gold: &[Entity], predicted: &[Entity]) {
    row_counts(gold, predicted).into_iter().for_each(|(label, counts)| tally.count(label, counts));
}

/// A predicted row is right if its fullest name is a spelling of a gold row with its label, which no other row has taken.
pub(super) fn row_counts<'a>(gold: &'a [Entity], predicted: &'a [Entity]) -> Vec<(&'a str, Counts)> {
    let mut counts = Vec::new();
    let wanted = by_row(gold);
    let mut by_name: HashMap<(&str, String), VecDeque<usize>> = HashMap::new();
    for (number, row) in wanted.iter().enumerate() {
        counts.push((row.label(), Counts { gold: 1, ..Counts::default() }));
        row.0.iter().for_each(|entity| {
            by_name.entry((row.label(), plain(&entity.text))).or_default().push_back(number)
        });
    }
    let mut is_taken = vec![false; wanted.len()];
    for row in by_row(predicted) {
        let is_right = by_name.get_mut(&(row.label(), plain(&row.fullest().text))).is_some_and(|rows| {
            std::iter::from_fn(|| rows.pop_front())
                .any(|number| !std::mem::replace(&mut is_taken[number], true))
        });
        counts.push((row.label(), Counts { gold: 0, predicted: 1, correct: is_right.into() }));
    }
    counts
}

/// Pairs of gold mentions that have a group.
#[derive(Default)]
pub(super) struct Pairs {
    all: Counts,
    alike: Counts,
    has_groups: bool,
}

/// How many pairs have an equal key.
fn pairs<K: Eq + Hash>(keys: impl Iterator<Item = Option<K>>) -> usize {
    let mut counts: HashMap<K, usize> = HashMap::new();
    keys.flatten().for_each(|key| *counts.entry(key).or_default() += 1);
    counts.into_values().map(|count| count * (count - 1) / 2).sum()
}

impl Pairs {
    pub fn add(&mut self, gold: &[Entity], predicted: &[Entity]) {
        if gold.iter().all(|entity| entity.group.is_none()) {
            return;
        }
        self.has_groups = true;
        let ours: HashMap<_, _> =
            predicted.iter().map(|entity| ((entity.start, entity.end), &entity.group)).collect();
        let mentions = Vec::from_iter(gold.iter().filter_map(|entity| {
            let own = ours.get(&(entity.start, entity.end)).and_then(|group| group.as_deref());
            Some((entity.group.as_deref()?, own, plain(&entity.text)))
        }));
        for (counts, is_alike) in [(&mut self.all, false), (&mut self.alike, true)] {
            let keyed =
                || mentions.iter().map(|(gold, own, spelling)| (gold, *own, is_alike.then_some(spelling)));
            *counts += Counts {
                gold: pairs(keyed().map(|(gold, _, spelling)| Some((gold, spelling)))),
                predicted: pairs(keyed().map(|(_, own, spelling)| Some((own?, spelling)))),
                correct: pairs(keyed().map(|(gold, own, spelling)| Some((gold, own?, spelling)))),
            };
        }
    }

    pub fn scores(&self) -> Option<GroupScores> {
        let mut unlike = self.all;
        unlike -= self.alike;
        self.has_groups.then(|| GroupScores { all: self.all.score(), unlike: unlike.score() })
    }
}
