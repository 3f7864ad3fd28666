//! `held train`

use std::path::{Path, PathBuf};
use std::time::Instant;

use clap::Args;
use held::{LabelTree, Recipe, Result, Trainer};
use held_corpus::Place;

use crate::input::{InputOptions, labels_in, labels_of, pair, protect};
use crate::progress::Progress;
use crate::terminal::percent;
use crate::{Common, interrupt, model};

#[derive(Args)]
pub(crate) struct Train {
    /// Labelled files or folders, in any input format [default: standard input]
    #[arg(default_value = "-", hide_default_value = true)]
    train: Vec<PathBuf>,
    /// The model file to write
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
    /// Labelled documents that choose the best epoch and calibrate scores [default: a tenth of TRAIN]
    #[arg(long, value_name = "FILE")]
    dev: Option<PathBuf>,
    /// The label tree, in TOML: PERSON = ["VICTIM", "SUSPECT"]
    #[arg(long, value_name = "TREE")]
    labels: Option<PathBuf>,
    /// fast, cnn, blstm-crf, held, plsner, accurate, or a TOML file of settings [default: fast, or that of --init]
    #[arg(long, value_name = "NAME|FILE")]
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
    seed: u64,
    /// Go on from MODEL.checkpoint after a run was cut off
    #[arg(long)]
    resume: bool,
    #[command(flatten)]
    input: InputOptions,
}

impl Train {
    pub fn run(self, common: &Common) -> Result<()> {
        let (started, terminal) = (Instant::now(), common.terminal());
        let load = |path: &Option<PathBuf>| path.as_ref().map(|path| model::load(path, terminal)).transpose();
        let (init, teacher) = (load(&self.init)?, load(&self.teacher)?);
        let implied = Recipe::named(if self.encoder.is_some() { "accurate" } else { "fast" })?;
        let base = self.recipe.as_deref().map(|argument| recipe(argument, &implied)).transpose()?;
        let base = base.or(init.as_ref().map(Recipe::inherited_from));
        let recipe = self
            .set
            .iter()
            .try_fold(base.unwrap_or(implied), |recipe, (key, value)| recipe.set(key, value))?;
        if self.output == Path::new("-") {
            return Err(Place::file("-o -").error("a model cannot go to standard output; name a file"));
        }
        protect(
            self.train
                .iter()
                .chain(&self.dev)
                .chain(&self.labels)
                .chain(&self.vectors)
                .chain(&self.recipe)
                .chain(&self.teacher)
                .chain(&self.unlabelled),
            &self.output,
        )?;
        let tree = self.labels.map(LabelTree::load).transpose()?;
        let tree = tree.or(init.as_ref().map(|model| model.labels().clone())).unwrap_or_default();
        let mut train = self.input.read(&self.train, terminal)?;
        let mut dev = self.input.read(self.dev.as_slice(), terminal)?;
        let mut in_use = labels_in(train.iter().chain(&dev));
        in_use.extend(init.iter().chain(&teacher).flat_map(labels_of));
        let (map, tree) = self.input.renaming(&tree, &in_use)?;
        train.iter_mut().chain(&mut dev).for_each(|document| map.apply(document));

        let mut progress = Progress::new(terminal);
        let mut trainer = Trainer::new()
            .recipe(recipe)
            .labels(tree)
            .seed(self.seed)
            .threads(common.threads())
            .resume(self.resume)
            .stop_when(interrupt::flag())
            .on_event(move |event| progress.show(event));
        if self.dev.is_some() {
            trainer = trainer.dev(&dev);
        }
        if let Some(model) = &init {
            trainer = trainer.init(model);
            for old in map.old_names() {
                trainer = trainer.rename_init_label(old, map.name(old).unwrap_or_default());
            }
        }
        if let Some(model) = &teacher {
            trainer = trainer.teacher(model);
            for old in map.old_names() {
                trainer = trainer.rename_teacher_label(old, map.name(old).unwrap_or_default());
            }
        }
        if let Some(encoder) = self.encoder {
            trainer = trainer.encoder(encoder);
        }
        if let Some(vectors) = self.vectors {
            trainer = trainer.vectors(vectors);
        }
        if !self.unlabelled.is_empty() {
            trainer = trainer.unlabelled(self.input.unlabelled(self.unlabelled, false, terminal)?);
        }
        let info = trainer.train_to_file(&train, &self.output)?.info();
        terminal.status(format!(
            "Saved {} after {:.0} s: epoch {} of {}, {} F1 {}.",
            self.output.display(),
            started.elapsed().as_secs_f64(),
            info.best_epoch,
            info.epochs,
            if info.dev_documents > 0 { "dev" } else { "training" },
            percent(info.dev_f1)
        ));
        Ok(())
    }
}

/// A name wins over a file of that name. What looks like a path is never taken for a name.
fn recipe(argument: &Path, implied: &Recipe) -> Result<Recipe> {
    let is_file = argument.is_file() || argument.extension().is_some() || argument.components().count() > 1;
    Recipe::named(&argument.to_string_lossy())
        .or_else(|unknown| if is_file { implied.clone().set_from_file(argument) } else { Err(unknown) })
}
