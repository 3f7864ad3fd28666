//! Whether one name can be a way of writing another.

use smallvec::{SmallVec, smallvec};

use super::variants::{Variant, variant};
use super::{Name, Word, short_forms};

/// How a name fits a fuller one, the closest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Fit {
    /// They have the same words.
    Same,
    /// It leaves out words, or gives their initials.
    Part,
    /// A word is also inflected, misspelt, or short for a given name.
    Variant,
    /// It is made of first letters.
    Acronym,
}

fn is_initial_of(initial: &Word, word: &Word) -> bool {
    initial.is_initial() && word.text.starts_with(&initial.text)
}

impl Name {
    /// How this name fits `full`, whatever their titles.
    pub fn fit(&self, full: &Self) -> Option<Fit> {
        if self.has_words_of(full) {
            return Some(Fit::Same);
        }
        let is_short_for = |short: &Word, name: &Word| short_forms(&name.text).any(|form| form == short.text);
        let [own, other] = [self, full].map(|name| &name.words[0]);
        let is_familiar = is_short_for(own, other) || is_short_for(other, own);
        // Every other fit needs two words that start alike.
        let starts_alike =
            |own: &Word| full.words.iter().any(|other| other.text.bytes().next() == own.text.bytes().next());
        if !is_familiar && !self.words.iter().any(starts_alike) {
            return None;
        }
        // "Quill" may be "Ada Quill Jr.", but "Ada Quill" is her mother, and "York" is not "New York".
        let drops_generation = self.qualifiers.is_empty() && self.words.len() == 1 && full.words.len() > 1;
        let [own, others] = [self, full].map(|name| name.words.iter().filter(|word| word.is_number()));
        if !(self.qualifiers == full.qualifiers || drops_generation) || !own.eq(others) {
            return None;
        }
        // "25" may be "25-year-old", but "2005" is not "March 2005".
        if self.words.iter().all(Word::is_number) && !full.words[0].is_number() {
            return None;
        }
        // For each of our words, its place in the full name.
        let mut places: SmallVec<[Option<usize>; 8]> = smallvec![None; self.words.len()];
        let mut pair = |is_pair: &dyn Fn(usize, usize) -> bool| {
            let before = places.iter().flatten().count();
            for own in 0..places.len() {
                let free = |&other: &usize| !places.contains(&Some(other)) && is_pair(own, other);
                places[own] = places[own].or_else(|| (0..full.words.len()).find(free));
            }
            places.iter().flatten().count() - before
        };
        let words = |own: usize, other: usize| (&self.words[own], &full.words[other]);
        let equal = pair(&|own, other| {
            !self.words[own].is_initial() && self.words[own].text == full.words[other].text
        });
        let variant = |own, other| {
            let (own, other) = words(own, other);
            let is_family = self.has_article && own.text.strip_suffix('s') == Some(&other.text);
            variant(&own.text, &other.text).filter(|_| !is_family)
        };
        let mut varied = pair(&|own, other| variant(own, other) == Some(Variant::Safe));
        let is_surname =
            |own, other| other > 0 && other + 1 == full.words.len() && own + 1 == self.words.len();
        varied += pair(&|own, other| is_surname(own, other) && variant(own, other).is_some());
        // Where the surname is declined, so is the given name.
        if varied > 0 {
            pair(&|own, other| variant(own, other).is_some());
        }
        varied += pair(&|own, other| is_familiar && (own, other) == (0, 0));
        pair(&|own, other| {
            let (own, other) = words(own, other);
            is_initial_of(own, other) || is_initial_of(other, own)
        });
        if self.abbreviates_start_of(full) {
            return Some(Fit::Acronym);
        }
        (equal + varied > 0 && self.is_covered(full, &places)).then_some(if varied > 0 {
            Fit::Variant
        } else {
            Fit::Part
        })
    }

    /// "TU Darmstadt" does so for "Technische Universität Darmstadt".
    fn abbreviates_start_of(&self, full: &Self) -> bool {
        let letters = self.words[0].text.chars();
        let Some((start, rest)) = full.words.split_at_checked(letters.clone().count()) else { return false };
        let initials = start.iter().filter_map(|word| word.text.chars().next());
        start.len() > 1 && !rest.is_empty() && rest == &self.words[1..] && initials.eq(letters)
    }

    fn is_covered(&self, full: &Self, places: &[Option<usize>]) -> bool {
        let left_out =
            || (0..full.words.len()).filter(|at| !places.contains(&Some(*at))).map(|at| &full.words[at]);
        // "A. B. Quill" may be "Ada Quill", but not "Ada Cora Quill".
        let is_placed = |(at, word): (usize, &Word)| {
            places[at].is_some() || (at > 0 && word.is_initial() && left_out().next().is_none())
        };
        // "B. Quill" is not "Ada Bea Quill", and "Bea Quill" is not "Ada B. Quill".
        let starts_amiss = places[0].is_some_and(|place| {
            place > 0
                && !places.contains(&Some(0))
                && (self.words[0].is_initial() || full.words[place].is_initial())
        });
        self.words.iter().enumerate().all(is_placed)
            && !starts_amiss
            && !left_out().any(|word| word.is_common)
    }

    /// Its letters, if it looks like an acronym or is nothing but initials.
    pub fn as_acronym(&self) -> Option<Vec<char>> {
        let is_letters = self.words.len() == 1 || self.words.iter().all(Word::is_initial);
        if !is_letters || self.is_mixed_case || !self.qualifiers.is_empty() {
            return None;
        }
        let letters = Vec::from_iter(self.words.iter().flat_map(|word| word.text.chars()));
        ((2..=8).contains(&letters.len()) && letters.iter().all(|c| c.is_lowercase())).then_some(letters)
    }

    /// The first letter of each word.
    pub fn initials(&self) -> Vec<char> {
        let words = self.qualifiers.iter().copied().chain(self.words.iter().map(|word| word.text.as_str()));
        words.filter_map(|word| word.chars().next()).collect()
    }
}

/// Whether the `letters` are the `initials`. Four or more may come in any order, as they do in a translated name.
pub fn is_acronym(letters: &[char], initials: &[char]) -> bool {
    let count = |all: &[char], letter| all.iter().filter(|&own| own == letter).count();
    let is_shuffled = || letters.iter().all(|letter| count(letters, letter) == count(initials, letter));
    letters == initials || (letters.len() > 3 && letters.len() == initials.len() && is_shuffled())
}

/// A looser test, for letters that stand in brackets right after the name.
pub fn may_abbreviate(letters: &[char], initials: &[char]) -> bool {
    initials.len() > 1
        && 2 * letters.iter().filter(|letter| initials.contains(letter)).count() > letters.len()
}
