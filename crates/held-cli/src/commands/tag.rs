//! `held tag`

use std::collections::BTreeSet;
use std::path::PathBuf;

use clap::{Args, ValueEnum};
use held::{Document, LabelTree, Model, Result};
use held_corpus::Notes;
use held_corpus::document::{describe, place_of};
use held_corpus::error::quoted;
use held_corpus::nesting::{merge, place_in_tree};
use held_corpus::output::Output;
use held_corpus::relabel::LabelMap;
use held_corpus::score::entities;

use crate::input::{InputOptions, labels_of, protect};
use crate::queue::Batches;
use crate::{Common, terminal};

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
    #[arg(short, long, value_name = "OUT", default_value = "-", hide_default_value = true)]
    output: PathBuf,
    /// The format of the output
    #[arg(long, value_name = "FORMAT", default_value = "jsonl")]
    to: OutputFormat,
    /// Keep only entities that score at least this; an unsure role first backs off to its parent
    #[arg(long, value_name = "P", default_value_t = 0.0, value_parser = probability)]
    min_score: f32,
    /// Keep the input's entities, and only choose their roles
    #[arg(long)]
    keep_spans: bool,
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
        protect(self.inputs.iter().chain([&self.model]), &self.output)?;
        let mut output = Output::named(&self.output)?;
        let batches = Batches::new(self.input.stream(self.inputs, common.terminal()), BATCH_BYTES);
        let model = Model::load(&self.model)?;
        let known = labels_of(&model);
        // With --keep-spans, names that the model lacks may be those of the input.
        let in_use = known.iter().cloned().chain(self.input.renamed().filter(|_| self.keep_spans)).collect();
        let (before, map) = self
            .input
            .renaming(model.labels(), &in_use)?
            .0
            .partition(|old| self.keep_spans && !known.contains(old));
        let tree = map.apply_to_tree(model.labels(), &known);
        let (mut tagger, mut notes) =
            (model.tagger(common.threads())?.min_score(self.min_score), Notes::default());
        for batch in batches {
            let mut batch = batch?;
            if self.keep_spans {
                for document in &mut batch {
                    before.apply(document);
                    note_unchanged(document, &model, &known, &mut notes);
                }
                tagger.choose_roles(&mut batch)?;
            } else {
                tagger.tag(&mut batch)?;
            }
            for document in &mut batch {
                rename(document, &map, &tree);
                match self.to {
                    OutputFormat::Jsonl => output.write_document(document)?,
                }
            }
            output.flush()?;
        }
        notes.messages().for_each(terminal::warn);
        output.finish()
    }
}

/// Notes what `--keep-spans` can give no role.
fn note_unchanged(document: &Document, model: &Model, known: &BTreeSet<String>, notes: &mut Notes) {
    if document.entities.is_none() {
        notes.add(
            "documents with no `entities` key, so no spans to keep",
            place_of(document, 0),
            quoted(&document.text),
        );
    }
    let mut seen = BTreeSet::new();
    for entity in entities(document) {
        let root = model.labels().path(&entity.label).swap_remove(0);
        if !known.contains(&root) {
            let kind =
                "entities with a label that the model does not know, kept as they are (--map renames one)";
            notes.add(kind, place_of(document, entity.start), describe(entity));
        } else if !seen.insert((entity.start, entity.end, root)) {
            let kind =
                "entities on the span of another with the same root label, merged if they get one role";
            notes.add(kind, place_of(document, entity.start), describe(entity));
        }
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
