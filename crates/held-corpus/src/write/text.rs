//! Plain text: a line for each document, or a file for each in a folder.

use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::Encoder;
use crate::document::place_of;
use crate::error::{io_error, quoted};
use crate::output::Output;
use crate::{Document, Notes, Place, Result};

pub(super) struct Lines {
    output: Output,
    /// The last document, if it has line breaks of its own: harmless only if it is the only one.
    broken: Option<(Place, String)>,
}

impl Lines {
    pub fn new(output: Output) -> Self {
        Self { output, broken: None }
    }
}

impl Encoder for Lines {
    fn write(&mut self, document: &Document, number: usize, notes: &mut Notes) -> Result<()> {
        let text = &document.text;
        let own = text.trim_end_matches('\n').contains('\n').then(|| (place_of(document, 0), quoted(text)));
        let known = if number == 1 { std::mem::replace(&mut self.broken, own) } else { own };
        for (place, text) in self.broken.take_if(|_| number > 1).into_iter().chain(known) {
            notes.add("documents of several lines, which one text file cannot keep apart (-o FOLDER/ gives each a file)", place, text);
        }
        let is_whole_file = document.place.as_ref().is_some_and(|place| place.line == 0);
        self.output.write(text.as_bytes())?;
        if is_whole_file && text.ends_with('\n') { Ok(()) } else { self.output.write(b"\n") }
    }

    fn flush(&mut self) -> Result<()> {
        self.output.flush()
    }

    fn finish(self: Box<Self>) -> Result<()> {
        self.output.finish()
    }
}

/// A new folder, which takes its name only when it is complete.
pub(super) struct Folder {
    path: PathBuf,
    scratch: TempDir,
}

impl Folder {
    pub fn new(path: &Path) -> Result<Self> {
        if path.exists() && fs::read_dir(path).map_or(true, |mut files| files.next().is_some()) {
            return Err(Place::of_path(path)
                .error("this exists already, and may hold someone's work; give -o a new or empty folder"));
        }
        let failed = |cause| io_error("write", path.display(), &cause);
        let whole: PathBuf = std::path::absolute(path).map_err(failed)?.components().collect();
        let scratch = tempfile::Builder::new()
            .prefix(".held-")
            .tempdir_in(whole.parent().unwrap_or(&whole))
            .map_err(failed)?;
        Ok(Self { path: whole, scratch })
    }

    /// The number keeps the order and sets equal ids apart. Nothing in an id can lead out of the folder.
    pub fn stem(document: &Document, number: usize) -> String {
        let id = document.id().unwrap_or_default();
        let name = id.rsplit(['/', '\\']).next().unwrap_or_default().trim_end_matches(".txt");
        let name: String =
            name.chars().take(50).map(|c| if c.is_alphanumeric() || c == '-' { c } else { '_' }).collect();
        format!("{number:07}{}{name}", if name.is_empty() { "" } else { "-" })
    }

    pub fn add(&self, name: &str, content: &str) -> Result<()> {
        fs::write(self.scratch.path().join(name), content)
            .map_err(|cause| io_error("write", self.path.join(name).display(), &cause))
    }
}

impl Encoder for Folder {
    fn write(&mut self, document: &Document, number: usize, _: &mut Notes) -> Result<()> {
        self.add(&format!("{}.txt", Self::stem(document, number)), &document.text)
    }

    fn finish(mut self: Box<Self>) -> Result<()> {
        // Not every system renames onto an empty folder.
        let _ = fs::remove_dir(&self.path);
        fs::rename(&self.scratch, &self.path)
            .map_err(|cause| io_error("write", self.path.display(), &cause))?;
        self.scratch.disable_cleanup(true);
        Ok(())
    }
}
