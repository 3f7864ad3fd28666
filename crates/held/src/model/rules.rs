//! Rules as a model, or as a part of one.

use std::collections::BTreeMap;
use std::sync::Arc;

use held_core::nesting::place_in_tree;
use held_core::tree::is_listed;
use held_core::{Entity, LabelTree};
use held_rules::{Match, Rules};
use serde::Serialize;

use super::{History, Model, Part, Trained, weights};
use crate::keys::KeyIndex;
use crate::labels::{Class, Labels};
use crate::network::Extent;
use crate::recipes::rules::OnlyRules;
use crate::recipes::{Pretrained, Recipe};

/// The rules that a model stores.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct RulesInfo {
    /// The number of entries in the word lists of each label. Whoever has the model can test whether a name is among them.
    pub lists: BTreeMap<String, usize>,
    /// The same for the texts that no entity may be.
    pub never: usize,
    /// The number of patterns.
    pub patterns: usize,
    /// Whether the builtin rules are among them.
    pub builtin: bool,
    /// Whether their matches are features of the network. If not, they are entities.
    pub are_features: bool,
}

impl RulesInfo {
    pub(super) fn of(model: &Trained) -> Option<Self> {
        let rules = Some(&model.rules).filter(|rules| !rules.is_empty())?;
        let mut lists = BTreeMap::new();
        rules.lists().for_each(|(label, entries)| *lists.entry(label.to_owned()).or_default() += entries);
        let are_features = !model.main.network.embedder.lexicon.rules.is_empty();
        Some(Self {
            lists,
            never: rules.never_count(),
            patterns: rules.patterns(),
            builtin: rules.has_builtin(),
            are_features,
        })
    }
}

impl Model {
    pub(crate) fn of_rules(rules: Rules) -> Self {
        let tree = rules.tree();
        let names = Vec::from_iter(rules.labels().into_iter().map(str::to_owned));
        let mut classes =
            Vec::from_iter(names.iter().map(|name| Class { path: tree.path(name), partial: false }));
        classes.sort();
        let recipe = Recipe::of(&OnlyRules);
        let keys = KeyIndex::new(Vec::new()).expect("no keys are in order");
        let (network, params) =
            recipe.network(Labels::new(tree, classes), Extent::NONE, keys, &Pretrained::default());
        let stored = weights::store(&params);
        let main = Part::new(recipe, network, params, stored).expect("the weights are its own");
        let labels = names.iter().map(|name| (name.clone(), 0)).collect();
        let history = History { version: env!("CARGO_PKG_VERSION").into(), labels, ..History::default() };
        let reported = names.into_iter().map(|name| (name.clone(), name)).collect();
        Self::new(Trained { rules: Arc::new(rules), reported, ..Trained::new(main, None, history) })
    }
}

impl Trained {
    pub fn has_network(&self) -> bool {
        self.main.recipe.base.has_network()
    }

    /// The model's tree, unless only the rules have a place for `label`.
    pub(super) fn path_of_rule(&self, label: &str, of_rules: &LabelTree) -> Vec<String> {
        let own = &self.main.network.labels.tree;
        if is_listed(own, label) { own.path(label) } else { of_rules.path(label) }
    }

    /// The matches that it reports in `text`. Redaction also wants the doubtful ones.
    pub fn matches(&self, text: &str, wants_doubtful: bool) -> Vec<Entity> {
        let found = if self.reported.is_empty() { Vec::new() } else { self.rules.find(text) };
        let of_rules = std::cell::LazyCell::new(|| self.rules.tree());
        let entity = |found: Match| {
            let mut entity =
                Entity::new(found.extent.start, found.extent.end, self.reported.get(found.label)?);
            place_in_tree(&mut entity, &self.main.network.labels.tree);
            if entity.path.len() == 1 {
                entity.path = self.path_of_rule(&entity.label, &of_rules);
            }
            (entity.text, entity.score, entity.inferred.is_by_rule) =
                (text[found.bytes].to_owned(), Some(1.0), true);
            Some(entity)
        };
        found.into_iter().filter(|found| wants_doubtful || !found.is_doubtful).filter_map(entity).collect()
    }
}
