//! What a network knows of a word: its features, and its pre-trained vector.

use std::sync::Arc;

use held_core::spelling::{Case, capitalised, swaps};
use held_rules::Rules;

use crate::features::{self, Feature, Parts};
use crate::keys::KeyIndex;
use crate::reading::{Reader, Seen};
use crate::vectors::Vectors;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Features {
    /// The word, its n-grams, its shape and affixes.
    Rich,
    /// The same without n-grams, and with no search for what a misread word meant.
    Lean,
    /// Its lower case, first letter, last three letters and shape.
    Brief,
    /// The word alone.
    Word,
    /// Its lower case alone.
    Lower,
    /// The vector that it is given, so that fine-tuning reaches all words that share it.
    Vector,
    None,
}

/// No longer word is taken for a misreading, which bounds the search.
const LONGEST_MISREAD: usize = 30;

pub(crate) struct Lexicon {
    pub reader: Reader,
    /// What these match is a feature of a word.
    pub rules: Arc<Rules>,
    pub vectors: Option<Arc<Vectors>>,
    /// A word without a vector takes that of the nearest word.
    pub replaces_unknown: bool,
    pub features: Features,
    pub table_width: usize,
}

impl Lexicon {
    /// A table that tunes the vectors has their width, whatever `table_width` says.
    pub fn new(features: Features, table_width: usize, vectors: Option<Arc<Vectors>>) -> Self {
        let tuned = vectors.as_ref().filter(|_| features == Features::Vector);
        let table_width = tuned.map_or(table_width, |vectors| vectors.width());
        Self {
            reader: Reader::default(),
            rules: Arc::default(),
            vectors,
            replaces_unknown: false,
            features,
            table_width,
        }
    }

    /// How many sums of table rows stand side by side.
    pub fn slots(&self) -> usize {
        match self.features {
            Features::Rich | Features::Lean => 3,
            Features::Brief => 4,
            Features::Word | Features::Lower | Features::Vector => 1,
            Features::None => 0,
        }
    }

    /// Whether the table holds what fine-tuning has added to the vectors.
    pub fn tunes_vectors(&self) -> bool {
        self.features == Features::Vector
    }

    pub fn vector_width(&self) -> usize {
        self.vectors.as_ref().map_or(0, |vectors| vectors.width())
    }

    /// Whether its features hold up under other case, missing accents and misread letters.
    pub fn is_tolerant(&self) -> bool {
        matches!(self.features, Features::Rich | Features::Lean) && self.reader == Reader::Tolerant
    }

    /// The row of a word's vector. One whose case is in doubt is also sought as it would start a sentence.
    fn vector(&self, seen: &Seen) -> Option<u32> {
        let vectors = self.vectors.as_deref()?;
        let word = &*seen.word;
        if self.reader == Reader::Tolerant && (seen.is_caseless || Case::of(word) == Case::Upper) {
            let lower = word.to_lowercase();
            let own = if seen.is_caseless { vectors.row(&lower) } else { vectors.exact_row(word) };
            own.or_else(|| vectors.row(&capitalised(word))).or_else(|| vectors.row(&word.to_uppercase()))
        } else {
            vectors.row(word)
        }
    }

    /// Lists the features of a word. Returns a key that is equal for words that differ only in case, and the
    /// row of its vector.
    pub fn describe(&self, seen: &Seen, list: &mut Vec<Feature>) -> (u64, Option<u32>) {
        let word = &*seen.word;
        let vectors = self.vectors.as_deref();
        let row = self.vector(seen).or_else(|| vectors.filter(|_| self.replaces_unknown)?.nearest_row(word));
        list.clear();
        let identity = match self.features {
            Features::Rich if self.is_tolerant() => features::tolerant(seen, Parts::Grams, list),
            Features::Lean => features::tolerant(seen, Parts::Affixes, list),
            Features::Rich => features::rich(word, list),
            Features::Brief => features::brief(word, list),
            Features::Word => features::whole(word, list),
            Features::Lower => features::lower(word, list),
            Features::Vector | Features::None => features::identity(word),
        };
        if let Some((vectors, row)) = vectors.zip(row).filter(|_| self.features == Features::Vector) {
            list.push(Feature { key: vectors.index.keys()[row as usize], slot: 0, weight: 1.0 });
        }
        features::of_rules(seen, self.slots().saturating_sub(1) as u32, list);
        (identity, row)
    }

    /// The same for a network whose table has these `keys`. An unknown word also gets what is known of a word that it
    /// may be a misreading of.
    pub fn describe_for(&self, keys: &KeyIndex, seen: &Seen, list: &mut Vec<Feature>) -> (u64, Option<u32>) {
        if !self.is_tolerant() {
            return self.describe(seen, list);
        }
        // A model that never met a capital knows only caseless words.
        let is_caseless = seen.is_caseless || keys.row(features::capital()).is_none();
        let (identity, row) = self.describe(&Seen { is_caseless, ..seen.respelled(&*seen.word) }, list);
        if self.features == Features::Lean
            || row.is_some()
            || keys.row(identity).is_some()
            || !(2..=LONGEST_MISREAD).contains(&seen.word.len())
        {
            return (identity, row);
        }
        let others = || swaps(&seen.word).map(|parts| Seen { is_caseless, ..seen.respelled(parts.concat()) });
        let mut is_any_known = false;
        keys.each_known(&features::swapped_identities(&seen.word), |&key| key, |_, _| is_any_known = true);
        let is_known = |other: &Seen| keys.row(features::plain_identity(&other.word)).is_some();
        let meant = is_any_known.then(|| others().find(is_known)).flatten().or_else(|| {
            self.vectors.as_ref().and_then(|_| others().find(|other| self.vector(other).is_some()))
        });
        meant.iter().for_each(|meant| features::misreading(meant, list));
        (identity, meant.and_then(|meant| self.vector(&meant)))
    }
}
