//! A linear layer whose weights never change, in f32 or in eight bits.
//!
//! A few of a transformer's activations are many times larger than the rest, and a row's one scale would leave the
//! rest no bits. So inputs and weights are both turned by a Walsh–Hadamard rotation, which spreads those few over
//! many columns and leaves the product as it was.

use std::sync::{Arc, OnceLock};

use crate::Matrix;
use crate::arrays::{Array, Arrays, Dtype, find, floats};
use crate::gemm::{INPUT_SCALE, LARGEST_WEIGHT, Packed, Whole, to_bytes, view};
use crate::kernels::{add, magnitude, vectorised};

/// Rows that are multiplied at a time, so that their sums stay in the cache. Every kernel's tile divides it.
const BLOCK: usize = 48;

/// Sums and differences of the row's halves, then of their halves, while those are whole vectors. Doing it twice
/// multiplies the row by the number returned. Stored weights depend on this, so it can never change.
#[inline(always)]
fn rotate(row: &mut [f32]) -> f32 {
    let mut half = row.len();
    while half.is_multiple_of(32) {
        half /= 2;
        for pair in row.chunks_exact_mut(2 * half) {
            let (left, right) = pair.split_at_mut(half);
            for (left, right) in left.as_chunks_mut::<16>().0.iter_mut().zip(right.as_chunks_mut::<16>().0) {
                let (a, b) = (*left, *right);
                *left = std::array::from_fn(|lane| a[lane] + b[lane]);
                *right = std::array::from_fn(|lane| a[lane] - b[lane]);
            }
        }
    }
    (row.len() / half) as f32
}

/// Stores `[outputs, inputs]` weights, rotated, as `name.weights` and `name.scales`.
pub fn store_in_eight_bits(name: &str, mut weights: Matrix, arrays: &mut Arrays) {
    let (mut bytes, mut scales) = (vec![0; weights.values().len()], Vec::new());
    let shape = [weights.rows(), weights.columns()];
    vectorised(
        #[inline(always)]
        || {
            for (row, bytes) in
                weights.values_mut().chunks_exact_mut(shape[1]).zip(bytes.chunks_exact_mut(shape[1]))
            {
                let growth = rotate(row);
                let step = magnitude(row).max(f32::MIN_POSITIVE * LARGEST_WEIGHT) / LARGEST_WEIGHT;
                to_bytes(row, 1.0 / step, bytes);
                // From an offset of 128 to two's complement.
                bytes.iter_mut().for_each(|byte| *byte ^= 0x80);
                scales.push(step / growth);
            }
        },
    );
    arrays.insert(format!("{name}.weights"), Array::from_i8(&shape, bytes));
    arrays.insert(format!("{name}.scales"), Array::from_f32(&shape[..1], &scales));
}

enum Weights {
    Float(Packed),
    Whole(Whole),
}

/// `y = x Wᵀ + b`
pub(super) struct Frozen {
    forward: Weights,
    /// Packed from `arrays` when it is first needed.
    backward: OnceLock<Weights>,
    arrays: Arc<Arrays<'static>>,
    name: String,
    /// One for each output, if the weights are whole numbers.
    scales: Vec<f32>,
    bias: Vec<f32>,
}

fn pack(array: &Array, transposed: bool) -> Weights {
    if array.dtype == Dtype::F32 {
        let matrix = Matrix::from_values(array.shape[0], array.shape[1], array.f32s().collect());
        return Weights::Float(Packed::new(&matrix, transposed));
    }
    let whole: Vec<i8> = array.bytes.iter().map(|&byte| byte as i8).collect();
    let whole = view(&whole, array.shape[1]);
    Weights::Whole(Whole::new(if transposed { whole.transposed() } else { whole }))
}

impl Frozen {
    /// `shape` is `[outputs, inputs]`.
    pub fn new(arrays: &Arc<Arrays<'static>>, name: String, shape: [usize; 2]) -> Result<Self, String> {
        let per_output = |part| floats(arrays, &format!("{name}.{part}"), &shape[..1]);
        let (bias, weights) = (per_output("bias")?, format!("{name}.weights"));
        let (array, scales) = match find(arrays, &weights, Dtype::I8, Some(&shape)) {
            Ok(array) => (array, per_output("scales")?),
            Err(_) => (find(arrays, &weights, Dtype::F32, Some(&shape))?, Vec::new()),
        };
        let (forward, backward) = (pack(array, true), OnceLock::new());
        Ok(Self { forward, backward, arrays: arrays.clone(), name: weights, scales, bias })
    }

    /// `[n, inputs]` → `[n, outputs]`
    pub fn forward(&self, input: &Matrix) -> Matrix {
        let mut output = Matrix::zeros(input.rows(), self.bias.len());
        match &self.forward {
            Weights::Float(weights) => {
                weights.multiply(input.values(), output.values_mut());
                (0..output.rows()).for_each(|row| add(output.row_mut(row), &self.bias));
            }
            Weights::Whole(weights) => multiply(
                (input, weights, &mut output),
                #[inline(always)]
                |row| _ = rotate(row),
                #[inline(always)]
                |row| {
                    for ((value, scale), bias) in row.iter_mut().zip(&self.scales).zip(&self.bias) {
                        *value = *value * scale + bias;
                    }
                },
            ),
        }
        output
    }

    /// The gradient of the input.
    pub fn backward(&self, d_output: &Matrix) -> Matrix {
        let array = &self.arrays[&self.name];
        let mut d_input = Matrix::zeros(d_output.rows(), array.shape[1]);
        match self.backward.get_or_init(|| pack(array, false)) {
            Weights::Float(weights) => weights.multiply(d_output.values(), d_input.values_mut()),
            Weights::Whole(weights) => multiply(
                (d_output, weights, &mut d_input),
                #[inline(always)]
                |row| {
                    for (d, scale) in row.iter_mut().zip(&self.scales) {
                        *d *= scale;
                    }
                },
                #[inline(always)]
                |row| _ = rotate(row),
            ),
        }
        d_input
    }
}

/// `output = after(before(input) × weights)`, row by row. Each row has its own scale, and so depends on no other.
fn multiply(
    (input, weights, output): (&Matrix, &Whole, &mut Matrix),
    before: impl Fn(&mut [f32]),
    after: impl Fn(&mut [f32]),
) {
    let (inputs, outputs) = (input.columns(), output.columns());
    let mut copy = vec![0.0; inputs];
    for (input, output) in
        input.values().chunks(BLOCK * inputs).zip(output.values_mut().chunks_mut(BLOCK * outputs))
    {
        let fill = |bytes: &mut [u8]| {
            let mut steps = [0.0; BLOCK];
            vectorised(
                #[inline(always)]
                || {
                    for ((row, bytes), step) in
                        input.chunks_exact(inputs).zip(bytes.chunks_exact_mut(inputs)).zip(&mut steps)
                    {
                        copy.copy_from_slice(row);
                        before(&mut copy);
                        *step = magnitude(&copy).max(f32::MIN_POSITIVE * INPUT_SCALE) / INPUT_SCALE;
                        to_bytes(&copy, 1.0 / *step, bytes);
                    }
                },
            );
            steps
        };
        weights.multiply(input.len() / inputs, fill, |steps, sums, offsets| {
            vectorised(
                #[inline(always)]
                || {
                    for ((row, sums), step) in
                        output.chunks_exact_mut(outputs).zip(sums.chunks_exact(outputs)).zip(steps)
                    {
                        for ((value, sum), offset) in row.iter_mut().zip(sums).zip(offsets) {
                            *value = (sum - offset) as f32 * step;
                        }
                        after(row);
                    }
                },
            )
        });
    }
}
