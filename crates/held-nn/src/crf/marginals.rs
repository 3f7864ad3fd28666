//! Each token's class probabilities, and gradients through them.

use super::sums::multiply;
use super::{Crf, Lattice, add_scaled};
use crate::Gradients;

impl Lattice {
    /// `[tokens, kinds]`: the probability that a token lies outside, or in an entity with each label.
    pub fn kind_probabilities(&self) -> Vec<f64> {
        let kinds = self.labels + 1;
        let mut probabilities = Vec::with_capacity(self.length * kinds);
        for token in 0..self.length {
            let (closed, after_closed) =
                (self.at(&self.closed, token + 1), self.at(&self.after_closed, token));
            let (open, after_open) = (self.at(&self.open, token + 1), self.at(&self.after_open, token));
            probabilities.extend(
                (0..kinds).map(|kind| closed[kind] * after_closed[kind] + open[kind] * after_open[kind]),
            );
        }
        probabilities
    }

    /// `[tokens, 2 × labels + 1]`: the probability of O, of B with each label, and of I with each label.
    pub fn bio_probabilities(&self) -> Vec<f64> {
        let mut probabilities = Vec::with_capacity(self.length * (2 * self.labels + 1));
        for token in 0..self.length {
            let begins = self.at(&self.entering, token).iter().zip(self.at(&self.beginning, token));
            // Nothing is open before the first token.
            let goes_on = self.at(&self.open, token).iter().zip(self.at(&self.after_open, token.max(1) - 1));
            probabilities.extend(begins.chain(goes_on.skip(1)).map(|(before, after)| before * after));
        }
        probabilities
    }
}

impl Crf {
    /// Carries a gradient of [`Lattice::bio_probabilities`] back to the emissions and the transitions.
    ///
    /// Let G be the sum of that gradient along a path. A weight's gradient is then its count's covariance
    /// with G, which a second forward and backward pass finds: it carries each sum weighted by G so far.
    pub fn backward(
        &self,
        lattice: &Lattice,
        d_bio: &[f64],
        d_emissions: &mut [f32],
        gradients: &mut Gradients,
    ) {
        let (labels, kinds, length, stride) = (self.labels, self.labels + 1, lattice.length, lattice.stride);
        // Centring each token's gradient makes the mean of G zero, so covariances are plain expectations.
        let (mut centred, bio) = (d_bio.to_vec(), 2 * labels + 1);
        for (row, probabilities) in
            centred.chunks_exact_mut(bio).zip(lattice.bio_probabilities().chunks_exact(bio))
        {
            let mean: f64 = row.iter().zip(probabilities).map(|(d, p)| d * p).sum();
            row.iter_mut().for_each(|d| *d -= mean);
        }

        // `entering` and `open` include the share of G of the token that they lead into.
        let [mut closed, mut open, mut entering] = [(); 3].map(|()| vec![0.0; (length + 1) * stride]);
        for (token, shares) in centred.chunks_exact(bio).enumerate() {
            let (here, next) = (token * stride, (token + 1) * stride);
            multiply(&closed[here..][..kinds], &lattice.blocks[0], &mut entering[here..][..kinds]);
            let (outside, [begin, inside, end, single]) = lattice.emitted(token);
            entering[here] += shares[0] * lattice.entering[here];
            closed[next] = entering[here] * outside;
            for label in 0..labels {
                let (here, next) = (here + label + 1, next + label + 1);
                entering[here] += shares[1 + label] * lattice.entering[here];
                open[here] += shares[kinds + label] * lattice.open[here];
                closed[next] = entering[here] * single[label] + open[here] * end[label];
                open[next] = entering[here] * begin[label] + open[here] * inside[label];
            }
        }

        let [mut beginning, mut after_closed, mut after_open] = [(); 3].map(|()| vec![0.0; kinds]);
        let mut expected = vec![0.0; kinds * kinds];
        for (token, shares) in centred.chunks_exact(bio).enumerate().rev() {
            let (here, next) = (token * stride, (token + 1) * stride);
            for (from, row) in expected.chunks_exact_mut(kinds).enumerate() {
                add_scaled(row, closed[next + from], lattice.at(&lattice.beginning, token + 1));
                add_scaled(row, lattice.closed[next + from], &beginning);
            }
            multiply(&beginning, &lattice.blocks[1], &mut after_closed);
            let (outside, [begin, inside, end, single]) = lattice.emitted(token);
            let d_row = &mut d_emissions[token * self.tags()..][..self.tags()];
            // Each factor is a plain sum and its weighted twin.
            let weighted = |before: [f64; 2], emit: f64, after: [f64; 2]| {
                (emit * (before[1] * after[0] + before[0] * after[1])) as f32
            };
            d_row[0] = weighted(
                [lattice.entering[here], entering[here]],
                outside,
                [lattice.after_closed[here], after_closed[0]],
            );
            beginning[0] = outside * after_closed[0] + shares[0] * lattice.beginning[here];
            for label in 0..labels {
                let (kind, at) = (label + 1, here + label + 1);
                let (enters, goes_on) = ([lattice.entering[at], entering[at]], [lattice.open[at], open[at]]);
                let (closes, stays) = (
                    [lattice.after_closed[at], after_closed[kind]],
                    [lattice.after_open[at], after_open[kind]],
                );
                d_row[kind] = weighted(enters, begin[label], stays);
                d_row[kind + labels] = weighted(goes_on, inside[label], stays);
                d_row[kind + 2 * labels] = weighted(goes_on, end[label], closes);
                d_row[kind + 3 * labels] = weighted(enters, single[label], closes);
                let onward = |closing: f64, staying: f64, share: f64| {
                    closing * (closes[1] + share * closes[0]) + staying * (stays[1] + share * stays[0])
                };
                beginning[kind] = onward(single[label], begin[label], shares[kind]);
                after_open[kind] = onward(end[label], inside[label], shares[kinds + label]);
            }
        }
        add_scaled(&mut expected[..kinds], 1.0, &beginning);
        let d_transitions = gradients.of(self.transitions).values_mut();
        for ((d, expected), step) in d_transitions.iter_mut().zip(expected).zip(&lattice.steps) {
            *d += (expected * step) as f32;
        }
    }
}
