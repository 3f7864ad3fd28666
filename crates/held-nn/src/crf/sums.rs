//! The forward and backward sums, with the kinds side by side in vectors.

use fearless_simd::{f32x8, f64x8};

use super::Lattice;
use crate::wide::*;

pub(super) const WIDE: usize = 8;

/// Neighbouring kinds.
pub(super) type Block = [f64; WIDE];

/// A square matrix as `[blocks of columns, rows]`, filled up with zeros.
pub(super) fn in_blocks(matrix: &[f64], size: usize) -> Vec<Block> {
    let block = |first: usize| {
        matrix
            .chunks_exact(size)
            .map(move |row| std::array::from_fn(|at| row.get(first + at).copied().unwrap_or(0.0)))
    };
    (0..size).step_by(WIDE).flat_map(block).collect()
}

#[inline(always)]
fn kinds<S: Simd>(simd: S, buffer: &[f64], at: usize) -> f64x8<S> {
    f64x8::from_slice(simd, &buffer[at..at + WIDE])
}

#[inline(always)]
fn store<S: Simd>(values: f64x8<S>, buffer: &mut [f64], at: usize) {
    values.store_slice(&mut buffer[at..at + WIDE]);
}

/// One block of `input × matrix`.
#[inline(always)]
fn through<S: Simd>(simd: S, input: &[f64], rows: &[Block]) -> f64x8<S> {
    let mut sums = f64x8::splat(simd, 0.0);
    for (&weight, row) in input.iter().zip(rows) {
        sums += f64x8::load_array_ref(simd, row) * weight;
    }
    sums
}

/// `output = input × matrix`
pub(super) fn multiply(input: &[f64], matrix: &[Block], output: &mut [f64]) {
    with_vectors!(simd => for (rows, output) in matrix.chunks_exact(input.len()).zip(output.chunks_mut(WIDE)) {
        output.copy_from_slice(&through(simd, input, rows).as_slice()[..output.len()]);
    });
}

#[inline(always)]
fn largest<S: Simd>(simd: S, scores: &[f32]) -> f32 {
    let Some(last) = scores.last_chunk() else { return crate::kernels::max(scores) };
    let mut tops = load(simd, last);
    for chunk in scores.as_chunks().0 {
        tops = tops.max(load(simd, chunk));
    }
    tops.reduce_max()
}

impl Lattice {
    /// Runs the forward and backward sums over `[tokens, tags]` emissions.
    pub fn fill(&mut self, emissions: &[f32]) {
        self.length = emissions.len() / (4 * self.labels + 1);
        let (size, stride) = ((self.length + 1) * self.stride, self.stride);
        for buffer in self.buffers() {
            // All but their ends is written before it is read.
            buffer.resize(buffer.len().max(size), 0.0);
            buffer[..stride].fill(0.0);
            buffer[size - stride..size].fill(0.0);
        }
        self.emit.resize(self.emit.len().max(4 * size), 0.0);
        with_vectors!(simd => {
            self.exponentiate(simd, emissions);
            self.sum_forward(simd);
            self.sum_backward(simd);
        });
    }

    #[inline(always)]
    fn exponentiate<S: Simd>(&mut self, simd: S, emissions: &[f32]) {
        let tags = 4 * self.labels + 1;
        // The last row's vectors reach past its end.
        self.shares.clear();
        self.shares.extend_from_slice(emissions);
        self.shares.resize((emissions.len() + LANES).next_multiple_of(LANES), 0.0);
        self.shift = 0.0;
        for (token, scores) in emissions.chunks_exact(tags).enumerate() {
            let top = largest(simd, scores);
            self.shift += f64::from(top);
            let row = &mut self.shares[token * tags..][..tags];
            if tags < LANES {
                row.iter_mut().for_each(|score| *score -= top);
                continue;
            }
            for at in (0..tags).step_by(LANES).map(|at| at.min(tags - LANES)) {
                (load(simd, part(scores, at)) - top).store_slice(&mut row[at..at + LANES]);
            }
        }
        // One long loop vectorises better than a short one for each token.
        for shares in self.shares.as_chunks_mut().0 {
            exp(simd, load(simd, shares)).store_array(shares);
        }
    }

    /// entering = closed × e^T;  closed' = entering·S + open·E;  open' = entering·B + open·I
    ///
    /// A token's scale is the total before it, so that the division runs beside the product.
    #[inline(always)]
    fn sum_forward<S: Simd>(&mut self, simd: S) {
        let (labels, count, stride) = (self.labels, self.labels + 1, self.stride);
        let only = |is_wanted: &dyn Fn(usize) -> bool| {
            Vec::from_iter((0..stride).map(|kind| f64::from(is_wanted(kind))))
        };
        let (is_entity, is_outside) = (only(&|kind| (1..count).contains(&kind)), only(&|kind| kind == 0));
        self.scales.clear();
        self.closed[0] = 1.0;
        let mut total = 1.0;
        for token in 0..self.length {
            let (here, shares) = (token * stride, &self.shares[token * (4 * labels + 1)..]);
            let (scale, mut totals) = (1.0 / total, f64x8::splat(simd, 0.0));
            self.scales.push(total);
            for (first, rows) in (0..stride).step_by(WIDE).zip(self.blocks[0].chunks_exact(count)) {
                let entering = through(simd, &self.closed[here..here + count], rows);
                let open = kinds(simd, &self.open, here + first);
                let mut emit = [kinds(simd, &is_entity, first) * scale; 4];
                for (tag, emit) in emit.iter_mut().enumerate() {
                    let (low, high) =
                        f32x8::from_slice(simd, &shares[tag * labels + first..][..WIDE]).widen();
                    *emit *= low.combine(high);
                }
                emit[3] += kinds(simd, &is_outside, first) * (scale * f64::from(shares[0]));
                for (tag, &emit) in emit.iter().enumerate() {
                    store(emit, &mut self.emit, 4 * here + tag * stride + first);
                }
                let [begin, inside, end, single] = emit;
                let (closed, open) = (entering * single + open * end, entering * begin + open * inside);
                store(entering, &mut self.entering, here + first);
                store(closed, &mut self.closed, here + stride + first);
                store(open, &mut self.open, here + stride + first);
                totals += closed + open;
            }
            // In one order, whatever the width of the processor's vectors.
            let [a, b, c, d, e, f, g, h] = totals.to_array();
            total = ((a + e) + (c + g)) + ((b + f) + (d + h));
        }
        let last = self.at(&self.closed, self.length);
        self.scales.push(last.iter().zip(&self.steps_back).map(|(closed, step)| closed * step).sum());
    }

    /// after_closed = e^T × beginning';  beginning = S·after_closed + B·after_open;
    /// after_open = E'·after_closed' + I'·after_open'
    #[inline(always)]
    fn sum_backward<S: Simd>(&mut self, simd: S) {
        let (count, stride) = (self.labels + 1, self.stride);
        self.beginning[self.length * stride] = 1.0 / self.scales[self.length];
        self.after_open[self.length.saturating_sub(1) * stride..][..stride].fill(0.0);
        for here in (0..self.length).rev().map(|token| token * stride) {
            for (first, rows) in (0..stride).step_by(WIDE).zip(self.blocks[1].chunks_exact(count)) {
                let after_closed = through(simd, &self.beginning[here + stride..][..count], rows);
                let after_open = kinds(simd, &self.after_open, here + first);
                let emit = &self.emit[4 * here + first..];
                let (begin, inside) = (kinds(simd, emit, 0), kinds(simd, emit, stride));
                let (end, single) = (kinds(simd, emit, 2 * stride), kinds(simd, emit, 3 * stride));
                store(after_closed, &mut self.after_closed, here + first);
                store(single * after_closed + begin * after_open, &mut self.beginning, here + first);
                if here > 0 {
                    store(
                        end * after_closed + inside * after_open,
                        &mut self.after_open,
                        here - stride + first,
                    );
                }
            }
        }
    }
}
