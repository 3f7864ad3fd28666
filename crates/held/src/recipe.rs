//! A base network and its settings.

use std::fmt::Display;
use std::path::Path;

use held_corpus::error::{error, quoted};
use held_corpus::read::Source;
use held_corpus::{Error, ErrorKind, Result};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

const BASES: [&str; 1] = ["fast"];

/// What to train and how: a base, plus settings. The default is `fast`. `docs/recipes.md` lists the keys.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Recipe {
    pub(crate) settings: Settings,
}

/// Stored in every model. A key added later needs a `#[serde(default)]` that means "as before".
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Settings {
    pub base: String,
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
            base: BASES[0].to_owned(),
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
            table_rate: 0.05,
            table_rows: 120_000,
            table_width: 64,
            word_dropout: 2.0,
            join: 0.3,
            language_loss: 0.1,
        }
    }
}

impl Settings {
    pub fn to_map(&self) -> Map<String, Value> {
        match serde_json::to_value(self) {
            Ok(Value::Object(map)) => map,
            _ => unreachable!("a struct of numbers and strings is a JSON object"),
        }
    }

    /// Says which value is out of range, if any.
    pub fn check(&self) -> Result<(), String> {
        if !BASES.contains(&self.base.as_str()) {
            return Err(format!(
                "there is no base recipe {}; choose from: {}",
                quoted(&self.base),
                BASES.join(", ")
            ));
        }
        let ranges = [
            ("epochs", 1.0, 1e6),
            ("patience", 0.0, 1e6),
            ("holdout", 0.01, 0.5),
            ("learning_rate", 1e-9, f64::MAX),
            ("dropout", 0.0, 0.95),
            ("batch_tokens", 0.0, 1e5),
            ("shards", 0.0, 64.0),
            ("width", 1.0, 1024.0),
            ("layers", 1.0, 8.0),
            ("window", 16.0, 16384.0),
            ("threshold", 0.01, 0.99),
            ("x.table_rate", 0.0, f64::MAX),
            ("x.table_rows", 1.0, 4e6),
            ("x.table_width", 1.0, 512.0),
            ("x.word_dropout", 0.0, 1e3),
            ("x.join", 0.0, 1.0),
            ("x.language_loss", 0.0, 10.0),
        ];
        let values = self.to_map();
        for (key, least, most) in ranges {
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

    fn set(&mut self, key: &str, value: &str) -> Result<(), String> {
        let mut values = self.to_map();
        let Some(current) = values.get(key) else {
            let keys: Vec<&str> = values.keys().map(String::as_str).collect();
            let near = keys.iter().map(|known| (strsim::damerau_levenshtein(known, key), known)).min();
            let hint =
                near.filter(|(edits, _)| *edits <= 2).map(|(_, known)| format!(" (did you mean {known}?)"));
            let (key, hint) = (quoted(key), hint.unwrap_or_default());
            return Err(format!("unknown recipe key {key}{hint}; the keys are {}", keys.join(", ")));
        };
        let (parsed, expected) = match current {
            Value::String(_) => (Some(value.into()), "a name"),
            Value::Number(number) if number.is_u64() => {
                (value.parse::<u32>().ok().map(Value::from), "a whole number")
            }
            _ => (value.parse::<f64>().ok().filter(|number| number.is_finite()).map(Value::from), "a number"),
        };
        values[key] = parsed.ok_or_else(|| format!("{key} must be {expected}, not {}", quoted(value)))?;
        let changed: Self = serde_json::from_value(values.into()).map_err(|problem| problem.to_string())?;
        changed.check()?;
        *self = changed;
        Ok(())
    }
}

impl Recipe {
    /// A base recipe with its default settings.
    pub fn named(base: &str) -> Result<Self> {
        Self::default().set("base", base)
    }

    /// Reads a TOML file of settings. Its key `base` names the recipe that they change.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let source = Source::open(path.as_ref())?;
        let file = source.place().clone();
        let text = source.into_text()?;
        let refuse = |offset: usize, problem: &str| {
            recipe_error(format!("{}: {problem}", file.at_byte(text.as_bytes(), offset)))
        };
        let table = toml::de::DeTable::parse(&text).map_err(|problem| {
            let message =
                format!("{}; write one setting a line, such as epochs = 20", problem.message().trim_end());
            refuse(problem.span().map_or(0, |span| span.start), &message)
        })?;
        let mut recipe = Self::default();
        let mut tables = vec![(String::new(), table.get_ref())];
        while let Some((prefix, table)) = tables.pop() {
            for (key, value) in table {
                let key = format!("{prefix}{}", key.get_ref());
                let written = match value.get_ref() {
                    toml::de::DeValue::Table(inner) => {
                        tables.push((format!("{key}."), inner));
                        continue;
                    }
                    toml::de::DeValue::String(name) => name.to_string(),
                    _ => text[value.span()].replace('_', ""),
                };
                recipe
                    .settings
                    .set(&key, &written)
                    .map_err(|problem| refuse(value.span().start, &problem))?;
            }
        }
        Ok(recipe)
    }

    /// Changes one setting, as `--set KEY=VALUE` does. An unknown key is an error.
    pub fn set(mut self, key: &str, value: impl Display) -> Result<Self> {
        self.settings.set(key, &value.to_string()).map_err(recipe_error)?;
        Ok(self)
    }

    /// Every setting as TOML, which [`Recipe::load`] reads back.
    pub fn to_toml(&self) -> String {
        self.settings.to_map().iter().map(|(key, value)| format!("{key} = {value}\n")).collect()
    }
}

fn recipe_error(problem: String) -> Error {
    error(ErrorKind::Recipe, problem)
}
