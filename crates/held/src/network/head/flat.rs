//! What the heads share that run a CRF over the finest labels.

use std::ops::Range;

use held_nn::crf::{Crf, Segment, Unmarked};
use held_nn::{Matrix, Params};

use super::{Context, Mask, mask};
use crate::labels::Labels;
use crate::network::{Batch, Found, Gold, Span};

/// One sequence's entities: their tokens in it, and the classes that are right for each.
pub(super) type Entities = Vec<(Range<usize>, Range<usize>)>;

/// Each sequence's gold entities at one depth.
pub(super) fn gold_at(depth: usize, batch: &Batch, labels: &Labels) -> Vec<Entities> {
    let mut all = vec![Vec::new(); batch.sequences.len()];
    for Gold { span, roles } in batch.gold.iter().filter(|gold| gold.span.depth == depth) {
        let origin = batch.sequences[span.sequence].start;
        all[span.sequence].push((
            span.tokens.start - origin..span.tokens.end - origin,
            labels.classes_of(span.root, roles),
        ));
    }
    all
}

/// Each token's right tags, of O, then B and I for each of the `classes`.
pub(super) fn bio_tags(length: usize, classes: usize, gold: &Entities) -> Vec<Range<usize>> {
    let mut tags = vec![0..1; length];
    for (tokens, right) in gold {
        tags[tokens.clone()].fill(1 + classes + right.start..1 + classes + right.end);
        tags[tokens.start] = 1 + right.start..1 + right.end;
    }
    tags
}

/// Tells whether a tag is right for a token: it is `gold`, or that is O and the tag's class was not looked for.
pub(super) fn right_tags(gold: Range<usize>, token: usize, unmarked: &[Unmarked]) -> impl Fn(usize) -> bool {
    let around = unmarked.iter().find(|stretch| gold.start == 0 && stretch.tokens.contains(&token));
    move |tag| {
        gold.contains(&tag)
            || around.is_some_and(|Unmarked { chances, .. }| chances[(tag - 1) % chances.len()] > 0.0)
    }
}

/// Each sequence's likeliest labelling, as scored spans and as classes.
pub(super) fn best_paths(
    crf: &Crf,
    params: &Params,
    context: &Context,
    scores: &Matrix,
) -> (Vec<Found>, Vec<Entities>) {
    let labels = &context.network.labels;
    let mut lattice = crf.lattice(params);
    let mut found = Vec::new();
    let mut entities = vec![Vec::new(); context.sequences.len()];
    for (sequence, rows) in context.sequences.iter().enumerate() {
        lattice.fill(scores.slice(rows.clone()));
        for Segment { tokens, label } in lattice.best_path() {
            let root = labels.root_above(label);
            let probability = |label| lattice.probability(&Segment { tokens: tokens.clone(), label });
            let roles: Vec<f64> = labels.roots[root].clone().map(probability).collect();
            entities[sequence].push((tokens.clone(), label..label + 1));
            let tokens = rows.start + tokens.start..rows.start + tokens.end;
            found.push(Found {
                span: Span { tokens, root, sequence, depth: 0, parent: None },
                probability: roles.iter().sum::<f64>() as f32,
                role_scores: mask::logarithms(&roles),
            });
        }
    }
    (found, entities)
}

/// Roles from the marginals, under the mask.
pub(super) fn give_roles(
    crf: &Crf,
    params: &Params,
    context: &Context,
    scores: &Matrix,
    found: Vec<Found>,
    how: Mask,
) -> Vec<Found> {
    let labels = &context.network.labels;
    let mut lattice = crf.lattice(params);
    let mut given = Vec::new();
    let kinds = labels.classes.len() + 1;
    for same_sequence in found.chunk_by(|a, b| a.span.sequence == b.span.sequence) {
        let rows = &context.sequences[same_sequence[0].span.sequence];
        lattice.fill(scores.slice(rows.clone()));
        let marginals = lattice.kind_probabilities();
        for found in same_sequence {
            let roles = &labels.roots[found.span.root];
            let of_token = |token: usize| &marginals[(token - rows.start) * kinds + 1..][roles.clone()];
            given.extend(mask::apply(
                found,
                &found.span.tokens.clone().map(of_token).collect::<Vec<_>>(),
                how,
            ));
        }
    }
    given
}
