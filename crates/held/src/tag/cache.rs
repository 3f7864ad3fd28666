//! Keeps what depends on a word alone: each word's embedding, and the far larger projected row of the frequent ones.

use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};

use held_nn::{Matrix, Params};
use xxhash_rust::xxh3::xxh3_64;

use crate::network::{Network, Word, Words};

/// A word's projected row is kept once the word has been in this many batches.
const FREQUENT: u32 = 3;
/// After this many batches the cache starts again, since other words may be frequent by now.
const LIFETIME: u32 = 20_000;
/// What an entry takes beside its rows.
const ENTRY_BYTES: usize = 64;

/// For keys that are hashes already.
#[derive(Default)]
struct Unchanged(u64);

impl Hasher for Unchanged {
    fn finish(&self) -> u64 {
        self.0
    }

    fn write(&mut self, _: &[u8]) {
        unreachable!("the keys are u64")
    }

    fn write_u64(&mut self, key: u64) {
        self.0 = key;
    }
}

/// A block, and a row in it.
type Place = (u32, u32);

struct Entry {
    identity: u64,
    embedded: Place,
    kept: Option<Place>,
    batches: u32,
    /// The last of those, and its row among the ones projected for that batch.
    last: Place,
}

/// One worker's cache. When it is full it drops all but the frequent words.
#[derive(Default)]
pub(crate) struct WordCache {
    entries: HashMap<u64, Entry, BuildHasherDefault<Unchanged>>,
    embedded: Vec<Matrix>,
    kept: Vec<Matrix>,
    /// The rows that this batch needs and that are not kept.
    projected: Matrix,
    batch: u32,
    embedded_bytes: usize,
    kept_bytes: usize,
    budget: usize,
}

fn row(blocks: &[Matrix], (block, row): Place) -> &[f32] {
    blocks[block as usize].row(row as usize)
}

impl WordCache {
    /// It outgrows `budget` bytes by at most two batches.
    pub fn new(budget: usize) -> Self {
        Self { budget, ..Self::default() }
    }

    /// The projected row and the identity of each word.
    pub fn rows<'a>(
        &mut self,
        network: &Network,
        params: &Params,
        words: impl Iterator<Item = &'a str>,
    ) -> (Vec<&[f32]>, Vec<u64>) {
        if self.batch == LIFETIME {
            *self = Self::new(self.budget);
        } else if self.embedded_bytes > self.budget / 2 {
            self.entries.retain(|_, entry| entry.kept.is_some());
            (self.embedded, self.embedded_bytes) = (Vec::new(), 0);
        }
        self.batch += 1;
        let has_room = self.kept_bytes < self.budget / 2;
        let (mut new, mut word, mut features) = (Words::default(), Word::default(), Vec::new());
        let (mut wanted, mut promoted) = (Vec::new(), Vec::new());
        let look_up = |text: &str| {
            let entry = self.entries.entry(xxh3_64(text.as_bytes())).or_insert_with(|| {
                let embedded = (self.embedded.len() as u32, new.identities.len() as u32);
                network.embedder.look_up(text, &mut features, &mut word);
                network.embedder.push(&mut new, &word, |_| true);
                Entry { identity: word.identity, embedded, kept: None, batches: 0, last: (0, 0) }
            });
            if entry.kept.is_none() && entry.last.0 != self.batch {
                entry.batches += 1;
                if has_room && entry.batches >= FREQUENT {
                    entry.kept = Some((self.kept.len() as u32, promoted.len() as u32));
                    promoted.push(entry.embedded);
                } else {
                    entry.last = (self.batch, wanted.len() as u32);
                    wanted.push(entry.embedded);
                }
            }
            (entry.kept.ok_or(entry.last.1), entry.identity)
        };
        let (places, identities): (Vec<Result<Place, u32>>, Vec<u64>) = words.map(look_up).unzip();

        if !new.identities.is_empty() {
            let block = network.embed(params, &new);
            self.embedded_bytes += size_of_val(block.values()) + block.rows() * ENTRY_BYTES;
            self.embedded.push(block);
        }
        let project = |places: &[Place]| {
            let rows: Vec<&[f32]> = places.iter().map(|&place| row(&self.embedded, place)).collect();
            (!rows.is_empty()).then(|| network.project(params, Matrix::from_rows(&rows)))
        };
        self.projected = Matrix::default();
        self.projected = project(&wanted).unwrap_or_default();
        if let Some(block) = project(&promoted) {
            self.kept_bytes += size_of_val(block.values());
            self.kept.push(block);
        }
        let find = |place: Result<Place, u32>| match place {
            Ok(kept) => row(&self.kept, kept),
            Err(projected) => self.projected.row(projected as usize),
        };
        (places.into_iter().map(find).collect(), identities)
    }
}
