//! Unlabelled text of any size: read and tokenised once, then kept on disk in blocks for reading in any order.
//!
//! So a pipe can be read many times, and text that is larger than memory can be shuffled.

mod census;

use std::fs::File;
use std::io::{BufWriter, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::sync::atomic::AtomicBool;
use std::sync::{Mutex, PoisonError};

use census::{Census, Tallies};
use held_core::error::scratch_error;
use held_core::{Document, Result};
use held_rules::Rules;
use xxhash_rust::xxh3::Xxh3;

use crate::reading::{Reader, Reading, Seen, UNMATCHED};
use crate::{check_stop, windows};

/// Small enough that shuffling the blocks mixes sorted text, and large enough that their index is small.
const BLOCK_BYTES: usize = 4096;
/// This stands before a caseless word.
const CASELESS: char = '\t';
/// This stands after a word, before the hash of each rule that matches it.
const MATCH: char = '\r';

pub(crate) struct Archive {
    /// The file has no name, so that it is gone when the process ends, however it ends.
    file: Mutex<File>,
    /// Where each block starts, and the last one ends.
    edges: Vec<u64>,
    /// The number of each block's first passage.
    pub first_passages: Vec<usize>,
    pub tokens: u64,
    pub words: Tallies,
    /// This warns of a long file that was taken for one document.
    pub warning: Option<String>,
    pub digest: u64,
}

/// Whole passages: a line each, their words between spaces.
pub(crate) struct Block(String);

impl Block {
    pub fn passages(&self) -> impl Iterator<Item = impl Iterator<Item = Seen<'_>>> {
        fn seen(word: &str) -> Seen<'_> {
            let mut parts = word.trim_start_matches(CASELESS).split(MATCH);
            let spelling = parts.next().unwrap_or_default();
            let matches =
                UNMATCHED.map(|none| parts.next().and_then(|hash| hash.parse().ok()).unwrap_or(none));
            Seen { word: spelling.into(), is_caseless: word.starts_with(CASELESS), matches }
        }
        self.0.split_terminator('\n').map(|passage| passage.split(' ').map(seen))
    }
}

impl Archive {
    /// Cuts the documents into passages of at most `window` tokens.
    pub fn new(
        documents: impl Iterator<Item = Result<Document>>,
        reader: (Reader, &Rules),
        window: usize,
        min_documents: usize,
        stop: Option<&AtomicBool>,
    ) -> Result<Self> {
        Self::cut_by(documents, reader, min_documents, stop, |_, reading| {
            Ok(windows::disjoint(reading.text, &reading.tokens, window, &[]))
        })
    }

    /// `cut` divides each document's tokens into passages.
    pub fn cut_by(
        documents: impl Iterator<Item = Result<Document>>,
        reader: (Reader, &Rules),
        min_documents: usize,
        stop: Option<&AtomicBool>,
        mut cut: impl FnMut(&Document, &Reading) -> Result<Vec<Range<usize>>>,
    ) -> Result<Self> {
        let mut file = BufWriter::new(tempfile::tempfile().map_err(scratch_error)?);
        let mut block = String::new();
        let mut edges = vec![0];
        let mut hash = Xxh3::new();
        let mut flush = |block: &mut String| {
            edges.push(edges[edges.len() - 1] + block.len() as u64);
            hash.update(block.as_bytes());
            file.write_all(std::mem::take(block).as_bytes()).map_err(scratch_error)
        };
        let mut census = Census::new(min_documents);
        let mut total = 0;
        let mut passages = 0;
        let mut first_passages = Vec::new();
        for document in documents {
            check_stop(stop, "training was stopped while reading the unlabelled text")?;
            let document = document?;
            let reading = reader.0.read(&document.text).with(reader.1);
            total += reading.tokens.len() as u64;
            census.add(&document, &reading);
            for passage in cut(&document, &reading)? {
                first_passages.extend(block.is_empty().then_some(passages));
                passages += 1;
                for index in passage.clone() {
                    let Seen { word, is_caseless, matches } = reading.seen(index);
                    block.extend(is_caseless.then_some(CASELESS));
                    block.push_str(&word);
                    block.extend(
                        matches.iter().filter(|&&hash| hash != 0).map(|hash| format!("{MATCH}{hash}")),
                    );
                    block.push(if index + 1 == passage.end { '\n' } else { ' ' });
                }
                if block.len() >= BLOCK_BYTES {
                    flush(&mut block)?;
                }
            }
        }
        if !block.is_empty() {
            flush(&mut block)?;
        }
        let file = file.into_inner().map_err(|problem| scratch_error(problem.into_error()))?;
        let (words, warning) = census.finish();
        Ok(Self {
            file: Mutex::new(file),
            edges,
            first_passages,
            tokens: total,
            words,
            warning,
            digest: hash.digest(),
        })
    }

    pub fn blocks(&self) -> usize {
        self.edges.len() - 1
    }

    pub fn read(&self, block: usize) -> Result<Block> {
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        let mut text = String::new();
        let start = self.edges[block];
        let length = self.edges[block + 1] - self.edges[block];
        text.reserve(length as usize);
        file.seek(SeekFrom::Start(start)).map_err(scratch_error)?;
        (&*file).take(length).read_to_string(&mut text).map_err(scratch_error)?;
        Ok(Block(text))
    }
}

#[cfg(test)]
mod tests {
    use held_nn::Rng;

    use super::*;

    #[test]
    fn the_blocks_hold_every_token_once_and_in_order() {
        let mut rng = Rng::with_seed(0);
        let mut text = |_| -> String {
            (0..rng.usize(..300))
                .map(|_| ["é ", "Bo", "\r\n", ". ", "7", "\u{a0}", "語"][rng.usize(..7)])
                .collect()
        };
        let texts: Vec<String> = (0..200).map(&mut text).collect();
        let archive = Archive::new(
            texts.iter().map(|text| Ok(Document::new(text))),
            (Reader::Literal, &Rules::default()),
            50,
            2,
            None,
        )
        .unwrap();
        let blocks: Vec<Block> = (0..archive.blocks()).map(|block| archive.read(block).unwrap()).collect();
        let passages: Vec<Vec<_>> = blocks
            .iter()
            .flat_map(Block::passages)
            .map(|words| words.map(|seen| seen.word).collect())
            .collect();
        assert!(blocks.len() > 5 && passages.iter().all(|passage| (1..=50).contains(&passage.len())));
        assert_eq!(passages.concat().concat(), texts.concat().replace(char::is_whitespace, ""));
        assert_eq!(
            archive.words.values().map(|tally| tally.count).sum::<u64>(),
            passages.concat().len() as u64
        );
    }
}
