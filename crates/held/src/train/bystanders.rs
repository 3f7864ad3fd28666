//! `--with` in training. Roles are marked on few of a report's names, so other models mark the rest.

use std::collections::BTreeSet;

use held_core::document::entities;
use held_core::error::{counted, error};
use held_core::nesting::place_in_tree;
use held_core::{Document, Entity, ErrorKind, LabelTree, Result};

use super::data::{Data, add_where_free};
use super::options::Options;
use super::warm_start::Donor;
use crate::check_stop;
use crate::event::Event;

/// Documents that are tagged between two looks at the flag that stops training.
const BATCH: usize = 16;

impl Options<'_> {
    /// Adds each finder's entities under the roots that have roles, wherever nothing is marked.
    pub(super) fn mark_bystanders(
        &self,
        data: &mut Data,
        tree: &LabelTree,
        report: &mut dyn FnMut(Event),
    ) -> Result<()> {
        let with_roles = data.train.iter().flat_map(entities).filter(|entity| entity.path.len() > 1);
        let roots: BTreeSet<String> = with_roles.map(|entity| entity.path[0].clone()).collect();
        for &model in &self.finders {
            let donor = Donor { model, map: &self.map };
            if !donor.labels(tree).iter().any(|entity| roots.contains(&entity.path[0])) {
                return Err(error(ErrorKind::Input, mismatch(&donor, &roots)));
            }
            report(Event::Notice("Running the model of --with over the documents.".into()));
            let mut tagger = model.tagger(self.threads)?;
            let mut added = 0;
            for batch in data.train.chunks_mut(BATCH).chain(data.dev.chunks_mut(BATCH)) {
                check_stop(self.stop, "training was stopped while --with was tagging")?;
                let mut tagged = Vec::from_iter(batch.iter().map(|document| Document::new(&document.text)));
                tagger.tag(&mut tagged)?;
                for (document, tagged) in batch.iter_mut().zip(tagged) {
                    let found = entities(&tagged).iter().filter_map(|entity| bystander(entity, &donor, tree));
                    let found = found.filter(|entity| roots.contains(&entity.label));
                    added += add_where_free(document.entities.get_or_insert_default(), found);
                }
            }
            report(Event::Notice(format!("It marked {} that the labels leave out.", counted(added, "name"))));
        }
        Ok(())
    }
}

fn mismatch(donor: &Donor, roots: &BTreeSet<String>) -> String {
    let own = Vec::from_iter(donor.model.known_labels()).join(", ");
    match roots.first() {
        Some(root) => format!("the model of --with has no label with roles here; rename one of its own ({own}), as in --map OLD={root}"),
        None => "--with marks those who have no role, but no label here has roles; give a tree with --labels, or leave out --with".into(),
    }
}

/// The entity under its root label alone.
fn bystander(found: &Entity, donor: &Donor, tree: &LabelTree) -> Option<Entity> {
    let root = tree.path(&donor.rename(&found.label)?).swap_remove(0);
    let mut entity =
        Entity { text: found.text.clone(), partial: true, ..Entity::new(found.start, found.end, root) };
    place_in_tree(&mut entity, tree);
    Some(entity)
}
