//! Matrix products, by `rten-gemm`.
//!
//! It uses the current rayon pool, so call these on one of the [`Workers`](crate::Workers).

use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmOptions, PackedBMatrix};
use rten_tensor::NdTensorView;

use crate::Matrix;

thread_local! {
    static EXECUTOR: GemmExecutor = GemmExecutor::new();
}

/// A right-hand side laid out for the kernel. Only with packed weights is a row's result independent of
/// the other rows in its batch.
pub(crate) struct Packed(PackedBMatrix<f32>);

fn view(values: &[f32], columns: usize) -> NdTensorView<'_, f32, 2> {
    NdTensorView::from_data([values.len() / columns, columns], values)
}

impl Packed {
    pub fn new(matrix: &Matrix, transposed: bool) -> Self {
        let view = view(matrix.values(), matrix.columns());
        Self(EXECUTOR.with(|executor| executor.prepack_b(if transposed { view.transposed() } else { view })))
    }

    /// `output = input × self`
    pub fn multiply(&self, input: &[f32], output: &mut [f32]) {
        run(output, view(input, self.0.rows()), GemmInputB::Packed(&self.0), GemmOptions::default());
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
