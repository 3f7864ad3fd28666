//! Kinds of common words in English, German, Portuguese and Spanish, so that a few reports teach more than their own words.
//!
//! What a kind means for a label is learned like any other feature. Stored models depend on these lists.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::names::{Part, part};

/// Each paragraph has the name of a kind, and then its words without case or accents.
const LISTS: &str = include_str!("kinds.txt");
/// These mark a plural, a gender or a grammatical case. Each comes with what it may have replaced.
#[rustfmt::skip]
const ENDINGS: [(&str, &str); 12] = [
    ("s", ""), ("es", ""), ("e", ""), ("n", ""), ("en", ""), ("em", ""), ("er", ""), ("in", ""), ("a", ""), ("as", ""), ("a", "o"),
    ("as", "o"),
];
/// Too many words begin like a shorter one.
const SHORTEST_STEM: usize = 4;

/// A word that is listed twice has the first kind.
static KINDS: LazyLock<FxHashMap<&str, &str>> = LazyLock::new(|| {
    let mut kinds = FxHashMap::default();
    let mut kind = None;
    for line in LISTS.lines() {
        match kind.filter(|_| !line.is_empty()) {
            Some(kind) => line.split(' ').for_each(|word| _ = kinds.entry(word).or_insert(kind)),
            None => kind = Some(line).filter(|line| !line.is_empty()),
        }
    }
    kinds
});

/// The kinds of a word that has no case or accents, each with whether it is inflected.
pub fn of(plain: &str) -> impl Iterator<Item = (&'static str, bool)> {
    let in_names = match part(plain) {
        Part::Title => Some("title"),
        Part::Particle => Some("particle"),
        Part::Generation => Some("generation"),
        Part::GivenName => Some("given name"),
        Part::Other => None,
    };
    let inflected = || {
        ENDINGS.iter().filter(|(ending, _)| ending.as_bytes().last() == plain.as_bytes().last()).find_map(
            |(ending, replaced)| {
                let stem = plain.strip_suffix(ending).filter(|stem| stem.len() >= SHORTEST_STEM)?;
                if replaced.is_empty() { KINDS.get(stem) } else { KINDS.get(&*[stem, replaced].concat()) }
            },
        )
    };
    let listed =
        KINDS.get(plain).map(|&kind| (kind, false)).or_else(|| inflected().map(|&kind| (kind, true)));
    in_names.map(|kind| (kind, false)).into_iter().chain(listed)
}

/// Whether such a word is listed, just as it is, under one of these `kinds`.
pub fn is_any(plain: &str, kinds: &[&str]) -> bool {
    of(plain).any(|(kind, is_inflected)| !is_inflected && kinds.contains(&kind))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::names::folded;

    #[test]
    fn a_word_has_its_kinds_in_any_form() {
        let kinds = |word| Vec::from_iter(of(&folded(word)));
        assert_eq!(kinds("März"), [("month", false)]);
        assert_eq!(kinds("Mother"), [("title", false), ("kin", false)]);
        assert_eq!(["dänischen", "Peruanas"].map(kinds), [[("people", true)]; 2]);
        assert_eq!(["robbed", "maybe", "place"].map(kinds), [[]; 3]);
    }

    #[test]
    fn every_listed_word_is_written_as_it_is_looked_up() {
        assert!(KINDS.len() > 2000 && KINDS.keys().all(|word| !word.is_empty() && folded(word) == *word));
    }
}
