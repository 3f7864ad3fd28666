//! The recipes: one file for each, with its keys, its defaults, its network and its way of training.

pub(crate) mod base;

use std::fmt::{self, Display};
use std::path::Path;
use std::sync::Arc;

use base::{Base, Coarse, Inputs};
use held_core::error::{error, quoted};
use held_core::{ErrorKind, Result};
use held_encoder::Encoder;
use held_formats::read::Source;
use held_nn::Params;
use held_rules::Rules;
use serde_json::{Map, Value};

use crate::keys::KeyIndex;
use crate::labels::Labels;
use crate::lexicon::Lexicon;
use crate::network::{Extent, Network};
use crate::reading::Reader;
use crate::settings::training::{MIN_DOCUMENTS, Training, WINDOW};
use crate::settings::{Key, Settings};
use crate::vectors::Vectors;

mod accurate;
mod blstm_crf;
mod cnn;
mod fast;
mod held;
pub(crate) mod imported;
mod plsner;
pub(crate) mod rules;
mod tiny;

/// Every base, in the order in which users are offered them.
const BASES: &[&dyn Base] = &[
    &fast::Fast,
    &tiny::Tiny,
    &cnn::Cnn,
    &blstm_crf::BlstmCrf,
    &held::Held,
    &plsner::Plsner,
    &accurate::Accurate,
    &imported::Imported,
    &rules::OnlyRules,
];

const BASE: Key<String> = Key::new("base");
/// This stands before the keys of a [`Coarse`] network.
const COARSE: &str = "coarse_";

fn trainable() -> impl Iterator<Item = &'static dyn Base> {
    BASES.iter().copied().filter(|base| base.refuses_training(false).is_none())
}

/// What to train and how: a base, plus settings. The default is `fast`. `docs/recipes.md` lists the keys.
#[derive(Clone)]
pub struct Recipe {
    pub(crate) base: &'static dyn Base,
    pub(crate) settings: Settings,
}

/// What was learned elsewhere, for a network to read.
#[derive(Clone, Default)]
pub(crate) struct Pretrained {
    /// Stored weights fit only the one that they were trained with.
    pub reader: Reader,
    pub rules: Arc<Rules>,
    pub vectors: Option<Arc<Vectors>>,
    pub encoder: Option<Arc<Encoder>>,
}

impl Default for Recipe {
    fn default() -> Self {
        Self::implied(false)
    }
}

impl Recipe {
    /// A base recipe with its default settings: `fast`, `tiny`, `cnn`, `blstm-crf`, `held`, `plsner` or `accurate`.
    pub fn named(base: &str) -> Result<Self> {
        Self::default().set("base", base)
    }

    /// The names that [`Recipe::named`] takes.
    pub fn names() -> Vec<&'static str> {
        trainable().map(|base| base.name()).collect()
    }

    /// The recipe that is trained if none is named: `accurate` with an encoder, and else `fast`.
    pub fn implied(has_encoder: bool) -> Self {
        Self::of(if has_encoder { &accurate::Accurate } else { &fast::Fast })
    }

    /// Reads a TOML file of settings. Its key `base` names the recipe that they change.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::default().set_from_file(path)
    }

    /// Changes the settings that a TOML file names.
    pub fn set_from_file(mut self, path: impl AsRef<Path>) -> Result<Self> {
        let source = Source::open(path.as_ref())?;
        let file = source.place().clone();
        let text = source.into_text()?;
        let refuse = |offset: usize, problem: &str| {
            error(ErrorKind::Recipe, format!("{}: {problem}", file.at_byte(text.as_bytes(), offset)))
        };
        let table = toml::de::DeTable::parse(&text).map_err(|problem| {
            let message =
                format!("{}; write one setting a line, such as epochs = 20", problem.message().trim_end());
            refuse(problem.span().map_or(0, |span| span.start), &message)
        })?;
        let mut tables = vec![(String::new(), table.get_ref())];
        while let Some((prefix, table)) = tables.pop() {
            // The base decides which other keys there are.
            let (base, others): (Vec<_>, Vec<_>) = table.iter().partition(|(key, _)| key.get_ref() == "base");
            for (key, value) in base.into_iter().chain(others) {
                let key = format!("{prefix}{}", key.get_ref());
                let written = match value.get_ref() {
                    toml::de::DeValue::Table(inner) => {
                        tables.push((format!("{key}."), inner));
                        continue;
                    }
                    toml::de::DeValue::String(name) => name.to_string(),
                    _ => text[value.span()].replace('_', ""),
                };
                self.change(&key, &written).map_err(|problem| refuse(value.span().start, &problem))?;
            }
        }
        Ok(self)
    }

    /// Changes one setting, as `--set KEY=VALUE` does. An unknown key is an error.
    pub fn set(mut self, key: &str, value: impl Display) -> Result<Self> {
        self.change(key, &value.to_string()).map_err(|problem| error(ErrorKind::Recipe, problem))?;
        Ok(self)
    }

    /// Every setting as TOML, which [`Recipe::load`] reads back.
    pub fn to_toml(&self) -> String {
        self.settings.to_map().iter().map(|(key, value)| format!("{key} = {value}\n")).collect()
    }

    fn change(&mut self, key: &str, text: &str) -> Result<(), String> {
        if key == "base" {
            *self = self.rebased(text)?;
            return Ok(());
        }
        self.check_key(key)?;
        self.settings.parse(key, text)?;
        self.base.check(&self.settings)
    }

    /// Another base keeps the settings that were changed, and brings its own defaults for the others.
    fn rebased(&self, name: &str) -> Result<Self, String> {
        let unknown =
            || format!("there is no base recipe {}; choose from: {}", quoted(name), Self::names().join(", "));
        let mut rebased = Self::of(trainable().find(|base| base.name() == name).ok_or_else(unknown)?);
        let defaults = Self::of(self.base).settings;
        for (key, value) in
            self.settings.to_map().iter().filter(|(key, value)| defaults.value(key) != Some(value))
        {
            rebased.check_key(key)?;
            rebased.settings.set(key, value)?;
        }
        rebased.base.check(&rebased.settings).map(|()| rebased)
    }

    fn check_key(&self, key: &str) -> Result<(), String> {
        if let Some(problem) = self.base.refuses_training(false) {
            return Err(problem.into());
        }
        let keys = self.settings.names();
        if keys.contains(&key) {
            return Ok(());
        }
        let owners = trainable().filter(|base| base.defaults().value(key).is_some());
        let owners = Vec::from_iter(owners.map(|base| base.name())).join(" and ");
        let hint = match keys.iter().map(|known| (strsim::damerau_levenshtein(known, key), known)).min() {
            _ if !owners.is_empty() => format!(" (it belongs to {owners})"),
            Some((..=2, known)) => format!(" (did you mean {known}?)"),
            _ => String::new(),
        };
        Err(format!(
            "unknown recipe key {}{hint}; the keys of {} are {}",
            quoted(key),
            self.name(),
            keys.join(", ")
        ))
    }

    pub(crate) fn of(base: &'static dyn Base) -> Self {
        Self { base, settings: base.defaults().with(BASE, base.name().to_owned()) }
    }

    /// The recipe of a checkpoint with this many `layers`.
    pub(crate) fn imported(layers: usize) -> Self {
        let mut recipe = Self::of(&imported::Imported);
        recipe.settings.put(accurate::ENCODER_LAYERS, layers);
        recipe
    }

    /// The defaults of the base that a model file's `values` name.
    pub(crate) fn base_of(values: &Map<String, Value>) -> Result<Self, String> {
        let name = values.get("base").and_then(Value::as_str);
        let base =
            BASES.iter().find(|base| Some(base.name()) == name).ok_or("its recipe has no known base")?;
        Ok(Self::of(*base))
    }

    /// Reads a model file's recipe, which has every key of its base and no other.
    pub(crate) fn from_stored(values: &Map<String, Value>) -> Result<Self, String> {
        let mut recipe = Self::base_of(values)?;
        if let Some(key) = recipe.settings.names().into_iter().find(|&key| !values.contains_key(key)) {
            return Err(format!("its recipe lacks {key}"));
        }
        values.iter().try_for_each(|(key, value)| recipe.settings.set(key, value))?;
        recipe.base.check(&recipe.settings).map(|()| recipe)
    }

    pub(crate) fn name(&self) -> &'static str {
        self.base.name()
    }

    /// This is 1 for a base that stores no words of its own.
    pub(crate) fn min_documents(&self) -> usize {
        self.settings.value("min_documents").map_or(1, |_| self.settings.get(MIN_DOCUMENTS))
    }

    pub(crate) fn training(&self) -> Training {
        self.base.training(&self.settings)
    }

    pub(crate) fn lexicon(&self, pretrained: &Pretrained) -> Lexicon {
        Lexicon {
            reader: pretrained.reader,
            rules: pretrained.rules.clone(),
            ..self.base.lexicon(&self.settings, pretrained.vectors.clone())
        }
    }

    /// Its main network, and that network's weights at zero. `keys` are the features that have a row in the table.
    pub(crate) fn network(
        &self,
        labels: Labels,
        extent: Extent,
        keys: KeyIndex,
        pretrained: &Pretrained,
    ) -> (Network, Params) {
        let mut params = Params::default();
        let encoder = pretrained.encoder.clone();
        let inputs = Inputs {
            lexicon: self.lexicon(pretrained),
            keys,
            encoder,
            labels: &labels,
            levels: extent.levels,
        };
        let layers = self.base.layers(&self.settings, inputs, &mut params);
        let mut network = Network::new(layers, labels, extent, self.settings.get(WINDOW));
        network.mask = self.base.coarse(&self.settings).map_or(network.mask, |coarse| coarse.mask);
        (network, params)
    }

    /// The recipe of its [`Coarse`] network. That shares each setting for which it has no key of its own.
    pub(crate) fn coarse(&self) -> Option<Self> {
        let Coarse { base, .. } = self.base.coarse(&self.settings)?;
        let mut coarse = Self::of(base);
        for key in base.defaults().names() {
            if let Some(value) = self.settings.value(&format!("{COARSE}{key}")).or(self.settings.value(key)) {
                coarse.settings.set(key, value).expect("the keys have the same range");
            }
        }
        Some(coarse)
    }

    /// Takes over the sizes of an `old` network, for the main or the coarse one. A size that was set to something
    /// else is an error.
    pub(crate) fn take_sizes(&mut self, old: &Self, for_coarse: bool) -> Result<(), String> {
        let defaults = self.base.defaults();
        for (key, theirs) in old.settings.sizes().filter(|(key, _)| !key.starts_with(COARSE)) {
            let key = format!("{}{key}", if for_coarse { COARSE } else { "" });
            if ![Some(theirs), defaults.value(&key)].contains(&self.settings.value(&key)) {
                return Err(format!(
                    "{key} is {theirs} in the model of --init, and cannot change; leave it out"
                ));
            }
            self.settings.set(&key, theirs)?;
        }
        Ok(())
    }

    /// Describes the entities that lie too deep for it.
    pub(crate) fn too_deep(&self) -> &'static str {
        match self.base.levels() {
            1 => "entities inside others, which only the fast, accurate and plsner recipes can learn",
            _ => "entities below the second level, which only the fast and accurate recipes can learn",
        }
    }
}

impl PartialEq for Recipe {
    fn eq(&self, other: &Self) -> bool {
        self.settings.to_map() == other.settings.to_map()
    }
}

impl fmt::Debug for Recipe {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Recipe").field(&self.settings.to_map()).finish()
    }
}

#[cfg(test)]
mod tests;
