//! `held check`

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::{Arc, mpsc};

use held_core::check::{Checker, Summary};
use held_core::{Notes, Place, Result};
use held_formats::read::{Options, Reader};
use held_formats::tree_file::load_with_names;

use super::Context;
use super::input::{first_project, labels_in};

pub struct Check {
    pub inputs: Vec<PathBuf>,
    pub labels: Option<PathBuf>,
}

impl Check {
    /// The counts, and the findings. What reading had to repair is among those.
    pub fn run(self, context: &Context) -> Result<(Summary, Notes)> {
        let tree =
            self.labels.or(first_project(&self.inputs)).map(|path| load_with_names(&path)).transpose()?;
        let map = &context.map;
        let mut checker = tree.as_ref().map_or_else(Checker::default, |(tree, names)| {
            let listed = names.iter().filter_map(|name| map.name(name)).map(str::to_owned).collect();
            Checker::with_tree(map.apply_to_tree(tree, &BTreeSet::new()), listed)
        });
        let (sender, repairs) = mpsc::channel();
        let options = Options {
            listener: Some(Arc::new(move |notes| _ = sender.send(notes))),
            ..context.options_for_labels()
        };
        let mut in_use = BTreeSet::new();
        let mut notes = Notes::default();
        for path in &self.inputs {
            checker.start_input(Place::of_path(path).to_string());
            for document in Reader::open(path, options.clone())? {
                let mut document = document?;
                in_use.extend(labels_in([&document]));
                map.apply(&mut document);
                checker.add(document);
            }
            repairs.try_iter().for_each(|repairs| notes.append(repairs));
        }
        context.renamed(&tree.unwrap_or_default().0, &in_use);
        let (summary, findings) = checker.finish();
        notes.append(findings);
        context.note_unread_texts(&mut notes);
        Ok((summary, notes))
    }
}
