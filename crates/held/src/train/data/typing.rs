//! Retypes training text as people and scanners do: without case, with names in capitals, and with misread letters.

use held_core::spelling::{Case, swaps};
use held_nn::Rng;

use crate::reading::{Seen, spelling};
use crate::settings::training::Typing;

/// For each caseless example, so many have their entities in capitals and the rest as it is.
const NAMES_IN_CAPITALS: f64 = 0.15;

/// What becomes of a word's case.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Retyped {
    Not,
    Caseless,
    InCapitals,
}

/// How one example is typed.
#[derive(Clone, Copy)]
pub(super) struct Typist {
    /// For the words outside entities, and for those inside.
    cases: [Retyped; 2],
    /// The share of words with a misread letter.
    misread: f64,
}

impl Typist {
    pub const FAITHFUL: Self = Self { cases: [Retyped::Not; 2], misread: 0.0 };

    pub fn draw(Typing { caseless, misread }: Typing, rng: &mut Rng) -> Self {
        if caseless == 0.0 {
            return Self { misread, ..Self::FAITHFUL };
        }
        let cases = match rng.f64() {
            draw if draw < caseless => [Retyped::Caseless; 2],
            draw if draw < caseless * (1.0 + NAMES_IN_CAPITALS) => [Retyped::Not, Retyped::InCapitals],
            _ => [Retyped::Not; 2],
        };
        Self { cases, misread }
    }

    pub fn case(self, seen: &Seen, is_in_entity: bool) -> Retyped {
        let retyped = self.cases[usize::from(is_in_entity)];
        let is_word = || spelling(&seen.word) == seen.word && Case::of(&seen.word) != Case::None;
        if retyped != Retyped::Not && !seen.is_caseless && is_word() { retyped } else { Retyped::Not }
    }

    /// Now and then, the word with one letter for another that looks like it.
    pub fn misread(self, seen: &Seen, rng: &mut Rng) -> Option<Seen<'static>> {
        if self.misread == 0.0 || rng.f64() >= self.misread || spelling(&seen.word) != seen.word {
            return None;
        }
        let parts = rng.choice(Vec::from_iter(swaps(&seen.word)))?;
        Some(seen.respelled(parts.concat()))
    }
}

impl Retyped {
    pub fn apply<'a>(self, seen: &'a Seen) -> Seen<'a> {
        match self {
            Self::Not | Self::Caseless => Seen {
                is_caseless: seen.is_caseless || self == Self::Caseless,
                ..seen.respelled(&*seen.word)
            },
            Self::InCapitals => Seen { is_caseless: false, ..seen.respelled(seen.word.to_uppercase()) },
        }
    }
}
