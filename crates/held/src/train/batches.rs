//! Deals examples into batches and shards, and adds the noise that keeps the network from memorising.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::Arc;

use held_nn::Rng;

use super::augment::Augmenter;
use super::examples::{Example, Examples};

use crate::labels::Labels;
use crate::network::{Batch, Clues, Gold, Network, Span, Word, WordClasses};
use crate::recipe::{Base, Settings};

/// This many batches' worth of sequences are sorted by length together.
const POOLED_BATCHES: usize = 16;
/// In tokens.
const LONGEST_JOINED: usize = 128;

/// The commonest features are those that are hidden less often than this.
const COMMONEST: f32 = 0.02;

/// The examples that are read as one sequence.
type Sequence = Vec<usize>;
/// The part of a batch that one thread computes.
pub(super) type Shard = Vec<Sequence>;

/// Fills in `shards` and `batch_tokens` where they are 0. They follow from the data and never from the
/// machine, so that the model does not depend on it.
pub(super) fn resolve_batch_size(settings: &mut Settings, tokens: usize) {
    if settings.shards == 0 {
        settings.shards = match tokens {
            ..500_000 => 2,
            500_000..2_000_000 => 4,
            _ => 8,
        };
    }
    if settings.batch_tokens == 0 {
        let per_shard = if settings.base == Base::Fast { 512 } else { 256 };
        // A small corpus still needs a few dozen updates in an epoch.
        settings.batch_tokens = (tokens / 32).clamp(1, per_shard * settings.shards);
    }
}

/// What is hidden of the words.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Noise {
    None,
    /// Rare features.
    Usual,
    /// Also a share `pseudo_noise` of the vectors, with all but the commonest features of their words.
    Student,
}

/// The training data, ready for any epoch.
pub(super) struct Feed {
    examples: Vec<Example>,
    /// Its copies are numbered after the examples.
    augmenter: Arc<Augmenter>,
    words: Vec<Word>,
    /// For each table row, the probability that it is hidden: a rare feature must often be missing in
    /// training, because its like will be missing for new words.
    hide: Arc<[f32]>,
    word_classes: Arc<WordClasses>,
    classes: Vec<usize>,
}

fn look_up(network: &Network, words: &[(&str, u32)], classes: &WordClasses) -> (Vec<Word>, Vec<usize>) {
    let mut features = Vec::new();
    let look_up = |&(text, _): &(&str, u32)| {
        let mut word = Word::default();
        network.embedder.look_up(text, &mut features, &mut word);
        (word, classes.of(text))
    };
    words.iter().map(look_up).unzip()
}

impl Feed {
    pub fn new(network: &Network, all: &Examples, row_counts: &[u32], augmenter: Arc<Augmenter>) -> Self {
        let strength = network.settings.word_dropout as f32;
        let hide = row_counts.iter().map(|&count| strength / (strength + count as f32)).collect();
        let word_classes = Arc::new(WordClasses::new(&all.words));
        let (words, classes) = look_up(network, &all.words, &word_classes);
        Self { examples: all.examples.clone(), augmenter, words, hide, word_classes, classes }
    }

    /// Other text for the same network.
    pub fn for_text(&self, network: &Network, text: Examples) -> Self {
        let (words, classes) = look_up(network, &text.words, &self.word_classes);
        let (hide, word_classes) = (self.hide.clone(), self.word_classes.clone());
        Self { examples: text.examples, augmenter: Arc::default(), words, hide, word_classes, classes }
    }

    /// The tokens outside entities, and then in each class.
    pub fn kind_counts(&self, labels: &Labels) -> Vec<usize> {
        let mut counts = vec![0; labels.classes.len() + 1];
        for example in &self.examples {
            counts[0] += example.words.len();
            for Gold { span, roles } in example.gold.iter().filter(|gold| gold.span.depth == 0) {
                counts[0] -= span.tokens.len();
                let classes = labels.classes_of(span.root, roles);
                counts[classes.start + 1] += if classes.len() == 1 { span.tokens.len() } else { 0 };
            }
        }
        counts
    }

    fn numbers(&self) -> Vec<usize> {
        (0..self.examples.len() + self.augmenter.copies.len()).collect()
    }

    fn original(&self, number: usize) -> &Example {
        &self.examples
            [number.checked_sub(self.examples.len()).map_or(number, |copy| self.augmenter.copies[copy])]
    }

    /// Without the copies.
    pub fn tokens_in_all(&self) -> usize {
        self.examples.iter().map(|example| example.words.len()).sum()
    }

    /// The text of each example.
    pub fn passages(&self) -> Vec<&str> {
        self.examples.iter().filter_map(|example| example.passage.as_deref()).collect()
    }

    pub fn clues(&self, labels: &Labels) -> Clues {
        let identities = |example: &Example| {
            example.words.iter().map(|&word| self.words[word as usize].identity).collect()
        };
        let reports = self.examples.iter().map(|example| (identities(example), &example.gold[..]));
        Clues::count(reports, |root| labels.under(root).len() > 1)
    }

    pub fn tokens(&self, sequence: &[usize]) -> usize {
        sequence.iter().map(|&example| self.original(example).words.len()).sum()
    }

    /// One epoch's batches.
    pub fn plan(&self, settings: &Settings, rng: &mut Rng) -> Vec<Vec<Shard>> {
        let mut sequences = self.join(settings, rng);
        // Sequences of like length run side by side to the end, which keeps the matrix products wide.
        let mean_length = self.tokens(&sequences.concat()).div_ceil(sequences.len().max(1)).max(1);
        for pool in sequences.chunks_mut((POOLED_BATCHES * settings.batch_tokens / mean_length).max(1)) {
            pool.sort_by_cached_key(|sequence| self.tokens(sequence));
        }
        let (mut batches, mut batch, mut tokens) = (Vec::new(), Vec::new(), 0);
        for sequence in sequences {
            tokens += self.tokens(&sequence);
            batch.push(sequence);
            if tokens >= settings.batch_tokens && batch.len() % settings.shards == 0 {
                batches.push(self.deal(std::mem::take(&mut batch), settings.shards));
                tokens = 0;
            }
        }
        batches.extend((!batch.is_empty()).then(|| self.deal(batch, settings.shards)));
        rng.shuffle(&mut batches);
        batches
    }

    /// Shuffles the examples, and runs some short ones together, so that a model trained on sentences has
    /// seen one sentence end and the next begin.
    fn join(&self, settings: &Settings, rng: &mut Rng) -> Vec<Sequence> {
        let mut order: Vec<usize> = self.numbers();
        rng.shuffle(&mut order);
        let mut sequences: Vec<Sequence> = Vec::new();
        for example in order {
            let fits = |last: &&mut Sequence| self.tokens(last) + self.tokens(&[example]) <= LONGEST_JOINED;
            match sequences.last_mut().filter(fits).filter(|_| rng.f64() < settings.join) {
                Some(last) => last.push(example),
                None => sequences.push(vec![example]),
            }
        }
        sequences
    }

    /// Longest first, each to the lightest shard.
    fn deal(&self, mut sequences: Vec<Sequence>, shards: usize) -> Vec<Shard> {
        sequences.sort_by_cached_key(|sequence| Reverse(self.tokens(sequence)));
        let mut shards: Vec<(usize, Shard)> = vec![(0, Vec::new()); shards.min(sequences.len())];
        for sequence in sequences {
            if let Some((load, shard)) = shards.iter_mut().min_by_key(|(load, _)| *load) {
                *load += self.tokens(&sequence);
                shard.push(sequence);
            }
        }
        shards.into_iter().map(|(_, shard)| shard).collect()
    }

    /// A shard as the network takes it, with fresh noise.
    pub fn assemble(&self, network: &Network, shard: &Shard, noise: Noise, rng: &mut Rng) -> Batch {
        let (mut batch, mut places) = (Batch::default(), HashMap::new());
        for (sequence, examples) in shard.iter().enumerate() {
            let start = batch.tokens.len();
            for &number in examples {
                let swap = network.settings.swap;
                let copy = if number >= self.examples.len() {
                    Some(self.augmenter.alter(self.original(number), rng))
                } else {
                    (swap > 0.0 && rng.f64() < swap).then(|| self.augmenter.swap(self.original(number), rng))
                };
                let example = copy.as_ref().unwrap_or(self.original(number));
                let (first_token, first_span) = (batch.tokens.len(), batch.gold.len());
                batch.passages.extend(example.passage.clone());
                batch.gold.extend(example.gold.iter().map(|Gold { span, roles }| {
                    let tokens = first_token + span.tokens.start..first_token + span.tokens.end;
                    let parent = span.parent.map(|parent| first_span + parent);
                    Gold { span: Span { tokens, sequence, parent, ..*span }, roles: roles.clone() }
                }));
                for word in example.words.iter().map(|&word| word as usize) {
                    let place = *places.entry(word).or_insert_with(|| {
                        // One draw for the whole word: its rarest features go first, as they would be unknown first.
                        let draw = if noise == Noise::None { 1.0 } else { rng.f32() };
                        let is_masked = noise == Noise::Student && rng.f64() < network.settings.pseudo_noise;
                        let draw = if is_masked { draw.min(COMMONEST) } else { draw };
                        network.embedder.push(&mut batch.words, &self.words[word], |lookup| {
                            draw >= self.hide[lookup.row as usize]
                        });
                        if is_masked {
                            batch.words.hide_last_vector();
                        }
                        batch.words.identities.len() - 1
                    });
                    batch.tokens.push(place);
                    batch.classes.push(self.classes[word]);
                }
            }
            batch.sequences.push(start..batch.tokens.len());
        }
        batch
    }
}
