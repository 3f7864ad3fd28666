//! What a register needs beyond its own file: each row's text, and columns that are really there.

use std::sync::Arc;

use held_core::document::{key_named, place_of};
use held_core::error::into_bad_record;
use held_core::register::Register;
use held_core::{Document, Notes, Result};

use super::{Options, Reader, Wanted};

/// Gives a row that has no text that of its file.
pub(super) fn fetch_text(document: &mut Document, options: &Options, notes: &mut Notes) -> Result<()> {
    let Some(folder) = options.texts.as_ref().filter(|_| document.text.is_empty()) else { return Ok(()) };
    let place = place_of(document, 0);
    let file =
        folder.file(&document.id().unwrap_or_default()).map_err(|problem| place.bad_record(problem))?;
    let (sender, heard) = std::sync::mpsc::channel();
    let listener = Arc::new(move |notes| _ = sender.send(notes));
    let own = Options {
        wanted: Wanted::Text,
        encoding: options.encoding,
        listener: Some(listener),
        ..Options::default()
    };
    let texts = Reader::open(file, own).and_then(|reader| reader.take(2).collect::<Result<Vec<_>>>());
    let mut texts = texts.map_err(|error| match into_bad_record(error) {
        Ok((own, problem)) => own.bad_record(problem),
        Err(error) => place.bad_record(error),
    })?;
    heard.try_iter().for_each(|own| notes.append(own));
    if texts.len() > 1 {
        return Err(place.bad_record(format!(
            "{} holds several documents; give each row a file of plain text",
            file.display()
        )));
    }
    document.text = texts.pop().map(|own| own.text).unwrap_or_default();
    Ok(())
}

/// A JSON record may leave out a blank cell, so a misspelt column shows only once all were read.
#[derive(Default)]
pub(super) struct ColumnCheck {
    seen: Vec<bool>,
    /// The first record that has keys and no entities.
    sample: Option<Document>,
}

impl ColumnCheck {
    pub fn add(&mut self, document: &Document, register: &Register) {
        self.seen.resize(register.columns.len(), false);
        for (seen, (_, column)) in self.seen.iter_mut().zip(&register.columns) {
            *seen = *seen || key_named(document, column).is_some();
        }
        if self.sample.is_none()
            && document.entities.is_none()
            && held_core::document::other_keys(document).next().is_some()
        {
            self.sample = Some(document.clone());
        }
    }

    pub fn check(&self, register: &Register) -> Result<()> {
        let unseen = self.seen.iter().position(|seen| !seen);
        self.sample
            .as_ref()
            .zip(unseen)
            .map_or(Ok(()), |(sample, at)| Err(Register::lacks(sample, &register.columns[at].1)))
    }
}
