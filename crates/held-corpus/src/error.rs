//! The one error type, and the places that its messages name.

use std::fmt::{self, Display};
use std::io;
use std::path::Path;
use std::sync::Arc;

/// A result whose error is [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure, with a message for the user that names the place and the remedy.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

/// What went wrong, for programs that react to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The operating system refused to read or write.
    Io(io::ErrorKind),
    /// Documents, a label tree, vectors or a checkpoint cannot be used as they are.
    Input,
    /// A recipe has an unknown key or an impossible value.
    Recipe,
    /// A model file is cut or altered, or is no model at all.
    DamagedModel,
    /// A model file was written by a later version.
    NewerModel,
    /// The loss stopped being a number.
    Diverged,
    /// The caller stopped the training.
    Interrupted,
}

impl Error {
    /// What went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }
}

/// Builds an error.
pub fn error(kind: ErrorKind, message: impl Display) -> Error {
    Error { kind, message: message.to_string() }
}

/// Builds an error for a failed `action` ("read", "write") on `file`.
pub fn io_error(action: &str, file: impl Display, cause: &io::Error) -> Error {
    let remedy = match cause.kind() {
        io::ErrorKind::NotFound => "; check the path",
        io::ErrorKind::IsADirectory => "; name a file, not a folder",
        io::ErrorKind::PermissionDenied => "; check its permissions",
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => "; free some space and try again",
        _ => "",
    };
    error(ErrorKind::Io(cause.kind()), format!("cannot {action} {file}: {cause}{remedy}"))
}

/// Text from the user, short and harmless enough to stand in a message.
pub fn quoted(text: &str) -> String {
    const LONGEST: usize = 60;
    match text.char_indices().nth(LONGEST) {
        Some((cut, _)) => format!("{:?}…", &text[..cut]),
        None => format!("{text:?}"),
    }
}

/// A file and a line in it, counted from 1. Line 0 stands for the whole file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    /// The file as the user named it.
    pub file: Arc<str>,
    /// The line.
    pub line: u64,
}

impl Place {
    /// A whole file.
    pub fn file(name: impl Display) -> Self {
        Self { file: name.to_string().into(), line: 0 }
    }

    /// A whole file, where `-` is standard input.
    pub fn of_path(path: &Path) -> Self {
        if path == Path::new("-") { Self::file("standard input") } else { Self::file(path.display()) }
    }

    /// Another line of the same file.
    pub fn at(&self, line: u64) -> Self {
        Self { file: self.file.clone(), line }
    }

    /// The line on which byte `offset` of the file's `content` lies.
    pub fn at_byte(&self, content: &[u8], offset: usize) -> Self {
        self.at(1 + content.iter().take(offset).filter(|&&byte| byte == b'\n').count() as u64)
    }

    /// Bad input at this place.
    pub fn error(&self, problem: impl Display) -> Error {
        error(ErrorKind::Input, format!("{self}: {problem}"))
    }
}

impl Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            0 => write!(f, "{}", self.file),
            line => write!(f, "{}, line {line}", self.file),
        }
    }
}
