//! What labelled groups teach: titles, aliases, and the kinds of fit that do not hold under a root label.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::{Grouper, hash};
use crate::document::entities;
use crate::names::{Fit, Name};
use crate::sameness::fingerprint;
use crate::{Document, Entity};

/// Of each root in a document, only so many names are compared with each other.
const MOST_NAMES: usize = 200;
/// A kind of fit is refused only if at least this many documents speak against it.
const LEAST_OBJECTIONS: usize = 10;

/// In how many documents something held, and in how many it did not.
#[derive(Default)]
struct Votes {
    ayes: usize,
    noes: usize,
}

/// Counts each document's votes once.
struct Poll<K>(BTreeMap<K, Votes>);

impl<K: Ord> Poll<K> {
    fn of(documents: impl Iterator<Item = BTreeSet<(K, bool)>>) -> Self {
        let mut all: BTreeMap<K, Votes> = BTreeMap::new();
        for (key, holds) in documents.flatten() {
            let votes = all.entry(key).or_default();
            *(if holds { &mut votes.ayes } else { &mut votes.noes }) += 1;
        }
        Self(all)
    }

    fn carried(self, least: usize) -> impl Iterator<Item = K> {
        self.0
            .into_iter()
            .filter(move |(_, votes)| votes.ayes >= least && votes.ayes > votes.noes)
            .map(|(key, _)| key)
    }
}

/// A distinct name in a labelled group.
struct Labelled<'a> {
    root: &'a str,
    group: &'a str,
    name: Name,
}

/// Each two names of a document under one root, and whether they are in one group.
fn pairs<'a>(names: &'a [Labelled<'a>]) -> impl Iterator<Item = (&'a Labelled<'a>, &'a Labelled<'a>, bool)> {
    names.chunk_by(|a, b| a.root == b.root).flat_map(|names| {
        let names = &names[..names.len().min(MOST_NAMES)];
        let with_later = move |(at, a): (usize, &'a Labelled)| {
            names[at + 1..].iter().map(move |b| (a, b, a.group == b.group))
        };
        names.iter().enumerate().flat_map(with_later)
    })
}

fn fit(a: &Name, b: &Name) -> Option<Fit> {
    let is_acronym = |short: &Name, long: &Name| {
        short.as_acronym().is_some_and(|letters| crate::names::is_acronym(&letters, &long.initials()))
    };
    a.fit(b).or_else(|| b.fit(a)).or_else(|| (is_acronym(a, b) || is_acronym(b, a)).then_some(Fit::Acronym))
}

impl Grouper {
    /// Learns from the entities that have a `group`. It keeps nothing that fewer than `min_documents` show.
    pub fn learn(documents: &[Document], min_documents: usize) -> Self {
        let mut texts = BTreeSet::new();
        let has_groups =
            |document: &&Document| entities(document).iter().any(|entity| entity.group.is_some());
        let documents = Vec::from_iter(
            documents.iter().filter(has_groups).filter(|document| texts.insert(fingerprint(&document.text))),
        );
        let least = min_documents.max(2);
        let mut grouper = Self::default();
        grouper.titles = titles(&grouper.labelled(&documents), least);
        let labelled = grouper.labelled(&documents);

        let aliases = labelled.iter().map(|names| {
            let unlike = pairs(names).filter(|(a, b, _)| fit(&a.name, &b.name).is_none());
            let vote = |(a, b, same): (&Labelled, &Labelled, bool)| {
                let [a, b] = [a, b].map(|one| hash(&one.name.spelling()));
                ((a.min(b), a.max(b)), same)
            };
            unlike.map(vote).collect()
        });
        grouper.aliases = Poll::of(aliases).carried(least).collect();

        let objections = labelled.iter().map(|names| {
            let fitting = pairs(names).filter(|(a, b, _)| !a.name.address.contradicts(b.name.address));
            let votes = fitting.filter_map(|(a, b, same)| Some(((a.root, fit(&a.name, &b.name)?), !same)));
            // Equal names always join: where a name is marked only once, nothing speaks for that.
            votes.filter(|((_, fit), _)| *fit != Fit::Same).collect()
        });
        for (root, fit) in Poll::of(objections).carried(LEAST_OBJECTIONS) {
            grouper.refused.entry(root.to_owned()).or_default().insert(fit);
        }
        grouper
    }

    /// Adds what `other` has learned. On a root that both know, this one has the say.
    pub fn include(&mut self, other: &Self) {
        self.titles.extend(&other.titles);
        self.aliases.extend(&other.aliases);
        for (root, refused) in &other.refused {
            self.refused.entry(root.clone()).or_insert_with(|| refused.clone());
        }
    }

    /// Each document's names, sorted by root.
    fn labelled<'a>(&self, documents: &[&'a Document]) -> Vec<Vec<Labelled<'a>>> {
        let names = |document: &&'a Document| {
            let key = |entity: &'a Entity| {
                Some((entity.path[0].as_str(), entity.group.as_deref()?, self.name(&entity.text)))
            };
            let distinct: BTreeSet<_> = entities(document).iter().filter_map(key).collect();
            distinct.into_iter().map(|(root, group, name)| Labelled { root, group, name }).collect()
        };
        documents.iter().map(names).collect()
    }
}

/// "Warden Quill" and "Ada Quill" in one group show that one first word is a title: the one that more names start with.
fn titles(labelled: &[Vec<Labelled>], least: usize) -> BTreeSet<u64> {
    fn first(name: &Name) -> Option<&str> {
        name.words.first().filter(|_| name.words.len() > 1).map(|word| word.text.as_str())
    }
    let mut counts: HashMap<&str, usize> = HashMap::new();
    labelled
        .iter()
        .flatten()
        .filter_map(|one| first(&one.name))
        .for_each(|word| *counts.entry(word).or_default() += 1);
    let votes = labelled.iter().map(|names| {
        let namesakes = pairs(names).filter(|(a, b, _)| {
            a.name.words.last() == b.name.words.last() && fit(&a.name, &b.name).is_none()
        });
        let vote = |(a, b, same): (&Labelled, &Labelled, bool)| {
            let words = [first(&a.name)?, first(&b.name)?];
            Some((hash(words.into_iter().max_by_key(|word| counts[word])?), same))
        };
        namesakes.filter_map(vote).collect()
    });
    Poll::of(votes).carried(least).collect()
}
