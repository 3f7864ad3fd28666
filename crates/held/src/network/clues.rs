//! Words whose presence anywhere in a report goes with a role.
//!
//! Attention starts out spread so thin that gradients never single out one word among hundreds: the network
//! memorises the reports first. Counting finds such words at once, and one head starts out drawn to them.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use super::Gold;
use crate::keys::KeyIndex;

/// Chance alone gives a χ² above this to about one word in 100,000.
const SIGNIFICANT: f64 = 20.0;
/// Spans are compared with those at the same place in their reports: the first with the first, and so on.
const PLACES: usize = 4;

/// For the identity of each telling word, the logarithm of its χ². Files need the order of the first, and tagging the speed of the second.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Clues(BTreeMap<u64, f32>, #[serde(skip)] OnceLock<(KeyIndex, Vec<f32>)>);

/// How many spans have each role.
type Roles = BTreeMap<usize, u32>;

impl Clues {
    /// Each report is its words' identities with its spans.
    pub fn count<'a>(
        reports: impl Iterator<Item = (Vec<u64>, &'a [Gold])>,
        has_choice: impl Fn(usize) -> bool,
    ) -> Self {
        // Both by root and place; the second also by a word of the report.
        let (mut all, mut with_word) = (HashMap::<_, Roles>::new(), HashMap::<_, Roles>::new());
        for (identities, gold) in reports {
            let mut words = identities.clone();
            gold.iter().for_each(|gold| words[gold.span.tokens.clone()].fill(0));
            words.sort_unstable();
            words.dedup();
            let mut places: HashMap<usize, usize> = HashMap::new();
            for Gold { span, roles } in gold.iter().filter(|gold| has_choice(gold.span.root)) {
                let place = *places.entry(span.root).and_modify(|place| *place += 1).or_default();
                if place < PLACES && roles.len() == 1 {
                    *all.entry((span.root, place)).or_default().entry(roles.start).or_default() += 1;
                    for &word in words.iter().filter(|&&word| word != 0) {
                        *with_word
                            .entry(((span.root, place), word))
                            .or_default()
                            .entry(roles.start)
                            .or_default() += 1;
                    }
                }
            }
        }
        let mut clues = BTreeMap::new();
        for ((group, word), with) in &with_word {
            let strength = with.keys().map(|role| chi_squared(&all[group], with, *role)).fold(0.0, f64::max);
            if strength > SIGNIFICANT {
                let best: &mut f32 = clues.entry(*word).or_default();
                *best = best.max(strength.ln() as f32);
            }
        }
        Self(clues, OnceLock::new())
    }

    /// Keeps only those with these identities.
    pub fn among(mut self, identities: &HashSet<u64>) -> Self {
        self.0.retain(|word, _| identities.contains(word));
        Self(self.0, OnceLock::new())
    }

    pub fn include(&mut self, other: &Self) {
        other.0.iter().for_each(|(&word, &strength)| _ = self.0.entry(word).or_insert(strength));
        self.1.take();
    }

    /// A strength is 0 for most words, and from 3 up for a clue.
    pub fn append_strengths(&self, identities: &[u64], strengths: &mut Vec<f32>) {
        let (index, own) = self.1.get_or_init(|| {
            let (keys, own) = self.0.iter().unzip();
            (KeyIndex::new(keys).expect("the map is sorted"), own)
        });
        let first = strengths.len();
        strengths.resize(first + identities.len(), 0.0);
        index.each_known(identities, |&key| key, |at, row| strengths[first + at] = own[row as usize]);
    }
}

/// Pearson's χ² of "has the word" against "has the role"; 0 for fewer than five spans with both.
fn chi_squared(all: &Roles, with_word: &Roles, role: usize) -> f64 {
    let total = |roles: &Roles| f64::from(roles.values().sum::<u32>());
    let (spans, word, both, role) =
        (total(all), total(with_word), f64::from(with_word[&role]), f64::from(all[&role]));
    let spread = word * (spans - word) * role * (spans - role);
    if both < 5.0 || spread == 0.0 { 0.0 } else { spans * (spans * both - word * role).powi(2) / spread }
}
