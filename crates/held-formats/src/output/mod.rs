//! The one place that decides whether an output may replace what is there.

mod contents;
mod folder;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use held_core::Result;
use held_core::error::io_error;
use held_core::output::{Fate, Folder, names_folder, refusal};
use same_file::Handle;

use crate::codec::Destination;
pub use crate::codec::Product;
pub use crate::input::extension;
use contents::Contents;
pub use contents::MODEL_MAGIC;
pub use held_core::output::{Output, create_folder, private_file, write_file};

/// Where a user wants an output.
#[derive(Clone)]
pub struct Target {
    /// A file or a folder.
    pub path: PathBuf,
    /// What goes there.
    pub product: Product,
    /// The files and folders that the job reads. `-` is standard input.
    pub inputs: Vec<PathBuf>,
    /// Whatever is there is replaced.
    pub force: bool,
    /// Hears that an old file was kept.
    pub warn: Arc<dyn Fn(String) + Send + Sync>,
}

const INPUT: &str = "is also an input";
const READ_ONLY: &str = "is read-only";
const LABELLED: &str = "holds labelled documents";
const NO_REDACTION: &str = "holds none of this model's placeholders, so it may be an original";

impl Target {
    /// A target with no inputs, whose warnings nobody hears.
    pub fn new(path: impl Into<PathBuf>, product: Product) -> Self {
        Self { path: path.into(), product, inputs: Vec::new(), force: false, warn: Arc::new(drop) }
    }

    /// Starts the file. What is there stays as it is until the new one is complete.
    pub fn open(&self) -> Result<Output> {
        if names_folder(&self.path) {
            let cause = io::Error::new(io::ErrorKind::IsADirectory, "this output is a single file");
            return Err(io_error("write", self.path.display(), &cause));
        }
        let mut output = Output::replacing(&self.path, self.fate()?)?;
        if self.product == Product::Key {
            output.keep_private();
        }
        Ok(output)
    }

    /// Starts the file, but `-` is standard output, and a name that ends in `.gz` is gzipped.
    pub fn open_named(&self) -> Result<Output> {
        let output = if self.path == Path::new("-") { Output::stdout() } else { self.open()? };
        let is_packed = self.path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz"));
        Ok(if is_packed { output.gzipped() } else { output })
    }

    /// Fails now, rather than after a long job, if the file cannot be written.
    pub fn check(&self) -> Result<()> {
        // Opening a pipe and closing it would end its reader.
        let is_stream = fs::metadata(&self.path).is_ok_and(|old| !old.is_file() && !old.is_dir());
        if is_stream { Ok(()) } else { self.open().map(drop) }
    }

    /// Writes the file, whole or not at all.
    pub fn write(&self, bytes: &[u8]) -> Result<()> {
        let mut output = self.open()?;
        output.write(bytes)?;
        output.finish()
    }

    fn fate(&self) -> Result<Fate> {
        let old = fs::metadata(&self.path).ok().filter(|old| old.is_file() && !self.force);
        let Some(old) = old else { return Ok(Fate::Replaced) };
        if self.reads(&self.path) {
            return Err(refusal(&self.path, INPUT));
        } else if old.permissions().readonly() {
            return Err(refusal(&self.path, READ_ONLY));
        } else if old.len() == 0 {
            return Ok(Fate::Replaced);
        }
        let contents =
            Contents::of(&self.path).map_err(|cause| io_error("read", self.path.display(), &cause))?;
        // brat keeps a text's labels beside it, so these belong to the input.
        let labels_an_input =
            || extension(&self.path) == "ann" && self.reads(&self.path.with_extension("txt"));
        let kept = Fate::Kept(self.warn.clone());
        Ok(match (&contents, &self.product) {
            (Contents::Model, Product::Model)
            | (Contents::Scored(_), Product::Scored)
            | (Contents::Groups, Product::Groups)
            | (Contents::Page(_), Product::Page) => Fate::Replaced,
            (Contents::Model, Product::RetrainedModel) => kept,
            (Contents::Model, _) => return Err(refusal(&self.path, "is a model")),
            (Contents::Project, _) => return Err(refusal(&self.path, "is an annotation project")),
            (Contents::Labelled, Product::Corpus) if !labels_an_input() => kept,
            (Contents::Labelled, Product::Corpus | Product::Scored) => Fate::Refused(LABELLED),
            (Contents::Labelled, _) => return Err(refusal(&self.path, LABELLED)),
            (_, Product::Redaction(labels)) if contents.has_placeholder(labels) => Fate::Replaced,
            // A copy of it would lie where files are shared.
            (_, Product::Redaction(_)) => Fate::Refused(NO_REDACTION),
            _ => kept,
        })
    }

    /// Whether `path` is an input, lies in one, or is the text of an `.ann` file that is.
    fn reads(&self, path: &Path) -> bool {
        let Ok(real) = fs::canonicalize(path) else { return false };
        let holds = |input: &Path| fs::canonicalize(input).is_ok_and(|input| real.starts_with(input));
        self.inputs.iter().any(|input| match &*extension(input) {
            _ if input == Path::new("-") => {
                Handle::stdin().ok().is_some_and(|own| Handle::from_path(path).ok() == Some(own))
            }
            "ann" => holds(input) || holds(&input.with_extension("txt")),
            _ => holds(input),
        })
    }
}

impl Destination for Target {
    fn path(&self) -> &Path {
        &self.path
    }

    fn file(&self) -> Result<Output> {
        self.open_named()
    }

    fn folder(&self) -> Result<Folder> {
        folder::open(self)
    }

    fn write_beside(&self, extension: &str, text: &str) -> Result<()> {
        let beside = Self { path: self.path.with_extension(extension), ..self.clone() };
        match fs::read(&beside.path) {
            Ok(existing) if existing == text.as_bytes() => Ok(()),
            // The user did not name this file.
            Ok(_) if !self.force && !matches!(self.product, Product::Redaction(_)) => {
                Err(refusal(&beside.path, "holds another text"))
            }
            _ => beside.write(text.as_bytes()),
        }
    }
}
