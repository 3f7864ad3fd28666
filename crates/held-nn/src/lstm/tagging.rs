//! The recurrence as the default recipe tags with it: coupled gates in eight bits.
//!
//! It gives the same bits as the general pass. But it goes straight from the whole-number sums to the cell, and from the
//! state to the next product's rounded input.

use super::{BiLstm, Schedule};
use crate::gemm::Packed;
use crate::int8::Left;
use crate::kernels::prefetch;
use crate::wide::*;
use crate::{Matrix, Params};

impl BiLstm {
    /// `None` for any other kind of cell.
    pub(super) fn tag<'a>(
        &self,
        params: &Params,
        projected: impl Fn(usize) -> &'a [f32],
        schedule: &Schedule,
    ) -> Option<Matrix> {
        let (width, lanes) = (self.width, schedule.sequences.len());
        let [Packed::Int8(forwards), Packed::Int8(backwards)] = self.recurrent.map(|id| params.packed(id))
        else {
            return None;
        };
        if self.units != 3 * width || !width.is_multiple_of(2 * LANES) {
            return None;
        }
        let mut output =
            Matrix::zeros(schedule.sequences.iter().map(|sequence| sequence.len()).sum(), 2 * width);
        let mut states = Left::default();
        for (direction, weights) in [forwards, backwards].into_iter().enumerate() {
            let (mut cells, mut sums) = (Matrix::zeros(lanes, width), vec![0; lanes * weights.stride()]);
            let input = |lane, step| {
                &projected(schedule.token(lane, step, direction))[direction * self.units..][..self.units]
            };
            let place = |lane, step| (2 * schedule.token(lane, step, direction) + direction) * width;
            let output = output.values_mut();
            with_vectors!(simd => for step in 0..schedule.steps() {
                let running = schedule.running(step);
                states.resize(running, width);
                if step > 0 {
                    weights.sums(&states, &mut sums);
                }
                for (lane, sums) in sums.chunks_exact(weights.stride()).take(running).enumerate() {
                    let gates = Gates {
                        sums: pairs(sums),
                        row_step: states.steps[lane],
                        steps: pairs(weights.steps()),
                        projected: pairs(input(lane, step)),
                        coming: pairs(input(lane, (step + 1).min(schedule.sequences[lane].len() - 1))),
                    };
                    gates.advance(simd, pairs_mut(cells.row_mut(lane)), pairs_mut(&mut output[place(lane, step)..][..width]));
                }
                for lane in 0..running {
                    let states = pairs_mut(&mut output[place(lane, step)..][..width]);
                    for ([low, high], cell) in states.iter_mut().zip(pairs(cells.row(lane))) {
                        let squashed = tanh([load(simd, &cell[0]), load(simd, &cell[1])]);
                        (load(simd, low) * squashed[0]).store_array(low);
                        (load(simd, high) * squashed[1]).store_array(high);
                    }
                }
                states.round(simd, 0, (0..running).map(|lane| &output[place(lane, step)..][..width]));
            });
        }
        Some(output)
    }
}

/// Two vectors' worth of units.
type Pair<T> = [[T; LANES]; 2];

#[inline(always)]
fn pairs<T>(values: &[T]) -> &[Pair<T>] {
    values.as_chunks().0.as_chunks().0
}

#[inline(always)]
fn pairs_mut<T>(values: &mut [T]) -> &mut [Pair<T>] {
    values.as_chunks_mut().0.as_chunks_mut().0
}

/// One lane's input to its three gates.
struct Gates<'a> {
    sums: &'a [Pair<i32>],
    row_step: f32,
    steps: &'a [Pair<f32>],
    projected: &'a [Pair<f32>],
    /// The next word's row. It lies elsewhere in memory, and is asked for bit by bit.
    coming: &'a [Pair<f32>],
}

impl Gates<'_> {
    #[inline(always)]
    fn input<S: Simd>(&self, simd: S, at: usize, half: usize) -> Floats<S> {
        prefetch(&self.coming[at][half][0]);
        let step = load(simd, &self.steps[at][half]) * self.row_step;
        load_whole(simd, &self.sums[at][half]) * step + load(simd, &self.projected[at][half])
    }

    /// `c = f c + (1 - f) g`, and the `output` gate. The logistic function is `(1 + tanh(x / 2)) / 2`.
    #[inline(always)]
    fn advance<S: Simd>(&self, simd: S, cell: &mut [Pair<f32>], output: &mut [Pair<f32>]) {
        let count = cell.len();
        for (at, (cell, output)) in cell.iter_mut().zip(output).enumerate() {
            let gates = tanh([
                self.input(simd, at, 0) * 0.5,
                self.input(simd, at, 1) * 0.5,
                self.input(simd, count + at, 0),
                self.input(simd, count + at, 1),
                self.input(simd, 2 * count + at, 0) * 0.5,
                self.input(simd, 2 * count + at, 1) * 0.5,
            ]);
            for half in 0..2 {
                let (forget, candidate) = (gates[half] * 0.5 + 0.5, gates[2 + half]);
                (candidate + forget * (load(simd, &cell[half]) - candidate)).store_array(&mut cell[half]);
                (gates[4 + half] * 0.5 + 0.5).store_array(&mut output[half]);
            }
        }
    }
}
