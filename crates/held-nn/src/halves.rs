//! Two numbers of sixteen bits (bfloat16) in each float, for rows that are read far more often than they are written.
//!
//! Of 32 neighbouring numbers, the first 16 take the upper halves, so that one shift parts two whole vectors.

use fearless_simd::u32x16;

use crate::Matrix;
use crate::wide::*;

const UPPER: u32 = 0xffff_0000;
/// Adding this before cutting off the lower half rounds to the nearest.
const HALF_A_STEP: u32 = 0x8000;

#[inline(always)]
pub(crate) fn join<S: Simd>(first: Floats<S>, second: Floats<S>) -> Floats<S> {
    let (first, second): (u32x16<S>, u32x16<S>) = (first.bitcast(), second.bitcast());
    (((first + HALF_A_STEP) & UPPER) | ((second + HALF_A_STEP) >> 16)).bitcast()
}

#[inline(always)]
pub(crate) fn split<S: Simd>(both: Floats<S>) -> [Floats<S>; 2] {
    let bits: u32x16<S> = both.bitcast();
    [(bits & UPPER).bitcast(), (bits << 16).bitcast()]
}

/// A `matrix` whose width is a multiple of 32, at half that width.
pub fn of(matrix: &Matrix) -> Matrix {
    let mut output = Matrix::zeros(matrix.rows(), matrix.columns() / 2);
    let places = output.values_mut().as_chunks_mut().0;
    with_vectors!(simd => for ([first, second], place) in pairs(matrix.values()).iter().zip(places) {
        join(load(simd, first), load(simd, second)).store_array(place);
    });
    output
}
