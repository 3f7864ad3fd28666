//! Keeps what a model knew of the labels that the new data says little about.
//!
//! Where they occur in the new text, the model marks them itself. That cannot keep a label which the text lacks, or has in
//! few of its contexts. So while it learns new labels, its weights are frozen. New units beside the frozen ones would
//! only memorise. A model that fails on the new text is not frozen: there its weights are not worth keeping.

use std::collections::{BTreeMap, BTreeSet};

use held_core::coverage::Coverage;
use held_core::document::entities;
use held_core::tokenise::tokenise;
use held_core::{Document, Entity, LabelTree, Result};

use super::Donor;
use crate::event::Event;
use crate::recipes::Recipe;
use crate::settings::training::EPOCHS;
use crate::train::data::{Data, add_where_free};

/// The model's own entities count as labels if it is this sure of them.
pub(super) const SURE: f32 = 0.7;
/// With fewer entities in the text, a root label would be forgotten.
const REMINDERS: usize = 10;
/// A label may change if the model finds less than this share of its entities in the data.
const KNOWN: f64 = 0.8;
/// The model fails on the data if it finds less than this share of the entities with its root labels,
const FIT: f64 = 2.0 / 3.0;
/// and misses at least so many.
const MISSES: f64 = 20.0;

/// Only new words and the outputs of some labels learn.
pub(crate) struct Freeze {
    changing: BTreeSet<String>,
    /// These made-up texts are learned too.
    pub decoys: Vec<Document>,
}

impl Freeze {
    /// Whether the label with this path is one of those.
    pub fn changes(&self, path: &[String]) -> bool {
        path.last().is_some_and(|label| self.changing.contains(label))
    }
}

fn listed<'a>(labels: impl IntoIterator<Item = &'a String>) -> String {
    Vec::from_iter(labels.into_iter().map(String::as_str)).join(", ")
}

/// For each label, at any level of the tree: how many of its entities were `found`, and how many there are.
fn hits(documents: &[Document], found: &[Vec<Entity>]) -> BTreeMap<String, (f64, f64)> {
    let mut counts: BTreeMap<String, (f64, f64)> = BTreeMap::new();
    for (document, found) in documents.iter().zip(found) {
        let found = BTreeSet::from_iter(
            found.iter().flat_map(|own| own.path.iter().map(|label| (own.start, own.end, label))),
        );
        for Entity { start, end, path, .. } in entities(document) {
            for label in path {
                let (hits, all) = counts.entry(label.clone()).or_default();
                *hits += f64::from(found.contains(&(*start, *end, label)));
                *all += 1.0;
            }
        }
    }
    counts
}

/// Whether the model fails on the data, by the `hits` of its `roots`.
fn fails(hits: &BTreeMap<String, (f64, f64)>, roots: &BTreeSet<&String>) -> bool {
    let counts = roots.iter().filter_map(|root| hits.get(*root));
    let (found, all) = counts.fold((0.0, 0.0), |sum, (found, all)| (sum.0 + found, sum.1 + all));
    found < FIT * all && all - found >= MISSES
}

/// Adds the sure entities with `absent` labels, wherever nothing is marked. Returns their number.
fn add_own(documents: &mut [Document], found: Vec<Vec<Entity>>, absent: &BTreeSet<String>) -> usize {
    let mut added = 0;
    for (document, mut own) in documents.iter_mut().zip(found) {
        own.retain(|entity| absent.contains(&entity.label) && entity.score >= Some(SURE));
        // Its groups are numbered without regard to the data's.
        let own = own.into_iter().map(|entity| Entity { group: None, ..entity });
        added += add_where_free(document.entities.get_or_insert_default(), own);
        Coverage::of(document).with(absent.iter().cloned()).mark(document);
    }
    added
}

impl Donor<'_> {
    pub(super) fn tag(
        &self,
        documents: &[Document],
        tree: &LabelTree,
        threads: usize,
    ) -> Result<Vec<Vec<Entity>>> {
        let mut tagged = Vec::from_iter(documents.iter().map(|document| Document::new(&document.text)));
        self.model.tagger(threads)?.tag(&mut tagged)?;
        let renamed = |document: Document| {
            document.entities.into_iter().flatten().filter_map(|entity| self.renamed(entity, tree)).collect()
        };
        Ok(tagged.into_iter().map(renamed).collect())
    }

    /// The model's labels that no entity of `documents` has, nor one above or below them.
    fn absent(&self, documents: &[Document], tree: &LabelTree) -> BTreeSet<String> {
        let marked = BTreeSet::from_iter(
            documents.iter().flat_map(entities).map(|entity| (&entity.path, entity.partial)),
        );
        let is_marked = |old: &Entity| {
            marked.iter().any(|&(path, partial)| {
                path.starts_with(&old.path) || (partial && old.path.starts_with(path))
            })
        };
        self.labels(tree).into_iter().filter(|old| !is_marked(old)).map(|old| old.label).collect()
    }

    /// Lets the model mark the labels that the data lacks. Freezes it if that is not enough to keep them.
    pub fn keep(
        &self,
        data: &mut Data,
        (recipe, tree): (&Recipe, &LabelTree),
        threads: usize,
        report: &mut dyn FnMut(Event),
    ) -> Result<Option<Freeze>> {
        let old = self.labels(tree);
        let known = BTreeSet::from_iter(old.iter().flat_map(|entity| &entity.path));
        let marked =
            BTreeSet::from_iter(data.train.iter().flat_map(entities).map(|entity| entity.path.clone()));
        let has_new_root = marked.iter().any(|path| !path.iter().any(|label| known.contains(label)));
        let has_new_role = marked
            .iter()
            .any(|path| known.contains(&path[0]) && !path.iter().all(|label| known.contains(label)));
        let absent = self.absent(&data.train, tree);
        if absent.is_empty() && !has_new_root {
            return Ok(None);
        }
        let found = self.tag(&data.train, tree, threads)?;
        let hits = hits(&data.train, &found);
        let missed = hits.iter().filter(|(_, (found, all))| *found < KNOWN * all);
        let mut changing = BTreeSet::from_iter(missed.map(|(label, _)| label.clone()));
        // Text that was chosen for a new label shows the old ones in few of their contexts. Its new words can still correct them.
        changing.retain(|label| !has_new_root || !known.contains(label));
        let added = add_own(&mut data.train, found, &absent);
        let unmarked = &self.absent(&data.dev, tree) & &absent;
        if !unmarked.is_empty() {
            let found = self.tag(&data.dev, tree, threads)?;
            add_own(&mut data.dev, found, &unmarked);
        }

        let roots = BTreeSet::from_iter(old.iter().map(|entity| &entity.path[0]));
        let reminders = |root: &String| {
            data.train.iter().flat_map(entities).filter(|entity| entity.path[0] == *root).count()
        };
        let at_risk = Vec::from_iter(roots.iter().copied().filter(|root| reminders(root) < REMINDERS));
        let tokens: usize = data.train.iter().map(|document| tokenise(&document.text).len()).sum();
        // Data that teaches the old labels anew, or divides them into roles, needs all of the network.
        let teaches_old =
            has_new_role || (tokens >= self.model.trained.history.tokens && 2 * absent.len() <= old.len());
        let is_at_stake =
            (has_new_root && !teaches_old) || (2 * at_risk.len() >= roots.len().max(1) && !absent.is_empty());
        let is_trained = recipe.settings.get(EPOCHS) > 0;
        if is_at_stake && is_trained && !fails(&hits, &roots) {
            let corrected = listed(changing.iter().filter(|label| known.contains(label)));
            let exception = if corrected.is_empty() { corrected } else { format!(", except {corrected}") };
            report(Event::Notice(format!("The labels of the model of --init stay as they are{exception}.")));
            let decoys = self.decoys(&data.train, tree, threads)?;
            return Ok(Some(Freeze { changing, decoys }));
        }
        if !absent.is_empty() {
            let risk = match &at_risk[..] {
                [_, ..] if is_trained => {
                    format!(", and may forget {} unless you add its earlier training data", listed(at_risk))
                }
                _ => " in order not to forget them".into(),
            };
            report(Event::Warning(format!(
                "the data has no {}, so the model of --init labelled {added} itself{risk}; --map LABEL= drops a label, and \
                 --map LABEL=NEW renames it",
                listed(&absent)
            )));
        }
        Ok(None)
    }
}
