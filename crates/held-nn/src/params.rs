//! A network's weights, and gradients of the same shape.

use crate::gemm::Packed;
use crate::kernels::{dot, vectorised};
use crate::table::RowGradient;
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
    /// Read element by element.
    Plain,
    /// Read, and so updated, a few rows at a time.
    Table,
}

/// One named matrix of weights.
pub struct Tensor {
    /// Its name in a model file.
    pub name: String,
    /// After a change, call [`Params::pack`].
    pub values: Matrix,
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

    pub(crate) fn pack(&mut self, for_training: bool) {
        self.packed = match self.usage {
            Usage::Plain | Usage::Table => return,
            Usage::BoundedProduct if !for_training => Some(Packed::integer(&self.values)),
            Usage::Product | Usage::BoundedProduct => Some(Packed::new(&self.values, false)),
        };
        self.packed_transpose = for_training.then(|| Packed::new(&self.values, true));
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
            usage,
            pace: 1.0,
            init,
            packed: None,
            packed_transpose: None,
        });
        ParamId(self.tensors.len() - 1)
    }

    /// A copy, not yet packed.
    pub fn duplicate(&self) -> Self {
        let copy = |tensor: &Tensor| Tensor {
            name: tensor.name.clone(),
            values: tensor.values.clone(),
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
        &self.tensors[id.0].values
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
