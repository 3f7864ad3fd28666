//! What the network sees of a word: hashes of its spelling, its parts and its shape.
//!
//! Features depend only on what is [`Seen`], so that tagging can cache all that follows from them. They ignore
//! spacing, so that raw text looks the same as the spaced-out text of a column file. Stored models depend on every
//! key, so a change needs a new [`Reader`](crate::reading::Reader).

use std::borrow::Cow;

use held_core::kinds;
use held_core::names::folded;
use held_core::spelling::{Case, each_swap};
use smallvec::{SmallVec, smallvec};
use unicode_normalization::UnicodeNormalization;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::reading::{BINDING_HYPHEN, Seen, is_break, spelling};

/// The hash function, stored in each model.
pub(crate) const HASH: &str = "xxh3-64";

const WORD_SLOT: u32 = 0;
const PARTS_SLOT: u32 = 1;
const SHAPE_SLOT: u32 = 2;

/// Of a longer word, only half this many characters at each end count.
const LONGEST: usize = 40;

/// A rule's match is one feature among a dozen in its slot, and must stand out.
const RULE_WEIGHT: f32 = 3.0;

/// The shape of a word whose case says nothing.
const CASELESS: &str = "?";

type Shape = SmallVec<[u8; 8]>;

#[derive(Clone, Copy)]
enum Kind {
    Exact = 1,
    Lower,
    Prefix,
    Suffix,
    Gram,
    Shape,
    Length,
    Misread,
    Listed,
    Inflected,
    Rule,
}

/// What fills a word's second slot.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Parts {
    /// Its affixes then stand with its shape.
    Grams,
    /// There are no n-grams, which are most of a long word's features.
    Affixes,
}

/// One table row's key, and its weight in a slot.
#[derive(Clone, Copy)]
pub(crate) struct Feature {
    pub key: u64,
    pub slot: u32,
    pub weight: f32,
}

/// Composes accents, and undoes typography: ligatures, wide forms, curly quotes, soft hyphens.
pub(crate) fn normalise(word: &str) -> Cow<'_, str> {
    // The letters of Latin-1 are in normal form.
    if word.is_ascii() || word.chars().all(|c| c.is_ascii() || matches!(c, 'À'..='ÿ')) {
        return word.into();
    }
    let plain = |c| match c {
        '“' | '”' | '„' | '«' | '»' => '"',
        '‘' | '’' | '‚' => '\'',
        _ => c,
    };
    let normal: String = word.nfkc().filter(|&c| c != '\u{ad}').map(plain).collect();
    if normal.is_empty() { word.into() } else { normal.into() }
}

#[inline(always)]
fn key(kind: Kind, text: impl AsRef<[u8]>) -> u64 {
    xxh3_64_with_seed(text.as_ref(), kind as u64)
}

/// The word as it is spelled, in normal form and of bounded length.
pub(crate) fn exact(word: &str) -> Cow<'_, str> {
    shorten(normalise(spelling(word)))
}

/// A key that is equal for words that differ only in case. Each function that lists features returns it too.
pub(crate) fn identity(word: &str) -> u64 {
    key(Kind::Lower, exact(word).to_lowercase())
}

/// One feature: the word itself.
pub(crate) fn whole(word: &str, features: &mut Vec<Feature>) -> u64 {
    let text = if word == BINDING_HYPHEN { word.into() } else { exact(word) };
    features.push(Feature { key: key(Kind::Exact, &*text), slot: 0, weight: 1.0 });
    identity(word)
}

/// One feature: the word in lower case, with each digit as 0.
pub(crate) fn lower(word: &str, features: &mut Vec<Feature>) -> u64 {
    let text = exact(word).to_lowercase().replace(|c: char| c.is_ascii_digit(), "0");
    features.push(Feature { key: key(Kind::Lower, text), slot: 0, weight: 1.0 });
    identity(word)
}

/// Four features, each in a slot of its own: lower case, first character, last three, and shape.
pub(crate) fn brief(word: &str, features: &mut Vec<Feature>) -> u64 {
    let exact = exact(word);
    let edges: Vec<usize> = exact.char_indices().map(|(at, _)| at).chain([exact.len()]).collect();
    let shape = match word {
        BINDING_HYPHEN => word.as_bytes().into(),
        _ => Shape::from_iter(shape(&exact).into_iter().chain([b'0' + edges.len().min(6) as u8])),
    };
    let (prefix, suffix) = (&exact[..edges[1]], &exact[edges[edges.len().saturating_sub(4)]..]);
    let keys =
        [identity(word), key(Kind::Prefix, prefix), key(Kind::Suffix, suffix), key(Kind::Shape, shape)];
    features.extend(keys.into_iter().zip(0..).map(|(key, slot)| Feature { key, slot, weight: 1.0 }));
    keys[0]
}

/// Many features in three slots: the word, its character n-grams, and its shape and affixes.
pub(crate) fn rich(word: &str, features: &mut Vec<Feature>) -> u64 {
    let exact = exact(word);
    let lower = exact.to_lowercase();
    add_rich(word, &lower, Some(&exact), Parts::Grams, features)
}

/// The same with the word's [`kinds`]. Only the word as it is spelled has its accents, and a caseless word has no case at all.
pub(crate) fn tolerant(seen: &Seen, parts: Parts, features: &mut Vec<Feature>) -> u64 {
    let exact = exact(&seen.word);
    let is_caseless = seen.is_caseless && Case::of(&exact) != Case::None;
    let plain = plain(&exact);
    let identity = add_rich(&seen.word, &plain, (!is_caseless).then_some(&exact), parts, features);
    for (kind, is_inflected) in kinds::of(&plain) {
        features.push(Feature { key: key(Kind::Listed, kind), slot: WORD_SLOT, weight: 1.0 });
        features.extend(is_inflected.then(|| Feature {
            key: key(Kind::Inflected, kind),
            slot: WORD_SLOT,
            weight: 1.0,
        }));
    }
    identity
}

/// What [`tolerant`] would return.
pub(crate) fn plain_identity(word: &str) -> u64 {
    key(Kind::Lower, plain(&exact(word)))
}

/// What [`tolerant`] would return for each of the swaps of `word`, in no order. These are the keys of features too.
pub(crate) fn swapped_identities(word: &str) -> SmallVec<[u64; 64]> {
    // The word is folded once. Each character's place in it is kept under the character's first byte.
    let mut plain: SmallVec<[u8; 32]> = SmallVec::new();
    let mut places: SmallVec<[usize; 32]> = smallvec![0; word.len() + 1];
    for (at, c) in word.char_indices() {
        match c.is_ascii() {
            true => plain.push(c.to_ascii_lowercase() as u8),
            false => plain.extend_from_slice(folded(&normalise(&word[at..at + c.len_utf8()])).as_bytes()),
        }
        places[at + c.len_utf8()] = plain.len();
    }
    // A hash that reads what was just written has to wait for it, so all are written first.
    let (mut all, mut ends) = (Vec::with_capacity(1 << 10), SmallVec::<[usize; 64]>::from_slice(&[0]));
    // A copy of a fixed size needs no call.
    let length = plain.len();
    plain.resize(length.next_multiple_of(32), 0);
    each_swap(word, |swap| {
        let (start, at) = (all.len(), places[swap.at]);
        if let (&[other], 1) = (swap.other.as_bytes(), swap.seen.len()) {
            plain.as_chunks::<32>().0.iter().for_each(|chunk| all.extend_from_slice(chunk));
            all.truncate(start + length);
            all[start + at] = other.to_ascii_lowercase();
        } else {
            let after = &plain[places[swap.at + swap.seen.len()]..length];
            [&plain[..at], swap.other.as_bytes(), after]
                .into_iter()
                .for_each(|part| all.extend_from_slice(part));
        }
        ends.push(all.len());
    });
    ends.windows(2).map(|pair| xxh3_64_with_seed(&all[pair[0]..pair[1]], Kind::Lower as u64)).collect()
}

/// Adds the features that say that an unknown word may be a misreading of the one that was `meant`.
pub(crate) fn misreading(meant: &Seen, features: &mut Vec<Feature>) {
    let mut own = Vec::new();
    tolerant(meant, Parts::Affixes, &mut own);
    features.extend(own.into_iter().filter(|feature| feature.slot == WORD_SLOT).chain([misread()]));
}

/// Adds a feature for each rule that matches the word.
pub(crate) fn of_rules(seen: &Seen, slot: u32, features: &mut Vec<Feature>) {
    let key = |hash: &u32| xxh3_64_with_seed(&hash.to_le_bytes(), Kind::Rule as u64);
    features.extend(seen.matches.iter().filter(|&&hash| hash != 0).map(|hash| Feature {
        key: key(hash),
        slot,
        weight: RULE_WEIGHT,
    }));
}

/// The keys that only caseless and misread words have. They tell nothing of any document.
pub(crate) fn of_retyped_words() -> impl Iterator<Item = u64> {
    let lengths = (1..=7).map(|size_class| key(Kind::Length, format!("{CASELESS}{size_class}")));
    lengths.chain([key(Kind::Shape, CASELESS), misread().key])
}

/// The feature of every word that may be misread.
fn misread() -> Feature {
    Feature { key: key(Kind::Misread, ""), slot: SHAPE_SLOT, weight: 1.0 }
}

/// The feature of every capitalised word.
pub(crate) fn capital() -> u64 {
    key(Kind::Shape, "Xx")
}

/// Without case and accents, unless nothing else is there.
fn plain(exact: &str) -> String {
    Some(folded(exact)).filter(|plain| !plain.is_empty()).unwrap_or_else(|| exact.to_owned())
}

/// `exact` is missing if the word is caseless.
fn add_rich(word: &str, lower: &str, exact: Option<&str>, parts: Parts, features: &mut Vec<Feature>) -> u64 {
    let mut add = |key, slot, weight| features.push(Feature { key, slot, weight });
    if word == BINDING_HYPHEN || is_break(word) {
        add(key(Kind::Exact, word), SHAPE_SLOT, 1.0);
    }
    let identity = key(Kind::Lower, lower);
    add(identity, WORD_SLOT, 1.0);
    if let Some(exact) = exact.filter(|&exact| exact != lower) {
        add(key(Kind::Exact, exact), WORD_SLOT, 1.0);
    }

    let mut edges: SmallVec<[usize; 48]> = lower.char_indices().map(|(at, _)| at).collect();
    edges.push(lower.len());
    let (lower, edges, length) = (lower.as_bytes(), &edges[..], edges.len() - 1);
    let mut shape = exact.map_or_else(|| CASELESS.as_bytes().into(), shape);
    add(key(Kind::Shape, &shape), SHAPE_SLOT, 1.0);
    let size_class = length.min(if length < 12 { 6 } else { 7 });
    shape.push(b'0' + size_class as u8);
    add(key(Kind::Length, &shape), SHAPE_SLOT, 0.5);
    let affix_slot = if parts == Parts::Grams { SHAPE_SLOT } else { PARTS_SLOT };
    for size in 1..=length.min(4) {
        add(key(Kind::Prefix, &lower[..edges[size]]), affix_slot, 0.5);
        add(key(Kind::Suffix, &lower[edges[length - size]..]), affix_slot, 0.5);
    }
    let grams: usize = (3..=5).map(|size| edges.len().saturating_sub(size)).sum();
    let weight = 1.0 / (grams as f32).sqrt();
    for size in (3..=5).filter(|_| parts == Parts::Grams) {
        let gram = |edges: &[usize]| key(Kind::Gram, &lower[edges[0]..edges[size]]);
        features.extend(edges.windows(size + 1).map(|edges| Feature {
            key: gram(edges),
            slot: PARTS_SLOT,
            weight,
        }));
    }
    identity
}

fn shorten(word: Cow<str>) -> Cow<str> {
    if word.len() <= LONGEST {
        return word;
    }
    match word.chars().count().checked_sub(LONGEST) {
        None => word,
        Some(excess) => {
            word.chars().take(LONGEST / 2).chain(word.chars().skip(LONGEST / 2 + excess)).collect()
        }
    }
}

/// The classes of the characters in ASCII, with runs collapsed: "McCoy" is "XxXx".
fn shape(word: &str) -> Shape {
    let class = |c: char| match c {
        _ if c.is_uppercase() => b'X',
        _ if c.is_lowercase() => b'x',
        _ if c.is_numeric() => b'd',
        '\u{3040}'..='\u{309f}' => b'h', // hiragana
        '\u{30a0}'..='\u{30ff}' => b'k', // katakana
        _ if c.is_alphabetic() => b'l',
        _ => b'.',
    };
    let (mut classes, mut last) = (Shape::new(), 0);
    for class in word.chars().map(class) {
        if class != std::mem::replace(&mut last, class) && classes.len() < 5 {
            classes.push(class);
        }
    }
    classes
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use held_core::spelling::swaps;

    use super::*;

    #[test]
    fn the_identities_of_swaps_are_those_of_the_swapped_words() {
        for word in ["Marrow", "QUILL", "Straße", "Łodz", "Zoe\u{308}lle", "ﬁrn", "Ørneé", "語"] {
            let identity =
                |parts: [&str; 3]| tolerant(&Seen::cased(&parts.concat()), Parts::Grams, &mut Vec::new());
            assert_eq!(plain_identity(word), identity([word, "", ""]));
            let expected = BTreeSet::from_iter(swaps(word).map(identity));
            assert_eq!(BTreeSet::from_iter(swapped_identities(word)), expected, "{word}");
        }
    }
}
