//! Puts the originals back: by their places in a text that is as it was written, and else by their stand-ins.

use std::collections::{BTreeMap, BTreeSet};

use held_core::Document;
use held_core::offsets::CharIndex;
use held_core::placeholder::{placeholder, placeholders};
use held_core::tokenise::is_inside_word;
use indexmap::IndexMap;

use crate::fields::{self, Treatment};
use crate::key::{KeyLine, Replacement, checksum};
use crate::style::BAR;

/// What restoring did to a record.
#[derive(Default)]
pub struct Restored {
    /// The stand-ins that it replaced.
    pub mentions: usize,
    /// Its text is not as it was written.
    pub is_edited: bool,
    /// The placeholders and bars that an edited text still has, since the key does not say what they hide.
    pub unknown: BTreeSet<String>,
}

/// The original, if each stand-in is where the redaction put it.
fn by_places(text: &str, replacements: &[Replacement]) -> Option<String> {
    let index = CharIndex::new(text);
    let mut original = String::new();
    // How far the original and the redacted text have been read.
    let (mut done, mut read) = (0, 0usize);
    for Replacement { placeholder, start, end, text } in replacements {
        let at = read.checked_add(start.checked_sub(done)?)?;
        let past = at.checked_add(placeholder.chars().count())?;
        (index.slice(at, past)? == placeholder).then_some(())?;
        original.extend([index.slice(read, at)?, text]);
        (done, read) = (*end, past);
    }
    Some(original + index.slice(read, index.count())?)
}

/// Replaces the longest stand-in at each place, and counts them.
fn by_names(text: &str, names: &[(&str, &str)], count: &mut usize) -> String {
    let mut restored = String::new();
    let mut at = 0;
    while let Some(c) = text[at..].chars().next() {
        let rest = &text[at..];
        let first = rest.get(..c.len_utf8()).unwrap_or_default();
        let candidates = names[names.partition_point(|(stand_in, _)| *stand_in < first)..].iter();
        let ends_word = |end: usize| {
            !is_inside_word(text, end) || (text[end..].starts_with('s') && !is_inside_word(text, end + 1))
        };
        let found = candidates
            .take_while(|(stand_in, _)| !is_inside_word(text, at) && stand_in.starts_with(first))
            .filter(|(stand_in, _)| rest.starts_with(stand_in) && ends_word(at + stand_in.len()))
            .last();
        let &(stand_in, name) = found.unwrap_or(&(first, first));
        restored += name;
        *count += usize::from(found.is_some());
        at += stand_in.len();
    }
    restored
}

impl KeyLine {
    /// Whether `text` is as this redaction wrote it.
    pub fn fits(&self, text: &str) -> bool {
        self.checksum.as_ref().is_none_or(|own| *own == checksum(text))
            && by_places(text, &self.replacements).is_some()
    }

    /// The fullest name for each stand-in, sorted by the stand-ins.
    fn fullest_names(&self) -> Vec<(String, String)> {
        let mut names: IndexMap<&str, &str> = IndexMap::new();
        for one in self.replacements.iter().chain(self.elsewhere.iter().flat_map(|other| &other.replacements))
        {
            let known = names.entry(&one.placeholder).or_default();
            *known = if one.text.len() > known.len() { &one.text } else { known };
        }
        names.extend(self.names.iter().map(|(stand_in, name)| (stand_in.as_str(), name.as_str())));
        names.retain(|stand_in, _| !stand_in.is_empty() && *stand_in != BAR);
        let mut all = BTreeMap::new();
        // An editor may have changed the case.
        for change in [str::to_lowercase, str::to_uppercase, str::to_owned] {
            all.extend(names.iter().map(|(stand_in, name)| (change(stand_in), change(name))));
        }
        all.into_iter().collect()
    }

    /// Restores the text of a `document`, its id and its other keys.
    pub fn restore(&self, document: &mut Document) -> Restored {
        let fields = fields::take(document, |_| Treatment::Text);
        let names = self.fullest_names();
        let names = Vec::from_iter(names.iter().map(|(stand_in, name)| (stand_in.as_str(), name.as_str())));
        let mut restored = Restored { is_edited: !self.fits(&fields[0].text), ..Restored::default() };
        let mut texts = Vec::new();
        for field in &fields {
            let replacements = match field.key() {
                None => Some(&self.replacements).filter(|_| !restored.is_edited),
                Some(key) => self
                    .elsewhere
                    .iter()
                    .find(|other| other.key == key && other.item == field.item)
                    .map(|other| &other.replacements),
            };
            texts.push(match replacements.and_then(|all| Some((by_places(&field.text, all)?, all.len()))) {
                Some((original, count)) => {
                    restored.mentions += count;
                    original
                }
                None => {
                    let text = by_names(&field.text, &names, &mut restored.mentions);
                    if restored.is_edited {
                        restored
                            .unknown
                            .extend(placeholders(&text).map(|(label, number)| placeholder(label, number)));
                        restored.unknown.extend(text.contains(BAR).then(|| BAR.to_owned()));
                    }
                    text
                }
            });
        }
        fields::put(document, &fields, texts);
        restored
    }
}
