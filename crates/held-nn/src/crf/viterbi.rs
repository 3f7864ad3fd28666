//! The likeliest labelling.

use super::{Lattice, Segment};

/// The weight of the best beginning, and where its last segment starts.
type Best = (f64, usize);

fn better(a: Best, b: Best) -> Best {
    if b.0 > a.0 { b } else { a }
}

impl Lattice {
    /// The entities of the likeliest labelling, in order.
    pub fn best_path(&self) -> Vec<Segment> {
        let kinds = self.labels + 1;
        // The best weight with which a segment of kind `to` can begin, and the kind before it.
        let enter = |closed: &[Best], to: usize| {
            let steps = closed.iter().zip(&self.steps_back[to * kinds..][..kinds]);
            steps.enumerate().map(|(from, (best, step))| (best.0 * step, from)).fold((0.0, 0), better)
        };
        let (mut closed, mut open) = (vec![(0.0, 0); (self.length + 1) * kinds], vec![(0.0, 0); kinds]);
        closed[0].0 = 1.0;
        for token in 0..self.length {
            let (before, here) = closed[token * kinds..][..2 * kinds].split_at_mut(kinds);
            let (outside, [begin, inside, end, single]) = self.emitted(token);
            here[0] = (enter(before, 0).0 * outside, token);
            for label in 0..self.labels {
                let (entering, (going_on, start)) = (enter(before, label + 1).0, open[label + 1]);
                here[label + 1] = better((entering * single[label], token), (going_on * end[label], start));
                open[label + 1] = better((entering * begin[label], token), (going_on * inside[label], start));
            }
            // One path's share of all shrinks without end.
            let scale = 1.0 / here.iter().chain(&open).fold(0.0, |top, best| best.0.max(top));
            here.iter_mut().chain(&mut open).for_each(|best| best.0 *= scale);
        }
        let (mut segments, mut end, mut next_kind) = (Vec::new(), self.length, 0);
        while end > 0 {
            let row = &closed[end * kinds..][..kinds];
            let kind = enter(row, next_kind).1;
            segments.extend((kind > 0).then(|| Segment { tokens: row[kind].1..end, label: kind - 1 }));
            (end, next_kind) = (row[kind].1, kind);
        }
        segments.reverse();
        segments
    }

    /// The probability that a labelling has this entity.
    pub fn probability(&self, Segment { tokens, label }: &Segment) -> f64 {
        let emitted =
            tokens.clone().map(|token| self.emitted(token).1[super::position(token, tokens)][*label]);
        let entering = self.at(&self.entering, tokens.start)[label + 1];
        emitted.fold(entering, |weight, emit| weight * emit)
            * self.at(&self.after_closed, tokens.end - 1)[label + 1]
    }
}
