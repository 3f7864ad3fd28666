//! The innermost loops of tagging, on vectors that are spelled out.
//!
//! The compiler's own vectors leave a scalar rest that takes longer than the whole of a short row. Every CPU gives the same bits.

pub(crate) use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i32x16, u32x16};

use crate::kernels::{EXP_FLOOR, EXP_SERIES, ROUNDER};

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

/// Two vectors' worth.
pub(crate) type Pair<T> = [[T; LANES]; 2];

#[inline(always)]
pub(crate) fn pairs<T>(values: &[T]) -> &[Pair<T>] {
    values.as_chunks().0.as_chunks().0
}

#[inline(always)]
pub(crate) fn load<S: Simd>(simd: S, values: &[f32; LANES]) -> Floats<S> {
    Floats::load_array_ref(simd, values)
}

#[inline(always)]
pub(crate) fn load_whole<S: Simd>(simd: S, values: &[i32; LANES]) -> Floats<S> {
    Floats::float_from(i32x16::load_array_ref(simd, values))
}

/// `e^x` for `x` up to 0, with the floor and the error of [`kernels::exp`](crate::kernels::exp).
#[inline(always)]
pub(crate) fn exp<S: Simd>(simd: S, x: Floats<S>) -> Floats<S> {
    let x = x.max(EXP_FLOOR);
    let rounded =
        x.mul_add_precise(Floats::splat(simd, std::f32::consts::LOG2_E), Floats::splat(simd, ROUNDER));
    let rest = (rounded - ROUNDER).mul_add_precise(Floats::splat(simd, -std::f32::consts::LN_2), x);
    let mut series = Floats::splat(simd, EXP_SERIES[0]);
    for &coefficient in &EXP_SERIES[1..] {
        series = series.mul_add_precise(rest, Floats::splat(simd, coefficient));
    }
    series * ((rounded.bitcast::<u32x16<S>>() + 127) << 23).bitcast::<Floats<S>>()
}

/// The sum of the lanes, in one order on every CPU.
#[inline(always)]
pub(crate) fn total<S: Simd>(values: Floats<S>) -> f32 {
    let (low, high) = values.split();
    let (low, high) = (low + high).split();
    let [a, b, c, d] = (low + high).to_array();
    (a + c) + (b + d)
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
