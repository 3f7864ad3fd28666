//! Losses against imbalance, on each token's class probabilities.
//!
//! A token's gold is a run of classes: one, or a subtree for a partial label, which then counts as one class.

use std::ops::Range;

/// Keeps logarithms and the Dice slope finite.
const LEAST: f64 = 1e-9;

/// Cui et al.'s weight `(1 - β) / (1 - βⁿ)` for a class seen `n` times, rescaled to a mean of 1. A class
/// that was never seen counts as seen once for its own weight, and stays out of the mean.
pub fn class_balanced_weights(counts: &[usize], beta: f64) -> Vec<f64> {
    let weight = |&count: &usize| (1.0 - beta) / (1.0 - beta.powf(count.max(1) as f64));
    let seen: Vec<f64> = counts.iter().filter(|&&count| count > 0).map(weight).collect();
    let mean = seen.iter().sum::<f64>() / seen.len() as f64;
    counts.iter().map(|count| weight(count) / mean).collect()
}

/// `Σ -weight × ln p(gold)`. Replaces the `[tokens, classes]` probabilities by their gradient.
pub fn class_balanced(probabilities: &mut [f64], gold: &[Range<usize>], weights: &[f64]) -> f64 {
    let token_loss = |(row, gold): (&mut [f64], &Range<usize>)| {
        let mass = row[gold.clone()].iter().sum::<f64>() + f64::MIN_POSITIVE.sqrt();
        let weight = weights[gold.clone()].iter().sum::<f64>() / gold.len() as f64;
        row.fill(0.0);
        row[gold.clone()].fill(-weight / mass);
        -weight * mass.ln()
    };
    probabilities.chunks_exact_mut(weights.len()).zip(gold).map(token_loss).sum()
}

/// Li et al.'s self-adjusting Dice loss, `1 - (2 q y + s) / (q + y + s)` with `q = p (1 - p)^α`, where `y` is 1
/// for the gold class and 0 for each other.
#[derive(Clone, Copy, Debug)]
pub struct Dice {
    /// `α`: how much less an example counts once it is easy.
    pub alpha: f64,
    /// `s`
    pub smoothing: f64,
    /// The weight of cross-entropy beside it. Dice is bounded and its slope vanishes with the probability, so
    /// on its own a network that starts from nothing settles on "outside" for good.
    pub entropy: f64,
}

impl Dice {
    /// One class's loss, and its slope.
    fn term(self, p: f64, y: f64) -> (f64, f64) {
        let rest = (1.0 - p).max(LEAST);
        let damping = if self.alpha == 0.0 { 1.0 } else { rest.powf(self.alpha) };
        let (q, d_q) = (p * damping, damping * (1.0 - self.alpha * p / rest));
        let (above, below) = (2.0 * q * y + self.smoothing, q + y + self.smoothing);
        (1.0 - above / below, d_q * (above - 2.0 * y * below) / (below * below))
    }

    /// The sum over tokens and classes. Replaces the `[tokens, classes]` probabilities by their gradient.
    pub fn loss(self, probabilities: &mut [f64], gold: &[Range<usize>]) -> f64 {
        let mut total = 0.0;
        for (row, gold) in probabilities.chunks_exact_mut(probabilities.len() / gold.len()).zip(gold) {
            let mass = row[gold.clone()].iter().sum::<f64>() + f64::MIN_POSITIVE.sqrt();
            let (loss, d_gold) = self.term(mass, 1.0);
            total += loss - self.entropy * mass.ln();
            for (class, p) in row.iter_mut().enumerate() {
                let (loss, slope) = match gold.contains(&class) {
                    true => (0.0, d_gold - self.entropy / mass),
                    false => self.term(*p, 0.0),
                };
                (total, *p) = (total + loss, slope);
            }
        }
        total
    }
}
