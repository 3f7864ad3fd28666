//! What all jobs share.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use held_core::relabel::LabelMap;
use held_core::tree::is_listed;
use held_core::{LabelTree, Notes};
use held_formats::read::Options;

use crate::Event;

/// Hears of progress and warnings, on any thread.
pub type Listener = Arc<dyn Fn(Event) + Send + Sync>;

/// The options that every job takes, and its way to the user.
#[derive(Clone)]
pub struct Context {
    /// How to read files, where detecting it is not enough.
    pub reading: Options,
    /// New names for labels of the data or the model.
    pub map: LabelMap,
    /// Whatever has an output's name is replaced.
    pub force: bool,
    /// 0 means one for each core.
    pub threads: usize,
    /// Once it is set, a long job ends with an error.
    pub stop: Arc<AtomicBool>,
    pub listener: Listener,
}

impl Context {
    /// With default options.
    pub fn new(listener: Listener) -> Self {
        let reading = Options::default();
        Self { reading, map: LabelMap::default(), force: false, threads: 0, stop: Arc::default(), listener }
    }

    pub fn notice(&self, message: impl Display) {
        (self.listener)(Event::Notice(message.to_string()));
    }

    pub fn warn(&self, message: impl Display) {
        (self.listener)(Event::Warning(message.to_string()));
    }

    pub(super) fn warn_of(&self, notes: &Notes) {
        notes.messages().for_each(|message| self.warn(message));
        notes.summary.iter().for_each(|summary| self.notice(summary));
    }

    /// `tree` under the names of the map. It warns of a name that is neither in the tree nor `in_use`, which holds
    /// the labels of the data and the model.
    pub(super) fn renamed(&self, tree: &LabelTree, in_use: &BTreeSet<String>) -> LabelTree {
        for old in self.map.old_names().filter(|&old| !in_use.contains(old) && !is_listed(tree, old)) {
            self.warn(format!("--map names {old:?}, but there is no such label"));
        }
        self.map.apply_to_tree(tree, in_use)
    }
}
