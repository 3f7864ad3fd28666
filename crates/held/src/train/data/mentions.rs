//! Puts other mentions in the place of an example's own, so that the network learns from context and not from names.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use held_nn::Rng;

use super::examples::Example;
use crate::labels::Labels;
use crate::network::{Gold, Span};

const SWAPPED_SHARE: f32 = 0.7;

/// Which mentions can stand in for one.
#[derive(Clone, Copy)]
pub(super) enum Kin {
    SameLabel,
    /// This suits roles, but not kinds that differ in their wording, such as "Berlin" and "Berliner".
    SameParent,
}

#[derive(Default)]
pub(super) struct Mentions {
    /// The words of every mention in each group of kin.
    groups: Vec<Vec<Vec<u32>>>,
    /// For each root and role, its place in `groups`.
    places: HashMap<(usize, usize), usize>,
}

/// The spans with no other inside them and one sure role. Only these are swapped.
fn innermost(gold: &[Gold]) -> impl Iterator<Item = &Gold> {
    let has_child = |index: usize| gold.get(index + 1).is_some_and(|next| next.span.parent == Some(index));
    gold.iter()
        .enumerate()
        .filter(move |(index, one)| !has_child(*index) && one.roles.len() == 1)
        .map(|(_, one)| one)
}

impl Mentions {
    pub fn new(examples: &[Example], labels: &Labels, kin: Kin) -> Self {
        let mut own = Self::default();
        let mut named = BTreeMap::<&[String], usize>::new();
        for example in examples {
            for Gold { span, roles } in innermost(&example.gold) {
                let path = &labels.under(span.root)[roles.start].path;
                let next = named.len();
                let depth = match kin {
                    Kin::SameLabel => path.len(),
                    Kin::SameParent => (path.len() - 1).max(1),
                };
                let place = *named.entry(&path[..depth]).or_insert(next);
                own.groups.resize(named.len(), Vec::new());
                own.groups[place].push(example.words[span.tokens.clone()].to_vec());
                own.places.insert((span.root, roles.start), place);
            }
        }
        own
    }

    /// A copy of `example` with these `words`, in which most mentions have given way to others.
    pub fn swap(&self, example: &Example, words: &[u32], rng: &mut Rng) -> Example {
        // A name that is repeated stays repeated.
        let mut chosen: HashMap<(usize, &[u32]), &[u32]> = HashMap::new();
        let mut swaps: Vec<(Range<usize>, &[u32])> = Vec::new();
        for Gold { span, roles } in innermost(&example.gold) {
            let Some(&place) = self.places.get(&(span.root, roles.start)) else { continue };
            let old = &example.words[span.tokens.clone()];
            let others = &self.groups[place];
            let choose = || if rng.f32() < SWAPPED_SHARE { &others[rng.usize(..others.len())] } else { old };
            swaps.push((span.tokens.clone(), chosen.entry((span.root, old)).or_insert_with(choose)));
        }
        // `ends` has the end of each swapped mention, before and after.
        let mut swapped = Vec::with_capacity(words.len());
        let mut ends = vec![(0, 0)];
        for (tokens, new) in swaps {
            swapped.extend(words[ends[ends.len() - 1].0..tokens.start].iter().chain(new));
            ends.push((tokens.end, swapped.len()));
        }
        swapped.extend(&words[ends[ends.len() - 1].0..]);
        let moved = |edge: usize| {
            let (before, after) = ends[ends.partition_point(|&(before, _)| before <= edge) - 1];
            after + edge - before
        };
        let place = |Gold { span, roles }: &Gold| Gold {
            span: Span { tokens: moved(span.tokens.start)..moved(span.tokens.end), ..*span },
            roles: roles.clone(),
        };
        Example {
            words: swapped,
            gold: example.gold.iter().map(place).collect(),
            unknown: example.unknown.clone(),
            passage: None,
            teacher_states: None,
        }
    }
}
