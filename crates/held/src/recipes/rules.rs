//! `rules`, a model that has only rules. Its network is empty and never runs. Having one, it needs no path of its own through
//! the jobs or the model file.

use super::base::*;
use crate::network::encode::Direct;
use crate::network::head::TokenClassifier;

pub(crate) struct OnlyRules;

impl Base for OnlyRules {
    fn name(&self) -> &'static str {
        "rules"
    }

    fn defaults(&self) -> Settings {
        Settings::default().with(WINDOW, 1024)
    }

    fn lexicon(&self, _: &Settings, _: Option<Arc<Vectors>>) -> Lexicon {
        Lexicon::new(Features::None, 1, None)
    }

    fn layers(&self, _: &Settings, inputs: Inputs, params: &mut Params) -> Layers {
        let embedder = Embedder::new(params, inputs.lexicon, inputs.keys, EmbedderConfig::default());
        Layers::new(embedder, Direct { width: 1 }, TokenClassifier::new(params, "unused", 1, 0))
    }

    fn training(&self, _: &Settings) -> Training {
        unreachable!("it refuses training")
    }

    fn refuses_training(&self, _: bool) -> Option<&'static str> {
        Some("rules cannot be trained on; give them as --with, and they become features of a new model")
    }

    fn has_network(&self) -> bool {
        false
    }
}
