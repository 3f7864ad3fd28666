//! What the loss must leave open in a document that is annotated for only some labels.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Arc;

use held_core::Document;
use held_core::coverage::Coverage;
use held_core::document::entities;

use crate::labels::Labels;

/// The chance that an entity is unmarked, where only some roles of its root were looked for, lies between these. With 1, nothing
/// might ever speak against the root.
const PARTLY: [f32; 2] = [0.5, 0.95];

/// The classes that nobody looked for in a document.
#[derive(Debug)]
pub(crate) struct Unknown {
    /// For each root, the chance that an entity under it is unmarked, and for each of its classes whether that is.
    roots: Vec<(f32, Vec<bool>)>,
}

impl Unknown {
    /// It is `None` for a document in which all were looked for.
    pub fn of_each(documents: &[Document], labels: &Labels) -> Vec<Option<Arc<Self>>> {
        let coverages = Vec::from_iter(documents.iter().map(Coverage::of));
        let mut counts: BTreeMap<&Coverage, f32> = BTreeMap::new();
        coverages.iter().for_each(|coverage| *counts.entry(coverage).or_default() += 1.0);
        // A role that is marked in a share f of the documents is found as surely as any if the chance is at least 1 − f.
        let chance_for = |path: &[String]| {
            let without: f32 =
                counts.iter().filter(|(coverage, _)| !coverage.includes(path)).map(|(_, count)| count).sum();
            (without / documents.len() as f32).clamp(PARTLY[0], PARTLY[1])
        };
        // A search for all roles does not find the people who have none.
        let bare =
            documents.iter().flat_map(entities).filter(|entity| entity.partial && entity.path.len() == 1);
        let bare = BTreeSet::from_iter(bare.map(|entity| &entity.path[..]));
        let new = |coverage: &Coverage| {
            let of_root = |root: usize| {
                let classes = labels.under(root);
                let roles = Vec::from_iter(classes.iter().map(|class| !coverage.includes(&class.path)));
                let paths = classes
                    .iter()
                    .map(|class| &class.path[..])
                    .chain(bare.get(&classes[0].path[..1]).copied());
                let partly =
                    paths.filter(|path| !coverage.includes(path)).map(chance_for).fold(0.0, f32::max);
                (if roles.contains(&false) { partly } else { 1.0 }, roles)
            };
            let roots = Vec::from_iter((0..labels.roots.len()).map(of_root));
            roots.iter().any(|&(chance, _)| chance > 0.0).then(|| Arc::new(Self { roots }))
        };
        let all = BTreeMap::from_iter(counts.keys().map(|&coverage| (coverage, new(coverage))));
        coverages.iter().map(|coverage| all[coverage].clone()).collect()
    }

    /// For each root, the chance that an entity under it is unmarked.
    pub fn of_roots(&self) -> Vec<f32> {
        self.roots.iter().map(|&(chance, _)| chance).collect()
    }

    /// The same for each class of `labels`, which may be the roots alone.
    pub fn of_classes(&self, labels: &Labels) -> Vec<f32> {
        let of_root = |(run, (chance, roles)): (&Range<usize>, &(f32, Vec<bool>))| match run.len() {
            1 => vec![*chance],
            _ => roles.iter().map(|&is_unknown| f32::from(is_unknown)).collect(),
        };
        labels.roots.iter().zip(&self.roots).flat_map(of_root).collect()
    }
}
