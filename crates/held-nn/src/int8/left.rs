//! The left side of a product.

use fearless_simd::u32x16;

use super::rounding::{RUN, Rounding, rounded, step};
use super::{LARGEST_INPUT, OFFSET, Quad};
use crate::kernels::{ROUNDER, fetch};
use crate::wide::*;

/// The step for values between -1 and 1.
pub(crate) const UNIT_STEP: f32 = 1.0 / LARGEST_INPUT;

#[derive(Default)]
pub(crate) struct Left {
    /// `[rows, depth]`
    pub quads: Vec<Quad>,
    pub steps: Vec<f32>,
    pub depth: usize,
}

impl Left {
    /// Rows that have the [`UNIT_STEP`], and whose values are still to be set.
    pub fn of_units(rows: usize, width: usize) -> Self {
        let depth = width.div_ceil(4);
        Self { quads: vec![[0; 4]; rows * depth], steps: vec![UNIT_STEP; rows], depth }
    }

    /// Writes what a `row` stands for.
    #[inline(always)]
    pub fn restore(&self, row: usize, values: &mut [f32]) {
        let step = self.steps[row];
        for (value, &byte) in
            values.iter_mut().zip(self.quads[row * self.depth..][..self.depth].as_flattened())
        {
            *value = (i32::from(byte) - OFFSET) as f32 * step;
        }
    }

    /// Makes it so many rows, whose values are still to be set. What lies past a row's end is multiplied by zero.
    pub fn resize(&mut self, rows: usize, width: usize) {
        self.depth = width.div_ceil(4);
        self.quads.resize((rows * self.depth).max(self.quads.len()), [0; 4]);
        self.steps.resize(rows, 0.0);
    }

    /// Makes it copies of some `rows` of `source`.
    pub fn gather(&mut self, source: &Self, rows: &[u32]) {
        self.resize(rows.len(), 4 * source.depth);
        let runs = rows.chunk_by(|&a, &b| a + 1 == b).map(|run| (run[0] as usize, run.len()));
        fetch(runs.clone().map(|(first, _)| &source.quads[first * source.depth..][..source.depth]));
        let mut done = 0;
        for (first, count) in runs {
            let quads = &source.quads[first * source.depth..][..count * source.depth];
            self.quads[done * source.depth..][..quads.len()].copy_from_slice(quads);
            self.steps[done..][..count].copy_from_slice(&source.steps[first..][..count]);
            done += count;
        }
    }

    /// Sets the rows from `first` on. All steps come first, so that no row waits for its own division.
    #[inline(always)]
    pub fn round<'a, S: Simd>(
        &mut self,
        simd: S,
        first: usize,
        rows: impl Iterator<Item = &'a [f32]> + Clone,
    ) {
        for (own, row) in self.steps[first..].iter_mut().zip(rows.clone()) {
            *own = step(magnitude(simd, row), LARGEST_INPUT);
        }
        let places = self.quads[first * self.depth..].chunks_exact_mut(self.depth).zip(&self.steps[first..]);
        for ((quads, step), row) in places.zip(rows) {
            round_run(simd, row, 1.0 / step, None, quads.as_flattened_mut());
        }
    }

    #[inline(always)]
    pub(super) fn fill<S: Simd>(&mut self, simd: S, values: &[f32], width: usize, rounding: Rounding) {
        self.resize(values.len() / width, width);
        if matches!(rounding, Rounding::Nearest) {
            return self.round(simd, 0, values.chunks_exact(width));
        }
        for (own, row) in self.steps.iter_mut().zip(values.chunks_exact(width)) {
            *own = step(magnitude(simd, row), LARGEST_INPUT);
        }
        for ((row, quads), step) in
            values.chunks_exact(width).zip(self.quads.chunks_exact_mut(self.depth)).zip(&self.steps)
        {
            for (bytes, run) in quads.as_flattened_mut().chunks_mut(RUN).zip(row.chunks(RUN)) {
                round_run(simd, run, 1.0 / step, Some(rounding.noise(step.to_bits())), bytes);
            }
        }
    }
}

/// The lowest byte of each lane is the nearest whole number, plus [`OFFSET`].
#[inline(always)]
fn in_low_bytes<S: Simd>(values: Floats<S>) -> u32x16<S> {
    (values + (ROUNDER + OFFSET as f32)).bitcast()
}

/// The bytes of values that are counted in steps already.
#[inline(always)]
pub(crate) fn round_pair<S: Simd>([first, second]: [Floats<S>; 2]) -> [u8; 2 * LANES] {
    let (low, high) = in_low_bytes(first).narrow(in_low_bytes(second)).split();
    low.narrow(high).to_array()
}

#[inline(always)]
fn round_run<S: Simd>(simd: S, values: &[f32], scale: f32, noise: Option<&[f32; RUN]>, bytes: &mut [u8]) {
    let ((chunks, rest), (places, last)) =
        (values.as_chunks::<LANES>(), bytes[..values.len()].as_chunks_mut::<LANES>());
    for (at, (chunk, place)) in chunks.iter().zip(places).enumerate() {
        let mut scaled = load(simd, chunk) * scale;
        if let Some(noise) = noise {
            scaled += load(simd, &noise.as_chunks().0[at]);
        }
        let (low, high) = in_low_bytes(scaled).split();
        let (low, high) = low.narrow(high).split();
        low.narrow(high).store_array(place);
    }
    for (at, (byte, value)) in (chunks.len() * LANES..).zip(last.iter_mut().zip(rest)) {
        *byte = rounded(value * scale + noise.map_or(0.0, |noise| noise[at])).wrapping_add(OFFSET) as u8;
    }
}
