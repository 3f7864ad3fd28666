//! Puts a document's entities in order, and rebuilds their nesting from containment.

use std::cmp::Reverse;

use crate::document::{check_entities, number};
use crate::tokenise::is_gap;
use crate::tree::is_partial;
use crate::{Document, Entity, LabelTree, Notes, Result};

/// Sorts by start, then longest first, and sets each `depth`. On one span the earlier entity is the outer.
pub fn nest(entities: &mut [Entity]) {
    entities.sort_by_key(|entity| (entity.start, Reverse(entity.end)));
    // reach[d] is the furthest end seen at depth d. It never grows with d, also where spans cross.
    let mut reach: Vec<usize> = Vec::new();
    for entity in entities {
        entity.depth = reach.partition_point(|&end| end >= entity.end);
        match reach.get_mut(entity.depth) {
            Some(end) => *end = entity.end,
            None => reach.push(entity.end),
        }
    }
}

/// Sets an entity's `path` and `partial` from its label.
pub fn place_in_tree(entity: &mut Entity, tree: &LabelTree) {
    entity.path = tree.path(&entity.label);
    entity.partial = is_partial(tree, &entity.label, entity.partial);
}

/// Makes one entity of duplicates, and of a label and its ancestor on one span, then nests what is left.
/// `merged` hears of each entity that goes, and whether it was an exact duplicate.
pub fn merge(entities: &mut Vec<Entity>, mut merged: impl FnMut(&Entity, bool)) {
    entities.sort_by_key(|entity| (entity.start, Reverse(entity.end)));
    let mut kept: Vec<Entity> = Vec::with_capacity(entities.len());
    for mut entity in entities.drain(..) {
        let mut same_span =
            kept.iter_mut().rev().take_while(|other| (other.start, other.end) == (entity.start, entity.end));
        match same_span
            .find(|other| other.path.starts_with(&entity.path) || entity.path.starts_with(&other.path))
        {
            Some(other) => {
                let fineness = |entity: &Entity| (entity.path.len(), !entity.partial);
                if fineness(&entity) > fineness(other) {
                    std::mem::swap(other, &mut entity);
                }
                other.other_keys.absorb(&entity.other_keys);
                if other.group.is_none() {
                    other.group.clone_from(&entity.group);
                }
                merged(&entity, fineness(&entity) == fineness(other));
            }
            None => kept.push(entity),
        }
    }
    *entities = kept;
    nest(entities);
}

/// Trims a checked document's entities, merges duplicates and nests them. Every repair goes into `notes`.
pub fn tidy(document: &mut Document, notes: &mut Notes) {
    let Some(mut entities) = document.entities.take() else { return };
    entities.retain_mut(|entity| {
        let is_blank = entity.text.chars().all(is_gap);
        if is_blank {
            notes.add_entity("entities of nothing but white space, left out", document, entity);
        } else if trim(entity) {
            notes.add_entity("entities with white space at an edge, trimmed", document, entity);
        }
        !is_blank
    });
    merge(&mut entities, |gone, duplicate| {
        let kind = match duplicate {
            true => "duplicate entities, merged",
            false => "labels on the same span as a finer one, merged into it",
        };
        notes.add_entity(kind, document, gone);
    });
    document.entities = Some(entities);
}

/// Tidies a document with each entity placed in `tree`, so that a label and its ancestor merge too.
pub fn place_entities(document: &mut Document, tree: &LabelTree, notes: &mut Notes) {
    document.entities.iter_mut().flatten().for_each(|entity| place_in_tree(entity, tree));
    tidy(document, notes);
}

/// Brings documents into the form that training and scoring expect: checked, trimmed, merged, nested and
/// placed in `tree`. Every repair goes into `notes`.
pub fn arrange(documents: &[Document], tree: &LabelTree, notes: &mut Notes) -> Result<Vec<Document>> {
    let arranged = |(index, document): (usize, &Document)| {
        let mut document = document.clone();
        number(&mut document, index);
        arrange_one(&mut document, tree, notes).map(|()| document)
    };
    documents.iter().enumerate().map(arranged).collect()
}

/// Arranges one document in its place.
pub(crate) fn arrange_one(document: &mut Document, tree: &LabelTree, notes: &mut Notes) -> Result<()> {
    check_entities(document)?;
    place_entities(document, tree, notes);
    let Some(entities) = &document.entities else { return Ok(()) };
    if let Some(written) = document.columns.as_mut().and_then(|columns| columns.two_levels.as_mut()) {
        written.iter_mut().for_each(|entity| place_in_tree(entity, tree));
        // A parent in one column with its role in the other is one entity, not two levels.
        let roles_in_a_column = |entity: &Entity| {
            entity.partial
                && !entities.iter().any(|kept| {
                    (kept.start, kept.end, &kept.label) == (entity.start, entity.end, &entity.label)
                })
        };
        if written.iter().any(roles_in_a_column) {
            written.clone_from(entities);
        }
    }
    Ok(())
}

/// Moves the edges past white space. Says whether they moved.
fn trim(entity: &mut Entity) -> bool {
    let core = entity.text.trim_matches(is_gap);
    if core.len() == entity.text.len() {
        return false;
    }
    entity.start += entity.text.chars().take_while(|&c| is_gap(c)).count();
    entity.end = entity.start + core.chars().count();
    entity.text = core.to_owned();
    true
}
