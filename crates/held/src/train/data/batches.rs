//! Deals examples into batches and shards, and adds the noise that keeps the network from memorising.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::Arc;

use held_nn::Rng;

use super::augment::Augmenter;
use super::examples::{Example, Examples};
use super::typing::{Retyped, Typist};
use crate::labels::Labels;
use crate::network::{Batch, Clues, Gold, Network, Span, Word, WordClasses, Words};
use crate::reading::{Seen, UNMATCHED};
use crate::recipes::Recipe;
use crate::settings::Settings;
use crate::settings::training::{BATCH_TOKENS, JOIN, SHARDS, Typing, WORD_DROPOUT};

/// This many batches' worth of sequences are sorted by length together.
const POOLED_BATCHES: usize = 16;
/// Examples are run together up to this many tokens.
const LONGEST_JOINED: usize = 128;

/// The commonest features are those that are hidden less often than this.
const COMMONEST: f32 = 0.02;

/// This share of the rules' matches is hidden, so that a network also learns the names that are on no list.
const RULE_DROPOUT: f64 = 0.3;

/// The examples that are read as one sequence.
type Sequence = Vec<usize>;
/// The part of a batch that one thread computes.
pub(crate) type Shard = Vec<Sequence>;

/// Fills in `shards` and `batch_tokens` where they are 0. They follow from the data and never from the
/// machine, so that the model does not depend on it.
pub(crate) fn resolve_batch_size(recipe: &mut Recipe, tokens: usize) {
    let shards = match (recipe.settings.get(SHARDS), tokens) {
        (0, ..500_000) => 2,
        (0, ..2_000_000) => 4,
        (0, _) => 8,
        (shards, _) => shards,
    };
    recipe.settings.put(SHARDS, shards);
    if recipe.settings.get(BATCH_TOKENS) == 0 {
        // A small corpus still needs a few dozen updates in an epoch.
        recipe.settings.put(BATCH_TOKENS, (tokens / 32).clamp(1, recipe.training().shard_tokens * shards));
    }
}

/// How examples are dealt out. Each shard's random numbers follow from the seed and its position, and gradients are
/// added in a fixed order, so the model depends on the number of shards and not on that of threads.
#[derive(Clone, Copy)]
pub(crate) struct Batching {
    pub tokens: usize,
    pub shards: usize,
    join: f64,
}

impl Batching {
    pub fn new(settings: &Settings) -> Self {
        Self { tokens: settings.get(BATCH_TOKENS), shards: settings.get(SHARDS), join: settings.get(JOIN) }
    }
}

/// What is hidden of the words.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Noise {
    None,
    /// Rare features are hidden.
    Usual,
    /// So is this share of the vectors, with all but the commonest features of their words.
    Student(f64),
}

/// A distinct word of the examples.
struct Entry {
    seen: Seen<'static>,
    word: Word,
    /// Its neighbours guess this.
    class: usize,
}

/// The training data, ready for any epoch.
pub(crate) struct Dataset {
    examples: Vec<Example>,
    /// Its copies are numbered after the examples.
    augmenter: Arc<Augmenter>,
    /// The chance that an example is read with other mentions.
    swap: f64,
    pub batching: Batching,
    typing: Typing,
    words: Vec<Entry>,
    /// For each table row, the probability that it is hidden: a rare feature must often be missing in
    /// training, because its like will be missing for new words.
    hide: Arc<[f32]>,
    word_classes: Arc<WordClasses>,
}

fn look_up(network: &Network, words: &[(Seen, u32)], classes: &WordClasses) -> Vec<Entry> {
    let mut features = Vec::new();
    let look_up = |(seen, _): &(Seen, u32)| {
        let mut word = Word::default();
        network.embedder.look_up(seen, &mut features, &mut word);
        Entry { seen: seen.clone().into_owned(), word, class: classes.of(&seen.word) }
    };
    words.iter().map(look_up).collect()
}

impl Dataset {
    pub fn new(
        recipe: &Recipe,
        network: &Network,
        all: &Examples,
        row_counts: &[u32],
        augmenter: Arc<Augmenter>,
    ) -> Self {
        let strength = recipe.settings.get(WORD_DROPOUT) as f32;
        let hide = row_counts.iter().map(|&count| strength / (strength + count as f32)).collect();
        let word_classes = Arc::new(WordClasses::new(&all.words));
        let words = look_up(network, &all.words, &word_classes);
        let training = recipe.training();
        let swap = training.augmentation.swap;
        let typing = if network.embedder.lexicon.is_tolerant() { training.typing } else { Typing::default() };
        let batching = Batching::new(&recipe.settings);
        Self { examples: all.examples.clone(), augmenter, swap, batching, typing, words, hide, word_classes }
    }

    /// Other text for the same network, in batches that are `ratio` times as large.
    pub fn for_text(&self, network: &Network, text: Examples, ratio: f64) -> Self {
        let words = look_up(network, &text.words, &self.word_classes);
        let hide = self.hide.clone();
        let word_classes = self.word_classes.clone();
        let batching =
            Batching { tokens: (ratio * self.batching.tokens as f64).ceil() as usize, ..self.batching };
        Self {
            examples: text.examples,
            augmenter: Arc::default(),
            swap: 0.0,
            batching,
            typing: self.typing,
            words,
            hide,
            word_classes,
        }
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

    fn original(&self, number: usize) -> &Example {
        &self.examples
            [number.checked_sub(self.examples.len()).map_or(number, |copy| self.augmenter.copies[copy])]
    }

    /// This does not count the copies.
    pub fn total_tokens(&self) -> usize {
        self.examples.iter().map(|example| example.words.len()).sum()
    }

    /// The text of each example.
    pub fn passages(&self) -> Vec<&str> {
        self.examples.iter().filter_map(|example| example.passage.as_deref()).collect()
    }

    /// Each distinct word's identity.
    pub fn identities(&self) -> impl Iterator<Item = u64> {
        self.words.iter().map(|entry| entry.word.identity)
    }

    pub fn clues(&self, labels: &Labels) -> Clues {
        let identities = |example: &Example| {
            example.words.iter().map(|&word| self.words[word as usize].word.identity).collect()
        };
        let reports = self.examples.iter().map(|example| (identities(example), &example.gold[..]));
        Clues::count(reports, |root| labels.under(root).len() > 1)
    }

    pub fn tokens(&self, sequence: &[usize]) -> usize {
        sequence.iter().map(|&example| self.original(example).words.len()).sum()
    }

    /// One epoch's batches.
    pub fn batches(&self, rng: &mut Rng) -> Vec<Vec<Shard>> {
        let Batching { tokens: batch_tokens, shards, .. } = self.batching;
        let mut sequences = self.join(rng);
        // Sequences of like length run side by side to the end, which keeps the matrix products wide.
        let mean_length = self.tokens(&sequences.concat()).div_ceil(sequences.len().max(1)).max(1);
        for pool in sequences.chunks_mut((POOLED_BATCHES * batch_tokens / mean_length).max(1)) {
            pool.sort_by_cached_key(|sequence| self.tokens(sequence));
        }
        let mut batches = Vec::new();
        let mut batch = Vec::new();
        let mut tokens = 0;
        for sequence in sequences {
            tokens += self.tokens(&sequence);
            batch.push(sequence);
            if tokens >= batch_tokens && batch.len() % shards == 0 {
                batches.push(self.deal(std::mem::take(&mut batch), shards));
                tokens = 0;
            }
        }
        batches.extend((!batch.is_empty()).then(|| self.deal(batch, shards)));
        rng.shuffle(&mut batches);
        batches
    }

    /// Shuffles the examples, and runs some short ones together, so that a model trained on sentences has
    /// seen one sentence end and the next begin.
    fn join(&self, rng: &mut Rng) -> Vec<Sequence> {
        let mut order = Vec::from_iter(0..self.examples.len() + self.augmenter.copies.len());
        rng.shuffle(&mut order);
        let mut sequences: Vec<Sequence> = Vec::new();
        for example in order {
            let fits = |last: &&mut Sequence| self.tokens(last) + self.tokens(&[example]) <= LONGEST_JOINED;
            match sequences.last_mut().filter(fits).filter(|_| rng.f64() < self.batching.join) {
                Some(last) => last.push(example),
                None => sequences.push(vec![example]),
            }
        }
        sequences
    }

    /// Gives the longest first, each to the lightest shard.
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
        let mut batch = Batch::default();
        let mut places = HashMap::new();
        let (mut features, mut retyped) = (Vec::new(), Word::default());
        for (sequence, examples) in shard.iter().enumerate() {
            let start = batch.tokens.len();
            for &number in examples {
                let copy = if number >= self.examples.len() {
                    Some(self.augmenter.alter(self.original(number), rng))
                } else {
                    (self.swap > 0.0 && rng.f64() < self.swap)
                        .then(|| self.augmenter.swap(self.original(number), rng))
                };
                let example = copy.as_ref().unwrap_or(self.original(number));
                let first_token = batch.tokens.len();
                let first_span = batch.gold.len();
                let tokens = first_token..first_token + example.words.len();
                batch.unknown.extend(example.unknown.clone().map(|unknown| (tokens, unknown)));
                batch
                    .teacher_states
                    .extend(example.teacher_states.clone().map(|states| (first_token, states)));
                batch.passages.extend(example.passage.clone());
                batch.gold.extend(example.gold.iter().map(|Gold { span, roles }| {
                    let tokens = first_token + span.tokens.start..first_token + span.tokens.end;
                    let parent = span.parent.map(|parent| first_span + parent);
                    Gold { span: Span { tokens, sequence, parent, ..*span }, roles: roles.clone() }
                }));
                let typist =
                    if noise == Noise::None { Typist::FAITHFUL } else { Typist::draw(self.typing, rng) };
                let mut is_in_entity = vec![false; example.words.len()];
                example.gold.iter().for_each(|gold| is_in_entity[gold.span.tokens.clone()].fill(true));
                // Whether the match that is being read is hidden.
                let mut is_forgotten = None;
                for (&number, is_in_entity) in example.words.iter().zip(is_in_entity) {
                    let Entry { seen, word, class } = &self.words[number as usize];
                    let case = typist.case(seen, is_in_entity);
                    is_forgotten = (seen.matches != UNMATCHED && noise != Noise::None)
                        .then(|| is_forgotten.unwrap_or_else(|| rng.f64() < RULE_DROPOUT));
                    let matches = if is_forgotten == Some(true) { UNMATCHED } else { seen.matches };
                    let mut push_retyped = |seen: &Seen, words: &mut Words, rng: &mut Rng| {
                        network.embedder.look_up(
                            &Seen { matches, ..case.apply(seen) },
                            &mut features,
                            &mut retyped,
                        );
                        self.push(network, words, &retyped, noise, rng)
                    };
                    let place = match typist.misread(seen, rng) {
                        Some(misread) => push_retyped(&misread, &mut batch.words, rng),
                        None => *places.entry((number, case, matches)).or_insert_with(|| match case {
                            Retyped::Not if matches == seen.matches => {
                                self.push(network, &mut batch.words, word, noise, rng)
                            }
                            _ => push_retyped(seen, &mut batch.words, rng),
                        }),
                    };
                    batch.tokens.push(place);
                    batch.classes.push(*class);
                }
            }
            batch.sequences.push(start..batch.tokens.len());
        }
        batch
    }

    /// Adds what the `noise` leaves of a `word` to the `words` of a batch, and returns its place.
    fn push(&self, network: &Network, words: &mut Words, word: &Word, noise: Noise, rng: &mut Rng) -> usize {
        // One draw for the whole word: its rarest features go first, as they would be unknown first.
        let draw = if noise == Noise::None { 1.0 } else { rng.f32() };
        let is_masked = matches!(noise, Noise::Student(share) if rng.f64() < share);
        let draw = if is_masked { draw.min(COMMONEST) } else { draw };
        network.embedder.push(words, word, |lookup| draw >= self.hide[lookup.row as usize]);
        if is_masked {
            words.hide_last_vector();
        }
        words.identities.len() - 1
    }
}
