//! Finds a table row by its hashed key.

use held_nn::kernels::{prefetch, vectorised};

/// Sorted 64-bit keys; a key's position is its row. A key that was never stored has no row, so an unseen
/// word never borrows the meaning of another, as it would in a table of hash buckets.
#[derive(Clone)]
pub(crate) struct KeyIndex {
    keys: Vec<u64>,
    buckets: Vec<Bucket>,
    /// A key's top bits are its bucket, and the next five its mark there.
    shift: u32,
}

/// Hashes are uniform, so a bucket has one or two keys, and most unknown keys find their mark missing.
#[derive(Clone, Copy, Default)]
struct Bucket {
    marks: u32,
    first: u32,
}

impl KeyIndex {
    /// `None` unless the keys are strictly increasing.
    pub fn new(keys: Vec<u64>) -> Option<Self> {
        if !keys.is_sorted_by(|a, b| a < b) {
            return None;
        }
        let bits = keys.len().max(2).ilog2();
        let mut own = Self { keys, buckets: vec![Bucket::default(); 1 << bits], shift: 64 - 5 - bits };
        for row in (0..own.keys.len()).rev() {
            let (bucket, mark) = own.place(own.keys[row]);
            own.buckets[bucket] = Bucket { marks: own.buckets[bucket].marks | mark, first: row as u32 };
        }
        Some(own)
    }

    pub fn keys(&self) -> &[u64] {
        &self.keys
    }

    #[inline]
    fn place(&self, key: u64) -> (usize, u32) {
        ((key >> self.shift >> 5) as usize, 1 << (key >> self.shift & 31))
    }

    #[inline]
    fn may_have(&self, key: u64) -> bool {
        let (bucket, mark) = self.place(key);
        self.buckets[bucket].marks & mark != 0
    }

    /// The first row that can be that of a key which it may have.
    #[inline]
    fn guess(&self, key: u64) -> u32 {
        let (bucket, mark) = self.place(key);
        let Bucket { marks, first } = self.buckets[bucket];
        first + (marks & (mark - 1)).count_ones()
    }

    #[inline]
    fn confirm(&self, key: u64, guess: u32) -> Option<u32> {
        let further = self.keys[guess as usize..].iter().position(|&own| own >= key)?;
        (self.keys[guess as usize + further] == key).then_some(guess + further as u32)
    }

    #[inline]
    pub fn row(&self, key: u64) -> Option<u32> {
        self.may_have(key).then(|| self.confirm(key, self.guess(key)))?
    }

    /// Hands over the place and the row of each of some `items` whose `key` has one. Waiting for many at once is far quicker than one by one.
    #[inline]
    pub fn each_known<T>(&self, items: &[T], key: impl Fn(&T) -> u64, mut take: impl FnMut(usize, u32)) {
        const AT_ONCE: usize = 64;
        // The newer instructions also count bits.
        vectorised(
            #[inline(always)]
            || {
                for (first, items) in (0..).step_by(AT_ONCE).zip(items.chunks(AT_ONCE)) {
                    let (mut candidates, mut guesses, mut count) = ([0; AT_ONCE], [0; AT_ONCE], 0);
                    for (at, item) in (0u8..).zip(items) {
                        // Whether a key is known is hard to foresee, so an unknown one is written too, and then written over.
                        candidates[count % AT_ONCE] = at;
                        count += usize::from(self.may_have(key(item)));
                    }
                    let candidates =
                        candidates[..count].iter().map(|&at| (usize::from(at), key(&items[usize::from(at)])));
                    for (guess, (_, key)) in guesses.iter_mut().zip(candidates.clone()) {
                        *guess = self.guess(key);
                        prefetch(&self.keys[*guess as usize]);
                    }
                    for (&guess, (at, key)) in guesses.iter().zip(candidates) {
                        if let Some(row) = self.confirm(key, guess) {
                            take(first + at, row);
                        }
                    }
                }
            },
        );
    }
}

#[cfg(test)]
mod tests {
    use held_nn::Rng;

    use super::*;

    #[test]
    fn rows_are_those_of_a_binary_search_also_among_keys_that_nearly_agree() {
        for mut rng in (0..200).map(Rng::with_seed) {
            let mask = [u64::MAX, 0xff, 0xff << 56, 0xf00f << 48][rng.usize(..4)];
            let mut some = |most| Vec::from_iter((0..rng.usize(..most)).map(|_| rng.u64(..) & mask));
            let (mut keys, mut asked) = (some(300), some(300));
            keys.sort_unstable();
            keys.dedup();
            asked.extend(keys.iter().chain(&[0, u64::MAX]));
            let index = KeyIndex::new(keys.clone()).unwrap();
            let row = |key: &u64| keys.binary_search(key).ok().map(|row| row as u32);
            assert!(asked.iter().all(|key| index.row(*key) == row(key)));
            let mut known = Vec::new();
            index.each_known(&asked, |&key| key, |_, row| known.push(row));
            assert_eq!(known, Vec::from_iter(asked.iter().filter_map(row)));
        }
    }
}
