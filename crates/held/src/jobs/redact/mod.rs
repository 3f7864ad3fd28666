//! `held redact`

mod leaks;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use held_core::error::quoted;
use held_core::redact::{Elsewhere, Redaction, Replacement, Selection};
use held_core::{Place, Result};
use held_formats::output::{Output, Product};
use held_formats::read::{Options, Wanted};
use held_formats::write::{Purpose, Writer};

use super::batches::Batches;
use super::{Context, Destination, labels_of, load_with};
use crate::Model;
use crate::pipeline::{MaskedLabels, Redactor};
use leaks::Leaks;

/// A warning names at most this many keys.
const MOST_KEYS: usize = 30;

pub struct Redact {
    pub model: PathBuf,
    pub with: Vec<PathBuf>,
    pub inputs: Vec<PathBuf>,
    pub output: Destination,
    pub only: Vec<String>,
    pub column: Vec<String>,
    pub keep: Vec<String>,
    pub key: Option<PathBuf>,
}

/// What a redaction did.
pub struct Redacted {
    pub documents: usize,
    pub mentions: usize,
    /// The documents that came with labels.
    pub annotated: usize,
    /// Those of them in which a labelled entity can still be read.
    pub leaking: usize,
}

/// One line of the key.
#[derive(serde::Serialize)]
struct KeyLine<'a> {
    document: usize,
    /// As it was in the input.
    id: Option<String>,
    replacements: &'a [Replacement],
    #[serde(skip_serializing_if = "Vec::is_empty")]
    elsewhere: Vec<Elsewhere<'a>>,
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
        self.inputs.iter().chain([&self.model]).chain(&self.with)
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

    fn create_output(&self, model: &Model, context: &Context) -> Result<Writer> {
        let own = labels_of(model);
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
            .column
            .iter()
            .map(|name| ("--column", name))
            .chain(self.keep.iter().map(|name| ("--keep", name)));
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
        let model = load_with(&self.model, &self.with, context)?;
        let labels = MaskedLabels { only: self.only.clone(), map: context.map.clone() };
        let selection = Selection { columns: self.column.clone(), kept: self.keep.clone() };
        let mut redactor = Redactor::new(&model, labels, selection, context.threads)?;
        let mut writer = self.create_output(&model, context)?;
        let mut key = self.key.as_deref().map(|path| self.create_key(path, context)).transpose()?;
        let mut leaks = Leaks::new(&model, &self.only, &context.map);
        let mut tally = Tally::default();
        let named_columns = [&self.column[..], &self.keep].concat();
        let options = Options { is_for_sharing: true, named_columns, ..context.options(Wanted::All) };
        for originals in Batches::new(context.stream_with(self.inputs.clone(), options)) {
            let originals = originals?;
            let mut batch = originals.clone();
            let redactions = redactor.redact(&mut batch)?;
            for ((redaction, document), original) in redactions.iter().zip(&batch).zip(&originals) {
                tally.add(redaction);
                leaks.add(original, redaction);
                writer.write(document)?;
                if let Some(key) = &mut key {
                    key.write_json(&KeyLine {
                        document: tally.documents,
                        id: original.id(),
                        replacements: redaction.replacements(),
                        elsewhere: redaction.elsewhere().collect(),
                    })?;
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
        context.warn_of(&leaks.notes);
        let Tally { documents, mentions, .. } = tally;
        Ok(Redacted { documents, mentions, annotated: leaks.annotated, leaking: leaks.leaking })
    }
}
