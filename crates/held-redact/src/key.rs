//! The key, which says what each stand-in hides. `docs/redaction.md` describes its lines.

use held_core::offsets::CharIndex;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

/// A stretch of a text that was replaced.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Replacement {
    /// What stands there now, such as `[VICTIM_1]`.
    pub placeholder: String,
    /// The first code point in the original text.
    pub start: usize,
    /// One past the last.
    pub end: usize,
    /// What stood there.
    pub text: String,
}

/// What was replaced in the id, or under another key.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Elsewhere {
    pub key: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub item: Option<usize>,
    pub replacements: Vec<Replacement>,
}

/// The key of one record.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct KeyLine {
    /// Its place in the output, from 1.
    pub document: usize,
    /// As it was in the input.
    pub id: Option<String>,
    pub(crate) replacements: Vec<Replacement>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) elsewhere: Vec<Elsewhere>,
    /// The fullest name for each stand-in. A key of release 0.1.0 has none.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub(crate) names: IndexMap<String, String>,
    /// That of the redacted text, which shows whether it was edited.
    pub checksum: Option<String>,
}

impl KeyLine {
    /// The id that the redacted record has.
    pub fn redacted_id(&self) -> Option<String> {
        let own = self.elsewhere.iter().find(|other| other.key == "id");
        Some(replaced(self.id.as_ref()?, own.map_or(&[], |own| &own.replacements)))
    }
}

/// Space at the end does not count, since writing a text may add a line end.
pub fn checksum(text: &str) -> String {
    format!("{:016x}", xxhash_rust::xxh3::xxh3_64(text.trim_end().as_bytes()))
}

pub(crate) fn replaced(text: &str, replacements: &[Replacement]) -> String {
    let index = CharIndex::new(text);
    let mut redacted = String::new();
    let mut done = 0;
    for Replacement { placeholder, start, end, .. } in replacements {
        redacted.extend([index.slice(done, *start).unwrap_or_default(), placeholder]);
        done = *end;
    }
    redacted + index.slice(done, index.count()).unwrap_or_default()
}
