//! Renames and drops labels (`--map OLD=NEW`).

use std::collections::{BTreeMap, BTreeSet};

use crate::coverage::Coverage;
use crate::document::label_problem;
use crate::nesting::{merge, nest, place_in_tree};
use crate::tree::{ancestry, families, link};
use crate::{Document, Entity, LabelTree, Place, Result};

/// New names for old ones. Each label is renamed once, so two labels can swap names.
#[derive(Clone, Debug, Default)]
pub struct LabelMap {
    names: BTreeMap<String, Option<String>>,
}

impl LabelMap {
    /// Builds a map from `(old, new)` pairs. An empty new name drops the label.
    pub fn new<'a>(pairs: impl IntoIterator<Item = (&'a str, &'a str)>) -> Result<Self> {
        let mut names = BTreeMap::new();
        for (old, new) in pairs {
            let refuse = |problem| Err(Place::file(format!("--map {old}={new}")).error(problem));
            let name = (!new.is_empty()).then(|| new.to_owned());
            if let Some(problem) = name.as_deref().and_then(label_problem) {
                return refuse(problem);
            }
            if names.insert(old.to_owned(), name.clone()).is_some_and(|earlier| earlier != name) {
                return refuse(format!("{old} is given two new names; keep one"));
            }
        }
        Ok(Self { names })
    }

    /// The labels that are renamed or dropped.
    pub fn old_names(&self) -> impl Iterator<Item = &str> {
        self.names.keys().map(String::as_str)
    }

    /// Two maps: for the old names that pass `test`, and for the others.
    pub fn partition(self, test: impl Fn(&str) -> bool) -> (Self, Self) {
        let (passed, others) = self.names.into_iter().partition(|(old, _)| test(old));
        (Self { names: passed }, Self { names: others })
    }

    /// What `label` is called now, unless it is dropped.
    pub fn name<'a>(&'a self, label: &'a str) -> Option<&'a str> {
        self.names.get(label).map_or(Some(label), Option::as_deref)
    }

    /// Whether it changes nothing.
    pub fn is_empty(&self) -> bool {
        self.names.is_empty()
    }

    /// Says whether the entity stays.
    fn rename(&self, entity: &mut Entity) -> bool {
        let Some(name) = self.name(&entity.label).map(str::to_owned) else { return false };
        entity.path = vec![name.clone()];
        entity.label = name;
        true
    }

    /// Renames and drops entities, places them in `tree`, which has the new names, and merges those that became one.
    pub fn apply_in_tree(&self, entities: &mut Vec<Entity>, tree: &LabelTree) {
        entities.retain_mut(|entity| self.rename(entity));
        entities.iter_mut().for_each(|entity| place_in_tree(entity, tree));
        merge(entities, |_, _| {});
    }

    /// Renames and drops the entities of a document.
    pub fn apply(&self, document: &mut Document) {
        if self.names.is_empty() {
            return;
        }
        if let Some(labels) = Coverage::of(document).labels() {
            Coverage::only(labels.iter().filter_map(|label| self.name(label))).mark(document);
        }
        let rename = |entity: &mut Entity| self.rename(entity);
        if let Some(entities) = &mut document.entities {
            let before = entities.len();
            entities.retain_mut(rename);
            if entities.len() < before {
                nest(entities);
                // What was inside a dropped entity is no longer at its column's level.
                document.columns.iter_mut().for_each(|columns| columns.two_levels = None);
            }
        }
        if let Some(written) = document.columns.as_mut().and_then(|columns| columns.two_levels.as_mut()) {
            written.retain_mut(rename);
        }
    }

    /// The tree under the new names. The children of a dropped label move up to its parent. A label that is
    /// merged into one of the tree or of `in_use` (the data's labels before renaming) gives up its place.
    pub fn apply_to_tree(&self, tree: &LabelTree, in_use: &BTreeSet<String>) -> LabelTree {
        let in_tree: BTreeSet<&String> =
            families(tree).iter().flat_map(|(parent, children)| children.iter().chain([parent])).collect();
        let is_taken = |name: &String| {
            (in_use.contains(name) || in_tree.contains(name)) && self.name(name) == Some(name)
        };
        let mut renamed = LabelTree::default();
        for (parent, children) in families(tree) {
            let Some(new_parent) = ancestry(tree, parent).find_map(|label| self.name(label)) else {
                continue;
            };
            for child in children {
                let keeps_place =
                    |name: &&str| name == child || child == parent || !is_taken(&name.to_string());
                if let Some(new_child) = self.name(child).filter(keeps_place) {
                    // Where several labels get one new name, the first link stands and the others are refused.
                    let _ = link(&mut renamed, new_parent, new_child);
                }
            }
        }
        renamed
    }
}
