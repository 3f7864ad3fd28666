//! The header that release 0.1.0 wrote, and its migration. The arrays of its files are as they are today.

use held_core::groups::Grouper;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{header, version_2};
use crate::calibration::UNCHANGED_ROWS;
use crate::masking::Masking;
use crate::recipes::Recipe;

/// Every model held all of these, whatever its base.
const RECIPE_KEYS: &str = "base epochs patience holdout learning_rate dropout batch_tokens shards width layers window threshold \
    precision coupled_gates augment augment_by words characters nearest_word loss balance_beta dice_alpha \
    dice_smoothing dice_entropy mask coarse_width coarse_layers coarse_dropout coarse_learning_rate \
    word_window word_width capital_width tag_width embedding_length inner_weight inner_reads likelihood \
    learn_vectors pseudo_weight pseudo_start pseudo_full pseudo_ratio pseudo_teacher pseudo_noise \
    teacher_ratio encoder_layers encoder_window encoder_precision tuned_layers tuned_rate x.tuned_rank \
    x.context_width x.context_dropout x.table_rate x.table_rows x.table_width x.word_dropout x.swap x.join \
    x.language_loss x.adversary x.adversary_every";

/// The parts that are plain JSON here are checked as they are read into the current header.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Header {
    tokeniser: u32,
    features: u32,
    hash: String,
    recipe: Map<String, Value>,
    tree: String,
    classes: Value,
    extent: Map<String, Value>,
    clues: Value,
    calibration: Map<String, Value>,
    history: Map<String, Value>,
    /// A model without a transformer had no such key.
    encoder: Option<Map<String, Value>>,
}

impl Header {
    pub fn migrate(mut self) -> Result<header::Header, String> {
        let mut keys = RECIPE_KEYS.split(' ');
        if keys.clone().count() != self.recipe.len() || !keys.all(|key| self.recipe.contains_key(key)) {
            return Err("its recipe has other keys than those of version 1".into());
        }
        // These models stored the words of a single document too.
        add(&mut self.recipe, "min_documents", json!(1))?;
        // These count only for further training.
        add(&mut self.recipe, "pool_roles", json!(true))?;
        add(&mut self.recipe, "x.caseless", json!(0.0))?;
        add(&mut self.recipe, "x.misread", json!(0.0))?;
        add(&mut self.extent, "crosses_breaks", json!(false))?;
        // Only `fast` heeded this key.
        if self.recipe["base"] == "accurate" {
            self.recipe["precision"] = json!("f32");
        }
        let own = Recipe::base_of(&self.recipe)?.settings;
        self.recipe.retain(|key, _| own.value(key).is_some());
        add(&mut self.calibration, "rows", json!(UNCHANGED_ROWS))?;
        add(&mut self.history, "inherited_min_documents", Value::Null)?;
        if let Some(encoder) = &mut self.encoder {
            add(encoder, "embedding_width", Value::Null)?;
            add(encoder, "tanh_gelu", json!(false))?;
        }
        let current = json!({
            "tokeniser": self.tokeniser, "features": self.features, "hash": self.hash, "recipe": self.recipe,
            "tree": self.tree, "classes": self.classes, "extent": self.extent, "clues": self.clues,
            "calibration": self.calibration, "history": self.history, "encoder": self.encoder,
            "grouper": Grouper::default(), "pooling": null, "masking": Masking::default(), "rules": null, "reported": {},
        });
        version_2::migrate(
            serde_json::from_value(current).map_err(|problem| format!("its header is invalid: {problem}"))?,
        )
    }
}

/// Adds a key that the older version did not have.
pub(super) fn add(object: &mut Map<String, Value>, key: &str, value: Value) -> Result<(), String> {
    object.insert(key.to_owned(), value).map_or(Ok(()), |_| Err(format!("its version has no key {key}")))
}
