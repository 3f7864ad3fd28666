//! Embedding tables, read as bags of rows.

use crate::kernels::{FETCHED_ROWS, add_scaled, fetch, prefetch, vectorised};
pub use crate::params::Lookup;
use crate::params::{RowGradient, Usage};
use crate::quantise::QuantisedRows;
use crate::wide::*;
use crate::{Gradients, Init, Matrix, ParamId, Params, Tensor};

/// A table whose rows are summed into slots.
pub struct Table {
    rows: ParamId,
}

impl Table {
    /// A table of `rows × width`, starting uniform within `±bound`.
    pub fn new(params: &mut Params, name: &str, [rows, width]: [usize; 2], bound: f32) -> Self {
        Self { rows: params.declare(name.to_owned(), [rows, width], Usage::Table, Init::Uniform(bound)) }
    }

    /// Sets some rows to zero.
    pub fn clear_rows(&self, params: &mut Params, rows: &[usize]) {
        rows.iter().for_each(|&row| params.tensor_mut(self.rows).values.row_mut(row).fill(0.0));
    }

    /// Adds the looked-up rows to `output`, whose width is a multiple of the table's.
    pub fn forward(&self, params: &Params, lookups: &[Lookup], output: &mut Matrix) {
        let Tensor { values: table, frozen, .. } = params.tensor(self.rows);
        let (width, output) = (table.columns(), output.values_mut());
        if let Some(frozen) = frozen {
            return with_vectors!(simd => add_frozen(simd, frozen, width, lookups, output));
        }
        vectorised(
            #[inline(always)]
            || {
                for lookups in lookups.chunks(FETCHED_ROWS) {
                    fetch(lookups.iter().map(|lookup| table.row(lookup.row as usize)));
                    for &Lookup { row, slot, weight } in lookups {
                        add_scaled(
                            &mut output[slot as usize * width..][..width],
                            weight,
                            table.row(row as usize),
                        );
                    }
                }
            },
        );
    }

    /// Records the gradient. A table is read once per pass.
    pub fn backward(&self, lookups: Vec<Lookup>, d_output: Matrix, gradients: &mut Gradients) {
        let gradient = gradients.rows_of(self.rows);
        assert!(gradient.lookups.is_empty(), "one backward pass per table between clears");
        *gradient = RowGradient { lookups, d_output };
    }
}

#[inline(always)]
fn add_frozen<S: Simd>(simd: S, table: &QuantisedRows, width: usize, lookups: &[Lookup], output: &mut [f32]) {
    let bytes = |row: u32| &table.bytes[row as usize * width..][..width];
    for (at, &Lookup { row, slot, weight }) in lookups.iter().enumerate() {
        if let Some(coming) = lookups.get(at + FETCHED_ROWS) {
            fetch(std::iter::once(bytes(coming.row)));
            prefetch(&table.scales[coming.row as usize]);
        }
        let scale = weight * table.scales[row as usize];
        let (sums, last) = output[slot as usize * width..][..width].as_chunks_mut::<LANES>();
        let (chunks, rest) = bytes(row).as_chunks::<LANES>();
        for (sums, chunk) in sums.iter_mut().zip(chunks) {
            (load(simd, sums) + load_whole(simd, &chunk.map(|byte| i32::from(byte as i8))) * scale)
                .store_array(sums);
        }
        for (sum, &byte) in last.iter_mut().zip(rest) {
            *sum += scale * f32::from(byte as i8);
        }
    }
}
