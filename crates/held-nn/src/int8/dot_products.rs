//! The kernels for AVX-VNNI and for NEON with dot products.
//!
//! They are the project's only `unsafe`. `fearless_simd` has no proof that a CPU has these instructions, and without one Rust
//! cannot call a function that uses them. Arm's has no stable intrinsic either.
#![allow(unsafe_code)]

use std::ops::Range;

use super::{Columns, Left};
use crate::instructions::{Cap, cap};

/// Proves that this CPU has the instructions.
#[derive(Clone, Copy, Debug)]
pub(super) struct DotProducts(own::Vectors);

impl DotProducts {
    pub fn detect() -> Option<Self> {
        own::detect().filter(|_| cap() >= Cap::DotProducts).map(Self)
    }

    pub fn sums(self, left: &Left, right: &Columns, panels: Range<usize>, sums: &mut [i32]) {
        // SAFETY: only `detect` makes a `DotProducts`, and it has found the features that this function enables.
        unsafe { own::sums(self.0, left, right, panels, sums) }
    }
}

#[cfg(target_arch = "x86_64")]
mod own {
    use std::arch::x86_64::*;

    use fearless_simd::prelude::*;
    use fearless_simd::{Level, i32x8};

    use super::super::kernel::{Tile, each_tile};
    use super::super::x86::tile_in_quarters;
    use super::{Columns, Left, Range};

    pub type Vectors = fearless_simd::Avx2;

    pub fn detect() -> Option<Vectors> {
        Level::new().as_avx2().filter(|_| is_x86_feature_detected!("avxvnni"))
    }

    #[target_feature(enable = "avx2,avxvnni")]
    pub fn sums(simd: Vectors, left: &Left, right: &Columns, panels: Range<usize>, sums: &mut [i32]) {
        each_tile!(tile, simd, left, right, panels, sums);
    }

    #[inline]
    #[target_feature(enable = "avx2,avxvnni")]
    fn tile<const ROWS: usize, const PARTS: usize>(simd: Vectors, tile: Tile) {
        tile_in_quarters!(simd, tile, |total, quad, weights| _mm256_dpbusd_avx_epi32(total, quad, weights));
    }
}

#[cfg(target_arch = "aarch64")]
mod own {
    use std::arch::aarch64::*;
    use std::arch::{asm, is_aarch64_feature_detected};

    use fearless_simd::prelude::*;
    use fearless_simd::{Level, i32x4};

    use super::super::kernel::{Tile, each_tile};
    use super::{Columns, Left, Range};

    pub type Vectors = fearless_simd::Neon;

    pub fn detect() -> Option<Vectors> {
        Level::new().as_neon().filter(|_| is_aarch64_feature_detected!("dotprod"))
    }

    #[target_feature(enable = "neon,dotprod")]
    pub fn sums(simd: Vectors, left: &Left, right: &Columns, panels: Range<usize>, sums: &mut [i32]) {
        each_tile!(tile, simd, left, right, panels, sums);
    }

    /// Adds to each lane of `total` the products of its four signed bytes in `a` and in `b`.
    #[inline]
    #[target_feature(enable = "neon,dotprod")]
    fn add_products(mut total: int32x4_t, a: int32x4_t, b: int32x4_t) -> int32x4_t {
        // SAFETY: the instruction touches only these registers.
        unsafe {
            asm!("sdot {:v}.4s, {:v}.16b, {:v}.16b", inout(vreg) total, in(vreg) a, in(vreg) b, options(pure, nomem, nostack));
        }
        total
    }

    /// The instruction takes both sides signed. So the left loses its offset, and the sums start from zero.
    #[inline]
    #[target_feature(enable = "neon,dotprod")]
    fn tile<const ROWS: usize, const PARTS: usize>(simd: Vectors, mut tile: Tile) {
        let rows = tile.rows::<ROWS>();
        for first in (0..16 * PARTS).step_by(16) {
            let mut totals = [[vdupq_n_s32(0); 4]; ROWS];
            for (depth, line) in tile.lines.iter().enumerate() {
                let mut weights = [vdupq_n_s32(0); 4];
                for (weights, part) in weights.iter_mut().zip(line.0[first..][..16].chunks_exact(4)) {
                    *weights = i32x4::from_slice(simd, part).into();
                }
                for (totals, row) in totals.iter_mut().zip(rows) {
                    let quad = vdupq_n_s32((u32::from_le_bytes(row[depth]) ^ 0x8080_8080).cast_signed());
                    for (total, weights) in totals.iter_mut().zip(weights) {
                        *total = add_products(*total, quad, weights);
                    }
                }
            }
            for (row, totals) in totals.into_iter().enumerate() {
                for (part, total) in totals.into_iter().enumerate() {
                    tile.store::<4>(row, first + 4 * part, i32x4::simd_from(simd, total).into());
                }
            }
        }
    }
}

#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
mod own {
    use super::{Columns, Left, Range};

    pub type Vectors = std::convert::Infallible;

    pub fn detect() -> Option<Vectors> {
        None
    }

    pub unsafe fn sums(never: Vectors, _: &Left, _: &Columns, _: Range<usize>, _: &mut [i32]) {
        match never {}
    }
}
