//! How likely each word is to be a secret. A span's own probability falls where its edges are unsure, though its words are no
//! less a secret, so redaction goes by words.

use std::collections::{HashMap, HashSet};

use held_core::names::{folded, is_title};
use held_core::spelling::Case;
use held_core::tokenise::is_line_end;
use held_redact::{Kind, is_ordinary};

use super::Analysis;

/// One missed mention gives a person away, so the chance of a name counts this many times, and after a title the next.
const OF_PERSON: f32 = 4.0;
const AFTER_TITLE: f32 = 20.0;
/// A title of up to this many bytes may have a full stop.
const LONGEST_ABBREVIATION: usize = 4;

/// What speaks for one token.
#[derive(Clone, Copy, Default)]
struct Evidence {
    of_person: f32,
    of_other: f32,
    /// The highest chance, with its root.
    best: (f32, usize),
}

impl Evidence {
    fn add(&mut self, chance: f32, root: usize, is_person: bool) {
        *if is_person { &mut self.of_person } else { &mut self.of_other } += chance;
        self.best = if chance > self.best.0 { (chance, root) } else { self.best };
    }
}

impl Analysis<'_> {
    fn word(&self, at: usize) -> &str {
        self.tokens[at].bytes.of(self.text)
    }

    fn follows_title(&self, at: usize) -> bool {
        let Some(before) = (at.saturating_sub(2)..at).rfind(|&before| self.word(before) != ".") else {
            return false;
        };
        let between = self.tokens[before].bytes.until(self.tokens[at].bytes).of(self.text);
        is_title(self.word(before))
            && !between.contains(is_line_end)
            && (before + 1 == at || self.word(before).len() <= LONGEST_ABBREVIATION)
    }

    /// The capitalised words after a title that are known as nothing else. They are names, whatever the network thinks.
    fn titled(&self) -> impl Iterator<Item = usize> {
        let all = 0..self.tokens.len();
        let in_lower_case = HashSet::<String>::from_iter(
            all.clone().map(|at| self.word(at)).filter(|word| Case::of(word) == Case::Lower).map(folded),
        );
        let is_capitalised = |&at: &usize| {
            self.word(at).starts_with(char::is_uppercase) && Case::of(self.word(at)) == Case::Mixed
        };
        all.filter(is_capitalised).filter(move |&at| {
            let plain = folded(self.word(at));
            self.follows_title(at) && !is_ordinary(&plain) && !in_lower_case.contains(&plain)
        })
    }
}

/// Each token's chance, and the likeliest of the `roots` for it. Only a token and a root that `count` are weighed.
pub(super) fn chances(
    analysis: &Analysis,
    roots: &[&String],
    counts: impl Fn(usize, usize) -> bool,
) -> Vec<(f32, usize)> {
    let kinds = Vec::from_iter(roots.iter().map(|root| Kind::of_label(root)));
    let mut evidence = vec![Evidence::default(); analysis.tokens.len()];
    for chance in analysis.chances.iter().filter(|chance| counts(chance.token, chance.root)) {
        let is_person = kinds[chance.root].is_none_or(|kind| kind == Kind::Person);
        let may_be_name =
            analysis.word(chance.token).starts_with(|c: char| c.is_alphabetic() && !c.is_lowercase());
        let weight = match is_person && may_be_name {
            true if analysis.follows_title(chance.token) => AFTER_TITLE,
            true => OF_PERSON,
            false => 1.0,
        };
        evidence[chance.token].add(weight * chance.probability, chance.root, is_person);
    }
    if let Some(root) = kinds.iter().position(|&kind| kind == Some(Kind::Person)) {
        analysis.titled().filter(|&at| counts(at, root)).for_each(|at| evidence[at].add(1.0, root, true));
    }
    // A place or a body is as much a secret in one sentence as in the next.
    let mut of_spelling: HashMap<&str, (Evidence, f32)> = HashMap::new();
    for (at, own) in
        evidence.iter().enumerate().filter(|&(at, _)| analysis.word(at).starts_with(char::is_uppercase))
    {
        let (sum, count) = of_spelling.entry(analysis.word(at)).or_default();
        sum.add(own.of_other.min(1.0), own.best.1, false);
        *count += 1.0;
    }
    let chance = |(at, own): (usize, &Evidence)| {
        let (all, count) = of_spelling.get(analysis.word(at)).unwrap_or(&(*own, 1.0)).to_owned();
        (own.of_person + all.of_other / count, if own.best.0 > 0.0 { own.best.1 } else { all.best.1 })
    };
    evidence.iter().enumerate().map(chance).collect()
}
