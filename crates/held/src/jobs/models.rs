//! Opens, saves and describes models.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};

use held_core::error::error;
use held_core::tree::families;
use held_core::{ErrorKind, Result};
use held_encoder::hub::{checkpoint_name, locate};
use held_formats::output::Product;

use super::Context;
use crate::{Event, Info, Model};

/// Opens the model that an argument names. A checkpoint is downloaded first, so that the listener hears of it.
pub fn load(path: &Path, context: &Context) -> Result<Model> {
    if let Some(name) = checkpoint_name(path) {
        locate(name, &mut |file, bytes, total| {
            (context.listener)(Event::Download { file: file.to_owned(), bytes, total });
            Ok(())
        })?;
    }
    // A name on the hub looks like dslim/bert-base-NER.
    let is_like_name = path.is_relative() && path.components().count() == 2 && path.extension().is_none();
    Model::load(path).map_err(|problem| match problem.kind() {
        kind @ ErrorKind::Io(io::ErrorKind::NotFound) if is_like_name && checkpoint_name(path).is_none() => {
            error(kind, format!("{problem}, or write hf:{} for a Hugging Face model", path.display()))
        }
        kind @ ErrorKind::Io(io::ErrorKind::NotFound) if path == Path::new("builtin") => {
            error(kind, format!("{problem}, or write rules:builtin"))
        }
        kind @ ErrorKind::DamagedModel if path.extension().is_some_and(|last| last == "toml") => {
            error(kind, format!("{problem}, or write rules:{} for a file of rules", path.display()))
        }
        _ => problem,
    })
}

/// The same, with the models of `--with` behind it.
pub fn load_with(path: &Path, with: &[PathBuf], context: &Context) -> Result<Model> {
    let first = load(path, context)?;
    let others: Vec<Model> = with.iter().map(|path| load(path, context)).collect::<Result<_>>()?;
    Ok(join(&first, &others, context))
}

/// A model that adds the spans of `others` to those of the `first`.
pub fn join<'a>(first: &Model, others: impl IntoIterator<Item = &'a Model>, context: &Context) -> Model {
    first.joined(others, &context.map)
}

pub fn save(model: &Model, path: &Path, context: &Context) -> Result<()> {
    context.target(path, Product::Model, []).write(&model.to_bytes())
}

/// The labels that a model knows, parents included.
pub fn labels_of(model: &Model) -> BTreeSet<String> {
    let trained_on = model.trained.history.labels.keys().flat_map(|label| model.labels().path(label));
    trained_on.chain(model.known_labels()).collect()
}

/// What `held info --json` prints.
pub fn facts_as_json(model: &Model) -> String {
    #[derive(serde::Serialize)]
    struct Facts<'a> {
        #[serde(flatten)]
        info: Info,
        tree: &'a BTreeMap<String, Vec<String>>,
        recipe: toml::Table,
    }
    let recipe = model.recipe().to_toml().parse().expect("a recipe is valid TOML");
    let facts = Facts { info: model.info(), tree: families(model.labels()), recipe };
    serde_json::to_string_pretty(&facts).expect("facts are only strings and numbers")
}
