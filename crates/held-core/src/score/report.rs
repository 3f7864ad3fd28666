//! The figures that scoring yields. All are fractions between 0 and 1.

use std::collections::BTreeMap;

use serde::Serialize;

/// How well predictions match gold data. It serialises as `held eval --json` prints it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The number of documents scored.
    pub documents: usize,
    /// Exact span and finest label, at any depth of nesting.
    #[serde(flatten)]
    pub spans: Scores,
    /// These are the scores with labels cut to each level of the tree, roots first.
    pub levels: Vec<Scores>,
    /// Outermost entities alone: the first half of GermEval's M3.
    pub outer: Score,
    /// Entities inside others alone: the second half of GermEval's M3.
    pub inner: Score,
    /// GermEval's M1: span, label and depth must match.
    pub m1: Score,
    /// GermEval's M2: M1 at the roots of the tree.
    pub m2: Score,
    /// Tokens rather than spans, on the outer level. Its macro F1 is HELD's metric.
    pub tokens: Scores,
    /// One row for each person or thing and role. A row is right if its fullest name is one of a gold row's.
    pub rows: Scores,
    /// Which mentions were put together, if the gold data has groups.
    pub groups: Option<GroupScores>,
    /// What kinds of mistake were made.
    pub errors: Mistakes,
    /// How often a span with the first label was given the second, over all spans that were found.
    pub confusion: BTreeMap<String, BTreeMap<String, usize>>,
    /// The expected calibration error of `score` in ten equal bins, if the predictions have scores.
    pub calibration_error: Option<f64>,
    /// What was repaired or left out, and what no model can find, with places.
    pub warnings: Vec<String>,
}

/// Scores for each label, with their averages.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Scores {
    /// This covers all entities.
    pub micro: Score,
    /// The plain mean over the labels that occur in gold or predictions. Its counts are the totals.
    #[serde(rename = "macro")]
    pub macro_average: Score,
    /// Each label alone.
    pub labels: BTreeMap<String, Score>,
}

/// Scores over the pairs of gold mentions that are in one group.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct GroupScores {
    /// This counts every pair.
    pub all: Score,
    /// This leaves out those that are spelled alike.
    pub unlike: Score,
}

/// Precision, recall and F1, with the counts behind them. A ratio with nothing to divide by is 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Score {
    /// `correct / predicted`
    pub precision: f64,
    /// `correct / gold`
    pub recall: f64,
    /// The harmonic mean of the two.
    pub f1: f64,
    /// How many there are to find.
    pub gold: usize,
    /// How many were proposed.
    pub predicted: usize,
    /// How many of those are right.
    pub correct: usize,
}

/// Mistakes by kind. Every gold entity that was not found is of one of the first four kinds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Mistakes {
    /// Right span and root label, wrong role.
    pub wrong_role: usize,
    /// Right span, wrong root label.
    pub wrong_label: usize,
    /// A wrong prediction overlaps the gold entity.
    pub wrong_span: usize,
    /// No wrong prediction overlaps the gold entity.
    pub missed: usize,
    /// Wrong predictions that none of the above accounts for.
    pub spurious: usize,
}
