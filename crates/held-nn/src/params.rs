//! A network's weights, and gradients of the same shape.

use std::borrow::Cow;

use crate::gemm::Packed;
use crate::int8::suits_training;
use crate::kernels::{dot, vectorised};
use crate::quantise::QuantisedRows;
use crate::{Matrix, Rng};

/// Names one tensor in [`Params`] and in [`Gradients`].
#[derive(Clone, Copy, Debug)]
pub struct ParamId(usize);

/// A tensor's values before training.
#[derive(Clone, Debug)]
pub enum Init {
    /// Uniform between minus and plus this bound.
    Uniform(f32),
    /// Each row is this pattern, repeated.
    Repeat(Vec<f32>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Usage {
    /// The right-hand side of matrix products.
    Product,
    /// The same, with inputs between -1 and 1. Tagging multiplies these in eight bits.
    BoundedProduct,
    /// The same, in eight bits in training too.
    Int8Product,
    /// Read element by element.
    Plain,
    /// Read, and so updated, a few rows at a time.
    Table,
}

/// One named matrix of weights.
pub struct Tensor {
    /// Its name in a model file.
    pub name: String,
    /// After a change, call [`Params::pack`]. Empty after [`Tensor::freeze`].
    pub values: Matrix,
    pub(crate) frozen: Option<QuantisedRows>,
    pub(crate) usage: Usage,
    /// Its learning rate, as a multiple of that of the other dense weights.
    pub(crate) pace: f32,
    init: Init,
    packed: Option<Packed>,
    packed_transpose: Option<Packed>,
}

impl Tensor {
    /// Whether it is an embedding table.
    pub fn is_table(&self) -> bool {
        self.usage == Usage::Table
    }

    /// Gives a table its final values. They stay in eight bits, which is quicker both to load and to look up:
    /// a row is about one cache line, and starting expands nothing.
    pub fn freeze(&mut self, rows: QuantisedRows) {
        (self.values, self.frozen) = (Matrix::zeros(0, self.values.columns()), Some(rows));
    }

    /// What [`Tensor::freeze`] has given it.
    pub fn frozen(&self) -> Option<&QuantisedRows> {
        self.frozen.as_ref()
    }

    /// Its values, frozen or not.
    pub fn floats(&self) -> Cow<'_, Matrix> {
        self.frozen
            .as_ref()
            .map_or(Cow::Borrowed(&self.values), |rows| Cow::Owned(rows.restore(self.values.columns())))
    }

    /// The number of its values.
    pub fn size(&self) -> usize {
        self.frozen.as_ref().map_or(self.values.values().len(), |rows| rows.bytes.len())
    }

    pub(crate) fn pack(&mut self, for_training: bool) {
        let pack = match self.usage {
            Usage::Plain | Usage::Table => return,
            Usage::BoundedProduct | Usage::Int8Product if !for_training => Packed::settled_int8,
            Usage::Int8Product if suits_training() => Packed::int8,
            _ => Packed::new,
        };
        // The old ones go first, so that the new ones get their memory while it is in the cache.
        (self.packed, self.packed_transpose) = (None, None);
        self.packed = Some(pack(&self.values, false));
        self.packed_transpose = for_training.then(|| pack(&self.values, true));
    }
}

/// All weights of a network, in the order in which its layers declared them.
#[derive(Default)]
pub struct Params {
    pub(crate) tensors: Vec<Tensor>,
}

impl Params {
    pub(crate) fn declare(&mut self, name: String, shape: [usize; 2], usage: Usage, init: Init) -> ParamId {
        let values = Matrix::zeros(shape[0], shape[1]);
        self.tensors.push(Tensor {
            name,
            values,
            frozen: None,
            usage,
            pace: 1.0,
            init,
            packed: None,
            packed_transpose: None,
        });
        ParamId(self.tensors.len() - 1)
    }

    /// Multiplies all weights declared so far in eight bits, or none of them.
    pub fn use_int8(&mut self, in_int8: bool) {
        for tensor in
            self.tensors.iter_mut().filter(|tensor| !matches!(tensor.usage, Usage::Plain | Usage::Table))
        {
            tensor.usage = if in_int8 { Usage::Int8Product } else { Usage::Product };
        }
    }

    /// Takes out the tensors from number `first` on. The layers that declared them must not be used again.
    pub fn split_off(&mut self, first: usize) -> Vec<Tensor> {
        self.tensors.split_off(first)
    }

    /// A copy, not yet packed.
    pub fn duplicate(&self) -> Self {
        let copy = |tensor: &Tensor| Tensor {
            name: tensor.name.clone(),
            values: tensor.values.clone(),
            frozen: tensor.frozen.clone(),
            usage: tensor.usage,
            pace: tensor.pace,
            init: tensor.init.clone(),
            packed: None,
            packed_transpose: None,
        };
        Self { tensors: self.tensors.iter().map(copy).collect() }
    }

    /// Gives every tensor its starting values.
    pub fn initialise(&mut self, rng: &mut Rng) {
        for tensor in &mut self.tensors {
            let values = tensor.values.values_mut().iter_mut();
            match &tensor.init {
                Init::Uniform(bound) => values.for_each(|value| *value = (2.0 * rng.f32() - 1.0) * bound),
                Init::Repeat(pattern) => {
                    values.zip(pattern.iter().cycle()).for_each(|(value, start)| *value = *start)
                }
            }
        }
    }

    /// Lays the weights out for matrix products: for forward passes, and `for_training` backward ones too.
    pub fn pack(&mut self, for_training: bool) {
        self.tensors.iter_mut().for_each(|tensor| tensor.pack(for_training));
    }

    /// Every tensor.
    pub fn tensors(&self) -> &[Tensor] {
        &self.tensors
    }

    /// Every tensor.
    pub fn tensors_mut(&mut self) -> &mut [Tensor] {
        &mut self.tensors
    }

    #[inline]
    pub(crate) fn values(&self, id: ParamId) -> &Matrix {
        &self.tensor(id).values
    }

    #[inline]
    pub(crate) fn tensor(&self, id: ParamId) -> &Tensor {
        &self.tensors[id.0]
    }

    pub(crate) fn tensor_mut(&mut self, id: ParamId) -> &mut Tensor {
        &mut self.tensors[id.0]
    }

    pub(crate) fn packed(&self, id: ParamId) -> &Packed {
        self.tensors[id.0].packed.as_ref().expect("weights are packed before use")
    }

    pub(crate) fn packed_transpose(&self, id: ParamId) -> &Packed {
        self.tensors[id.0].packed_transpose.as_ref().expect("weights are packed for training")
    }
}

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

/// The gradient of a loss with respect to [`Params`]. Each tensor has either a dense part or rows.
pub struct Gradients {
    pub(crate) dense: Vec<Matrix>,
    pub(crate) rows: Vec<RowGradient>,
    /// The optimiser multiplies everything by this.
    pub(crate) scale: f32,
}

impl Gradients {
    /// All zeros.
    pub fn new(params: &Params) -> Self {
        let dense = |tensor: &Tensor| match tensor.is_table() {
            true => Matrix::default(),
            false => Matrix::zeros(tensor.values.rows(), tensor.values.columns()),
        };
        let rows = params.tensors.iter().map(|_| RowGradient::default()).collect();
        Self { dense: params.tensors.iter().map(dense).collect(), rows, scale: 1.0 }
    }

    /// Back to all zeros.
    pub fn clear(&mut self) {
        self.dense.iter_mut().for_each(|matrix| matrix.values_mut().fill(0.0));
        self.rows.iter_mut().for_each(RowGradient::clear);
        self.scale = 1.0;
    }

    /// Each tensor's mask has a 0 for each weight that must not learn, or for each such row of a table. An empty one has none.
    pub fn mask(&mut self, masks: &[Vec<f32>]) {
        for ((dense, rows), mask) in
            self.dense.iter_mut().zip(&mut self.rows).zip(masks).filter(|(_, mask)| !mask.is_empty())
        {
            rows.lookups.retain(|lookup| mask[lookup.row as usize] > 0.0);
            dense.values_mut().iter_mut().zip(mask).for_each(|(value, factor)| *value *= factor);
        }
    }

    /// Multiplies by `scale`, and then shrinks the dense part's norm to at most `limit`. Returns the norm
    /// before shrinking.
    pub fn scale_and_clip(&mut self, scale: f32, limit: f32) -> f32 {
        let square = |matrix: &Matrix| {
            vectorised(
                #[inline(always)]
                || dot(matrix.values(), matrix.values()),
            )
        };
        let norm = scale * self.dense.iter().map(square).sum::<f32>().sqrt();
        self.scale = if norm > limit { scale * limit / norm } else { scale };
        norm
    }

    pub(crate) fn of(&mut self, id: ParamId) -> &mut Matrix {
        &mut self.dense[id.0]
    }

    pub(crate) fn rows_of(&mut self, id: ParamId) -> &mut RowGradient {
        &mut self.rows[id.0]
    }
}
