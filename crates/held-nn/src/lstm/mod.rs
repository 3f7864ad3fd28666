//! The recurrence of a bidirectional LSTM, over a batch of sequences without padding.
//!
//! It consists of scans, each of which passes over the sequences on its own: those forwards, and then as many backwards.
//! The input projection is a [`Linear`] of its own, so that tagging can cache it per word. Its output has
//! a part for each scan, and in each part the gates input, forget, candidate and output. Only [`Gates::Separate`] has the first.

mod classic;
mod lean;
mod tagging;

use std::cmp::Reverse;
use std::iter::once;
use std::ops::Range;

use crate::kernels::{fetch, vectorised};
use crate::params::Usage;
use crate::{Gradients, Init, Linear, Matrix, ParamId, Params};

/// The units of a scan of [`Gates::Lean`].
const SCAN_WIDTH: usize = 64;

/// How a cell decides what to take in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Gates {
    /// By an input gate.
    Separate,
    /// It takes in as much as it forgets (Greff et al. 2017), which saves a quarter of the work.
    Coupled,
    /// Coupled, with cheaper activations. A wide direction is cut into scans that do not see each other's states, so that
    /// the recurrence's cost grows only in step with the width.
    Lean,
}

/// Recurrent weights for both directions.
pub struct BiLstm {
    /// One for each scan.
    recurrent: Vec<ParamId>,
    gates: Gates,
    /// Of one scan's state.
    width: usize,
    /// The units of all gates of one scan.
    units: usize,
}

/// What [`BiLstm::backward`] needs from the forward pass. One row per token.
pub struct LstmTape {
    /// After their activations. The backward pass turns them into their gradients.
    gates: Matrix,
    /// For each scan.
    previous_states: Vec<Matrix>,
    previous_cells: Vec<Matrix>,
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
        let scans =
            if gates == Gates::Lean && width.is_multiple_of(SCAN_WIDTH) { width / SCAN_WIDTH } else { 1 };
        let width = width / scans;
        let (units, forget) = if gates == Gates::Separate { (4 * width, 1) } else { (3 * width, 0) };
        // An open forget gate lets gradients travel far from the first step.
        let bias = (0..units).map(|unit| f32::from(unit / width == forget)).collect();
        let projection = Linear::with_bias(params, &format!("{name}.input"), inputs, 2 * scans * units, bias);
        let init = Init::Uniform((1.0 / width as f32).sqrt());
        let declare = |scan: usize| {
            let side = ["forward", "backward"][scan / scans];
            let name = match scan % scans {
                0 => format!("{name}.{side}"),
                further => format!("{name}.{side}.{further}"),
            };
            params.declare(name, [width, units], Usage::BoundedProduct, init.clone())
        };
        (projection, Self { recurrent: (0..2 * scans).map(declare).collect(), gates, width, units })
    }

    /// Each scan's number, its direction and its weights.
    fn scans(&self) -> impl Iterator<Item = (usize, usize, ParamId)> {
        self.recurrent
            .iter()
            .enumerate()
            .map(|(scan, &weights)| (scan, 2 * scan / self.recurrent.len(), weights))
    }

    /// An empty tape for `tokens` tokens.
    pub fn tape(&self, tokens: usize) -> LstmTape {
        let for_each_scan = || self.scans().map(|_| Matrix::zeros(tokens, self.width)).collect();
        LstmTape {
            gates: Matrix::zeros(tokens, self.recurrent.len() * self.units),
            previous_states: for_each_scan(),
            previous_cells: for_each_scan(),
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
        let mut output = Matrix::zeros(sequences.iter().map(Range::len).sum(), self.recurrent.len() * width);
        let (mut gates, mut activated) = (Matrix::zeros(sequences.len(), self.units), vec![0.0; self.units]);
        for (scan, direction, weights) in self.scans() {
            let mut states = Matrix::zeros(sequences.len(), width);
            let mut cells = states.clone();
            let block = scan * self.units..(scan + 1) * self.units;
            for step in 0..schedule.steps() {
                let running = schedule.running(step);
                match step {
                    0 => gates.values_mut().fill(0.0),
                    _ => {
                        params.packed(weights).multiply(states.slice(0..running), gates.slice_mut(0..running))
                    }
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
                            let kept = match tape.as_deref_mut() {
                                Some(tape) => {
                                    tape.previous_states[scan]
                                        .row_mut(token)
                                        .copy_from_slice(states.row(lane));
                                    tape.previous_cells[scan].row_mut(token).copy_from_slice(cells.row(lane));
                                    &mut tape.gates.row_mut(token)[block.clone()]
                                }
                                None => &mut activated[..],
                            };
                            let (cell, state) = (cells.row_mut(lane), states.row_mut(lane));
                            if self.gates == Gates::Lean {
                                lean::advance([gates.row(lane), projected], kept, cell, state);
                            } else {
                                classic::activate(width, gates.row(lane), projected, kept);
                                classic::advance(kept, cell, state);
                            }
                            output.row_mut(token)[scan * width..][..width].copy_from_slice(states.row(lane));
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
        for (scan, direction, weights) in self.scans() {
            let mut d_states = Matrix::zeros(sequences.len(), width);
            let mut d_cells = d_states.clone();
            let block = scan * self.units..(scan + 1) * self.units;
            for step in (0..schedule.steps()).rev() {
                let running = schedule.running(step);
                vectorised(
                    #[inline(always)]
                    || {
                        for lane in 0..running {
                            let token = schedule.token(lane, step, direction);
                            let coming = schedule.token(lane, step.saturating_sub(1), direction);
                            let own = [
                                &tape.gates.row(coming)[block.clone()],
                                &d_output.row(coming)[scan * width..][..width],
                                tape.previous_cells[scan].row(coming),
                            ];
                            fetch(own.into_iter());
                            let gates = &mut tape.gates.row_mut(token)[block.clone()];
                            let d_state = [d_states.row(lane), &d_output.row(token)[scan * width..][..width]];
                            let previous_cell = tape.previous_cells[scan].row(token);
                            if self.gates == Gates::Lean {
                                lean::step_back(gates, previous_cell, d_state, d_cells.row_mut(lane));
                            } else {
                                classic::step_back(gates, previous_cell, d_state, d_cells.row_mut(lane));
                            }
                            d_gates.row_mut(lane).copy_from_slice(gates);
                        }
                    },
                );
                if step > 0 {
                    let transpose = params.packed_transpose(weights);
                    transpose.multiply(d_gates.slice(0..running), d_states.slice_mut(0..running));
                }
            }
            let states = &tape.previous_states[scan];
            params.packed(weights).add_gradient(states, &tape.gates, block, gradients.of(weights));
        }
        tape.gates
    }
}
