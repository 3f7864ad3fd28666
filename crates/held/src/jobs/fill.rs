//! A row for each document, and filling in a register (`held tag --rows documents`).

use std::path::PathBuf;
use std::sync::Arc;

use held_core::coverage::Coverage;
use held_core::document::{key_named, set_key};
use held_core::error::quoted;
use held_core::register::{NOBODY, Register, find};
use held_core::rows::{names_by_label, set_review, summarise};
use held_core::{Document, Entity, Notes, Place, Result};
use held_formats::read::Wanted;
use held_formats::write::Purpose;

use super::{Context, Destination, Given, Tagging};
use crate::calibration::Calibration;
use crate::pipeline::{Belief, Review};
use crate::{Model, check_stop};

/// Documents that are tagged between two looks at the flag that stops it.
const BATCH: usize = 1000;

/// That job for callers who want the rows back.
pub struct Fill {
    pub model: Arc<Model>,
    pub register: Given<Vec<Document>>,
    pub output: Option<PathBuf>,
}

impl Fill {
    pub fn run(self, context: &Context) -> Result<Vec<Document>> {
        let create = |path| {
            Destination { path, format: None }.create(self.register.path(), Purpose::Documents, context)
        };
        let writer = self.output.map(create).transpose()?;
        let mut rows =
            self.register.or_read(|path| context.stream(&[path.to_owned()], Wanted::Text).collect())?;
        let tagging = Tagging::new(&self.model, false, context);
        let mut tagger = self.model.tagger(context.threads)?;
        let mut notes = Notes::default();
        for batch in rows.chunks_mut(BATCH) {
            check_stop(Some(&context.stop), "tagging was stopped")?;
            tagging.summarise(&mut tagger, batch, &mut notes)?;
        }
        context.note_unread_texts(&mut notes);
        context.warn_of(&notes);
        if let Some(mut writer) = writer {
            rows.iter().try_for_each(|row| writer.write(row))?;
            context.finish(writer)?;
        }
        Ok(rows)
    }
}

/// The columns that a document's names go into.
pub(super) enum Columns<'a> {
    /// A new one for each of these labels.
    New(Vec<String>),
    Of(&'a Register),
}

impl Columns<'_> {
    /// A dash in the column of a label that the model lacks would say that there is nobody.
    pub fn check(&self, known: &[String]) -> Result<()> {
        let Self::Of(register) = self else { return Ok(()) };
        match register.columns.iter().find(|(label, _)| !known.contains(label)) {
            Some((label, _)) => Err(Place::file("--names").error(format!(
                "the model has no label {}; write LABEL=COLUMN with one of these: {}",
                quoted(label),
                known.join(", ")
            ))),
            None => Ok(()),
        }
    }

    /// Makes a row of a document in which a model has `found` this.
    pub fn fill(
        &self,
        document: &mut Document,
        found: (Vec<Entity>, Vec<Belief>),
        calibration: &Calibration,
    ) -> Result<()> {
        let (entities, beliefs) = found;
        let review = match self {
            Self::New(labels) => {
                let (review, _) = Review::of_found(&entities, &beliefs, &Coverage::default(), calibration);
                document.entities = Some(entities);
                summarise(document, labels);
                review
            }
            Self::Of(register) => {
                document.entities = None;
                match register.typed(document)? {
                    Some(typed) => Review::of_typed(
                        &typed,
                        &find(&document.text, &typed),
                        &beliefs,
                        &register.coverage(),
                    ),
                    // A dash would count as typed once the text is there.
                    None if document.text.trim().is_empty() => Review::of_no_text(),
                    None => {
                        let (review, _) =
                            Review::of_found(&entities, &beliefs, &register.coverage(), calibration);
                        write_names(document, entities, register);
                        review
                    }
                }
            }
        };
        set_review(document, (review.score * 1e4).round() / 1e4, &review.check());
        Ok(())
    }
}

/// Each name goes into the first column of its label, or else of the nearest label above that.
fn write_names(document: &mut Document, mut entities: Vec<Entity>, register: &Register) {
    entities.retain_mut(|entity| {
        let column =
            entity.path.iter().rev().find(|&label| register.columns.iter().any(|(own, _)| own == label));
        column.map(|label| entity.label.clone_from(label)).is_some()
    });
    let mut cells = names_by_label(&entities, &[]);
    for (label, column) in &register.columns {
        let key = key_named(document, column).unwrap_or(column).to_owned();
        set_key(document, &key, cells.swap_remove(label).as_deref().unwrap_or(NOBODY));
        document.suggested.push(key);
    }
}
