//! Chooses the spans to report from all that are possible.
//!
//! Spans are taken by their own probability, likeliest first, rather than from the one likeliest path. That
//! path prefers to find nothing where a span's probability is shared among several readings of the rest,
//! and F1 gains from any span that is likelier than about half the F1.

use std::cmp::Reverse;
use std::iter::successors;

use crate::network::{Chance, Found, Span};

/// A span at one depth, inside one chain of other readings.
pub(super) struct Reading {
    pub span: Span,
    /// This is the probability of the span together with all those around it.
    pub probability: f32,
}

impl AsRef<Span> for Reading {
    fn as_ref(&self) -> &Span {
        &self.span
    }
}

/// The readings of one span with one label, and their total probability.
type Candidate<'a> = (&'a [usize], f32);

/// The spans whose readings add up to more than `threshold`, in the order of the text, outer before inner.
/// Summing keeps a sure name whose surroundings are unsure.
pub(super) fn select(readings: &[Reading], threshold: f32) -> Vec<Found> {
    let key = |index: usize| {
        let Span { tokens, root, .. } = &readings[index].span;
        (tokens.start, Reverse(tokens.end), *root)
    };
    let span = |candidate: &Candidate| &readings[candidate.0[0]].span;
    let is_inside = |inner: &Candidate, outer: &Candidate| {
        let around =
            |&index: &usize| successors(readings[index].span.parent, |&index| readings[index].span.parent);
        inner.0.iter().flat_map(around).any(|index| key(index) == key(outer.0[0]))
    };
    // Overlapping spans are rivals, unless some reading has one inside the other.
    let agree = |a: &Candidate, b: &Candidate| {
        let (left, right) = (&span(a).tokens, &span(b).tokens);
        left.end <= right.start || right.end <= left.start || is_inside(a, b) || is_inside(b, a)
    };

    let mut order: Vec<usize> = (0..readings.len()).collect();
    order.sort_by_key(|&index| key(index));
    let total = |same: &[usize]| same.iter().map(|&index| readings[index].probability).sum::<f32>().min(1.0);
    let mut candidates: Vec<Candidate> =
        order.chunk_by(|&a, &b| key(a) == key(b)).map(|same| (same, total(same))).collect();
    candidates.retain(|&(_, probability)| probability > threshold);

    let (mut found, mut rest) = (Vec::<Found>::new(), &mut candidates[..]);
    while let Some(first) = rest.first() {
        let mut end = span(first).tokens.end;
        let overlaps = |next: &&Candidate| {
            let tokens = &span(next).tokens;
            tokens.start < end && {
                end = end.max(tokens.end);
                true
            }
        };
        let count = rest.iter().take_while(overlaps).count();
        let cluster = rest.split_off_mut(..count).expect("counted in it");
        if let [alone] = cluster {
            let span = Span { depth: 0, parent: None, ..span(alone).clone() };
            found.push(Found { span, probability: alone.1, role_scores: Vec::new() });
            continue;
        }
        cluster.sort_by(|a, b| b.1.total_cmp(&a.1));
        let mut chosen: Vec<Candidate> = Vec::new();
        for candidate in cluster {
            if chosen.iter().all(|other| agree(candidate, other)) {
                chosen.push(*candidate);
            }
        }
        let depth = |one: &Candidate| chosen.iter().filter(|other| is_inside(one, other)).count();
        let mut sorted: Vec<&Candidate> = chosen.iter().collect();
        sorted.sort_by_cached_key(|one| (span(one).tokens.start, Reverse(span(one).tokens.end), depth(one)));
        let mut around: Vec<usize> = Vec::new();
        for candidate in sorted {
            around.retain(|&index| found[index].span.tokens.end > span(candidate).tokens.start);
            let span =
                Span { depth: around.len(), parent: around.last().copied(), ..span(candidate).clone() };
            around.push(found.len());
            found.push(Found { span, probability: candidate.1, role_scores: Vec::new() });
        }
    }
    found
}

/// For each token and root, the sum over the readings that cover it.
pub(super) fn chances(readings: &[Reading]) -> Vec<Chance> {
    let mut chances = Vec::new();
    for &Reading { span: Span { ref tokens, root, .. }, probability } in readings {
        chances.extend(tokens.clone().map(|token| Chance { token, root, probability }));
    }
    chances.sort_by_key(|chance| (chance.token, chance.root));
    chances.dedup_by(|next, kept| {
        let is_same = (next.token, next.root) == (kept.token, kept.root);
        kept.probability = (kept.probability + f32::from(is_same) * next.probability).min(1.0);
        is_same
    });
    chances
}

#[cfg(test)]
mod tests {
    use std::ops::Range;

    use super::*;

    fn selected(readings: &[(Range<usize>, usize, Option<usize>, f32)]) -> Vec<(Range<usize>, usize, usize)> {
        let reading = |(tokens, root, parent, probability)| Reading {
            span: Span { tokens, root, sequence: 0, depth: 0, parent },
            probability,
        };
        let found = select(&readings.iter().cloned().map(reading).collect::<Vec<_>>(), 0.4);
        found.into_iter().map(|Found { span, .. }| (span.tokens, span.root, span.depth)).collect()
    }

    #[test]
    fn a_name_survives_doubt_about_what_is_around_it() {
        let readings =
            [(0..4, 0, None, 0.3), (0..5, 0, None, 0.3), (3..4, 1, Some(0), 0.3), (3..4, 1, Some(1), 0.3)];
        assert_eq!(selected(&readings), [(3..4, 1, 0)]);
    }

    #[test]
    fn a_token_has_the_chances_of_all_rivals_that_cover_it() {
        let reading = |(tokens, root, probability)| Reading {
            span: Span { tokens, root, sequence: 0, depth: 0, parent: None },
            probability,
        };
        let chances = chances(&[(0..2, 0, 0.25), (1..2, 0, 0.5), (1..3, 1, 0.125)].map(reading));
        let listed = Vec::from_iter(chances.iter().map(|one| (one.token, one.root, one.probability)));
        assert_eq!(listed, [(0, 0, 0.25), (1, 0, 0.75), (1, 1, 0.125), (2, 1, 0.125)]);
    }

    #[test]
    fn of_two_rivals_the_likelier_stays() {
        assert_eq!(
            selected(&[
                (0..3, 0, None, 0.45),
                (1..2, 0, None, 0.5),
                (5..6, 0, None, 0.5),
                (5..6, 1, None, 0.45)
            ]),
            [(1..2, 0, 0), (5..6, 0, 0)]
        );
    }

    #[test]
    fn on_one_span_the_outer_label_comes_first() {
        assert_eq!(
            selected(&[(0..1, 1, None, 0.6), (0..1, 0, None, 0.4), (0..1, 0, Some(0), 0.5)]),
            [(0..1, 1, 0), (0..1, 0, 1)]
        );
    }
}
