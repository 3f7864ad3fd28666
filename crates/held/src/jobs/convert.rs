//! `held convert`, and reading into memory.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use held_core::document::entities;
use held_core::error::counted;
use held_core::nesting::{place_entities, tidy};
use held_core::{Document, LabelTree, Notes, Result};
use held_formats::read::Wanted;
use held_formats::tree_file;
use held_formats::write::Purpose;

use super::input::{first_project, labels_in, tree_for};
use super::{Context, Destination, Given};

pub struct Convert {
    pub inputs: Vec<PathBuf>,
    pub output: Destination,
    pub labels: Option<PathBuf>,
}

impl Convert {
    pub fn run(self, context: &Context) -> Result<()> {
        let mut writer =
            self.output.create(self.inputs.iter().chain(&self.labels), Purpose::Labels, context)?;
        let tree =
            self.labels.or(first_project(&self.inputs)).map(|path| tree_file::load(&path)).transpose()?;
        let renamed = tree.as_ref().map(|tree| context.map.apply_to_tree(tree, &BTreeSet::new()));
        let mut notes = Notes::default();
        let mut in_use = BTreeSet::new();
        let mut document_count = 0;
        let mut entity_count = 0;
        for document in context.stream(&self.inputs, Wanted::Gold) {
            let mut document = document?;
            in_use.extend(labels_in([&document]));
            arrange(&mut document, renamed.as_ref(), context, &mut notes);
            writer.write(&document)?;
            document_count += 1;
            entity_count += entities(&document).len();
        }
        context.renamed(&tree.unwrap_or_default(), &in_use);
        context.warn_of(&notes);
        context.finish(writer)?;
        if self.output.path != Path::new("-") {
            let documents = counted(document_count, "document");
            let entities = counted(entity_count, "entity");
            context.notice(format!("Wrote {documents} with {entities} to {}.", self.output.path.display()));
        }
        Ok(())
    }
}

/// All documents of a file or a folder, as that job would write them.
pub fn read(path: PathBuf, labels: Option<Given<LabelTree>>, context: &Context) -> Result<Vec<Document>> {
    let tree = tree_for(labels, [&path])?;
    let mut documents: Vec<Document> = context.stream(&[path], Wanted::Gold).collect::<Result<_>>()?;
    let renamed = context.renamed(&tree.clone().unwrap_or_default(), &labels_in(&documents));
    let mut notes = Notes::default();
    documents
        .iter_mut()
        .for_each(|document| arrange(document, tree.as_ref().and(Some(&renamed)), context, &mut notes));
    context.warn_of(&notes);
    Ok(documents)
}

/// Without a `tree`, entities keep the paths that they came with.
fn arrange(document: &mut Document, tree: Option<&LabelTree>, context: &Context, notes: &mut Notes) {
    context.map.apply(document);
    match tree {
        Some(tree) => place_entities(document, tree, notes),
        None => tidy(document, notes),
    }
}
