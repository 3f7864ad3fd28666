//! Turns found spans into the entities that users see.

use held_corpus::Entity;
use held_corpus::nesting::merge;

use super::engine::Tagged;
use crate::calibration::Calibration;
use crate::labels::{Class, Labels};

/// Each entity gets the finest label whose score reaches `min_score`, and is dropped if not even its
/// root's does.
pub(crate) fn entities(
    text: &str,
    tagged: &Tagged,
    labels: &Labels,
    calibration: &Calibration,
    min_score: f32,
) -> Vec<Entity> {
    let mut entities = Vec::with_capacity(tagged.found.len());
    for found in &tagged.found {
        let (first, last) =
            (tagged.tokens[found.span.tokens.start], tagged.tokens[found.span.tokens.end - 1]);
        let mut entity = Entity::new(first.start as usize, last.end as usize, "");
        let classes = labels.under(found.span.root);
        if label(&mut entity, classes, &calibration.roles(found), calibration.span(found), min_score) {
            entity.text = first.bytes.through(last.bytes).of(text).to_owned();
            entities.push(entity);
        }
    }
    merge(&mut entities, |_, _| {});
    entities
}

/// Gives `entity` the finest label whose score reaches `min_score`, and says whether there is one.
pub(super) fn label(
    entity: &mut Entity,
    classes: &[Class],
    roles: &[f32],
    span_score: f32,
    min_score: f32,
) -> bool {
    let mut options = back_off(classes, roles)
        .into_iter()
        .map(|(path, partial, role)| (path, partial, rounded(span_score * role)));
    let Some((path, partial, score)) = options.find(|&(.., score)| score >= min_score) else { return false };
    entity.label.clone_from(&path[path.len() - 1]);
    (entity.path, entity.partial, entity.score) = (path.to_vec(), partial, Some(score));
    true
}

/// Four decimals: more would be noise, and `min_score` must agree with the score as it is printed.
fn rounded(score: f32) -> f32 {
    (score.min(1.0) * 1e4).round() / 1e4
}

/// The likeliest class and then each subtree around it, as path, whether partial, and probability.
fn back_off<'a>(classes: &'a [Class], probabilities: &[f32]) -> Vec<(&'a [String], bool, f32)> {
    let best =
        (0..classes.len()).rev().max_by(|&a, &b| probabilities[a].total_cmp(&probabilities[b])).unwrap_or(0);
    let Class { path, partial } = &classes[best];
    let subtree = |length: usize| {
        let below =
            classes.iter().zip(probabilities).filter(|(class, _)| class.path.starts_with(&path[..length]));
        (&path[..length], true, below.map(|(_, probability)| probability).sum())
    };
    [(&path[..], *partial, probabilities[best])]
        .into_iter()
        .chain((1..=path.len()).rev().map(subtree))
        .collect()
}
