//! Counts the words of unlabelled text, and the documents that have each.

use std::collections::HashMap;
use std::sync::Arc;

use held_core::Document;
use held_core::document::file_around;
use held_core::sameness::{fingerprint_of, lines};
use xxhash_rust::xxh3::Xxh3;

use crate::reading::Reading;
use crate::sources::Sources;

/// Beyond this many distinct words the rarest are forgotten, which bounds the memory.
const MOST_COUNTED: usize = 5_000_000;
/// A run of letters with more bytes than this is no word, and is not counted.
const LONGEST_COUNTED: usize = 200;
/// A file of plain text with more tokens than any report is a collection, with a document on each line.
const LONGEST_REPORT: usize = 1_000_000;
/// A file with more tokens than this that counts as one document gets a warning.
const LONG_REPORT: usize = 50_000;

#[derive(Default)]
pub(crate) struct Tally {
    pub count: u64,
    pub sources: Sources,
}

pub(crate) type Tallies = HashMap<String, Tally>;

/// A file of plain text that comes in passages. Until its end, its lines count as documents.
struct PlainFile {
    name: Arc<str>,
    words: Tallies,
    tokens: usize,
    /// This is the same for a copy of the file.
    hash: Xxh3,
}

pub(super) struct Census {
    min_documents: usize,
    words: Tallies,
    file: Option<PlainFile>,
    long_reports: Vec<Arc<str>>,
}

fn forget_rarest(words: &mut Tallies) {
    if words.len() > MOST_COUNTED {
        let mut all: Vec<u64> = words.values().map(|tally| tally.count).collect();
        let middle = all.len() / 2;
        let median = *all.select_nth_unstable(middle).1;
        words.retain(|_, tally| tally.count > median);
    }
}

impl Census {
    pub fn new(min_documents: usize) -> Self {
        Self { min_documents, words: Tallies::new(), file: None, long_reports: Vec::new() }
    }

    pub fn add(&mut self, document: &Document, reading: &Reading) {
        let tokens = &reading.tokens[..];
        let name = file_around(document);
        if self.file.as_ref().map(|file| &file.name) != name {
            self.close_file();
            self.file = name.map(|name| PlainFile {
                name: name.clone(),
                words: Tallies::new(),
                tokens: 0,
                hash: Xxh3::new(),
            });
        }
        let runs = if name.is_some() { lines(&document.text, tokens).collect() } else { vec![tokens] };
        let mut seen = (0..tokens.len()).map(|at| reading.seen(at).word);
        for run in runs {
            // A line is the same whether or not a break follows it.
            let written = Vec::from_iter(run.iter().copied().filter(|token| token.start < token.end));
            let source = fingerprint_of(&document.text, &written) as u64;
            let words = self.file.as_mut().map_or(&mut self.words, |file| {
                file.tokens += run.len();
                run.iter().for_each(|token| file.hash.update(token.bytes.of(&document.text).as_bytes()));
                &mut file.words
            });
            for word in seen.by_ref().take(run.len()).filter(|word| word.len() <= LONGEST_COUNTED) {
                let tally = match words.get_mut(&*word) {
                    Some(tally) => tally,
                    None => words.entry(word.into_owned()).or_default(),
                };
                tally.count += 1;
                tally.sources.add(source, self.min_documents);
            }
            forget_rarest(words);
        }
    }

    fn close_file(&mut self) {
        let Some(PlainFile { name, words, tokens, hash }) = self.file.take() else { return };
        for (word, Tally { count, sources }) in words {
            let total = self.words.entry(word).or_default();
            total.count += count;
            match tokens > LONGEST_REPORT {
                true => total.sources.include(&sources, self.min_documents),
                false => total.sources.add(hash.digest(), self.min_documents),
            }
        }
        forget_rarest(&mut self.words);
        self.long_reports.extend((LONG_REPORT..=LONGEST_REPORT).contains(&tokens).then_some(name));
    }

    /// Each word's tally, and a warning about files that may each hold many documents.
    pub fn finish(mut self) -> (Tallies, Option<String>) {
        // In a lone file, the lines are the documents.
        if let Some(file) = self.file.take_if(|_| self.words.is_empty()) {
            return (file.words, None);
        }
        self.close_file();
        let warning = self.long_reports.first().filter(|_| self.min_documents > 1).map(|name| {
            format!("{name} counts as one document, so words that only it has are not stored; give --lines if each line is one")
        });
        (self.words, warning)
    }
}
