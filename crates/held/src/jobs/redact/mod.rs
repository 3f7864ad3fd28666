//! `held redact`

mod leaks;
mod redacting;
mod reviewed;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use held_core::error::quoted;
use held_core::{Document, Notes, Place, Result};
use held_formats::output::{Output, Product};
use held_formats::read::{Options, Wanted};
use held_formats::write::{Purpose, Writer};
pub use held_redact::{KeyLine, Redaction, Style};
use leaks::Leaks;
pub use redacting::{Hiding, Redacting};

use super::batches::Batches;
use super::input::labels_in;
use super::{Context, Destination, Given, join, labels_of};
use crate::Model;

/// A warning names at most this many keys.
const MOST_KEYS: usize = 30;

pub struct Redact {
    /// Without one, the inputs' own entities are masked, as `--reviewed` asks.
    pub model: Option<Given<Arc<Model>>>,
    pub with: Vec<Given<Arc<Model>>>,
    pub inputs: Vec<PathBuf>,
    pub output: Destination,
    pub hiding: Hiding,
    pub key: Option<PathBuf>,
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

#[derive(Default)]
struct Tally {
    documents: usize,
    mentions: usize,
    left_out: BTreeSet<String>,
    matched: BTreeSet<String>,
}

impl Tally {
    fn add(&mut self, redaction: &Redaction) {
        self.documents += 1;
        self.mentions += redaction.count();
        self.matched.extend(redaction.keys.matched.iter().cloned());
        for key in &redaction.keys.left_out {
            if self.left_out.len() <= MOST_KEYS {
                self.left_out.insert(quoted(key));
            }
        }
    }

    fn left_out(&self) -> String {
        let more = (self.left_out.len() > MOST_KEYS).then_some("and more");
        Vec::from_iter(self.left_out.iter().take(MOST_KEYS).map(String::as_str).chain(more)).join(", ")
    }
}

impl Redact {
    fn sources(&self) -> impl Iterator<Item = &PathBuf> {
        self.inputs.iter().chain(self.model.iter().chain(&self.with).filter_map(Given::path))
    }

    fn create_key(&self, path: &Path, context: &Context) -> Result<Output> {
        let whole = |path: &Path| {
            let folder = std::path::absolute(path).ok().and_then(|path| path.parent()?.canonicalize().ok());
            path.canonicalize().ok().or(folder.zip(path.file_name()).map(|(folder, name)| folder.join(name)))
        };
        let beside =
            whole(path).zip(whole(&self.output.path)).is_some_and(|(key, output)| key.starts_with(output));
        if beside || path == Path::new("-") {
            return Err(Place::file("--key")
                .error("the key must not go where the redacted text goes; name a file of its own"));
        }
        context.target(path, Product::Key, self.sources()).open()
    }

    fn create_output(&self, own: BTreeSet<String>, context: &Context) -> Result<Writer> {
        let labels =
            own.iter().filter_map(|label| context.map.name(label)).chain(own.iter().map(String::as_str));
        let product = Product::Redaction(labels.map(str::to_owned).collect());
        let target = context.target(&self.output.path, product, self.sources());
        let mut writer = Writer::open(&target, self.output.format(Purpose::Text)?, Purpose::Text)?;
        self.output.answer_pipe(&mut writer, &self.inputs, context);
        Ok(writer)
    }

    fn check_names(&self, tally: &Tally) -> Result<()> {
        let named = self
            .hiding
            .column
            .iter()
            .map(|name| ("--column", name))
            .chain(self.hiding.keep.iter().map(|name| ("--keep", name)));
        let Some((flag, name)) =
            named.filter(|_| tally.documents > 0).find(|(_, name)| !tally.matched.contains(*name))
        else {
            return Ok(());
        };
        let remedy = if tally.left_out.is_empty() {
            "leave it out".into()
        } else {
            format!("choose from: {}", tally.left_out())
        };
        Err(Place::file(flag).error(format!("no document has a column or key {}; {remedy}", quoted(name))))
    }

    pub fn run(self, context: &Context) -> Result<Redacted> {
        let Hiding { column, keep, .. } = &self.hiding;
        let options = Options {
            is_for_sharing: true,
            named_columns: [&column[..], keep].concat(),
            ..context.options(Wanted::All)
        };
        let batches = || Batches::new(context.stream_with(self.inputs.clone(), options));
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
        let redacted = std::iter::once_with(batches).flatten().map(|originals| {
            let originals = originals?;
            let mut batch = originals.clone();
            let redactions = redacting.redact(&mut tagger, &mut batch)?;
            originals
                .iter()
                .zip(&redactions)
                .for_each(|(original, redaction)| leaks.add(original, redaction));
            Ok(batch.into_iter().zip(redactions).collect())
        });
        let done = self.write(labels, redacted, context)?;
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
                "no document of the input has been checked; give a project with documents that are done, or a labelled file",
            ));
        }
        let labels = labels_in(&documents);
        let redacted = documents.into_iter().map(|mut document| {
            let redaction = reviewed::redact(&mut document, &self.hiding, &context.map, &mut notes)?;
            Ok(vec![(document, redaction)])
        });
        self.write(labels, redacted, context).inspect(|_| context.warn_of(&notes))
    }

    /// Writes the `batches` and their key. Their placeholders have these `labels`.
    fn write(
        &self,
        labels: BTreeSet<String>,
        batches: impl Iterator<Item = Result<Vec<(Document, Redaction)>>>,
        context: &Context,
    ) -> Result<Redacted> {
        let mut writer = self.create_output(labels, context)?;
        let mut key = self.key.as_deref().map(|path| self.create_key(path, context)).transpose()?;
        let mut tally = Tally::default();
        for batch in batches {
            for (document, redaction) in batch? {
                tally.add(&redaction);
                writer.write(&document)?;
                if let Some(key) = &mut key {
                    key.write_json(&redaction.key_line(tally.documents))?;
                    key.write(b"\n")?;
                }
            }
            writer.flush()?;
        }
        self.check_names(&tally)?;
        // Neither takes its name before both are written.
        key.as_mut().map(Output::flush).transpose()?;
        context.finish(writer)?;
        key.map(Output::finish).transpose()?;
        if !tally.left_out.is_empty() {
            context.warn(format!(
                "columns and keys that were left out (--column redacts one, and --keep copies one): {}",
                tally.left_out()
            ));
        }
        Ok(Redacted { documents: tally.documents, mentions: tally.mentions, annotated: 0, leaking: 0 })
    }
}
