//! Settles what several models found in one place, makes one entity of those that share a span and a label, and works out
//! the nesting.

use std::cmp::Reverse;

use held_core::Entity;

use super::{Analysis, Options};

pub(super) fn merge(analysis: &mut Analysis, _: &Options) {
    let last = analysis.entities.iter().map(|entity| entity.inferred.finder).max().unwrap_or(0);
    (1..=last).for_each(|finder| yield_to_earlier(&mut analysis.entities, finder));
    held_core::nesting::merge(&mut analysis.entities, |_, _| {});
}

/// Drops each entity of `finder` that crosses one of an earlier model, or has the same span.
fn yield_to_earlier(entities: &mut Vec<Entity>, finder: u16) {
    entities.sort_by_key(|entity| (entity.start, Reverse(entity.end)));
    let mut has_lost = vec![false; entities.len()];
    let mut open: Vec<usize> = Vec::new();
    for (at, entity) in entities.iter().enumerate() {
        open.retain(|&other| entities[other].end > entity.start);
        for &other in &open {
            let around = &entities[other];
            let clashes = around.end < entity.end || (around.start, around.end) == (entity.start, entity.end);
            for (own, rival) in [(at, around), (other, entity)] {
                has_lost[own] |=
                    clashes && entities[own].inferred.finder == finder && rival.inferred.finder < finder;
            }
        }
        open.push(at);
    }
    let mut has_lost = has_lost.into_iter();
    entities.retain(|_| has_lost.next() == Some(false));
}
