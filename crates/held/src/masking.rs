//! What redaction achieves on dev at each threshold, and which threshold serves a wanted recall.

use std::collections::BTreeMap;

use held_redact::Tally;
use serde::{Deserialize, Serialize};

/// A word is masked from one of these probabilities on. The first is the default of a model that has measured nothing.
pub(crate) const THRESHOLDS: [f32; 15] =
    [0.15, 0.12, 0.1, 0.08, 0.06, 0.045, 0.03, 0.02, 0.014, 0.01, 0.007, 0.005, 0.003, 0.002, 0.001];
const MOST_CAUTIOUS: f32 = THRESHOLDS[THRESHOLDS.len() - 1];
/// The default goes down as far as this, while that costs no more than the next share of precision. Going further would be
/// cheap only on text that is just like the dev data.
const LOWEST_DEFAULT: f32 = 0.02;
const CHEAP: f64 = 0.01;
/// It takes so many dev entities to see that.
const ENOUGH: usize = 100;
/// A recall can be told if dev has enough entities for this many to be missed at it.
const MISSES: f64 = 5.0;

/// Its fields are part of the model format. It is empty if there was no dev data.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Masking {
    /// The number of dev entities under each root label.
    pub entities: BTreeMap<String, usize>,
    /// The most cautious is last.
    pub points: Vec<Point>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Point {
    pub threshold: f32,
    pub all: Tally,
    pub roots: BTreeMap<String, Tally>,
}

/// The threshold for a wanted recall, and what to tell the user.
pub(crate) struct Choice {
    pub threshold: f32,
    /// It is an error if the recall cannot be promised.
    pub outlook: Result<String, String>,
}

impl Point {
    /// For these `roots`, or for all if there are none.
    fn tally(&self, roots: &[String]) -> Tally {
        let mut sum = if roots.is_empty() { self.all } else { Tally::default() };
        roots.iter().filter_map(|root| self.roots.get(root)).for_each(|&tally| sum += tally);
        sum
    }
}

fn figures(tally: Tally) -> String {
    format!("a recall of {:.1}% at a precision of {:.1}%", 100.0 * tally.recall(), 100.0 * tally.precision())
}

impl Masking {
    /// The point that serves if no recall is asked for.
    pub fn default_point(&self) -> Option<&Point> {
        let first = self.points.first()?;
        let is_measured = self.entities.values().sum::<usize>() >= ENOUGH;
        let is_cheap = |point: &&Point| {
            point.threshold >= LOWEST_DEFAULT && point.all.precision() >= first.all.precision() - CHEAP
        };
        self.points.iter().filter(|_| is_measured).take_while(is_cheap).last().or(Some(first))
    }

    /// No higher than the `default`. Only these `labels` are masked, unless there are none.
    pub fn choose(&self, recall: f64, labels: &[String], default: f32) -> Choice {
        let cautious = |cause: String| Choice { threshold: MOST_CAUTIOUS.min(default), outlook: Err(cause) };
        let Some(last) = self.points.last() else {
            return cautious(
                "this model has measured no recall, so it masks at its most cautious and cannot say what that gives; \
                 `held train DATA --init MODEL --set epochs=0` measures it for a fast or accurate model"
                    .into(),
            );
        };
        if let Some(label) = labels.iter().find(|&label| !self.entities.contains_key(label)) {
            return cautious(format!(
                "the recall of {label} alone was not measured, so it is masked at the most cautious; on dev, all labels then have {}",
                figures(last.all)
            ));
        }
        let counts = self.entities.iter().filter(|(root, _)| labels.is_empty() || labels.contains(root));
        let count: usize = counts.map(|(_, count)| count).sum();
        let fallback =
            format!("so it masks at its most cautious, which on dev gives {}", figures(last.tally(labels)));
        let wanted = format!("a recall of {}%", (1e4 * recall).round() / 100.0);
        match self
            .points
            .iter()
            .find(|point| point.threshold <= default && point.tally(labels).recall() >= recall)
        {
            None => cautious(format!("this model cannot reach {wanted}, {fallback}")),
            Some(_) if count as f64 * (1.0 - recall) < MISSES - 1e-6 => cautious(format!(
                "the model's dev data, with {count} entities, is too small to tell {wanted}, {fallback}"
            )),
            Some(point) => Choice {
                threshold: point.threshold,
                outlook: Ok(format!(
                    "Masking from a probability of {}: expect {}, as on dev.",
                    point.threshold,
                    figures(point.tally(labels))
                )),
            },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each point has the words that were hidden, and those of 1000 needed ones.
    fn masking(entities: usize, points: &[(u64, u64)]) -> Masking {
        let point = |(&threshold, &(hidden, right))| {
            let all = Tally { needed: 1000, hidden, right };
            Point { threshold, all, roots: [("P".into(), Tally { right: right - 50, ..all })].into() }
        };
        Masking {
            entities: [("P".into(), entities)].into(),
            points: THRESHOLDS.iter().zip(points).map(point).collect(),
        }
    }

    #[test]
    fn the_threshold_is_the_highest_that_reaches_the_recall_and_else_the_most_cautious() {
        let points = [(1000, 850), (1100, 905), (1400, 960)];
        let chosen = |entities, recall, only: &[&str]| {
            let choice = masking(entities, &points).choose(
                recall,
                &Vec::from_iter(only.iter().map(|&label| label.into())),
                0.15,
            );
            (choice.threshold, choice.outlook.is_ok())
        };
        assert_eq!(
            [0.5, 0.9, 0.95].map(|recall| chosen(100, recall, &[])),
            [(0.15, true), (0.12, true), (0.1, true)]
        );
        assert_eq!(chosen(100, 0.9, &["P"]), (0.1, true));
        assert_eq!(
            [chosen(1000, 0.97, &[]), chosen(99, 0.95, &[]), chosen(100, 0.5, &["ROLE"])],
            [(MOST_CAUTIOUS, false); 3]
        );
        assert!(Masking::default().choose(0.5, &[], 0.12).outlook.is_err());
    }

    #[test]
    fn the_default_goes_down_only_while_that_is_cheap() {
        let points = [(900, 900), (925, 920), (1000, 940), (950, 950)];
        assert_eq!(
            [100, 99].map(|entities| masking(entities, &points).default_point().unwrap().threshold),
            [0.12, 0.15]
        );
    }
}
