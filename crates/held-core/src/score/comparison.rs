//! Whether one model is better than another on the same documents, and what changed.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::documents::row_counts;
use super::intervals::Sample;
use super::matching::exact;
use super::tally::counts;
use super::{Report, Scores};
use crate::document::{entities, place_of};
use crate::{Document, Entity};

/// Beyond this many changes of one effect, they are only counted.
const MOST_CHANGES: usize = 1000;

/// How a later model differs from an earlier one.
#[derive(Clone, Debug, Serialize)]
pub struct Comparison {
    /// Exact span and finest label.
    pub spans: Differences,
    /// One row for each person or thing and role.
    pub rows: Differences,
    /// How many spans changed, by their effect.
    pub changed: BTreeMap<Effect, usize>,
    /// They come in the order of the documents.
    pub changes: Vec<Change>,
}

/// The differences under one measure.
#[derive(Clone, Debug, Serialize)]
pub struct Differences {
    /// This covers all labels.
    pub micro: Difference,
    /// Each label alone.
    pub labels: BTreeMap<String, Difference>,
}

/// Two F1 scores.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Difference {
    /// That of the earlier model.
    pub before: f64,
    /// That of the later one.
    pub after: f64,
    /// `after - before`
    pub difference: f64,
    /// Its 95% interval, over draws of documents that are the same for both. One document gives none.
    pub interval: Option<[f64; 2]>,
}

/// What a change did to the mistakes on its span.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Effect {
    /// There were some, and now there is none.
    Fixed,
    /// There was none, and now there are some.
    Broken,
    /// Both models are wrong, or the gold label accepts both.
    Neither,
}

/// A span that the two models label differently. An empty list is no entity.
#[derive(Clone, Debug, Serialize)]
#[allow(missing_docs)]
pub struct Change {
    pub effect: Effect,
    pub place: String,
    pub start: usize,
    pub end: usize,
    pub text: String,
    pub gold: Vec<String>,
    pub before: Vec<String>,
    pub after: Vec<String>,
}

/// Gathers a [`Comparison`], one document at a time.
#[derive(Default)]
pub struct Comparer {
    spans: [Sample; 2],
    rows: [Sample; 2],
    changed: BTreeMap<Effect, usize>,
    changes: Vec<Change>,
}

impl Comparer {
    /// Takes each model's gold document and prediction, as a [`Scorer`](super::Scorer) has left them.
    pub fn add(&mut self, pairs: [&[Document; 2]; 2]) {
        let [document, _] = pairs[0];
        if document.entities.is_none() {
            return;
        }
        let mut mistaken = [BTreeSet::new(), BTreeSet::new()];
        for (side, [gold, predicted]) in pairs.into_iter().enumerate() {
            let pairing = exact(entities(gold), entities(predicted));
            self.spans[side].add(counts(&pairing));
            self.rows[side].add(row_counts(entities(gold), entities(predicted)));
            mistaken[side]
                .extend(pairing.missed.iter().chain(&pairing.wrong).map(|item| (item.start, item.end)));
        }
        // Each span has its text, and its labels in the gold data and from each model.
        let mut spans: BTreeMap<_, (&str, [Vec<String>; 3])> = BTreeMap::new();
        for (side, own) in [document, &pairs[0][1], &pairs[1][1]].into_iter().enumerate() {
            for Entity { start, end, text, label, .. } in entities(own) {
                spans.entry((*start, *end)).or_insert_with(|| (text, Default::default())).1[side]
                    .push(label.clone());
            }
        }
        for ((start, end), (text, [gold, before, after])) in
            spans.into_iter().filter(|(_, (_, labels))| labels[1] != labels[2])
        {
            let effect = match mistaken.each_ref().map(|spans| spans.contains(&(start, end))) {
                [true, false] => Effect::Fixed,
                [false, true] => Effect::Broken,
                _ => Effect::Neither,
            };
            let count = self.changed.entry(effect).or_default();
            *count += 1;
            if *count <= MOST_CHANGES {
                let place = place_of(document, start).to_string();
                self.changes.push(Change {
                    effect,
                    place,
                    start,
                    end,
                    text: text.to_owned(),
                    gold,
                    before,
                    after,
                });
            }
        }
    }

    /// The `reports` are those of the two scorers.
    pub fn finish(mut self, reports: [&Report; 2]) -> Comparison {
        for effect in [Effect::Fixed, Effect::Broken, Effect::Neither] {
            self.changed.entry(effect).or_default();
        }
        Comparison {
            spans: differences(&self.spans, reports.map(|report| &report.spans)),
            rows: differences(&self.rows, reports.map(|report| &report.rows)),
            changed: self.changed,
            changes: self.changes,
        }
    }
}

fn differences([earlier, later]: &[Sample; 2], scores: [&Scores; 2]) -> Differences {
    let names = BTreeSet::from_iter(scores.iter().flat_map(|scores| scores.labels.keys()));
    let labels = Vec::from_iter([None].into_iter().chain(names.iter().map(|name| Some(name.as_str()))));
    let difference = |(label, interval): (&Option<&str>, _)| {
        let [before, after] = scores.map(|scores| {
            label.map_or(Some(&scores.micro), |label| scores.labels.get(label)).map_or(0.0, |score| score.f1)
        });
        Difference { before, after, difference: after - before, interval }
    };
    let mut all = labels.iter().zip(earlier.gains(later, &labels)).map(difference);
    Differences {
        micro: all.next().expect("it comes first"),
        labels: names.into_iter().cloned().zip(all).collect(),
    }
}
