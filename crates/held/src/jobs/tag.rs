//! `held tag`

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::sync_channel;

use held_core::document::{describe, entities, place_of};
use held_core::error::quoted;
use held_core::register::Register;
use held_core::relabel::LabelMap;
pub use held_core::rows::Rows;
use held_core::{Document, LabelTree, Notes, Place, Result};
use held_formats::read::Wanted;
use held_formats::write::Purpose;

use super::batches::Batches;
use super::fill::Columns;
use super::{Context, Destination, labels_of, load_with};
use crate::pipeline::Renaming;
use crate::{Model, Tagger};

pub struct Tag {
    pub model: PathBuf,
    pub with: Vec<PathBuf>,
    pub inputs: Vec<PathBuf>,
    pub output: Destination,
    pub rows: Rows,
    pub min_score: f32,
    pub keep_spans: bool,
}

impl Tag {
    pub fn run(self, context: &Context) -> Result<()> {
        if context.reading.register.is_some() && (self.rows != Rows::Documents || self.keep_spans) {
            return Err(Place::file("--names")
                .error("this fills in a register; give --rows documents, and no --keep-spans"));
        }
        let purpose = match self.rows {
            Rows::Entities => Purpose::Predictions,
            Rows::Groups => Purpose::Groups,
            Rows::Documents => Purpose::Documents,
        };
        let mut writer = self.output.create(
            self.inputs.iter().chain([&self.model]).chain(&self.with),
            purpose,
            context,
        )?;
        self.output.answer_pipe(&mut writer, &self.inputs, context);
        let wanted = if self.keep_spans { Wanted::All } else { Wanted::Text };
        let batches = Batches::new(context.stream(&self.inputs, wanted), context.threads);
        let model = load_with(&self.model, &self.with, context)?;
        let tagging = Tagging::new(&model, self.keep_spans, context);
        let mut tagger = model.tagger(context.threads)?.min_score(self.min_score);
        let mut notes = Notes::default();
        let tag = |batch: Result<Vec<Document>>| {
            let mut batch = batch?;
            match self.rows {
                Rows::Documents => tagging.summarise(&mut tagger, &mut batch, &mut notes)?,
                Rows::Entities | Rows::Groups => tagging.tag(&mut tagger, &mut batch, &mut notes)?,
            }
            Ok(batch)
        };
        // One batch is written while the next is tagged.
        std::thread::scope(|scope| {
            let (sender, tagged) = sync_channel::<Result<Vec<Document>>>(0);
            let _ender = batches.ender();
            scope.spawn(move || batches.map(tag).try_for_each(|batch| sender.send(batch).map_err(drop)));
            tagged.into_iter().try_for_each(|batch| {
                batch?.iter().try_for_each(|document| writer.write(document))?;
                writer.flush()
            })
        })?;
        context.note_unread_texts(&mut notes);
        context.warn_of(&notes);
        context.finish(writer)
    }
}

/// What that job does to each batch, for callers whose documents are in memory.
pub struct Tagging {
    keep_spans: bool,
    /// The model's labels, and its tree.
    known: BTreeSet<String>,
    own_tree: LabelTree,
    /// These are the labels that it gives when it is sure.
    usual: Vec<String>,
    /// It leads from the input's names to the model's.
    before: LabelMap,
    /// It leads from the model's names to the output's.
    after: Option<Renaming>,
    register: Option<Arc<Register>>,
}

impl Tagging {
    /// Warns of a name in the map that nothing has.
    pub fn new(model: &Model, keep_spans: bool, context: &Context) -> Self {
        let known = labels_of(model);
        let own_tree = model.joined_tree();
        // With --keep-spans, names that the model lacks may be those of the input.
        let of_input = context.map.old_names().filter(|_| keep_spans).map(str::to_owned);
        context.renamed(
            &own_tree,
            &known.iter().cloned().chain(model.foreign_labels()).chain(of_input).collect(),
        );
        let (before, map) = context.map.clone().partition(|old| keep_spans && !known.contains(old));
        // The labels of further models have their new names before the stages begin.
        let (_, map) = map.partition(|old| model.others.map.old_names().any(|own| own == old));
        let after = (!map.is_empty()).then(|| Renaming { tree: map.apply_to_tree(&own_tree, &known), map });
        Self {
            keep_spans,
            known,
            own_tree,
            usual: model.usual_labels(),
            before,
            after,
            register: context.reading.register.clone(),
        }
    }

    /// The labels that have a column in a row for each document, whether or not it names anybody. Others get one when they
    /// occur.
    fn columns(&self, min_score: f32) -> Vec<String> {
        let parents = self.known.iter().filter(|_| min_score > 0.0);
        let name = |label: &String| {
            self.after.as_ref().map_or(Some(label.as_str()), |after| after.map.name(label)).map(str::to_owned)
        };
        let mut seen = BTreeSet::new();
        self.usual.iter().chain(parents).filter_map(name).filter(|label| seen.insert(label.clone())).collect()
    }

    /// `tagger` is the model's. Only kept spans give `notes`.
    pub fn tag(&self, tagger: &mut Tagger, batch: &mut [Document], notes: &mut Notes) -> Result<()> {
        if !self.keep_spans {
            return tagger.tag_renamed(batch, self.after.as_ref());
        }
        self.take_spans(batch, notes);
        tagger.choose_roles_renamed(batch, self.after.as_ref())
    }

    /// The same, but each document becomes one row: its names, its `score` and the reasons to `check` it.
    pub fn summarise(&self, tagger: &mut Tagger, batch: &mut [Document], notes: &mut Notes) -> Result<()> {
        let columns = self
            .register
            .as_deref()
            .map_or_else(|| Columns::New(self.columns(tagger.min_score)), Columns::Of);
        columns.check(&self.columns(1.0))?;
        self.take_spans(batch, notes);
        let found = tagger.weigh(batch, self.keep_spans, self.after.as_ref())?;
        batch
            .iter_mut()
            .zip(found)
            .try_for_each(|(document, found)| columns.fill(document, found, &tagger.model.calibration))
    }

    fn take_spans(&self, batch: &mut [Document], notes: &mut Notes) {
        for document in batch.iter_mut().filter(|_| self.keep_spans) {
            self.before.apply(document);
            self.note_unchanged(document, notes);
        }
    }

    /// Notes what `--keep-spans` can give no role.
    fn note_unchanged(&self, document: &Document, notes: &mut Notes) {
        if document.entities.is_none() {
            let kind = "documents with no `entities` key, so no spans to keep";
            notes.add(kind, place_of(document, 0), quoted(&document.text));
        }
        let mut seen = BTreeSet::new();
        for entity in entities(document) {
            let root = self.own_tree.path(&entity.label).swap_remove(0);
            let kind = if !self.known.contains(&root) {
                "entities with a label that the model does not know, kept as they are (--map renames one)"
            } else if !seen.insert((entity.start, entity.end, root)) {
                "entities on the span of another with the same root label, merged if they get one role"
            } else {
                continue;
            };
            notes.add(kind, place_of(document, entity.start), describe(entity));
        }
    }
}
