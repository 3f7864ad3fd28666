//! Keeps what depends on a word alone: each word's embedding, and the far larger projected row of the frequent ones.

use held_nn::kernels::prefetch;
use held_nn::{InputRows, Matrix, Params};

use crate::network::{Network, Word, Words};
use crate::reading::Seen;

/// A word's projected row is kept once the word has been in this many batches.
const FREQUENT: u8 = 3;
/// After this many batches the cache starts again, since other words may be frequent by now.
const LIFETIME: u16 = 20_000;
/// What an entry takes beside its rows.
const ENTRY_BYTES: usize = 2 * size_of::<Entry>();
const FIRST_ENTRIES: usize = 1 << 10;
/// An entry is asked for this many tokens before it is read.
const AHEAD: usize = 16;

/// Rows in one block of memory that is taken once and used again. Many small blocks, freed together now and then,
/// would leave a server's heap ever more scattered.
#[derive(Default)]
struct Slab {
    /// What lies past the `rows` is stale.
    values: Vec<f32>,
    rows: usize,
    width: usize,
}

impl Slab {
    fn row(&self, row: u32) -> &[f32] {
        &self.values[row as usize * self.width..][..self.width]
    }

    /// Room for more rows. The first time, it takes `budget` bytes. The system gives them only as they are written.
    fn extend(&mut self, rows: usize, width: usize, budget: usize) -> &mut [f32] {
        if self.values.capacity() == 0 {
            self.values.reserve_exact(budget / size_of::<f32>());
        }
        let new = self.rows * width..(self.rows + rows) * width;
        (self.rows, self.width) = (self.rows + rows, width);
        self.values.resize(new.end.max(self.values.len()), 0.0);
        &mut self.values[new]
    }

    fn append(&mut self, block: &Matrix, budget: usize) {
        self.extend(block.rows(), block.columns(), budget).copy_from_slice(block.values());
    }
}

/// The words' embeddings: rounded if the network will round them anyway, and else as floats.
#[derive(Default)]
struct Embedded {
    rounded: InputRows,
    floats: Slab,
    rows: usize,
    bytes: usize,
}

impl Embedded {
    fn append(&mut self, (network, params): (&Network, &Params), block: &Matrix, budget: usize) {
        let is_rounded = network.rounded_projection(params).is_some();
        let row_bytes = block.columns() * if is_rounded { 1 } else { size_of::<f32>() };
        // A last batch goes past the `budget`. Short rows have room for it in what their entries are charged.
        if is_rounded {
            self.rounded.reserve(budget / row_bytes, block.columns());
            self.rounded.append(block);
        } else {
            self.floats.append(block, 2 * budget);
        }
        (self.rows, self.bytes) =
            (self.rows + block.rows(), self.bytes + block.rows() * (row_bytes + ENTRY_BYTES));
    }

    fn clear(&mut self) {
        self.rounded.clear();
        (self.floats.rows, self.rows, self.bytes) = (0, 0, 0);
    }

    /// Appends the projections of some `rows` to `target`.
    fn project(
        &self,
        (network, params): (&Network, &Params),
        rows: &[u32],
        target: &mut Slab,
        budget: usize,
    ) {
        if rows.is_empty() {
            return;
        }
        if let Some(projection) = network.rounded_projection(params) {
            projection.write(&self.rounded, rows, target.extend(rows.len(), projection.width, budget));
        } else {
            let rows = Vec::from_iter(rows.iter().map(|&row| self.floats.row(row)));
            target.append(&network.project(params, Matrix::from_rows(&rows)), budget);
        }
    }
}

#[derive(Clone, Copy, Default)]
#[repr(align(32))]
struct Entry {
    /// This is 0 in a free place.
    key: u64,
    identity: u64,
    embedded: u32,
    /// Among the kept rows, or else among those that were projected for its last batch.
    row: u32,
    last_batch: u16,
    batches: u8,
    is_kept: bool,
}

/// A hash table of our own, because no library's can be asked for an entry ahead of time.
#[derive(Default)]
struct Entries {
    /// Their number is a power of two.
    places: Vec<Entry>,
    count: usize,
}

impl Entries {
    fn first_place(&self, key: u64) -> usize {
        (key >> 1) as usize & (self.places.len() - 1)
    }

    /// The entry with this key, or the free place for it.
    fn find(&mut self, key: u64) -> &mut Entry {
        let mut at = self.first_place(key);
        while ![key, 0].contains(&self.places[at].key) {
            at = (at + 1) & (self.places.len() - 1);
        }
        &mut self.places[at]
    }

    /// Keeps some, in so many `places`.
    fn rebuild(&mut self, places: usize, keep: impl Fn(&Entry) -> bool) {
        let kept = Vec::from_iter(self.places.drain(..).filter(|entry| entry.key != 0 && keep(entry)));
        self.places.resize(places, Entry::default());
        self.count = kept.len();
        kept.into_iter().for_each(|entry| *self.find(entry.key) = entry);
    }

    fn reserve(&mut self, more: usize) {
        let needed = FIRST_ENTRIES.max((self.count + more) * 4 / 3 + 1);
        if needed > self.places.len() {
            self.rebuild(needed.next_power_of_two(), |_| true);
        }
    }
}

/// One worker's cache. When it is full it drops all but the frequent words.
#[derive(Default)]
pub(crate) struct WordCache {
    entries: Entries,
    embedded: Embedded,
    kept: Slab,
    /// The rows that this batch needs and that are not kept.
    passing: Slab,
    /// The words that it meets for the first time.
    new: Words,
    batch: u16,
    budget: usize,
}

impl WordCache {
    /// It outgrows `budget` bytes by at most two batches.
    pub fn new(budget: usize) -> Self {
        Self { budget, ..Self::default() }
    }

    fn make_room(&mut self) {
        let starts_again = self.batch == LIFETIME;
        if starts_again || self.embedded.bytes > self.budget - self.kept_budget() {
            self.entries.rebuild(self.entries.places.len(), |entry| entry.is_kept && !starts_again);
            self.embedded.clear();
        }
        if starts_again {
            (self.kept.rows, self.batch) = (0, 0);
        }
    }

    fn kept_budget(&self) -> usize {
        self.budget / 2
    }

    /// The projected row and the identity of each word. What is `seen` of one is asked only if its key is new.
    pub fn rows<'a>(
        &mut self,
        network: &Network,
        params: &Params,
        keys: &[u64],
        seen: impl Fn(usize) -> Seen<'a>,
    ) -> (Vec<&[f32]>, Vec<u64>) {
        self.make_room();
        self.entries.reserve(keys.len());
        self.batch += 1;
        let kept_budget = self.kept_budget();
        // Until a row has been kept, its size is not known.
        let room = kept_budget
            .checked_div(self.kept.width * size_of::<f32>())
            .map_or(1, |rows| rows.saturating_sub(self.kept.rows));
        let (new, mut word, mut features) = (&mut self.new, Word::default(), Vec::new());
        new.clear();
        let (mut wanted, mut promoted) = (Vec::with_capacity(keys.len()), Vec::new());
        let (mut places, mut identities) = (Vec::with_capacity(keys.len()), Vec::with_capacity(keys.len()));
        for (at, key) in keys.iter().enumerate() {
            if let Some(&coming) = keys.get(at + AHEAD) {
                prefetch(&self.entries.places[self.entries.first_place(coming)].key);
            }
            let entry = self.entries.find(*key);
            if entry.key == 0 {
                let embedded = (self.embedded.rows + new.identities.len()) as u32;
                network.embedder.look_up(&seen(at), &mut features, &mut word);
                network.embedder.push(new, &word, |_| true);
                *entry = Entry { key: *key, identity: word.identity, embedded, ..Entry::default() };
            }
            if !entry.is_kept && entry.last_batch != self.batch {
                (entry.last_batch, entry.batches) = (self.batch, entry.batches.saturating_add(1));
                entry.is_kept = promoted.len() < room && entry.batches >= FREQUENT;
                let (list, first) =
                    if entry.is_kept { (&mut promoted, self.kept.rows) } else { (&mut wanted, 0) };
                entry.row = (first + list.len()) as u32;
                list.push(entry.embedded);
            }
            places.push((entry.is_kept, entry.row));
            identities.push(entry.identity);
        }
        self.entries.count += new.identities.len();

        if !new.identities.is_empty() {
            self.embedded.append((network, params), &network.embed(params, new), self.budget - kept_budget);
        }
        self.passing.rows = 0;
        self.embedded.project((network, params), &promoted, &mut self.kept, kept_budget);
        self.embedded.project((network, params), &wanted, &mut self.passing, 0);
        let slabs = [&self.passing, &self.kept];
        (places.into_iter().map(|(is_kept, row)| slabs[usize::from(is_kept)].row(row)).collect(), identities)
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
                let batch = [(); 4].map(|()| rng.usize(1..words.len())).map(|end| rng.usize(..end));
                let (keys, seen) =
                    (batch.map(|word| 2 * word as u64 + 1), |at: usize| Seen::cased(&words[batch[at]]));
                let mut new = WordCache::new(budget);
                assert_eq!(cache.rows(network, params, &keys, seen), new.rows(network, params, &keys, seen));
            }
        });
        assert!(
            cache.kept.rows > 0
                && cache.embedded.bytes <= budget
                && cache.entries.places.len() == FIRST_ENTRIES
        );
        assert_eq!(4 * cache.kept.values.capacity(), cache.kept_budget());
    }
}
