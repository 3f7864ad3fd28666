//! The recurrence of a bidirectional LSTM, over a batch of sequences without padding.
//!
//! The input projection is a [`Linear`] of its own, so that tagging can cache it per word. Its output has
//! one block for each direction, and in each block the gates input, forget, candidate and output.

use std::cmp::Reverse;
use std::iter::once;
use std::ops::Range;

use crate::kernels::{fetch, sigmoid, tanh, vectorised};
use crate::params::Usage;
use crate::{Gradients, Init, Linear, Matrix, ParamId, Params};

/// Recurrent weights for both directions.
pub struct BiLstm {
    recurrent: [ParamId; 2],
    width: usize,
}

/// What [`BiLstm::backward`] needs from the forward pass. One row per token.
pub struct LstmTape {
    /// After their activations. The backward pass turns them into their gradients.
    gates: Matrix,
    previous_states: [Matrix; 2],
    previous_cells: [Matrix; 2],
}

/// The sequences of a batch, longest first, so that those still running at any step are the first ones.
struct Schedule {
    sequences: Vec<Range<usize>>,
}

impl Schedule {
    fn new(sequences: &[Range<usize>]) -> Self {
        let mut sequences = sequences.to_vec();
        sequences.sort_by_key(|sequence| Reverse(sequence.len()));
        Self { sequences }
    }

    fn steps(&self) -> usize {
        self.sequences.first().map_or(0, Range::len)
    }

    fn running(&self, step: usize) -> usize {
        self.sequences.partition_point(|sequence| sequence.len() > step)
    }

    #[inline(always)]
    fn token(&self, lane: usize, step: usize, direction: usize) -> usize {
        let sequence = &self.sequences[lane];
        if direction == 0 { sequence.start + step } else { sequence.end - 1 - step }
    }
}

impl BiLstm {
    /// The input projection and the recurrence, `width` units in each direction.
    pub fn new(params: &mut Params, name: &str, inputs: usize, width: usize) -> (Linear, Self) {
        // An open forget gate lets gradients travel far from the first step.
        let bias = (0..4 * width).map(|unit| f32::from(unit / width == 1)).collect();
        let projection = Linear::with_bias(params, &format!("{name}.input"), inputs, 8 * width, bias);
        let init = Init::Uniform((1.0 / width as f32).sqrt());
        let recurrent = ["forward", "backward"].map(|side| {
            params.declare(format!("{name}.{side}"), [width, 4 * width], Usage::BoundedProduct, init.clone())
        });
        (projection, Self { recurrent, width })
    }

    /// An empty tape for `tokens` tokens.
    pub fn tape(&self, tokens: usize) -> LstmTape {
        let pair = || [0, 1].map(|_| Matrix::zeros(tokens, self.width));
        LstmTape {
            gates: Matrix::zeros(tokens, 8 * self.width),
            previous_states: pair(),
            previous_cells: pair(),
        }
    }

    /// `projected(token)` is `[8 × width]`, and `sequences` divide the tokens. Returns `[tokens, 2 × width]`.
    pub fn forward<'a>(
        &self,
        params: &Params,
        projected: impl Fn(usize) -> &'a [f32],
        sequences: &[Range<usize>],
        mut tape: Option<&mut LstmTape>,
    ) -> Matrix {
        let (width, schedule) = (self.width, Schedule::new(sequences));
        let mut output = Matrix::zeros(sequences.iter().map(Range::len).sum(), 2 * width);
        let (mut gates, mut activated) = (Matrix::zeros(sequences.len(), 4 * width), vec![0.0; 4 * width]);
        for direction in 0..2 {
            let mut states = Matrix::zeros(sequences.len(), width);
            let mut cells = states.clone();
            let block = direction * 4 * width..(direction + 1) * 4 * width;
            for step in 0..schedule.steps() {
                let running = schedule.running(step);
                match step {
                    0 => gates.values_mut().fill(0.0),
                    _ => params
                        .packed(self.recurrent[direction])
                        .multiply(states.slice(0..running), gates.slice_mut(0..running)),
                }
                vectorised(
                    #[inline(always)]
                    || {
                        for lane in 0..running {
                            let token = schedule.token(lane, step, direction);
                            // Each word's row lies elsewhere in memory.
                            let (next_lane, next_step) =
                                if lane + 1 < running { (lane + 1, step) } else { (0, step + 1) };
                            if next_step < schedule.steps() {
                                fetch(once(
                                    &projected(schedule.token(next_lane, next_step, direction))
                                        [block.clone()],
                                ));
                            }
                            let projected = &projected(token)[block.clone()];
                            if let Some(tape) = tape.as_deref_mut() {
                                tape.previous_states[direction]
                                    .row_mut(token)
                                    .copy_from_slice(states.row(lane));
                                tape.previous_cells[direction]
                                    .row_mut(token)
                                    .copy_from_slice(cells.row(lane));
                                let kept = &mut tape.gates.row_mut(token)[block.clone()];
                                activate(gates.row(lane), projected, kept);
                                advance(kept, cells.row_mut(lane), states.row_mut(lane));
                            } else {
                                activate(gates.row(lane), projected, &mut activated);
                                advance(&activated, cells.row_mut(lane), states.row_mut(lane));
                            }
                            output.row_mut(token)[direction * width..][..width]
                                .copy_from_slice(states.row(lane));
                        }
                    },
                );
            }
        }
        output
    }

    /// Adds to the gradients of the recurrent weights, and returns that of the projected input.
    pub fn backward(
        &self,
        params: &Params,
        mut tape: LstmTape,
        sequences: &[Range<usize>],
        d_output: &Matrix,
        gradients: &mut Gradients,
    ) -> Matrix {
        let (width, schedule) = (self.width, Schedule::new(sequences));
        let mut d_gates = Matrix::zeros(sequences.len(), 4 * width);
        for direction in 0..2 {
            let mut d_states = Matrix::zeros(sequences.len(), width);
            let mut d_cells = d_states.clone();
            let block = direction * 4 * width..(direction + 1) * 4 * width;
            for step in (0..schedule.steps()).rev() {
                let running = schedule.running(step);
                vectorised(
                    #[inline(always)]
                    || {
                        for lane in 0..running {
                            let token = schedule.token(lane, step, direction);
                            let gates = &mut tape.gates.row_mut(token)[block.clone()];
                            let d_state =
                                [d_states.row(lane), &d_output.row(token)[direction * width..][..width]];
                            let previous_cell = tape.previous_cells[direction].row(token);
                            step_back(gates, previous_cell, d_state, d_cells.row_mut(lane));
                            d_gates.row_mut(lane).copy_from_slice(gates);
                        }
                    },
                );
                if step > 0 {
                    let transpose = params.packed_transpose(self.recurrent[direction]);
                    transpose.multiply(d_gates.slice(0..running), d_states.slice_mut(0..running));
                }
            }
            let (weights, states) = (self.recurrent[direction], &tape.previous_states[direction]);
            params.packed(weights).add_gradient(states, &tape.gates, block, gradients.of(weights));
        }
        tape.gates
    }
}

#[inline(always)]
fn quarters(gates: &mut [f32]) -> [&mut [f32]; 4] {
    let width = gates.len() / 4;
    let (first, second) = gates.split_at_mut(2 * width);
    let ((input, forget), (candidate, output)) = (first.split_at_mut(width), second.split_at_mut(width));
    [input, &mut forget[..width], &mut candidate[..width], &mut output[..width]]
}

/// `gates = activation(recurrent + projected)`
#[inline(always)]
fn activate(recurrent: &[f32], projected: &[f32], gates: &mut [f32]) {
    let width = gates.len() / 4;
    for (gate, units) in gates.chunks_exact_mut(width).enumerate() {
        let inputs = recurrent[gate * width..][..width].iter().zip(&projected[gate * width..][..width]);
        if gate == 2 {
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

/// `c = f c + i g` and `h = o tanh(c)`
#[inline(always)]
fn advance(gates: &[f32], cell: &mut [f32], state: &mut [f32]) {
    let width = cell.len();
    let (input, forget) = (&gates[..width], &gates[width..][..width]);
    let (candidate, output) = (&gates[2 * width..][..width], &gates[3 * width..][..width]);
    let state = &mut state[..width];
    for unit in 0..width {
        cell[unit] = forget[unit] * cell[unit] + input[unit] * candidate[unit];
        state[unit] = output[unit] * tanh(cell[unit]);
    }
}

/// Replaces activated `gates` by the gradient before their activations, and moves `d_cell` one step back.
/// The state's gradient comes in two parts: from the next step, and from the layer above.
#[inline(always)]
fn step_back(gates: &mut [f32], previous_cell: &[f32], d_state: [&[f32]; 2], d_cell: &mut [f32]) {
    let [input, forget, candidate, output] = quarters(gates);
    let width = input.len();
    let (previous_cell, d_cell) = (&previous_cell[..width], &mut d_cell[..width]);
    let (from_next, from_above) = (&d_state[0][..width], &d_state[1][..width]);
    for unit in 0..width {
        let (i, f, g, o) = (input[unit], forget[unit], candidate[unit], output[unit]);
        let squashed = tanh(f * previous_cell[unit] + i * g);
        let d_h = from_next[unit] + from_above[unit];
        let d_c = d_cell[unit] + d_h * o * (1.0 - squashed * squashed);
        input[unit] = d_c * g * i * (1.0 - i);
        forget[unit] = d_c * previous_cell[unit] * f * (1.0 - f);
        candidate[unit] = d_c * i * (1.0 - g * g);
        output[unit] = d_h * squashed * o * (1.0 - o);
        d_cell[unit] = d_c * f;
    }
}
