//! Counts hits per label, and turns counts into scores.

use std::collections::BTreeMap;

use super::matching::{Item, Pairing};
use super::{Score, Scores};

#[derive(Clone, Copy, Default)]
struct Counts {
    gold: usize,
    predicted: usize,
    correct: usize,
}

#[derive(Clone, Default)]
pub(super) struct Tally<'a> {
    labels: BTreeMap<&'a str, Counts>,
}

impl<'a> Tally<'a> {
    /// A hit counts for the gold label, which differs from the predicted one where gold is partial.
    pub fn add(&mut self, pairing: &Pairing<'a>) {
        for (gold, _) in &pairing.hits {
            let counts = self.of(gold);
            *counts = Counts {
                gold: counts.gold + 1,
                predicted: counts.predicted + 1,
                correct: counts.correct + 1,
            };
        }
        pairing.missed.iter().for_each(|item| self.of(item).gold += 1);
        pairing.wrong.iter().for_each(|item| self.of(item).predicted += 1);
    }

    fn of(&mut self, item: &Item<'a>) -> &mut Counts {
        self.labels.entry(item.label()).or_default()
    }

    pub fn micro(&self) -> Score {
        let total = |part: fn(&Counts) -> usize| self.labels.values().map(part).sum();
        score(Counts {
            gold: total(|c| c.gold),
            predicted: total(|c| c.predicted),
            correct: total(|c| c.correct),
        })
    }

    pub fn scores(&self) -> Scores {
        let labels: BTreeMap<String, Score> =
            self.labels.iter().map(|(&label, &counts)| (label.to_owned(), score(counts))).collect();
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

fn score(Counts { gold, predicted, correct }: Counts) -> Score {
    let hits = correct as f64;
    let (precision, recall, f1) =
        (ratio(hits, predicted), ratio(hits, gold), ratio(2.0 * hits, gold + predicted));
    Score { precision, recall, f1, gold, predicted, correct }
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
