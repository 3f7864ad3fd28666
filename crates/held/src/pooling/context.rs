//! What the sparse model sees of a group: the words around its mentions, and its place in the report.
//!
//! Stored models depend on every key and value here.

use held_core::names::{Address, Name, fold};
use held_core::spelling::mended;
use held_core::tokenise::Token;
use held_core::typed::Sentences;
use xxhash_rust::xxh3::xxh3_64;

use super::Candidate;
use crate::labels::Labels;

/// A word counts by so many of its first characters, which makes up for inflection in any language.
const STEM: usize = 5;
/// Words count for their side of a mention up to this distance, less and less.
const WINDOW: usize = 12;
/// Of a longer sentence only so many tokens on either side are read.
const REACH: usize = 40;
/// A group counts for the rank of those after it if it is this likely.
const LIKELY: f32 = 0.05;
/// These stand for a group's own mentions, and for what lies beyond the text.
const SELF: u64 = 1;
const EDGE: u64 = 2;

#[derive(Clone, Copy)]
enum Kind {
    Bias = 1,
    Before,
    After,
    SecondBefore,
    SecondAfter,
    PairBefore,
    PairAfter,
    Left,
    Right,
    Near,
    Own,
    Shape,
    Length,
    Count,
    IsAlone,
    IsFirst,
    Rank,
    Position,
    HasShortForm,
    HasGivenName,
}

/// Mixes well enough for keys to be uniform.
fn mix(a: u64, b: u64) -> u64 {
    let product = u128::from(a ^ 0x9e37_79b9_7f4a_7c15) * u128::from(b ^ 0xd1b5_4a32_d192_ed03);
    product as u64 ^ (product >> 64) as u64
}

fn stem(word: &str, buffer: &mut String) -> u64 {
    buffer.clear();
    if word.starts_with(char::is_numeric) {
        buffer.extend(word.chars().take(STEM).map(|_| '0'));
    } else {
        fold(&word[..word.char_indices().nth(STEM).map_or(word.len(), |(at, _)| at)], buffer);
    }
    xxh3_64(buffer.as_bytes())
}

/// The classes of the first characters, with runs collapsed: "Ada B. Quill" is "Xx X. Xx".
fn shape(name: &str) -> u64 {
    let class = |c: char| match c {
        _ if c.is_uppercase() => 'X',
        _ if c.is_alphabetic() => 'x',
        _ if c.is_numeric() => 'd',
        _ if c.is_whitespace() => ' ',
        _ => c,
    };
    let mut classes = Vec::from_iter(name.chars().take(60).map(class));
    classes.dedup();
    classes.into_iter().take(8).fold(0, |hash, class| mix(hash, class.into()))
}

/// Whether it is a few words with capitals, and has no other marks than names do.
pub(crate) fn looks_like_name(written: &str) -> bool {
    let is_word = |word: &str| {
        let letters = word.strip_suffix('.').filter(|initial| initial.chars().count() == 1).unwrap_or(word);
        letters.starts_with(char::is_uppercase)
            && letters.chars().all(|c| c.is_alphabetic() || "-'’".contains(c))
    };
    written.split_whitespace().nth(4).is_none() && written.split_whitespace().all(is_word)
}

pub(super) struct Group {
    /// Its candidates, in the order of the text.
    pub members: Vec<usize>,
    /// The likeliest of them.
    pub best: usize,
    /// How many likely groups of its root come before it.
    rank: usize,
}

/// A document with its candidates.
pub(super) struct Reading<'a> {
    text: &'a str,
    tokens: &'a [Token],
    pub candidates: &'a [Candidate<'a>],
    pub groups: Vec<Group>,
    sentences: Sentences,
    stems: Vec<u64>,
    /// For each token, the innermost group that it is part of.
    owners: Vec<Option<u32>>,
}

impl<'a> Reading<'a> {
    pub fn new(labels: &Labels, text: &'a str, tokens: &'a [Token], candidates: &'a [Candidate<'a>]) -> Self {
        let mut groups: Vec<Group> = Vec::new();
        for (at, candidate) in candidates.iter().enumerate() {
            if candidate.group == groups.len() {
                groups.push(Group { members: Vec::new(), best: at, rank: 0 });
            }
            let group = &mut groups[candidate.group];
            group.members.push(at);
            if candidate.probability > candidates[group.best].probability {
                group.best = at;
            }
        }
        let mut counts = vec![0; labels.roots.len()];
        for group in &mut groups {
            let Candidate { root, probability, .. } = candidates[group.best];
            group.rank = counts[root];
            counts[root] += usize::from(probability > LIKELY);
        }
        let mut buffer = String::new();
        let stems =
            Vec::from_iter(tokens.iter().map(|token| stem(&mended(token.bytes.of(text)), &mut buffer)));
        let mut owners = vec![None; tokens.len()];
        candidates
            .iter()
            .for_each(|candidate| owners[candidate.tokens.clone()].fill(Some(candidate.group as u32)));
        Self { text, tokens, candidates, groups, sentences: Sentences::new(text, tokens), stems, owners }
    }

    pub fn root(&self, group: usize) -> usize {
        self.candidates[self.groups[group].best].root
    }

    pub fn written(&self, candidate: usize) -> &'a str {
        let tokens = &self.candidates[candidate].tokens;
        self.tokens[tokens.start].bytes.through(self.tokens[tokens.end - 1].bytes).of(self.text)
    }

    /// A group's features are those of its mentions times this, and its own. More mentions say more, but repeat themselves.
    pub fn scale(&self, group: usize) -> f32 {
        (self.groups[group].members.len() as f32).sqrt().recip()
    }

    /// Gives each feature of one mention's context to `add`, with its value.
    pub fn of_mention(&self, candidate: usize, mut add: impl FnMut(u64, f32)) {
        let Candidate { tokens, group, .. } = &self.candidates[candidate];
        let mut add = |kind: Kind, word: u64, value: f32| {
            if value > 0.0 {
                add(mix(kind as u64, word), value)
            }
        };
        let word = |at: usize| match self.owners.get(at) {
            Some(&owner) if owner == Some(*group as u32) => SELF,
            Some(_) => self.stems[at],
            None => EDGE,
        };
        let before = [1, 2].map(|distance| word(tokens.start.wrapping_sub(distance)));
        let after = [0, 1].map(|distance| word(tokens.end + distance));
        add(Kind::Before, before[0], 1.0);
        add(Kind::After, after[0], 1.0);
        add(Kind::SecondBefore, before[1], 1.0);
        add(Kind::SecondAfter, after[1], 1.0);
        add(Kind::PairBefore, mix(before[0], before[1]), 1.0);
        add(Kind::PairAfter, mix(after[0], after[1]), 1.0);
        let sentence = self.sentences.around(tokens, REACH);
        let left = (sentence.start..tokens.start).rev().map(|at| (Kind::Left, at)).enumerate();
        let right = (tokens.end..sentence.end).map(|at| (Kind::Right, at)).enumerate();
        for (distance, (side, at)) in left.chain(right) {
            let nearness = 1.0 - distance as f32 / WINDOW as f32;
            add(side, word(at), 0.7 * nearness);
            add(Kind::Near, word(at), 0.15 + 0.5 * nearness.max(0.0));
        }
    }

    /// The same for what a group has as a whole.
    pub fn of_group(&self, group: usize, mut add: impl FnMut(u64, f32)) {
        let Group { members, best, rank } = &self.groups[group];
        let mut add = |kind: Kind, word: u64, value: f32| {
            if value > 0.0 {
                add(mix(kind as u64, word), value)
            }
        };
        let length = |member: &&usize| self.candidates[**member].tokens.len();
        let fullest = members.iter().max_by_key(length).unwrap_or(best);
        let name = Name::new(self.written(*fullest), |_| false);
        // A larger value is held back less by the pull towards 0.
        add(Kind::Bias, 0, 3.0);
        add(Kind::Shape, shape(self.written(*best)), 1.0);
        add(Kind::Length, length(&fullest).min(4) as u64, 1.0);
        add(Kind::Count, 0, (members.len().min(30) as f32).ln());
        add(Kind::IsAlone, 0, f32::from(members.len() == 1));
        add(Kind::IsFirst, 0, f32::from(*rank == 0));
        add(Kind::Rank, 0, ((*rank).min(20) as f32).ln_1p());
        add(Kind::Position, 0, (self.candidates[members[0]].tokens.start.min(2000) as f32 / 30.0).ln_1p());
        add(
            Kind::HasShortForm,
            0,
            2.0 * f32::from(members.iter().any(|member| length(&member) < length(&fullest))),
        );
        add(Kind::HasGivenName, 0, 2.0 * f32::from(name.bearer() != Address::Unknown));
        self.candidates[*best].tokens.clone().take(WINDOW).for_each(|at| add(Kind::Own, self.stems[at], 1.0));
    }
}
