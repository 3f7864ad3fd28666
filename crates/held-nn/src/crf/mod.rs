//! A linear-chain CRF over BIOES tags, which knows nothing of features.
//!
//! A sequence is a chain of segments: single outside tokens (kind 0) and entities (kind `1 + label`). Only
//! the step from one segment to the next has a weight, `T[from kind, to kind]`; inside an entity the tags
//! leave no choice. So a token costs `(labels + 1)²`, a sixteenth of a full table of tags, and no path is
//! ill-formed. Outside segments are imagined before and after the sequence.
//!
//! A token's emissions are laid out as `[O, B × labels, I × labels, E × labels, S × labels]`.

mod marginals;
mod sums;
mod viterbi;

use std::cell::Cell;
use std::ops::Range;

use sums::{Block, WIDE, in_blocks};

use crate::kernels::vectorised;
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
    /// The length of a row of kinds, which is filled up with zeros to whole vectors.
    stride: usize,
    /// `e^T`, as `[from, to]` and as `[to, from]`.
    steps: Vec<f64>,
    steps_back: Vec<f64>,
    /// The same two, in rows of that length.
    blocks: [Vec<Block>; 2],
    /// `[token, tag]`: e^emission, over the token's largest.
    shares: Vec<f32>,
    /// `[token, B I E S, kind]`: e^emission, over the token's scale. O counts as the S of kind 0.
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

thread_local! {
    /// The buffers of the last lattice, which the next one takes.
    static SPARE: Cell<[Vec<f64>; 7]> = Cell::default();
}

impl Drop for Lattice {
    fn drop(&mut self) {
        let own = self.buffers().map(std::mem::take);
        let other = SPARE.take();
        SPARE.set(if own[0].len() >= other[0].len() { own } else { other });
    }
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
        let [emit, closed, entering, open, after_closed, after_open, beginning] = SPARE.take();
        let (labels, length, shift) = (self.labels, 0, 0.0);
        Lattice {
            labels,
            length,
            steps,
            steps_back,
            blocks,
            shares: Vec::new(),
            stride: kinds.next_multiple_of(WIDE),
            emit,
            closed,
            entering,
            open,
            after_closed,
            after_open,
            beginning,
            scales: Vec::new(),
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

impl Lattice {
    /// For a likelihood that counts `weight` times. The caller scales the loss and the emissions' gradient.
    #[must_use]
    pub fn weighted(mut self, weight: f64) -> Self {
        self.weight = weight;
        self
    }

    fn buffers(&mut self) -> [&mut Vec<f64>; 7] {
        let Self { emit, closed, entering, open, after_closed, after_open, beginning, .. } = self;
        [emit, closed, entering, open, after_closed, after_open, beginning]
    }

    #[inline(always)]
    fn at<'a>(&self, buffer: &'a [f64], token: usize) -> &'a [f64] {
        &buffer[token * self.stride..][..self.labels + 1]
    }

    /// A token's emissions as O, then B, I, E and S for each label.
    #[inline(always)]
    fn emitted(&self, token: usize) -> (f64, [&[f64]; 4]) {
        let row = &self.emit[4 * token * self.stride..][..4 * self.stride];
        let part = |part: usize| &row[part * self.stride + 1..][..self.labels];
        (row[3 * self.stride], [part(0), part(1), part(2), part(3)])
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
            // Most tokens are surely outside, which leaves too little for any entity.
            if entering[0] * beginning[0] > 1.0 - 0.5 * floor {
                continue;
            }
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
