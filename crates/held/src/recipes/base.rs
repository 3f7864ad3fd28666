//! What each recipe's file provides. This also passes on the names that all of those files need.

use std::path::Path;
pub(super) use std::sync::Arc;
use std::sync::atomic::AtomicBool;

pub(super) use held_core::Result;
use held_core::{ErrorKind, error::error};
use held_encoder::Encoder;
pub(super) use held_nn::Params;

pub(super) use crate::event::Event;
use crate::keys::KeyIndex;
use crate::labels::Labels;
pub(super) use crate::lexicon::{Features, Lexicon};
pub(super) use crate::network::Layers;
pub(super) use crate::network::embed::{Embedder, EmbedderConfig};
pub(super) use crate::network::encode::Encoder as _;
use crate::network::encode::Stack;
use crate::network::head::Mask;
pub(super) use crate::settings::training::*;
pub(super) use crate::settings::{Key, Settings};
pub(super) use crate::vectors::Vectors;

/// A base recipe. The first five methods say what it is, and most recipes need no other.
pub(crate) trait Base: Sync {
    fn name(&self) -> &'static str;

    /// Its keys, each with its default.
    fn defaults(&self) -> Settings;

    /// What its network knows of a word.
    fn lexicon(&self, settings: &Settings, vectors: Option<Arc<Vectors>>) -> Lexicon;

    /// Builds its network. The order in which weights are declared decides their first values.
    fn layers(&self, settings: &Settings, inputs: Inputs, params: &mut Params) -> Layers;

    fn training(&self, settings: &Settings) -> Training;

    fn has_network(&self) -> bool {
        true
    }

    /// The most levels of nesting that it can learn.
    fn levels(&self) -> usize {
        1
    }

    /// A network can start from the weights of another in its family.
    fn family(&self) -> &'static str {
        self.name()
    }

    /// The network that finds the spans, if the recipe's own only gives them roles.
    fn coarse(&self, _settings: &Settings) -> Option<Coarse> {
        None
    }

    /// Refuses values that are in their key's range, and wrong all the same.
    fn check(&self, _settings: &Settings) -> Result<(), String> {
        Ok(())
    }

    /// Says why it cannot be trained, with or without unlabelled text.
    fn refuses_training(&self, _has_unlabelled: bool) -> Option<&'static str> {
        None
    }

    /// Says why a model that was trained without vectors cannot go on with some.
    fn refuses_later_vectors(&self) -> Option<&'static str> {
        None
    }

    /// Settles what depends on the word vectors, or refuses settings that need what was not given.
    fn resolve(&self, _: &mut Settings, _: Option<&Vectors>, _report: &mut dyn FnMut(Event)) -> Result<()> {
        Ok(())
    }

    /// Loads its pre-trained transformer, and settles what depends on that.
    fn transformer(&self, _: &mut Settings, request: EncoderRequest) -> Result<Option<Arc<Encoder>>> {
        match request.name {
            Some(_) => refuse(format!(
                "the {} recipe reads no encoder; leave out --recipe or --encoder",
                self.name()
            )),
            None => Ok(None),
        }
    }

    /// Whether a model file brings the vectors and the transformer that its settings need.
    fn fits(&self, _settings: &Settings, _has_vectors: bool, encoder: Option<&Encoder>) -> bool {
        encoder.is_none()
    }
}

/// What a network is built from, beside its settings.
pub(crate) struct Inputs<'a> {
    pub lexicon: Lexicon,
    /// The features that have a row in the table.
    pub keys: KeyIndex,
    pub encoder: Option<Arc<Encoder>>,
    pub labels: &'a Labels,
    /// The levels of nesting, which is 1 for flat data.
    pub levels: usize,
}

/// A network that is trained first, on root labels. Its keys are those of its base, after `coarse_`.
pub(crate) struct Coarse {
    pub base: &'static dyn Base,
    pub mask: Mask,
    /// What the user is told before this network is trained, and before the main one is.
    pub titles: [&'static str; 2],
}

pub(crate) struct EncoderRequest<'a> {
    /// The user gave this as `--encoder`.
    pub name: Option<&'a Path>,
    /// The model of `--init` has this encoder and these settings.
    pub inherited: Option<(&'a Arc<Encoder>, &'a Settings)>,
    pub stop: Option<&'a AtomicBool>,
    pub report: &'a mut dyn FnMut(Event),
}

pub(crate) fn refuse<T>(problem: impl Into<String>) -> Result<T> {
    Err(error(ErrorKind::Recipe, problem.into()))
}

pub(super) fn stack(settings: &Settings) -> Stack {
    Stack { width: settings.get(WIDTH), layers: settings.get(LAYERS), dropout: settings.get(DROPOUT) as f32 }
}
