//! `held tag`

use std::collections::BTreeSet;
use std::path::PathBuf;

use clap::Args;
use held::{Document, LabelTree, Model, Result};
use held_corpus::Notes;
use held_corpus::document::{describe, place_of};
use held_corpus::error::quoted;
use held_corpus::nesting::{merge, place_in_tree};
use held_corpus::read::Wanted;
use held_corpus::relabel::LabelMap;
use held_corpus::score::entities;
use held_corpus::write::Purpose;

use crate::input::{InputOptions, labels_of};
use crate::output::{OutputOptions, finish};
use crate::queue::Batches;
use crate::{Common, terminal};

#[derive(Args)]
pub(crate) struct Tag {
    /// A model from `held train`, or hf:NAME for a Hugging Face token-classification model
    model: PathBuf,
    /// Text files, folders, tables or any labelled format [default: standard input]
    #[arg(value_name = "INPUT", default_value = "-", hide_default_value = true)]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    output: OutputOptions,
    /// Keep only entities that score at least this; an unsure role first backs off to its parent
    #[arg(long, value_name = "P", default_value_t = 0.0, value_parser = probability)]
    min_score: f32,
    /// Keep the input's entities, and only choose their roles
    #[arg(long)]
    keep_spans: bool,
    #[command(flatten)]
    input: InputOptions,
}

fn probability(argument: &str) -> Result<f32, &'static str> {
    argument.parse().ok().filter(|p| (0.0..=1.0).contains(p)).ok_or("give a number from 0 to 1")
}

impl Tag {
    pub fn run(self, common: &Common) -> Result<()> {
        let mut writer = self.output.create(self.inputs.iter().chain([&self.model]), Purpose::Predictions)?;
        let wanted = if self.keep_spans { Wanted::All } else { Wanted::Text };
        let batches = Batches::new(self.input.stream(self.inputs, wanted, common.terminal()));
        let model = crate::model::load(&self.model, common.terminal())?;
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
                writer.write(document)?;
            }
            writer.flush()?;
        }
        notes.messages().for_each(terminal::warn);
        finish(writer)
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
