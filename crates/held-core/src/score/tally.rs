//! Counts hits per label, and turns counts into scores.

use std::collections::BTreeMap;
use std::ops::{AddAssign, SubAssign};

use super::matching::Pairing;
use super::{Score, Scores};

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Counts {
    pub gold: usize,
    pub predicted: usize,
    pub correct: usize,
}

impl AddAssign for Counts {
    fn add_assign(&mut self, other: Self) {
        self.gold += other.gold;
        self.predicted += other.predicted;
        self.correct += other.correct;
    }
}

impl SubAssign for Counts {
    fn sub_assign(&mut self, other: Self) {
        self.gold -= other.gold;
        self.predicted -= other.predicted;
        self.correct -= other.correct;
    }
}

impl Counts {
    /// Every precision, recall and F1 that held shows comes from here.
    pub fn score(self) -> Score {
        let Self { gold, predicted, correct } = self;
        let hits = correct as f64;
        Score {
            precision: ratio(hits, predicted),
            recall: ratio(hits, gold),
            f1: ratio(2.0 * hits, gold + predicted),
            gold,
            predicted,
            correct,
        }
    }
}

/// What each item adds, and to which label. A hit counts for the gold label, which differs from the predicted
/// one where gold is partial.
pub(super) fn counts<'a>(pairing: &Pairing<'a>) -> impl Iterator<Item = (&'a str, Counts)> {
    const HIT: Counts = Counts { gold: 1, predicted: 1, correct: 1 };
    const MISSED: Counts = Counts { gold: 1, predicted: 0, correct: 0 };
    const WRONG: Counts = Counts { gold: 0, predicted: 1, correct: 0 };
    let hits = pairing.hits.iter().map(|(gold, _)| (gold.label(), HIT));
    hits.chain(pairing.missed.iter().map(|item| (item.label(), MISSED)))
        .chain(pairing.wrong.iter().map(|item| (item.label(), WRONG)))
}

/// A label's value. The label is copied only the first time.
pub(super) fn entry<'a, T: Default>(values: &'a mut BTreeMap<String, T>, label: &str) -> &'a mut T {
    if !values.contains_key(label) {
        values.insert(label.to_owned(), T::default());
    }
    values.get_mut(label).expect("it was inserted above")
}

#[derive(Clone, Default)]
pub(super) struct Tally {
    labels: BTreeMap<String, Counts>,
}

impl Tally {
    pub fn add(&mut self, pairing: &Pairing) {
        counts(pairing).for_each(|(label, counts)| self.count(label, counts));
    }

    pub fn count(&mut self, label: &str, counts: Counts) {
        *entry(&mut self.labels, label) += counts;
    }

    pub fn micro(&self) -> Score {
        let mut total = Counts::default();
        self.labels.values().for_each(|&counts| total += counts);
        total.score()
    }

    pub fn scores(&self) -> Scores {
        let labels: BTreeMap<String, Score> =
            self.labels.iter().map(|(label, counts)| (label.clone(), counts.score())).collect();
        let mean = |part: fn(&Score) -> f64| ratio(labels.values().map(part).sum(), labels.len());
        let micro = self.micro();
        let macro_average = Score {
            precision: mean(|s| s.precision),
            recall: mean(|s| s.recall),
            f1: mean(|s| s.f1),
            ..micro
        };
        Scores { micro, macro_average, labels }
    }
}

fn ratio(amount: f64, count: usize) -> f64 {
    if count == 0 { 0.0 } else { amount / count as f64 }
}

/// Σ over ten equal bins of |hits − scores| / all predictions.
#[derive(Default)]
pub(super) struct Calibration {
    surplus: [f64; 10],
    count: usize,
}

impl Calibration {
    pub fn add(&mut self, pairing: &Pairing) {
        let hits = pairing.hits.iter().map(|(_, predicted)| (predicted, 1.0));
        for (item, outcome) in hits.chain(pairing.wrong.iter().map(|item| (item, 0.0))) {
            if let Some(score) = item.score.map(f64::from) {
                self.surplus[((score * 10.0) as usize).min(9)] += score - outcome;
                self.count += 1;
            }
        }
    }

    pub fn error(&self) -> Option<f64> {
        (self.count > 0).then(|| ratio(self.surplus.iter().map(|surplus| surplus.abs()).sum(), self.count))
    }
}
