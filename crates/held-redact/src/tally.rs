//! Counts the words that a redaction hides, against those that needed it.

use std::collections::BTreeMap;
use std::ops::Range;

use held_core::Document;
use held_core::document::entities;
use serde::{Deserialize, Serialize};

use crate::Redaction;

/// These identify nobody, and count neither way. It is the list of the Text Anonymization Benchmark.
const HARMLESS: &str = "mr mrs ms no nr about the a an this that of in on at to for from by with between and or s until since during after before";
/// A document may have this key, with a list of `[start, end]` for each of several annotators.
const MASKS: &str = "masks";

/// Numbers of words. With several annotators, each word counts once for each. Its fields are part of the model format.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Tally {
    /// Those that are labelled.
    pub needed: u64,
    /// Those that were hidden wholly.
    pub hidden: u64,
    /// Those that are both.
    pub right: u64,
}

impl Tally {
    /// The share of the labelled words that was hidden.
    pub fn recall(self) -> f64 {
        self.right as f64 / self.needed.max(1) as f64
    }

    /// The share of the hidden words that is labelled.
    pub fn precision(self) -> f64 {
        self.right as f64 / self.hidden.max(1) as f64
    }
}

impl std::ops::AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        *self = Self {
            needed: self.needed + other.needed,
            hidden: self.hidden + other.hidden,
            right: self.right + other.right,
        };
    }
}

struct Word<'a> {
    extent: Range<usize>,
    /// How many annotators want it hidden.
    votes: u64,
    /// That of its outermost entity.
    root: Option<&'a str>,
}

/// The words of a labelled document.
pub struct Needs<'a> {
    words: Vec<Word<'a>>,
    annotators: u64,
}

/// The runs of letters, digits and underscores.
fn words(text: &str) -> Vec<Word<'static>> {
    let letters = Vec::from_iter(text.chars());
    let is_letter = |c: &char| c.is_alphanumeric() || *c == '_';
    let mut words = Vec::new();
    let mut end = 0;
    for run in letters.chunk_by(|a, b| is_letter(a) == is_letter(b)) {
        end += run.len();
        let word = String::from_iter(run).to_lowercase();
        if is_letter(&run[0]) && !HARMLESS.split(' ').any(|harmless| harmless == word) {
            words.push(Word { extent: end - run.len()..end, votes: 0, root: None });
        }
    }
    words
}

impl<'a> Needs<'a> {
    /// By its `masks` if it has any, and else by its entities.
    pub fn of(document: &'a Document) -> Self {
        let mut words: Vec<Word<'a>> = words(&document.text);
        let starts = Vec::from_iter(words.iter().map(|word| word.extent.start));
        let within = |&[start, end]: &[usize; 2]| {
            starts.partition_point(|&at| at < start)..starts.partition_point(|&at| at < end.max(start))
        };
        for entity in entities(document) {
            words[within(&[entity.start, entity.end])]
                .iter_mut()
                .for_each(|word| _ = word.root.get_or_insert(&entity.path[0]));
        }
        let masks = document
            .other_keys
            .get(MASKS)
            .and_then(|json| serde_json::from_str::<Vec<Vec<[usize; 2]>>>(json.get()).ok());
        let own = || vec![entities(document).iter().map(|entity| [entity.start, entity.end]).collect()];
        let masks = masks.filter(|masks| !masks.is_empty()).unwrap_or_else(own);
        for spans in &masks {
            let mut is_needed = vec![false; words.len()];
            spans.iter().for_each(|span| is_needed[within(span)].fill(true));
            words.iter_mut().zip(is_needed).for_each(|(word, is_needed)| word.votes += u64::from(is_needed));
        }
        Self { words, annotators: masks.len() as u64 }
    }

    /// Adds what a `redaction` of the document achieved to the tally of `all` words, and to those of the `roots`. There, a word
    /// counts as right only if it was hidden under its own root.
    pub fn count(&self, redaction: &Redaction, all: &mut Tally, roots: &mut BTreeMap<String, Tally>) {
        let hidden = Vec::from_iter(redaction.hidden());
        for Word { extent, votes, root } in &self.words {
            let around = &hidden[hidden.partition_point(|(own, _)| own.end <= extent.start)..];
            let reach = around.iter().take_while(|(own, _)| own.start < extent.end);
            let is_hidden = reach
                .fold(extent.start, |end, (own, _)| if own.start <= end { own.end } else { end })
                >= extent.end;
            *all += Tally {
                needed: *votes,
                hidden: self.annotators * u64::from(is_hidden),
                right: votes * u64::from(is_hidden),
            };
            let hidden_as = around.first().filter(|_| is_hidden).map(|&(_, root)| root);
            let mut add = |root: Option<&str>, tally| {
                root.and_then(|root| roots.get_mut(root)).into_iter().for_each(|own| *own += tally)
            };
            add(*root, Tally { needed: *votes, hidden: 0, right: votes * u64::from(hidden_as == *root) });
            add(hidden_as, Tally { hidden: self.annotators, ..Tally::default() });
        }
    }
}
