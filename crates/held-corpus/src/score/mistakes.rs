//! Sorts mistakes into kinds, and fills the confusion table.

use std::collections::BTreeMap;

use super::Mistakes;
use super::matching::{Item, Pairing, take_pairs};

#[derive(Default)]
pub(super) struct Diagnosis {
    pub mistakes: Mistakes,
    pub confusion: BTreeMap<String, BTreeMap<String, usize>>,
}

impl Diagnosis {
    pub fn add(&mut self, Pairing { hits, mut missed, mut wrong }: Pairing) {
        let wrong_roles =
            take_pairs(&mut missed, &mut wrong, |gold, predicted| gold.path[0] == predicted.path[0]);
        let wrong_labels = take_pairs(&mut missed, &mut wrong, |_, _| true);
        let wrong_spans = count_overlapping_pairs(&missed, &wrong);
        self.mistakes.wrong_role += wrong_roles.len();
        self.mistakes.wrong_label += wrong_labels.len();
        self.mistakes.wrong_span += wrong_spans;
        self.mistakes.missed += missed.len() - wrong_spans;
        self.mistakes.spurious += wrong.len() - wrong_spans;

        for (gold, _) in &hits {
            self.count(gold, gold.label().to_owned());
        }
        for (gold, predicted) in wrong_roles.iter().chain(&wrong_labels) {
            let suffix = if predicted.partial { " (partial)" } else { "" };
            self.count(gold, format!("{}{suffix}", predicted.label()));
        }
    }

    fn count(&mut self, gold: &Item, predicted: String) {
        *self.confusion.entry(gold.label().to_owned()).or_default().entry(predicted).or_default() += 1;
    }
}

/// Pairs overlapping items one to one, from left to right. Both lists are sorted by start.
fn count_overlapping_pairs(gold: &[Item], predicted: &[Item]) -> usize {
    let (mut g, mut p, mut pairs) = (0, 0, 0);
    while g < gold.len() && p < predicted.len() {
        if gold[g].end <= predicted[p].start {
            g += 1;
        } else if predicted[p].end <= gold[g].start {
            p += 1;
        } else {
            (g, p, pairs) = (g + 1, p + 1, pairs + 1);
        }
    }
    pairs
}
