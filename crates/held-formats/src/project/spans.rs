//! Entities as a project stores them.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use held_core::document::{entity_keys, set_entity_keys};
use held_core::error::error;
use held_core::{Entity, ErrorKind, Result};

/// An entity that names its label by id.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Span {
    /// It counts code points.
    pub start: usize,
    /// Exclusive.
    pub end: usize,
    /// The id of its label.
    pub label: i64,
    /// It came marked as partial, which matters only if its label lists itself.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub partial: bool,
    /// Its own keys, as the text of a JSON object. The page would round the numbers in a real one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub keys: Option<String>,
}

impl Span {
    /// `entity` under the label with this id.
    pub fn of(entity: &Entity, label: i64) -> Self {
        let keys = entity_keys(entity);
        let keys = keys.iter().next().map(|_| serde_json::to_string(&keys).expect("the values are JSON"));
        Self { start: entity.start, end: entity.end, label, partial: entity.partial, keys }
    }

    /// What two annotators must share in order to agree.
    pub fn mark(&self) -> (usize, usize, i64) {
        (self.start, self.end, self.label)
    }

    pub(super) fn to_entity(&self, label: &str) -> Result<Entity> {
        let mut entity = Entity { partial: self.partial, ..Entity::new(self.start, self.end, label) };
        if let Some(keys) = &self.keys {
            let keys: IndexMap<String, Box<RawValue>> = serde_json::from_str(keys).map_err(|cause| {
                let problem =
                    format!("the keys of the entity at {}..{} are damaged ({cause})", self.start, self.end);
                error(ErrorKind::Input, problem)
            })?;
            set_entity_keys(&mut entity, keys.into_iter().collect());
        }
        Ok(entity)
    }
}
