//! Decides which features get a row in the table.

use std::cmp::Reverse;
use std::collections::HashMap;

use super::examples::Examples;
use crate::archive::Archive;
use crate::features;
use crate::keys::KeyIndex;
use crate::lexicon::Lexicon;
use crate::reading::Seen;
use crate::settings::Settings;
use crate::settings::training::{MIN_DOCUMENTS, TABLE_ROWS};
use crate::sources::Sources;

/// A row that was trained before counts as seen this often, so that it is seldom hidden.
const INHERITED_COUNT: u32 = 10;
/// A feature of the unlabelled text alone needs this many occurrences for a row.
const LEAST_UNLABELLED: u64 = 3;

/// The features that have a row in the table.
pub(crate) struct Vocabulary {
    pub keys: KeyIndex,
    /// How often each occurs in the labelled text. One of the unlabelled text alone counts as seen once.
    pub counts: Vec<u32>,
    /// These are the rows of the unlabelled text alone.
    pub unlabelled: Vec<usize>,
}

/// How often each feature occurs, and in which documents.
fn count<'a>(
    lexicon: &Lexicon,
    words: impl Iterator<Item = (Seen<'a>, u32, &'a Sources)>,
    enough: usize,
) -> HashMap<u64, (u32, Sources)> {
    let mut features = Vec::new();
    let mut counts = HashMap::<u64, (u32, Sources)>::new();
    for (word, count, sources) in words {
        lexicon.describe(&word, &mut features);
        for feature in &features {
            let total = counts.entry(feature.key).or_default();
            total.0 = total.0.saturating_add(count);
            total.1.include(sources, enough);
        }
    }
    counts
}

/// The features of the archive's commonest words that enough documents have, with their counts.
fn unlabelled_features(lexicon: &Lexicon, archive: &Archive, settings: &Settings) -> HashMap<u64, u32> {
    let enough = settings.get(MIN_DOCUMENTS);
    let mut words: Vec<_> =
        archive.words.iter().filter(|(_, tally)| tally.count >= LEAST_UNLABELLED).collect();
    words.sort_unstable_by_key(|&(word, tally)| (Reverse(tally.count), word));
    let commonest = words.into_iter().take(settings.get(TABLE_ROWS));
    let commonest = commonest
        .map(|(word, tally)| (Seen::cased(word), tally.count.try_into().unwrap_or(u32::MAX), &tally.sources));
    let counts = count(lexicon, commonest, enough).into_iter();
    counts.filter(|(_, (_, sources))| sources.reach(enough)).map(|(key, (count, _))| (key, count)).collect()
}

/// The `inherited` keys, and at most `table_rows` others: the commonest features of `examples`, then of `archive`.
///
/// Each needs `min_documents`. Labelled and unlabelled ones are never added up, as an archive may hold the labelled
/// reports again, cut in another way.
pub(crate) fn choose_rows(
    lexicon: &Lexicon,
    examples: &Examples,
    archive: Option<&Archive>,
    settings: &Settings,
    inherited: &[u64],
) -> Vocabulary {
    let enough = settings.get(MIN_DOCUMENTS);
    let archive = archive.filter(|_| lexicon.slots() > 0);
    let mut others =
        archive.map_or_else(HashMap::new, |archive| unlabelled_features(lexicon, archive, settings));
    let mut counts: HashMap<u64, u32> = inherited.iter().map(|&key| (key, INHERITED_COUNT)).collect();
    let words = examples
        .words
        .iter()
        .zip(&examples.sources)
        .map(|((word, count), sources)| (word.clone(), *count, sources));
    for (key, (count, sources)) in count(lexicon, words, enough) {
        if sources.reach(enough) || others.contains_key(&key) || counts.contains_key(&key) {
            let total = counts.entry(key).or_default();
            *total = total.saturating_add(count);
        }
    }
    if lexicon.is_tolerant() {
        counts.extend(features::of_retyped_words().map(|key| (key, u32::MAX)));
    }
    let mut rows: Vec<(u64, u32)> = counts.iter().map(|(&key, &count)| (key, count)).collect();
    rows.sort_by_cached_key(|&(key, count)| (inherited.binary_search(&key).is_err(), Reverse(count), key));
    others.retain(|key, _| !counts.contains_key(key));
    let mut others = Vec::from_iter(others);
    others.sort_unstable_by_key(|&(key, count)| (Reverse(count), key));
    rows.extend(others.into_iter().map(|(key, _)| (key, 1)));
    rows.truncate(inherited.len() + settings.get(TABLE_ROWS));
    rows.sort_unstable();
    let unlabelled = (0..rows.len()).filter(|&row| !counts.contains_key(&rows[row].0)).collect();
    let (keys, counts) = rows.into_iter().unzip();
    Vocabulary { keys: KeyIndex::new(keys).expect("sorted and distinct"), counts, unlabelled }
}
