//! What a [`Trainer`](super::Trainer) was told.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use held_core::relabel::LabelMap;
use held_core::{Document, LabelTree};
use held_rules::Rules;

use crate::model::Model;
use crate::recipes::Recipe;

#[derive(Clone, Default)]
pub(super) struct Options<'a> {
    pub recipe: Option<Recipe>,
    pub tree: Option<LabelTree>,
    pub dev: Option<&'a [Document]>,
    pub vectors: Option<PathBuf>,
    pub encoder: Option<PathBuf>,
    pub teacher: Option<&'a Model>,
    /// They mark the people whom the labels leave out.
    pub finders: Vec<&'a Model>,
    /// What these match are features.
    pub rules: Arc<Rules>,
    /// The training data was labelled by models, and not by people.
    pub is_self_labelled: bool,
    /// Where the teacher's labels are kept until the model is saved.
    pub journal: Option<PathBuf>,
    pub init: Option<&'a Model>,
    /// It renames the labels of `init`, `teacher` and `finders`.
    pub map: LabelMap,
    pub seed: u64,
    pub threads: usize,
    pub resume: bool,
    pub stop: Option<&'a AtomicBool>,
}
