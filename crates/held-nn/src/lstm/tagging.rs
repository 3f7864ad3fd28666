//! The lean cell's recurrence in eight bits, for tagging.
//!
//! It goes straight from whole-number sums to the cell, and from there to a rounded state, which is both the next product's
//! input and the output. Its projected rows hold [`halves`](crate::halves).

use std::ops::Range;

use super::lean::LIMIT;
use super::{BiLstm, Gates, Schedule};
use crate::gemm::Packed;
use crate::int8::{Columns, Left, UNIT_STEP, round_pair};
use crate::kernels::prefetch;
use crate::wide::*;
use crate::{InputRows, Params, halves};

const PAIR: usize = 2 * LANES;
/// Each word's row lies elsewhere in memory, and is asked for this many steps before it is read.
const AHEAD: usize = 2;

impl BiLstm {
    /// Whether it can [`tag`](Self::tag).
    pub fn is_fused(&self, params: &Params) -> bool {
        self.gates == Gates::Lean
            && [PAIR, 2 * PAIR].contains(&self.width)
            && matches!(params.packed(self.recurrent[0]), Packed::Int8(_))
    }

    /// Nearly what [`BiLstm::forward`] gives, from each token's `projected` row in halves.
    pub fn tag(&self, params: &Params, projected: &[&[f32]], sequences: &[Range<usize>]) -> InputRows {
        let schedule = Schedule::new(sequences);
        let mut output = Left::of_units(projected.len(), self.recurrent.len() * self.width);
        for (number, direction, weights) in self.scans() {
            let Packed::Int8(weights) = params.packed(weights) else {
                unreachable!("the caller asked `is_fused`")
            };
            let scan = Scan { number, direction, weights, schedule: &schedule, projected };
            with_vectors!(simd => match self.width {
                PAIR => scan.run::<1, _>(simd, &mut output),
                _ => scan.run::<2, _>(simd, &mut output),
            });
        }
        InputRows(output)
    }
}

struct Scan<'a> {
    number: usize,
    direction: usize,
    weights: &'a Columns,
    schedule: &'a Schedule,
    projected: &'a [&'a [f32]],
}

/// Something for each of the three gates and each pair of vectors.
type ByGate<T, const PAIRS: usize> = [[T; PAIRS]; 3];

#[inline(always)]
fn by_gate<T, const PAIRS: usize>(values: &[T]) -> &[ByGate<T, PAIRS>] {
    values.as_chunks().0.as_chunks().0
}

impl Scan<'_> {
    /// Its part of a token's row.
    #[inline(always)]
    fn input<const PAIRS: usize>(&self, token: usize) -> &ByGate<[f32; LANES], PAIRS> {
        &by_gate(self.projected[token].as_chunks().0)[self.number]
    }

    /// With a width that the compiler knows, a step needs no loop and few checks.
    #[inline(always)]
    fn run<const PAIRS: usize, S: Simd>(&self, simd: S, output: &mut Left) {
        let Self { number, direction, weights, schedule, .. } = *self;
        let (lanes, scans) = (schedule.sequences.len(), 4 * output.depth / (PAIRS * PAIR));
        let (mut states, mut sums) = (Left::of_units(lanes, PAIRS * PAIR), vec![0; lanes * weights.stride()]);
        let mut cells = vec![[[[0.0; LANES]; 2]; PAIRS]; lanes];
        let steps = Vec::from_iter(weights.steps().iter().map(|step| step * UNIT_STEP));
        let steps = &by_gate::<_, PAIRS>(pairs(&steps))[0];
        let output: &mut [[[u8; PAIR]; PAIRS]] =
            output.quads.as_flattened_mut().as_chunks_mut().0.as_chunks_mut().0;
        for step in 0..schedule.steps() {
            while schedule.sequences[states.steps.len() - 1].len() <= step {
                states.steps.pop();
            }
            if step > 0 {
                weights.sums(&states, &mut sums);
            }
            let rounded = states.quads.as_flattened_mut().as_chunks_mut().0.as_chunks_mut::<PAIRS>().0;
            let running =
                schedule.sequences[..states.steps.len()].iter().zip(sums.chunks_exact(weights.stride()));
            for ((sequence, sums), (cell, state)) in running.zip(cells.iter_mut().zip(rounded)) {
                let (token, coming) = match direction {
                    0 => (sequence.start + step, (sequence.start + step + AHEAD).min(sequence.end - 1)),
                    _ => (sequence.end - 1 - step, (sequence.end - 1 - step).saturating_sub(AHEAD)),
                };
                self.input::<PAIRS>(coming).as_flattened().iter().for_each(|line| prefetch(&line[0]));
                let (projected, sums) = (self.input::<PAIRS>(token), &by_gate::<_, PAIRS>(pairs(sums))[0]);
                let place = &mut output[token * scans + number];
                for pair in 0..PAIRS {
                    let mut gates = [[Floats::splat(simd, 0.0); 2]; 3];
                    for (gate, inputs) in gates.iter_mut().enumerate() {
                        *inputs = halves::split(load(simd, &projected[gate][pair]));
                        for (half, input) in inputs.iter_mut().enumerate() {
                            let step = load(simd, &steps[gate][pair][half]);
                            *input = load_whole(simd, &sums[gate][pair][half]).mul_add_precise(step, *input);
                        }
                    }
                    let bytes = round_pair(advance(simd, gates, &mut cell[pair]));
                    (state[pair], place[pair]) = (bytes, bytes);
                }
            }
        }
    }
}

/// `offset + height × squash(x / stretch)`
#[inline(always)]
fn squash<S: Simd>(simd: S, x: Floats<S>, stretch: f32, height: f32, offset: f32) -> Floats<S> {
    let (x, slope) = (x.max(-LIMIT * stretch).min(LIMIT * stretch), height / stretch);
    let factor =
        x.abs().mul_add_precise(Floats::splat(simd, -0.25 * slope / stretch), Floats::splat(simd, slope));
    x.mul_add_precise(factor, Floats::splat(simd, offset))
}

/// [`super::lean::advance`] on the inputs of the three gates. The state is counted in steps of eight bits.
#[inline(always)]
fn advance<S: Simd>(simd: S, gates: [[Floats<S>; 2]; 3], cell: &mut Pair<f32>) -> [Floats<S>; 2] {
    let mut states = gates[2];
    for (half, (state, cell)) in states.iter_mut().zip(cell).enumerate() {
        let forget = squash(simd, gates[0][half], 2.0, 0.5, 0.5);
        let candidate = squash(simd, gates[1][half], 1.0, 1.0, 0.0);
        let new = forget.mul_add_precise(load(simd, cell) - candidate, candidate);
        new.store_array(cell);
        *state = new * squash(simd, *state, 2.0, 0.5 / UNIT_STEP, 0.5 / UNIT_STEP);
    }
    states
}
