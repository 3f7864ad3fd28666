//! Decides which features get a row in the table.

use std::cmp::Reverse;
use std::collections::HashMap;

use crate::features::describe;
use crate::keys::KeyIndex;

/// The most frequent features of `words`, at most `most` of them, and how often each row occurs.
pub(super) fn choose_features(words: &[(&str, u32)], most: usize) -> (KeyIndex, Vec<u32>) {
    let mut counts: HashMap<u64, u32> = HashMap::new();
    let mut features = Vec::new();
    for &(word, count) in words {
        describe(word, &mut features);
        for feature in &features {
            let total = counts.entry(feature.key).or_default();
            *total = total.saturating_add(count);
        }
    }
    let mut rows: Vec<(u64, u32)> = counts.into_iter().collect();
    rows.sort_unstable_by_key(|&(key, count)| (Reverse(count), key));
    rows.truncate(most);
    rows.sort_unstable();
    let (keys, counts) = rows.into_iter().unzip();
    (KeyIndex::new(keys).expect("sorted and distinct"), counts)
}
