//! Unlabelled text of any size: read and tokenised once, then kept on disk in blocks for reading in any order.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufWriter, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::sync::atomic::AtomicBool;
use std::sync::{Mutex, PoisonError};

use held_corpus::error::scratch_error;
use held_corpus::tokenise::{Token, tokenise};
use held_corpus::{Document, Result};
use xxhash_rust::xxh3::Xxh3;

use crate::features::word;
use crate::{check_stop, windows};

/// Small enough that shuffling the blocks mixes sorted text, and large enough that their index is small.
const BLOCK_BYTES: usize = 4096;
/// Beyond this many distinct words the rarest are forgotten, which bounds the memory.
const MOST_COUNTED: usize = 5_000_000;
/// In bytes. A longer run of letters is no word, and is not counted.
const LONGEST_COUNTED: usize = 200;

pub(crate) struct Archive {
    /// Has no name, so that it is gone when the process ends, however it ends.
    file: Mutex<File>,
    /// Where each block starts, and the last one ends.
    edges: Vec<u64>,
    /// The number of each block's first passage.
    pub first_passages: Vec<usize>,
    pub tokens: u64,
    pub counts: HashMap<String, u64>,
    pub digest: u64,
}

/// Whole passages: a line each, their words between spaces.
pub(crate) struct Block(String);

impl Block {
    pub fn passages(&self) -> impl Iterator<Item = impl Iterator<Item = &str>> {
        self.0.split_terminator('\n').map(|passage| passage.split(' '))
    }
}

impl Archive {
    /// Cuts the documents into passages of at most `window` tokens.
    pub fn new(
        documents: impl Iterator<Item = Result<Document>>,
        window: usize,
        stop: Option<&AtomicBool>,
    ) -> Result<Self> {
        Self::cut_by(documents, stop, |document, tokens| {
            Ok(windows::disjoint(&document.text, tokens, window, &[]))
        })
    }

    /// `cut` divides each document's tokens into passages.
    pub fn cut_by(
        documents: impl Iterator<Item = Result<Document>>,
        stop: Option<&AtomicBool>,
        mut cut: impl FnMut(&mut Document, &[Token]) -> Result<Vec<Range<usize>>>,
    ) -> Result<Self> {
        let mut file = BufWriter::new(tempfile::tempfile().map_err(scratch_error)?);
        let (mut block, mut edges, mut hash) = (String::new(), vec![0], Xxh3::new());
        let mut flush = |block: &mut String| {
            edges.push(edges[edges.len() - 1] + block.len() as u64);
            hash.update(block.as_bytes());
            file.write_all(std::mem::take(block).as_bytes()).map_err(scratch_error)
        };
        let (mut counts, mut total, mut passages, mut first_passages) = (HashMap::new(), 0, 0, Vec::new());
        for document in documents {
            check_stop(stop, "while reading the unlabelled text")?;
            let mut document = document?;
            let tokens = tokenise(&document.text);
            total += tokens.len() as u64;
            for passage in cut(&mut document, &tokens)? {
                first_passages.extend(block.is_empty().then_some(passages));
                passages += 1;
                for index in passage.clone() {
                    let word = word(&document.text, &tokens, index);
                    count(&mut counts, word);
                    block.push_str(word);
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
        Ok(Self {
            file: Mutex::new(file),
            edges,
            first_passages,
            tokens: total,
            counts,
            digest: hash.digest(),
        })
    }

    pub fn blocks(&self) -> usize {
        self.edges.len() - 1
    }

    pub fn read(&self, block: usize) -> Result<Block> {
        let (mut file, mut text) = (self.file.lock().unwrap_or_else(PoisonError::into_inner), String::new());
        let (start, length) = (self.edges[block], self.edges[block + 1] - self.edges[block]);
        text.reserve(length as usize);
        file.seek(SeekFrom::Start(start)).map_err(scratch_error)?;
        (&*file).take(length).read_to_string(&mut text).map_err(scratch_error)?;
        Ok(Block(text))
    }
}

fn count(counts: &mut HashMap<String, u64>, word: &str) {
    if let Some(count) = counts.get_mut(word) {
        *count += 1;
    } else if word.len() <= LONGEST_COUNTED {
        counts.insert(word.to_owned(), 1);
        if counts.len() > MOST_COUNTED {
            let mut all: Vec<u64> = counts.values().copied().collect();
            let median = *all.select_nth_unstable(MOST_COUNTED / 2).1;
            counts.retain(|_, count| *count > median);
        }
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
        let archive = Archive::new(texts.iter().map(|text| Ok(Document::new(text))), 50, None).unwrap();
        let blocks: Vec<Block> = (0..archive.blocks()).map(|block| archive.read(block).unwrap()).collect();
        let passages: Vec<Vec<&str>> = blocks.iter().flat_map(Block::passages).map(Vec::from_iter).collect();
        assert!(blocks.len() > 5 && passages.iter().all(|passage| (1..=50).contains(&passage.len())));
        assert_eq!(passages.concat().concat(), texts.concat().replace(char::is_whitespace, ""));
        assert_eq!(archive.counts.values().sum::<u64>(), passages.concat().len() as u64);
    }
}
