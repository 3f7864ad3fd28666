//! Element-wise mathematics, written so that the compiler vectorises it.
//!
//! The functions are plain loops without branches. Inside [`vectorised`] they are compiled once for each
//! instruction set, and the best is chosen at run time. None uses fused multiply-add or reorders a sum, so
//! every instruction set gives the same bits.

use fearless_simd::dispatch;

use crate::instructions::level;

const LANES: usize = 16;
/// The fraction for `tanh` reaches 1 just past here.
const TANH_LIMIT: f32 = 5.19;
/// Adding 1.5 × 2^23 rounds to a whole number, and leaves that number in the low bits.
pub(crate) const ROUNDER: f32 = 12_582_912.0;

/// Runs `work` with this CPU's widest vectors. Only what is inlined into it gains, so mark the closure
/// and the functions that it calls `#[inline(always)]`.
#[inline(always)]
pub fn vectorised<R>(work: impl FnOnce() -> R) -> R {
    dispatch!(level(), _ => work())
}

/// `tanh(x / stretch) / shrink`, by a minimax fraction of degrees 5 and 4. The factors fold into its constants.
#[inline(always)]
fn scaled_tanh(x: f32, stretch: f32, shrink: f32) -> f32 {
    let x = x.clamp(-TANH_LIMIT * stretch, TANH_LIMIT * stretch);
    let (square, second, factor) = (x * x, stretch * stretch, stretch * shrink);
    let (a, b) = (157.151_78 * second, 1_547.236_8 * second * second);
    let (c, d, e) =
        (19.447_73 * factor, 672.251_34 * factor * second, 1_547.360_2 * factor * second * second);
    x * ((square + a) * square + b) / ((square * c + d) * square + e)
}

/// The hyperbolic tangent, within 1e-4.
#[inline(always)]
pub fn tanh(x: f32) -> f32 {
    scaled_tanh(x, 1.0, 1.0)
}

/// The logistic function.
#[inline(always)]
pub fn sigmoid(x: f32) -> f32 {
    0.5 + scaled_tanh(x, 2.0, 2.0)
}

/// The normal distribution function Φ, within 2e-6: formula 7.1.28 of Abramowitz and Stegun.
#[inline(always)]
pub fn normal_share(x: f32) -> f32 {
    let z = x.abs() * std::f32::consts::FRAC_1_SQRT_2;
    let high = 0.000_152_014_3 + z * (0.000_276_567_2 + z * 0.000_043_063_8);
    let root = 1.0 + z * (0.070_523_08 + z * (0.042_282_01 + z * (0.009_270_527 + z * high)));
    let fourth = (root * root) * (root * root);
    let tail = 0.5 / ((fourth * fourth) * (fourth * fourth));
    if x < 0.0 { tail } else { 1.0 - tail }
}

/// The lowest argument that [`exp`] tells apart. Nothing is ever quite impossible, and nothing underflows.
pub const EXP_FLOOR: f32 = -60.0;

/// The coefficients of `e^x` around 0, the highest first.
pub(crate) const EXP_SERIES: [f32; 7] = [1.0 / 720.0, 1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0];

/// `e^x` for `x` up to 80, with a relative error under 1e-5.
#[inline(always)]
pub fn exp(x: f32) -> f32 {
    let x = x.clamp(EXP_FLOOR, 80.0);
    let rounded = x * std::f32::consts::LOG2_E + ROUNDER;
    let rest = x - (rounded - ROUNDER) * std::f32::consts::LN_2;
    let mut series = EXP_SERIES[0];
    for coefficient in &EXP_SERIES[1..] {
        series = series * rest + coefficient;
    }
    series * f32::from_bits(rounded.to_bits().wrapping_add(127) << 23)
}

/// Combines `LANES` partial results pairwise, as vector registers do.
#[inline(always)]
fn reduce(lanes: [f32; LANES], combine: impl Fn(f32, f32) -> f32) -> f32 {
    // If the compiler sees through to this tree, it cuts the loop before it into pieces of odd widths.
    let mut lanes = std::hint::black_box(lanes);
    for half in [8, 4, 2, 1] {
        for lane in 0..half {
            lanes[lane] = combine(lanes[lane], lanes[lane + half]);
        }
    }
    lanes[0]
}

#[inline(always)]
fn fold(values: &[f32], start: f32, combine: impl Fn(f32, f32) -> f32 + Copy) -> f32 {
    let (chunks, rest) = values.as_chunks::<LANES>();
    let mut lanes = [start; LANES];
    for chunk in chunks {
        for lane in 0..LANES {
            lanes[lane] = combine(lanes[lane], chunk[lane]);
        }
    }
    rest.iter().copied().fold(reduce(lanes, combine), combine)
}

/// `Σ values`
#[inline(always)]
pub fn sum(values: &[f32]) -> f32 {
    fold(values, 0.0, |a, b| a + b)
}

/// The largest of `values`.
#[inline(always)]
pub fn max(values: &[f32]) -> f32 {
    fold(values, f32::NEG_INFINITY, |a, b| if a > b { a } else { b })
}

/// `Σ a × b`
#[inline(always)]
pub fn dot(a: &[f32], b: &[f32]) -> f32 {
    let ((a_chunks, a_rest), (b_chunks, b_rest)) =
        (a.as_chunks::<LANES>(), b[..a.len()].as_chunks::<LANES>());
    let mut lanes = [0.0; LANES];
    for (a, b) in a_chunks.iter().zip(b_chunks) {
        for lane in 0..LANES {
            lanes[lane] += a[lane] * b[lane];
        }
    }
    a_rest.iter().zip(b_rest).fold(reduce(lanes, |a, b| a + b), |sum, (a, b)| sum + a * b)
}

/// Gives `row` mean 0 and variance 1, and returns the factor that it was scaled by.
#[inline(always)]
pub(crate) fn standardise(row: &mut [f32], epsilon: f32) -> f32 {
    let mean = sum(row) / row.len() as f32;
    for value in row.iter_mut() {
        *value -= mean;
    }
    let scale = 1.0 / (dot(row, row) / row.len() as f32 + epsilon).sqrt();
    for value in row {
        *value *= scale;
    }
    scale
}

/// With z the standardised row:  d = scale × (d - mean(d) - z mean(d z))
#[inline(always)]
pub(crate) fn standardise_backward(z: &[f32], scale: f32, d: &mut [f32]) {
    let (mean, slope) = (sum(d) / z.len() as f32, dot(d, z) / z.len() as f32);
    for (d, z) in d.iter_mut().zip(z) {
        *d = scale * (*d - mean - z * slope);
    }
}

/// The largest of the absolute `values`.
#[inline(always)]
pub(crate) fn magnitude(values: &[f32]) -> f32 {
    // Such floats sort as their bits do, with NaN on top, and the compiler may reorder a maximum of whole numbers.
    let mut top = 0;
    for value in values {
        top = value.abs().to_bits().max(top);
    }
    f32::from_bits(top)
}

/// How many rows are worth a [`fetch`] together.
pub(crate) const FETCHED_ROWS: usize = 32;

/// Asks for each cache line of some rows. Waiting for many at once is far quicker than one by one.
#[inline(always)]
pub(crate) fn fetch<'a, T: Copy + 'a>(rows: impl Iterator<Item = &'a [T]>) {
    for row in rows {
        let mut at = 0;
        while let Some(value) = row.get(at) {
            prefetch(value);
            at += 64 / size_of::<T>();
        }
        // A row need not start where a line does.
        row.last().into_iter().for_each(prefetch);
    }
}

/// Asks for the cache line of `value`, without waiting for it.
#[inline(always)]
pub fn prefetch<T: Copy>(value: &T) {
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        fearless_simd::kernel!(
            #[inline(always)]
            fn hint(_simd: Sse2, address: *const i8) {
                _mm_prefetch::<_MM_HINT_T0>(address);
            }
        );
        if let Some(simd) = fearless_simd::Level::baseline().as_sse2() {
            return hint(simd, std::ptr::from_ref(value).cast());
        }
    }
    // Elsewhere a read has to do, though it holds up what follows sooner.
    std::hint::black_box(*value);
}

/// `target += scale × source`
#[inline(always)]
pub fn add_scaled(target: &mut [f32], scale: f32, source: &[f32]) {
    debug_assert_eq!(target.len(), source.len());
    for (target, source) in target.iter_mut().zip(source) {
        *target += scale * source;
    }
}

/// `target += source`, vectorised wherever it is called.
pub fn add(target: &mut [f32], source: &[f32]) {
    vectorised(
        #[inline(always)]
        || add_scaled(target, 1.0, source),
    );
}
