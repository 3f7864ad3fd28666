//! Settles what several models found in one place, makes one entity of those that share a span and a label, and works out
//! the nesting.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use held_core::Entity;

use super::{Analysis, Options};

pub(super) fn merge(analysis: &mut Analysis, _: &Options) {
    let entities = &mut analysis.entities;
    if entities.iter().any(|entity| entity.inferred.finder > 0) {
        entities.sort_by_key(|entity| (entity.start, Reverse(entity.end)));
        // A rule that leaves the role open has nothing against one.
        drop_losers(entities, |own, rival| {
            own.inferred.is_by_rule
                && own.partial
                && coincide(own, rival)
                && rival.path.starts_with(&own.path)
                && !rival.partial
        });
        for weakest in BTreeSet::from_iter(entities.iter().map(rank)).into_iter().skip(1) {
            drop_losers(entities, |own, rival| rank(own) == weakest && rank(rival) < weakest);
        }
    }
    held_core::nesting::merge(entities, |_, _| {});
}

/// The lower wins: rules, and then the earlier model.
fn rank(entity: &Entity) -> (bool, u16) {
    (!entity.inferred.is_by_rule, entity.inferred.finder)
}

fn coincide(one: &Entity, other: &Entity) -> bool {
    (one.start, one.end) == (other.start, other.end)
}

/// Drops each of the sorted `entities` that `loses` to one which it crosses or coincides with.
fn drop_losers(entities: &mut Vec<Entity>, loses: impl Fn(&Entity, &Entity) -> bool) {
    let mut has_lost = vec![false; entities.len()];
    let mut open: Vec<usize> = Vec::new();
    for (at, entity) in entities.iter().enumerate() {
        open.retain(|&other| entities[other].end > entity.start);
        for &other in &open {
            let around = &entities[other];
            if around.end < entity.end || coincide(around, entity) {
                has_lost[at] |= loses(entity, around);
                has_lost[other] |= loses(around, entity);
            }
        }
        open.push(at);
    }
    let mut has_lost = has_lost.into_iter();
    entities.retain(|_| has_lost.next() == Some(false));
}
