//! A role for each group, from all its mentions: HELD's idea, carried from the sentence to the document.
//!
//! The network only proposes candidates, down to very unlikely ones. A sparse model reads the words around all mentions
//! of a group and chooses among its root's roles and "none". With a few hundred reports that beats the network's own
//! choice. A [`Blend`] then weighs the two against each other, as dev data shows them to deserve.

mod blend;
mod chooser;
mod context;
mod learn;
mod minimise;

use std::ops::Range;

use held_core::Document;
use held_core::document::entities;
use held_core::tokenise::Token;
use serde::{Deserialize, Serialize};

use crate::labels::Labels;
use blend::{Blend, Opinion};
pub(crate) use chooser::Chooser;
use context::Reading;
pub(crate) use context::looks_like_name;
pub(crate) use learn::Sample;

/// F1 gains from whatever is likelier than half the F1. This serves until dev data has chosen.
const THRESHOLD: f32 = 0.3;

/// A span that may be a mention.
pub(crate) struct Candidate<'a> {
    pub tokens: Range<usize>,
    pub root: usize,
    /// Groups are numbered from 0 by first mention.
    pub group: usize,
    /// The network gave it this probability before calibration, and these to its roles.
    pub probability: f32,
    pub roles: &'a [f32],
}

/// What the whole document says of one group.
pub(crate) struct Verdict {
    /// Its candidates, in the order of the text.
    pub members: Vec<Member>,
    /// The probability that it has one of its root's labels: it is no mistake, and no bystander.
    pub probability: f32,
    /// The probability of each of them, if so.
    pub roles: Vec<f32>,
}

pub(crate) struct Member {
    pub candidate: usize,
    /// The probability that it is a mention, if the group is anything.
    pub probability: f32,
    /// How much its own context speaks for the likeliest role.
    pub support: f32,
}

/// What the model file's header holds of the stage.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Policy {
    /// The network proposes spans from this probability on.
    pub floor: f32,
    /// A group gets a label that is at least this likely.
    pub threshold: f32,
    /// For each class, whether all mentions of a group share it: a victim stays one, while a town is left and returned to.
    pub is_steady: Vec<bool>,
    /// For each root, whether the data marks people under it who have no role.
    pub has_bystanders: Vec<bool>,
    /// For each root, whether one of its entities can lie inside another.
    pub nests: Vec<bool>,
    /// Each root has its own.
    blends: Vec<Blend>,
}

pub(crate) struct Pooling {
    pub policy: Policy,
    /// There is one for each root.
    pub choosers: Vec<Chooser>,
}

impl Policy {
    /// Whether a file's values can be used with its `labels`.
    pub fn fits(&self, labels: &Labels) -> bool {
        let of_roots = [self.has_bystanders.len(), self.nests.len(), self.blends.len()];
        self.is_steady.len() == labels.classes.len()
            && of_roots == [labels.roots.len(); 3]
            && (1e-6..=1.0).contains(&self.floor)
    }
}

impl Pooling {
    /// One that takes a vote among the mentions. It has learned nothing but which roots nest in `documents`.
    pub fn by_vote(labels: &Labels, floor: f32, documents: &[Document]) -> Self {
        let roots = labels.roots.len();
        let policy = Policy {
            floor,
            threshold: THRESHOLD,
            is_steady: vec![true; labels.classes.len()],
            has_bystanders: vec![false; roots],
            nests: nesting_roots(labels, documents),
            blends: vec![Blend::VOTE; roots],
        };
        Self { policy, choosers: labels.roots.iter().map(|classes| Chooser::empty(classes.len())).collect() }
    }

    /// Treats a `root` just as an `earlier` pooling treated its `old` one, which had the same roles.
    pub fn adopt(
        &mut self,
        (labels, root): (&Labels, usize),
        earlier: &Self,
        (old_labels, old): (&Labels, usize),
    ) {
        let (own, theirs) = (&mut self.policy, &earlier.policy);
        own.is_steady[labels.roots[root].clone()]
            .copy_from_slice(&theirs.is_steady[old_labels.roots[old].clone()]);
        own.has_bystanders[root] = theirs.has_bystanders[old];
        own.nests[root] = theirs.nests[old];
        own.blends[root] = theirs.blends[old].clone();
        self.choosers[root] = earlier.choosers[old].clone();
    }

    /// A verdict for each group. The `candidates` are sorted by their start.
    pub fn judge(
        &self,
        labels: &Labels,
        text: &str,
        tokens: &[Token],
        candidates: &[Candidate],
    ) -> Vec<Verdict> {
        let reading = Reading::new(labels, text, tokens, candidates);
        let verdict = |group| self.policy.blends[reading.root(group)].verdict(self.opinion(&reading, group));
        (0..reading.groups.len()).map(verdict).collect()
    }

    fn opinion(&self, reading: &Reading, group: usize) -> Opinion {
        Opinion::new(reading, group, self.choosers[reading.root(group)].choose(reading, group))
    }
}

/// A few such entities in a hundred are slips of whoever labelled, and two roles on one span are no nesting.
fn nesting_roots(labels: &Labels, documents: &[Document]) -> Vec<bool> {
    let mut counts = vec![(0, 0); labels.roots.len()];
    for document in documents {
        // For each root, the entity that reaches furthest so far.
        let mut outermost = vec![0..0; labels.roots.len()];
        for (entity, root) in
            entities(document).iter().filter_map(|entity| Some((entity, labels.root_of(entity)?)))
        {
            let (inner, all) = &mut counts[root];
            *all += 1;
            if entity.end > outermost[root].end {
                outermost[root] = entity.start..entity.end;
            }
            *inner += usize::from(outermost[root] != (entity.start..entity.end));
        }
    }
    counts.into_iter().map(|(inner, all)| 50 * inner > all).collect()
}

/// The first of the highest.
pub(crate) fn likeliest(probabilities: &[f32]) -> usize {
    (0..probabilities.len()).rev().max_by(|&a, &b| probabilities[a].total_cmp(&probabilities[b])).unwrap_or(0)
}
