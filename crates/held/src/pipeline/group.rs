//! Puts the mentions of one person or thing into one group.

use std::cmp::Reverse;
use std::collections::HashMap;

use held_core::groups::{self, name_groups};
use held_core::offsets::CharIndex;

use super::analysis::{Analysis, Options, Standing};

/// Numbers the groups of the mentions, and of the entities that are kept.
pub(super) fn group(analysis: &mut Analysis, options: &Options) {
    let Analysis { text, mentions, entities, .. } = analysis;
    // Each span has its start and end, and its number among the mentions and then the entities.
    let mut spans = Vec::with_capacity(mentions.len() + entities.len());
    for (at, mention) in
        mentions.iter().enumerate().filter(|(_, mention)| mention.standing != Standing::Withdrawn)
    {
        if mention.entity().is_none() {
            let root = &mention.classes[0].path[0];
            let span = groups::Mention {
                bytes: mention.bytes,
                root,
                weight: mention.confidence,
                finder: 0,
                is_code: false,
            };
            spans.push(((mention.start, Reverse(mention.end)), at, span));
        }
    }
    if !entities.is_empty() {
        let index = CharIndex::new(text);
        for (at, entity) in (mentions.len()..).zip(&*entities) {
            spans.push(((entity.start, Reverse(entity.end)), at, groups::Mention::of(entity, &index)));
        }
        spans.sort_by_key(|&(place, ..)| place);
    }
    let (numbers, spans): (Vec<usize>, Vec<_>) = spans.into_iter().map(|(_, at, span)| (at, span)).unzip();
    for (at, group) in numbers.into_iter().zip(options.grouper.group(text, &spans)) {
        match at.checked_sub(mentions.len()) {
            None => mentions[at].group = group,
            Some(entity) => entities[entity].inferred.group = group as u32,
        }
    }
    if entities.iter().any(|entity| entity.group.is_some()) {
        follow_given(analysis);
    }
    for mention in &mut analysis.mentions {
        mention.entity().inspect(|&entity| mention.group = analysis.entities[entity].inferred.group as usize);
    }
}

/// Groups that came with the entities overrule ours. One that has several roots is pooled root by root.
fn follow_given(Analysis { entities, .. }: &mut Analysis) {
    name_groups(entities);
    let mut numbers = HashMap::new();
    for entity in entities {
        let next = numbers.len() as u32;
        entity.inferred.group =
            *numbers.entry((entity.group.clone(), entity.path[0].clone())).or_insert(next);
    }
}

/// Names the groups of the entities that are left.
pub(super) fn name(analysis: &mut Analysis, _: &Options) {
    name_groups(&mut analysis.entities);
}
