//! Finds a table row by its hashed key.

use held_nn::kernels::prefetch;

/// Sorted 64-bit keys; a key's position is its row. A key that was never stored has no row, so an unseen
/// word never borrows the meaning of another, as it would in a table of hash buckets.
#[derive(Clone)]
pub(crate) struct KeyIndex {
    keys: Vec<u64>,
    /// Where the keys with each value of the top bits begin. Hashes are uniform, so these runs are short.
    starts: Vec<u32>,
    shift: u32,
}

impl KeyIndex {
    /// `None` unless the keys are strictly increasing.
    pub fn new(keys: Vec<u64>) -> Option<Self> {
        if !keys.is_sorted_by(|a, b| a < b) {
            return None;
        }
        let bits = keys.len().max(2).ilog2() + 1;
        let mut starts = vec![0; (1 << bits) + 1];
        keys.iter().for_each(|key| starts[(key >> (64 - bits)) as usize + 1] += 1);
        (1..starts.len()).for_each(|run| starts[run] += starts[run - 1]);
        Some(Self { keys, starts, shift: 64 - bits })
    }

    pub fn keys(&self) -> &[u64] {
        &self.keys
    }

    /// Brings what [`KeyIndex::row`] will read into the cache. Waiting for many keys at once is far quicker.
    pub fn fetch(&self, keys: impl Iterator<Item = u64> + Clone) {
        let starts = keys.map(|key| &self.starts[(key >> self.shift) as usize]);
        starts.clone().for_each(prefetch);
        starts.filter_map(|&start| self.keys.get(start as usize)).for_each(prefetch);
    }

    #[inline]
    pub fn row(&self, key: u64) -> Option<u32> {
        let start = self.starts[(key >> self.shift) as usize] as usize;
        // Nearly every run is shorter than this, and counting needs no guess at a branch.
        let place = match self.keys.get(start..start + 4) {
            Some(near) if near[3] >= key => {
                start + near[..3].iter().map(|&own| usize::from(own < key)).sum::<usize>()
            }
            _ => start + self.keys[start..].iter().take_while(|&&own| own < key).count(),
        };
        (self.keys.get(place) == Some(&key)).then_some(place as u32)
    }
}
