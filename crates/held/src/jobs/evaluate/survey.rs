//! Reads labelled documents twice, so that a file of any size can be scored without holding it.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use held_core::document::{is_held_out, place_of};
use held_core::{Document, Place, Result};

use crate::jobs::input::{NO_DOCUMENTS, labels_in};
use crate::jobs::{Context, Given};

pub(super) type Documents<'a> = Box<dyn Iterator<Item = Result<Document>> + 'a>;

/// What must be known of all documents before the first is scored.
#[derive(Default)]
pub(super) struct Survey {
    pub labels: BTreeSet<String>,
    pub first_held_out: Option<Place>,
    /// For each document, whether it is held out and annotated.
    pub is_test: Vec<bool>,
}

impl Survey {
    /// What comes through a pipe cannot be read again, and stays in `documents`.
    pub fn of(documents: &mut Given<Vec<Document>>, context: &Context) -> Result<Self> {
        if let Given::Path(path) = documents
            && (path == Path::new("-") || !(path.is_file() || path.is_dir()))
        {
            *documents = Given::Value(context.labelled(path)?);
        }
        let mut survey = Self::default();
        match documents {
            Given::Value(documents) => documents.iter().for_each(|document| survey.add(document)),
            Given::Path(path) => {
                // The second reading gives the warnings.
                let silent = Context { listener: Arc::new(drop), ..context.clone() };
                for document in Given::Path(path.clone()).stream(&silent) {
                    survey.add(&document?);
                }
            }
        }
        Ok(survey)
    }

    fn add(&mut self, document: &Document) {
        self.labels.extend(labels_in([document]));
        let is_held_out = is_held_out(document);
        if is_held_out && self.first_held_out.is_none() {
            self.first_held_out = Some(place_of(document, 0));
        }
        self.is_test.push(is_held_out && document.entities.is_some());
    }
}

impl Given<Vec<Document>> {
    /// One document at a time. A file must have some.
    pub(super) fn stream(self, context: &Context) -> Documents<'static> {
        let path = match self {
            Self::Value(documents) => return Box::new(documents.into_iter().map(Ok)),
            Self::Path(path) => path,
        };
        let place = Place::of_path(&path);
        let mut documents = context.stream_with(vec![path], context.options_for_labels()).peekable();
        let empty = || Err(place.error(NO_DOCUMENTS));
        Box::new(documents.peek().is_none().then(empty).into_iter().chain(documents))
    }
}
