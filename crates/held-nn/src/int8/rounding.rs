//! From floats to small whole numbers.

use std::sync::LazyLock;

use crate::Rng;
use crate::kernels::{ROUNDER, magnitude};

/// The most numbers that [`Rounding::noise`] gives at once.
pub(super) const RUN: usize = 1024;
const OFFSET_BITS: u32 = 10;

#[derive(Clone, Copy)]
pub(super) enum Rounding {
    Nearest,
    /// Up or down by chance, so that the mean is kept. A gradient has a few large values and many small ones, which
    /// would otherwise all become zero. That cost 3 dev F1 after two epochs.
    Random,
}

impl Rounding {
    /// What to add before rounding to the nearest. It follows from `seed` alone, so training repeats exactly.
    #[inline(always)]
    pub fn noise(self, seed: u32) -> &'static [f32; RUN] {
        static ZEROS: [f32; RUN] = [0.0; RUN];
        static NOISE: LazyLock<Vec<f32>> = LazyLock::new(|| {
            // Evenly spread, and just short of a half, so that the largest number stays in range.
            let count = RUN + (1 << OFFSET_BITS);
            let mut noise =
                Vec::from_iter((0..count).map(|at| 0.998 * (at as f32 / (count - 1) as f32 - 0.5)));
            Rng::with_seed(0).shuffle(&mut noise);
            noise
        });
        let offset = seed.wrapping_mul(0x9e37_79b1) >> (32 - OFFSET_BITS);
        match self {
            Self::Nearest => &ZEROS,
            Self::Random => NOISE[offset as usize..].first_chunk().unwrap_or(&ZEROS),
        }
    }
}

/// The size of one whole number, for values up to `magnitude`. NaN passes through, so that divergence is seen.
#[inline(always)]
pub(super) fn step(magnitude: f32, largest: f32) -> f32 {
    const LEAST: f32 = 1e-15;
    if magnitude < LEAST { LEAST / largest } else { magnitude / largest }
}

/// Writes `row` as whole numbers up to `largest` in two's complement, and returns their step.
#[inline(always)]
pub(crate) fn round_row(row: &[f32], largest: f32, bytes: &mut [u8]) -> f32 {
    let step = step(magnitude(row), largest);
    let scale = 1.0 / step;
    for (byte, value) in bytes.iter_mut().zip(row) {
        *byte = rounded(value * scale) as u8;
    }
    step
}

/// The nearest whole number, for values far below 2^22.
#[inline(always)]
pub(super) fn rounded(value: f32) -> i32 {
    ((value + ROUNDER).to_bits() as i32).wrapping_sub(ROUNDER.to_bits() as i32)
}
