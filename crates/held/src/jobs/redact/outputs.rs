//! Writes redacted records, or their files' copies, and the key.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use held_core::document::place_of;
use held_core::error::{counted, printable, quoted};
use held_core::{Document, Notes, Place, Result};
use held_formats::output::{Output, Product};
use held_formats::write::{Purpose, Writer};
use held_redact::Redaction;

use super::copy::Copying;
use super::{Redact, Redacted};
use crate::jobs::Context;

/// A warning names at most this many keys, or files.
const MOST_KEYS: usize = 30;
const MOST_FILES: usize = 3;
const FAILED: &str = "files of which no safe copy could be made, left out";

pub(super) struct Outputs<'a> {
    job: &'a Redact,
    context: &'a Context,
    writer: Writer,
    key: Option<Output>,
    documents: usize,
    mentions: usize,
    failed: usize,
    left_out: BTreeSet<String>,
    matched: BTreeSet<String>,
    /// The files that have lost each sort of part.
    removed: BTreeMap<String, Vec<Place>>,
    notes: Notes,
}

fn create_key(job: &Redact, path: &Path, context: &Context) -> Result<Output> {
    let whole = |path: &Path| {
        let folder = std::path::absolute(path).ok().and_then(|path| path.parent()?.canonicalize().ok());
        path.canonicalize().ok().or(folder.zip(path.file_name()).map(|(folder, name)| folder.join(name)))
    };
    let beside =
        whole(path).zip(whole(&job.output.path)).is_some_and(|(key, output)| key.starts_with(output));
    if beside || path == Path::new("-") {
        return Err(Place::file("--key")
            .error("the key must not go where the redacted text goes; name a file of its own"));
    }
    context.target(path, Product::Key, job.sources()).open()
}

fn listed(removed: &BTreeMap<String, Vec<Place>>) -> String {
    let line = |(part, files): (&String, &Vec<Place>)| {
        let named = Vec::from_iter(files.iter().take(MOST_FILES).map(Place::to_string)).join(", ");
        let more = files.len().saturating_sub(MOST_FILES);
        format!(
            "\n  {}: {named}{}",
            printable(part),
            if more > 0 { format!(" and {more} more") } else { String::new() }
        )
    };
    removed.iter().map(line).collect()
}

impl<'a> Outputs<'a> {
    /// The placeholders will have the labels in `own`.
    pub fn create(job: &'a Redact, own: BTreeSet<String>, context: &'a Context) -> Result<Self> {
        let labels =
            own.iter().filter_map(|label| context.map.name(label)).chain(own.iter().map(String::as_str));
        let product = Product::Redaction(labels.map(str::to_owned).collect());
        let target = context.target(&job.output.path, product, job.sources());
        let mut writer = Writer::open(&target, job.output.format(Purpose::Text)?, Purpose::Text)?;
        job.output.answer_pipe(&mut writer, &job.inputs, context);
        let key = job.key.as_deref().map(|path| create_key(job, path, context)).transpose()?;
        let (documents, mentions, failed, left_out, matched, removed, notes) = Default::default();
        Ok(Self { job, context, writer, key, documents, mentions, failed, left_out, matched, removed, notes })
    }

    /// In a folder, the other files are still written.
    fn fail(&mut self, document: &Document, problem: String) -> Result<()> {
        if !self.writer.is_folder() {
            return Err(place_of(document, 0).error(problem));
        }
        self.failed += 1;
        self.notes.add(FAILED, place_of(document, 0), problem);
        Ok(())
    }

    /// Has a `batch` redacted, and writes it.
    pub fn write(
        &mut self,
        batch: Vec<Document>,
        redact: impl FnOnce(&mut [Document]) -> Result<Vec<Redaction>>,
    ) -> Result<()> {
        let (mut documents, mut files) = (Vec::new(), Vec::new());
        for mut document in batch {
            let mut file = Copying::new(&document, self.job.keep_pictures)
                .filter(|file| self.writer.takes_copy(file.kind));
            let prepare = |file: &mut Copying| match self.job.model {
                Some(_) => file.prepare(&mut document),
                None => file.prepare_reviewed(&mut document),
            };
            if let Some(Err(problem)) = file.as_mut().map(prepare) {
                self.fail(&document, problem)?;
                continue;
            }
            documents.push(document);
            files.push(file);
        }
        let redactions = redact(&mut documents)?;
        for ((document, redaction), file) in documents.iter().zip(&redactions).zip(files) {
            match file.map(|file| file.finish(redaction)) {
                None => self.writer.write(document)?,
                Some(Ok(copy)) => {
                    self.writer.write_copy(document, copy.kind, &copy.bytes)?;
                    for part in copy.removed {
                        self.removed.entry(part).or_default().push(place_of(document, 0));
                    }
                }
                Some(Err(problem)) => {
                    self.fail(document, problem)?;
                    continue;
                }
            }
            self.count(redaction)?;
        }
        self.writer.flush()
    }

    fn count(&mut self, redaction: &Redaction) -> Result<()> {
        self.documents += 1;
        self.mentions += redaction.count();
        self.matched.extend(redaction.keys.matched.iter().cloned());
        for key in &redaction.keys.left_out {
            if self.left_out.len() <= MOST_KEYS {
                self.left_out.insert(quoted(key));
            }
        }
        let Some(key) = &mut self.key else { return Ok(()) };
        key.write_json(&redaction.key_line(self.documents))?;
        key.write(b"\n")
    }

    fn left_out(&self) -> String {
        let more = (self.left_out.len() > MOST_KEYS).then_some("and more");
        Vec::from_iter(self.left_out.iter().take(MOST_KEYS).map(String::as_str).chain(more)).join(", ")
    }

    fn check_names(&self) -> Result<()> {
        let hiding = &self.job.hiding;
        let named = hiding.column.iter().map(|name| ("--column", name));
        let mut named = named.chain(hiding.keep.iter().map(|name| ("--keep", name)));
        let Some((flag, name)) = named.find(|(_, name)| self.documents > 0 && !self.matched.contains(*name))
        else {
            return Ok(());
        };
        let remedy = if self.left_out.is_empty() {
            "leave it out".into()
        } else {
            format!("choose from: {}", self.left_out())
        };
        Err(Place::file(flag).error(format!("no document has a column or key {}; {remedy}", quoted(name))))
    }

    pub fn finish(mut self) -> Result<Redacted> {
        self.check_names()?;
        let left_out = self.left_out();
        // Neither takes its name before both are written.
        self.key.as_mut().map(Output::flush).transpose()?;
        self.context.finish(self.writer)?;
        self.key.map(Output::finish).transpose()?;
        if !left_out.is_empty() {
            self.context.warn(format!(
                "columns and keys that were left out (--column redacts one, and --keep copies one): {left_out}"
            ));
        }
        if !self.removed.is_empty() {
            self.context.warn(format!("the copies lack these parts:{}", listed(&self.removed)));
        }
        self.context.warn_of(&self.notes);
        if self.failed > 0 {
            let problem =
                format!("this lacks the copies of {}; see the warning above", counted(self.failed, "file"));
            return Err(Place::of_path(&self.job.output.path).error(problem));
        }
        Ok(Redacted { documents: self.documents, mentions: self.mentions, annotated: 0, leaking: 0 })
    }
}
