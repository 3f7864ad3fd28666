//! `tiny`: the network of `fast` at a fraction of its size, for archives of millions of documents.

use super::base::*;
use super::fast::{Fast, LEARN_VECTORS, MISREAD};

pub(super) struct Tiny;

impl Base for Tiny {
    fn name(&self) -> &'static str {
        "tiny"
    }

    fn defaults(&self) -> Settings {
        Fast.defaults()
            .with(WIDTH, 32)
            .with(TABLE_WIDTH, 16)
            .with(DROPOUT, 0.15)
            .with(MISREAD, 0.0)
            .with(LEARN_VECTORS, false)
    }

    fn lexicon(&self, settings: &Settings, vectors: Option<Arc<Vectors>>) -> Lexicon {
        Lexicon::new(Features::Lean, settings.get(TABLE_WIDTH), vectors)
    }

    fn layers(&self, settings: &Settings, inputs: Inputs, params: &mut Params) -> Layers {
        Fast.layers(settings, inputs, params)
    }

    fn training(&self, settings: &Settings) -> Training {
        Fast.training(settings)
    }

    fn levels(&self) -> usize {
        Fast.levels()
    }
}
