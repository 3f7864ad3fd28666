//! What a network can predict: root labels for finding spans, and under each root its roles.

use std::collections::BTreeSet;
use std::ops::Range;

use held_core::coverage::Coverage;
use held_core::{Entity, LabelTree};
use serde::{Deserialize, Serialize};

/// The most labels that one model can have.
pub(crate) const MOST_LABELS: usize = 1000;

/// One answer that the role classifier can give.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Class {
    pub path: Vec<String>,
    /// The training data never said which of this label's roles applies.
    pub partial: bool,
}

impl Class {
    pub fn label(&self) -> &str {
        &self.path[self.path.len() - 1]
    }

    /// Whether a gold `entity` allows this class.
    pub fn fits(&self, entity: &Entity) -> bool {
        match entity.partial {
            true => self.path.starts_with(&entity.path),
            false => self.path == entity.path && !self.partial,
        }
    }
}

pub(crate) struct Labels {
    pub tree: LabelTree,
    /// Sorted by path, so that every subtree is one run.
    pub classes: Vec<Class>,
    /// For each root, its run of classes.
    pub roots: Vec<Range<usize>>,
}

impl Labels {
    /// A label that the data never shows is never predicted. A partial one is a class only if the data
    /// shows nothing finer.
    pub fn observed<'a>(tree: LabelTree, entities: impl Iterator<Item = &'a Entity>) -> Self {
        let seen: BTreeSet<(&[String], bool)> =
            entities.map(|entity| (&entity.path[..], entity.partial)).collect();
        let has_finer = |path: &[String]| {
            seen.range((path, false)..)
                .take(2)
                .any(|&other| other != (path, true) && other.0.starts_with(path))
        };
        let classes = seen.iter().filter(|(path, partial)| !partial || !has_finer(path));
        Self::new(tree, classes.map(|&(path, partial)| Class { path: path.to_vec(), partial }).collect())
    }

    /// `classes` are sorted, and no path is empty.
    pub fn new(tree: LabelTree, classes: Vec<Class>) -> Self {
        let mut roots: Vec<Range<usize>> = Vec::new();
        for run in classes.chunk_by(|a, b| a.path[0] == b.path[0]) {
            let start = roots.last().map_or(0, |last| last.end);
            roots.push(start..start + run.len());
        }
        Self { tree, classes, roots }
    }

    /// The same roots, each as one class.
    pub fn roots_only(&self) -> Self {
        let class =
            |run: &Range<usize>| Class { path: self.classes[run.start].path[..1].to_vec(), partial: false };
        Self::new(LabelTree::default(), self.roots.iter().map(class).collect())
    }

    /// The classes for some `roles` of a root. Where roots are all there is, any role means its root.
    pub fn classes_of(&self, root: usize, roles: &Range<usize>) -> Range<usize> {
        let run = &self.roots[root];
        if run.len() == 1 { run.clone() } else { run.start + roles.start..run.start + roles.end }
    }

    pub fn root_above(&self, class: usize) -> usize {
        self.roots.partition_point(|run| run.end <= class)
    }

    /// The classes under root number `root`.
    pub fn under(&self, root: usize) -> &[Class] {
        &self.classes[self.roots[root].clone()]
    }

    /// Those of a root's classes that a gold `entity` allows: one, or a subtree for a partial label.
    pub fn fitting(&self, root: usize, entity: &Entity) -> Range<usize> {
        let classes = self.under(root);
        let first = classes.iter().take_while(|class| !class.fits(entity)).count();
        first..first + classes.iter().filter(|class| class.fits(entity)).count()
    }

    /// Whether all classes of a root were looked for.
    pub fn is_covered(&self, root: usize, coverage: &Coverage) -> bool {
        self.under(root).iter().all(|class| coverage.includes(&class.path))
    }

    pub fn root_of(&self, entity: &Entity) -> Option<usize> {
        self.roots.binary_search_by(|run| self.classes[run.start].path[0].cmp(&entity.path[0])).ok()
    }
}
