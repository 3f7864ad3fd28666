//! Several models as one (`--with`). Only jobs make these, and none is ever saved.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use held_core::LabelTree;
use held_core::relabel::LabelMap;
use held_core::tree::{families, link};

use super::{Model, Trained};
use crate::labels::Class;

/// The models whose spans are added to the first one's.
#[derive(Clone, Default)]
pub(crate) struct Others {
    pub models: Vec<Arc<Trained>>,
    /// It gives their labels the first model's names.
    pub map: LabelMap,
}

impl Trained {
    fn known_labels(&self) -> BTreeSet<String> {
        let of_rules = self.rules.tree();
        let reported = self.reported.values().flat_map(|label| self.path_of_rule(label, &of_rules));
        self.main
            .network
            .labels
            .classes
            .iter()
            .flat_map(|class| &class.path)
            .cloned()
            .chain(reported)
            .collect()
    }
}

impl Model {
    /// This model with `others` behind it. A name in `map` that this model knows is left for its output.
    pub(crate) fn joined<'a>(&self, others: impl IntoIterator<Item = &'a Self>, map: &LabelMap) -> Self {
        let own = self.trained.known_labels();
        let models = Vec::from_iter(others.into_iter().map(|other| other.trained.clone()));
        let (map, _) = map.clone().partition(|old| !own.contains(old));
        Self { trained: self.trained.clone(), others: Others { models, map }, idle: Mutex::default() }
    }

    /// The labels of the other models, as they call them.
    pub(crate) fn foreign_labels(&self) -> BTreeSet<String> {
        self.others.models.iter().flat_map(|other| other.known_labels()).collect()
    }

    /// The labels that its entities can have, parents included.
    pub(crate) fn known_labels(&self) -> BTreeSet<String> {
        let mut known = self.trained.known_labels();
        known.extend(
            self.foreign_labels().iter().filter_map(|label| self.others.map.name(label)).map(str::to_owned),
        );
        known
    }

    /// The labels that it gives when it is sure: roles, and parents only where someone can have no role.
    pub(crate) fn usual_labels(&self) -> Vec<String> {
        let usual = |model: &Trained| {
            let labels = &model.main.network.labels;
            let has_bystanders = |root: &usize| {
                model.pooling.as_ref().is_some_and(|pooling| pooling.policy.has_bystanders[*root])
            };
            let parents = (0..labels.roots.len())
                .filter(has_bystanders)
                .map(|root| labels.under(root)[0].path[0].as_str());
            // Rules have many labels that seldom occur.
            let classes = labels.classes.iter().filter(|class| model.has_network() || class.path.len() == 1);
            Vec::from_iter(classes.map(Class::label).chain(parents).map(str::to_owned))
        };
        let foreign = self.others.models.iter().flat_map(|other| usual(other));
        let renamed = foreign.filter_map(|label| self.others.map.name(&label).map(str::to_owned));
        usual(&self.trained).into_iter().chain(renamed).collect()
    }

    /// The first model's tree, with the links of the others' that do not contradict it.
    pub(crate) fn joined_tree(&self) -> LabelTree {
        let mut tree = self.labels().clone();
        let own = self.trained.known_labels();
        for other in &self.others.models {
            let renamed = self.others.map.apply_to_tree(&other.main.network.labels.tree, &own);
            for (parent, children) in families(&renamed) {
                children
                    .iter()
                    .filter(|child| !own.contains(*child))
                    .for_each(|child| _ = link(&mut tree, parent, child));
            }
        }
        tree
    }
}
