//! Matrix products, by `rten-gemm`.
//!
//! It uses the current rayon pool, so call these on one of the [`Workers`](crate::Workers).

use std::cell::Cell;
use std::ops::Range;
use std::sync::LazyLock;

use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmOptions, PackedBMatrix};
use rten_tensor::NdTensorView;
use rten_tensor::prelude::*;

use crate::Matrix;
use crate::kernels::vectorised;

thread_local! {
    static EXECUTOR: GemmExecutor = GemmExecutor::new();
    static INTEGER_EXECUTOR: GemmExecutor<u8, i8, i32> = GemmExecutor::new();
    /// An integer product's input and sums.
    static SCRATCH: Cell<(Vec<u8>, Vec<i32>)> = Cell::default();
}

/// The integer kernel computes this many rows at once. Fewer cost as much, and a copy more.
pub fn rows_at_once() -> usize {
    static ROWS: LazyLock<usize> = LazyLock::new(|| {
        INTEGER_EXECUTOR.with(|executor| if executor.kernel_name().contains("avx2") { 6 } else { 8 })
    });
    *ROWS
}

/// A right-hand side laid out for the kernel. Only with packed weights is a row's result independent of
/// the other rows in its batch.
pub(crate) enum Packed {
    Float(PackedBMatrix<f32>),
    /// With each column's scale.
    Integer {
        weights: Whole,
        scales: Vec<f32>,
    },
}

/// Whole numbers of seven bits, laid out for the integer kernel. Its sums are exact, and so equal on every CPU.
pub(crate) struct Whole {
    packed: PackedBMatrix<i8>,
    /// What the input's offset adds to each column's sum.
    offsets: Vec<i32>,
}

impl Whole {
    pub fn new(weights: NdTensorView<i8, 2>) -> Self {
        let offset = |column: usize| {
            INPUT_OFFSET * weights.slice((.., column)).iter().map(|&weight| i32::from(weight)).sum::<i32>()
        };
        Self {
            offsets: (0..weights.size(1)).map(offset).collect(),
            packed: INTEGER_EXECUTOR.with(|executor| executor.prepack_b(weights)),
        }
    }

    /// Multiplies `rows` rows. `fill` writes their bytes, by [`to_bytes`]; `take` gets their sums and the offset
    /// that each column's sums are too large by.
    pub fn multiply<T>(
        &self,
        rows: usize,
        fill: impl FnOnce(&mut [u8]) -> T,
        take: impl FnOnce(T, &[i32], &[i32]),
    ) {
        let ((mut bytes, mut sums), rows) = (SCRATCH.take(), rows.next_multiple_of(rows_at_once()));
        let (left, product) =
            (at_least(&mut bytes, rows * self.packed.rows()), at_least(&mut sums, rows * self.offsets.len()));
        let filled = fill(left);
        let (left, right) =
            (GemmInputA::Unpacked(view(left, self.packed.rows())), GemmInputB::Packed(&self.packed));
        INTEGER_EXECUTOR
            .with(|executor| executor.gemm(product, left, right, GemmOptions::default()))
            .expect("layers pass matching shapes");
        take(filled, product, &self.offsets);
        SCRATCH.set((bytes, sums));
    }
}

fn at_least<T: Clone + Default>(scratch: &mut Vec<T>, length: usize) -> &mut [T] {
    scratch.resize(length.max(scratch.len()), T::default());
    &mut scratch[..length]
}

/// The integer kernel's input for `scale × values`, which lie within ±[`INPUT_SCALE`].
#[inline(always)]
pub(crate) fn to_bytes(values: &[f32], scale: f32, bytes: &mut [u8]) {
    // Adding 1.5 × 2^23 rounds to a whole number, and leaves that number in the low bits.
    const ROUNDER: f32 = 12_582_912.0 + INPUT_OFFSET as f32;
    for (byte, value) in bytes.iter_mut().zip(values) {
        *byte = (value * scale + ROUNDER).to_bits() as u8;
    }
}

/// AVX2's integer kernel saturates unless weights keep to seven bits.
pub(crate) const LARGEST_WEIGHT: f32 = 63.0;
/// An input from -1 to 1 becomes a byte from 1 to 255.
pub(crate) const INPUT_SCALE: f32 = 127.0;
const INPUT_OFFSET: i32 = 128;

pub(crate) fn view<T>(values: &[T], columns: usize) -> NdTensorView<'_, T, 2> {
    NdTensorView::from_data([values.len() / columns, columns], values)
}

impl Packed {
    pub fn new(matrix: &Matrix, transposed: bool) -> Self {
        let view = view(matrix.values(), matrix.columns());
        Self::Float(
            EXECUTOR.with(|executor| executor.prepack_b(if transposed { view.transposed() } else { view })),
        )
    }

    /// Faster and slightly inexact, for inputs between -1 and 1.
    pub fn integer(matrix: &Matrix) -> Self {
        let columns = matrix.columns();
        let largest = |column: usize| {
            (0..matrix.rows()).fold(f32::MIN_POSITIVE, |top, row| top.max(matrix.row(row)[column].abs()))
        };
        let steps: Vec<f32> = (0..columns).map(|column| largest(column) / LARGEST_WEIGHT).collect();
        let whole: Vec<i8> = matrix
            .values()
            .iter()
            .zip(steps.iter().cycle())
            .map(|(value, step)| (value / step).round() as i8)
            .collect();
        Self::Integer {
            weights: Whole::new(view(&whole, columns)),
            scales: steps.iter().map(|step| step / INPUT_SCALE).collect(),
        }
    }

    /// `output = input × self`
    pub fn multiply(&self, input: &[f32], output: &mut [f32]) {
        let Self::Integer { weights, scales } = self else { return self.multiply_floats(input, 0.0, output) };
        let fill = |bytes: &mut [u8]| {
            vectorised(
                #[inline(always)]
                || to_bytes(input, INPUT_SCALE, bytes),
            )
        };
        weights.multiply(output.len() / scales.len(), fill, |(), sums, offsets| {
            vectorised(
                #[inline(always)]
                || {
                    for (output, sums) in
                        output.chunks_exact_mut(scales.len()).zip(sums.chunks_exact(scales.len()))
                    {
                        for (((output, sum), scale), offset) in
                            output.iter_mut().zip(sums).zip(scales).zip(offsets)
                        {
                            *output = (sum - offset) as f32 * scale;
                        }
                    }
                },
            )
        });
    }

    /// `output = input × self + kept × output`, for weights that were not packed as integers.
    pub fn multiply_floats(&self, input: &[f32], kept: f32, output: &mut [f32]) {
        let Self::Float(weights) = self else { unreachable!("only bounded products are packed as integers") };
        let options = GemmOptions { beta: kept, ..GemmOptions::default() };
        run(output, view(input, weights.rows()), GemmInputB::Packed(weights), options);
    }
}

/// `output = scale × left × right`
pub(crate) fn product(
    scale: f32,
    left: NdTensorView<f32, 2>,
    right: NdTensorView<f32, 2>,
    output: &mut [f32],
) {
    run(output, left, GemmInputB::Unpacked(right), GemmOptions { alpha: scale, ..GemmOptions::default() });
}

/// `output += leftᵀ × right`
pub(crate) fn add_transposed_product(left: &Matrix, right: NdTensorView<f32, 2>, output: &mut Matrix) {
    let options = GemmOptions { beta: 1.0, ..GemmOptions::default() };
    run(
        output.values_mut(),
        view(left.values(), left.columns()).transposed(),
        GemmInputB::Unpacked(right),
        options,
    );
}

/// Some of the columns of `matrix`.
pub(crate) fn columns(matrix: &Matrix, range: Range<usize>) -> NdTensorView<'_, f32, 2> {
    view(matrix.values(), matrix.columns()).slice((.., range))
}

fn run(
    output: &mut [f32],
    left: NdTensorView<f32, 2>,
    right: GemmInputB<f32>,
    options: GemmOptions<f32, f32, f32>,
) {
    EXECUTOR
        .with(|executor| executor.gemm(output, GemmInputA::Unpacked(left), right, options))
        .expect("layers pass matching shapes");
}
