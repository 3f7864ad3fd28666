//! The innermost loops of tagging, on vectors that are spelled out.
//!
//! The compiler's own vectors leave a scalar rest that takes longer than the whole of a short row. These give the same bits as
//! the functions in [`kernels`](crate::kernels).

pub(crate) use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i32x16, u32x16};

use crate::kernels::TANH_LIMIT;

pub(crate) const LANES: usize = 16;
pub(crate) type Floats<S> = f32x16<S>;

/// Evaluates `$work` with `$simd` as this CPU's widest vectors. Mark the functions that it calls `#[inline(always)]`.
macro_rules! with_vectors {
    ($simd:ident => $work:expr) => {
        fearless_simd::dispatch!($crate::instructions::level(), $simd => $work)
    };
}
pub(crate) use with_vectors;

/// The vector's worth of `values` from `at` on.
#[inline(always)]
pub(crate) fn part<T>(values: &[T], at: usize) -> &[T; LANES] {
    values[at..at + LANES].try_into().expect("it has that length")
}

#[inline(always)]
pub(crate) fn load<S: Simd>(simd: S, values: &[f32; LANES]) -> Floats<S> {
    Floats::load_array_ref(simd, values)
}

#[inline(always)]
pub(crate) fn load_whole<S: Simd>(simd: S, values: &[i32; LANES]) -> Floats<S> {
    Floats::float_from(i32x16::load_array_ref(simd, values))
}

/// Takes several vectors through each step together. One alone would leave the processor waiting for its long chain of steps.
#[inline(always)]
pub(crate) fn tanh<S: Simd, const N: usize>(mut x: [Floats<S>; N]) -> [Floats<S>; N] {
    let [a, b, c, d, e] = crate::kernels::tanh_coefficients(1.0, 1.0);
    macro_rules! each {
        ($at:ident: $step:expr) => {
            for $at in 0..N {
                $step;
            }
        };
    }
    each!(at: x[at] = x[at].max(-TANH_LIMIT).min(TANH_LIMIT));
    let (mut square, mut above, mut below) = (x, x, x);
    each!(at: square[at] = x[at] * x[at]);
    each!(at: (above[at], below[at]) = (square[at] + a, square[at] * c + d));
    each!(at: (above[at], below[at]) = (above[at] * square[at] + b, below[at] * square[at] + e));
    each!(at: x[at] = x[at] * above[at] / below[at]);
    x
}

#[inline(always)]
pub(crate) fn magnitude<S: Simd>(simd: S, values: &[f32]) -> f32 {
    let (chunks, rest) = values.as_chunks();
    let mut tops = u32x16::splat(simd, 0);
    for chunk in chunks {
        tops = tops.max(load(simd, chunk).abs().bitcast::<u32x16<S>>());
    }
    let mut top = tops.reduce_max();
    for value in rest {
        top = value.abs().to_bits().max(top);
    }
    f32::from_bits(top)
}
