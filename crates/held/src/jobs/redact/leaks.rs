//! Counts what a redaction missed, where the input has labels.

use std::collections::BTreeSet;

use held_core::document::place_of;
use held_core::error::quoted;
use held_core::relabel::LabelMap;
use held_core::tree::is_partial;
use held_core::{Document, Entity, LabelTree, Notes};
use held_redact::Redaction;

use crate::Model;
use crate::jobs::labels_of;

/// What can still be read, by the input's own entities. It never quotes them.
pub(super) struct Leaks<'a> {
    only: &'a [String],
    tree: &'a LabelTree,
    known: BTreeSet<String>,
    map: &'a LabelMap,
    pub annotated: usize,
    pub leaking: usize,
    pub notes: Notes,
}

impl<'a> Leaks<'a> {
    pub fn new(model: &'a Model, only: &'a [String], map: &'a LabelMap) -> Self {
        Self {
            only,
            tree: model.labels(),
            known: labels_of(model),
            map,
            annotated: 0,
            leaking: 0,
            notes: Notes::default(),
        }
    }

    /// The label under the model's name for it, unless it is dropped.
    fn label<'e>(&'e self, entity: &'e Entity) -> Option<&'e str> {
        self.map
            .name(&entity.label)
            .map(|renamed| if self.known.contains(&entity.label) { &entity.label } else { renamed })
    }

    /// A bare parent may be any of its roles, and a label that the model does not know may be anything.
    fn is_wanted(&self, entity: &Entity) -> bool {
        self.label(entity).is_some_and(|label| {
            let path = self.tree.path(label);
            let is_open = is_partial(self.tree, label, entity.partial);
            let fits = |only: &String| {
                path.contains(only) || (is_open && self.tree.path(only).iter().any(|above| above == label))
            };
            self.only.is_empty() || !self.known.contains(label) || self.only.iter().any(fits)
        })
    }

    pub fn add(&mut self, gold: &Document, redaction: &Redaction) {
        let Some(entities) = &gold.entities else { return };
        for entity in entities {
            if self.label(entity).is_some_and(|label| !self.known.contains(label)) {
                let kind = "labelled entities whose label the model does not know, which all count (--map renames or drops one)";
                self.notes.add_briefly(kind, place_of(gold, entity.start), quoted(&entity.label));
            }
        }
        let left: Vec<&Entity> =
            redaction.leaks(&Vec::from_iter(entities.iter().filter(|entity| self.is_wanted(entity))));
        self.annotated += 1;
        self.leaking += usize::from(!left.is_empty());
        for Entity { label, start, end, .. } in left {
            self.notes.add(
                "labelled entities that can still be read, wholly or in part",
                place_of(gold, *start),
                format_args!("{label} at {start}..{end}"),
            );
        }
    }
}
