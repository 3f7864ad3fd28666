//! The kernels for AVX-512 and for AVX2. They are quick on a few rows at a time, as a recurrence needs.

use std::arch::x86_64::*;
use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{i16x16, i32x8, i32x16, kernel};

use super::kernel::{Tile, each_tile};
use super::runs::QUARTER;
use super::{Columns, Left};

kernel!(
    pub(super) fn with_avx512(
        simd: Avx512,
        left: &Left,
        right: &Columns,
        panels: Range<usize>,
        sums: &mut [i32],
    ) {
        each_tile!(tile_avx512, simd, left, right, panels, sums);
    }
);

kernel!(
    pub(super) fn with_avx2(
        simd: Avx2,
        left: &Left,
        right: &Columns,
        panels: Range<usize>,
        sums: &mut [i32],
    ) {
        if right.runs.is_empty() {
            each_tile!(tile_avx2, simd, left, right, panels, sums);
        } else {
            each_tile!(tile_in_runs, simd, left, right, panels, sums);
        }
    }
);

kernel!(
    #[inline]
    fn tile_avx512<const ROWS: usize, const PARTS: usize>(simd: Avx512, tile: Tile<'_>) {
        let (rows, mut tile) = (tile.rows::<ROWS>(), tile);
        let load = |line: &[i32], part: usize| i32x16::from_slice(simd, &line[16 * part..][..16]).into();
        let mut totals = [[_mm512_setzero_si512(); PARTS]; ROWS];
        for totals in &mut totals {
            for (part, total) in totals.iter_mut().enumerate() {
                *total = load(tile.starts, part);
            }
        }
        for (depth, line) in tile.lines.iter().enumerate() {
            let mut weights = [_mm512_setzero_si512(); PARTS];
            for (part, weights) in weights.iter_mut().enumerate() {
                *weights = load(&line.0, part);
            }
            for (totals, row) in totals.iter_mut().zip(rows) {
                let quad = _mm512_set1_epi32(i32::from_le_bytes(row[depth]));
                for (total, weights) in totals.iter_mut().zip(weights) {
                    *total = _mm512_dpbusd_epi32(*total, quad, weights);
                }
            }
        }
        for (row, totals) in totals.into_iter().enumerate() {
            for (part, total) in totals.into_iter().enumerate() {
                tile.store::<16>(row, 16 * part, i32x16::simd_from(simd, total).into());
            }
        }
    }
);

/// A tile in registers of 256 bits, of which sixteen hold a quarter of the panel. `$add` multiplies quads and adds them to a total.
macro_rules! tile_in_quarters {
    ($simd:ident, $tile:ident, |$total:ident, $quad:ident, $weights:ident| $add:expr) => {{
        let (rows, mut tile) = ($tile.rows::<ROWS>(), $tile);
        for first in (0..16 * PARTS).step_by(16) {
            let load = |line: &[i32]| -> [__m256i; 2] {
                let (low, high) = line[first..][..16].split_at(8);
                [i32x8::from_slice($simd, low).into(), i32x8::from_slice($simd, high).into()]
            };
            let mut totals = [load(tile.starts); ROWS];
            for (depth, line) in tile.lines.iter().enumerate() {
                let weights = load(&line.0);
                for (totals, row) in totals.iter_mut().zip(rows) {
                    let $quad = _mm256_set1_epi32(i32::from_le_bytes(row[depth]));
                    for (total, $weights) in totals.iter_mut().zip(weights) {
                        let $total = *total;
                        *total = $add;
                    }
                }
            }
            for (row, totals) in totals.into_iter().enumerate() {
                for (half, total) in totals.into_iter().enumerate() {
                    tile.store::<8>(row, first + 8 * half, i32x8::simd_from($simd, total).into());
                }
            }
        }
    }};
}
pub(super) use tile_in_quarters;

kernel!(
    #[inline]
    fn tile_avx2<const ROWS: usize, const PARTS: usize>(simd: Avx2, tile: Tile<'_>) {
        tile_in_quarters!(simd, tile, |total, quad, weights| {
            _mm256_add_epi32(
                total,
                _mm256_madd_epi16(_mm256_maddubs_epi16(quad, weights), _mm256_set1_epi16(1)),
            )
        });
    }
);

kernel!(
    #[inline]
    fn tile_in_runs<const ROWS: usize, const PARTS: usize>(simd: Avx2, tile: Tile<'_>) {
        let (rows, mut tile) = (tile.rows::<ROWS>(), tile);
        for (runs, first) in tile.runs.unwrap_or_default()[..PARTS].iter().zip((0..).step_by(QUARTER)) {
            let (mut totals, mut done) = ([[_mm256_setzero_si256(); 2]; ROWS], 0);
            for run in runs {
                let (low, high) = run.starts.split_at(QUARTER);
                let starts: [__m256i; 2] =
                    [i16x16::from_slice(simd, low).into(), i16x16::from_slice(simd, high).into()];
                let mut shorts = [starts; ROWS];
                for depth in done..tile.lines.len().min(done + run.quads) {
                    let (low, high) = tile.lines[depth].0[first..][..QUARTER].split_at(8);
                    let weights: [__m256i; 2] =
                        [i32x8::from_slice(simd, low).into(), i32x8::from_slice(simd, high).into()];
                    for (shorts, row) in shorts.iter_mut().zip(rows) {
                        let quad = _mm256_set1_epi32(i32::from_le_bytes(row[depth]));
                        for (short, weights) in shorts.iter_mut().zip(weights) {
                            *short = _mm256_add_epi16(*short, _mm256_maddubs_epi16(quad, weights));
                        }
                    }
                }
                done += run.quads;
                // The totals stay in memory. The compiler would move them in and out of the registers that the sums need.
                let totals = std::hint::black_box(&mut totals);
                for (total, short) in totals.as_flattened_mut().iter_mut().zip(shorts.as_flattened()) {
                    *total = _mm256_add_epi32(*total, _mm256_madd_epi16(*short, _mm256_set1_epi16(1)));
                }
            }
            for (row, totals) in totals.into_iter().enumerate() {
                for (half, total) in totals.into_iter().enumerate() {
                    tile.store::<8>(row, first + 8 * half, i32x8::simd_from(simd, total).into());
                }
            }
        }
    }
);
