//! Word vectors from the user's own text, written as word2vec files.

use std::fmt::Display;
use std::io::Write;
use std::path::Path;
use std::sync::atomic::AtomicBool;

use held_core::document::is_held_out;
use held_core::error::{counted, error};
use held_core::{Document, ErrorKind, Result};
use held_formats::output::{Product, Target, extension};

use super::learn::Learner;
use super::settings::{MIN_COUNT, default_settings};
use crate::archive::Archive;
use crate::event::Event;
use crate::reading::Reader;
use crate::settings::Settings;
use crate::settings::training::{MIN_DOCUMENTS, WIDTH};

/// Text is cut into passages of this many tokens. Context does not reach across a cut.
const PASSAGE: usize = 1024;

/// Learns word vectors by skip-gram with negative sampling (word2vec). On one machine, the same text and seed
/// give the same file, with any number of threads.
#[must_use]
pub struct VectorTrainer<'a> {
    settings: Settings,
    binary: Option<bool>,
    seed: u64,
    threads: usize,
    stop: Option<&'a AtomicBool>,
    listener: Box<dyn FnMut(Event) + Send + 'a>,
}

impl Default for VectorTrainer<'_> {
    fn default() -> Self {
        Self::new()
    }
}

impl<'a> VectorTrainer<'a> {
    /// The default settings and seed 0, on all cores.
    pub fn new() -> Self {
        let settings = default_settings();
        Self { settings, binary: None, seed: 0, threads: 0, stop: None, listener: Box::new(|_| {}) }
    }

    /// Changes one setting. `docs/unlabelled.md` lists the keys; an unknown one is an error.
    pub fn set(mut self, key: &str, value: impl Display) -> Result<Self> {
        let changed = self.settings.parse(key, &value.to_string());
        changed.map_err(|problem| match self.settings.value(key) {
            Some(_) => error(ErrorKind::Recipe, problem),
            None => error(
                ErrorKind::Recipe,
                format!("{problem}; the keys for vectors are {}", self.settings.names().join(", ")),
            ),
        })?;
        Ok(self)
    }

    /// Whether to write word2vec's binary format or its text. By default a name with `.bin` means binary.
    pub fn binary(self, binary: bool) -> Self {
        Self { binary: Some(binary), ..self }
    }

    /// The seed of all random choices.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// The number of threads; 0 means one for each core.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads, ..self }
    }

    /// Once `flag` is set, the work ends with [`Interrupted`](crate::ErrorKind::Interrupted).
    pub fn stop_when(self, flag: &'a AtomicBool) -> Self {
        Self { stop: Some(flag), ..self }
    }

    /// Hears of progress. It may be called on another thread.
    pub fn on_event(self, listener: impl FnMut(Event) + Send + 'a) -> Self {
        Self { listener: Box::new(listener), ..self }
    }

    /// Reads the documents once, learns from their text, and writes the vectors, whole or not at all.
    pub fn train_to_file(
        self,
        documents: impl IntoIterator<Item = Result<Document>>,
        path: impl AsRef<Path>,
    ) -> Result<()> {
        self.train_to(documents, &crate::warning_target(path.as_ref(), Product::Other))
    }

    #[doc(hidden)]
    pub fn train_to(
        mut self,
        documents: impl IntoIterator<Item = Result<Document>>,
        target: &Target,
    ) -> Result<()> {
        let Self { ref settings, seed, stop, .. } = self;
        let mut output = target.open_named()?;
        let binary = self.binary.unwrap_or(extension(&target.path) == "bin");
        let documents = documents.into_iter().filter(|document| !document.as_ref().is_ok_and(is_held_out));
        let archive = Archive::new(
            documents,
            (Reader::default(), &Default::default()),
            PASSAGE,
            settings.get(MIN_DOCUMENTS),
            stop,
        )?;
        archive.warning.iter().for_each(|warning| (self.listener)(Event::Warning(warning.clone())));
        let workers = crate::start_workers(self.threads)?;
        let learner = Learner { archives: &[&archive], settings, seed, workers: &workers, stop };
        let Some((words, model)) = learner.run(&mut self.listener)? else {
            let problem = format!(
                "no word of these {} tokens occurs {} times and in {}; give more text, or lower min_count or min_documents",
                archive.tokens,
                settings.get(MIN_COUNT),
                counted(settings.get(MIN_DOCUMENTS), "document")
            );
            return Err(error(ErrorKind::Input, problem));
        };
        output.write(format!("{} {}\n", words.len(), settings.get(WIDTH)).as_bytes())?;
        for (number, word) in words.iter().enumerate() {
            output.write(&record(word, model.vector(number), binary))?;
        }
        output.finish()
    }
}

fn record(word: &str, vector: &[f32], binary: bool) -> Vec<u8> {
    let mut record = word.as_bytes().to_vec();
    if binary {
        record.push(b' ');
        record.extend(vector.iter().flat_map(|value| value.to_le_bytes()));
    } else {
        vector.iter().for_each(|value| write!(record, " {value}").expect("writing to memory"));
    }
    record.push(b'\n');
    record
}
