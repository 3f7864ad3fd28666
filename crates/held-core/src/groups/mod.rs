//! Which mentions of a document name the same person or thing.

mod cluster;
mod given;
mod learn;

use std::collections::{BTreeMap, BTreeSet};

use foldhash::{HashMap, HashMapExt};
pub use given::name_groups;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::document::entities;
use crate::names::{Fit, Name, folded, may_abbreviate};
use crate::offsets::{ByteSpan, CharIndex};
use crate::sets::Sets;
use crate::{Document, Entity};

/// A span under a root label.
#[derive(Clone, Copy)]
pub struct Mention<'a> {
    /// Where it stands in the text.
    pub bytes: ByteSpan,
    /// Only mentions under one root are grouped.
    pub root: &'a str,
    /// The probability that it is a mention at all. A doubtful name is no rival to a sure one.
    pub weight: f32,
    /// The number of the model that found it. Two models may find one name with different edges.
    pub finder: u16,
    /// It is an address or a number that a rule found, and so means only what has the same letters and digits.
    pub is_code: bool,
}

impl<'a> Mention<'a> {
    /// An entity of the text that has this `index`.
    pub fn of(entity: &'a Entity, index: &CharIndex) -> Self {
        Self {
            bytes: index.bytes(entity.start, entity.end),
            root: &entity.path[0],
            weight: 1.0,
            finder: entity.inferred.finder,
            is_code: entity.inferred.is_by_rule
                && entity.text.contains(|c: char| c.is_numeric() || "@/".contains(c)),
        }
    }
}

/// Groups mentions. The default knows only the rules, and [`Grouper::learn`] adds what labelled groups show.
///
/// It is part of the model format. Words and names are kept as hashes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Grouper {
    titles: BTreeSet<u64>,
    /// Pairs of names that mean the same, however they differ.
    aliases: BTreeSet<(u64, u64)>,
    /// For each root, the kinds of fit that were mostly wrong.
    refused: BTreeMap<String, BTreeSet<Fit>>,
}

fn hash(text: &str) -> u64 {
    xxh3_64(text.as_bytes())
}

/// One of a root's distinct names.
struct Spelling {
    name: Name,
    /// That of its surest mention.
    weight: f32,
}

impl Grouper {
    /// The group of each of `mentions`, which are sorted by their start. Groups are numbered from 0 by first mention.
    pub fn group(&self, text: &str, mentions: &[Mention]) -> Vec<usize> {
        let mut order = Vec::from_iter(0..mentions.len());
        order.sort_by_key(|&at| mentions[at].root);
        // Each mention is first given the first mention of its group.
        let mut groups = Vec::from_iter(0..mentions.len());
        for same_root in
            order.chunk_by(|&a, &b| mentions[a].root == mentions[b].root).filter(|same| same.len() > 1)
        {
            let own = Vec::from_iter(same_root.iter().map(|&at| mentions[at]));
            let mut firsts = vec![None; own.len()];
            for (&at, set) in same_root.iter().zip(self.sets_with_codes(text, &own)) {
                groups[at] = *firsts[set].get_or_insert(at);
            }
        }
        let mut count = 0;
        for at in 0..groups.len() {
            let is_first = groups[at] == at;
            groups[at] = if is_first { count } else { groups[groups[at]] };
            count += usize::from(is_first);
        }
        groups
    }

    /// The same for a document's own entities, which are checked and nested.
    pub fn group_entities(&self, document: &Document) -> Vec<usize> {
        let index = CharIndex::new(&document.text);
        let mentions = Vec::from_iter(entities(document).iter().map(|entity| Mention::of(entity, &index)));
        self.group(&document.text, &mentions)
    }

    /// Gives a group to each of those that has none.
    pub fn complete(&self, document: &mut Document) {
        let groups = self.group_entities(document);
        let Some(entities) = &mut document.entities else { return };
        entities.iter_mut().zip(groups).for_each(|(entity, group)| entity.inferred.group = group as u32);
        name_groups(entities);
    }

    /// For names that are given with their weights, a number that is equal within a group.
    pub(crate) fn group_names<'a>(&self, names: impl Iterator<Item = (&'a str, f32)>) -> Vec<usize> {
        let spellings =
            Vec::from_iter(names.map(|(written, weight)| Spelling { name: self.name(written), weight }));
        cluster::heads(&spellings, &Default::default(), |_| true)
    }

    fn name(&self, written: &str) -> Name {
        Name::new(written, |word| !self.titles.is_empty() && self.titles.contains(&hash(word)))
    }

    /// For mentions under one root, a number below their count that is equal within a group.
    fn sets_with_codes(&self, text: &str, mentions: &[Mention]) -> Vec<usize> {
        if !mentions.iter().any(|mention| mention.is_code) {
            return self.sets(text, mentions);
        }
        let letters =
            |mention: &Mention| folded(mention.bytes.of(text)).replace(|c: char| !c.is_alphanumeric(), "");
        let mut codes = HashMap::new();
        for (at, code) in mentions.iter().enumerate().filter(|(_, mention)| mention.is_code) {
            codes.entry(letters(code)).or_insert(at);
        }
        let firsts = Vec::from_iter(mentions.iter().map(|mention| codes.get(&letters(mention)).copied()));
        let (places, names): (Vec<usize>, Vec<Mention>) =
            mentions.iter().copied().enumerate().filter(|&(at, _)| firsts[at].is_none()).unzip();
        let mut sets = if names.is_empty() { Vec::new() } else { self.sets(text, &names) }.into_iter();
        firsts.into_iter().filter_map(|first| first.or_else(|| Some(places[sets.next()?]))).collect()
    }

    /// The same where there are only names.
    fn sets(&self, text: &str, mentions: &[Mention]) -> Vec<usize> {
        let allows = |fit| self.refused.get(mentions[0].root).is_none_or(|refused| !refused.contains(&fit));
        let mut spellings: Vec<Spelling> = Vec::with_capacity(mentions.len());
        let mut numbers = HashMap::with_capacity(mentions.len());
        let mut number = |mention: &Mention| {
            let number = *numbers.entry(mention.bytes.of(text)).or_insert_with_key(|written| {
                spellings.push(Spelling { name: self.name(written), weight: 0.0 });
                spellings.len() - 1
            });
            spellings[number].weight = spellings[number].weight.max(mention.weight);
            number
        };
        let spelled = Vec::from_iter(mentions.iter().map(&mut number));
        // A name inside another of its kind is another thing: "Bank of Lima" and "Lima".
        let pairs = || mentions.windows(2).zip(spelled.windows(2));
        let is_inside = |outer: &Mention, inner: &Mention| {
            inner.bytes.end() <= outer.bytes.end()
                && inner.bytes != outer.bytes
                && inner.finder == outer.finder
        };
        let nested = pairs().filter(|(pair, _)| is_inside(&pair[0], &pair[1]));
        let apart = nested.map(|(_, pair)| (pair[1], pair[0])).collect();
        let mut sets = Sets(cluster::heads(&spellings, &apart, allows));
        for (_, spelled) in pairs()
            .filter(|(pair, _)| allows(Fit::Acronym) && is_in_brackets(text, pair[0].bytes, pair[1].bytes))
        {
            let letters = spellings[spelled[1]].name.as_acronym();
            if letters.is_some_and(|letters| may_abbreviate(&letters, &spellings[spelled[0]].name.initials()))
            {
                sets.join(spelled[0], spelled[1]);
            }
        }
        if !self.aliases.is_empty() {
            let present: BTreeMap<u64, usize> =
                spellings.iter().map(|one| hash(&one.name.spelling())).zip(0..).collect();
            for (&name, &number) in &present {
                let aliases = self.aliases.range((name, 0)..=(name, u64::MAX));
                aliases
                    .filter_map(|(_, alias)| present.get(alias))
                    .for_each(|&other| sets.join(number, other));
            }
        }
        spelled.into_iter().map(|number| sets.find(number)).collect()
    }
}

fn is_in_brackets(text: &str, name: ByteSpan, next: ByteSpan) -> bool {
    // Only a few bytes are looked at, however far apart the two are.
    let gap = text.get(name.end()..next.start()).filter(|gap| gap.len() < 5);
    gap.is_some_and(|gap| matches!(gap.trim(), "(" | "["))
        && text[next.end()..].trim_start().starts_with([')', ']'])
}
