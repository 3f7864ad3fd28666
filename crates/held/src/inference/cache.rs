//! Keeps what depends on a word alone: each word's embedding, and the far larger projected row of the frequent ones.

use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};

use held_nn::{Matrix, Params};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::network::{Network, Word, Words};
use crate::reading::Seen;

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

/// Rows in one block of memory that is taken once and used again. Many small blocks, freed together now and then,
/// would leave a server's heap ever more scattered.
#[derive(Default)]
struct Slab {
    values: Vec<f32>,
    width: usize,
}

impl Slab {
    fn rows(&self) -> u32 {
        (self.values.len() / self.width.max(1)) as u32
    }

    fn row(&self, row: u32) -> &[f32] {
        &self.values[row as usize * self.width..][..self.width]
    }

    fn bytes(&self) -> usize {
        size_of_val(&self.values[..])
    }

    /// The first time, it takes `budget` bytes. The system gives them only as they are written.
    fn append(&mut self, block: &Matrix, budget: usize) {
        if self.values.capacity() == 0 {
            self.values.reserve_exact(budget / size_of::<f32>());
        }
        self.width = block.columns();
        self.values.extend_from_slice(block.values());
    }
}

/// Where a word's projected row lies.
#[derive(Clone, Copy)]
enum Projection {
    Kept(u32),
    /// Among the rows of the batch in hand.
    Passing(u32),
}

struct Entry {
    identity: u64,
    embedded: u32,
    kept: Option<u32>,
    batches: u32,
    last_batch: u32,
    /// Its row among those that were projected for that batch.
    last_row: u32,
}

/// One worker's cache. When it is full it drops all but the frequent words.
#[derive(Default)]
pub(crate) struct WordCache {
    entries: HashMap<u64, Entry, BuildHasherDefault<Unchanged>>,
    embedded: Slab,
    kept: Slab,
    /// The rows that this batch needs and that are not kept.
    projected: Matrix,
    batch: u32,
    budget: usize,
}

impl WordCache {
    /// It outgrows `budget` bytes by at most two batches.
    pub fn new(budget: usize) -> Self {
        Self { budget, ..Self::default() }
    }

    fn make_room(&mut self) {
        if self.batch == LIFETIME {
            self.entries.clear();
            self.kept.values.clear();
            self.embedded.values.clear();
            self.batch = 0;
        } else if self.embedded.bytes() + self.embedded.rows() as usize * ENTRY_BYTES > self.budget / 2 {
            self.entries.retain(|_, entry| entry.kept.is_some());
            self.embedded.values.clear();
        }
    }

    /// The projected row and the identity of each word.
    pub fn rows<'a>(
        &mut self,
        network: &Network,
        params: &Params,
        words: impl Iterator<Item = Seen<'a>>,
    ) -> (Vec<&[f32]>, Vec<u64>) {
        self.make_room();
        self.batch += 1;
        let has_room = self.kept.bytes() < self.budget / 2;
        let (first_embedded, first_kept) = (self.embedded.rows(), self.kept.rows());
        let (mut new, mut word, mut features) = (Words::default(), Word::default(), Vec::new());
        let (mut wanted, mut promoted) = (Vec::new(), Vec::new());
        let look_up = |seen: Seen| {
            let entry = self
                .entries
                .entry(xxh3_64_with_seed(seen.word.as_bytes(), seen.circumstances()))
                .or_insert_with(|| {
                    let embedded = first_embedded + new.identities.len() as u32;
                    network.embedder.look_up(&seen, &mut features, &mut word);
                    network.embedder.push(&mut new, &word, |_| true);
                    Entry {
                        identity: word.identity,
                        embedded,
                        kept: None,
                        batches: 0,
                        last_batch: 0,
                        last_row: 0,
                    }
                });
            if entry.kept.is_none() && entry.last_batch != self.batch {
                entry.batches += 1;
                if has_room && entry.batches >= FREQUENT {
                    entry.kept = Some(first_kept + promoted.len() as u32);
                    promoted.push(entry.embedded);
                } else {
                    entry.last_batch = self.batch;
                    entry.last_row = wanted.len() as u32;
                    wanted.push(entry.embedded);
                }
            }
            (entry.kept.map_or(Projection::Passing(entry.last_row), Projection::Kept), entry.identity)
        };
        let (places, identities): (Vec<Projection>, Vec<u64>) = words.map(look_up).unzip();

        if !new.identities.is_empty() {
            self.embedded.append(&network.embed(params, &new), self.budget);
        }
        let project = |rows: &[u32]| {
            let rows: Vec<&[f32]> = rows.iter().map(|&row| self.embedded.row(row)).collect();
            (!rows.is_empty()).then(|| network.project(params, Matrix::from_rows(&rows)))
        };
        self.projected = Matrix::default();
        self.projected = project(&wanted).unwrap_or_default();
        if let Some(block) = project(&promoted) {
            self.kept.append(&block, self.budget);
        }
        let find = |place: Projection| match place {
            Projection::Kept(kept) => self.kept.row(kept),
            Projection::Passing(projected) => self.projected.row(projected as usize),
        };
        (places.into_iter().map(find).collect(), identities)
    }
}

#[cfg(test)]
mod tests {
    use held_core::{Document, Entity};
    use held_nn::{Rng, Workers};

    use super::*;
    use crate::{Recipe, Trainer};

    #[test]
    fn a_small_cache_gives_the_rows_of_a_new_one_and_stays_in_its_memory() {
        let words: Vec<String> = (0..400).map(|number| format!("w{number}")).collect();
        let documents =
            [" ", " , "].map(|gap| Document::annotated(words.join(gap), [Entity::new(0, 2, "X")]));
        let settings = [("epochs", 1), ("width", 4), ("x.table_width", 4)];
        let recipe =
            settings.iter().try_fold(Recipe::default(), |recipe, (key, value)| recipe.set(key, value));
        let model = Trainer::new().recipe(recipe.unwrap()).train(&documents).unwrap();
        let (network, params) = model.trained.engine().main;
        let budget = 8192;
        let (mut cache, mut rng) = (WordCache::new(budget), Rng::with_seed(0));
        Workers::new(1).unwrap().run(|| {
            for _ in 0..LIFETIME + 500 {
                let batch = [(); 4].map(|()| rng.usize(1..words.len())).map(|end| &*words[rng.usize(..end)]);
                let mut new = WordCache::new(budget);
                let expected = new.rows(network, params, batch.map(Seen::cased).into_iter());
                assert_eq!(cache.rows(network, params, batch.map(Seen::cased).into_iter()), expected);
            }
        });
        assert!(cache.kept.rows() > 0);
        assert_eq!([cache.kept, cache.embedded].map(|slab| 4 * slab.values.capacity()), [budget; 2]);
    }
}
