//! The teacher's work so far, kept beside the checkpoint so that a later run need not ask for it again.
//!
//! It is a series of envelopes, one for each batch, each after its length. It holds no text.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use held_core::error::io_error;
use held_core::{Document, Result};
use held_formats::output::private_file;
use held_nn::arrays::Array;
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use crate::model::container::{seal, unseal};

const MAGIC: &[u8; 8] = b"\x89HELDTGT";

/// For each text, each entity's start, end, label and whether that is partial.
pub(super) type Labelling = Vec<Vec<(usize, usize, String, bool)>>;

/// What the teacher made of one batch.
#[derive(Default)]
pub(super) struct Work {
    pub labelling: Labelling,
    /// `[tokens, width]`: the direction of each of its transformer's states, in eight bits, if those are wanted.
    pub states: Vec<u8>,
}

pub(super) struct Journal {
    path: PathBuf,
    /// This is a hash of the teacher and of all texts so far.
    hash: Xxh3,
    /// Where the work on those texts ends. What follows may be cut off, or be about other texts.
    end: u64,
}

impl Journal {
    /// `teacher` stands for all that decides the work, other than the texts.
    pub fn new(path: &Path, teacher: u64) -> Self {
        Self { path: path.into(), hash: Xxh3::with_seed(teacher), end: 0 }
    }

    /// The work on the next batch: as it was recorded, or else from `make`.
    pub fn work(
        &mut self,
        batch: &mut [Document],
        make: impl FnOnce(&mut [Document]) -> Result<Work>,
    ) -> Result<Work> {
        batch.iter().for_each(|document| self.hash.update(&xxh3_64(document.text.as_bytes()).to_le_bytes()));
        if let Some(work) = self.recall() {
            return Ok(work);
        }
        let work = make(batch)?;
        let arrays = [("states".into(), Array::from_i8(&[work.states.len()], &work.states))];
        let sealed = seal(MAGIC, 1, &(self.hash.digest(), &work.labelling), &arrays.into());
        let frame = [&(sealed.len() as u64).to_le_bytes(), &sealed[..]].concat();
        let append = |mut file: File| {
            file.set_len(self.end)?;
            file.seek(SeekFrom::Start(self.end))?;
            file.write_all(&frame)
        };
        let file = private_file().open(&self.path);
        file.and_then(append).map_err(|cause| io_error("write", self.path.display(), &cause))?;
        self.end += frame.len() as u64;
        Ok(work)
    }

    fn recall(&mut self) -> Option<Work> {
        let mut length = [0; 8];
        let mut bytes = Vec::new();
        let mut file = File::open(&self.path).ok()?;
        file.seek(SeekFrom::Start(self.end)).and_then(|_| file.read_exact(&mut length)).ok()?;
        file.take(u64::from_le_bytes(length)).read_to_end(&mut bytes).ok()?;
        let ((hash, labelling), arrays) = unseal(MAGIC, &bytes).ok()?.open::<(u64, Labelling)>().ok()?;
        let states = arrays.get("states")?.bytes.to_vec();
        (hash == self.hash.digest()).then(|| {
            self.end += 8 + bytes.len() as u64;
            Work { labelling, states }
        })
    }
}
