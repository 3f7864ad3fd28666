//! Matrix products in eight bits.
//!
//! Each row on the left and each column on the right has a scale of its own, so a row's result never depends on its
//! batch. The sums are exact, and so equal on every CPU.
//!
//! The kernels are our own, because the library's repack the left side in every call, and a recurrence makes many small
//! calls. CPUs with none of their instructions tag with the library's, to the same bits, and train in f32.

mod dot_products;
mod kernel;
mod left;
mod library;
mod rounding;
#[cfg(target_arch = "x86_64")]
mod runs;
#[cfg(target_arch = "x86_64")]
mod x86;

use std::cell::Cell;
use std::ops::Range;

use kernel::Kernel;
pub(crate) use left::{Left, UNIT_STEP, round_pair};
pub(crate) use rounding::round_row;
use rounding::{RUN, Rounding, rounded, step};

use crate::kernels::vectorised;
use crate::wide::*;
use crate::{Matrix, halves};

/// Rows that a kernel computes at once.
pub const TILE: usize = 6;
/// Columns that it computes at once.
const PANEL: usize = 64;
/// Rows that go through all panels together, few enough to stay in the cache.
const BLOCK: usize = 8 * TILE;
/// AVX2's instruction saturates unless the right side keeps to seven bits.
pub(crate) const LARGEST_WEIGHT: f32 = 63.0;
const LARGEST_INPUT: f32 = 127.0;
/// The left side is unsigned: it holds each number plus this.
const OFFSET: i32 = 128;

thread_local!(static LEFT: Cell<Left> = Cell::default());

/// Four numbers in a row along the axis that is summed, which is what one instruction multiplies.
type Quad = [u8; 4];

/// A quad for each column of a panel.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Line([i32; PANEL]);

/// Whether laying out a right side is quick enough to be done in every training step.
pub(crate) fn suits_training() -> bool {
    !matches!(Kernel::best(), Kernel::Library)
}

/// What a product is added to.
#[derive(Clone, Copy)]
pub(crate) enum Onto<'a> {
    Nothing,
    /// The same in each row.
    Bias(&'a [f32]),
    Output,
}

impl Onto<'_> {
    #[inline(always)]
    fn write<S: Simd>(
        self,
        simd: S,
        sums: &[i32],
        steps: &[f32],
        row_step: f32,
        first: usize,
        output: &mut [f32],
    ) {
        for vector in 0..output.len().div_ceil(LANES) {
            // The last vector may overlap the one before.
            let at = (vector * LANES).min(output.len() - LANES);
            let product = load_whole(simd, part(sums, at)) * (load(simd, part(steps, at)) * row_step);
            let values = match self {
                Self::Nothing => product,
                Self::Bias(bias) => product + load(simd, part(bias, first + at)),
                Self::Output => product + load(simd, part(output, at)),
            };
            values.store_slice(&mut output[at..at + LANES]);
        }
    }
}

/// A right side.
pub(crate) struct Columns {
    /// `[panels, depth]`
    lines: Vec<Line>,
    /// For each column, filled up to whole panels: its step, and the sum that makes up for [`OFFSET`].
    steps: Vec<f32>,
    starts: Vec<i32>,
    rows: usize,
    columns: usize,
    /// Of the left side.
    rounding: Rounding,
    kernel: Kernel,
    library: Option<library::Weights>,
    #[cfg(target_arch = "x86_64")]
    runs: Vec<Vec<runs::Run>>,
}

impl Columns {
    fn zeros(rows: usize, columns: usize) -> Self {
        let panels = columns.div_ceil(PANEL);
        Self {
            lines: vec![Line([0; PANEL]); panels * rows.div_ceil(4)],
            steps: vec![0.0; panels * PANEL],
            starts: vec![0; panels * PANEL],
            rows,
            columns,
            rounding: Rounding::Nearest,
            kernel: Kernel::Library,
            library: None,
            #[cfg(target_arch = "x86_64")]
            runs: Vec::new(),
        }
    }

    fn for_kernel(mut self, kernel: Kernel) -> Self {
        self.library = matches!(kernel, Kernel::Library).then(|| library::Weights::new(&self));
        Self { kernel, ..self }
    }

    /// Spends some time on making each product quicker, which pays unless the weights change with every step.
    pub fn settled(self) -> Self {
        #[cfg(target_arch = "x86_64")]
        if matches!(self.kernel, Kernel::Avx2(_)) {
            return Self { runs: runs::of(&self), ..self };
        }
        self
    }

    pub fn of(matrix: &Matrix, transposed: bool) -> Self {
        if transposed { Self::transposed(matrix) } else { Self::new(matrix) }
    }

    fn new(matrix: &Matrix) -> Self {
        Self::rounded_to(LARGEST_WEIGHT, Rounding::Nearest, matrix, 0..matrix.columns())
            .for_kernel(Kernel::best())
    }

    /// Some of the columns of a gradient.
    pub fn of_gradient(matrix: &Matrix, range: Range<usize>) -> Self {
        Self::rounded_to(LARGEST_WEIGHT, Rounding::Random, matrix, range).for_kernel(Kernel::best())
    }

    fn rounded_to(largest: f32, rounding: Rounding, matrix: &Matrix, range: Range<usize>) -> Self {
        let mut own = Self::zeros(matrix.rows(), range.len());
        let depth = matrix.rows().div_ceil(4);
        vectorised(
            #[inline(always)]
            || {
                let mut tops = vec![0; range.len()];
                for row in 0..matrix.rows() {
                    for (top, value) in tops.iter_mut().zip(&matrix.row(row)[range.clone()]) {
                        *top = value.abs().to_bits().max(*top);
                    }
                }
                let mut scales = vec![0.0; range.len()];
                for ((own, scale), top) in own.steps.iter_mut().zip(&mut scales).zip(tops) {
                    *own = step(f32::from_bits(top), largest);
                    *scale = 1.0 / *own;
                }
                let nothing = vec![0.0; matrix.columns()];
                for quad in 0..depth {
                    let row = |at| {
                        &(if 4 * quad + at < matrix.rows() { matrix.row(4 * quad + at) } else { &nothing })
                            [range.clone()]
                    };
                    let rows = [row(0), row(1), row(2), row(3)];
                    for (panel, (scales, starts)) in
                        scales.chunks(PANEL).zip(own.starts.chunks_mut(PANEL)).enumerate()
                    {
                        let part = |at: usize| &rows[at][panel * PANEL..][..scales.len()];
                        let line = &mut own.lines[panel * depth + quad].0;
                        let noise = rounding.noise(scales[0].to_bits().wrapping_add(quad as u32));
                        interleave([part(0), part(1), part(2), part(3)], scales, noise, line, starts);
                    }
                }
            },
        );
        own
    }

    /// The transpose of `matrix`, for the backward pass.
    fn transposed(matrix: &Matrix) -> Self {
        let mut own = Self { rounding: Rounding::Random, ..Self::zeros(matrix.columns(), matrix.rows()) };
        let mut quads = vec![[0; 4]; matrix.columns().div_ceil(4)];
        vectorised(
            #[inline(always)]
            || {
                for column in 0..matrix.rows() {
                    let step = round_row(matrix.row(column), LARGEST_WEIGHT, quads.as_flattened_mut());
                    own.set_column(column, &quads, step);
                }
            },
        );
        own.for_kernel(Kernel::best())
    }

    /// From whole numbers of seven bits in two's complement: `fill` writes those of a column, and gives its step.
    pub fn from_whole([rows, columns]: [usize; 2], fill: impl Fn(usize, &mut [u8]) -> f32) -> Self {
        let mut own = Self::zeros(rows, columns);
        let mut quads = vec![[0; 4]; rows.div_ceil(4)];
        for column in 0..columns {
            let step = fill(column, &mut quads.as_flattened_mut()[..rows]);
            own.set_column(column, &quads, step);
        }
        own.for_kernel(Kernel::best())
    }

    #[inline(always)]
    fn set_column(&mut self, column: usize, quads: &[Quad], step: f32) {
        let mut sum = 0;
        for &byte in quads.as_flattened() {
            sum += i32::from(byte as i8);
        }
        (self.steps[column], self.starts[column]) = (step, -OFFSET * sum);
        for (line, &quad) in self.lines[column / PANEL * quads.len()..].iter_mut().zip(quads) {
            line.0[column % PANEL] = i32::from_le_bytes(quad);
        }
    }

    fn quad(&self, depth: usize, column: usize) -> Quad {
        self.lines[column / PANEL * self.rows.div_ceil(4) + depth].0[column % PANEL].to_le_bytes()
    }

    /// `output = input × self + onto`
    pub fn multiply(&self, input: &[f32], onto: Onto, output: &mut [f32]) {
        let mut rows = LEFT.take();
        for (input, output) in input.chunks(BLOCK * self.rows).zip(output.chunks_mut(BLOCK * self.columns)) {
            with_vectors!(simd => rows.fill(simd, input, self.rows, self.rounding));
            self.run(&rows, onto, output);
        }
        LEFT.set(rows);
    }

    /// The same for some `rows` that are rounded already.
    pub fn multiply_rounded(&self, input: &Left, rows: &[u32], onto: Onto, output: &mut [f32]) {
        let mut block = LEFT.take();
        for (rows, output) in rows.chunks(BLOCK).zip(output.chunks_mut(BLOCK * self.columns)) {
            block.gather(input, rows);
            self.run(&block, onto, output);
        }
        LEFT.set(block);
    }

    /// The same onto a `bias`, with the output in [`halves`].
    pub fn multiply_to_halves(&self, input: &Left, rows: &[u32], bias: &[f32], output: &mut [f32]) {
        let (mut block, width) = (LEFT.take(), self.columns / 2);
        for (rows, output) in rows.chunks(BLOCK).zip(output.chunks_mut(BLOCK * width)) {
            block.gather(input, rows);
            self.each_panel(&block, |columns, sums, stride| {
                let (steps, bias) = (pairs(&self.steps[columns.clone()]), pairs(&bias[columns.clone()]));
                let rows = sums.chunks_exact(stride).zip(output.chunks_exact_mut(width));
                with_vectors!(simd => for ((sums, output), &step) in rows.zip(&block.steps) {
                    let places = output[columns.start / 2..].as_chunks_mut().0;
                    for ((place, sums), (steps, bias)) in places.iter_mut().zip(pairs(sums)).zip(steps.iter().zip(bias)) {
                        let mut values = [load(simd, &bias[0]), load(simd, &bias[1])];
                        for (half, value) in values.iter_mut().enumerate() {
                            *value += load_whole(simd, &sums[half]) * (load(simd, &steps[half]) * step);
                        }
                        halves::join(values[0], values[1]).store_array(place);
                    }
                });
            });
        }
        LEFT.set(block);
    }

    /// `output += leftᵀ × self`
    pub fn add_transposed_product(&self, left: &Matrix, output: &mut [f32]) {
        if self.rows == 0 {
            return;
        }
        let left = Self::rounded_to(LARGEST_INPUT, Rounding::Nearest, left, 0..left.columns());
        let mut rows = Left { depth: self.rows.div_ceil(4), ..Left::default() };
        for (block, output) in output.chunks_mut(BLOCK * self.columns).enumerate() {
            let columns = block * BLOCK..block * BLOCK + output.len() / self.columns;
            rows.steps = left.steps[columns.clone()].to_vec();
            rows.quads.clear();
            for column in columns {
                let lines = &left.lines[column / PANEL * rows.depth..][..rows.depth];
                // From two's complement to an offset of 128.
                rows.quads.extend(
                    lines.iter().map(|line| (line.0[column % PANEL] as u32 ^ 0x8080_8080).to_le_bytes()),
                );
            }
            self.run(&rows, Onto::Output, output);
        }
    }

    /// The length of a row of sums.
    pub fn stride(&self) -> usize {
        self.steps.len()
    }

    /// For each column, what a sum is multiplied by, beside its row's step.
    pub fn steps(&self) -> &[f32] {
        &self.steps[..self.columns]
    }

    /// Writes `left × self` in whole numbers, a [`Self::stride`] for each row.
    pub fn sums(&self, left: &Left, sums: &mut [i32]) {
        self.kernel.sums(left, self, 0..self.stride() / PANEL, sums);
    }

    /// Hands over some columns at a time, with their sums and the length of a row of those.
    #[inline(always)]
    fn each_panel(&self, left: &Left, mut take: impl FnMut(Range<usize>, &[i32], usize)) {
        thread_local!(static SCRATCH: Cell<Vec<i32>> = Cell::default());
        let (mut sums, panels) = (SCRATCH.take(), self.stride() / PANEL);
        // The sums of one panel stay in the first-level cache. The library takes only all at once.
        let at_once = if self.library.is_some() { panels } else { 1 };
        sums.resize(sums.len().max(left.steps.len() * at_once * PANEL), 0);
        for panel in (0..panels).step_by(at_once) {
            self.kernel.sums(left, self, panel..panel + at_once, &mut sums);
            take(panel * PANEL..self.columns.min((panel + at_once) * PANEL), &sums, at_once * PANEL);
        }
        SCRATCH.set(sums);
    }

    fn run(&self, left: &Left, onto: Onto, output: &mut [f32]) {
        self.each_panel(left, |columns, sums, stride| {
            let rows = sums.chunks_exact(stride).zip(output.chunks_exact_mut(self.columns));
            with_vectors!(simd => for ((sums, output), &step) in rows.zip(&left.steps) {
                self.finish(simd, sums, step, columns.start, onto, &mut output[columns.clone()]);
            });
        });
    }

    /// Turns one row's sums for the columns from `first` on into its output.
    #[inline(always)]
    fn finish<S: Simd>(
        &self,
        simd: S,
        sums: &[i32],
        row_step: f32,
        first: usize,
        onto: Onto,
        output: &mut [f32],
    ) {
        let (count, steps) = (output.len(), &self.steps[first..]);
        if count < LANES || (!count.is_multiple_of(LANES) && matches!(onto, Onto::Output)) {
            for (at, value) in output.iter_mut().enumerate() {
                let product = sums[at] as f32 * (row_step * steps[at]);
                *value = match onto {
                    Onto::Nothing => product,
                    Onto::Bias(bias) => product + bias[first + at],
                    Onto::Output => product + *value,
                };
            }
            return;
        }
        // With a length that the compiler knows, a whole panel is unrolled and needs no checks.
        match count {
            PANEL => onto.write(simd, &sums[..PANEL], &steps[..PANEL], row_step, first, &mut output[..PANEL]),
            _ => onto.write(simd, sums, steps, row_step, first, output),
        }
    }
}

/// Rounds four rows of a panel into one line.
#[inline(always)]
fn interleave(rows: [&[f32]; 4], scales: &[f32], noise: &[f32; RUN], line: &mut [i32], starts: &mut [i32]) {
    let count = scales.len().min(PANEL);
    let line = &mut line[..count];
    let starts = &mut starts[..count];
    for at in 0..count {
        let whole = |row: usize| rounded(rows[row][at] * scales[at] + noise[row * PANEL + at]);
        let a = whole(0);
        let b = whole(1);
        let c = whole(2);
        let d = whole(3);
        line[at] = (a & 0xff) | (b & 0xff) << 8 | (c & 0xff) << 16 | d << 24;
        starts[at] =
            starts[at].wrapping_sub(a.wrapping_add(b).wrapping_add(c).wrapping_add(d).wrapping_mul(OFFSET));
    }
}

#[cfg(test)]
mod tests;
