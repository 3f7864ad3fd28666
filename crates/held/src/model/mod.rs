//! A trained model.

pub(crate) mod container;
mod file;
mod header;
mod import;
mod others;
mod rules;
mod version_1;
mod version_2;
pub(crate) mod weights;

use std::collections::BTreeMap;
use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::{Arc, Mutex};

pub(crate) use header::{History, VERSION};
use held_core::error::io_error;
use held_core::groups::Grouper;
use held_core::{LabelTree, Place, Result};
use held_encoder::Encoder;
use held_encoder::hub::checkpoint_name;
use held_formats::output::{MODEL_MAGIC, Product};
use held_nn::Params;
use held_nn::arrays::Arrays;
use held_rules::Rules;
use others::Others;
pub use rules::RulesInfo;
use serde::Serialize;

use crate::calibration::Calibration;
use crate::features;
use crate::inference::{Engine, Session};
use crate::masking::Masking;
use crate::network::Network;
use crate::pooling::Pooling;
use crate::reading::Reader;
use crate::recipes::Recipe;
use crate::vectors::Vectors;

/// A trained recogniser. Threads can share it.
pub struct Model {
    pub(crate) trained: Arc<Trained>,
    /// Only a job's model has any.
    pub(crate) others: Others,
    /// [`Model::tag`] borrows one of these, so that its word caches outlive the call. Each has a session for every model.
    pub(crate) idle: Mutex<Vec<Vec<Session>>>,
}

/// One trained network.
pub(crate) struct Part {
    pub recipe: Recipe,
    pub network: Network,
    /// Ready for tagging.
    pub params: Params,
    /// The same weights as they are saved, but for the tables' bytes, so that loading and saving changes no byte.
    pub stored: Arrays<'static>,
}

impl Part {
    /// Fills `params` from `stored`.
    pub fn new(
        recipe: Recipe,
        network: Network,
        mut params: Params,
        mut stored: Arrays<'static>,
    ) -> Result<Self, String> {
        weights::load(&mut stored, &mut params)?;
        Ok(Self { recipe, network, params, stored })
    }

    /// Its weights as a file holds them.
    pub fn arrays(&self) -> Arrays<'_> {
        let own = self.stored.iter().map(|(name, array)| (name.clone(), array.borrowed()));
        own.chain(weights::tables(&self.params)).collect()
    }
}

pub(crate) struct Trained {
    /// The network with the recipe's settings and the finest labels.
    pub main: Part,
    /// If there is one, it finds the spans, and the main network gives them roles.
    pub coarse: Option<Part>,
    pub calibration: Calibration,
    pub grouper: Grouper,
    /// If there is one, it chooses a role for each group from all its mentions.
    pub pooling: Option<Pooling>,
    pub masking: Masking,
    /// They are the networks' features, unless their matches are `reported`.
    pub rules: Arc<Rules>,
    /// What each label of the rules is called among the model's own.
    pub reported: BTreeMap<String, String>,
    pub history: History,
    /// The version of the file that it came from, or else the current one.
    pub format_version: u32,
}

impl Trained {
    /// Networks with nothing around them that is learned.
    pub fn new(main: Part, coarse: Option<Part>, history: History) -> Self {
        let calibration = Calibration::default();
        Self {
            rules: main.network.embedder.lexicon.rules.clone(),
            reported: BTreeMap::new(),
            masking: Masking::default(),
            main,
            coarse,
            calibration,
            grouper: Grouper::default(),
            pooling: None,
            history,
            format_version: VERSION,
        }
    }

    pub fn parts(&self) -> impl Iterator<Item = &Part> {
        [&self.main].into_iter().chain(&self.coarse)
    }

    pub fn engine(&self) -> Engine<'_> {
        let coarse = self.coarse.as_ref().map(|part| (&part.network, &part.params));
        Engine { coarse, ..Engine::new(&self.main.network, &self.main.params) }
    }

    pub fn encoder(&self) -> Option<&Arc<Encoder>> {
        self.main.network.transformer.as_ref().map(|transformer| &transformer.encoder)
    }

    pub fn reader(&self) -> Reader {
        self.main.network.embedder.lexicon.reader
    }

    /// The parts that read vectors share them.
    pub fn vectors(&self) -> Option<&Arc<Vectors>> {
        self.parts().find_map(|part| part.network.embedder.lexicon.vectors.as_ref())
    }
}

/// Facts about a model, as `held info` prints them.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Info {
    /// The version of the file format.
    pub format_version: u32,
    /// The version of the tokeniser.
    pub tokeniser_version: u32,
    /// The version of the word features.
    pub features_version: u32,
    /// The function that hashes them.
    pub hash: String,
    /// The version of held that trained it.
    pub trained_by: String,
    /// The number of training entities with each label.
    pub labels: BTreeMap<String, usize>,
    /// How deep it finds entities inside entities: 1 for flat.
    pub nesting_levels: usize,
    /// Whether it chooses one role for each group from all its mentions, rather than mention by mention.
    pub pools_roles: bool,
    /// The number of learned weights.
    pub parameters: usize,
    /// The name of the pre-trained transformer in it, if there is one. Its weights are not counted above.
    pub encoder: Option<String>,
    /// The number of word vectors in it, given or learned from unlabelled text.
    pub vectors: usize,
    /// Whether the file lists its vectors' words in plain text.
    pub readable_words: bool,
    /// Each word or part of one that it stores stood in at least this many documents of its training, or of that of
    /// the model which it started from. Given vectors and an encoder bring words of their own.
    pub min_documents: usize,
    /// The rules that it stores, if any.
    pub rules: Option<RulesInfo>,
    /// The share of the labelled words on dev that redaction hides by default, if that was measured.
    pub masking_recall: Option<f64>,
    /// The share of the words that it hides there which are labelled.
    pub masking_precision: Option<f64>,
    /// The seed of its training.
    pub seed: u64,
    /// The number of training documents.
    pub documents: usize,
    /// The number of tokens in them.
    pub tokens: usize,
    /// The number of tokens in the unlabelled text that it was given.
    pub unlabelled_tokens: u64,
    /// The number of dev documents; 0 if there were too few to spare any.
    pub dev_documents: usize,
    /// The number of epochs run; for `held`, by its BLSTM-CRF.
    pub epochs: usize,
    /// The epoch whose weights were kept.
    pub best_epoch: usize,
    /// The model's exact-span micro F1 on dev (on the training data, if there was no dev), from 0 to 1.
    pub dev_f1: f64,
}

impl Model {
    pub(crate) fn new(trained: Trained) -> Self {
        Self { trained: Arc::new(trained), others: Others::default(), idle: Mutex::default() }
    }

    /// While nothing else uses it.
    pub(crate) fn trained_mut(&mut self) -> &mut Trained {
        Arc::get_mut(&mut self.trained).expect("no tagger is left")
    }

    /// Reads a model file. `hf:NAME` and `hf:FOLDER` stand for a Hugging Face token-classification checkpoint, which
    /// is downloaded unless it is on this machine. `rules:FILE` and `rules:builtin` stand for rules.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        if let Some(name) = held_rules::named(path.as_ref()) {
            return Rules::load(name).map(Self::of_rules);
        }
        if let Some(checkpoint) = checkpoint_name(path.as_ref()) {
            return import::import(checkpoint).map(Self::new);
        }
        if path.as_ref().join("config.json").exists() {
            let path = path.as_ref().display();
            return Err(
                Place::file(&path).error(format!("this is a Hugging Face checkpoint; write hf:{path}"))
            );
        }
        let name = path.as_ref().display().to_string();
        let read = |mut file: File| {
            let mut bytes = Vec::new();
            // A huge file that was named by mistake is refused after its first bytes.
            file.by_ref().take(MODEL_MAGIC.len() as u64).read_to_end(&mut bytes)?;
            if bytes == MODEL_MAGIC {
                file.read_to_end(&mut bytes)?;
            }
            Ok(bytes)
        };
        let bytes = File::open(path).and_then(read).map_err(|cause| io_error("read", &name, &cause))?;
        file::read(&bytes, &name).map(Self::new)
    }

    /// Writes the model file, whole or not at all. It replaces a model, refuses a project, a labelled corpus or a
    /// read-only file, and keeps any other file as `PATH.1.old`.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        crate::warning_target(path.as_ref(), Product::Model).write(&self.to_bytes())
    }

    /// Reads the bytes of a model file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        file::read(bytes, "the data").map(Self::new)
    }

    /// The bytes of the model file.
    pub fn to_bytes(&self) -> Vec<u8> {
        file::write(&self.trained)
    }

    /// The label tree that it was trained with.
    pub fn labels(&self) -> &LabelTree {
        &self.trained.main.network.labels.tree
    }

    /// The recipe that it was trained with, every default resolved.
    pub fn recipe(&self) -> Recipe {
        self.trained.main.recipe.clone()
    }

    /// Facts about the model and its training.
    pub fn info(&self) -> Info {
        let (network, history) = (&self.trained.main.network, &self.trained.history);
        let tensors = self.trained.parts().flat_map(|part| part.params.tensors());
        let History {
            version,
            seed,
            documents,
            tokens,
            unlabelled_tokens,
            labels,
            dev_documents,
            epochs,
            best_epoch,
            dev_f1,
            inherited_min_documents,
        } = history.clone();
        Info {
            format_version: self.trained.format_version,
            tokeniser_version: self.trained.reader() as u32,
            features_version: self.trained.reader() as u32,
            hash: features::HASH.to_owned(),
            trained_by: version,
            labels,
            nesting_levels: network.extent.levels,
            pools_roles: self.trained.pooling.is_some(),
            parameters: tensors.map(held_nn::Tensor::size).sum(),
            encoder: self.trained.encoder().map(|encoder| encoder.description().name.clone()),
            vectors: self.trained.vectors().map_or(0, |vectors| vectors.index.keys().len()),
            readable_words: network.embedder.lexicon.replaces_unknown,
            min_documents: self
                .trained
                .main
                .recipe
                .min_documents()
                .min(inherited_min_documents.unwrap_or(usize::MAX)),
            rules: RulesInfo::of(&self.trained),
            masking_recall: self.trained.masking.default_point().map(|point| point.all.recall()),
            masking_precision: self.trained.masking.default_point().map(|point| point.all.precision()),
            seed,
            documents,
            tokens,
            unlabelled_tokens,
            dev_documents,
            epochs,
            best_epoch,
            dev_f1,
        }
    }
}

impl fmt::Debug for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Model").field(&self.info()).finish()
    }
}
