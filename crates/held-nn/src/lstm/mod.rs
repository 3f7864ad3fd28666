//! The recurrence of a bidirectional LSTM, over a batch of sequences without padding.
//!
//! The input projection is a [`Linear`] of its own, so that tagging can cache it per word. Its output has
//! one block for each direction, and in each block the gates input, forget, candidate and output.
//! With [`Gates::Coupled`] the first is left out.

mod tagging;

use std::cmp::Reverse;
use std::iter::once;
use std::ops::Range;

use crate::kernels::{fetch, sigmoid, tanh, vectorised};
use crate::params::Usage;
use crate::{Gradients, Init, Linear, Matrix, ParamId, Params};

/// How a cell decides what to take in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Gates {
    /// By an input gate.
    Separate,
    /// It takes in as much as it forgets (Greff et al. 2017), which saves a quarter of the work.
    Coupled,
}

/// Recurrent weights for both directions.
pub struct BiLstm {
    recurrent: [ParamId; 2],
    width: usize,
    /// The units of all gates of one direction.
    units: usize,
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
    pub fn new(params: &mut Params, name: &str, inputs: usize, width: usize, gates: Gates) -> (Linear, Self) {
        let (units, forget) = if gates == Gates::Coupled { (3 * width, 0) } else { (4 * width, 1) };
        // An open forget gate lets gradients travel far from the first step.
        let bias = (0..units).map(|unit| f32::from(unit / width == forget)).collect();
        let projection = Linear::with_bias(params, &format!("{name}.input"), inputs, 2 * units, bias);
        let init = Init::Uniform((1.0 / width as f32).sqrt());
        let recurrent = ["forward", "backward"].map(|side| {
            params.declare(format!("{name}.{side}"), [width, units], Usage::BoundedProduct, init.clone())
        });
        (projection, Self { recurrent, width, units })
    }

    /// An empty tape for `tokens` tokens.
    pub fn tape(&self, tokens: usize) -> LstmTape {
        let pair = || [0, 1].map(|_| Matrix::zeros(tokens, self.width));
        LstmTape {
            gates: Matrix::zeros(tokens, 2 * self.units),
            previous_states: pair(),
            previous_cells: pair(),
        }
    }

    /// `projected(token)` is a row of the projection, and `sequences` divide the tokens. Returns `[tokens, 2 × width]`.
    pub fn forward<'a>(
        &self,
        params: &Params,
        projected: impl Fn(usize) -> &'a [f32],
        sequences: &[Range<usize>],
        mut tape: Option<&mut LstmTape>,
    ) -> Matrix {
        let (width, schedule) = (self.width, Schedule::new(sequences));
        if tape.is_none()
            && let Some(output) = self.tag(params, &projected, &schedule)
        {
            return output;
        }
        let mut output = Matrix::zeros(sequences.iter().map(Range::len).sum(), 2 * width);
        let (mut gates, mut activated) = (Matrix::zeros(sequences.len(), self.units), vec![0.0; self.units]);
        for direction in 0..2 {
            let mut states = Matrix::zeros(sequences.len(), width);
            let mut cells = states.clone();
            let block = direction * self.units..(direction + 1) * self.units;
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
                                activate(width, gates.row(lane), projected, kept);
                                advance(kept, cells.row_mut(lane), states.row_mut(lane));
                            } else {
                                activate(width, gates.row(lane), projected, &mut activated);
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
        let mut d_gates = Matrix::zeros(sequences.len(), self.units);
        for direction in 0..2 {
            let mut d_states = Matrix::zeros(sequences.len(), width);
            let mut d_cells = d_states.clone();
            let block = direction * self.units..(direction + 1) * self.units;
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

/// `gates = activation(recurrent + projected)`
#[inline(always)]
fn activate(width: usize, recurrent: &[f32], projected: &[f32], gates: &mut [f32]) {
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
fn advance(gates: &[f32], cell: &mut [f32], state: &mut [f32]) {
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
fn step_back(gates: &mut [f32], previous_cell: &[f32], d_state: [&[f32]; 2], d_cell: &mut [f32]) {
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
