//! Decides which features get a row in the table.

use std::cmp::Reverse;
use std::collections::HashMap;

use crate::archive::Archive;
use crate::keys::KeyIndex;
use crate::lexicon::Lexicon;

/// A row that was trained before counts as seen this often, so that it is seldom hidden.
const INHERITED_COUNT: u32 = 10;
/// A feature of the unlabelled text alone needs this many occurrences for a row.
const LEAST_UNLABELLED: u32 = 3;

/// The table's rows.
pub(super) struct Rows {
    pub keys: KeyIndex,
    /// How often each occurs in the labelled text. One of the unlabelled text alone counts as seen once.
    pub counts: Vec<u32>,
    /// Those of the unlabelled text alone.
    pub unlabelled: Vec<usize>,
}

fn count<'a>(lexicon: &Lexicon, words: impl Iterator<Item = (&'a str, u32)>, counts: &mut HashMap<u64, u32>) {
    let mut features = Vec::new();
    for (word, count) in words {
        lexicon.describe(word, &mut features);
        for feature in &features {
            let total = counts.entry(feature.key).or_default();
            *total = total.saturating_add(count);
        }
    }
}

/// The `inherited` keys, and at most `most` others: the commonest features of `words`, then of `archive`.
pub(super) fn choose_rows(
    lexicon: &Lexicon,
    (words, archive): (&[(&str, u32)], Option<&Archive>),
    most: usize,
    inherited: &[u64],
) -> Rows {
    let mut counts: HashMap<u64, u32> = inherited.iter().map(|&key| (key, INHERITED_COUNT)).collect();
    count(lexicon, words.iter().copied(), &mut counts);
    counts.retain(|_, count| *count > 0);
    let mut rows: Vec<(u64, u32)> = counts.iter().map(|(&key, &count)| (key, count)).collect();
    rows.sort_by_cached_key(|&(key, count)| (inherited.binary_search(&key).is_err(), Reverse(count), key));
    if let Some(archive) = archive.filter(|_| lexicon.slots() > 0 && rows.len() < inherited.len() + most) {
        let mut words: Vec<_> =
            archive.counts.iter().map(|(word, &count)| (Reverse(count), word.as_str())).collect();
        words.sort_unstable();
        let commonest =
            words.iter().take(most).map(|&(count, word)| (word, count.0.try_into().unwrap_or(u32::MAX)));
        let mut others = HashMap::new();
        count(lexicon, commonest.filter(|&(_, count)| count >= LEAST_UNLABELLED), &mut others);
        let mut others: Vec<_> = others.into_iter().filter(|(key, _)| !counts.contains_key(key)).collect();
        others.sort_unstable_by_key(|&(key, count)| (Reverse(count), key));
        rows.extend(others.into_iter().map(|(key, _)| (key, 1)));
    }
    rows.truncate(inherited.len() + most);
    rows.sort_unstable();
    let unlabelled = (0..rows.len()).filter(|&row| !counts.contains_key(&rows[row].0)).collect();
    let (keys, counts) = rows.into_iter().unzip();
    Rows { keys: KeyIndex::new(keys).expect("sorted and distinct"), counts, unlabelled }
}
