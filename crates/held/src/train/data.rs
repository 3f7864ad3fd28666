//! Checks the user's documents, and divides them into training and dev data.

use std::borrow::Cow;
use std::collections::BTreeSet;

use held_corpus::document::{is_held_out, place_of};
use held_corpus::error::{error, quoted};
use held_corpus::holdout::hold_out;
use held_corpus::nesting::arrange;
use held_corpus::score::entities;
use held_corpus::tokenise::{is_gap, note_unreachable, tokenise};
use held_corpus::tree::families;
use held_corpus::{Document, Entity, Error, ErrorKind, LabelTree, Notes, Place, Result};

use super::teacher::Marks;
use crate::archive::Archive;
use crate::labels::MOST_LABELS;

pub(super) struct Data {
    pub train: Vec<Document>,
    /// Empty if none was given and none could be spared.
    pub dev: Vec<Document>,
    /// The unlabelled text.
    pub archive: Option<Archive>,
    /// What a teacher found in it.
    pub marks: Option<Marks>,
}

impl Data {
    /// Without `dev`, a share `holdout` of the training documents is set aside. `inherited` stands for the
    /// labels that the model knows already.
    pub fn new(
        train: &[Document],
        dev: Option<&[Document]>,
        (tree, inherited): (&LabelTree, &[Entity]),
        holdout: f64,
        notes: &mut Notes,
    ) -> Result<Self> {
        let train = annotated(&without_held_out(train, notes), "training", tree, notes)?;
        let labels: BTreeSet<&str> =
            train.iter().flat_map(entities).map(|entity| entity.label.as_str()).collect();
        if labels.len() > MOST_LABELS {
            let problem = format!(
                "there are {} labels, over the limit of {MOST_LABELS}; merge some with --map",
                labels.len()
            );
            return Err(refuse(&train, problem));
        }
        let used: BTreeSet<&String> =
            train.iter().flat_map(entities).chain(inherited).flat_map(|entity| &entity.path).collect();
        let listed: BTreeSet<&String> = families(tree).values().flatten().collect();
        for label in listed.difference(&used) {
            let kind = "labels of the tree with no training example, never predicted";
            notes.add(kind, Place::file("label tree"), quoted(label));
        }
        let (train, dev) = match dev {
            Some(dev) => {
                let dev = annotated(dev, "dev", tree, notes)?;
                note_unseen_labels(&dev, &used, notes);
                (train, dev)
            }
            // The split is the same for every seed, so that their dev scores can be compared.
            None => hold_out(train, holdout, 0),
        };
        dev.iter().for_each(|document| note_unreachable(document, &tokenise(&document.text), notes));
        Ok(Self { train, dev, archive: None, marks: None })
    }
}

fn without_held_out<'a>(documents: &'a [Document], notes: &mut Notes) -> Cow<'a, [Document]> {
    if !documents.iter().any(is_held_out) {
        return documents.into();
    }
    for document in documents.iter().filter(|document| is_held_out(document)) {
        let kind = "documents marked `held_out`, kept for `held eval` and not trained on";
        notes.add_briefly(kind, place_of(document, 0), quoted(&document.text));
    }
    documents.iter().filter(|document| !is_held_out(document)).cloned().collect()
}

/// The documents that are annotated, arranged. At least one has an entity.
fn annotated(
    documents: &[Document],
    role: &str,
    tree: &LabelTree,
    notes: &mut Notes,
) -> Result<Vec<Document>> {
    let documents = arrange(documents, tree, notes)?;
    if documents.iter().flat_map(entities).all(|entity| entity.text.chars().all(is_gap)) {
        let cause = match documents.iter().any(|document| document.entities.is_some()) {
            true => "no entities; mark some",
            false => {
                "no entities, as no document is annotated; give JSON Lines with an `entities` list, or columns"
            }
        };
        return Err(refuse(&documents, format!("the {role} data has {cause}")));
    }
    let (annotated, others): (Vec<_>, Vec<_>) =
        documents.into_iter().partition(|document| document.entities.is_some());
    for document in &others {
        notes.add(
            "documents with no `entities` key, left out",
            place_of(document, 0),
            quoted(&document.text),
        );
    }
    Ok(annotated)
}

fn note_unseen_labels(dev: &[Document], used: &BTreeSet<&String>, notes: &mut Notes) {
    let mut reported = BTreeSet::new();
    for document in dev {
        for entity in entities(document).iter().filter(|entity| !used.contains(&entity.label)) {
            if reported.insert(&entity.label) {
                let kind = "dev labels with no training example, never predicted";
                notes.add(kind, place_of(document, entity.start), quoted(&entity.label));
            }
        }
    }
}

/// An error about all of `documents`, named after their first file.
fn refuse(documents: &[Document], problem: String) -> Error {
    match documents.first() {
        Some(first) => place_of(first, 0).at(0).error(problem),
        None => error(ErrorKind::Input, problem),
    }
}
