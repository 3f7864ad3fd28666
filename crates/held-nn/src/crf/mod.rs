//! A linear-chain CRF over BIOES tags, which knows nothing of features.
//!
//! A sequence is a chain of segments: single outside tokens (kind 0) and entities (kind `1 + label`). Only
//! the step from one segment to the next has a weight, `T[from kind, to kind]`; inside an entity the tags
//! leave no choice. So a token costs `(labels + 1)²`, a sixteenth of a full table of tags, and no path is
//! ill-formed. Outside segments are imagined before and after the sequence.
//!
//! A token's emissions are laid out as `[O, B × labels, I × labels, E × labels, S × labels]`.

mod marginals;
mod viterbi;

use std::ops::Range;

use crate::kernels::{exp, max, vectorised};
use crate::params::Usage;
use crate::{Gradients, Init, ParamId, Params};

/// An entity in a sequence.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Segment {
    /// Its positions.
    pub tokens: Range<usize>,
    /// Its label, counted from 0.
    pub label: usize,
}

/// A stretch of a sequence in which not all labels were looked for.
pub struct Unmarked {
    /// Its positions.
    pub tokens: Range<usize>,
    /// For each label, the chance that an entity with it was left unmarked.
    pub chances: Vec<f32>,
}

/// The transition weights.
pub struct Crf {
    transitions: ParamId,
    labels: usize,
}

/// Forward and backward sums for one sequence at a time; its buffers serve the next one too.
///
/// They are probabilities, rescaled at each token, so the inner loops have no logarithm. They are f64
/// because emissions 60 apart would underflow f32 within two tokens.
pub struct Lattice {
    labels: usize,
    length: usize,
    /// `e^T`, as `[from, to]` and as `[to, from]`.
    steps: Vec<f64>,
    steps_back: Vec<f64>,
    /// The same two, for [`through`].
    blocks: [Vec<Block>; 2],
    /// `[token, tag]`: each emission less the token's largest.
    lowered: Vec<f32>,
    /// `[token, tag]`: e^emission, over the token's scale.
    emit: Vec<f64>,
    /// `[token + 1, kind]`: the weight of all beginnings in which a segment of this kind ends at the token.
    closed: Vec<f64>,
    /// `[token, kind]`: of those in which one is about to begin at the token.
    entering: Vec<f64>,
    /// `[token + 1, kind]`: of those in which an entity goes on after the token.
    open: Vec<f64>,
    /// `[token, kind]`: the weight of all endings after a segment that ends at the token.
    after_closed: Vec<f64>,
    /// `[token, kind]`: of those after an entity that goes on after the token.
    after_open: Vec<f64>,
    /// `[token, kind]`: of those from a segment that begins at the token.
    beginning: Vec<f64>,
    /// The factors whose logarithms add up to `ln Z`, and the emissions' maxima taken out before.
    scales: Vec<f64>,
    shift: f64,
    /// What the gradient of the transitions is multiplied by.
    weight: f64,
}

impl Crf {
    /// Transitions between `labels` kinds of entity and the outside.
    pub fn new(params: &mut Params, name: &str, labels: usize) -> Self {
        let (name, shape) = (format!("{name}.transitions"), [labels + 1; 2]);
        Self { transitions: params.declare(name, shape, Usage::Plain, Init::Repeat(vec![0.0])), labels }
    }

    /// The number of emissions per token.
    pub fn tags(&self) -> usize {
        4 * self.labels + 1
    }

    /// An empty lattice with the current transitions.
    pub fn lattice(&self, params: &Params) -> Lattice {
        let kinds = self.labels + 1;
        let weights = params.values(self.transitions).values();
        let steps: Vec<f64> = weights.iter().map(|&weight| f64::from(weight).exp()).collect();
        let steps_back: Vec<f64> =
            (0..kinds * kinds).map(|at| steps[at % kinds * kinds + at / kinds]).collect();
        let blocks = [&steps, &steps_back].map(|steps| in_blocks(steps, kinds));
        let [emit, closed, entering, open, after_closed, after_open, beginning, scales] = Default::default();
        let (labels, length, shift) = (self.labels, 0, 0.0);
        Lattice {
            labels,
            length,
            steps,
            steps_back,
            blocks,
            lowered: Vec::new(),
            emit,
            closed,
            entering,
            open,
            after_closed,
            after_open,
            beginning,
            scales,
            shift,
            weight: 1.0,
        }
    }

    /// Returns `-ln P(gold)`, replaces `emissions` by their gradient, and adds to that of the transitions.
    /// `gold` is sorted and does not overlap.
    pub fn loss(
        &self,
        lattice: &mut Lattice,
        emissions: &mut [f32],
        gold: &[Segment],
        gradients: &mut Gradients,
    ) -> f32 {
        lattice.fill(emissions);
        let (gold_tags, gold_steps) = self.path(lattice.length, gold);
        let emitted: f64 = gold_tags.iter().map(|&at| f64::from(emissions[at])).sum();
        let stepped: f64 = gold_steps.iter().map(|&at| lattice.steps[at].ln()).sum();

        // Each gradient is the expected count less the gold count.
        let d_transitions = gradients.of(self.transitions).values_mut();
        lattice.expected_counts(emissions, 1.0, d_transitions);
        gold_tags.iter().for_each(|&at| emissions[at] -= 1.0);
        gold_steps.iter().for_each(|&at| d_transitions[at] -= lattice.weight as f32);
        (lattice.log_partition() - emitted - stepped) as f32
    }

    /// The same where each gold entity, given as its positions and a run of labels, may have any of those. The `unmarked`
    /// stretches may hold further entities.
    pub fn partial_loss(
        &self,
        lattice: &mut Lattice,
        emissions: &mut [f32],
        gold: &[(Range<usize>, Range<usize>)],
        unmarked: &[Unmarked],
        gradients: &mut Gradients,
    ) -> f32 {
        let firsts: Vec<Segment> = gold
            .iter()
            .map(|(tokens, labels)| Segment { tokens: tokens.clone(), label: labels.start })
            .collect();
        if unmarked.is_empty() && gold.iter().all(|(_, labels)| labels.len() == 1) {
            return self.loss(lattice, emissions, &firsts, gradients);
        }
        let mut allowed = vec![f32::NEG_INFINITY; emissions.len()];
        // A token outside the gold entities has none.
        let mut choices = vec![0; emissions.len() / self.tags()];
        gold.iter().for_each(|(tokens, labels)| choices[tokens.clone()].fill(labels.len()));
        for (first, &count) in self.path(choices.len(), &firsts).0.into_iter().zip(&choices) {
            allowed[first..][..count.max(1)].copy_from_slice(&emissions[first..][..count.max(1)]);
        }
        for Unmarked { tokens, chances } in unmarked {
            for (label, chance) in chances.iter().enumerate().filter(|(_, chance)| **chance > 0.0) {
                // An entity pays once, at B or at S.
                let costs = [chance.ln(), 0.0, 0.0, chance.ln()];
                for token in tokens.clone().filter(|&token| choices[token] == 0) {
                    let tags = (token * self.tags() + 1 + label..).step_by(self.labels);
                    tags.zip(costs).for_each(|(tag, cost)| allowed[tag] = emissions[tag] + cost);
                }
            }
        }
        let d_transitions = gradients.of(self.transitions).values_mut();
        let [all, right] = [(&mut *emissions, 1.0), (&mut allowed[..], -1.0)].map(|(scores, sign)| {
            lattice.fill(scores);
            lattice.expected_counts(scores, sign, d_transitions);
            lattice.log_partition()
        });
        emissions.iter_mut().zip(allowed).for_each(|(d, right)| *d -= right);
        (all - right) as f32
    }

    /// Where a labelling's tags lie among the emissions, and its steps among the transitions.
    fn path(&self, length: usize, segments: &[Segment]) -> (Vec<usize>, Vec<usize>) {
        let mut tags: Vec<usize> = (0..length).map(|token| token * self.tags()).collect();
        let mut kinds = vec![0];
        let mut done = 0;
        for Segment { tokens, label } in segments {
            for token in tokens.clone() {
                tags[token] += 1 + position(token, tokens) * self.labels + label;
            }
            kinds.extend((done..tokens.start).map(|_| 0).chain([1 + label]));
            done = tokens.end;
        }
        kinds.extend((done..=length).map(|_| 0));
        (tags, kinds.windows(2).map(|step| step[0] * (self.labels + 1) + step[1]).collect())
    }
}

/// Where `token` stands in `span`: 0 to 3 for begin, inside, end and single.
pub fn position(token: usize, span: &Range<usize>) -> usize {
    match (token == span.start, token + 1 == span.end) {
        (true, false) => 0,
        (false, false) => 1,
        (false, true) => 2,
        (true, true) => 3,
    }
}

#[inline(always)]
fn add_scaled(target: &mut [f64], scale: f64, source: &[f64]) {
    for (target, source) in target.iter_mut().zip(source) {
        *target += scale * source;
    }
}

/// Neighbouring columns of one row, as many as have their sums kept in registers.
type Block = [f64; 16];

/// A square matrix as `[blocks, rows]`, filled up with zeros.
fn in_blocks(matrix: &[f64], size: usize) -> Vec<Block> {
    let block = |first: usize| {
        matrix
            .chunks_exact(size)
            .map(move |row| std::array::from_fn(|at| row.get(first + at).copied().unwrap_or(0.0)))
    };
    (0..size).step_by(16).flat_map(block).collect()
}

/// `output = input × matrix`
#[inline(always)]
fn through(input: &[f64], matrix: &[Block], output: &mut [f64]) {
    for (rows, output) in matrix.chunks_exact(input.len()).zip(output.chunks_mut(16)) {
        let mut sums = Block::default();
        for (&weight, row) in input.iter().zip(rows) {
            add_scaled(&mut sums, weight, row);
        }
        output.copy_from_slice(&sums[..output.len()]);
    }
}

/// A token's emissions as O, then B, I, E and S for each label.
#[inline(always)]
fn parts(row: &[f64]) -> (f64, [&[f64]; 4]) {
    let labels = row.len() / 4;
    (
        row[0],
        [
            &row[1..][..labels],
            &row[1 + labels..][..labels],
            &row[1 + 2 * labels..][..labels],
            &row[1 + 3 * labels..][..labels],
        ],
    )
}

impl Lattice {
    /// For a likelihood that counts `weight` times. The caller scales the loss and the emissions' gradient.
    #[must_use]
    pub fn weighted(self, weight: f64) -> Self {
        Self { weight, ..self }
    }

    /// Runs the forward and backward sums over `[tokens, tags]` emissions.
    pub fn fill(&mut self, emissions: &[f32]) {
        let kinds = self.labels + 1;
        self.length = emissions.len() / (4 * self.labels + 1);
        for buffer in [
            &mut self.closed,
            &mut self.entering,
            &mut self.open,
            &mut self.after_closed,
            &mut self.after_open,
            &mut self.beginning,
        ] {
            buffer.clear();
            buffer.resize((self.length + 1) * kinds, 0.0);
        }
        self.emit.resize(emissions.len(), 0.0);
        vectorised(
            #[inline(always)]
            || {
                self.sum_forward(emissions);
                self.sum_backward();
            },
        );
    }

    #[inline(always)]
    fn at<'a>(&self, buffer: &'a [f64], token: usize) -> &'a [f64] {
        &buffer[token * (self.labels + 1)..][..self.labels + 1]
    }

    #[inline(always)]
    fn emitted(&self, token: usize) -> (f64, [&[f64]; 4]) {
        let tags = 4 * self.labels + 1;
        parts(&self.emit[token * tags..][..tags])
    }

    /// entering = closed × e^T;  closed' = entering·S + open·E;  open' = entering·B + open·I
    #[inline(always)]
    fn sum_forward(&mut self, emissions: &[f32]) {
        let (labels, kinds, tags) = (self.labels, self.labels + 1, 4 * self.labels + 1);
        self.scales.clear();
        self.shift = 0.0;
        self.closed[0] = 1.0;
        // One long loop vectorises better than a short one for each token.
        self.lowered.resize(emissions.len(), 0.0);
        for (scores, lowered) in emissions.chunks_exact(tags).zip(self.lowered.chunks_exact_mut(tags)) {
            let top = max(scores);
            for (lowered, score) in lowered.iter_mut().zip(scores) {
                *lowered = score - top;
            }
            self.shift += f64::from(top);
        }
        for (emit, &lowered) in self.emit.iter_mut().zip(&self.lowered) {
            *emit = f64::from(exp(lowered));
        }
        for (token, emit) in self.emit.chunks_exact_mut(tags).enumerate() {
            let (closed, next_closed) = self.closed[token * kinds..][..2 * kinds].split_at_mut(kinds);
            let (open, next_open) = self.open[token * kinds..][..2 * kinds].split_at_mut(kinds);
            let entering = &mut self.entering[token * kinds..][..kinds];
            through(closed, &self.blocks[0], entering);
            let (outside, [begin, inside, end, single]) = parts(emit);
            next_closed[0] = entering[0] * outside;
            let mut total = next_closed[0];
            for label in 0..labels {
                let kind = label + 1;
                next_closed[kind] = entering[kind] * single[label] + open[kind] * end[label];
                next_open[kind] = entering[kind] * begin[label] + open[kind] * inside[label];
                total += next_closed[kind] + next_open[kind];
            }
            let scale = 1.0 / total;
            for values in [next_closed, next_open, emit] {
                for value in values {
                    *value *= scale;
                }
            }
            self.scales.push(total);
        }
        let last = self.at(&self.closed, self.length);
        self.scales.push(last.iter().zip(&self.steps_back).map(|(closed, step)| closed * step).sum());
    }

    /// after_closed = e^T × beginning';  beginning = S·after_closed + B·after_open;
    /// after_open = E'·after_closed' + I'·after_open'
    #[inline(always)]
    fn sum_backward(&mut self) {
        let (labels, kinds, tags) = (self.labels, self.labels + 1, 4 * self.labels + 1);
        self.beginning[self.length * kinds] = 1.0 / self.scales[self.length];
        for token in (0..self.length).rev() {
            let (beginning, next_beginning) =
                self.beginning[token * kinds..][..2 * kinds].split_at_mut(kinds);
            let after_closed = &mut self.after_closed[token * kinds..][..kinds];
            through(next_beginning, &self.blocks[1], after_closed);
            let (outside, [begin, inside, end, single]) = parts(&self.emit[token * tags..][..tags]);
            beginning[0] = outside * after_closed[0];
            let (earlier, after_open) = self.after_open.split_at_mut(token * kinds);
            for label in 0..labels {
                beginning[label + 1] =
                    single[label] * after_closed[label + 1] + begin[label] * after_open[label + 1];
            }
            if let Some(previous) = earlier.rchunks_exact_mut(kinds).next() {
                for label in 0..labels {
                    previous[label + 1] =
                        end[label] * after_closed[label + 1] + inside[label] * after_open[label + 1];
                }
            }
        }
    }

    fn log_partition(&self) -> f64 {
        self.shift + self.scales.iter().map(|scale| scale.ln()).sum::<f64>()
    }

    /// Writes each tag's probability, and adds `sign` times each step's expected count to `steps`.
    fn expected_counts(&self, tags: &mut [f32], sign: f64, steps: &mut [f32]) {
        let kinds = self.labels + 1;
        vectorised(
            #[inline(always)]
            || {
                for (token, row) in tags.chunks_exact_mut(4 * self.labels + 1).enumerate() {
                    self.marginals(token, row);
                }
                let mut expected = vec![0.0; kinds * kinds];
                for token in 0..=self.length {
                    let (closed, beginning) = (self.at(&self.closed, token), self.at(&self.beginning, token));
                    for (row, &from) in expected.chunks_exact_mut(kinds).zip(closed) {
                        add_scaled(row, from, beginning);
                    }
                }
                for ((count, expected), step) in steps.iter_mut().zip(expected).zip(&self.steps) {
                    *count += (sign * self.weight * expected * step) as f32;
                }
            },
        );
    }

    /// The probability of each tag at `token`.
    #[inline(always)]
    fn marginals(&self, token: usize, output: &mut [f32]) {
        let (entering, open) = (self.at(&self.entering, token), self.at(&self.open, token));
        let (after_closed, after_open) =
            (self.at(&self.after_closed, token), self.at(&self.after_open, token));
        let (outside, [begin, inside, end, single]) = self.emitted(token);
        output[0] = (entering[0] * outside * after_closed[0]) as f32;
        let factors = [
            (entering, begin, after_open),
            (open, inside, after_open),
            (open, end, after_closed),
            (entering, single, after_closed),
        ];
        for (output, (before, emit, after)) in output[1..].chunks_exact_mut(self.labels).zip(factors) {
            for (((output, before), emit), after) in
                output.iter_mut().zip(&before[1..]).zip(emit).zip(&after[1..])
            {
                *output = (before * emit * after) as f32;
            }
        }
    }

    /// Every entity whose probability is above `floor`, with that probability. They may overlap.
    pub fn likely_segments(&self, floor: f32) -> Vec<(Segment, f32)> {
        let floor = f64::from(floor);
        let mut found = Vec::new();
        for start in 0..self.length {
            let (entering, beginning) = (self.at(&self.entering, start), self.at(&self.beginning, start));
            for label in (0..self.labels).filter(|label| entering[label + 1] * beginning[label + 1] > floor) {
                let mut weight = entering[label + 1];
                for token in start..self.length {
                    let (_, [begin, inside, end, single]) = self.emitted(token);
                    let (closing, going_on) = if token == start { (single, begin) } else { (end, inside) };
                    let probability = weight * closing[label] * self.at(&self.after_closed, token)[label + 1];
                    if probability > floor {
                        found
                            .push((Segment { tokens: start..token + 1, label }, probability.min(1.0) as f32));
                    }
                    weight *= going_on[label];
                    // All longer entities from this start together are no likelier than this.
                    if weight * self.at(&self.after_open, token)[label + 1] <= floor {
                        break;
                    }
                }
            }
        }
        found
    }
}
