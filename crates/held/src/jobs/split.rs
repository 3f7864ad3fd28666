//! `held split`

use std::collections::BTreeSet;
use std::path::PathBuf;

use held_core::document::{entities, is_held_out, set_held_out};
use held_core::split::Division;
use held_core::{Document, LabelTree, Result};
use held_formats::output::{Output, Product, create_folder};

use super::Context;
use super::input::labels_in;

pub struct Split {
    pub inputs: Vec<PathBuf>,
    pub output: PathBuf,
    /// A part whose ratio is 0 is not written.
    pub ratios: [f64; 3],
    pub division: Division,
}

/// The training, dev or test data.
pub struct Part {
    pub name: &'static str,
    pub path: PathBuf,
    pub documents: Vec<Document>,
}

impl Split {
    pub fn run(self, context: &Context) -> Result<Vec<Part>> {
        let mut documents = Vec::new();
        for path in &self.inputs {
            documents.extend(context.finished(path)?);
        }
        if documents.iter().any(is_held_out) {
            context.warn(
                "this split takes the place of the earlier test set, so the `held_out` marks are removed",
            );
            documents.iter_mut().for_each(|document| set_held_out(document, false));
        }
        context.renamed(&LabelTree::default(), &labels_in(&documents));
        documents.iter_mut().for_each(|document| context.map.apply(document));
        let places = self.division.parts(&documents, &self.ratios)?;
        let part =
            |name| Part { name, path: self.output.join(format!("{name}.jsonl")), documents: Vec::new() };
        let mut all = ["train", "dev", "test"].map(part);
        documents.into_iter().zip(places).for_each(|(document, place)| all[place].documents.push(document));
        let mut parts = Vec::new();
        for (part, ratio) in all.into_iter().zip(self.ratios) {
            if ratio > 0.0 {
                parts.push(part);
            } else if part.path.exists() {
                context.warn(format!("{} is not from this split, and may overlap it", part.path.display()));
            }
        }

        create_folder(&self.output)?;
        // No file takes its name before all are written: parts of two splits must never be mixed.
        let write = |part: &Part| {
            let mut output = context.target(&part.path, Product::Corpus, &self.inputs).open()?;
            part.documents.iter().try_for_each(|document| output.write_document(document))?;
            output.flush().map(|()| output)
        };
        parts.iter().map(write).collect::<Result<Vec<_>>>()?.into_iter().try_for_each(Output::finish)?;
        warn_of_gaps(&parts, context);
        Ok(parts)
    }
}

fn warn_of_gaps(parts: &[Part], context: &Context) {
    for part in parts.iter().filter(|part| part.documents.is_empty()) {
        context.warn(format!("{} is empty: there are too few different texts or cases", part.path.display()));
    }
    let documents = parts.iter().flat_map(|part| &part.documents);
    let present: Vec<BTreeSet<String>> = parts.iter().map(|part| labels_in(&part.documents)).collect();
    for label in labels_in(documents.clone()) {
        let without = parts.iter().zip(&present).filter(|(_, labels)| !labels.contains(&label));
        let names: Vec<&str> = without.map(|(part, _)| part.name).collect();
        if !names.is_empty() {
            let count = documents
                .clone()
                .filter(|document| entities(document).iter().any(|entity| entity.label == label))
                .count();
            let missing = names.join(" and ");
            context.warn(format!(
                "{label} has too few documents ({count}), and is missing from {missing}; label more"
            ));
        }
    }
    let unchecked = documents.clone().filter(|document| document.entities.is_none()).count();
    if unchecked > 0 {
        context.warn(format!(
            "{unchecked} documents have no `entities` key, and were split like those with no entity"
        ));
    }
}
