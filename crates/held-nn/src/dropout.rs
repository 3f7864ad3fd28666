//! Dropout whose mask is a function of its seed, so that the backward pass needs nothing stored.

use crate::kernels::vectorised;
use crate::{Matrix, Rng};

/// One random mask.
#[derive(Clone, Copy)]
pub struct Dropout {
    rate: f32,
    seed: u32,
}

impl Dropout {
    /// A mask that zeroes a share `rate` of the values, and scales the others to keep the mean.
    pub fn new(rate: f32, rng: &mut Rng) -> Self {
        Self { rate, seed: rng.u32(..) }
    }

    /// Masks activations going forward, or their gradients going back.
    pub fn apply(self, matrix: &mut Matrix) {
        let threshold = (f64::from(self.rate) * f64::from(u32::MAX)) as u32;
        let scale = 1.0 / (1.0 - self.rate);
        let values = matrix.values_mut();
        vectorised(
            #[inline(always)]
            || {
                let mut counter = self.seed;
                for value in values {
                    *value *= if scramble(counter) < threshold { 0.0 } else { scale };
                    counter = counter.wrapping_add(1);
                }
            },
        );
    }
}

/// MurmurHash3's finishing step.
#[inline(always)]
fn scramble(x: u32) -> u32 {
    let x = (x ^ (x >> 16)).wrapping_mul(0x85eb_ca6b);
    let x = (x ^ (x >> 13)).wrapping_mul(0xc2b2_ae35);
    x ^ (x >> 16)
}
