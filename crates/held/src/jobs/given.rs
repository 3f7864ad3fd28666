//! Arguments that may be in a file or in memory.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use held_core::document::check_entities;
use held_core::{Document, LabelTree, Notes, Result};
use held_formats::tree_file;

use super::{Context, load};
use crate::Model;

/// A file, or what the file would hold.
#[derive(Clone)]
pub enum Given<T> {
    Path(PathBuf),
    Value(T),
}

impl<T> Given<T> {
    pub(super) fn path(&self) -> Option<&PathBuf> {
        match self {
            Self::Path(path) => Some(path),
            Self::Value(_) => None,
        }
    }

    pub(super) fn or_read(self, read: impl FnOnce(&Path) -> Result<T>) -> Result<T> {
        match self {
            Self::Path(path) => read(&path),
            Self::Value(value) => Ok(value),
        }
    }
}

impl Given<Arc<Model>> {
    pub(super) fn model(self, context: &Context) -> Result<Arc<Model>> {
        self.or_read(|path| load(path, context).map(Arc::new))
    }

    pub(super) fn models(all: Vec<Self>, context: &Context) -> Result<Vec<Arc<Model>>> {
        all.into_iter().map(|model| model.model(context)).collect()
    }
}

impl Given<Vec<Document>> {
    /// Does to documents in memory what reading does to those of a file.
    pub(super) fn completed(mut self, context: &Context) -> Result<Self> {
        let reading = &context.reading;
        if let Self::Value(documents) = &mut self
            && (reading.register.is_some() || reading.annotated_for.labels().is_some())
        {
            let mut notes = Notes::default();
            for document in documents {
                check_entities(document).and_then(|()| reading.complete_labels(document, &mut notes))?;
            }
            context.warn_of(&notes);
        }
        Ok(self)
    }
}

impl Given<LabelTree> {
    pub(super) fn tree(self) -> Result<LabelTree> {
        self.or_read(tree_file::load)
    }
}
