//! `held redact`

mod copy;
mod leaks;
mod outputs;
mod redacting;
mod report;
mod reviewed;

use std::path::PathBuf;
use std::sync::Arc;

use held_core::{Document, Notes, Place, Result};
use held_formats::read::{Options, Wanted};
pub use held_redact::{KeyLine, Redaction, Style};
use leaks::Leaks;
use outputs::Outputs;
pub use redacting::{Hiding, Redacting};
pub use report::{Preview, Proposal, Release, Report};

use super::batches::Batches;
use super::input::labels_in;
use super::{Context, Destination, Given, join, labels_of};
use crate::Model;

pub struct Redact {
    /// Without one, the inputs' own entities are masked, as `--reviewed` asks.
    pub model: Option<Given<Arc<Model>>>,
    pub with: Vec<Given<Arc<Model>>>,
    pub inputs: Vec<PathBuf>,
    pub output: Destination,
    pub hiding: Hiding,
    pub key: Option<PathBuf>,
    /// A copy in its file's own format keeps the pictures.
    pub keep_pictures: bool,
}

/// What a redaction did.
#[derive(serde::Serialize)]
pub struct Redacted {
    pub documents: usize,
    pub mentions: usize,
    /// The documents that came with labels.
    pub annotated: usize,
    /// Those of them in which a labelled entity can still be read.
    pub leaking: usize,
}

impl Redact {
    fn sources(&self) -> impl Iterator<Item = &PathBuf> {
        self.inputs.iter().chain(self.model.iter().chain(&self.with).filter_map(Given::path))
    }

    pub fn run(self, context: &Context) -> Result<Redacted> {
        let Hiding { column, keep, .. } = &self.hiding;
        let options = Options {
            is_for_sharing: true,
            wants_reviews: self.model.is_none(),
            named_columns: [&column[..], keep].concat(),
            ..context.options(Wanted::All)
        };
        let batches = || Batches::new(context.stream_with(self.inputs.clone(), options), context.threads);
        match self.model.clone() {
            Some(model) => {
                let others = Given::models(self.with.clone(), context)?;
                self.run_with(
                    &join(&*model.model(context)?, others.iter().map(Arc::as_ref), context),
                    batches,
                    context,
                )
            }
            None => self.run_reviewed(batches(), context),
        }
    }

    fn run_with(
        &self,
        model: &Model,
        batches: impl FnOnce() -> Batches,
        context: &Context,
    ) -> Result<Redacted> {
        let redacting = Redacting::new(model, &self.hiding, context)?;
        match &redacting.outlook {
            Some(Ok(outlook)) => context.notice(outlook),
            Some(Err(warning)) => context.warn(warning),
            None => {}
        }
        let mut tagger = model.tagger(context.threads)?;
        let labels = labels_of(model).into_iter().chain(redacting.redactor.secrets()).collect();
        let mut leaks = Leaks::new(model, &self.hiding.only, &context.map);
        let mut outputs = Outputs::create(self, labels, context)?;
        for batch in batches() {
            outputs.write(batch?, |batch| {
                let originals = batch.to_vec();
                let redactions = redacting.redact(&mut tagger, batch)?;
                originals
                    .iter()
                    .zip(&redactions)
                    .for_each(|(original, redaction)| leaks.add(original, redaction));
                Ok(redactions)
            })?;
        }
        let done = outputs.finish()?;
        context.warn_of(&leaks.notes);
        Ok(Redacted { annotated: leaks.annotated, leaking: leaks.leaking, ..done })
    }

    fn run_reviewed(&self, batches: Batches, context: &Context) -> Result<Redacted> {
        let Hiding { only, column, recall, .. } = &self.hiding;
        if !(self.with.is_empty() && only.is_empty() && column.is_empty() && recall.is_none()) {
            return Err(Place::file("--reviewed")
                .error("this masks exactly the marked spans of the text; leave out --with, --only, --column and --recall"));
        }
        let mut notes = Notes::default();
        let checked = batches.map(|batch| {
            let mut batch = batch?;
            reviewed::keep_checked(&mut batch, &mut notes);
            Ok(batch)
        });
        // All are read first, for the labels by which an earlier output is known.
        let documents = checked.collect::<Result<Vec<_>>>()?.concat();
        if documents.is_empty() {
            return Err(Place::file("--reviewed").error(
                "no document of the input has been checked; give a project with documents that are done or signed off, or a labelled file",
            ));
        }
        let mut outputs = Outputs::create(self, labels_in(&documents), context)?;
        outputs.write(documents, |all| {
            let redact =
                |document: &mut Document| reviewed::redact(document, &self.hiding, &context.map, &mut notes);
            all.iter_mut().map(redact).collect()
        })?;
        outputs.finish().inspect(|_| context.warn_of(&notes))
    }
}
