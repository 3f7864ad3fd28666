//! One step of the classic cell, forward and back.

use crate::kernels::{sigmoid, tanh};

/// `gates = activation(recurrent + projected)`
#[inline(always)]
pub(super) fn activate(width: usize, recurrent: &[f32], projected: &[f32], gates: &mut [f32]) {
    let candidate = gates.len() - 2 * width;
    for (units, first) in gates.chunks_exact_mut(width).zip((0..).step_by(width)) {
        let inputs = recurrent[first..][..width].iter().zip(&projected[first..][..width]);
        if first == candidate {
            for (unit, (recurrent, projected)) in units.iter_mut().zip(inputs) {
                *unit = tanh(recurrent + projected);
            }
        } else {
            for (unit, (recurrent, projected)) in units.iter_mut().zip(inputs) {
                *unit = sigmoid(recurrent + projected);
            }
        }
    }
}

/// `c = f c + i g` and `h = o tanh(c)`, where coupled gates have `i = 1 - f`.
#[inline(always)]
pub(super) fn advance(gates: &[f32], cell: &mut [f32], state: &mut [f32]) {
    let width = cell.len();
    let (input, rest) = gates.split_at(gates.len() - 3 * width);
    let (forget, candidate, output) = (&rest[..width], &rest[width..][..width], &rest[2 * width..][..width]);
    let state = &mut state[..width];
    if let Some(input) = input.get(..width) {
        for unit in 0..width {
            cell[unit] = forget[unit] * cell[unit] + input[unit] * candidate[unit];
        }
    } else {
        for unit in 0..width {
            cell[unit] = candidate[unit] + forget[unit] * (cell[unit] - candidate[unit]);
        }
    }
    for unit in 0..width {
        state[unit] = output[unit] * tanh(cell[unit]);
    }
}

/// Replaces activated `gates` by the gradient before their activations, and moves `d_cell` one step back.
/// The state's gradient comes in two parts: from the next step, and from the layer above.
#[inline(always)]
pub(super) fn step_back(gates: &mut [f32], previous_cell: &[f32], d_state: [&[f32]; 2], d_cell: &mut [f32]) {
    let width = d_cell.len();
    let (input, rest) = gates.split_at_mut(gates.len() - 3 * width);
    let (forget, rest) = rest.split_at_mut(width);
    let (candidate, output) = rest.split_at_mut(width);
    let (output, previous_cell) = (&mut output[..width], &previous_cell[..width]);
    let (from_next, from_above) = (&d_state[0][..width], &d_state[1][..width]);
    // A macro, since a closure might not be inlined. It gives the gradients of the activated input and forget gates.
    macro_rules! through_cell {
        ($unit:ident, $i:expr, $f:ident) => {{
            let (i, g, o) = ($i, candidate[$unit], output[$unit]);
            let squashed = tanh($f * previous_cell[$unit] + i * g);
            let d_h = from_next[$unit] + from_above[$unit];
            let d_c = d_cell[$unit] + d_h * o * (1.0 - squashed * squashed);
            candidate[$unit] = d_c * i * (1.0 - g * g);
            output[$unit] = d_h * squashed * o * (1.0 - o);
            d_cell[$unit] = d_c * $f;
            (d_c * g, d_c * previous_cell[$unit])
        }};
    }
    if let Some(input) = input.get_mut(..width) {
        for unit in 0..width {
            let (i, f) = (input[unit], forget[unit]);
            let (d_i, d_f) = through_cell!(unit, i, f);
            (input[unit], forget[unit]) = (d_i * i * (1.0 - i), d_f * f * (1.0 - f));
        }
    } else {
        for unit in 0..width {
            let f = forget[unit];
            let (d_i, d_f) = through_cell!(unit, 1.0 - f, f);
            forget[unit] = (d_f - d_i) * f * (1.0 - f);
        }
    }
}
