//! A network: embed → encode → find spans → choose roles. Each recipe picks its own of each part.

mod adversary;
mod clues;
pub(crate) mod embed;
pub(crate) mod encode;
pub(crate) mod head;
mod inherit;
mod mimic;
pub(crate) mod transformer;

use std::ops::Range;
use std::sync::Arc;

pub(crate) use clues::Clues;
pub(crate) use embed::{Embedder, Word, Words};
use encode::{Encoder, RoundedProjection, States};
use head::{Context, Head};
pub(crate) use head::{Mask, WordClasses};
use held_nn::crf::Unmarked;
use held_nn::kernels::add;
use held_nn::{Gradients, Matrix, Params, Rng};
use mimic::Mimic;
pub(crate) use mimic::TeacherStates;
use serde::{Deserialize, Serialize};
use transformer::Transformer;

use crate::labels::Labels;
use crate::reading::Reading;
use crate::unknown::Unknown;

/// Some tokens of a batch under a root label.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Span {
    pub tokens: Range<usize>,
    pub root: usize,
    pub sequence: usize,
    pub depth: usize,
    /// The index of the span just around it, in the same list.
    pub parent: Option<usize>,
}

/// A span to learn.
#[derive(Clone, Debug)]
pub(crate) struct Gold {
    pub span: Span,
    /// Which of its root's classes are right: one, or a subtree for a partial label.
    pub roles: Range<usize>,
}

/// A predicted span, before calibration.
#[derive(Clone, Debug)]
pub(crate) struct Found {
    pub span: Span,
    pub probability: f32,
    /// A logit for each of its root's classes. Empty if there is only one.
    pub role_scores: Vec<f32>,
}

/// The probability that a token lies in any span under one root. Unlike a span's, it does not fall where the edges are unsure.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Chance {
    pub token: usize,
    pub root: usize,
    pub probability: f32,
}

impl AsRef<Span> for Gold {
    fn as_ref(&self) -> &Span {
        &self.span
    }
}

/// Sequences to learn from, their tokens numbered through.
#[derive(Default)]
pub(crate) struct Batch {
    /// Each distinct word is here once, so that it is embedded and projected once.
    pub words: Words,
    /// For each token, its word.
    pub tokens: Vec<usize>,
    /// For each token, the class that its neighbours guess. Empty if they are not to guess.
    pub classes: Vec<usize>,
    pub sequences: Vec<Range<usize>>,
    /// The text of the tokens, for a transformer.
    pub passages: Vec<Arc<str>>,
    /// These are in the order of the text, outer before inner.
    pub gold: Vec<Gold>,
    /// In these tokens, some classes were not looked for.
    pub unknown: Vec<(Range<usize>, Arc<Unknown>)>,
    /// Each comes with its first token.
    pub teacher_states: Vec<(usize, TeacherStates)>,
    /// Nothing is known of inner entities.
    pub outer_only: bool,
    /// If this is set, the batch is learned twice: as it is, and with its words pushed so far by the [`adversary`].
    pub adversary: Option<f32>,
}

impl Batch {
    /// The stretches of some `tokens` that may hold unmarked entities, counted from the first.
    fn unmarked(&self, tokens: &Range<usize>, chances: impl Fn(&Unknown) -> Vec<f32>) -> Vec<Unmarked> {
        let within = self.unknown.iter().filter(|(own, _)| own.start < tokens.end && tokens.start < own.end);
        let stretch = |(own, unknown): &(Range<usize>, Arc<Unknown>)| Unmarked {
            tokens: own.start.max(tokens.start) - tokens.start..own.end.min(tokens.end) - tokens.start,
            chances: chances(unknown),
        };
        within.map(stretch).collect()
    }

    fn identities(&self) -> Vec<u64> {
        self.tokens.iter().map(|&word| self.words.identities[word]).collect()
    }
}

/// Sequences to tag, their tokens numbered through.
pub(crate) struct Input<'a> {
    /// For each token, its word's row from [`Network::project`].
    pub projected: &'a [&'a [f32]],
    pub identities: &'a [u64],
    pub sequences: &'a [Range<usize>],
    /// The output of the network's transformer.
    pub context: Option<Matrix>,
    /// This takes the place of [`Network::threshold`].
    pub threshold: Option<f32>,
    /// What any other head takes off the score of O, so that it finds more.
    pub outside_penalty: f32,
    pub wants_chances: bool,
}

/// What the training data showed of its entities.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Extent {
    /// The levels of nesting, which is 1 for flat data.
    pub levels: usize,
    /// The number of tokens in the longest entity.
    pub longest: usize,
    /// An entity lay across a break, as an address on two lines does. Otherwise none is ever found across one.
    pub crosses_breaks: bool,
}

impl Extent {
    pub const MOST_LEVELS: usize = 100;
    pub const MOST_TOKENS: usize = 10_000;
    /// What no entity at all shows.
    pub const NONE: Self = Self { levels: 1, longest: 0, crosses_breaks: false };

    /// What either shows.
    pub fn or(self, other: Self) -> Self {
        Self {
            levels: self.levels.max(other.levels),
            longest: self.longest.max(other.longest),
            crosses_breaks: self.crosses_breaks || other.crosses_breaks,
        }
    }
}

/// The parts that a recipe has picked.
pub(crate) struct Layers {
    pub embedder: Embedder,
    pub transformer: Option<Transformer>,
    pub encoder: Box<dyn Encoder>,
    pub head: Box<dyn Head>,
}

impl Layers {
    pub fn new(embedder: Embedder, encoder: impl Encoder + 'static, head: impl Head + 'static) -> Self {
        Self { embedder, transformer: None, encoder: Box::new(encoder), head: Box::new(head) }
    }
}

/// Everything about a network but its weights.
pub(crate) struct Network {
    /// The most tokens that it reads as one sequence.
    pub window: usize,
    /// How it gives roles to the spans of a coarse network.
    pub mask: Mask,
    pub labels: Labels,
    pub extent: Extent,
    pub clues: Clues,
    /// The training tokens outside entities, and then in each class. Only a loss reads it.
    pub kind_counts: Vec<usize>,
    pub embedder: Embedder,
    /// Its output stands beside each token's embedding.
    pub transformer: Option<Transformer>,
    encoder: Box<dyn Encoder>,
    head: Box<dyn Head>,
    mimic: Option<Mimic>,
}

impl Network {
    pub fn new(layers: Layers, labels: Labels, extent: Extent, window: usize) -> Self {
        let Layers { embedder, transformer, encoder, head } = layers;
        let kind_counts = vec![1; labels.classes.len() + 1];
        let clues = Clues::default();
        Self {
            window,
            mask: Mask::Span,
            labels,
            extent,
            clues,
            kind_counts,
            embedder,
            transformer,
            encoder,
            head,
            mimic: None,
        }
    }

    /// The batch's summed loss. Its gradient is added to `gradients`.
    pub fn loss(&self, params: &Params, mut batch: Batch, rng: &mut Rng, gradients: &mut Gradients) -> f32 {
        let identities = batch.identities();
        let (mut embedded, tape) = self.embedder.forward(params, &batch.words);
        // With a transformer every token has a row of its own.
        let contextual = self.transformer.as_ref().map(|transformer| {
            let passages: Vec<&str> = batch.passages.iter().map(|passage| &**passage).collect();
            let (context, tape) = transformer.learn(params, &passages, rng);
            let words = std::mem::replace(&mut batch.tokens, (0..context.rows()).collect());
            embedded = embedded.gather(&words).beside(&context);
            (transformer, tape, words)
        });
        let plain = batch.adversary.map(|share| {
            // The push is aimed at the entities alone.
            let classes = std::mem::take(&mut batch.classes);
            let (loss, d_embedded) =
                self.loss_above(params, embedded.clone(), &batch, &identities, rng, gradients);
            adversary::push(&mut embedded, &d_embedded, share);
            batch.classes = classes;
            (loss, d_embedded)
        });
        let (mut total, mut d_embedded) =
            self.loss_above(params, embedded, &batch, &identities, rng, gradients);
        if let Some((loss, d_plain)) = plain {
            total += loss;
            add(d_embedded.values_mut(), d_plain.values());
        }
        if let Some((transformer, tape, words)) = contextual {
            let (d_tokens, d_context) = d_embedded.split(self.embedder.width());
            transformer.backward(params, tape, &d_context, gradients);
            d_embedded = d_tokens.scatter(&words, batch.words.identities.len());
        }
        self.embedder.backward(params, batch.words, tape, d_embedded, gradients);
        total
    }

    /// One pass through the encoder and the head. Returns the loss, and the gradient of `embedded`.
    fn loss_above(
        &self,
        params: &Params,
        embedded: Matrix,
        batch: &Batch,
        identities: &[u64],
        rng: &mut Rng,
        gradients: &mut Gradients,
    ) -> (f32, Matrix) {
        let mut total = 0.0;
        let d_embedded =
            self.encoder.learn(params, embedded, batch, rng, gradients, &mut |states, gradients| {
                let context = Context {
                    network: self,
                    states: &states.into(),
                    identities,
                    sequences: &batch.sequences,
                    outer_only: batch.outer_only,
                    threshold: None,
                    outside_penalty: 0.0,
                };
                let (loss, mut d_states) = self.head.loss(params, &context, batch, gradients);
                total = loss;
                if let Some(mimic) = self.mimic.as_ref().filter(|_| !batch.teacher_states.is_empty()) {
                    total += mimic.loss(
                        params,
                        context.states.floats(),
                        &batch.teacher_states,
                        &mut d_states,
                        gradients,
                    );
                }
                d_states
            });
        (total, d_embedded)
    }

    pub fn read<'a>(&self, text: &'a str) -> Reading<'a> {
        self.embedder.lexicon.reader.read(text).with(&self.embedder.lexicon.rules)
    }

    /// One row for each word.
    pub fn embed(&self, params: &Params, words: &Words) -> Matrix {
        self.embedder.forward(params, words).0
    }

    /// The rest of the forward pass that depends on the word alone.
    pub fn project(&self, params: &Params, embedded: Matrix) -> Matrix {
        if self.transformer.is_some() { embedded } else { self.encoder.project(params, &embedded) }
    }

    /// The same for embeddings that are rounded already, if it would round them anyway.
    pub fn rounded_projection<'a>(&'a self, params: &'a Params) -> Option<RoundedProjection<'a>> {
        self.encoder.rounded_projection(params).filter(|_| self.transformer.is_none())
    }

    fn states(&self, params: &Params, Input { projected, sequences, context, .. }: &Input) -> States {
        let Some(context) = context else { return self.encoder.states(params, projected, sequences) };
        let embedded = Matrix::from_rows(projected).beside(context);
        let projected = self.encoder.project(params, &embedded);
        let rows: Vec<&[f32]> = (0..projected.rows()).map(|token| projected.row(token)).collect();
        self.encoder.states(params, &rows, sequences)
    }

    /// The first level of what it would find in a training batch.
    pub fn find_outermost(&self, params: &Params, batch: &Batch) -> Vec<Found> {
        let words = self.project(params, self.embed(params, &batch.words));
        let sequences = &batch.sequences;
        let projected: Vec<&[f32]> = batch.tokens.iter().map(|&word| words.row(word)).collect();
        let states = &self.encoder.states(params, &projected, sequences);
        let context = Context {
            network: self,
            states,
            identities: &batch.identities(),
            sequences,
            outer_only: true,
            threshold: None,
            outside_penalty: 0.0,
        };
        let mut found = self.head.find(params, &context);
        found.retain(|found| found.span.depth == 0);
        found
    }

    /// The least probability of a span that it reports, if it weighs each span on its own.
    pub fn threshold(&self) -> Option<f32> {
        self.head.threshold()
    }

    /// Whether it takes the best path through a sequence, which can lose a word when it is made to find more.
    pub fn takes_best_path(&self) -> bool {
        self.head.takes_best_path()
    }

    /// Whether it can choose roles for spans that were found elsewhere.
    pub fn gives_roles(&self) -> bool {
        self.head.role_giver().is_some()
    }

    /// The rest of the forward pass: finds spans, or takes those `given`.
    pub fn predict(
        &self,
        params: &Params,
        input: &Input,
        given: Option<(Vec<Found>, Mask)>,
    ) -> (Vec<Found>, Vec<Chance>) {
        let context = Context {
            network: self,
            states: &self.states(params, input),
            identities: input.identities,
            sequences: input.sequences,
            outer_only: false,
            threshold: input.threshold,
            outside_penalty: input.outside_penalty,
        };
        match given {
            Some((spans, mask)) => {
                let giver = self.head.role_giver().expect("the caller asked `gives_roles`");
                (giver.give_roles(params, &context, spans, mask), Vec::new())
            }
            None if input.wants_chances => self.head.find_with_chances(params, &context),
            None => (self.head.find(params, &context), Vec::new()),
        }
    }
}
