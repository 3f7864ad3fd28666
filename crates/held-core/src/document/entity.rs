//! Entities, and the keys that pass through with them.

use serde::ser::{Serialize, Serializer};
use serde_json::value::{RawValue, to_raw_value};

/// A labelled stretch of a text.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Entity {
    /// The first Unicode code point, counted from 0 in the untouched text.
    pub start: usize,
    /// One past the last code point.
    pub end: usize,
    /// The text between `start` and `end`.
    pub text: String,
    /// The label, spelled as in the training data.
    pub label: String,
    /// The labels from the root of the tree down to `label`.
    pub path: Vec<String>,
    /// How many entities lie around this one: 0 for an outermost one.
    pub depth: usize,
    /// The estimated probability that this span with this label is right. Gold entities have none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub score: Option<f32>,
    /// The label has finer roles, and which of them applies is unknown.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub partial: bool,
    #[serde(skip)]
    #[doc(hidden)]
    pub inferred: Inferred,
    #[serde(flatten)]
    #[doc(hidden)]
    pub other_keys: EntityKeys,
    /// Entities of one document that name the same person or thing have the same group.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub group: Option<String>,
}

/// What tagging knows of an entity. No file holds it, so it does not count when entities are compared.
#[derive(Clone, Copy, Debug, Default)]
pub struct Inferred {
    /// The number of the model that found it, from 0.
    pub finder: u16,
    /// A rule found it.
    pub is_by_rule: bool,
    /// The number of its group, while that has no name.
    pub group: u32,
    /// Its group was worked out, and did not come with it.
    pub has_group: bool,
    /// How much the words around it speak for its role, beside those around the group's other mentions.
    pub support: f32,
}

impl PartialEq for Inferred {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

/// An entity's own keys, such as `id`, exactly as they were written.
#[derive(Clone, Debug, Default)]
pub struct EntityKeys(pub(super) Vec<(String, Box<RawValue>)>);

impl EntityKeys {
    /// Each key with its value.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &RawValue)> {
        self.0.iter().map(|(key, value)| (key.as_str(), &**value))
    }

    /// The value of one.
    pub fn get(&self, key: &str) -> Option<&RawValue> {
        self.iter().find(|(own, _)| *own == key).map(|(_, value)| value)
    }

    /// Adds the keys that it lacks.
    pub fn absorb(&mut self, other: &Self) {
        let missing = Vec::from_iter(other.0.iter().filter(|(key, _)| self.get(key).is_none()).cloned());
        self.0.extend(missing);
    }

    /// Whether there is none.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl FromIterator<(String, Box<RawValue>)> for EntityKeys {
    /// Keys that an entity has as fields are worked out anew, and so are passed over.
    fn from_iter<I: IntoIterator<Item = (String, Box<RawValue>)>>(keys: I) -> Self {
        const FIELDS: [&str; 8] = ["start", "end", "text", "label", "path", "depth", "score", "partial"];
        Self(keys.into_iter().filter(|(key, _)| !FIELDS.contains(&key.as_str())).collect())
    }
}

impl PartialEq for EntityKeys {
    fn eq(&self, other: &Self) -> bool {
        let [own, other] = [self, other].map(|keys| keys.iter().map(|(key, value)| (key, value.get())));
        own.eq(other)
    }
}

impl Serialize for EntityKeys {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(key, value)| (key, value)))
    }
}

/// The key of an entity's group.
pub const GROUP: &str = "group";

/// The group that an entity came with. Other tools' formats and tables of entities get none that tagging worked out, and so
/// keep their shape.
pub fn given_group(entity: &Entity) -> Option<&str> {
    entity.group.as_deref().filter(|_| !entity.inferred.has_group)
}

/// The keys of an entity that pass through, with its [`given_group`].
pub fn entity_keys(entity: &Entity) -> EntityKeys {
    let group = given_group(entity)
        .map(|group| (GROUP.to_owned(), to_raw_value(group).expect("every string is valid JSON")));
    EntityKeys(entity.other_keys.0.iter().cloned().chain(group).collect())
}

/// Replaces an entity's group and the keys that pass through. A group that is no string is taken as it is written.
pub fn set_entity_keys(entity: &mut Entity, EntityKeys(mut keys): EntityKeys) {
    let group = keys.extract_if(.., |(key, _)| key == GROUP).last();
    let name =
        |value: &RawValue| serde_json::from_str(value.get()).unwrap_or_else(|_| Some(value.get().to_owned()));
    entity.group = group.and_then(|(_, value)| name(&value)).filter(|name| !name.is_empty());
    entity.other_keys = EntityKeys(keys);
}

impl Entity {
    /// An entity from code point `start` up to `end`. The other fields are worked out where it is used.
    pub fn new(start: usize, end: usize, label: impl Into<String>) -> Self {
        let label = label.into();
        let path = vec![label.clone()];
        let other_keys = EntityKeys::default();
        Self {
            start,
            end,
            text: String::new(),
            label,
            path,
            depth: 0,
            score: None,
            partial: false,
            group: None,
            inferred: Inferred::default(),
            other_keys,
        }
    }
}
