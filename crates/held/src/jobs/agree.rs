//! `held agree`

use std::collections::HashMap;
use std::path::PathBuf;

use held_core::document::entities;
use held_core::{Document, LabelTree, Notes, Place, Result};
use indexmap::IndexMap;

use super::input::tree_for;
use super::{Context, Given};
use crate::agreement::Agreement;

/// Nobody who has read them finds nothing in more than this share of the texts that others label.
const MOST_EMPTY: f64 = 0.25;

pub struct Agree {
    /// One for each annotator.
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

impl Agree {
    pub fn run(self, context: &Context) -> Result<Agreement> {
        let tree = tree_for(self.labels, &self.inputs)?;
        let tree = tree.map(|tree| context.map.apply_to_tree(&tree, &Default::default())).unwrap_or_default();
        // A text that a file has twice meets the other file's second copy.
        let mut texts: IndexMap<(String, usize), Versions> = IndexMap::new();
        for (input, path) in self.inputs.iter().enumerate() {
            let mut copies = HashMap::<String, usize>::new();
            for mut document in context.finished(path)? {
                let copy = *copies.entry(document.text.clone()).and_modify(|count| *count += 1).or_default();
                context.map.apply(&mut document);
                document
                    .entities
                    .iter_mut()
                    .flatten()
                    .for_each(|entity| entity.path = tree.path(&entity.label));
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
