//! `held eval --folds`

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use held_core::document::{entities, place_of, set_held_out};
use held_core::error::counted;
use held_core::relabel::LabelMap;
use held_core::score::{self, Report, Score, Scorer};
use held_core::split::Division;
use held_core::{Document, LabelTree, Notes, Place, Result};
use serde::Serialize;

use crate::Event;
use crate::jobs::input::tree_for;
use crate::jobs::{Context, Given, Method, Train};

pub struct CrossValidate {
    pub gold: Given<Vec<Document>>,
    pub folds: usize,
    /// With an order, the documents make one part more, and each fold learns only from the parts before its own.
    pub division: Division,
    pub labels: Option<Given<LabelTree>>,
    pub unlabelled: Vec<PathBuf>,
    pub method: Method,
}

/// It serialises as `held eval --json` prints it.
#[derive(Serialize)]
pub struct CrossValidation {
    /// This is over the test documents of all folds.
    #[serde(flatten)]
    pub report: Report,
    pub folds: Vec<Fold>,
}

#[derive(Serialize)]
pub struct Fold {
    pub trained_on: usize,
    pub documents: usize,
    pub micro: Score,
    pub rows: Score,
}

impl CrossValidate {
    pub fn run(self, context: &Context) -> Result<CrossValidation> {
        let tree = tree_for(self.labels, self.gold.path())?;
        let mut documents = self.gold.completed(context)?.or_read(|path| context.finished(path))?;
        let place = documents.first().map_or(Place::file("the gold data"), |first| place_of(first, 0).at(0));
        let mut notes = Notes::default();
        for document in documents.extract_if(.., |document| document.entities.is_none()) {
            notes.add_document("gold documents that are not annotated, left out", &document);
        }
        context.warn_of(&notes);
        // These models are thrown away, so a project's test set is as good as any other part.
        documents.iter_mut().for_each(|document| set_held_out(document, false));
        let first = usize::from(self.division.order_by.is_some());
        let count = self.folds.clamp(1, documents.len() + 1) + first;
        let parts = self.division.parts(&documents, &vec![1.0; count])?;
        if self.folds < 2 || (0..count).any(|part| !parts.contains(&part)) {
            let all = counted(documents.len(), "annotated document");
            return Err(place.error(format!(
                "{all} cannot be divided into {} folds; give --folds from 2 to the number of cases",
                self.folds
            )));
        }

        let mut method = self.method;
        method.dev = method
            .dev
            .map(|dev| dev.completed(context)?.or_read(|path| context.finished(path)).map(Given::Value))
            .transpose()?;
        let training = for_training(context);
        let mut overall: Option<Scorer> = None;
        let mut folds = Vec::new();
        for part in first..count {
            let those = |test: &dyn Fn(usize) -> bool| {
                Vec::from_iter(
                    documents
                        .iter()
                        .zip(&parts)
                        .filter(|(_, own)| test(**own))
                        .map(|(document, _)| document.clone()),
                )
            };
            let mut test = those(&|own| own == part);
            let mut train = those(&|own| own < part || (own > part && first == 0));
            let trained_on = train.len();
            context.notice(format!(
                "Fold {} of {}: {trained_on} documents to learn from, and {} to test on.",
                folds.len() + 1,
                self.folds,
                test.len()
            ));
            // The unlabelled text may hold the test documents too.
            for mut document in test.iter().filter(|_| !self.unlabelled.is_empty()).cloned() {
                set_held_out(&mut document, true);
                train.push(document);
            }
            let job = Train {
                train: vec![Given::Value(train)],
                output: None,
                labels: tree.clone().map(Given::Value),
                unlabelled: self.unlabelled.iter().cloned().map(Given::Path).collect(),
                method: method.clone(),
                resume: false,
            };
            let model = job.run_on_parts(false, &training)?;
            test.iter_mut().for_each(|document| context.map.apply(document));
            let mut tagged = test.clone();
            model.tagger(context.threads)?.tag(&mut tagged)?;
            let overall =
                overall.get_or_insert_with(|| Scorer::new(model.labels().clone(), LabelMap::default()));
            test.iter_mut()
                .zip(&mut tagged)
                .try_for_each(|(gold, predicted)| overall.add(gold, predicted))?;
            let pairs =
                || test.iter().zip(&tagged).map(|(gold, predicted)| (entities(gold), entities(predicted)));
            folds.push(Fold {
                trained_on,
                documents: test.len(),
                micro: score::micro(pairs()),
                rows: score::rows(pairs()),
            });
        }
        let report = overall.expect("there are folds").finish()?;
        report.warnings.iter().for_each(|warning| training.warn(warning));
        Ok(CrossValidation { report, folds })
    }
}

/// For documents that have their labels already. Each kind of warning comes once, and not for every fold.
pub(super) fn for_training(context: &Context) -> Context {
    let (listener, heard) = (context.listener.clone(), Mutex::new(HashSet::new()));
    let is_new = move |warning: &str| {
        let kind = warning.split_once(':').map_or(warning, |(kind, _)| kind);
        heard.lock().unwrap_or_else(PoisonError::into_inner).insert(kind.to_owned())
    };
    let mut training = context.clone();
    training.reading.register = None;
    training.listener = Arc::new(move |event| {
        if !matches!(&event, Event::Warning(warning) if !is_new(warning)) {
            listener(event);
        }
    });
    training
}
