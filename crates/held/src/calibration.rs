//! Turns the network's confidence into a probability of being right, as dev data shows it.

use held_core::Entity;
use held_nn::softmax::softmax;
use serde::{Deserialize, Serialize};

use crate::labels::Labels;
use crate::network::Found;

/// The weights for [`evidence`] under which a span keeps its own probability.
const UNCHANGED: [f64; 2] = [1.0, 0.0];
/// The same for a row.
pub(crate) const UNCHANGED_ROWS: RowEvidence = [1.0, 0.0, 0.0, 0.0];
/// The pull towards "unchanged", worth a few examples. It keeps a tiny dev set from yielding 0 or 1.
const PRIOR: f64 = 1.0;

/// Platt scaling for spans, and a temperature for roles, which leaves their order and their sums intact.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Calibration {
    outer: [f64; 2],
    inner: [f64; 2],
    role_sharpness: f32,
    /// These are the weights of a [`RowEvidence`].
    rows: RowEvidence,
}

/// What speaks for a document's whole row: its log-odds if all people were independent, the logarithm of one more than their
/// number, whether there is nobody, and a constant.
pub(crate) type RowEvidence = [f64; 4];

impl Default for Calibration {
    fn default() -> Self {
        Self { outer: UNCHANGED, inner: UNCHANGED, role_sharpness: 1.0, rows: UNCHANGED_ROWS }
    }
}

/// The span's log-odds, and a constant.
fn evidence(found: &Found) -> [f64; 2] {
    let probability = f64::from(found.probability).clamp(1e-5, 1.0 - 1e-5);
    [(probability / (1.0 - probability)).ln(), 1.0]
}

fn logistic<const N: usize>(weights: &[f64; N], evidence: &[f64; N]) -> f64 {
    1.0 / (1.0 + (-weights.iter().zip(evidence).map(|(weight, value)| weight * value).sum::<f64>()).exp())
}

fn role_probabilities(found: &Found, sharpness: f32) -> Vec<f32> {
    let mut scores: Vec<f32> = found.role_scores.iter().map(|score| score * sharpness).collect();
    scores.resize(scores.len().max(1), 0.0);
    softmax(&mut scores);
    scores
}

impl Calibration {
    /// Fits to predictions, each with the gold entity on its span and under its root if there is one.
    pub fn fit(labels: &Labels, outcomes: &[(&Found, Option<&Entity>)]) -> Self {
        let spans = |inner: bool| {
            let chosen = outcomes.iter().filter(|(found, _)| (found.span.depth > 0) == inner);
            fit_logistic(
                UNCHANGED,
                &chosen.map(|(found, gold)| (evidence(found), gold.is_some())).collect::<Vec<_>>(),
            )
        };
        let role_loss = |sharpness: f32| {
            let surprise = |&(found, gold): &(&Found, Option<&Entity>)| {
                let gold = gold?;
                let classes = labels.under(found.span.root);
                let probabilities = role_probabilities(found, sharpness).into_iter().zip(classes);
                let mass: f32 = probabilities.filter(|(_, class)| class.fits(gold)).map(|(p, _)| p).sum();
                Some(-f64::from(mass.max(1e-4)).ln())
            };
            outcomes.iter().filter_map(surprise).sum::<f64>() + PRIOR * f64::from(sharpness.ln().powi(2))
        };
        let candidates =
            (-40..=15).map(|step| 1.05f32.powi(step)).map(|sharpness| (role_loss(sharpness), sharpness));
        let role_sharpness =
            candidates.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(1.0, |(_, sharpness)| sharpness);
        Self { outer: spans(false), inner: spans(true), role_sharpness, rows: UNCHANGED_ROWS }
    }

    /// Fits to rows, each with whether it is wholly right.
    pub fn fit_rows(&mut self, outcomes: &[(RowEvidence, bool)]) {
        self.rows = fit_logistic(UNCHANGED_ROWS, outcomes);
    }

    /// The probability that a row is right, with nobody missing.
    pub fn row(&self, evidence: &RowEvidence) -> f32 {
        logistic(&self.rows, evidence) as f32
    }

    /// The probability that the span and its root label are right.
    pub fn span(&self, found: &Found) -> f32 {
        logistic(if found.span.depth == 0 { &self.outer } else { &self.inner }, &evidence(found)) as f32
    }

    /// The probability of each of the root's classes, given that the span is right.
    pub fn roles(&self, found: &Found) -> Vec<f32> {
        role_probabilities(found, self.role_sharpness)
    }
}

/// Logistic regression, one weight at a time. Each step divides by the largest curvature that the loss
/// can have (p(1 - p) ≤ 1/4), so it cannot overshoot.
fn fit_logistic<const N: usize>(prior: [f64; N], examples: &[([f64; N], bool)]) -> [f64; N] {
    let mut weights = prior;
    for index in (0..N).cycle().take(500 * N) {
        let mut slope = PRIOR * (weights[index] - prior[index]);
        let mut curvature = PRIOR;
        for (evidence, right) in examples {
            slope += (logistic(&weights, evidence) - f64::from(*right)) * evidence[index];
            curvature += 0.25 * evidence[index] * evidence[index];
        }
        weights[index] -= slope / curvature;
    }
    weights
}

#[cfg(test)]
mod tests {
    use held_nn::Rng;

    use super::*;

    #[test]
    fn the_fit_recovers_the_weights_that_made_the_data() {
        let (truth, mut rng) = ([0.5, -0.8], Rng::with_seed(0));
        let example = |_| {
            let evidence = [8.0 * rng.f64() - 1.0, 1.0];
            (evidence, rng.f64() < logistic(&truth, &evidence))
        };
        let fitted = fit_logistic(UNCHANGED, &(0..8000).map(example).collect::<Vec<_>>());
        assert!(fitted.iter().zip(truth).all(|(fitted, truth)| (fitted - truth).abs() < 0.1), "{fitted:?}");
    }
}
