//! The state of a training between two epochs, kept beside the model until that is saved.
//!
//! With no random state to keep, it needs only the weights and the optimiser.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use held_core::coverage::Coverage;
use held_core::document::entities;
use held_core::error::io_error;
use held_core::{Place, Result};
use held_formats::output::Output;
use held_nn::arrays::{Arrays, prefixed, take_prefixed};
use held_nn::optimiser::Optimiser;
use held_nn::{Matrix, Params};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

use super::{Progress, Stage, State};
use crate::model::container::{seal_in_pieces, unseal};
use crate::model::weights::{load_matrix, store_matrix};
use crate::train::data::Data;
use crate::train::unlabelled::Unlabelled;

const MAGIC: &[u8; 8] = b"\x89HELDCKP";
/// Checkpoints never outlive a version of held, so the envelope's own version stays at this.
const ENVELOPE_VERSION: u32 = 1;
const BEST: &str = "best.";
const FINISHED: &str = "finished.";

/// Everything that decides a training's outcome.
#[derive(Clone, Serialize, Deserialize)]
struct Fingerprint {
    version: String,
    data: u64,
    settings: String,
}

#[derive(Serialize, Deserialize)]
struct Header {
    fingerprint: Fingerprint,
    progress: Progress,
    steps: u64,
}

/// A checkpoint of this very training.
pub(crate) struct Saved {
    header: Header,
    arrays: Arrays<'static>,
}

impl Saved {
    pub fn epoch(&self) -> usize {
        self.header.progress.epoch
    }
}

/// The place of a scratch file of a training. `None` if `model` is a device or a pipe, beside which nothing belongs.
pub(crate) fn scratch_path(model: &Path, extension: &str) -> Option<PathBuf> {
    (!fs::metadata(model).is_ok_and(|existing| !existing.is_file()))
        .then(|| model.with_added_extension(extension))
}

pub(crate) fn remove_scratch(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(cause) if cause.kind() != io::ErrorKind::NotFound => {
            Err(io_error("remove", path.display(), &cause))
        }
        _ => Ok(()),
    }
}

pub(crate) struct Checkpoint {
    pub path: PathBuf,
    fingerprint: Fingerprint,
}

impl Checkpoint {
    /// `None` if it has no [`scratch_path`].
    pub fn beside(
        model: &Path,
        stages: &[Stage],
        data: &Data,
        unlabelled: Option<&Unlabelled>,
        seed: u64,
    ) -> Option<Self> {
        let path = scratch_path(model, "checkpoint")?;
        let mut hash = Xxh3::new();
        let mut add = |bytes: &[u8]| {
            hash.update(&(bytes.len() as u64).to_le_bytes());
            hash.update(bytes);
        };
        let Stage { recipe, network, .. } = stages.last()?;
        // The starting weights stand for the model of --init.
        for tensor in stages.iter().flat_map(|stage| stage.params.tensors()) {
            add(&store_matrix(&tensor.values).bytes);
        }
        add(network.labels.tree.to_toml().as_bytes());
        let (rules, lists) = network.embedder.lexicon.rules.store();
        add(&serde_json::to_vec(&rules).ok()?);
        add(&Vec::from_iter(lists.into_iter().flat_map(u64::to_le_bytes)));
        unlabelled.iter().for_each(|text| add(&text.archive.digest.to_le_bytes()));
        network.transformer.iter().for_each(|transformer| add(&transformer.encoder.digest().to_le_bytes()));
        let taught = unlabelled.and_then(|text| text.taught.as_ref());
        taught.iter().flat_map(|taught| &taught.gold).for_each(|gold| add(format!("{gold:?}").as_bytes()));
        for documents in [&data.train, &data.dev] {
            add(&(documents.len() as u64).to_le_bytes());
            for document in documents {
                add(document.text.as_bytes());
                add(format!("{:?}", Coverage::of(document)).as_bytes());
                for entity in entities(document) {
                    add(format!(
                        "{} {} {} {:?} {}",
                        entity.start, entity.end, entity.partial, entity.group, entity.label
                    )
                    .as_bytes());
                }
            }
        }
        if let Some(vectors) = stages.iter().find_map(|stage| stage.network.embedder.lexicon.vectors.as_ref())
        {
            vectors.index.keys().iter().for_each(|key| add(&key.to_le_bytes()));
            add(&vectors.values);
        }
        let settings = format!("{recipe:?}, seed {seed}");
        let fingerprint =
            Fingerprint { version: env!("CARGO_PKG_VERSION").into(), data: hash.digest(), settings };
        Some(Self { path, fingerprint })
    }

    pub fn save(&self, state: &mut State) -> Result<()> {
        let header = Header {
            fingerprint: self.fingerprint.clone(),
            progress: state.progress,
            steps: state.optimiser.steps,
        };
        let mut arrays: Arrays = matrices(&mut state.params, &mut state.optimiser)
            .map(|(name, matrix)| (name, store_matrix(matrix)))
            .collect();
        arrays.extend(prefixed(BEST, &state.best).chain(prefixed(FINISHED, &state.finished)));
        let mut output = Output::create(&self.path)?;
        seal_in_pieces(MAGIC, ENVELOPE_VERSION, &header, &arrays, |piece| output.write(piece))?;
        output.finish()
    }

    /// `None` if there is no checkpoint.
    pub fn load(&self) -> Result<Option<Saved>> {
        let bytes = match fs::read(&self.path) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(None),
            other => other.map_err(|cause| io_error("read", self.path.display(), &cause))?,
        };
        let opened = unseal(MAGIC, &bytes).and_then(|sealed| sealed.open());
        let (header, mut arrays): (Header, Arrays) = opened.map_err(|problem| self.refuse(&problem))?;
        let theirs = &header.fingerprint;
        let ours = &self.fingerprint;
        if theirs.version != ours.version {
            Err(self
                .refuse(&format!("it was written by held {}, and this is {}", theirs.version, ours.version)))
        } else if theirs.settings != ours.settings {
            Err(self.refuse("it comes from other settings, another seed or other data"))
        } else if theirs.data != ours.data {
            Err(self.refuse("it comes from other data (documents, dev split, label tree, vectors, encoder, unlabelled text, teacher, --with or --init)"))
        } else {
            Ok(Some(Saved { header, arrays: take_prefixed("", &mut arrays) }))
        }
    }

    /// Brings `state` to where `saved` was. Returns true if that was in a later network: `state.best` is then
    /// final, and `saved` is left for that network.
    pub fn restore(&self, saved: &mut Option<Saved>, state: &mut State) -> Result<bool> {
        let finished = saved.as_mut().map(|saved| take_prefixed(FINISHED, &mut saved.arrays));
        if let Some(finished) = finished.filter(|finished| !finished.is_empty()) {
            state.best = finished;
            return Ok(true);
        }
        let Some(Saved { header, mut arrays }) = saved.take() else { return Ok(false) };
        matrices(&mut state.params, &mut state.optimiser)
            .try_for_each(|(name, matrix)| load_matrix(&arrays, &name, matrix))
            .map_err(|problem| self.refuse(&problem))?;
        state.params.pack(true);
        state.optimiser.resume_at(header.steps);
        (state.progress, state.best) = (header.progress, take_prefixed(BEST, &mut arrays));
        Ok(false)
    }

    fn refuse(&self, problem: &str) -> held_core::Error {
        let remedy = "repeat the first command exactly, or leave out --resume to start again";
        Place::file(self.path.display())
            .error(format!("cannot resume from this checkpoint: {problem}; {remedy}"))
    }

    pub fn remove(&self) -> Result<()> {
        remove_scratch(&self.path)
    }
}

/// All that an update changes, under names for the file.
fn matrices<'a>(
    params: &'a mut Params,
    optimiser: &'a mut Optimiser,
) -> impl Iterator<Item = (String, &'a mut Matrix)> {
    let tensors = params.tensors_mut().iter_mut().chain(optimiser.average.tensors_mut());
    let all = tensors.map(|tensor| &mut tensor.values).chain(&mut optimiser.moments);
    all.enumerate().map(|(index, matrix)| (format!("state.{index}"), matrix))
}
