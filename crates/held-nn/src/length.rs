//! Holds each row to one length.

use crate::Matrix;
use crate::kernels::dot;

/// Keeps a row of zeros at zero.
const EPSILON: f32 = 1e-6;

/// `y = length × x / |x|`
pub fn forward(input: &Matrix, length: f32) -> Matrix {
    let mut output = input.clone();
    for row in output.values_mut().chunks_exact_mut(input.columns()) {
        let scale = length / (dot(row, row) + EPSILON).sqrt();
        row.iter_mut().for_each(|value| *value *= scale);
    }
    output
}

/// The gradient of the input: that of the output, less its part along the row.
pub fn backward(input: &Matrix, length: f32, mut d_output: Matrix) -> Matrix {
    for row in 0..input.rows() {
        let (x, d) = (input.row(row), d_output.row_mut(row));
        let square = dot(x, x) + EPSILON;
        let (along, scale) = (dot(d, x) / square, length / square.sqrt());
        d.iter_mut().zip(x).for_each(|(d, x)| *d = scale * (*d - along * x));
    }
    d_output
}
