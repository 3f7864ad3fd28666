//! `held tag`

use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use held::{Document, LabelTree, Model, Result};
use held_corpus::nesting::{merge, place_in_tree};
use held_corpus::output::Output;
use held_corpus::relabel::LabelMap;

use crate::Common;
use crate::input::{InputOptions, protect};
use crate::queue::Batches;

/// Enough documents to sort into batches of like length, and to keep many threads busy.
const BATCH_BYTES: usize = 2 << 20;

#[derive(Args)]
pub(crate) struct Tag {
    /// A model from `held train`
    model: PathBuf,
    /// Plain text, JSON Lines or columns [default: standard input]
    #[arg(value_name = "INPUT", default_value = "-", hide_default_value = true)]
    inputs: Vec<PathBuf>,
    /// The file to write, whole or not at all [default: standard output]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// The format of the output
    #[arg(long, value_name = "FORMAT", default_value = "jsonl")]
    to: OutputFormat,
    /// Keep only entities that score at least this; an unsure role first backs off to its parent
    #[arg(long, value_name = "P", default_value_t = 0.0, value_parser = probability)]
    min_score: f32,
    #[command(flatten)]
    input: InputOptions,
}

#[derive(Clone, Copy, ValueEnum)]
enum OutputFormat {
    Jsonl,
}

fn probability(argument: &str) -> Result<f32, &'static str> {
    argument.parse().ok().filter(|p| (0.0..=1.0).contains(p)).ok_or("give a number from 0 to 1")
}

impl Tag {
    pub fn run(self, common: &Common) -> Result<()> {
        let mut output = match self.output.as_deref().filter(|&path| path != Path::new("-")) {
            Some(path) => {
                protect(self.inputs.iter().chain([&self.model]), path).and_then(|()| Output::create(path))?
            }
            None => Output::stdout(),
        };
        let batches = Batches::new(self.input.stream(self.inputs, common.terminal()), BATCH_BYTES);
        let model = Model::load(&self.model)?;
        let (map, tree) = self.input.renaming(model.labels(), &model.info().labels.into_keys().collect())?;
        let mut tagger = model.tagger(common.threads())?.min_score(self.min_score);
        for batch in batches {
            let mut batch = batch?;
            tagger.tag(&mut batch)?;
            for document in &mut batch {
                rename(document, &map, &tree);
                match self.to {
                    OutputFormat::Jsonl => output.write_document(document)?,
                }
            }
            output.flush()?;
        }
        output.finish()
    }
}

fn rename(document: &mut Document, map: &LabelMap, tree: &LabelTree) {
    if map.old_names().next().is_some() {
        map.apply(document);
        if let Some(entities) = &mut document.entities {
            entities.iter_mut().for_each(|entity| place_in_tree(entity, tree));
            merge(entities, |_, _| {});
        }
    }
}
