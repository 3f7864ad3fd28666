//! What is made of the unlabelled text before training starts.

pub(super) mod first_labels;
mod journal;
pub(super) mod pseudo;
mod states;
mod teacher;

use std::sync::Arc;

use held_core::document::is_held_out;
use held_core::error::{counted, error};
use held_core::{Document, ErrorKind, Result};
use held_nn::Workers;

use super::data::duplicates::Reserved;
use super::options::Options;
use super::warm_start::Donor;
use crate::archive::Archive;
use crate::event::Event;
use crate::labels::Labels;
use crate::recipes::Recipe;
use crate::recipes::base::refuse;
use crate::settings::Settings;
use crate::settings::training::{EPOCHS, MIN_DOCUMENTS, WINDOW};
use crate::vectors::{self, Learner, Vectors};
use teacher::{Teacher, TeacherLabels};

/// A stream of documents.
pub(crate) type Texts<'a> = Box<dyn Iterator<Item = Result<Document>> + Send + 'a>;

pub(crate) struct Unlabelled {
    pub archive: Archive,
    pub taught: Option<TeacherLabels>,
}

impl Options<'_> {
    /// Reads the text, and has any teacher label it.
    pub(crate) fn read_unlabelled(
        &self,
        texts: Vec<Texts>,
        reserved: &Reserved,
        recipe: &Recipe,
        labels: &Labels,
        wants_vectors: bool,
        report: &mut dyn FnMut(Event),
    ) -> Result<Unlabelled> {
        let settings = &recipe.settings;
        if settings.get(EPOCHS) == 0 {
            return refuse("epochs=0 learns nothing; leave out --unlabelled, or give more epochs");
        }
        let mut left_out = 0;
        let documents = texts.into_iter().flatten().filter(|text| {
            let is_test = text.as_ref().is_ok_and(|text| is_held_out(text) || reserved.holds(text));
            left_out += usize::from(is_test);
            !is_test
        });
        let unlabelled = match self.teacher {
            Some(model) => {
                let donor = Donor { model, map: &self.map };
                let teacher = Teacher { donor, labels, options: self };
                teacher.check()?;
                report(Event::Notice("The teacher is labelling the unlabelled text.".into()));
                teacher.label(documents, recipe, wants_vectors, report)?
            }
            None => {
                report(Event::Notice("Reading the unlabelled text.".into()));
                let archive = Archive::new(
                    documents,
                    (self.reader(), &self.rules),
                    settings.get(WINDOW),
                    settings.get(MIN_DOCUMENTS),
                    self.stop,
                )?;
                Unlabelled { archive, taught: None }
            }
        };
        let archive = &unlabelled.archive;
        if archive.tokens == 0 {
            return Err(error(
                ErrorKind::Input,
                "the unlabelled documents hold no text; give some, or leave them out",
            ));
        }
        let others = if left_out > 0 {
            format!(", without {} of dev or test data", counted(left_out, "text"))
        } else {
            String::new()
        };
        report(Event::Notice(format!("It has {} tokens{others}.", archive.tokens)));
        archive.warning.iter().for_each(|warning| report(Event::Warning(warning.clone())));
        Ok(unlabelled)
    }

    /// Vectors from the unlabelled text and that of the training documents.
    pub(crate) fn learn_vectors(
        &self,
        archive: &Archive,
        train: &[Document],
        settings: &Settings,
        workers: &Workers,
        report: &mut (dyn FnMut(Event) + Send),
    ) -> Result<Option<Arc<Vectors>>> {
        let texts = train.iter().map(|document| Ok(Document::new(&document.text)));
        let min_documents = settings.get(MIN_DOCUMENTS);
        let archives = &[
            archive,
            &Archive::new(
                texts,
                (self.reader(), &Default::default()),
                settings.get(WINDOW),
                min_documents,
                self.stop,
            )?,
        ];
        let settings = &vectors::default_settings().with(MIN_DOCUMENTS, min_documents);
        let learner = Learner { archives, settings, seed: self.seed, workers, stop: self.stop };
        Ok(Vectors::learn(&learner, report)?.map(Arc::new))
    }
}
