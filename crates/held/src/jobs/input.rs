//! How jobs read their documents.

use std::collections::BTreeSet;
use std::fs;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use held_core::document::{entities, is_held_out};
use held_core::error::io_error;
use held_core::{Document, LabelTree, Notes, Place, Result};
use held_formats::project::is_project;
use held_formats::read::{Options, Reader, Wanted};

use super::{Context, Given};

pub(super) const NO_DOCUMENTS: &str = "the file is empty, or holds no text; give labelled documents";

/// Documents that are read as they are needed.
pub(super) trait Stream: Iterator<Item = Result<Document>> + Send + 'static {}

impl<T: Iterator<Item = Result<Document>> + Send + 'static> Stream for T {}

impl Context {
    /// The options for a reader, whose warnings go to the listener.
    pub(super) fn options(&self, wanted: Wanted) -> Options {
        let context = self.clone();
        let listener = Arc::new(move |notes: Notes| context.warn_of(&notes));
        Options { wanted, listener: Some(listener), ..self.reading.clone() }
    }

    /// The same for a job that has no use for documents without labels.
    pub(super) fn options_for_labels(&self) -> Options {
        Options { needs_labels: true, ..self.options(Wanted::Gold) }
    }

    /// The documents of all `paths`, each file opened when its turn comes.
    pub(super) fn stream(&self, paths: &[PathBuf], wanted: Wanted) -> impl Stream + use<> {
        self.stream_with(paths.to_vec(), self.options(wanted))
    }

    pub(super) fn stream_with(&self, paths: Vec<PathBuf>, options: Options) -> impl Stream + use<> {
        let context = self.clone();
        paths.into_iter().flat_map(move |path| {
            if path == Path::new("-") && io::stdin().is_terminal() {
                context.notice("Reading from the keyboard; end with Ctrl-D.");
            }
            let (reader, failure) = match Reader::open(&path, options.clone()) {
                Ok(reader) => (Some(reader), None),
                Err(error) => (None, Some(Err(error))),
            };
            reader.into_iter().flatten().chain(failure)
        })
    }

    /// The text of files of any size, of which none may be empty.
    pub(super) fn unlabelled(&self, paths: Vec<PathBuf>) -> Result<impl Stream + use<>> {
        // A misspelt name should not come to light only after the files before it were read.
        for path in paths.iter().filter(|&path| path != Path::new("-")) {
            fs::metadata(path).map_err(|cause| io_error("read", path.display(), &cause))?;
        }
        let options = Options { passages: true, register: None, texts: None, ..self.options(Wanted::Text) };
        let context = self.clone();
        Ok(paths.into_iter().flat_map(move |path| {
            let empty = Place::of_path(&path)
                .error("the file is empty, or holds no text; give some, or leave it out");
            let documents = context.stream_with(vec![path], options.clone());
            let mut texts = documents.filter(|one| !one.as_ref().is_ok_and(is_blank)).peekable();
            texts.peek().is_none().then_some(Err(empty)).into_iter().chain(texts)
        }))
    }

    /// Notes the files of `--texts` that no row has named.
    pub(super) fn note_unread_texts(&self, notes: &mut Notes) {
        for file in self.reading.texts.iter().flat_map(|texts| texts.unread()) {
            notes.add(
                "files of --texts that have no row, left out",
                Place::of_path(file),
                "add a row with its name as the id",
            );
        }
    }

    /// All documents of a file that should be labelled.
    pub(super) fn labelled(&self, path: &Path) -> Result<Vec<Document>> {
        let documents: Vec<Document> =
            self.stream_with(vec![path.to_owned()], self.options_for_labels()).collect::<Result<_>>()?;
        if documents.iter().all(is_blank) {
            Err(Place::of_path(path).error(NO_DOCUMENTS))
        } else {
            Ok(documents)
        }
    }

    /// The same, but of a project only the documents that are done.
    pub(super) fn finished(&self, path: &Path) -> Result<Vec<Document>> {
        let mut documents = self.finished_or_held_out(path)?;
        documents.retain(|document| document.entities.is_some() || !is_held_out(document));
        Ok(documents)
    }

    /// Also the test documents that are not done yet, whose twins elsewhere must not be learned from either.
    pub(super) fn finished_or_held_out(&self, path: &Path) -> Result<Vec<Document>> {
        if !is_project(path) {
            return self.labelled(path);
        }
        let mut documents = Vec::new();
        let mut total = 0;
        for document in self.stream(&[path.to_owned()], Wanted::Gold) {
            documents.extend(
                Some(document?).filter(|document| document.entities.is_some() || is_held_out(document)),
            );
            total += 1;
        }
        let done = documents.iter().filter(|document| document.entities.is_some()).count();
        if done == 0 {
            return Err(Place::of_path(path).error("no document is done yet; finish some in `held annotate`"));
        }
        self.notice(format!("{}: {done} of {total} documents are done.", path.display()));
        Ok(documents)
    }
}

fn is_blank(document: &Document) -> bool {
    document.text.trim().is_empty()
}

/// Where the tree comes from when `--labels` is not given: the first project among `inputs`.
pub(super) fn first_project<'a>(inputs: impl IntoIterator<Item = &'a PathBuf>) -> Option<PathBuf> {
    inputs.into_iter().find(|path| is_project(path)).cloned()
}

/// The tree that is given, or else that of the first project among `inputs`.
pub(super) fn tree_for<'a>(
    labels: Option<Given<LabelTree>>,
    inputs: impl IntoIterator<Item = &'a PathBuf>,
) -> Result<Option<LabelTree>> {
    labels.or_else(|| first_project(inputs).map(Given::Path)).map(Given::tree).transpose()
}

/// The labels of their entities.
pub(super) fn labels_in<'a>(documents: impl IntoIterator<Item = &'a Document>) -> BTreeSet<String> {
    let labels: BTreeSet<&String> =
        documents.into_iter().flat_map(entities).map(|entity| &entity.label).collect();
    labels.into_iter().cloned().collect()
}
