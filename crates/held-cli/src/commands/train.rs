//! `held train`

use std::path::PathBuf;

use clap::Args;
use held::Result;
use held::jobs::{self, Given};

use crate::input::{InputOptions, pair};
use crate::output::Force;
use crate::{Common, interrupt};

#[derive(Args)]
pub(crate) struct Train {
    /// Labelled files or folders, in any input format [default: standard input]
    #[arg(default_value = "-", hide_default_value = true)]
    train: Vec<PathBuf>,
    /// The model file to write
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
    #[command(flatten)]
    force: Force,
    /// Labelled documents that choose the best epoch and calibrate scores [default: a tenth of TRAIN]
    #[arg(long, value_name = "FILE")]
    dev: Option<PathBuf>,
    /// The label tree, in TOML: PERSON = ["VICTIM", "SUSPECT"]
    #[arg(long, value_name = "TREE")]
    labels: Option<PathBuf>,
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
    /// A model that marks the people whom the labels leave out, such as hf:NAME; may be repeated
    #[arg(long, value_name = "MODEL")]
    with: Vec<PathBuf>,
    /// The seed of all random choices
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Go on from MODEL.checkpoint after a run was cut off
    #[arg(long)]
    resume: bool,
    #[command(flatten)]
    input: InputOptions,
}

impl Train {
    pub fn run(self, common: &Common) -> Result<()> {
        let context = self.input.context(common, self.force.force)?;
        interrupt::watch(&context);
        let job = jobs::Train {
            train: self.train.into_iter().map(Given::Path).collect(),
            output: Some(self.output),
            dev: self.dev.map(Given::Path),
            labels: self.labels.map(Given::Path),
            recipe: self.recipe,
            set: self.set,
            vectors: self.vectors,
            encoder: self.encoder,
            init: self.init.map(Given::Path),
            unlabelled: self.unlabelled.into_iter().map(Given::Path).collect(),
            teacher: self.teacher.map(Given::Path),
            with: self.with.into_iter().map(Given::Path).collect(),
            seed: self.seed,
            resume: self.resume,
        };
        job.run(&context).map(drop)
    }
}
