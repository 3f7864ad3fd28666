//! The same product by `rten-gemm`, which has kernels for old CPUs.

use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmOptions, PackedBMatrix};

use super::{Columns, Left};
use crate::matrix::view;

thread_local!(static EXECUTOR: GemmExecutor<u8, i8, i32> = GemmExecutor::new());

pub(super) struct Weights(PackedBMatrix<i8>);

impl Weights {
    pub fn new(right: &Columns) -> Self {
        let row =
            |row: usize| (0..right.stride()).map(move |column| right.quad(row / 4, column)[row % 4] as i8);
        let whole: Vec<i8> = (0..right.rows.next_multiple_of(4)).flat_map(row).collect();
        Self(EXECUTOR.with(|executor| executor.prepack_b(view(&whole, right.stride()))))
    }

    pub fn sums(&self, left: &Left, right: &Columns, sums: &mut [i32]) {
        let bytes = view(left.quads[..left.steps.len() * left.depth].as_flattened(), 4 * left.depth);
        let bytes = GemmInputA::Unpacked(bytes);
        let weights = GemmInputB::Packed(&self.0);
        let sums = &mut sums[..left.steps.len() * right.stride()];
        EXECUTOR
            .with(|executor| executor.gemm(sums, bytes, weights, GemmOptions::default()))
            .expect("layers pass matching shapes");
        for row in sums.chunks_exact_mut(right.stride()) {
            row.iter_mut().zip(&right.starts).for_each(|(sum, start)| *sum = sum.wrapping_add(*start));
        }
    }
}
