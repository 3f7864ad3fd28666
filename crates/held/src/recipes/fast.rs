//! `fast`: word features → BiLSTM → a CRF for each level of nesting → a classifier for roles.
//!
//! It is the split between finding and disambiguating from HELD (Oliveira et al.), inside one network, with the
//! stacked levels of PLsNER (Nam). It multiplies in eight bits, in training too, where only the optimiser keeps floats.

use held_nn::lstm::Gates;
use serde::{Deserialize, Serialize};

use super::base::*;
use crate::network::encode::LstmStack;
use crate::network::head::{Nested, NestedConfig};
use crate::network::transformer::Transformer;

/// A span is reported if its probability, before calibration, is above this.
pub(super) const THRESHOLD: Key<f64> = Key::number("threshold", 0.01, 0.99);
pub(super) const USUAL_THRESHOLD: f64 = 0.4;
/// The weight of guessing each token's neighbours, which matters most where entities are long phrases.
pub(super) const LANGUAGE_LOSS: Key<f64> = Key::number("x.language_loss", 0.0, 10.0);
pub(super) const PRECISION: Key<Precision> = Key::new("precision");
const COUPLED_GATES: Key<bool> = Key::new("coupled_gates").size();
/// It counts only with coupled gates.
const LEAN_CELL: Key<bool> = Key::new("x.lean_cell").size();
pub(super) const LEARN_VECTORS: Key<bool> = Key::new("learn_vectors");
const SWAP: Key<f64> = Key::number("x.swap", 0.0, 1.0);
const CASELESS: Key<f64> = Key::number("x.caseless", 0.0, 1.0);
pub(super) const MISREAD: Key<f64> = Key::number("x.misread", 0.0, 1.0);
const ADVERSARY: Key<f64> = Key::number("x.adversary", 0.0, 10.0);
/// An adversary in every third update gains over 1 F1, and one in every update gains little more.
const ADVERSARY_EVERY: Key<u64> = Key::number("x.adversary_every", 1.0, 1e3);

/// How weights are multiplied.
#[derive(PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Precision {
    Int8,
    F32,
}

pub(super) struct Fast;

impl Base for Fast {
    fn name(&self) -> &'static str {
        "fast"
    }

    fn defaults(&self) -> Settings {
        Settings::for_training()
            .with_more_text()
            .with(TABLE_ROWS, 130_000)
            .with(TABLE_WIDTH, 48)
            .with(WIDTH, 128)
            .with(LAYERS, 1)
            .with(COUPLED_GATES, true)
            .with(LEAN_CELL, true)
            .with(PRECISION, Precision::Int8)
            .with(THRESHOLD, USUAL_THRESHOLD)
            .with(POOL_ROLES, true)
            .with(DROPOUT, 0.2)
            .with(LEARNING_RATE, 0.005)
            .with(TABLE_RATE, 0.04)
            .with(LANGUAGE_LOSS, 0.2)
            .with(SWAP, 0.4)
            .with(WORD_DROPOUT, 4.0)
            .with(CASELESS, 0.2)
            .with(MISREAD, 0.04)
            .with(ADVERSARY, 0.3)
            .with(ADVERSARY_EVERY, 3)
            .with(LEARN_VECTORS, true)
    }

    fn lexicon(&self, settings: &Settings, vectors: Option<Arc<Vectors>>) -> Lexicon {
        Lexicon::new(Features::Rich, settings.get(TABLE_WIDTH), vectors)
    }

    fn layers(&self, settings: &Settings, inputs: Inputs, params: &mut Params) -> Layers {
        let gates = match (settings.get(COUPLED_GATES), settings.get(LEAN_CELL)) {
            (false, _) => Gates::Separate,
            (true, false) => Gates::Coupled,
            (true, true) => Gates::Lean,
        };
        let layers = layers(settings, inputs, gates, params, |_| None);
        params.use_int8(settings.get(PRECISION) == Precision::Int8);
        layers
    }

    fn training(&self, settings: &Settings) -> Training {
        let usual = Training::new(adam(settings)).with_more_text(settings);
        let push = settings.get(ADVERSARY);
        Training {
            shard_tokens: 512,
            // On a plateau, chance sets small records, and waiting for each can double the time.
            least_gain: 0.002,
            augmentation: Augmentation { swap: settings.get(SWAP), ..usual.augmentation },
            typing: Typing { caseless: settings.get(CASELESS), misread: settings.get(MISREAD) },
            adversary: (push > 0.0)
                .then(|| Adversary { push: push as f32, every: settings.get(ADVERSARY_EVERY) }),
            mimicry: Some(Mimicry { in_int8: settings.get(PRECISION) == Precision::Int8 }),
            learns_vectors: settings.get(LEARN_VECTORS),
            counts_clues: true,
            pooling: pooling(settings),
            ..usual
        }
    }

    fn levels(&self) -> usize {
        usize::MAX
    }
}

pub(super) fn pooling(settings: &Settings) -> Option<PoolingConfig> {
    let threshold = Some(settings.get(THRESHOLD)).filter(|&threshold| threshold != USUAL_THRESHOLD);
    settings.get(POOL_ROLES).then(|| PoolingConfig { threshold: threshold.map(|threshold| threshold as f32) })
}

/// The network, in which a transformer's output may stand beside each word's embedding.
pub(super) fn layers(
    settings: &Settings,
    inputs: Inputs,
    gates: Gates,
    params: &mut Params,
    transformer: impl FnOnce(&mut Params) -> Option<Transformer>,
) -> Layers {
    let config = EmbedderConfig { projects_vectors: true, ..EmbedderConfig::default() };
    let embedder = Embedder::new(params, inputs.lexicon, inputs.keys, config);
    let transformer = transformer(params);
    let width = embedder.width() + transformer.as_ref().map_or(0, Transformer::width);
    let encoder = LstmStack::new(params, width, stack(settings), gates);
    let config = NestedConfig {
        levels: inputs.levels,
        threshold: settings.get(THRESHOLD) as f32,
        language_loss: settings.get(LANGUAGE_LOSS) as f32,
    };
    let head = Nested::new(params, encoder.width(), inputs.labels, config);
    Layers { transformer, ..Layers::new(embedder, encoder, head) }
}
