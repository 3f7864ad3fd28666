//! The losses against imbalance: their formulas, their slopes and their edges.

use std::ops::Range;

use held_nn::losses::{Dice, class_balanced, class_balanced_weights};

const PROBABILITIES: [f64; 6] = [0.2, 0.7, 0.1, 0.5, 0.1, 0.4];
const GOLD: [Range<usize>; 2] = [1..2, 1..3];

fn assert_value_and_slopes(loss: impl Fn(&mut [f64]) -> f64, expected: f64) {
    let mut slopes = PROBABILITIES;
    assert!((loss(&mut slopes) - expected).abs() < 1e-9);
    for (at, slope) in slopes.into_iter().enumerate() {
        let mut moved = PROBABILITIES;
        moved[at] += 1e-7;
        assert!(((loss(&mut moved) - expected) / 1e-7 - slope).abs() < 1e-4, "at {at}");
    }
}

#[test]
fn class_weights_follow_the_effective_number_and_survive_an_unseen_class() {
    let weights = class_balanced_weights(&[1, 2, 0], 0.5);
    assert!(weights.iter().zip([1.2, 0.8, 1.2]).all(|(weight, expected)| (weight - expected).abs() < 1e-12));
    assert_eq!(class_balanced_weights(&[5, 500], 0.0), [1.0, 1.0]);
}

#[test]
fn class_balanced_cross_entropy() {
    assert_value_and_slopes(
        |p| class_balanced(p, &GOLD, &[0.1, 2.0, 4.0]),
        -2.0 * 0.7f64.ln() - 3.0 * 0.5f64.ln(),
    );
}

#[test]
fn dice() {
    let term =
        |p: f64, y: f64| 1.0 - (2.0 * p * (1.0 - p).sqrt() * y + 1.0) / (p * (1.0 - p).sqrt() + y + 1.0);
    let expected = term(0.2, 0.0) + term(0.7, 1.0) + term(0.1, 0.0) + term(0.5, 0.0) + term(0.5, 1.0)
        - 0.25 * (0.7f64 * 0.5).ln();
    assert_value_and_slopes(|p| Dice { alpha: 0.5, smoothing: 1.0, entropy: 0.25 }.loss(p, &GOLD), expected);
}

#[test]
fn both_stay_finite_at_certainty() {
    let certain = [1.0, 0.0, 0.0, 0.0, 1.0, 0.0];
    let (mut for_dice, mut for_balanced) = (certain, certain);
    let losses = [
        Dice { alpha: 0.1, smoothing: 1.0, entropy: 0.25 }.loss(&mut for_dice, &GOLD),
        class_balanced(&mut for_balanced, &GOLD, &[1.0; 3]),
    ];
    assert!(losses.iter().chain(&for_dice).chain(&for_balanced).all(|value| value.is_finite()));
}
