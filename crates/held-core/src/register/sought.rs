//! A typed name, and what a report shows of it.

use std::ops::Range;

use super::report::{Capitals, Report};
use crate::names::{Part, Variant, folded, is_acronym, is_initial, may_abbreviate, part, variant};
use crate::tokenise::tokenise;

/// Two words of one name stand at most this many tokens apart.
const REACH: usize = 3;

pub(super) struct Sought {
    /// Its folded tokens, with misspelt ones put right.
    pub tokens: Vec<String>,
    /// Those that tell people apart: no titles, particles, initials or punctuation.
    pub keys: Vec<String>,
    /// It was typed without capitals.
    pub is_lower: bool,
}

fn keys(tokens: &[String]) -> Vec<String> {
    let words = Vec::from_iter(tokens.iter().filter(|token| token.starts_with(char::is_alphanumeric)));
    // A last word is no title: "King" is a surname too.
    let is_key = |&(at, word): &(usize, &&String)| match part(word) {
        Part::Title => at + 1 == words.len() || (at == 0 && tokens.get(1).is_some_and(|next| next == ",")),
        Part::Particle | Part::Generation => false,
        Part::GivenName | Part::Other => !is_initial(word),
    };
    let keys = Vec::from_iter(words.iter().enumerate().filter(is_key).map(|(_, &word)| word.clone()));
    if keys.is_empty() { words.into_iter().cloned().collect() } else { keys }
}

/// How many slips of the hand lie between the two, if they can be one word. Daniel and Daniela cannot.
fn slips(typed: &str, word: &str) -> Option<usize> {
    if typed.len().abs_diff(word.len()) > 8 || !word.starts_with(char::is_alphabetic) {
        return None;
    } else if variant(typed, word) == Some(Variant::Safe) {
        return Some(0);
    }
    let [own, other] = [typed, word].map(|word| word.chars().count());
    let most = match own.max(other) {
        ..4 => return None,
        4..8 => 1,
        _ => 2,
    };
    let is_near = own.abs_diff(other) <= most
        && (typed.bytes().next() == word.bytes().next() || typed.bytes().last() == word.bytes().last());
    let distance = is_near.then(|| strsim::osa_distance(typed, word)).filter(|&distance| distance <= most)?;
    [typed, word].iter().any(|word| part(word) != Part::GivenName).then_some(distance)
}

impl Sought {
    pub fn new(name: &str) -> Self {
        let tokens = Vec::from_iter(tokenise(name).iter().map(|token| folded(token.bytes.of(name))));
        Self { keys: keys(&tokens), tokens, is_lower: !name.contains(char::is_uppercase) }
    }

    /// Puts right each word that the report lacks, if that has one like it beside another word of the name. It never becomes one
    /// of the `others` in the row, who may be a relative.
    pub fn respell(&mut self, report: &Report, others: &[Vec<String>]) {
        for number in 0..self.keys.len() {
            let key = self.keys[number].clone();
            if report.has(&key) || !key.starts_with(char::is_alphabetic) {
                continue;
            }
            let is_other_key = |at: usize| {
                let fits = |other: &String| {
                    other == report.word(at)
                        || (!report.has(other) && slips(other, report.word(at)).is_some())
                };
                self.keys.iter().filter(|&other| *other != key).any(fits)
            };
            let is_supported = |at: usize, slips: usize| match self.keys.len() {
                1 => slips == 0 || (key.chars().count() > 4 && (self.is_lower || report.may_be_name(at))),
                _ => (at.saturating_sub(REACH)..=at + REACH).any(|other| other != at && is_other_key(other)),
            };
            let candidate = |at: usize| {
                let slips = slips(&key, report.word(at))?;
                let respelled =
                    || self.keys.iter().map(|own| if *own == key { report.word(at) } else { own });
                let is_taken = || {
                    others.iter().any(|keys| {
                        keys.len() == self.keys.len()
                            && respelled().all(|word| keys.iter().any(|own| own == word))
                    })
                };
                (is_supported(at, slips) && !is_taken()).then_some((slips, at))
            };
            if let Some((_, at)) = (0..report.tokens.len()).filter_map(candidate).min() {
                let words = self.tokens.iter_mut().chain(&mut self.keys);
                words.filter(|word| **word == key).for_each(|word| report.word(at).clone_into(word));
            }
        }
    }

    /// It comes first, or after a comma.
    pub fn has_given_name(&self) -> bool {
        let after_comma = self.tokens.iter().skip_while(|token| *token != ",").nth(1);
        self.keys.first().into_iter().chain(after_comma).any(|word| part(word) == Part::GivenName)
    }

    /// Whether it is a name, whose parts can stand for it, and no phrase such as "two hooded men". It stands `exact`ly there.
    pub fn is_name(&self, report: &Report, exact: &[Range<usize>]) -> bool {
        let has_given_name = self.has_given_name();
        let is_key = |at: &usize| self.keys.iter().any(|key| key == report.word(*at));
        let has_capitals = |run: &Range<usize>| run.clone().filter(is_key).all(|at| report.has_capital(at));
        let is_telling = |run: &Range<usize>| {
            self.keys.len() > 1
                || has_given_name
                || !(self.is_lower || report.opens_sentence(run.start))
                || !report.is_common(run.start)
        };
        match (report.capitals, exact) {
            (Capitals::Nothing, _) => has_given_name && self.keys.len() <= 6,
            (_, []) => self.keys.iter().any(|key| report.places(key).any(|at| report.has_capital(at))),
            _ => exact.iter().any(|run| has_capitals(run) && is_telling(run)),
        }
    }

    /// As groups compare it. In capitals, no word is taken for a common one.
    pub fn spelling(&self) -> String {
        self.tokens.join(" ").to_uppercase()
    }

    /// Where the report has its acronym. The name itself stands at `mentions`.
    pub fn acronyms(&self, report: &Report, mentions: &[Range<usize>]) -> Vec<Range<usize>> {
        if self.keys.len() < 3 || mentions.is_empty() {
            return Vec::new();
        }
        let initials = Vec::from_iter(self.keys.iter().filter_map(|key| key.chars().next()));
        let letters = |at: usize| Vec::from_iter(report.word(at).chars());
        let is_in_capitals =
            |at: usize| report.has_capital(at) && !report.written(at).contains(char::is_lowercase);
        let is_in_brackets = |&at: &usize| {
            matches!([report.word(at - 1), report.word(at + 1)], ["(", ")"] | ["[", "]"])
                && (report.capitals == Capitals::Nothing || is_in_capitals(at))
                && (2..=8).contains(&letters(at).len())
                && may_abbreviate(&letters(at), &initials)
        };
        let is_spelled_so = |&at: &usize| {
            report.word(at).len() == initials.len()
                && if report.capitals == Capitals::Nothing { initials.len() > 3 } else { is_in_capitals(at) }
                && is_acronym(&letters(at), &initials)
        };
        let first = mentions
            .iter()
            .map(|run| run.end + 1)
            .find(is_in_brackets)
            .or_else(|| (0..report.tokens.len()).find(is_spelled_so));
        let places = first.into_iter().flat_map(|first| report.places(report.word(first)));
        places.filter(|&at| report.may_be_name(at)).map(|at| at..at + 1).collect()
    }

    /// The stretch that is most like it, for a person to judge.
    pub fn nearest(&self, report: &Report) -> Option<String> {
        let likeness = |at: usize| {
            let word = report.word(at);
            let near = self.keys.iter().filter(|key| key.len().abs_diff(word.len()) <= 4 && word.len() > 2);
            near.map(|key| strsim::jaro(key, word)).fold(0.0, f64::max)
        };
        let may_be_part = |&at: &usize| {
            report.word(at).starts_with(char::is_alphanumeric) && (self.is_lower || report.may_be_name(at))
        };
        let all = Vec::from_iter(
            (0..report.tokens.len()).map(|at| if may_be_part(&at) { likeness(at) } else { 0.0 }),
        );
        // Of two like words, the one within a fuller name says more.
        let with_neighbour = |at: usize| {
            let beside =
                [at.wrapping_sub(1), at + 1].map(|other| all.get(other).map_or(0.0, |own| own.powi(4)));
            all[at].powi(4)
                + beside[0].max(beside[1]) / 2.0
                + 0.1 * f64::from(all[at] > 0.7 && report.looks_like_name(at + 1))
        };
        let best = (0..all.len())
            .rev()
            .filter(|&at| all[at] > 0.5)
            .max_by(|&a, &b| with_neighbour(a).total_cmp(&with_neighbour(b)))?;
        let belongs = |&at: &usize| all.get(at).is_some_and(|&own| own > 0.7) || report.looks_like_name(at);
        let start = (0..best).rev().take(REACH).take_while(belongs).last().unwrap_or(best);
        let last = (best + 1..).take(REACH).take_while(belongs).last().unwrap_or(best);
        Some(Vec::from_iter(report.stretch(&(start..last + 1)).split_whitespace()).join(" "))
    }
}
