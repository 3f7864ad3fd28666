//! Chooses a label for each mention, which makes it an entity.

use held_core::Entity;
use held_core::score::Candidate;

use super::analysis::{Analysis, Mention, Options, Standing};
use crate::labels::Class;
use crate::pooling::likeliest;

/// Each mention gets the finest label whose score reaches `min_score`, and is dropped if not even its root's does.
pub(super) fn choose(analysis: &mut Analysis, options: &Options) {
    let Analysis { text, mentions, entities, .. } = analysis;
    entities.reserve(mentions.len());
    for mention in reported(mentions) {
        let choice = choices(mention, mention.probability).find(|choice| choice.score >= options.min_score);
        match (choice, mention.entity()) {
            (Some(choice), Some(given)) => choice.apply(&mut entities[given], mention),
            (Some(choice), None) => entities.push(choice.entity(text, mention)),
            (None, _) => {}
        }
    }
}

fn reported<'a, 'b>(mentions: &'a [Mention<'b>]) -> impl Iterator<Item = &'a Mention<'b>> {
    mentions.iter().filter(|mention| mention.standing != Standing::Withdrawn)
}

/// Each entity with all the labels among which `min_score` chooses.
pub(super) fn candidates(analysis: &Analysis) -> Vec<Candidate> {
    let candidate = |mention: &Mention| {
        choices(mention, mention.probability).map(|choice| choice.entity(analysis.text, mention)).collect()
    };
    let own = reported(&analysis.mentions).filter(|mention| mention.entity().is_none()).map(candidate);
    let added = analysis.entities.iter().filter(|entity| entity.inferred.finder > 0);
    own.chain(added.map(|entity| vec![entity.clone()])).collect()
}

/// A label that a mention can get.
pub(super) struct Choice<'a> {
    pub path: &'a [String],
    partial: bool,
    pub score: f32,
}

impl Choice<'_> {
    fn apply(self, entity: &mut Entity, mention: &Mention) {
        entity.label.clone_from(&self.path[self.path.len() - 1]);
        self.path.clone_into(&mut entity.path);
        entity.partial = self.partial;
        entity.score = Some(self.score);
        entity.inferred.group = mention.group as u32;
        entity.inferred.support = mention.support;
    }

    fn entity(self, text: &str, mention: &Mention) -> Entity {
        let mut entity = Entity::new(mention.start, mention.end, "");
        entity.text = mention.bytes.of(text).to_owned();
        self.apply(&mut entity, mention);
        entity
    }
}

/// The likeliest class, and then each subtree around it. A score is `span_score` times the label's probability.
pub(super) fn choices<'a>(mention: &'a Mention, span_score: f32) -> impl Iterator<Item = Choice<'a>> {
    let Mention { classes, roles, .. } = mention;
    let best = likeliest(roles);
    let Class { path, partial } = &classes[best];
    let subtree = move |length: usize| {
        let path = &path[..length];
        let below = classes.iter().zip(roles).filter(|(class, _)| class.path.starts_with(path));
        let probability: f32 =
            if length == 1 { 1.0 } else { below.map(|(_, probability)| probability).sum() };
        Choice { path, partial: true, score: rounded(span_score * probability) }
    };
    let finest = Choice { path, partial: *partial, score: rounded(span_score * roles[best]) };
    let has_role = mention.standing != Standing::Bystander || path.len() == 1 && classes.len() == 1;
    let deepest = if has_role { path.len() } else { 1 };
    has_role.then_some(finest).into_iter().chain((1..=deepest).rev().map(subtree))
}

/// Scores have four decimals: more would be noise, and `min_score` must agree with the score as it is printed.
fn rounded(score: f32) -> f32 {
    (score.min(1.0) * 1e4).round() / 1e4
}
