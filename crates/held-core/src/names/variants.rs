//! Whether two folded words are one word of a name, inflected or misspelt. Relatives' names differ by a letter too, so
//! this knows which differences are safe.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::Address;
use super::given::bearer;

/// How two words that are not equal can be the same, the safer last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Variant {
    /// A given name that differs so is another person's: Daniel and Daniela, Maria and Marta.
    OfSurname,
    /// It is safe for any word: "Webers", "Kowalskiego", "Sousa" for "Souza".
    Safe,
}

/// A stem has at least this many letters.
const SHORTEST_STEM: usize = 3;
/// Case endings, folded. Two forms of a word have theirs in one line, and `-` is none.
const DECLENSIONS: [&str; 10] = [
    "i iego iemu im y ego emu ym eho",
    "a iej ej ou e",
    "- s ns es",
    "- a o e u y i em om ou ie owi ovi ovou",
    "as is us a o e i ui io",
    "- n in lle lla lta ssa sta",
    "nen sen selle sella sta",
    "- nak nek val vel t ot at et tol hoz",
    "- а у е ы и я ю ь ом ем ым им ои еи ою ого ому ая ую ии ыи ові еві",
    "ος οσ ου ο ε ης ησ η ας ασ α",
];
/// The first two lines are those of adjectives, which keep Kowalski and Kowalska apart.
const ADJECTIVES: u16 = 0b11;
/// These also make a woman's name of a man's.
const VOWELS: [&str; 4] = ["", "a", "o", "e"];
/// Letters that are written for each other.
const SOUND_ALIKE: [&str; 6] = ["sz", "ck", "iy", "dt", "vw", "gj"];

/// Each ending, with a bit for each declension that has it.
static ENDINGS: LazyLock<FxHashMap<&str, u16>> = LazyLock::new(|| {
    let mut endings = FxHashMap::default();
    for (number, declension) in DECLENSIONS.iter().enumerate() {
        declension
            .split(' ')
            .for_each(|ending| *endings.entry(ending.trim_matches('-')).or_default() |= 1 << number);
    }
    endings
});

/// The two `words` have their first `shared` bytes in common.
fn inflection(words: [&str; 2], shared: usize) -> Option<Variant> {
    let common = &words[0][..shared];
    let cuts = [shared].into_iter().chain(common.char_indices().rev().map(|(at, _)| at));
    let letters = (SHORTEST_STEM..=common.chars().count()).rev();
    let mut readings = letters.zip(cuts).take(3).map(|(stem, cut)| (stem, words.map(|word| &word[cut..])));
    let declensions = |ending: &str| ENDINGS.get(ending).copied().unwrap_or(0);
    let possible = if common.rfind("sk").is_some_and(|at| at + 4 > shared) { ADJECTIVES } else { u16::MAX };
    let (stem, endings) = readings.find(|(_, [a, b])| declensions(a) & declensions(b) & possible != 0)?;
    // Short Latin names are too close to each other: Jan and Janet, Mark and Marko, Mary and Maria.
    let is_genitive = endings.iter().all(|ending| ["", "s"].contains(ending));
    let is_distinct =
        is_genitive || !common.is_ascii() || (stem > 4 && endings.iter().any(|ending| ending.len() > 1));
    let is_safe = is_distinct && !endings.iter().all(|ending| VOWELS.contains(ending));
    Some(if is_safe { Variant::Safe } else { Variant::OfSurname })
}

/// The first letter, and the rest.
fn behead(word: &str) -> (Option<char>, &str) {
    let mut letters = word.chars();
    (letters.next(), letters.as_str())
}

/// One letter is added, changed, or swapped with the next. It is a slip if that keeps the sound, or if it is a swap.
fn misspelling([short, long]: [&str; 2], shared: usize) -> Option<(Variant, bool)> {
    let (own, own_rest) = behead(&short[shared..]);
    let (other, other_rest) = behead(&long[shared..]);
    let is_slip = if other_rest == &short[shared..] {
        // Where there are no umlauts to type, Müller becomes Mueller.
        let before = long[..shared].chars().next_back();
        other == Some('h')
            || other == before
            || (other == Some('e') && matches!(before, Some('a' | 'o' | 'u')) && long.len() > 5)
    } else if own_rest == other_rest {
        SOUND_ALIKE.iter().any(|pair| [own, other].iter().flatten().all(|&letter| pair.contains(letter)))
    } else {
        let [(own_next, own_rest), (other_next, other_rest)] = [own_rest, other_rest].map(behead);
        ((own, own_next, own_rest) == (other_next, other, other_rest)).then_some(true)?
    };
    match (is_slip, long.chars().count()) {
        (true, 4..) => Some((Variant::Safe, true)),
        (false, 7..) if !other_rest.is_empty() => Some((Variant::Safe, false)),
        (false, 5..) if !other_rest.is_empty() => Some((Variant::OfSurname, false)),
        _ => None,
    }
}

/// `None` if they are different words. The first letter is never taken for a slip.
pub fn variant(a: &str, b: &str) -> Option<Variant> {
    let shared: usize =
        a.chars().zip(b.chars()).take_while(|(a, b)| a == b).map(|(letter, _)| letter.len_utf8()).sum();
    if shared == 0 || a == b || a.starts_with(char::is_numeric) {
        return None;
    }
    let words = if a.chars().count() <= b.chars().count() { [a, b] } else { [b, a] };
    let misspelt = misspelling(words, shared);
    let variant = inflection(words, shared).max(misspelt.map(|(variant, _)| variant))?;
    // Marco and Marcos are two names, while Luis and Luiz are one.
    let is_slip = misspelt.is_some_and(|(_, is_slip)| is_slip);
    (is_slip || words.iter().any(|word| bearer(word) == Address::Unknown)).then_some(variant)
}
