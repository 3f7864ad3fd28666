//! Decides which features get a row in the table.

use std::cmp::Reverse;
use std::collections::HashMap;

use crate::keys::KeyIndex;
use crate::lexicon::Lexicon;

/// A row that was trained before counts as seen this often, so that it is seldom hidden.
const INHERITED_COUNT: u32 = 10;

/// The `inherited` keys and at most `most` of the commonest features of `words`, and how often each occurs.
pub(super) fn choose_rows(
    lexicon: &Lexicon,
    words: &[(&str, u32)],
    most: usize,
    inherited: &[u64],
) -> (KeyIndex, Vec<u32>) {
    let mut counts: HashMap<u64, u32> = inherited.iter().map(|&key| (key, INHERITED_COUNT)).collect();
    let mut features = Vec::new();
    for &(word, count) in words {
        lexicon.describe(word, &mut features);
        for feature in &features {
            let total = counts.entry(feature.key).or_default();
            *total = total.saturating_add(count);
        }
    }
    let mut rows: Vec<(u64, u32)> = counts.into_iter().filter(|&(_, count)| count > 0).collect();
    rows.sort_by_cached_key(|&(key, count)| (inherited.binary_search(&key).is_err(), Reverse(count), key));
    rows.truncate(inherited.len() + most);
    rows.sort_unstable();
    let (keys, counts) = rows.into_iter().unzip();
    (KeyIndex::new(keys).expect("sorted and distinct"), counts)
}
