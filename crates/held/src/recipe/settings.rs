//! Every setting: its default for each base, which bases have it, and its range.

use held_corpus::error::quoted;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Base {
    Fast,
    Cnn,
    BlstmCrf,
    Held,
}

/// What a BLSTM-CRF reads of a word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum WordInput {
    /// Frozen if there are vectors, else learned.
    Auto,
    Learned,
    Frozen,
    Tuned,
    Concat,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Loss {
    Crf,
    Balanced,
    Dice,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Mask {
    Span,
    Token,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Augmentation {
    Swap,
    Neighbours,
    Both,
}

/// Stored in every model. A model that lacks a key gets the default of `fast`, so a key whose default there
/// is not "as before" needs a `#[serde(default = …)]` of its own.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Settings {
    pub base: Base,
    pub epochs: usize,
    pub patience: usize,
    pub holdout: f64,
    pub learning_rate: f64,
    pub dropout: f64,
    pub batch_tokens: usize,
    pub shards: usize,
    pub width: usize,
    pub layers: usize,
    pub window: usize,
    pub threshold: f64,
    pub augment: usize,
    pub augment_by: Augmentation,
    pub words: WordInput,
    pub characters: bool,
    pub nearest_word: bool,
    pub loss: Loss,
    pub balance_beta: f64,
    pub dice_alpha: f64,
    pub dice_smoothing: f64,
    pub dice_entropy: f64,
    pub mask: Mask,
    pub coarse_width: usize,
    pub coarse_layers: usize,
    pub coarse_dropout: f64,
    pub coarse_learning_rate: f64,
    #[serde(rename = "x.table_rate")]
    pub table_rate: f64,
    #[serde(rename = "x.table_rows")]
    pub table_rows: usize,
    #[serde(rename = "x.table_width")]
    pub table_width: usize,
    #[serde(rename = "x.word_dropout")]
    pub word_dropout: f64,
    #[serde(rename = "x.join")]
    pub join: f64,
    #[serde(rename = "x.language_loss")]
    pub language_loss: f64,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            base: Base::Fast,
            epochs: 60,
            patience: 4,
            holdout: 0.1,
            learning_rate: 0.003,
            dropout: 0.3,
            batch_tokens: 0,
            shards: 0,
            width: 128,
            layers: 1,
            window: 1024,
            threshold: 0.4,
            augment: 0,
            augment_by: Augmentation::Swap,
            words: WordInput::Auto,
            characters: false,
            nearest_word: true,
            loss: Loss::Crf,
            balance_beta: 0.99,
            dice_alpha: 0.01,
            dice_smoothing: 1.0,
            dice_entropy: 0.2,
            mask: Mask::Span,
            coarse_width: 96,
            coarse_layers: 4,
            coarse_dropout: 0.2,
            coarse_learning_rate: 0.002,
            table_rate: 0.05,
            table_rows: 120_000,
            table_width: 64,
            word_dropout: 2.0,
            join: 0.3,
            language_loss: 0.1,
        }
    }
}

const RANGES: &[(&str, f64, f64)] = &[
    ("epochs", 0.0, 1e6),
    ("patience", 0.0, 1e6),
    ("holdout", 0.01, 0.5),
    ("learning_rate", 1e-9, f64::MAX),
    ("dropout", 0.0, 0.95),
    ("batch_tokens", 0.0, 1e5),
    ("shards", 0.0, 64.0),
    ("width", 1.0, 1024.0),
    ("layers", 1.0, 16.0),
    ("window", 16.0, 16384.0),
    ("threshold", 0.01, 0.99),
    ("augment", 0.0, 100.0),
    ("balance_beta", 0.0, 0.999_999_9),
    ("dice_alpha", 0.0, 10.0),
    ("dice_smoothing", 1e-6, 1e3),
    ("dice_entropy", 0.0, 1e3),
    ("coarse_width", 1.0, 1024.0),
    ("coarse_layers", 1.0, 16.0),
    ("coarse_dropout", 0.0, 0.95),
    ("coarse_learning_rate", 1e-9, f64::MAX),
    ("x.table_rate", 0.0, f64::MAX),
    ("x.table_rows", 1.0, 4e6),
    ("x.table_width", 1.0, 512.0),
    ("x.word_dropout", 0.0, 1e3),
    ("x.join", 0.0, 1.0),
    ("x.language_loss", 0.0, 10.0),
];

impl Base {
    const ALL: [(&str, Self); 4] =
        [("fast", Self::Fast), ("cnn", Self::Cnn), ("blstm-crf", Self::BlstmCrf), ("held", Self::Held)];

    pub fn name(self) -> &'static str {
        Self::ALL[self as usize].0
    }

    fn named(name: &str) -> Result<Self, String> {
        let unknown = || {
            format!(
                "there is no base recipe {}; choose from: {}",
                quoted(name),
                Self::ALL.map(|(name, _)| name).join(", ")
            )
        };
        Self::ALL.iter().find(|(known, _)| *known == name).map(|&(_, base)| base).ok_or_else(unknown)
    }

    /// Whether its main network is a BLSTM-CRF.
    pub fn is_blstm_crf(self) -> bool {
        matches!(self, Self::BlstmCrf | Self::Held)
    }

    fn has(self, key: &str) -> bool {
        match key {
            "threshold" | "x.language_loss" => self == Self::Fast,
            "words" | "characters" | "nearest_word" | "loss" | "balance_beta" | "dice_alpha"
            | "dice_smoothing" | "dice_entropy" => self.is_blstm_crf(),
            "x.table_width" => self != Self::Cnn,
            _ if key == "mask" || key.starts_with("coarse_") => self == Self::Held,
            _ => true,
        }
    }
}

impl Settings {
    pub fn of(base: Base) -> Self {
        match base {
            Base::Fast => Self::default(),
            Base::Cnn => Self::default().coarse(),
            Base::BlstmCrf | Base::Held => {
                Self { base, width: 64, layers: 2, table_width: 100, learning_rate: 0.005, ..Self::default() }
            }
        }
    }

    /// The settings of the `cnn` inside `held`.
    pub fn coarse(&self) -> Self {
        Self {
            base: Base::Cnn,
            width: self.coarse_width,
            layers: self.coarse_layers,
            dropout: self.coarse_dropout,
            learning_rate: self.coarse_learning_rate,
            ..self.clone()
        }
    }

    fn all_values(&self) -> Map<String, Value> {
        match serde_json::to_value(self) {
            Ok(Value::Object(map)) => map,
            _ => unreachable!("a struct of numbers and strings is a JSON object"),
        }
    }

    /// The keys that this base has.
    pub fn to_map(&self) -> Map<String, Value> {
        self.all_values().into_iter().filter(|(key, _)| self.base.has(key)).collect()
    }

    /// Says which value is out of range, if any.
    pub fn check(&self) -> Result<(), String> {
        let values = self.all_values();
        for &(key, least, most) in RANGES {
            if !values[key].as_f64().is_some_and(|value| (least..=most).contains(&value)) {
                let range = if most == f64::MAX {
                    format!("at least {least}")
                } else {
                    format!("from {least} to {most}")
                };
                return Err(format!("{key} cannot be {}; it must be {range}", values[key]));
            }
        }
        Ok(())
    }

    /// Another base keeps the settings that were changed, and brings its own defaults for the others.
    fn rebased(&self, base: Base) -> Result<Self, String> {
        let (mut rebased, defaults) = (Self::of(base), Self::of(self.base).to_map());
        for (key, value) in self.to_map().iter().filter(|(key, value)| defaults[*key] != **value) {
            rebased.set(key, &plain(value))?;
        }
        Ok(rebased)
    }

    pub fn set(&mut self, key: &str, value: &str) -> Result<(), String> {
        if key == "base" {
            *self = self.rebased(Base::named(value)?)?;
            return Ok(());
        }
        let mut values = self.all_values();
        let (parsed, expected) = match values.get(key).filter(|_| self.base.has(key)) {
            None => return Err(self.unknown(key)),
            Some(Value::String(_)) => (Some(value.into()), "a name"),
            Some(Value::Bool(_)) => {
                (value.to_lowercase().parse::<bool>().ok().map(Value::from), "true or false")
            }
            Some(Value::Number(number)) if number.is_u64() => {
                (value.parse::<u32>().ok().map(Value::from), "a whole number")
            }
            Some(_) => {
                (value.parse::<f64>().ok().filter(|number| number.is_finite()).map(Value::from), "a number")
            }
        };
        values[key] = parsed.ok_or_else(|| format!("{key} must be {expected}, not {}", quoted(value)))?;
        let changed: Self = serde_json::from_value(values.into()).map_err(|problem| {
            format!("{key} {}", problem.to_string().replace("unknown variant", "cannot be"))
        })?;
        changed.check()?;
        *self = changed;
        Ok(())
    }

    fn unknown(&self, key: &str) -> String {
        let keys: Vec<String> = self.to_map().into_iter().map(|(key, _)| key).collect();
        let hint = if self.all_values().contains_key(key) {
            let owners: Vec<&str> =
                Base::ALL.iter().filter(|(_, base)| base.has(key)).map(|(name, _)| *name).collect();
            format!(" (it belongs to {})", owners.join(" and "))
        } else {
            let near = keys.iter().map(|known| (strsim::damerau_levenshtein(known, key), known)).min();
            near.filter(|(edits, _)| *edits <= 2)
                .map_or(String::new(), |(_, known)| format!(" (did you mean {known}?)"))
        };
        format!(
            "unknown recipe key {}{hint}; the keys of {} are {}",
            quoted(key),
            self.base.name(),
            keys.join(", ")
        )
    }
}

/// A value as `--set` takes it.
pub(crate) fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}
