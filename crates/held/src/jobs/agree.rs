//! `held agree`

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use held_core::document::entities;
use held_core::error::counted;
use held_core::relabel::LabelMap;
use held_core::{Document, LabelTree, Notes, Place, Result};
use held_formats::project::{Project, is_project};
use indexmap::IndexMap;

use super::input::tree_for;
use super::{Context, Given};
use crate::agreement::Agreement;

/// Nobody who has read them finds nothing in more than this share of the texts that others label.
const MOST_EMPTY: f64 = 0.25;

pub struct Agree {
    /// One for each annotator, or a team's project.
    pub inputs: Vec<PathBuf>,
    pub labels: Option<Given<LabelTree>>,
}

/// One text's versions, each with the number of its input.
type Versions = Vec<(usize, Document)>;

/// doccano gives each member's file every text, whether they have seen it or not.
fn drop_unseen(texts: &mut [Versions], inputs: usize, notes: &mut Notes) {
    let is_empty = |document: &Document| entities(document).is_empty();
    let has_unseen = |input: usize| {
        let labelled =
            texts.iter().filter(|all| all.iter().any(|(own, other)| *own != input && !is_empty(other)));
        let own = Vec::from_iter(labelled.flatten().filter(|(own, _)| *own == input));
        let empty = own.iter().filter(|(_, document)| is_empty(document)).count();
        empty > 1 && empty as f64 > MOST_EMPTY * own.len() as f64
    };
    let has_unseen = Vec::from_iter((0..inputs).map(has_unseen));
    for versions in texts {
        for (_, unseen) in
            versions.extract_if(.., |(input, document)| has_unseen[*input] && is_empty(document))
        {
            notes.add_document(
                "documents with no entity in a file that has many such, taken as not annotated",
                &unseen,
            );
        }
    }
}

/// That of the documents which two people have finished, as they were before settling.
pub fn agreement_in(project: &Project, map: &LabelMap, tree: Option<LabelTree>) -> Result<Agreement> {
    let labels = project.labels()?;
    let tree = map.apply_to_tree(tree.as_ref().unwrap_or(&labels.tree), &Default::default());
    let texts = project.finished_by(2)?.map(|found| {
        let (record, versions) = found?;
        versions.iter().map(|one| Ok(placed(one.to_document(&record, &labels)?, map, &tree))).collect()
    });
    Ok(Agreement::of(&texts.collect::<Result<Vec<_>>>()?))
}

fn placed(mut document: Document, map: &LabelMap, tree: &LabelTree) -> Document {
    map.apply(&mut document);
    document.entities.iter_mut().flatten().for_each(|entity| entity.path = tree.path(&entity.label));
    document
}

fn of_team(path: &Path, tree: Option<LabelTree>, context: &Context) -> Result<Agreement> {
    if !is_project(path) {
        return Err(Place::of_path(path)
            .error("this is no project; give a team's project, or a file for each annotator"));
    }
    let project = Project::open(path)?;
    let agreement = agreement_in(&project, &context.map, tree)?;
    if agreement.documents == 0 {
        return Err(Place::of_path(path).error(
            "no document is finished by two people yet; share some with `held annotate --overlap 0.2`",
        ));
    } else if let disputed @ 1.. = project.counts()?.disputed {
        context.notice(format!("Still in dispute: {}.", counted(disputed, "document")));
    }
    Ok(agreement)
}

impl Agree {
    pub fn run(self, context: &Context) -> Result<Agreement> {
        if let [path] = &self.inputs[..] {
            return of_team(path, self.labels.map(Given::tree).transpose()?, context);
        }
        let tree = tree_for(self.labels, &self.inputs)?;
        let tree = tree.map(|tree| context.map.apply_to_tree(&tree, &Default::default())).unwrap_or_default();
        // A text that a file has twice meets the other file's second copy.
        let mut texts: IndexMap<(String, usize), Versions> = IndexMap::new();
        for (input, path) in self.inputs.iter().enumerate() {
            let mut copies = HashMap::<String, usize>::new();
            for document in context.finished(path)? {
                let document = placed(document, &context.map, &tree);
                let copy = *copies.entry(document.text.clone()).and_modify(|count| *count += 1).or_default();
                let versions = texts.entry((document.text.clone(), copy)).or_default();
                versions.extend(document.entities.is_some().then_some((input, document)));
            }
        }
        let (mut texts, mut notes) = (Vec::from_iter(texts.into_values()), Notes::default());
        drop_unseen(&mut texts, self.inputs.len(), &mut notes);
        for (_, document) in texts.extract_if(.., |versions| versions.len() < 2).flatten() {
            notes.add_document("documents that only one input has annotated, left out", &document);
        }
        context.warn_of(&notes);
        if texts.is_empty() {
            return Err(Place::file("the inputs")
                .error("no text is annotated in two of them; give a file for each annotator, with the very same texts"));
        }
        let documents = |versions: Versions| versions.into_iter().map(|(_, document)| document).collect();
        Ok(Agreement::of(&Vec::from_iter(texts.into_iter().map(documents))))
    }
}
