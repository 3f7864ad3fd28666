//! A named-entity recogniser that you train on your own documents. It finds entities inside entities, and
//! tells their roles from context.
//!
//! ```
//! use held::{Document, Entity, LabelTree, Trainer};
//!
//! // The names are fictional. Real training data comes from a file: `held::read("train.jsonl")?`.
//! let names = ["Ada", "Bea", "Cy", "Dov", "Eli", "Fay", "Gus", "Hal"];
//! let mut documents = Vec::new();
//! for thief in names {
//!     for owner in names {
//!         let at = thief.len() + " stole ".len();
//!         let entities = [Entity::new(0, thief.len(), "SUSPECT"), Entity::new(at, at + owner.len(), "VICTIM")];
//!         documents.push(Document::annotated(format!("{thief} stole {owner}'s car"), entities));
//!     }
//! }
//! let labels = LabelTree::from_toml(r#"PERSON = ["SUSPECT", "VICTIM"]"#)?;
//! let model = Trainer::new().labels(labels).train(&documents)?;
//!
//! let entities = model.tag("Anna stole Ada's car")?;
//! assert_eq!(entities[1].text, "Ada");
//! assert_eq!(entities[1].path, ["PERSON", "VICTIM"]);
//! # Ok::<(), held::Error>(())
//! ```
//!
//! Offsets count Unicode code points, not bytes. [`Model::save`] and [`Model::load`] keep a model in one
//! file, a [`Tagger`] tags many documents on all cores, and [`evaluate`] scores them.

mod agreement;
mod archive;
mod calibration;
mod event;
mod features;
mod inference;
pub mod jobs;
mod keys;
mod labels;
mod lexicon;
mod masking;
mod model;
mod network;
mod pipeline;
mod pooling;
mod reading;
mod recipes;
mod settings;
mod sources;
mod train;
mod unknown;
mod vectors;
mod windows;

use std::io::Write;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

pub use event::Event;
pub use held_core::rows::{Row, rows};
pub use held_core::score::{GroupScores, Mistakes, Report, Score, Scores, evaluate};
pub use held_core::{Document, Entity, Error, ErrorKind, LabelTree, Result};
use held_formats::output::{Product, Target};
use held_formats::read::{Options, Reader};
pub use model::{Info, Model, RulesInfo};
pub use pipeline::Tagger;
pub use recipes::Recipe;
pub use train::Trainer;
pub use vectors::VectorTrainer;

/// Reads all documents of a file or a folder, in any format of `docs/formats.md`. What had to be guessed,
/// repaired or left out is reported on standard error.
pub fn read(path: impl AsRef<Path>) -> Result<Vec<Document>> {
    Reader::open(path.as_ref(), warning_options())?.collect()
}

/// Reads a file of any size, one document at a time. Plain text comes in passages: each line, with those that
/// go on with its sentence.
pub fn stream<P: AsRef<Path>>(path: P) -> Result<impl Iterator<Item = Result<Document>> + Send + use<P>> {
    Reader::open(path.as_ref(), Options { passages: true, ..warning_options() })
}

/// Functions that take no listener say their warnings on standard error.
fn warn(message: String) {
    _ = writeln!(std::io::stderr(), "warning: {message}");
}

fn warning_options() -> Options {
    Options { listener: Some(Arc::new(|notes| notes.messages().for_each(warn))), ..Options::default() }
}

fn warning_target(path: &Path, product: Product) -> Target {
    Target { warn: Arc::new(warn), ..Target::new(path, product) }
}

/// The random numbers for one position in a training.
fn rng_at(position: [u64; 3]) -> held_nn::Rng {
    held_nn::Rng::with_seed(xxhash_rust::xxh3::xxh3_64(position.map(u64::to_le_bytes).as_flattened()))
}

/// Fails once the caller has asked to stop.
fn check_stop(flag: Option<&AtomicBool>, message: impl std::fmt::Display) -> Result<()> {
    match flag.is_some_and(|flag| flag.load(Ordering::Relaxed)) {
        true => Err(held_core::error::error(ErrorKind::Interrupted, message)),
        false => Ok(()),
    }
}

/// The most threads that are started, whatever is asked for.
const MOST_THREADS: usize = 256;

/// 0 stands for one for each core.
fn thread_count(threads: usize) -> usize {
    let cores = || std::thread::available_parallelism().map_or(1, usize::from);
    if threads == 0 { cores() } else { threads }.min(MOST_THREADS)
}

/// Starts `threads` workers, or one for each core if that is 0.
fn start_workers(threads: usize) -> Result<held_nn::Workers> {
    held_nn::check_instructions().map_err(|problem| held_core::error::error(ErrorKind::Input, problem))?;
    let threads = thread_count(threads);
    held_nn::Workers::new(threads)
        .map_err(|cause| held_core::error::io_error("start", format!("{threads} threads"), &cause))
}
