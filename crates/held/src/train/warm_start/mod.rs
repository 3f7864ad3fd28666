//! Starting from a trained model.

mod decoys;
mod keep;

use std::sync::Arc;

use held_core::error::error;
use held_core::nesting::place_in_tree;
use held_core::relabel::LabelMap;
use held_core::{Entity, ErrorKind, LabelTree, Result};

pub(crate) use keep::Freeze;

use crate::model::{Model, Part};
use crate::recipes::Recipe;
use crate::recipes::base::refuse;
use crate::settings::training::{BATCH_TOKENS, EPOCHS, MIN_DOCUMENTS, PATIENCE, SHARDS};
use crate::vectors::Vectors;

impl Recipe {
    /// The recipe for training on from `model`: its own, with the default length of training and of batches,
    /// and at least the default `min_documents`.
    pub fn inherited_from(model: &Model) -> Self {
        let mut recipe = model.recipe();
        if recipe.base.refuses_training(false).is_none() {
            let defaults = recipe.base.defaults();
            for key in [EPOCHS, PATIENCE, BATCH_TOKENS, SHARDS] {
                recipe.settings.put(key, defaults.get(key));
            }
            recipe.settings.put(MIN_DOCUMENTS, recipe.min_documents().max(defaults.get(MIN_DOCUMENTS)));
        }
        recipe
    }
}

/// A trained model to start from or to be taught by.
pub(crate) struct Donor<'a> {
    pub model: &'a Model,
    pub map: &'a LabelMap,
}

impl Donor<'_> {
    pub fn rename(&self, label: &str) -> Option<String> {
        self.map.name(label).map(str::to_owned)
    }

    /// Its network of the same kind as the main one of `recipe`.
    pub fn part_for(&self, recipe: &Recipe) -> Option<&Part> {
        self.model.trained.parts().find(|part| part.recipe.base.family() == recipe.base.family())
    }

    /// Gives `recipe` the model's sizes. One that was set to something else is an error.
    pub fn adapt(&self, recipe: &mut Recipe) -> Result<()> {
        let main = self.part_for(recipe);
        let coarse = recipe.coarse().and_then(|coarse| self.part_for(&coarse));
        if main.or(coarse).is_none() {
            return refuse(format!(
                "{} models cannot start from {} models; leave out --init, or --recipe and --encoder",
                recipe.name(),
                self.model.trained.main.recipe.name()
            ));
        }
        main.map_or(Ok(()), |part| recipe.take_sizes(&part.recipe, false)).or_else(refuse)?;
        coarse.map_or(Ok(()), |part| recipe.take_sizes(&part.recipe, true)).or_else(refuse)
    }

    /// The model's vectors, since its weights fit no others, or else those `given`.
    pub fn vectors(&self, given: Option<Arc<Vectors>>) -> Result<Option<Arc<Vectors>>> {
        let own = self.model.trained.vectors();
        let problem = match (own, &given) {
            (Some(own), Some(given))
                if own.index.keys() != given.index.keys() || own.values != given.values =>
            {
                Some(
                    "the model of --init was trained with other vectors, and brings them along; leave out --vectors",
                )
            }
            (None, Some(_)) => self.model.trained.main.recipe.base.refuses_later_vectors(),
            _ => None,
        };
        problem.map_or(Ok(given.or(own.cloned())), |problem| Err(error(ErrorKind::Input, problem)))
    }

    fn renamed(&self, mut entity: Entity, tree: &LabelTree) -> Option<Entity> {
        entity.label = self.rename(&entity.label)?;
        place_in_tree(&mut entity, tree);
        Some(entity)
    }

    /// One stand-in entity for each label that the model can give.
    pub fn labels(&self, tree: &LabelTree) -> Vec<Entity> {
        let classes = self.model.trained.main.network.labels.classes.iter();
        classes.filter_map(|class| self.renamed(Entity::new(0, 0, class.label()), tree)).collect()
    }
}
