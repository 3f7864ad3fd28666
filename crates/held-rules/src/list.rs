//! Word lists. An entry matches whole tokens, whatever their case, accents and spacing.

use std::ops::Range;
use std::sync::Arc;

use held_core::names::folded;
use held_core::spelling::{mended, whole_words};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

/// An entry has at most this many tokens, which keeps the search linear.
pub(crate) const LONGEST_ENTRY: usize = 64;
/// This bit is set in the hash of a whole entry, and clear in that of its first tokens.
const WHOLE: u64 = 1;

/// A text's tokens: the bytes of each, and the hash of its plain spelling.
pub(crate) struct Words(Vec<(Range<usize>, u64)>);

impl Words {
    pub fn new(text: &str) -> Self {
        let word = |token: held_core::tokenise::Token| {
            let plain = match token.bytes.of(text) {
                "‐" | "‑" | "–" | "—" | "−" => "-".into(),
                "‘" | "`" | "´" => "'".into(),
                word => folded(&mended(word)),
            };
            (token.bytes.start()..token.bytes.end(), xxh3_64(plain.as_bytes()))
        };
        Self(whole_words(text).into_iter().map(word).collect())
    }

    /// The hash of each run that starts at token `first`, shortest first.
    fn runs(&self, first: usize) -> impl Iterator<Item = u64> {
        self.0[first..].iter().scan(0, |run, (_, word)| {
            *run = xxh3_64_with_seed(&word.to_le_bytes(), *run) & !WHOLE;
            Some(*run)
        })
    }
}

/// The sorted hashes of all entries and of their beginnings. It holds no word in plain text.
#[derive(Clone, Default)]
pub(crate) struct List {
    hashes: Arc<[u64]>,
    entries: usize,
}

/// A list that is being read.
#[derive(Default)]
pub(crate) struct Entries(Vec<u64>);

impl Entries {
    /// A blank entry adds nothing. One with too many tokens is refused.
    pub fn add(&mut self, entry: &str) -> Result<(), String> {
        let words = Words::new(entry);
        if words.0.len() > LONGEST_ENTRY {
            return Err(format!(
                "this entry has more than the limit of {LONGEST_ENTRY} tokens; write one entry a line"
            ));
        }
        self.0.extend(words.runs(0));
        if let Some(last) = self.0.last_mut().filter(|_| !words.0.is_empty()) {
            *last |= WHOLE;
        }
        Ok(())
    }

    pub fn into_list(self) -> List {
        List::new(self.0)
    }
}

impl List {
    pub fn new(mut hashes: Vec<u64>) -> Self {
        hashes.sort_unstable();
        hashes.dedup();
        Self { entries: hashes.iter().filter(|&hash| hash & WHOLE != 0).count(), hashes: hashes.into() }
    }

    pub fn hashes(&self) -> &[u64] {
        &self.hashes
    }

    pub fn entries(&self) -> usize {
        self.entries
    }

    /// The entries of both.
    pub fn or(&self, other: &Self) -> Self {
        Self::new([self.hashes(), other.hashes()].concat())
    }

    /// Whether a longer entry begins with this `run`, and whether it is one itself.
    fn look_up(&self, run: u64) -> [bool; 2] {
        let near = &self.hashes[self.hashes.partition_point(|&hash| hash < run)..];
        [run, run | WHOLE].map(|wanted| near.iter().take(2).any(|&hash| hash == wanted))
    }

    pub fn has(&self, text: &str) -> bool {
        Words::new(text).runs(0).last().is_some_and(|run| self.look_up(run)[1])
    }

    /// The bytes of the longest entry at each token, unless it lies inside an earlier one.
    pub fn find(&self, words: &Words) -> Vec<Range<usize>> {
        let mut found: Vec<Range<usize>> = Vec::new();
        for first in 0..words.0.len() {
            let mut end = 0;
            for (run, (bytes, _)) in words.runs(first).zip(&words.0[first..]).take(LONGEST_ENTRY) {
                let [goes_on, is_entry] = self.look_up(run);
                end = if is_entry { bytes.end } else { end };
                if !goes_on {
                    break;
                }
            }
            if end > found.last().map_or(0, |last| last.end) {
                found.push(words.0[first].0.start..end);
            }
        }
        found
    }
}
