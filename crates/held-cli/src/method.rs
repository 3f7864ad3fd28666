//! The options that say how to train.

use std::path::PathBuf;

use clap::Args;
use held::jobs::{Given, Method};

use crate::input::pair;

#[derive(Args)]
pub(crate) struct MethodOptions {
    /// Labelled documents that choose the best epoch and calibrate scores [default: a tenth of the training data]
    #[arg(long, value_name = "FILE")]
    dev: Option<PathBuf>,
    #[arg(long, value_name = "NAME|FILE", help = format!(
        "{}, or a TOML file of settings [default: fast, or that of --init]", held::Recipe::names().join(", ")
    ))]
    recipe: Option<PathBuf>,
    /// Change a setting of the recipe, such as epochs=20
    #[arg(long, value_name = "KEY=VALUE", value_parser = pair)]
    set: Vec<(String, String)>,
    /// Word vectors: word2vec text or binary, GloVe or fastText .vec, gzipped or not
    #[arg(long, value_name = "FILE")]
    vectors: Option<PathBuf>,
    /// A pre-trained transformer: a Hugging Face name or a folder. Implies --recipe accurate
    #[arg(long, value_name = "NAME|DIR")]
    encoder: Option<PathBuf>,
    /// Start from this model: it keeps what it knows, and takes new labels and a changed tree
    #[arg(long, value_name = "MODEL")]
    init: Option<PathBuf>,
    /// Text to learn from without labels, in any input format and of any size; may be repeated
    #[arg(long, value_name = "FILE", alias = "unlabeled")]
    unlabelled: Vec<PathBuf>,
    /// A slower, better model that labels the --unlabelled text for this one
    #[arg(long, value_name = "MODEL", requires = "unlabelled")]
    teacher: Option<PathBuf>,
    /// The seed of all random choices
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
}

impl MethodOptions {
    /// The method with these models for `--with`, and the unlabelled text.
    pub fn method(self, with: Vec<PathBuf>) -> (Method, Vec<PathBuf>) {
        let Self { dev, recipe, set, vectors, encoder, init, unlabelled, teacher, seed } = self;
        let [init, teacher] = [init, teacher].map(|model| model.map(Given::Path));
        let with = with.into_iter().map(Given::Path).collect();
        (
            Method { dev: dev.map(Given::Path), recipe, set, vectors, encoder, init, teacher, with, seed },
            unlabelled,
        )
    }
}
