//! From the arguments of `held eval` to a report.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use held::{Document, ErrorKind, LabelTree, Model, Report, Result};
use held_corpus::document::{is_held_out, place_of};
use held_corpus::error::{counted, error};
use held_corpus::output::Output;
use held_corpus::score::examine;

use super::Given;
use crate::input::{InputOptions, first_project, labels_in, protect};
use crate::scores_page;
use crate::terminal::Terminal;

/// Documents that are tagged between two looks at the flag that stops it.
const BATCH: usize = 1000;

/// What is scored.
pub enum System {
    /// Its entities for the gold texts.
    Model(Given<Arc<Model>>),
    /// The gold texts with other entities.
    Predictions(Given<Vec<Document>>),
}

/// Each field is the option of that name.
#[allow(missing_docs)]
pub struct Evaluation {
    pub gold: Given<Vec<Document>>,
    pub system: System,
    pub labels: Option<Given<LabelTree>>,
    pub html: Option<PathBuf>,
    pub threads: usize,
    pub input: InputOptions,
}

impl Evaluation {
    /// Scores, unless `stop` is set first.
    pub fn run(self, terminal: &Terminal, stop: &AtomicBool) -> Result<Report> {
        let (system, kind) = match &self.system {
            System::Model(model) => (model.path(), "the model"),
            System::Predictions(documents) => (documents.path(), "the predictions"),
        };
        let name =
            |path: Option<&PathBuf>, kind: &str| path.map_or(kind.into(), |path| path.display().to_string());
        let title = format!("{} on {}", name(system, kind), name(self.gold.path(), "the gold documents"));
        let inputs =
            [system, self.gold.path(), self.labels.as_ref().and_then(Given::path)].into_iter().flatten();
        let page =
            self.html.map(|path| protect(inputs, &path).and_then(|()| Output::named(&path))).transpose()?;

        let project = first_project(self.gold.path()).map(Given::Path);
        let is_project = project.is_some();
        let given_tree = self.labels.or(project).map(Given::tree).transpose()?;
        let mut gold = self.gold.labelled(&self.input, terminal)?;
        let (mut predicted, model) = match self.system {
            System::Model(model) => (gold.clone(), Some(model.model(terminal)?)),
            System::Predictions(documents) => (documents.labelled(&self.input, terminal)?, None),
        };
        if is_project && !gold.iter().any(is_held_out) {
            terminal.warn("no test document of this project is done, so this scores documents that `held train` learns from");
        }
        keep_test_set(&mut gold, &mut predicted, terminal)?;
        let mut in_use = labels_in(gold.iter().chain(&predicted));
        if let Some(model) = &model {
            let mut tagger = model.tagger(self.threads)?;
            for batch in predicted.chunks_mut(BATCH) {
                if stop.load(Ordering::Relaxed) {
                    return Err(error(ErrorKind::Interrupted, "scoring was stopped"));
                }
                tagger.tag(batch)?;
            }
            in_use.extend(model.info().labels.into_keys());
        }
        let tree = given_tree.or(model.map(|model| model.labels().clone())).unwrap_or_default();
        let (map, tree) = self.input.renaming(&tree, &in_use, terminal)?;
        gold.iter_mut().chain(&mut predicted).for_each(|document| map.apply(document));

        let report = match page {
            None => held::evaluate(&gold, &predicted, &tree)?,
            Some(mut page) => {
                let details = examine(&gold, &predicted, &tree)?;
                page.write(scores_page::render(&details, &title).as_bytes())?;
                page.finish().map(|()| details.report)?
            }
        };
        report.warnings.iter().for_each(|warning| terminal.warn(warning));
        Ok(report)
    }
}

/// Where some gold documents are marked as a test set, the others were there to be trained on.
fn keep_test_set(gold: &mut Vec<Document>, predicted: &mut Vec<Document>, terminal: &Terminal) -> Result<()> {
    let Some(marked) = gold.iter().find(|document| is_held_out(document)) else { return Ok(()) };
    let kept: Vec<bool> =
        gold.iter().map(|document| is_held_out(document) && document.entities.is_some()).collect();
    let count = kept.iter().filter(|&&is_kept| is_kept).count();
    if count == 0 {
        let problem = "no document of the test set is done yet; finish some more in `held annotate`";
        return Err(place_of(marked, 0).at(0).error(problem));
    }
    if count < gold.len() {
        terminal.warn(format!(
            "scoring only the {} marked `held_out` and annotated, of {}",
            counted(count, "document"),
            gold.len()
        ));
    }
    // Predictions of another count are for the test set alone, or else are refused later.
    for documents in [predicted, gold].into_iter().filter(|documents| documents.len() == kept.len()) {
        let mut kept = kept.iter();
        documents.retain(|_| kept.next() == Some(&true));
    }
    Ok(())
}
