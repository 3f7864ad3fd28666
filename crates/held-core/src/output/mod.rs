//! Files that are written whole or not at all, and that only their owner can read.

mod folder;
mod pending;

use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use flate2::Compression;
use flate2::write::GzEncoder;

use crate::error::io_error;
use crate::{Document, Error, Place, Result};
pub use folder::Folder;
use pending::PendingFile;

/// New files and folders get these modes. One that was there keeps its own.
#[cfg(unix)]
const FILE_MODE: u32 = 0o600;
#[cfg(unix)]
const FOLDER_MODE: u32 = 0o700;
/// The last extension of a file that was moved out of an output's way.
pub const OLD: &str = "old";

/// What becomes of an old file, unless the new one has the same bytes.
#[derive(Clone)]
pub enum Fate {
    /// It is gone.
    Replaced,
    /// It stays under another name, and this function hears a warning that says so.
    Kept(Arc<dyn Fn(String) + Send + Sync>),
    /// The job fails, for a reason such as "is a model".
    Refused(&'static str),
}

/// Whether `path` is a folder, or ends as the name of one does.
pub fn names_folder(path: &Path) -> bool {
    path.is_dir() || path.to_string_lossy().ends_with(std::path::is_separator)
}

/// The error for an old file or folder that must not be overwritten.
pub fn refusal(path: &Path, reason: &str) -> Error {
    Place::of_path(path).error(format!(
        "this {reason}, and would be overwritten; give the output another name, or give --force"
    ))
}

/// Renames `path` to the first free name of `PATH.1.old`, `PATH.2.old` and so on.
fn move_aside(path: &Path) -> io::Result<PathBuf> {
    let mut names = (1_u64..).map(|number| path.with_added_extension(format!("{number}.{OLD}")));
    let free = names.find(|name| fs::symlink_metadata(name).is_err()).expect("the numbers never end");
    fs::rename(path, &free).map(|()| free)
}

/// Standard output, or a file that takes its name only at [`Output::finish`].
pub struct Output {
    name: String,
    writer: BufWriter<Sink>,
}

enum Sink {
    File(Box<PendingFile>),
    /// Standard output, a device or a pipe, none of which can be replaced by renaming.
    Stream(Box<dyn Write + Send>),
    Gzip(Box<GzEncoder<Sink>>),
}

impl Output {
    /// Standard output.
    pub fn stdout() -> Self {
        Self::new("standard output".into(), Sink::Stream(Box::new(io::stdout())))
    }

    /// Starts a file whose name held chose, such as a checkpoint. Whatever has that name is replaced.
    pub fn create(path: &Path) -> Result<Self> {
        Self::replacing(path, Fate::Replaced)
    }

    /// Starts a file. One that has its name stays until the new one is complete, and then meets its `fate`.
    pub fn replacing(path: &Path, fate: Fate) -> Result<Self> {
        let name = path.display().to_string();
        let sink = if fs::metadata(path).is_ok_and(|existing| !existing.is_file()) {
            File::options().write(true).open(path).map(|file| Sink::Stream(Box::new(file)))
        } else {
            PendingFile::new(path, fate).map(|file| Sink::File(Box::new(file)))
        };
        let sink = sink.map_err(|cause| io_error("write", &name, &cause))?;
        Ok(Self::new(name, sink))
    }

    /// Lets only the owner read the file, whatever the old one's mode was.
    pub fn keep_private(&mut self) {
        if let Sink::File(file) = self.writer.get_mut() {
            file.mode = None;
        }
    }

    /// Compresses what is written. Nothing may have been written before.
    pub fn gzipped(self) -> Self {
        let packed = GzEncoder::new(self.writer.into_parts().0, Compression::fast());
        Self::new(self.name, Sink::Gzip(Box::new(packed)))
    }

    fn new(name: String, sink: Sink) -> Self {
        Self { name, writer: BufWriter::with_capacity(1 << 16, sink) }
    }

    fn failed(&self, cause: io::Error) -> Error {
        io_error("write", &self.name, &cause)
    }

    /// Appends bytes.
    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.writer.write_all(bytes).map_err(|cause| self.failed(cause))
    }

    /// Appends a value as JSON.
    pub fn write_json(&mut self, value: &impl serde::Serialize) -> Result<()> {
        serde_json::to_writer(&mut self.writer, value).map_err(|cause| self.failed(cause.into()))
    }

    /// Appends a document as one JSON line.
    pub fn write_document(&mut self, document: &Document) -> Result<()> {
        self.write_json(document)?;
        self.write(b"\n")
    }

    /// Hands what was written to a reader who may be waiting at the other end of a pipe.
    pub fn flush(&mut self) -> Result<()> {
        self.writer.flush().map_err(|cause| self.failed(cause))?;
        self.writer.get_ref().check()
    }

    /// Completes the file and gives it its name.
    pub fn finish(mut self) -> Result<()> {
        self.flush()?;
        self.writer.into_parts().0.commit(&self.name)
    }
}

/// Opens a file for writing. If it is new, only its owner can read it.
pub fn private_file() -> OpenOptions {
    let mut options = File::options();
    options.write(true).create(true);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, FILE_MODE);
    options
}

/// Makes a folder and those above it, where they are missing. Only their owner can enter them.
pub fn create_folder(path: &Path) -> Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, FOLDER_MODE);
    builder.recursive(true).create(path).map_err(|cause| io_error("create", path.display(), &cause))
}

/// Writes a file whose name held chose, whole or not at all.
pub fn write_file(path: &Path, bytes: &[u8]) -> Result<()> {
    let mut output = Output::create(path)?;
    output.write(bytes)?;
    output.finish()
}

impl Sink {
    fn writer(&mut self) -> &mut dyn Write {
        match self {
            Self::File(file) => file,
            Self::Stream(stream) => stream,
            Self::Gzip(packed) => packed,
        }
    }

    fn check(&self) -> Result<()> {
        match self {
            Self::File(file) => file.check(),
            Self::Stream(_) => Ok(()),
            Self::Gzip(packed) => packed.get_ref().check(),
        }
    }

    fn commit(self, name: &str) -> Result<()> {
        let failed = |cause| io_error("write", name, &cause);
        match self {
            Self::File(file) => file.commit(name),
            Self::Stream(mut stream) => stream.flush().map_err(failed),
            Self::Gzip(packed) => packed.finish().map_err(failed)?.commit(name),
        }
    }
}

impl Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer().flush()
    }
}
