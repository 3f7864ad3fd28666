//! `accurate`: the network of [`fast`], which also reads what a pre-trained transformer makes of each token.
//!
//! It has no keys for augmentation or unlabelled text. Text that changes, or has no end, cannot go through the frozen
//! layers once and for all.

use std::path::Path;

use held_encoder::hub::checkpoint_name;
use held_encoder::{Checkpoint, Description, Encoder};
use held_nn::lstm::Gates;

use super::base::*;
use super::fast::{self, Fast, LANGUAGE_LOSS, PRECISION, Precision, THRESHOLD, USUAL_THRESHOLD};
use crate::check_stop;
use crate::network::transformer::{Transformer, TransformerConfig};

/// `docs/encoders.md` says why it is this one.
const DEFAULT_ENCODER: &str = "FacebookAI/xlm-roberta-base";

/// Only the last of these layers is read. Averaging the last four gained nothing on dev, nor did a lower one beside it.
pub(super) const ENCODER_LAYERS: Key<usize> = Key::number("encoder_layers", 0.0, 96.0).size();
pub(super) const ENCODER_WINDOW: Key<usize> = Key::number("encoder_window", 8.0, 4096.0);
pub(super) const ENCODER_PRECISION: Key<Precision> = Key::new("encoder_precision");
const TUNED_LAYERS: Key<usize> = Key::number("tuned_layers", 0.0, 96.0);
const TUNED_RATE: Key<f64> = Key::number("tuned_rate", 0.0, f64::MAX);
const TUNED_RANK: Key<usize> = Key::number("x.tuned_rank", 1.0, 512.0).size();
const CONTEXT_WIDTH: Key<usize> = Key::number("x.context_width", 1.0, 2048.0).size();
const CONTEXT_DROPOUT: Key<f64> = Key::number("x.context_dropout", 0.0, 0.95);

pub(super) struct Accurate;

impl Base for Accurate {
    fn name(&self) -> &'static str {
        "accurate"
    }

    fn defaults(&self) -> Settings {
        Settings::for_training()
            .with(ENCODER_LAYERS, 0)
            .with(ENCODER_WINDOW, 256)
            .with(ENCODER_PRECISION, Precision::Int8)
            .with(TUNED_LAYERS, 0)
            .with(TUNED_RATE, 0.0003)
            .with(TUNED_RANK, 32)
            .with(CONTEXT_WIDTH, 256)
            .with(CONTEXT_DROPOUT, 0.2)
            .with(TABLE_WIDTH, 64)
            .with(WIDTH, 128)
            .with(LAYERS, 1)
            .with(PRECISION, Precision::Int8)
            .with(THRESHOLD, USUAL_THRESHOLD)
            .with(POOL_ROLES, true)
            .with(EPOCHS, 30)
            .with(PATIENCE, 3)
            .with(DROPOUT, 0.3)
            .with(LEARNING_RATE, 0.001)
            // The table memorises the training names before the network has learned to read the transformer.
            .with(WORD_DROPOUT, 8.0)
            .with(TABLE_RATE, 0.02)
            // Guessing the next word teaches nothing when every input has already read it.
            .with(LANGUAGE_LOSS, 0.0)
    }

    fn lexicon(&self, settings: &Settings, vectors: Option<Arc<Vectors>>) -> Lexicon {
        Fast.lexicon(settings, vectors)
    }

    fn layers(&self, settings: &Settings, mut inputs: Inputs, params: &mut Params) -> Layers {
        let config = TransformerConfig {
            window: settings.get(ENCODER_WINDOW),
            tuned_layers: settings.get(TUNED_LAYERS),
            rank: settings.get(TUNED_RANK),
            pace: (settings.get(TUNED_RATE) / settings.get(LEARNING_RATE)) as f32,
            width: settings.get(CONTEXT_WIDTH),
            dropout: settings.get(CONTEXT_DROPOUT) as f32,
        };
        let encoder = inputs.encoder.take();
        let layers = fast::layers(settings, inputs, Gates::Separate, params, |params| {
            Some(Transformer::new(params, encoder?, config))
        });
        // Stored models with `f32` tag in eight bits wherever inputs are bounded, so that is left as it is.
        if settings.get(PRECISION) == Precision::Int8 {
            params.use_int8(true);
        }
        layers
    }

    fn training(&self, settings: &Settings) -> Training {
        Training { counts_clues: true, pooling: fast::pooling(settings), ..Training::new(adam(settings)) }
    }

    fn levels(&self) -> usize {
        usize::MAX
    }

    fn refuses_training(&self, has_unlabelled: bool) -> Option<&'static str> {
        has_unlabelled.then_some(
            "the accurate recipe does not learn from unlabelled text; train it without, and then give it as --teacher to a fast model",
        )
    }

    fn refuses_later_vectors(&self) -> Option<&'static str> {
        Some("an accurate model cannot take up vectors later; leave out --vectors or --init")
    }

    /// Takes the encoder that was named, else that of the model to start from, else the default.
    fn transformer(&self, settings: &mut Settings, request: EncoderRequest) -> Result<Option<Arc<Encoder>>> {
        let EncoderRequest { name, inherited, stop, report } = request;
        if let Some((encoder, old)) = inherited {
            let tuned = old.get(TUNED_LAYERS);
            if settings.get(TUNED_LAYERS) == 0 {
                settings.put(TUNED_LAYERS, tuned);
            } else if settings.get(TUNED_LAYERS) < tuned {
                return refuse(format!(
                    "tuned_layers is {tuned} in the model of --init, and can only grow; leave it out"
                ));
            }
            if name.is_none() {
                if settings.get(ENCODER_PRECISION) != old.get(ENCODER_PRECISION) {
                    return refuse(
                        "the model of --init holds its encoder in another precision; name it again with --encoder",
                    );
                }
                return resolve_layers(settings, encoder.description()).map(|_| Some(Arc::clone(encoder)));
            }
        }
        let name = name.unwrap_or(Path::new(DEFAULT_ENCODER));
        // The prefix that a model needs does no harm here.
        let checkpoint =
            Checkpoint::open(checkpoint_name(name).unwrap_or(name), &mut |file, bytes, total| {
                report(Event::Download { file: file.to_owned(), bytes, total });
                check_stop(stop, "training was stopped while downloading")
            })?;
        let used = resolve_layers(settings, &checkpoint.description)?;
        let encoder = checkpoint.encoder(used, settings.get(ENCODER_PRECISION) == Precision::Int8)?;
        if let Some((own, _)) = inherited.filter(|(own, _)| !own.is_same_as(&encoder)) {
            let name = &own.description().name;
            return refuse(format!(
                "the model of --init was trained on {name}, and brings it along; leave out --encoder"
            ));
        }
        let tuned = match settings.get(TUNED_LAYERS) {
            0 => "frozen".to_owned(),
            count => format!("the top {count} tuned"),
        };
        let Description { name, layers, .. } = &checkpoint.description;
        report(Event::Notice(format!("Encoder {name}: {used} of its {layers} layers, {tuned}.")));
        Ok(Some(Arc::new(encoder)))
    }

    fn fits(&self, settings: &Settings, _: bool, encoder: Option<&Encoder>) -> bool {
        encoder.is_some_and(|encoder| settings.get(TUNED_LAYERS) <= encoder.description().layers)
    }
}

/// Resolves `encoder_layers = 0`, and returns the number. The top sixth of a frozen encoder serves its pre-training
/// task more than ours.
fn resolve_layers(settings: &mut Settings, Description { name, layers, .. }: &Description) -> Result<usize> {
    let tuned = settings.get(TUNED_LAYERS);
    let used = match settings.get(ENCODER_LAYERS) {
        0 if tuned == 0 && *layers > 6 => (5 * layers).div_ceil(6),
        0 => *layers,
        asked => asked,
    };
    if used > *layers {
        return refuse(format!("encoder_layers cannot be {used}, as {name} has {layers}; lower it"));
    } else if tuned > used {
        return refuse(format!(
            "tuned_layers cannot be {tuned}, as {used} layers of {name} are used; lower it"
        ));
    }
    settings.put(ENCODER_LAYERS, used);
    Ok(used)
}
