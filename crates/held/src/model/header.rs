//! The header of a model file in the current format. Its field names, and those of its parts, are that format.
//!
//! It is strict: a missing key and an unknown one are both damage. Any change needs a new version and a migration.

use std::collections::BTreeMap;

use held_core::groups::Grouper;
use held_encoder::Description;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::calibration::Calibration;
use crate::features;
use crate::labels::{Class, MOST_LABELS};
use crate::masking::Masking;
use crate::network::{Clues, Extent};
use crate::pooling::Policy;
use crate::reading::Reader;

pub(crate) const VERSION: u32 = 3;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Header {
    pub tokeniser: u32,
    pub features: u32,
    pub hash: String,
    /// This holds the keys of the recipe's base.
    pub recipe: Map<String, Value>,
    /// The label tree is stored as TOML.
    pub tree: String,
    pub classes: Vec<Class>,
    pub extent: Extent,
    pub clues: Clues,
    pub calibration: Calibration,
    pub history: History,
    // Without this attribute, serde would take a missing key for `null`.
    #[serde(deserialize_with = "Option::deserialize")]
    pub encoder: Option<Description>,
    pub grouper: Grouper,
    /// A model that chooses roles mention by mention has none.
    #[serde(deserialize_with = "Option::deserialize")]
    pub pooling: Option<Policy>,
    pub masking: Masking,
    #[serde(deserialize_with = "Option::deserialize")]
    pub rules: Option<held_rules::Stored>,
    /// If it has any label, the rules find entities and are no features.
    pub reported: BTreeMap<String, String>,
}

/// How a model came about. It holds no time or path, which would make equal trainings give different files.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct History {
    pub version: String,
    pub seed: u64,
    pub documents: usize,
    pub tokens: usize,
    pub unlabelled_tokens: u64,
    pub labels: BTreeMap<String, usize>,
    pub dev_documents: usize,
    pub epochs: usize,
    pub best_epoch: usize,
    pub dev_f1: f64,
    /// The `min_documents` of the model which it started from.
    #[serde(deserialize_with = "Option::deserialize")]
    pub inherited_min_documents: Option<usize>,
}

impl Header {
    pub fn reader(&self) -> Option<Reader> {
        Reader::of_version(self.tokeniser).filter(|_| self.tokeniser == self.features)
    }

    /// A right checksum proves no more than that the file arrived as it was written.
    pub fn is_possible(&self, has_network: bool) -> bool {
        let Self { classes, extent, .. } = self;
        let is_counted = !has_network || (1..=MOST_LABELS).contains(&classes.len());
        let labelled =
            is_counted && classes.is_sorted() && classes.iter().all(|class| !class.path.is_empty());
        let bounded =
            (1..=Extent::MOST_LEVELS).contains(&extent.levels) && extent.longest <= Extent::MOST_TOKENS;
        let is_masked = self
            .masking
            .points
            .iter()
            .all(|point| (0.0..1.0).contains(&point.threshold) && point.threshold > 0.0);
        self.hash == features::HASH && labelled && bounded && is_masked
    }
}
