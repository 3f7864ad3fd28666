//! Fully connected layers.

use crate::gemm::Packed;
use crate::int8::{Columns, Left, Onto};
use crate::kernels::{add_scaled, vectorised};
use crate::params::Usage;
use crate::wide::with_vectors;
use crate::{Gradients, Init, Matrix, ParamId, Params};

/// `y = x W + b`
pub struct Linear {
    weights: ParamId,
    bias: ParamId,
}

/// Rows that are kept for a [`Linear`] in eight bits. They are rounded as it would round them, and so take a quarter of the memory.
#[derive(Default)]
pub struct InputRows(pub(crate) Left);

impl InputRows {
    /// Room for rows of this `width` is taken once. The system gives it only as it is written.
    pub fn reserve(&mut self, rows: usize, width: usize) {
        self.0.quads.reserve_exact((rows * width.div_ceil(4)).saturating_sub(self.0.quads.len()));
        self.0.steps.reserve_exact(rows.saturating_sub(self.0.steps.len()));
    }

    /// Adds `rows` after those that it has.
    pub fn append(&mut self, rows: &Matrix) {
        let first = self.0.steps.len();
        self.0.resize(first + rows.rows(), rows.columns());
        with_vectors!(simd => self.0.round(simd, first, rows.values().chunks_exact(rows.columns())));
    }

    /// The number of rows, and their length filled up to a multiple of four.
    pub fn shape(&self) -> [usize; 2] {
        [self.0.steps.len(), 4 * self.0.depth]
    }

    /// Writes the `values` that a `row` stands for.
    pub fn restore(&self, row: usize, values: &mut [f32]) {
        vectorised(
            #[inline(always)]
            || self.0.restore(row, values),
        );
    }

    /// It keeps its memory.
    pub fn clear(&mut self) {
        self.0.steps.clear();
    }
}

impl Linear {
    /// A layer whose bias starts at zero.
    pub fn new(params: &mut Params, name: &str, inputs: usize, outputs: usize) -> Self {
        Self::with_bias(params, name, inputs, outputs, vec![0.0])
    }

    /// A layer whose bias starts as `pattern`, repeated.
    pub fn with_bias(
        params: &mut Params,
        name: &str,
        inputs: usize,
        outputs: usize,
        pattern: Vec<f32>,
    ) -> Self {
        let init = Init::Uniform((1.0 / inputs as f32).sqrt());
        Self {
            weights: params.declare(format!("{name}.weights"), [inputs, outputs], Usage::Product, init),
            bias: params.declare(format!("{name}.bias"), [1, outputs], Usage::Plain, Init::Repeat(pattern)),
        }
    }

    /// Promises that inputs lie between -1 and 1 when tagging, which can then multiply in eight bits.
    #[must_use]
    pub fn bounded(self, params: &mut Params) -> Self {
        params.tensor_mut(self.weights).usage = Usage::BoundedProduct;
        self
    }

    /// `[n, inputs]` → `[n, outputs]`
    pub fn forward(&self, params: &Params, input: &Matrix) -> Matrix {
        let bias = params.values(self.bias).values();
        let mut output = Matrix::zeros(input.rows(), bias.len());
        params.packed(self.weights).multiply_onto(input.values(), Onto::Bias(bias), output.values_mut());
        output
    }

    /// The width of its output, if it multiplies in eight bits and so can take [`InputRows`].
    pub fn rounded_outputs(&self, params: &Params) -> Option<usize> {
        matches!(params.packed(self.weights), Packed::Int8(_)).then(|| params.values(self.bias).columns())
    }

    /// Writes what [`Linear::forward`] gives for some `rows` of the `input`.
    pub fn forward_rounded(&self, params: &Params, input: &InputRows, rows: &[u32], output: &mut [f32]) {
        self.rounded(params).multiply_rounded(
            &input.0,
            rows,
            Onto::Bias(params.values(self.bias).values()),
            output,
        );
    }

    /// The same in [`halves`](crate::halves).
    pub fn forward_to_halves(&self, params: &Params, input: &InputRows, rows: &[u32], output: &mut [f32]) {
        self.rounded(params).multiply_to_halves(&input.0, rows, params.values(self.bias).values(), output);
    }

    fn rounded<'a>(&self, params: &'a Params) -> &'a Columns {
        let Packed::Int8(weights) = params.packed(self.weights) else {
            unreachable!("the caller asked `rounded_outputs`")
        };
        weights
    }

    /// Adds to the gradients of the weights, and returns that of the input.
    pub fn backward(
        &self,
        params: &Params,
        input: &Matrix,
        d_output: &Matrix,
        gradients: &mut Gradients,
    ) -> Matrix {
        self.backward_to_weights(params, input, d_output, gradients);
        let mut d_input = Matrix::zeros(input.rows(), input.columns());
        params.packed_transpose(self.weights).multiply(d_output.values(), d_input.values_mut());
        d_input
    }

    /// The backward pass for an input that does not learn.
    pub fn backward_to_weights(
        &self,
        params: &Params,
        input: &Matrix,
        d_output: &Matrix,
        gradients: &mut Gradients,
    ) {
        params.packed(self.weights).add_gradient(
            input,
            d_output,
            0..d_output.columns(),
            gradients.of(self.weights),
        );
        let d_bias = gradients.of(self.bias).values_mut();
        vectorised(
            #[inline(always)]
            || {
                for row in d_output.values().chunks_exact(d_output.columns()) {
                    add_scaled(d_bias, 1.0, row);
                }
            },
        );
    }
}

/// Linear layers with ReLU between them.
pub struct Mlp {
    layers: Vec<Linear>,
}

/// What [`Mlp::backward`] needs from the forward pass.
pub struct MlpTape {
    hidden: Vec<Matrix>,
}

impl Mlp {
    /// `widths` runs from the input's to the output's.
    pub fn new(params: &mut Params, name: &str, widths: &[usize]) -> Self {
        let layer = |(index, pair): (usize, &[usize])| {
            Linear::new(params, &format!("{name}.{index}"), pair[0], pair[1])
        };
        Self { layers: widths.windows(2).enumerate().map(layer).collect() }
    }

    /// Its layer, if it has no hidden one.
    pub fn only_layer(&self) -> Option<&Linear> {
        self.layers.first().filter(|_| self.layers.len() == 1)
    }

    /// `[n, first width]` → `[n, last width]`
    pub fn forward(&self, params: &Params, input: &Matrix) -> (Matrix, MlpTape) {
        let mut hidden = Vec::new();
        let mut output = self.layers[0].forward(params, input);
        for layer in &self.layers[1..] {
            output.values_mut().iter_mut().for_each(|value| *value = if *value < 0.0 { 0.0 } else { *value });
            let next = layer.forward(params, &output);
            hidden.push(std::mem::replace(&mut output, next));
        }
        (output, MlpTape { hidden })
    }

    /// Adds to the gradients of the weights, and returns that of the input.
    pub fn backward(
        &self,
        params: &Params,
        input: &Matrix,
        tape: &MlpTape,
        mut d_output: Matrix,
        gradients: &mut Gradients,
    ) -> Matrix {
        for (layer, hidden) in self.layers[1..].iter().zip(&tape.hidden).rev() {
            d_output = layer.backward(params, hidden, &d_output, gradients);
            for (d, &value) in d_output.values_mut().iter_mut().zip(hidden.values()) {
                *d = if value > 0.0 { *d } else { 0.0 };
            }
        }
        self.layers[0].backward(params, input, &d_output, gradients)
    }
}
