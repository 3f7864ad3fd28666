//! Checks the user's documents, and divides them into training and dev data.

pub(super) mod augment;
pub(super) mod batches;
pub(super) mod duplicates;
pub(super) mod examples;
mod mentions;
mod typing;
pub(super) mod vocabulary;

use std::collections::BTreeSet;

use held_core::coverage::{self, Coverage, UNUSED_COVERAGE};
use held_core::document::{entities, number, place_of};
use held_core::error::{counted, error, quoted};
use held_core::holdout::hold_out;
use held_core::nesting::{arrange, nest};
use held_core::sameness::fingerprint;
use held_core::tokenise::{is_gap, note_unreachable, tokenise};
use held_core::tree::families;
use held_core::{Document, Entity, Error, ErrorKind, LabelTree, Notes, Place, Result};

use crate::labels::MOST_LABELS;
use crate::settings::Settings;
use crate::settings::training::{EPOCHS, HOLDOUT, MIN_DOCUMENTS};
use duplicates::{Reserved, note_nearly_empty_files, settle_copies};

pub(crate) struct Data {
    pub train: Vec<Document>,
    /// This is empty if none was given and none could be spared.
    pub dev: Vec<Document>,
    pub reserved: Reserved,
}

impl Data {
    /// Without `dev`, a share `holdout` of the training documents is set aside. `inherited` stands for the
    /// labels that the model knows already.
    pub fn new(
        train: &[Document],
        dev: Option<&[Document]>,
        tree: &LabelTree,
        inherited: &[Entity],
        settings: &Settings,
        notes: &mut Notes,
    ) -> Result<Self> {
        let mut reserved = Reserved::default();
        reserved.add(dev.into_iter().flatten());
        let mut kept = train.to_vec();
        kept.iter_mut().enumerate().for_each(|(index, document)| number(document, index));
        reserved.remove_from(&mut kept, notes);
        if kept.is_empty() && !train.is_empty() {
            let problem = "every training text is also dev or test data, which would flatter the score; leave out --dev, \
                           or give other documents";
            return Err(refuse(train, problem.into()));
        }
        let mut train = annotated(&kept, "training", tree, notes)?;
        settle_copies(&mut train, notes);
        note_nearly_empty_files(&train, notes);
        let labels: BTreeSet<&str> =
            train.iter().flat_map(entities).map(|entity| entity.label.as_str()).collect();
        if labels.len() > MOST_LABELS {
            let problem = format!(
                "there are {} labels, over the limit of {MOST_LABELS}; merge some with --map",
                labels.len()
            );
            return Err(refuse(&train, problem));
        }
        cover_marked_labels(&mut train, notes);
        let used: BTreeSet<&String> =
            train.iter().flat_map(entities).chain(inherited).flat_map(|entity| &entity.path).collect();
        let listed: BTreeSet<&String> = families(tree).values().flatten().collect();
        note_unused_coverage(&train, |label| used.contains(label) || listed.contains(label), notes);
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
            None => hold_out(train, settings.get(HOLDOUT), 0),
        };
        dev.iter().for_each(|document| note_unreachable(document, &tokenise(&document.text), notes));
        reserved.add(&dev);
        check_count(&train, settings)?;
        Ok(Self { train, dev, reserved })
    }

    /// What is scored.
    pub fn dev_or_train(&self) -> &[Document] {
        if self.dev.is_empty() { &self.train } else { &self.dev }
    }
}

/// Adds what a model has `found` wherever nothing is marked. Returns how many were added.
pub(super) fn add_where_free(gold: &mut Vec<Entity>, found: impl Iterator<Item = Entity>) -> usize {
    let before = gold.len();
    let mut is_taken = vec![false; gold.iter().map(|entity| entity.end).max().unwrap_or(0)];
    gold.iter().for_each(|entity| is_taken[entity.start..entity.end].fill(true));
    gold.extend(
        found.filter(|entity| !is_taken.iter().take(entity.end).skip(entity.start).any(|&is_taken| is_taken)),
    );
    nest(gold);
    gold.len() - before
}

/// A label that no document is annotated for would have nothing to speak against it. So it counts as looked for wherever it
/// is marked.
fn cover_marked_labels(train: &mut [Document], notes: &mut Notes) {
    let all = BTreeSet::from_iter(train.iter().map(Coverage::of));
    for document in train.iter_mut().filter(|_| !all.contains(&Coverage::default())) {
        let is_uncovered =
            |entity: &&Entity| !entity.partial && !all.iter().any(|coverage| coverage.includes(&entity.path));
        let labels =
            Vec::from_iter(entities(document).iter().filter(is_uncovered).map(|entity| entity.label.clone()));
        if let Some(label) = labels.first() {
            let kind = "documents with a label that no `annotated_for` lists, taken as annotated for it";
            notes.add_briefly(kind, place_of(document, 0), quoted(label));
            Coverage::of(document).with(labels).mark(document);
        }
    }
}

fn note_unused_coverage(train: &[Document], is_used: impl Fn(&String) -> bool, notes: &mut Notes) {
    let mut reported = BTreeSet::new();
    for document in train {
        for label in Coverage::of(document).labels().into_iter().flatten() {
            if !is_used(label) && reported.insert(label.clone()) {
                notes.add(UNUSED_COVERAGE, place_of(document, 0), quoted(label));
            }
        }
    }
}

/// With fewer documents than `min_documents`, no word would be left to learn from.
fn check_count(train: &[Document], settings: &Settings) -> Result<()> {
    let min_documents = settings.get(MIN_DOCUMENTS);
    let mut texts = BTreeSet::new();
    let is_enough = train
        .iter()
        .any(|document| texts.insert(fingerprint(&document.text)) && texts.len() >= min_documents);
    if is_enough || settings.get(EPOCHS) == 0 {
        return Ok(());
    }
    let problem = format!(
        "there is only {} to train on, and a model stores only words that {} documents have; give more, or \
         --set min_documents={} if the model may give away their words",
        counted(texts.len(), "document"),
        min_documents,
        texts.len()
    );
    Err(refuse(train, problem))
}

/// The documents that are annotated, arranged. At least one has an entity.
fn annotated(
    documents: &[Document],
    role: &str,
    tree: &LabelTree,
    notes: &mut Notes,
) -> Result<Vec<Document>> {
    let documents = arrange(documents, tree, notes)?;
    documents.iter().try_for_each(coverage::check)?;
    if documents.iter().flat_map(entities).all(|entity| entity.text.chars().all(is_gap)) {
        let cause = match documents.iter().any(|document| document.entities.is_some()) {
            true => "no entities; mark some",
            false => {
                "no entities, as no document is annotated; give JSON Lines with an `entities` list, or columns, or say \
                 with --names LABEL=COLUMN which columns of a table hold names"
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
