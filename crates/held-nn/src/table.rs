//! Embedding tables, read as bags of rows.

use crate::kernels::{add_scaled, vectorised};
use crate::params::Usage;
use crate::{Gradients, Init, Matrix, ParamId, Params};

/// One table row that goes into one slot of the output.
#[derive(Clone, Copy, Debug)]
pub struct Lookup {
    /// The row of the table.
    pub row: u32,
    /// The place in the output, counted in table widths from its beginning.
    pub slot: u32,
    /// The row's weight in that slot's sum.
    pub weight: f32,
}

/// A table whose rows are summed into slots.
pub struct Table {
    rows: ParamId,
}

/// A table's gradient: `weight × d_output[slot]` for the row of each lookup. Nothing in it is table-sized.
#[derive(Default)]
pub(crate) struct RowGradient {
    pub lookups: Vec<Lookup>,
    pub d_output: Matrix,
}

impl RowGradient {
    pub fn clear(&mut self) {
        self.lookups.clear();
    }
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
        let table = params.values(self.rows);
        let (width, output) = (table.columns(), output.values_mut());
        vectorised(
            #[inline(always)]
            || {
                for lookup in lookups {
                    let slot = &mut output[lookup.slot as usize * width..][..width];
                    add_scaled(slot, lookup.weight, table.row(lookup.row as usize));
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
