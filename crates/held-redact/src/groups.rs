//! Puts the masks of a record into groups, each of which gets one stand-in.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::ops::Range;

use held_core::Entity;
use held_core::groups::{Grouper, Mention, name_groups};
use held_core::offsets::CharIndex;
use held_core::rows::plain;
use held_core::tokenise::is_gap;

use crate::fields::Field;
use crate::kind::Kind;

/// A stretch that a model or a person has marked.
pub(crate) struct Span {
    pub field: usize,
    pub extent: Range<usize>,
    pub written: String,
    pub group: usize,
    pub kind: Kind,
    pub is_sure: bool,
    pub is_by_rule: bool,
    pub score: f32,
}

/// One person or thing.
pub(crate) struct Group {
    pub label: String,
    pub root: String,
    pub kind: Kind,
    /// Its fullest name, if it is known to be one thing.
    pub name: Option<String>,
}

impl Group {
    /// A group for a word that this one shares with others.
    pub fn namesake(&self) -> Self {
        Self { label: self.label.clone(), root: self.root.clone(), kind: self.kind, name: None }
    }
}

/// An `entity` in the field with this number.
#[derive(Clone, Debug)]
pub(crate) struct Marked {
    pub field: usize,
    pub entity: Entity,
    pub is_sure: bool,
}

/// Groups that the text's entities bring are kept. All else joins them as it would in one long text.
pub(crate) fn group(fields: &[Field], mut marked: Vec<Marked>, grouper: &Grouper) -> (Vec<Span>, Vec<Group>) {
    let text = Vec::from_iter(fields.iter().map(|field| field.text.as_str())).join("\n");
    let index = CharIndex::new(&text);
    let lengths = fields.iter().map(|field| field.text.chars().count() + 1);
    let origins = Vec::from_iter(lengths.scan(0, |end, length| Some(std::mem::replace(end, *end + length))));
    for Marked { field, entity, .. } in &mut marked {
        (entity.start, entity.end) = (entity.start + origins[*field], entity.end + origins[*field]);
        entity.text = index.slice(entity.start, entity.end).unwrap_or_default().to_owned();
        entity.group.take_if(|_| *field > 0);
    }
    marked.retain(|one| !one.entity.text.chars().all(is_gap));
    marked.sort_by_key(|one| (one.entity.start, Reverse(one.entity.end)));
    let score = |one: &Marked| one.entity.score.unwrap_or(1.0);
    let mentions = Vec::from_iter(
        marked.iter().map(|one| Mention { weight: score(one), ..Mention::of(&one.entity, &index) }),
    );
    let numbers = grouper.group(&text, &mentions);
    let mut entities = Vec::from_iter(marked.iter().map(|one| one.entity.clone()));
    entities.iter_mut().zip(numbers).for_each(|(entity, number)| entity.inferred.group = number as u32);
    name_groups(&mut entities);

    let mut numbers = HashMap::new();
    let mut members: Vec<Vec<&Marked>> = Vec::new();
    let mut spans = Vec::new();
    for (one, entity) in marked.iter().zip(&entities) {
        let group = *numbers.entry((&entity.group, &entity.path[0])).or_insert(members.len());
        members.resize(numbers.len(), Vec::new());
        members[group].push(one);
        let origin = origins[one.field];
        spans.push(Span {
            field: one.field,
            extent: entity.start - origin..entity.end - origin,
            written: entity.text.clone(),
            group,
            kind: Kind::of(&entity.path, &entity.text),
            is_sure: one.is_sure,
            is_by_rule: entity.inferred.is_by_rule,
            score: score(one),
        });
    }
    let group = |members: &Vec<&Marked>| {
        let rank = |one: &&&Marked| Reverse((one.is_sure, one.entity.path.len(), score(one).to_bits()));
        let surest = &members.iter().min_by_key(rank).unwrap_or(&members[0]).entity;
        let length = |one: &&&Marked| Reverse((one.is_sure, plain(&one.entity.text).chars().count()));
        let fullest = &members.iter().min_by_key(length).unwrap_or(&members[0]).entity;
        Group {
            label: surest.label.clone(),
            root: surest.path[0].clone(),
            kind: Kind::of(&surest.path, &fullest.text),
            name: Some(Vec::from_iter(fullest.text.split_whitespace()).join(" ")),
        }
    };
    (spans, members.iter().map(group).collect())
}
