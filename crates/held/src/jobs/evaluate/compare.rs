//! `held eval` with several models.

use std::sync::Arc;

use held_core::score::{Comparer, Comparison, Report, Scorer};
use held_core::{Document, LabelTree, Result};
use serde::Serialize;

use super::survey::Survey;
use super::{BATCH, STOPPED, keep, test_set};
use crate::jobs::input::first_project;
use crate::jobs::{Context, Given, join};
use crate::{Model, Tagger, check_stop};

pub struct Compare {
    pub gold: Given<Vec<Document>>,
    /// Each later one is compared with the first.
    pub models: Vec<Given<Arc<Model>>>,
    /// Their spans are added to each model's.
    pub with: Vec<Given<Arc<Model>>>,
    pub labels: Option<Given<LabelTree>>,
}

/// It serialises as `held eval --json` prints it.
#[derive(Serialize)]
pub struct Comparisons {
    pub models: Vec<Named<Report>>,
    /// There is one for each model after the first.
    pub comparisons: Vec<Named<Comparison>>,
}

#[derive(Serialize)]
pub struct Named<T> {
    pub model: String,
    #[serde(flatten)]
    pub figures: T,
}

impl Compare {
    pub fn run(self, context: &Context) -> Result<Comparisons> {
        let project = first_project(self.gold.path()).map(Given::Path);
        let is_project = project.is_some();
        let given_tree = self.labels.or(project).map(Given::tree).transpose()?;
        let mut gold = self.gold.completed(context)?;
        let survey = Survey::of(&mut gold, context)?;
        let mut gold = keep(gold.stream(context), test_set(&survey, is_project, context)?);

        let name = |(model, number): (&Given<_>, usize)| {
            model.path().map_or(format!("model {number}"), |path| path.display().to_string())
        };
        let names = Vec::from_iter(self.models.iter().zip(1..).map(name));
        let others = Given::models(self.with, context)?;
        let models = Vec::from_iter(
            Given::models(self.models, context)?
                .iter()
                .map(|model| join(model, others.iter().map(Arc::as_ref), context)),
        );
        let mut in_use = survey.labels.clone();
        in_use.extend(
            models.iter().flat_map(|model| model.info().labels.into_keys().chain(model.foreign_labels())),
        );
        let start = |model: &Model| {
            let tree = context.renamed(given_tree.as_ref().unwrap_or(&model.joined_tree()), &in_use);
            Ok((model.tagger(context.threads)?, Scorer::new(tree, context.map.clone())))
        };
        let mut systems: Vec<(Tagger, Scorer)> = models.iter().map(start).collect::<Result<_>>()?;
        let mut comparers = Vec::from_iter(models.iter().skip(1).map(|_| Comparer::default()));
        loop {
            check_stop(Some(&context.stop), STOPPED)?;
            let batch: Vec<Document> = gold.by_ref().take(BATCH).collect::<Result<_>>()?;
            if batch.is_empty() {
                break;
            }
            let scored: Vec<_> = systems
                .iter_mut()
                .map(|(tagger, scorer)| score(&batch, tagger, scorer))
                .collect::<Result<_>>()?;
            for (comparer, later) in comparers.iter_mut().zip(scored.iter().skip(1)) {
                scored[0].iter().zip(later).for_each(|(first, later)| comparer.add([first, later]));
            }
        }

        let reports: Vec<Report> =
            systems.into_iter().map(|(_, scorer)| scorer.finish()).collect::<Result<_>>()?;
        reports.iter().take(1).flat_map(|report| &report.warnings).for_each(|warning| context.warn(warning));
        let compare = |(comparer, at): (Comparer, usize)| Named {
            model: names[at].clone(),
            figures: comparer.finish([&reports[0], &reports[at]]),
        };
        let comparisons = comparers.into_iter().zip(1..).map(compare).collect();
        let models =
            names.into_iter().zip(reports).map(|(model, figures)| Named { model, figures }).collect();
        Ok(Comparisons { models, comparisons })
    }
}

/// Each gold document with its prediction, as they were scored.
fn score(gold: &[Document], tagger: &mut Tagger, scorer: &mut Scorer) -> Result<Vec<[Document; 2]>> {
    let mut tagged = gold.to_vec();
    tagger.tag(&mut tagged)?;
    let add = |(mut gold, mut predicted)| scorer.add(&mut gold, &mut predicted).map(|()| [gold, predicted]);
    gold.iter().cloned().zip(tagged).map(add).collect()
}
