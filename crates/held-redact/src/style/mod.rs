//! What stands in the place of a masked stretch.

mod codes;
mod dates;
mod people;
mod pools;
mod surrogates;

use std::collections::{HashMap, HashSet};
use std::str::FromStr;

use held_core::error::quoted;
use held_core::offsets::CharIndex;
use held_core::placeholder::{placeholder, placeholders};
use indexmap::IndexMap;
use surrogates::Surrogates;

use crate::fields::Field;
use crate::forms::{Letters, Names};
use crate::groups::Group;
use crate::key::Replacement;
use crate::language::Country;
use crate::stretches::Stretch;

/// All bars are equally long, since a name's length helps to guess it.
pub(crate) const BAR: &str = "█████";

/// How a redacted text looks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Style {
    /// `[VICTIM_1]`
    #[default]
    Placeholder,
    /// Made-up names, numbers and dates, and a placeholder where there is none.
    Surrogate,
    /// A bar.
    Black,
}

impl FromStr for Style {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        match name {
            "placeholder" => Ok(Self::Placeholder),
            "surrogate" => Ok(Self::Surrogate),
            "black" => Ok(Self::Black),
            _ => Err(format!("there is no style {}; choose placeholder, surrogate or black", quoted(name))),
        }
    }
}

/// A record whose stretches are settled. The first three lists have an item for each field.
pub(crate) struct Record<'a> {
    pub fields: &'a [Field],
    pub letters: &'a [Letters],
    pub stretches: &'a [Vec<Stretch>],
    pub groups: &'a [Group],
    pub names: &'a Names,
}

/// Gives each group the next free number of its label.
struct Numbers<'a> {
    /// A placeholder that the record holds already would make the key ambiguous.
    taken: HashSet<(&'a str, usize)>,
    counts: HashMap<&'a str, usize>,
    of_group: HashMap<usize, String>,
}

impl<'a> Numbers<'a> {
    fn placeholder(&mut self, group: usize, label: &'a str) -> String {
        let next = || {
            let count = self.counts.entry(label).or_default();
            *count += 1;
            while self.taken.contains(&(label, *count)) {
                *count += 1;
            }
            placeholder(label, *count)
        };
        self.of_group.entry(group).or_insert_with(next).clone()
    }
}

impl Style {
    /// The replacements of each field, and the fullest name for each stand-in.
    pub(crate) fn apply(
        self,
        record: &Record,
        country: impl FnOnce() -> Country,
    ) -> (Vec<Vec<Replacement>>, IndexMap<String, String>) {
        let taken = record.fields.iter().flat_map(|field| placeholders(&field.text)).collect();
        let mut numbers = Numbers { taken, counts: HashMap::new(), of_group: HashMap::new() };
        let mut surrogates = (self == Self::Surrogate).then(|| Surrogates::new(record, country())).flatten();
        // Each stand-in has its group, unless it serves several.
        let mut meanings: IndexMap<String, (Option<usize>, String)> = IndexMap::new();
        let mut replacements = Vec::new();
        for (field, stretches) in record.fields.iter().zip(record.stretches) {
            let index = CharIndex::new(&field.text);
            let replace = |&Stretch { ref extent, group, .. }: &Stretch| {
                let text = index.slice(extent.start, extent.end).unwrap_or_default();
                let surrogate = surrogates.as_mut().and_then(|surrogates| surrogates.of(text, group));
                let placeholder = match self {
                    Self::Black => BAR.to_owned(),
                    _ => surrogate.unwrap_or_else(|| numbers.placeholder(group, &record.groups[group].label)),
                };
                let (known, _) =
                    meanings.entry(placeholder.clone()).or_insert((Some(group), text.to_owned()));
                known.take_if(|known| *known != group);
                Replacement { placeholder, start: extent.start, end: extent.end, text: text.to_owned() }
            };
            replacements.push(stretches.iter().map(replace).collect());
        }
        for (word, meaning) in surrogates.iter().flat_map(Surrogates::words) {
            meanings.entry(word).or_insert(meaning);
        }
        meanings.shift_remove(BAR);
        let name = |(group, text): (Option<usize>, String)| {
            group.and_then(|group| record.groups[group].name.clone()).unwrap_or(text)
        };
        (replacements, meanings.into_iter().map(|(stand_in, meaning)| (stand_in, name(meaning))).collect())
    }
}
