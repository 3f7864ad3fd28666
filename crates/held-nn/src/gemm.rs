//! Matrix products, by `rten-gemm`.
//!
//! It uses the current rayon pool, so call these on one of the [`Workers`](crate::Workers).

use std::cell::Cell;
use std::sync::LazyLock;

use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmOptions, PackedBMatrix};
use rten_tensor::NdTensorView;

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
    /// Whole numbers, with each column's scale and what the input's offset adds to its sum.
    Integer {
        weights: PackedBMatrix<i8>,
        scales: Vec<f32>,
        offsets: Vec<i32>,
    },
}

/// AVX2's integer kernel saturates unless weights keep to seven bits.
const LARGEST_WEIGHT: f32 = 63.0;
/// An input from -1 to 1 becomes a byte from 1 to 255.
const INPUT_SCALE: f32 = 127.0;
const INPUT_OFFSET: i32 = 128;

fn view<T>(values: &[T], columns: usize) -> NdTensorView<'_, T, 2> {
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
        let sum = |column: usize| {
            whole[column..].iter().step_by(columns).map(|&weight| i32::from(weight)).sum::<i32>()
        };
        Self::Integer {
            weights: INTEGER_EXECUTOR.with(|executor| executor.prepack_b(view(&whole, columns))),
            scales: steps.iter().map(|step| step / INPUT_SCALE).collect(),
            offsets: (0..columns).map(|column| INPUT_OFFSET * sum(column)).collect(),
        }
    }

    /// `output = input × self`
    pub fn multiply(&self, input: &[f32], output: &mut [f32]) {
        let (weights, scales, offsets) = match self {
            Self::Float(weights) => {
                return run(
                    output,
                    view(input, weights.rows()),
                    GemmInputB::Packed(weights),
                    GemmOptions::default(),
                );
            }
            Self::Integer { weights, scales, offsets } => (weights, scales, offsets),
        };
        // Adding 1.5 × 2^23 rounds to a whole number, and leaves that number in the low bits.
        const ROUNDER: f32 = 12_582_912.0 + INPUT_OFFSET as f32;
        let ((mut bytes, mut sums), rows) =
            (SCRATCH.take(), (input.len() / weights.rows()).next_multiple_of(rows_at_once()));
        bytes.resize(rows * weights.rows(), 0);
        sums.resize(rows * scales.len(), 0);
        vectorised(
            #[inline(always)]
            || {
                for (byte, value) in bytes.iter_mut().zip(input) {
                    *byte = (value * INPUT_SCALE + ROUNDER).to_bits() as u8;
                }
            },
        );
        let (left, right) = (GemmInputA::Unpacked(view(&bytes, weights.rows())), GemmInputB::Packed(weights));
        INTEGER_EXECUTOR
            .with(|executor| executor.gemm(&mut sums, left, right, GemmOptions::default()))
            .expect("layers pass matching shapes");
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
        );
        SCRATCH.set((bytes, sums));
    }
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
pub(crate) fn columns(matrix: &Matrix, range: std::ops::Range<usize>) -> NdTensorView<'_, f32, 2> {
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
