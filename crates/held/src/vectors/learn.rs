//! Learns word vectors from an archive.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::atomic::AtomicBool;

use held_core::error::error;
use held_core::{ErrorKind, Result};
use held_nn::Workers;
use held_nn::skipgram::{GROUPS, Pairs, Shape, SkipGram};
use xxhash_rust::xxh3::xxh3_64;

use super::settings::{MAX_WORDS, MIN_COUNT, NEGATIVES, SAMPLE, WINDOW, epochs};
use crate::archive::Archive;
use crate::event::Event;
use crate::features::normalise;
use crate::reading::{Seen, spelling};
use crate::settings::Settings;
use crate::settings::training::{LEARNING_RATE, MIN_DOCUMENTS, WIDTH};
use crate::sources::shared;
use crate::{check_stop, rng_at};

/// The most blocks in one round. A small vocabulary gets fewer, or one pair would come up many times in a row.
const ROUND_BLOCKS: usize = 128;
const WORDS_FOR_A_BLOCK: usize = 256;
/// The share of the learning rate that is left at the end.
const LAST_RATE: f64 = 0.004;

/// The words that get a vector, commonest first.
struct Vocabulary {
    words: Vec<String>,
    counts: Vec<u64>,
    /// This is keyed by the hash of each word as the text spells it. Several may share a normal form.
    numbers: HashMap<u64, u32>,
}

impl Vocabulary {
    fn new<'a>(archives: &[&'a Archive], settings: &Settings) -> Self {
        let min_count = settings.get(MIN_COUNT);
        let spelled = || archives.iter().flat_map(|archive| &archive.words);
        let mut totals = HashMap::new();
        spelled()
            .for_each(|(word, tally)| *totals.entry(normalise(spelling(word))).or_insert(0) += tally.count);
        // One archive may repeat the documents of another, so each counts alone.
        let in_one = |archive: &&'a Archive| {
            shared(
                archive.words.iter().map(|(word, tally)| (normalise(spelling(word)), &tally.sources)),
                settings.get(MIN_DOCUMENTS),
            )
        };
        let shared: Vec<_> = archives.iter().map(in_one).collect();
        totals.retain(|word, _| shared.iter().any(|words| words.contains(word)));
        // A file of vectors has no way to spell these.
        totals.retain(|word, count| {
            *count >= min_count && !word.contains(|c: char| c.is_whitespace() || c.is_control())
        });
        let mut ranked: Vec<_> = totals.into_iter().map(|(word, count)| (Reverse(count), word)).collect();
        ranked.sort_unstable();
        ranked.truncate(settings.get(MAX_WORDS));
        let ranks: HashMap<&str, u32> = ranked.iter().map(|(_, word)| &**word).zip(0..).collect();
        let numbers = spelled()
            .filter_map(|(word, _)| {
                Some((xxh3_64(word.as_bytes()), *ranks.get(&*normalise(spelling(word)))?))
            })
            .collect();
        let (counts, words) = ranked.into_iter().map(|(count, word)| (count.0, word.into_owned())).unzip();
        Self { words, counts, numbers }
    }
}

/// One run of word2vec.
pub(crate) struct Learner<'a> {
    pub archives: &'a [&'a Archive],
    pub settings: &'a Settings,
    pub seed: u64,
    pub workers: &'a Workers,
    pub stop: Option<&'a AtomicBool>,
}

impl Learner<'_> {
    /// The words and their vectors, or `None` if no word is frequent enough.
    pub(super) fn run(
        &self,
        report: &mut (dyn FnMut(Event) + Send),
    ) -> Result<Option<(Vec<String>, SkipGram)>> {
        let vocabulary = Vocabulary::new(self.archives, self.settings);
        if vocabulary.words.is_empty() {
            return Ok(None);
        }
        let tokens: u64 = self.archives.iter().map(|archive| archive.tokens).sum();
        let words = vocabulary.words.len();
        let epochs = epochs(self.settings, tokens);
        report(Event::Notice(format!(
            "Learning vectors for {words} words, which make up {:.1}% of {tokens} tokens, in {epochs} passes.",
            100.0 * vocabulary.counts.iter().sum::<u64>() as f64 / tokens as f64
        )));
        let model = self.workers.run(|| self.train(&vocabulary, epochs, report))?;
        if (0..words).any(|word| !model.vector(word).iter().sum::<f32>().is_finite()) {
            return Err(error(
                ErrorKind::Diverged,
                "the vectors turned NaN or infinite; lower learning_rate",
            ));
        }
        Ok(Some((vocabulary.words, model)))
    }

    fn train(
        &self,
        vocabulary: &Vocabulary,
        epochs: usize,
        report: &mut dyn FnMut(Event),
    ) -> Result<SkipGram> {
        let settings = self.settings;
        let shape = Shape {
            width: settings.get(WIDTH),
            window: settings.get(WINDOW),
            negatives: settings.get(NEGATIVES),
            sample: settings.get(SAMPLE),
        };
        let mut rng = rng_at([self.seed, u64::MAX, u64::MAX]);
        let mut model = SkipGram::new(shape, &vocabulary.counts, &mut rng);
        let mut blocks: Vec<(&Archive, usize)> = self
            .archives
            .iter()
            .flat_map(|&archive| (0..archive.blocks()).map(move |at| (archive, at)))
            .collect();
        let size = (vocabulary.words.len() / WORDS_FOR_A_BLOCK).clamp(1, ROUND_BLOCKS);
        let mut pairs: Vec<Pairs> = (0..GROUPS.min(size)).map(|_| Pairs::default()).collect();
        let rounds = (epochs * blocks.len().div_ceil(size)) as f64;
        let mut round = 0.0;
        for _ in 0..epochs {
            rng.shuffle(&mut blocks);
            for blocks in blocks.chunks(size) {
                check_stop(self.stop, "training was stopped while learning vectors")?;
                let pieces = blocks.chunks(blocks.len().div_ceil(pairs.len()));
                let mut outcomes: Vec<_> = pairs.iter().map(|_| (rng.fork(), Ok(()))).collect();
                let number = |seen: Seen| vocabulary.numbers.get(&xxh3_64(seen.word.as_bytes())).copied();
                let jobs = pieces.zip(&mut pairs).zip(&mut outcomes);
                self.workers.for_each(jobs, |((piece, pairs), (rng, outcome))| {
                    *outcome = piece.iter().try_for_each(|&(archive, block)| {
                        for passage in archive.read(block)?.passages() {
                            model.pair(passage.filter_map(number), rng, pairs);
                        }
                        Result::Ok(())
                    });
                });
                outcomes.into_iter().try_for_each(|(_, outcome): (_, Result<()>)| outcome)?;
                let rate = settings.get(LEARNING_RATE) * (1.0 - round / rounds).max(LAST_RATE);
                model.learn(&mut pairs, rate as f32, &mut rng, self.workers);
                round += 1.0;
                report(Event::Vectors { done: round / rounds });
            }
        }
        Ok(model)
    }
}
