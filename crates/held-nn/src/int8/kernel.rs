//! Chooses the code that multiplies, and takes it over the tiles of a product.

use std::ops::Range;

use super::dot_products::DotProducts;
use super::{Columns, Left, Line, Quad};

#[derive(Clone, Copy, Debug)]
pub(super) enum Kernel {
    #[cfg(target_arch = "x86_64")]
    Avx512(fearless_simd::Avx512),
    DotProducts(DotProducts),
    #[cfg(target_arch = "x86_64")]
    Avx2(fearless_simd::Avx2),
    /// That of `rten-gemm`, for every other CPU.
    Library,
}

impl Kernel {
    /// Those that may run here, the fastest first.
    pub fn available() -> impl Iterator<Item = Self> {
        let dot_products = DotProducts::detect().map(Self::DotProducts);
        #[cfg(target_arch = "x86_64")]
        let own = {
            let level = crate::instructions::level();
            [level.as_avx512().map(Self::Avx512), dot_products, level.as_avx2().map(Self::Avx2)]
        };
        #[cfg(not(target_arch = "x86_64"))]
        let own = [dot_products];
        own.into_iter().flatten().chain([Self::Library])
    }

    pub fn best() -> Self {
        Self::available().next().unwrap_or(Self::Library)
    }

    /// Writes the `sums` of some `panels`, row by row.
    pub fn sums(self, left: &Left, right: &Columns, panels: Range<usize>, sums: &mut [i32]) {
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Avx512(simd) => super::x86::with_avx512(simd, left, right, panels, sums),
            Self::DotProducts(proof) => proof.sums(left, right, panels, sums),
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(simd) => super::x86::with_avx2(simd, left, right, panels, sums),
            Self::Library => right.library.iter().for_each(|weights| weights.sums(left, right, sums)),
        }
    }
}

/// Some rows against one panel.
pub(super) struct Tile<'a> {
    /// `[rows, depth]`, and whatever follows.
    pub quads: &'a [Quad],
    pub lines: &'a [Line],
    /// What each column's sum starts from.
    #[cfg(target_arch = "x86_64")]
    pub starts: &'a [i32; super::PANEL],
    /// Those of each quarter of the panel, if the right side has any.
    #[cfg(target_arch = "x86_64")]
    pub runs: Option<&'a [Vec<super::runs::Run>]>,
    pub sums: &'a mut [i32],
    /// From one row of `sums` to the next.
    pub stride: usize,
}

impl<'a> Tile<'a> {
    #[inline(always)]
    pub fn rows<const ROWS: usize>(&self) -> [&'a [Quad]; ROWS] {
        let depth = self.lines.len();
        let mut rows = [&self.quads[..depth]; ROWS];
        for (index, row) in rows.iter_mut().enumerate() {
            *row = &self.quads[index * depth..][..depth];
        }
        rows
    }

    #[inline(always)]
    pub fn store<const LANES: usize>(&mut self, row: usize, column: usize, sums: [i32; LANES]) {
        self.sums[row * self.stride + column..][..LANES].copy_from_slice(&sums);
    }
}

/// Runs `$kernel` on every tile. It has a copy for each number of rows and of 16-column parts, which keeps the sums in
/// registers.
macro_rules! each_tile {
    ($kernel:ident, $simd:expr, $left:ident, $right:ident, $panels:ident, $sums:ident) => {{
        use $crate::int8::{PANEL, TILE};
        let (depth, stride) = ($left.depth, $panels.len() * PANEL);
        for (place, panel) in $panels.enumerate() {
            let parts = ($right.columns - panel * PANEL).div_ceil(16);
            for first in (0..$left.steps.len()).step_by(TILE) {
                let tile = $crate::int8::kernel::Tile {
                    quads: &$left.quads[first * depth..],
                    lines: &$right.lines[panel * depth..][..depth],
                    #[cfg(target_arch = "x86_64")]
                    starts: &$right.starts.as_chunks().0[panel],
                    #[cfg(target_arch = "x86_64")]
                    runs: $right.runs.get(4 * panel..4 * panel + 4),
                    sums: &mut $sums[first * stride + place * PANEL..],
                    stride,
                };
                match ($left.steps.len() - first, parts) {
                    (1, _) => $kernel::<1, 4>($simd, tile),
                    (2, _) => $kernel::<2, 4>($simd, tile),
                    (3, _) => $kernel::<3, 4>($simd, tile),
                    (4, _) => $kernel::<4, 4>($simd, tile),
                    (5, _) => $kernel::<5, 4>($simd, tile),
                    (_, 1 | 2) => $kernel::<TILE, 2>($simd, tile),
                    (_, 3) => $kernel::<TILE, 3>($simd, tile),
                    _ => $kernel::<TILE, 4>($simd, tile),
                }
            }
        }
    }};
}
pub(super) use each_tile;
