//! How a recipe wants to be trained, and the keys that recipes share. `docs/recipes.md` explains the keys.

use held_nn::optimiser::Rates;
use serde::{Deserialize, Serialize};

use super::{Key, Settings};

pub(crate) const EPOCHS: Key<usize> = Key::number("epochs", 0.0, 1e6);
pub(crate) const PATIENCE: Key<usize> = Key::number("patience", 0.0, 1e6);
pub(crate) const HOLDOUT: Key<f64> = Key::number("holdout", 0.01, 0.5);
pub(crate) const MIN_DOCUMENTS: Key<usize> = Key::number("min_documents", 1.0, 100.0);
pub(crate) const BATCH_TOKENS: Key<usize> = Key::number("batch_tokens", 0.0, 1e5);
pub(crate) const SHARDS: Key<usize> = Key::number("shards", 0.0, 64.0);
pub(crate) const WINDOW: Key<usize> = Key::number("window", 16.0, 16384.0);
pub(crate) const LEARNING_RATE: Key<f64> = Key::number("learning_rate", 1e-9, f64::MAX);
pub(crate) const DROPOUT: Key<f64> = Key::number("dropout", 0.0, 0.95);
pub(crate) const WIDTH: Key<usize> = Key::number("width", 1.0, 1024.0).size();
pub(crate) const LAYERS: Key<usize> = Key::number("layers", 1.0, 16.0).size();
pub(crate) const TABLE_RATE: Key<f64> = Key::number("x.table_rate", 0.0, f64::MAX);
pub(crate) const TABLE_ROWS: Key<usize> = Key::number("x.table_rows", 1.0, 4e6);
pub(crate) const TABLE_WIDTH: Key<usize> = Key::number("x.table_width", 1.0, 512.0).size();
/// A feature that occurs this often is hidden half of the time.
pub(crate) const WORD_DROPOUT: Key<f64> = Key::number("x.word_dropout", 0.0, 1e3);
/// The chance that a short example is run together with the one before it.
pub(crate) const JOIN: Key<f64> = Key::number("x.join", 0.0, 1.0);
pub(crate) const POOL_ROLES: Key<bool> = Key::new("pool_roles");
const AUGMENT: Key<usize> = Key::number("augment", 0.0, 100.0);
const AUGMENT_BY: Key<AugmentBy> = Key::new("augment_by");
pub(crate) const PSEUDO_WEIGHT: Key<f64> = Key::number("pseudo_weight", 0.0, 100.0);
pub(crate) const PSEUDO_START: Key<f64> = Key::number("pseudo_start", 0.0, 1.0);
pub(crate) const PSEUDO_FULL: Key<f64> = Key::number("pseudo_full", 0.0, 1.0);
pub(crate) const PSEUDO_TEACHER: Key<Labeller> = Key::new("pseudo_teacher");
pub(crate) const PSEUDO_NOISE: Key<f64> = Key::number("pseudo_noise", 0.0, 1.0);
const PSEUDO_RATIO: Key<f64> = Key::number("pseudo_ratio", 0.01, 20.0);
const TEACHER_RATIO: Key<f64> = Key::number("teacher_ratio", 0.01, 20.0);

impl Settings {
    /// The keys that the trainer reads of every recipe. The recipe adds [`LEARNING_RATE`].
    pub fn for_training() -> Self {
        Self::default()
            .with(EPOCHS, 60)
            .with(PATIENCE, 4)
            .with(HOLDOUT, 0.1)
            .with(MIN_DOCUMENTS, 2)
            .with(BATCH_TOKENS, 0)
            .with(SHARDS, 0)
            .with(WINDOW, 1024)
            .with(TABLE_ROWS, 120_000)
            .with(WORD_DROPOUT, 2.0)
            .with(JOIN, 0.3)
    }

    /// Adds the keys of [`Augmentation`] and of [`PseudoLabels`].
    pub fn with_more_text(self) -> Self {
        self.with(AUGMENT, 0)
            .with(AUGMENT_BY, AugmentBy::Swap)
            .with(PSEUDO_WEIGHT, 1.0)
            .with(PSEUDO_START, 0.05)
            .with(PSEUDO_FULL, 0.15)
            .with(PSEUDO_RATIO, 1.0)
            .with(PSEUDO_TEACHER, Labeller::Average)
            .with(PSEUDO_NOISE, 0.3)
            .with(TEACHER_RATIO, 2.0)
    }
}

/// What differs between the recipes' ways of training.
#[derive(Clone, Copy)]
pub(crate) struct Training {
    pub rates: Rates,
    /// Each shard's gradient per token is cut to this norm.
    pub longest_gradient: f32,
    /// A shard has this many tokens where `batch_tokens` is 0.
    pub shard_tokens: usize,
    /// Only a dev score that has risen by more than this renews the patience.
    pub least_gain: f64,
    pub augmentation: Augmentation,
    pub typing: Typing,
    pub adversary: Option<Adversary>,
    pub pseudo: PseudoLabels,
    /// It learns the states of a teacher that has any.
    pub mimicry: Option<Mimicry>,
    /// Unless vectors were given, they are learned from the unlabelled text.
    pub learns_vectors: bool,
    /// The words that go with a role are counted first, for the head to attend to.
    pub counts_clues: bool,
    /// If the data are whole documents, a role is learned for each group.
    pub pooling: Option<PoolingConfig>,
    /// A table row of the unlabelled text alone starts at zero. Until pseudo-labels reach it, it then says as little
    /// as a missing one.
    pub clears_unlabelled_rows: bool,
}

impl Training {
    /// Training on the labelled text as it is.
    pub fn new(rates: Rates) -> Self {
        Self {
            rates,
            longest_gradient: 0.5,
            shard_tokens: 256,
            least_gain: 0.0,
            augmentation: Augmentation::default(),
            typing: Typing::default(),
            adversary: None,
            pseudo: PseudoLabels::default(),
            mimicry: None,
            learns_vectors: false,
            counts_clues: false,
            pooling: None,
            clears_unlabelled_rows: true,
        }
    }

    /// Also learns from altered copies and from unlabelled text, as the keys of [`Settings::with_more_text`] say.
    pub fn with_more_text(self, settings: &Settings) -> Self {
        let augmentation =
            Augmentation { copies: settings.get(AUGMENT), by: settings.get(AUGMENT_BY), swap: 0.0 };
        let pseudo = PseudoLabels {
            weight: settings.get(PSEUDO_WEIGHT),
            start: settings.get(PSEUDO_START),
            full: settings.get(PSEUDO_FULL),
            ratio: settings.get(PSEUDO_RATIO),
            teacher_ratio: settings.get(TEACHER_RATIO),
            labeller: settings.get(PSEUDO_TEACHER),
            noise: settings.get(PSEUDO_NOISE),
        };
        Self { augmentation, pseudo, ..self }
    }
}

/// Adam, with [`TABLE_RATE`] for the tables. The weights that are kept are a mean over about the last sixth of training.
pub(crate) fn adam(settings: &Settings) -> Rates {
    let dense = settings.get(LEARNING_RATE) as f32;
    Rates { dense, dense_adagrad: false, table: settings.get(TABLE_RATE) as f32, recency: 6.0 }
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Augmentation {
    /// Each epoch has this many altered copies of every example with a rare label.
    pub copies: usize,
    pub by: AugmentBy,
    /// The chance that any example is read with other mentions of the same labels in the place of its own.
    pub swap: f64,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum AugmentBy {
    #[default]
    Swap,
    Neighbours,
    Both,
}

/// How the text is retyped in training. By default it is not.
#[derive(Clone, Copy, Default)]
pub(crate) struct Typing {
    /// The share of examples that are read as if they had no case.
    pub caseless: f64,
    /// The share of words in which a letter is misread.
    pub misread: f64,
}

/// Some updates are learned twice: as they are, and with each word's embedding pushed along its gradient.
#[derive(Clone, Copy)]
pub(crate) struct Adversary {
    /// A word that decides something moves by about this share of a word's length.
    pub push: f32,
    /// One update in this many is adversarial.
    pub every: u64,
}

/// How unlabelled text is learned. By default it is not.
#[derive(Clone, Copy, Default)]
pub(crate) struct PseudoLabels {
    /// The weight of their loss rises from 0 to this, between the shares `start` and `full` of the epochs.
    pub weight: f64,
    pub start: f64,
    pub full: f64,
    /// The number of unlabelled tokens for each labelled one.
    pub ratio: f64,
    /// The same number where a teacher has made the labels.
    pub teacher_ratio: f64,
    pub labeller: Labeller,
    /// The share of words that lose their vector and all but their commonest features.
    pub noise: f64,
}

#[derive(Clone, Copy)]
pub(crate) struct Mimicry {
    /// Its weights are multiplied as the network's are.
    pub in_int8: bool,
}

/// Which weights make the pseudo-labels.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Labeller {
    Current,
    #[default]
    Average,
}

#[derive(Clone, Copy)]
pub(crate) struct PoolingConfig {
    /// The user has set this threshold, so dev data chooses none.
    pub threshold: Option<f32>,
}
