//! How far a score could be off by the luck of the sample.

use std::collections::BTreeMap;

use indexmap::IndexSet;

use super::Score;
use super::tally::Counts;

/// The bootstrap's draws.
pub const RESAMPLES: usize = 1000;

/// The lower and upper ends of the 95% intervals of precision, recall and F1.
pub type Intervals = [[f64; 2]; 3];

/// The documents' counts. Most documents have the same as many others, and are kept and summed together.
#[derive(Default)]
pub(super) struct Sample {
    labels: IndexSet<String>,
    /// Labels go by their index.
    distinct: IndexSet<Vec<(usize, Counts)>>,
    /// Each document has an index in `distinct`.
    documents: Vec<u32>,
}

/// The values that precision, recall and F1 took in the draws.
#[derive(Clone, Default)]
struct Draws([Vec<f64>; 3]);

impl Sample {
    pub fn add<'a>(&mut self, document: impl IntoIterator<Item = (&'a str, Counts)>) {
        let mut own: BTreeMap<usize, Counts> = BTreeMap::new();
        for (label, counts) in document {
            let known = self.labels.get_index_of(label);
            *own.entry(known.unwrap_or_else(|| self.labels.insert_full(label.to_owned()).0)).or_default() +=
                counts;
        }
        self.documents.push(self.distinct.insert_full(Vec::from_iter(own)).0 as u32);
    }

    /// The intervals of all labels together, and of each. One document says nothing of how documents differ.
    pub fn intervals(&self) -> Option<(Intervals, BTreeMap<&str, Intervals>)> {
        if self.documents.len() < 2 {
            return None;
        }
        let mut draws = vec![Draws::default(); self.labels.len() + 1];
        for sums in self.draws() {
            draws.iter_mut().zip(sums).for_each(|(draws, sum)| draws.add(sum.score()));
        }
        let observed = self.sums(self.documents.iter().copied());
        let mut all: Vec<Intervals> =
            draws.into_iter().zip(observed).map(|(draws, counts)| draws.intervals(counts)).collect();
        Some((all.pop()?, self.labels.iter().map(String::as_str).zip(all).collect()))
    }

    /// The sums of each draw. Two samples of one size draw the same documents.
    fn draws(&self) -> impl Iterator<Item = Vec<Counts>> {
        let mut rng = fastrand::Rng::with_seed(0);
        let size = self.documents.len();
        (0..RESAMPLES).map(move |_| self.sums((0..size).map(|_| self.documents[rng.usize(..size)])))
    }

    /// For each of `labels`, where `None` is all together, the 95% interval of what F1 gains from this sample to a `later` one of
    /// the same documents.
    pub fn gains(&self, later: &Self, labels: &[Option<&str>]) -> Vec<Option<[f64; 2]>> {
        let mut gains = vec![Vec::new(); labels.len()];
        for (before, after) in self.draws().zip(later.draws()).filter(|_| self.documents.len() > 1) {
            for (label, gains) in labels.iter().zip(&mut gains) {
                let [before, after] = [(self, &before), (later, &after)].map(|(sample, sums)| {
                    let place =
                        label.map_or(Some(sample.labels.len()), |label| sample.labels.get_index_of(label));
                    place.map_or_else(Score::default, |place| sums[place].score())
                });
                gains.extend(
                    (before.gold + before.predicted + after.predicted > 0).then_some(after.f1 - before.f1),
                );
            }
        }
        gains.into_iter().map(middle).collect()
    }

    /// The counts of each label in `documents`, and last those of all together.
    fn sums(&self, documents: impl Iterator<Item = u32>) -> Vec<Counts> {
        let mut times = vec![0; self.distinct.len()];
        documents.for_each(|document| times[document as usize] += 1);
        let mut sums = vec![Counts::default(); self.labels.len()];
        for (document, times) in self.distinct.iter().zip(times) {
            for &(label, Counts { gold, predicted, correct }) in document {
                sums[label] +=
                    Counts { gold: times * gold, predicted: times * predicted, correct: times * correct };
            }
        }
        let mut total = Counts::default();
        sums.iter().for_each(|&sum| total += sum);
        sums.push(total);
        sums
    }
}

impl Draws {
    fn add(&mut self, Score { precision, recall, f1, gold, predicted, .. }: Score) {
        let ratios = [(precision, predicted), (recall, gold), (f1, gold + predicted)];
        for (values, (ratio, divisor)) in self.0.iter_mut().zip(ratios) {
            // A draw that lacks the label says nothing about it.
            values.extend((divisor > 0).then_some(ratio));
        }
    }

    /// The bootstrap sees that mistakes cluster in documents, but with few entities it draws only what it has
    /// seen. Wilson's interval is right for few, but takes them to be independent. So each end is the wider one.
    fn intervals(self, Counts { gold, predicted, correct }: Counts) -> Intervals {
        // F1 is no share, but it rises with the share of hits among all entities on either side.
        let f1 = wilson(correct, gold + predicted - correct).map(|share| 2.0 * share / (1.0 + share));
        let mut intervals = [wilson(correct, predicted), wilson(correct, gold), f1];
        for ([low, high], values) in intervals.iter_mut().zip(self.0) {
            if let Some([least, most]) = middle(values) {
                *low = low.min(least);
                *high = high.max(most);
            }
        }
        intervals
    }
}

/// The ends of the middle 95% of `values`.
fn middle(mut values: Vec<f64>) -> Option<[f64; 2]> {
    values.sort_by(f64::total_cmp);
    (!values.is_empty()).then(|| [0.025, 0.975].map(|share| values[(share * values.len() as f64) as usize]))
}

/// Wilson's 95% score interval of a share.
fn wilson(hits: usize, trials: usize) -> [f64; 2] {
    const Z: f64 = 1.959_964;
    if trials == 0 {
        return [0.0, 1.0];
    }
    let [hits, trials] = [hits as f64, trials as f64];
    let centre = hits + Z * Z / 2.0;
    let margin = Z * (hits * (trials - hits) / trials + Z * Z / 4.0).sqrt();
    [centre - margin, centre + margin].map(|end| (end / (trials + Z * Z)).clamp(0.0, 1.0))
}
