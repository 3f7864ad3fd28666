//! Matrix products: in f32 by `rten-gemm`, or in [eight bits](crate::int8).
//!
//! The library uses the current rayon pool, so call these on one of the [`Workers`](crate::Workers).

use std::ops::Range;

use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmOptions, PackedBMatrix};
use rten_tensor::NdTensorView;

use crate::Matrix;
use crate::int8::{Columns, Onto};
use crate::kernels::add;
use crate::matrix::view;

thread_local!(static EXECUTOR: GemmExecutor = GemmExecutor::new());

/// A right-hand side laid out for the kernel. Only with packed weights is a row's result independent of
/// the other rows in its batch.
pub(crate) enum Packed {
    Float(PackedBMatrix<f32>),
    Int8(Columns),
}

impl Packed {
    pub fn new(matrix: &Matrix, transposed: bool) -> Self {
        let view = view(matrix.values(), matrix.columns());
        Self::Float(
            EXECUTOR.with(|executor| executor.prepack_b(if transposed { view.transposed() } else { view })),
        )
    }

    /// Faster and slightly inexact.
    pub fn int8(matrix: &Matrix, transposed: bool) -> Self {
        Self::Int8(Columns::of(matrix, transposed))
    }

    /// The same for weights that will not change.
    pub fn settled_int8(matrix: &Matrix, transposed: bool) -> Self {
        Self::Int8(Columns::of(matrix, transposed).settled())
    }

    /// `output = input × self`
    pub fn multiply(&self, input: &[f32], output: &mut [f32]) {
        self.multiply_onto(input, Onto::Nothing, output);
    }

    /// `output = input × self + onto`
    pub fn multiply_onto(&self, input: &[f32], onto: Onto, output: &mut [f32]) {
        let weights = match self {
            Self::Float(weights) => weights,
            Self::Int8(weights) => return weights.multiply(input, onto, output),
        };
        let options = GemmOptions { beta: f32::from(matches!(onto, Onto::Output)), ..GemmOptions::default() };
        run(output, view(input, weights.rows()), GemmInputB::Packed(weights), options);
        if let Onto::Bias(bias) = onto {
            output.chunks_exact_mut(bias.len()).for_each(|row| add(row, bias));
        }
    }

    /// Adds `inputᵀ × d_output[.., range]` to the `gradient` of these weights, as exactly as they multiply.
    pub fn add_gradient(
        &self,
        input: &Matrix,
        d_output: &Matrix,
        range: Range<usize>,
        gradient: &mut Matrix,
    ) {
        match self {
            Self::Float(_) => add_transposed_product(input, columns(d_output, range), gradient),
            Self::Int8(_) => {
                Columns::of_gradient(d_output, range).add_transposed_product(input, gradient.values_mut())
            }
        }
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
