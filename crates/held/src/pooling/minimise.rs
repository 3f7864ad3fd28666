//! L-BFGS (Nocedal 1980). The regressions here are small and convex, so they need no rate and no random order.

use std::collections::VecDeque;

/// The number of steps that are remembered.
const MEMORY: usize = 6;
const MOST_STEPS: usize = 150;
/// It stops once a step gains less than this share of the loss.
const TOLERANCE: f64 = 1e-5;

fn dot(a: &[f32], b: &[f32]) -> f64 {
    a.iter().zip(b).map(|(a, b)| f64::from(a * b)).sum()
}

fn add_scaled(sum: &mut [f32], scale: f64, values: &[f32]) {
    sum.iter_mut().zip(values).for_each(|(sum, value)| *sum += scale as f32 * value);
}

/// A change of the weights, and that of the gradient which followed.
struct Step {
    moved: Vec<f32>,
    turned: Vec<f32>,
}

/// The gradient times the estimated inverse Hessian.
fn direction(gradient: &[f32], steps: &VecDeque<Step>) -> Vec<f32> {
    let mut direction = gradient.to_vec();
    let curvatures = Vec::from_iter(steps.iter().map(|step| dot(&step.moved, &step.turned)));
    let mut shares = vec![0.0; steps.len()];
    for (at, step) in steps.iter().enumerate().rev() {
        shares[at] = dot(&step.moved, &direction) / curvatures[at];
        add_scaled(&mut direction, -shares[at], &step.turned);
    }
    let scale = match steps.back() {
        Some(last) => curvatures[steps.len() - 1] / dot(&last.turned, &last.turned),
        None => 1.0 / dot(gradient, gradient).sqrt().max(1.0),
    };
    direction.iter_mut().for_each(|value| *value *= scale as f32);
    for (at, step) in steps.iter().enumerate() {
        let share = shares[at] - dot(&step.turned, &direction) / curvatures[at];
        add_scaled(&mut direction, share, &step.moved);
    }
    direction
}

/// The weights with the least `loss` plus `pull`/2 · |weights − `prior`|². `loss` adds its gradient to its second argument.
pub(super) fn minimise(prior: &[f32], pull: f32, loss: impl Fn(&[f32], &mut [f32]) -> f64) -> Vec<f32> {
    let evaluate = |weights: &[f32]| {
        let mut gradient =
            Vec::from_iter(weights.iter().zip(prior).map(|(weight, prior)| pull * (weight - prior)));
        let penalty = dot(&gradient, &gradient) / f64::from(2.0 * pull);
        (penalty + loss(weights, &mut gradient), gradient)
    };
    let mut weights = prior.to_vec();
    let (mut value, mut gradient) = evaluate(&weights);
    let mut steps = VecDeque::new();
    for _ in 0..MOST_STEPS {
        let direction = direction(&gradient, &steps);
        let slope = dot(&direction, &gradient);
        let attempt = |length: f64| {
            let mut next = weights.clone();
            add_scaled(&mut next, -length, &direction);
            let (next_value, next_gradient) = evaluate(&next);
            (next_value < value - 1e-4 * length * slope).then_some((next, next_value, next_gradient))
        };
        let Some((next, next_value, next_gradient)) =
            (0..20).map(|halvings| 0.5f64.powi(halvings)).find_map(attempt)
        else {
            break;
        };
        let difference = |a: &[f32], b: &[f32]| Vec::from_iter(a.iter().zip(b).map(|(a, b)| a - b));
        let step = Step { moved: difference(&next, &weights), turned: difference(&next_gradient, &gradient) };
        if dot(&step.moved, &step.turned) > 0.0 {
            steps.drain(..steps.len().saturating_sub(MEMORY - 1));
            steps.push_back(step);
        }
        let gain = value - next_value;
        (weights, value, gradient) = (next, next_value, next_gradient);
        if gain < TOLERANCE * value {
            break;
        }
    }
    weights
}

/// Turns logits into the logarithms of their probabilities.
pub(super) fn log_softmax(logits: &mut [f32]) {
    let total = log_sum(logits.iter().copied());
    logits.iter_mut().for_each(|logit| *logit -= total);
}

/// ln Σ exp
pub(super) fn log_sum(logits: impl Iterator<Item = f32> + Clone) -> f32 {
    let top = logits.clone().fold(f32::MIN, f32::max);
    top + logits.map(|logit| (logit - top).exp()).sum::<f32>().ln()
}

/// Returns −ln of the probability that the class is one of those that are `right`, and replaces `logits` by its gradient.
pub(super) fn surprise(logits: &mut [f32], right: &std::ops::Range<usize>) -> f64 {
    log_softmax(logits);
    let mass = log_sum(logits[right.clone()].iter().copied());
    for (class, logit) in logits.iter_mut().enumerate() {
        *logit = logit.exp() - if right.contains(&class) { (*logit - mass).exp() } else { 0.0 };
    }
    -f64::from(mass)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_finds_the_least_of_a_narrow_bowl() {
        let steepness = [1.0, 30.0, 1000.0];
        let loss = |weights: &[f32], gradient: &mut [f32]| {
            (0..3).for_each(|at| gradient[at] += steepness[at] * (weights[at] - 2.0));
            (0..3).map(|at| f64::from(steepness[at] * (weights[at] - 2.0).powi(2) / 2.0)).sum()
        };
        for (weight, steepness) in minimise(&[-1.0; 3], 1.0, loss).into_iter().zip(steepness) {
            assert!((weight - (2.0 * steepness - 1.0) / (steepness + 1.0)).abs() < 0.01, "{weight}");
        }
    }

    #[test]
    fn the_gradient_of_the_surprise_is_that_of_finite_differences() {
        let logits = [0.3, -1.2, 2.0, 0.7];
        for right in [0..1, 1..3, 3..4] {
            let mut gradient = logits;
            surprise(&mut gradient, &right);
            for class in 0..logits.len() {
                let at = |step: f32| {
                    let mut moved = logits;
                    moved[class] += step;
                    surprise(&mut moved, &right)
                };
                assert!(((at(0.01) - at(-0.01)) / 0.02 - f64::from(gradient[class])).abs() < 1e-3);
            }
        }
    }
}
