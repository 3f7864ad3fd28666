//! The `fast` network: embed → encode → find spans → choose roles.

mod clues;
mod embed;
mod encode;
mod find;
mod language;
mod roles;
mod select;

use std::ops::Range;

pub(crate) use clues::Clues;
pub(crate) use embed::{Embedder, Word, Words};
use encode::Encoder;
use find::Finder;
use held_nn::{Gradients, Matrix, Params, Rng};
use language::LanguageTask;
pub(crate) use language::word_classes;
use roles::RoleChooser;
use serde::{Deserialize, Serialize};

use crate::keys::KeyIndex;
use crate::labels::Labels;
use crate::recipe::Settings;
use crate::vectors::Vectors;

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

impl AsRef<Span> for Gold {
    fn as_ref(&self) -> &Span {
        &self.span
    }
}

/// Sequences to learn from, their tokens numbered through.
#[derive(Default)]
pub(crate) struct Batch {
    /// Each distinct word once, so that it is embedded and projected once.
    pub words: Words,
    /// For each token, its word.
    pub tokens: Vec<usize>,
    /// For each token, the class that its neighbours guess.
    pub classes: Vec<usize>,
    pub sequences: Vec<Range<usize>>,
    /// In the order of the text, outer before inner.
    pub gold: Vec<Gold>,
}

/// What the encoder made of a batch.
struct Context<'a> {
    states: &'a Matrix,
    identities: &'a [u64],
    clues: &'a Clues,
    sequences: &'a [Range<usize>],
}

/// What the training data showed of its entities.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Extent {
    /// 1 for flat data.
    pub levels: usize,
    /// In tokens.
    pub longest: usize,
}

impl Extent {
    pub const MOST_LEVELS: usize = 100;
    pub const MOST_TOKENS: usize = 10_000;
}

/// Everything about a model but its weights.
pub(crate) struct Network {
    pub settings: Settings,
    pub labels: Labels,
    pub extent: Extent,
    pub clues: Clues,
    pub embedder: Embedder,
    encoder: Encoder,
    finder: Finder,
    roles: Option<RoleChooser>,
    language: Option<LanguageTask>,
}

impl Network {
    /// The network, and its weights at zero.
    pub fn new(
        settings: Settings,
        labels: Labels,
        extent: Extent,
        keys: KeyIndex,
        vectors: Option<Vectors>,
    ) -> (Self, Params) {
        let mut params = Params::default();
        let embedder = Embedder::new(&mut params, keys, vectors, settings.table_width);
        let encoder = Encoder::new(&mut params, embedder.width(), settings.width, settings.layers);
        let finder = Finder::new(&mut params, 2 * settings.width, labels.roots.len(), extent.levels);
        let roles = RoleChooser::new(&mut params, 2 * settings.width, &labels);
        let weight = settings.language_loss as f32;
        let language = (weight > 0.0).then(|| LanguageTask::new(&mut params, settings.width, weight));
        (
            Self {
                settings,
                labels,
                extent,
                clues: Clues::default(),
                embedder,
                encoder,
                finder,
                roles,
                language,
            },
            params,
        )
    }

    /// The batch's summed loss. Its gradient is added to `gradients`.
    pub fn loss(&self, params: &Params, batch: Batch, rng: &mut Rng, gradients: &mut Gradients) -> f32 {
        let Batch { words, tokens, sequences, gold, classes } = batch;
        let (embedded, pretrained) = self.embedder.forward(params, &words);
        let (states, tape) =
            self.encoder.forward(params, embedded, &tokens, &sequences, self.settings.dropout as f32, rng);
        let (mut loss, mut d_states) = self.finder.loss(params, &states, &sequences, &gold, gradients);
        if let Some(roles) = &self.roles {
            let identities: Vec<u64> = tokens.iter().map(|&word| words.identities[word]).collect();
            let context = Context {
                states: &states,
                identities: &identities,
                clues: &self.clues,
                sequences: &sequences,
            };
            loss += roles.loss(params, &context, &gold, &mut d_states, gradients);
        }
        if let Some(language) = &self.language {
            loss += language.loss(params, &states, (&classes, &sequences), &mut d_states, gradients);
        }
        let d_embedded = self.encoder.backward(params, tape, &tokens, &sequences, d_states, gradients);
        self.embedder.backward(words, &pretrained, d_embedded, gradients);
        loss
    }

    /// All of the forward pass that depends on the word alone: one row for each.
    pub fn project(&self, params: &Params, words: &Words) -> Matrix {
        self.encoder.project(params, &self.embedder.forward(params, words).0)
    }

    /// The rest of it, given each token's projected row and identity.
    pub fn predict(
        &self,
        params: &Params,
        projected: &[&[f32]],
        identities: &[u64],
        sequences: &[Range<usize>],
    ) -> Vec<Found> {
        let states = self.encoder.states(params, projected, sequences);
        let mut found = self.finder.find(params, &states, sequences, self.settings.threshold as f32);
        if let Some(roles) = &self.roles {
            roles.choose(
                params,
                &Context { states: &states, identities, clues: &self.clues, sequences },
                &mut found,
            );
        }
        found
    }
}

#[cfg(test)]
mod tests;
