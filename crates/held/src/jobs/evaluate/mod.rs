//! `held eval`

mod compare;
mod folds;
mod slips;
mod survey;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use held_core::error::counted;
use held_core::score::{Candidate, Examiner, Report, Scorer, for_each_pair};
use held_core::{Document, LabelTree, Result};
use held_formats::output::{Output, Product};
use held_formats::scores_page;

use super::input::first_project;
use super::{Context, Given, join};
use crate::{Model, Tagger, check_stop};
pub use compare::{Compare, Comparisons};
pub use folds::{CrossValidate, CrossValidation};
pub use slips::{FindSlips, Slip, slips_in};
use survey::{Documents, Survey};

/// Documents that are tagged between two looks at the flag that stops it.
const BATCH: usize = 1000;
const STOPPED: &str = "scoring was stopped";

/// What is scored.
pub enum System {
    /// Its entities for the gold texts.
    Model(Given<Arc<Model>>),
    /// The gold texts with other entities.
    Predictions(Given<Vec<Document>>),
}

pub struct Evaluate {
    pub gold: Given<Vec<Document>>,
    pub system: System,
    /// Their spans are added to the model's.
    pub with: Vec<Given<Arc<Model>>>,
    pub labels: Option<Given<LabelTree>>,
    pub html: Option<PathBuf>,
}

impl Evaluate {
    pub fn run(self, context: &Context) -> Result<Report> {
        let stop = &context.stop;
        let (system, kind) = match &self.system {
            System::Model(model) => (model.path(), "the model"),
            System::Predictions(documents) => (documents.path(), "the predictions"),
        };
        let name =
            |path: Option<&PathBuf>, kind: &str| path.map_or(kind.into(), |path| path.display().to_string());
        let title = format!("{} on {}", name(system, kind), name(self.gold.path(), "the gold documents"));
        let inputs = [system, self.gold.path(), self.labels.as_ref().and_then(Given::path)]
            .into_iter()
            .flatten()
            .chain(self.with.iter().filter_map(Given::path));
        let page =
            self.html.map(|path| context.target(&path, Product::Page, inputs).open_named()).transpose()?;

        let project = first_project(self.gold.path()).map(Given::Path);
        let is_project = project.is_some();
        let given_tree = self.labels.or(project).map(Given::tree).transpose()?;
        let mut gold = self.gold.completed(context)?;
        let survey = Survey::of(&mut gold, context)?;
        let test_set = test_set(&survey, is_project, context)?;
        let gold = keep(gold.stream(context), test_set);
        let mut in_use = survey.labels.clone();
        let start = |tree: &LabelTree, in_use: &BTreeSet<String>| {
            let tree = context.renamed(given_tree.as_ref().unwrap_or(tree), in_use);
            let scorer = Scorer::new(tree, context.map.clone());
            match page {
                None => Scoring::Figures(scorer.into()),
                Some(page) => Scoring::Page(Examiner::new(scorer).into(), page.into()),
            }
        };

        let scoring = match self.system {
            System::Model(model) => {
                let model = model.model(context)?;
                let others = Given::models(self.with, context)?;
                let model = join(&model, others.iter().map(Arc::as_ref), context);
                in_use.extend(model.info().labels.into_keys().chain(model.foreign_labels()));
                let mut scoring = start(&model.joined_tree(), &in_use);
                scoring.add_tagged(gold, &mut model.tagger(context.threads)?, stop)?;
                scoring
            }
            System::Predictions(predicted) => {
                // They may be a register too, but say nothing of what the gold data is annotated for.
                let mut predicted = predicted.completed(context)?;
                let mut own_test_set = None;
                // Otherwise they are read only once, and may come through a pipe.
                if test_set.is_some() || !context.map.is_empty() {
                    let own = Survey::of(&mut predicted, context)?;
                    // Predictions of another count are for the test set alone, or else are refused later.
                    own_test_set = test_set.filter(|all| all.len() == own.is_test.len());
                    in_use.extend(own.labels);
                }
                let mut scoring = start(&LabelTree::default(), &in_use);
                let predicted = keep(predicted.stream(context), own_test_set);
                let warning = for_each_pair(gold, predicted, |gold, predicted| {
                    check_stop(Some(stop), STOPPED)?;
                    scoring.add(gold, predicted, None)
                })?;
                warning.inspect(|warning| context.warn(warning));
                scoring
            }
        };
        let report = scoring.finish(&title)?;
        report.warnings.iter().for_each(|warning| context.warn(warning));
        Ok(report)
    }
}

enum Scoring {
    Figures(Box<Scorer>),
    Page(Box<Examiner>, Box<Output>),
}

impl Scoring {
    fn add(
        &mut self,
        mut gold: Document,
        mut predicted: Document,
        candidates: Option<Vec<Candidate>>,
    ) -> Result<()> {
        match self {
            Self::Figures(scorer) => scorer.add(&mut gold, &mut predicted),
            Self::Page(examiner, _) => examiner.add(gold, predicted, candidates),
        }
    }

    fn add_tagged(&mut self, mut gold: Documents, tagger: &mut Tagger, stop: &AtomicBool) -> Result<()> {
        loop {
            check_stop(Some(stop), STOPPED)?;
            let batch: Vec<Document> = gold.by_ref().take(BATCH).collect::<Result<_>>()?;
            if batch.is_empty() {
                return Ok(());
            }
            let mut tagged = batch.clone();
            let mut candidates = match self {
                Self::Figures(_) => tagger.tag(&mut tagged).map(|()| Vec::new())?.into_iter(),
                Self::Page(..) => tagger.tag_with_candidates(&mut tagged)?.into_iter(),
            };
            for (gold, predicted) in batch.into_iter().zip(tagged) {
                self.add(gold, predicted, candidates.next())?;
            }
        }
    }

    fn finish(self, title: &str) -> Result<Report> {
        match self {
            Self::Figures(scorer) => scorer.finish(),
            Self::Page(examiner, mut page) => {
                let details = examiner.finish()?;
                page.write(scores_page::render(&details, title).as_bytes())?;
                page.finish().map(|()| details.report)
            }
        }
    }
}

/// Where some gold documents are marked as a test set, the others were there to be trained on.
fn test_set<'a>(gold: &'a Survey, is_project: bool, context: &Context) -> Result<Option<&'a [bool]>> {
    let Some(marked) = &gold.first_held_out else {
        if is_project {
            context.warn("no test document of this project is done, so this scores documents that `held train` learns from");
        }
        return Ok(None);
    };
    let count = gold.is_test.iter().filter(|&&is_test| is_test).count();
    if count == 0 {
        return Err(marked
            .at(0)
            .error("no document of the test set is done yet; finish some more in `held annotate`"));
    }
    if count < gold.is_test.len() {
        context.warn(format!(
            "scoring only the {} marked `held_out` and annotated, of {}",
            counted(count, "document"),
            gold.is_test.len()
        ));
    }
    Ok(Some(&gold.is_test))
}

/// Those that are `wanted`, or else all.
fn keep<'a>(documents: Documents<'a>, wanted: Option<&'a [bool]>) -> Documents<'a> {
    let Some(mut wanted) = wanted.map(<[bool]>::iter) else { return documents };
    Box::new(documents.filter(move |document| wanted.next() == Some(&true) || document.is_err()))
}
