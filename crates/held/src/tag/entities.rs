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
        let (classes, span_score) = (labels.under(found.span.root), calibration.span(found));
        let mut options = back_off(classes, &calibration.roles(found)).into_iter();
        let Some((path, partial, score)) = options.find_map(|(path, partial, probability)| {
            let score = rounded(span_score * probability);
            (score >= min_score).then_some((path, partial, score))
        }) else {
            continue;
        };
        let (first, last) =
            (tagged.tokens[found.span.tokens.start], tagged.tokens[found.span.tokens.end - 1]);
        let mut entity = Entity::new(first.start as usize, last.end as usize, &path[path.len() - 1]);
        entity.text = first.bytes.through(last.bytes).of(text).to_owned();
        (entity.path, entity.partial, entity.score) = (path.to_vec(), partial, Some(score));
        entities.push(entity);
    }
    merge(&mut entities, |_, _| {});
    entities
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
