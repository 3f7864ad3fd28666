//! Softmax, and its loss against a set of acceptable classes.

use crate::kernels::{exp, max, sum};

/// Turns scores into probabilities, in place.
#[inline(always)]
pub fn softmax(scores: &mut [f32]) {
    let top = max(scores);
    for score in scores.iter_mut() {
        *score = exp(*score - top);
    }
    let scale = 1.0 / sum(scores);
    for score in scores {
        *score *= scale;
    }
}

/// Returns `-ln Σ p(class)` over the classes that are `acceptable`, and replaces `scores` by its gradient.
/// With one acceptable class this is cross-entropy.
pub fn set_loss(scores: &mut [f32], acceptable: impl Fn(usize) -> bool) -> f32 {
    softmax(scores);
    let mass: f32 = scores.iter().enumerate().filter(|&(class, _)| acceptable(class)).map(|(_, p)| p).sum();
    for (class, probability) in scores.iter_mut().enumerate() {
        if acceptable(class) {
            *probability -= *probability / mass;
        }
    }
    -mass.ln()
}
