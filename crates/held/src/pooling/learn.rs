//! Learns the stage from the network's candidates in labelled documents.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use held_core::Entity;
use held_core::rows::plain;
use held_core::sameness::fingerprint_of;
use held_core::tokenise::{Token, align};

use super::blend::{Blend, Outcome};
use super::chooser::{Chooser, Example};
use super::context::{Group, Reading};
use super::{Candidate, Pooling};
use crate::labels::Labels;

/// A class is steady if at least this share of its groups with several mentions have no other.
const STEADY: f32 = 0.75;
/// A candidate speaks for its group if it has this share of the best one's probability.
const TELLING: f32 = 0.2;

/// A chooser needs this many examples of "none" to tell it.
const LEAST_MISTAKES: usize = 20;

/// A labelled document with its candidates.
pub(crate) struct Sample<'a> {
    pub text: &'a str,
    pub tokens: &'a [Token],
    pub candidates: Vec<Candidate<'a>>,
    pub gold: &'a [Entity],
    /// For each root, whether all its classes were looked for.
    pub is_covered: Vec<bool>,
}

/// A document's gold entities as the candidates meet them. Each has its root and its classes, which are none for a bystander.
struct Answers<'a> {
    sample: &'a Sample<'a>,
    by_place: HashMap<(Range<usize>, usize), Range<usize>>,
    by_spelling: HashMap<(String, usize), Range<usize>>,
    /// For each root, whether an entity has a role under it. If none has, nobody may have looked for roles.
    has_roles: Vec<bool>,
}

impl<'a> Answers<'a> {
    fn new(sample: &'a Sample, labels: &Labels) -> Self {
        let mut answers = Self {
            sample,
            by_place: HashMap::new(),
            by_spelling: HashMap::new(),
            has_roles: vec![false; labels.roots.len()],
        };
        for (entity, root) in sample.gold.iter().filter_map(|entity| Some((entity, labels.root_of(entity)?)))
        {
            let tokens = align(sample.tokens, entity.start, entity.end).0;
            let all = labels.under(root).len();
            let classes = Some(labels.fitting(root, entity))
                .filter(|classes| all == 1 || classes.len() < all)
                .unwrap_or(0..0);
            answers.has_roles[root] |= !classes.is_empty();
            let known = answers.by_spelling.entry((plain(&entity.text), root)).or_insert(0..0);
            if Range::is_empty(known) {
                known.clone_from(&classes);
            }
            answers.by_place.entry((tokens, root)).or_insert(classes);
        }
        answers
    }

    fn at(&self, candidate: usize) -> Option<&Range<usize>> {
        let Candidate { tokens, root, .. } = &self.sample.candidates[candidate];
        self.by_place.get(&(tokens.clone(), *root))
    }

    /// The classes that are right for a group, which are none for a mistake or a bystander. `None` if that is unclear.
    fn of_group(&self, reading: &Reading, group: usize) -> Option<Range<usize>> {
        let (root, best) = (reading.root(group), reading.groups[group].best);
        let candidates = reading.candidates;
        let is_telling =
            |member: &&usize| candidates[**member].probability >= TELLING * candidates[best].probability;
        let mut counts: BTreeMap<(usize, usize), usize> = BTreeMap::new();
        for &member in reading.groups[group].members.iter().filter(is_telling) {
            // A name is often marked only once.
            let classes =
                self.at(member).or_else(|| self.by_spelling.get(&(plain(reading.written(member)), root)));
            classes.inspect(|classes| *counts.entry((classes.start, classes.end)).or_default() += 1);
        }
        match counts.into_iter().max_by_key(|&((start, end), count)| (start < end, count)) {
            Some(((start, end), _)) => {
                (start < end || (self.has_roles[root] && self.sample.is_covered[root])).then_some(start..end)
            }
            None => self.sample.is_covered[root].then_some(0..0),
        }
    }
}

/// For each class, how many groups with several marked mentions have it alone, and how many beside another.
fn count_agreement(
    counts: &mut [(usize, usize)],
    answers: &Answers,
    reading: &Reading,
    labels: &Labels,
    group: usize,
) {
    let marked = reading.groups[group].members.iter().filter_map(|&member| answers.at(member));
    let mut classes =
        Vec::from_iter(marked.filter(|classes| classes.len() == 1).map(|classes| classes.start));
    if classes.len() > 1 {
        classes.sort_unstable();
        classes.dedup();
        for class in &classes {
            let (alone, mixed) = &mut counts[labels.roots[reading.root(group)].start + class];
            *(if classes.len() == 1 { alone } else { mixed }) += 1;
        }
    }
}

impl Pooling {
    /// Learns from training documents. `earlier` gives the chooser that a root had before, if it had the same roles.
    pub fn learn<'a>(
        &mut self,
        labels: &Labels,
        samples: &[Sample],
        min_documents: usize,
        earlier: impl Fn(usize) -> Option<&'a Chooser>,
    ) {
        let mut examples: Vec<Vec<Example>> = labels.roots.iter().map(|_| Vec::new()).collect();
        let mut agreement = vec![(0, 0); labels.classes.len()];
        let mut bystanders = vec![0; labels.roots.len()];
        for sample in samples {
            let reading = Reading::new(labels, sample.text, sample.tokens, &sample.candidates);
            let answers = Answers::new(sample, labels);
            let source = fingerprint_of(sample.text, sample.tokens) as u64;
            for group in 0..reading.groups.len() {
                let Some(classes) = answers.of_group(&reading, group) else { continue };
                let root = reading.root(group);
                bystanders[root] +=
                    usize::from(classes.is_empty() && answers.at(reading.groups[group].best).is_some());
                count_agreement(&mut agreement, &answers, &reading, labels, group);
                let right = if classes.is_empty() { 0..1 } else { classes.start + 1..classes.end + 1 };
                examples[root].push(Example::new(&reading, group, source, right));
            }
        }
        let is_steady = |(alone, mixed): (usize, usize)| alone as f32 >= STEADY * (alone + mixed) as f32;
        let blend = |examples: &Vec<Example>| match examples
            .iter()
            .filter(|example| example.right.start == 0)
            .count()
        {
            ..LEAST_MISTAKES => Blend::WITHOUT_MISTAKES,
            _ => Blend::USUAL,
        };
        self.policy.is_steady = agreement.into_iter().map(is_steady).collect();
        // A few are slips of whoever labelled.
        self.policy.has_bystanders = bystanders.into_iter().map(|count| 20 * count > samples.len()).collect();
        self.policy.blends = examples.iter().map(blend).collect();
        let learn = |(root, examples)| {
            Chooser::learn(examples, labels.under(root).len(), min_documents, earlier(root))
        };
        self.choosers = examples.into_iter().enumerate().map(learn).collect();
    }

    /// Learns from dev documents how far the choosers and the network can be trusted.
    pub fn blend(&mut self, labels: &Labels, samples: &[Sample]) {
        let mut outcomes: Vec<Vec<Outcome>> = labels.roots.iter().map(|_| Vec::new()).collect();
        for sample in samples {
            let reading = Reading::new(labels, sample.text, sample.tokens, &sample.candidates);
            let answers = Answers::new(sample, labels);
            for (group, Group { members, .. }) in reading.groups.iter().enumerate() {
                let Some(roles) = answers.of_group(&reading, group) else { continue };
                let are_marked = members.iter().map(|&member| answers.at(member).is_some()).collect();
                outcomes[reading.root(group)].push(Outcome {
                    opinion: self.opinion(&reading, group),
                    roles,
                    are_marked,
                });
            }
        }
        self.policy.blends.iter_mut().zip(outcomes).for_each(|(blend, own)| *blend = blend.adapted(&own));
    }
}
