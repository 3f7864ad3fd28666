//! Chooses roles for entities that came with the documents.

use std::cmp::Reverse;

use held_core::Entity;
use held_core::tokenise::{Token, align};

use super::{Analysis, Mention, Source, mention};
use crate::calibration::Calibration;
use crate::labels::Labels;
use crate::network::{Found, Span};

/// Pooling takes a given span as if the network had been this sure of it.
const GIVEN: f32 = 0.9;

/// Each entity as a span whose role is to be chosen, unless it has no token or the model no such root.
/// They are numbered in `parent`, which roles do not read.
pub(super) fn spans(entities: &[Entity], tokens: &[Token], labels: &Labels) -> Vec<Found> {
    let span = |(number, entity): (usize, &Entity)| {
        let tokens = Some(align(tokens, entity.start, entity.end).0).filter(|tokens| !tokens.is_empty())?;
        let span =
            Span { tokens, root: labels.root_of(entity)?, sequence: 0, depth: 0, parent: Some(number) };
        Some(Found { span, probability: 1.0, role_scores: Vec::new() })
    };
    entities.iter().enumerate().filter_map(span).collect()
}

/// The same for what other models found, but only where they left the role open.
pub(super) fn open_spans(entities: &[Entity], tokens: &[Token], labels: &Labels) -> Vec<Found> {
    let mut found = spans(entities, tokens, labels);
    found.retain(|found| found.span.parent.is_some_and(|number| entities[number].partial));
    found.iter_mut().for_each(|found| found.role_scores = vec![0.0; labels.under(found.span.root).len()]);
    found
}

impl<'a> Analysis<'a> {
    /// Keeps the `entities`, with a mention for each that is `found`. A partial label keeps the choice within its own subtree.
    pub(super) fn keep(
        &mut self,
        entities: &[Entity],
        found: Vec<Found>,
        labels: &'a Labels,
        calibration: &Calibration,
    ) {
        let given = |mut found: Found| {
            let number = found.span.parent?;
            let entity = &entities[number];
            let classes = labels.under(found.span.root);
            if entity.partial {
                classes.iter().find(|class| class.fits(entity))?;
                let others =
                    found.role_scores.iter_mut().zip(classes).filter(|(_, class)| !class.fits(entity));
                others.for_each(|(score, _)| *score = f32::NEG_INFINITY);
            }
            let mention = mention(&found, &self.tokens, labels, calibration);
            Some(match entity.inferred.finder {
                // The span is certain, so backing off ends at a score of 1 and drops nothing.
                0 => {
                    Mention { probability: 1.0, confidence: GIVEN, source: Source::Given(number), ..mention }
                }
                _ => Mention {
                    probability: entity.score?,
                    confidence: 0.0,
                    source: Source::Added(number),
                    ..mention
                },
            })
        };
        let mentions = Vec::from_iter(found.into_iter().filter_map(given));
        let mut is_unjudged = Vec::from_iter(entities.iter().map(|entity| entity.inferred.finder > 0));
        mentions.iter().filter_map(Mention::entity).for_each(|number| is_unjudged[number] = false);
        self.unjudged = entities
            .iter()
            .zip(is_unjudged)
            .filter(|(_, is_unjudged)| *is_unjudged)
            .map(|(entity, _)| entity.clone())
            .collect();
        self.mentions.extend(mentions);
        self.mentions.sort_by_key(|mention| (mention.start, Reverse(mention.end)));
        self.entities = entities.to_vec();
    }
}
