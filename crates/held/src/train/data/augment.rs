//! Altered examples: copies of those that have a rare label, and any one with other mentions.

use std::collections::{BTreeSet, HashMap};

use held_core::tokenise::tokenise;
use held_nn::similar::most_similar;
use held_nn::{Matrix, Rng, kernels};

use super::examples::{Example, Examples};
use super::mentions::{Kin, Mentions};
use crate::labels::Labels;
use crate::network::Gold;
use crate::reading::Seen;
use crate::settings::training::{AugmentBy, Augmentation};
use crate::vectors::Vectors;

const REPLACED_SHARE: f32 = 0.15;
const NEIGHBOURS: usize = 5;
/// Neighbours are sought among this many of the commonest words. Rarer ones have poor vectors.
const CANDIDATES: usize = 50_000;

#[derive(Default)]
pub(crate) struct Augmenter {
    /// For each copy, its example.
    pub copies: Vec<usize>,
    /// Copies draw their mentions from here, and any other example from `of_labels`.
    of_parents: Mentions,
    of_labels: Mentions,
    neighbours: HashMap<u32, Vec<u32>>,
}

impl Augmenter {
    /// A label is rare with under half the mean number of entities. Neighbours are added to `all.words`.
    pub fn new<'a>(
        all: &mut Examples<'a>,
        labels: &Labels,
        config: Augmentation,
        vectors: Option<&'a Vectors>,
    ) -> Self {
        let mut augmenter = Self::default();
        if config.swap > 0.0 {
            augmenter.of_labels = Mentions::new(&all.examples, labels, Kin::SameLabel);
        }
        if config.copies == 0 {
            return augmenter;
        }
        let class = |gold: &Gold| (gold.roles.len() == 1).then_some((gold.span.root, gold.roles.start));
        let mut counts: HashMap<(usize, usize), usize> = HashMap::new();
        all.examples
            .iter()
            .flat_map(|example| &example.gold)
            .filter_map(class)
            .for_each(|class| *counts.entry(class).or_default() += 1);
        let total: usize = counts.values().sum();
        for (index, example) in all.examples.iter().enumerate() {
            if example.gold.iter().filter_map(class).any(|class| 2 * counts[&class] * counts.len() < total) {
                augmenter.copies.extend(std::iter::repeat_n(index, config.copies));
            }
        }
        if config.by != AugmentBy::Neighbours {
            augmenter.of_parents = Mentions::new(&all.examples, labels, Kin::SameParent);
        }
        if let Some(vectors) = vectors.filter(|_| config.by != AugmentBy::Swap) {
            augmenter.find_neighbours(all, vectors);
        }
        augmenter
    }

    /// Each word's nearest others by cosine, of those that are one token and begin in the same case.
    fn find_neighbours<'a>(&mut self, all: &mut Examples<'a>, vectors: &'a Vectors) {
        let is_word = |word: &str| {
            word.chars().all(char::is_alphabetic) && tokenise(word).len() == 1 && vectors.row(word).is_some()
        };
        let candidates: Vec<&str> =
            vectors.words.split('\n').filter(|word| is_word(word)).take(CANDIDATES).collect();
        let used: BTreeSet<u32> =
            self.copies.iter().flat_map(|&index| &all.examples[index].words).copied().collect();
        let words = all.words.clone();
        let (numbers, queries): (Vec<u32>, Vec<&str>) = used
            .into_iter()
            .map(|number| (number, &*words[number as usize].0.word))
            .filter(|(_, word)| is_word(word))
            .unzip();
        if candidates.is_empty() {
            return;
        }
        let mut known: HashMap<Seen, u32> = all.words.iter().map(|(word, _)| word.clone()).zip(0..).collect();
        let similar =
            most_similar(&directions(vectors, &queries), &directions(vectors, &candidates), 3 * NEIGHBOURS);
        for ((number, query), similar) in numbers.into_iter().zip(queries).zip(similar) {
            let fits = |word: &&str| {
                *word != query
                    && word.starts_with(char::is_uppercase) == query.starts_with(char::is_uppercase)
            };
            let number_of = |word| {
                *known.entry(Seen::cased(word)).or_insert_with(|| {
                    all.words.push((Seen::cased(word), 0));
                    all.words.len() as u32 - 1
                })
            };
            let words = similar.into_iter().map(|index| candidates[index]).filter(fits).take(NEIGHBOURS);
            self.neighbours.insert(number, words.map(number_of).collect());
        }
    }

    /// A fresh copy: words outside entities give way to neighbours, and mentions to others under their parent.
    pub fn alter(&self, example: &Example, rng: &mut Rng) -> Example {
        let mut words = example.words.clone();
        for (token, word) in words.iter_mut().enumerate() {
            if let Some(others) = self.neighbours.get(word).filter(|others| !others.is_empty())
                && rng.f32() < REPLACED_SHARE
                && !example.gold.iter().any(|gold| gold.span.tokens.contains(&token))
            {
                *word = others[rng.usize(..others.len())];
            }
        }
        self.of_parents.swap(example, &words, rng)
    }

    /// The example with other mentions of the same labels.
    pub fn swap(&self, example: &Example, rng: &mut Rng) -> Example {
        self.of_labels.swap(example, &example.words, rng)
    }
}

/// The words' vectors at unit length.
fn directions(vectors: &Vectors, words: &[&str]) -> Matrix {
    let mut matrix = vectors.matrix(&words.iter().map(|word| vectors.row(word)).collect::<Vec<_>>());
    for row in matrix.values_mut().chunks_exact_mut(vectors.width()) {
        let scale = 1.0 / kernels::dot(row, row).sqrt().max(1e-6);
        row.iter_mut().for_each(|value| *value *= scale);
    }
    matrix
}

#[cfg(test)]
mod tests {
    use held_core::document::entities;
    use held_core::nesting::arrange;
    use held_core::{Document, Entity, LabelTree, Notes};

    use super::*;
    use crate::settings::Settings;

    /// The texts, each with its entities' texts, that copies of the one example with a rare role take.
    fn altered(by: AugmentBy) -> BTreeSet<String> {
        let common = Document::annotated("Bea van Dyke ran", [Entity::new(0, 12, "SUSPECT")]);
        let rare = Document::annotated(
            "inn of Al burned",
            [Entity::new(0, 9, "PLACE"), Entity::new(7, 9, "VICTIM")],
        );
        let (tree, mut notes) =
            (LabelTree::from_toml("P = ['SUSPECT', 'VICTIM']").unwrap(), Notes::default());
        let documents = arrange(&[vec![common; 9], vec![rare]].concat(), &tree, &mut notes).unwrap();
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, "burned 1 0\nblazed 1 0.1\nBlazed 1 0.1\nx-1 1 0\n").unwrap();
        let vectors = Vectors::read(file.path(), &mut notes).unwrap();
        let labels = Labels::observed(tree, documents.iter().flat_map(entities));
        let mut all =
            Examples::new(&documents, &labels, (&Settings::for_training(), &Default::default()), &mut notes)
                .unwrap();
        let augmenter =
            Augmenter::new(&mut all, &labels, Augmentation { copies: 2, by, swap: 0.0 }, Some(&vectors));
        assert_eq!(augmenter.copies, [9, 9]);
        let text = |words: &[u32]| {
            words.iter().map(|&word| &*all.words[word as usize].0.word).collect::<Vec<_>>().join(" ")
        };
        let show = |Example { words, gold, .. }| {
            let spans = gold
                .iter()
                .map(|gold| format!("|{} {}", text(&words[gold.span.tokens.clone()]), gold.roles.start));
            text(&words) + &spans.collect::<String>()
        };
        (0..100).map(|seed| show(augmenter.alter(&all.examples[9], &mut Rng::with_seed(seed)))).collect()
    }

    #[test]
    fn a_swapped_mention_keeps_the_role_and_stretches_the_span_around_it() {
        let expected = [
            "inn of Al burned|inn of Al 0|Al 1",
            "inn of Bea van Dyke burned|inn of Bea van Dyke 0|Bea van Dyke 1",
        ];
        assert_eq!(altered(AugmentBy::Swap), expected.map(String::from).into());
    }

    #[test]
    fn any_example_is_swapped_only_within_its_labels() {
        let texts = [("Al ran", "VICTIM"), ("Bo hid", "VICTIM"), ("Cy shot", "SUSPECT")];
        let documents = texts.map(|(text, label)| Document::annotated(text, [Entity::new(0, 2, label)]));
        let (tree, mut notes) =
            (LabelTree::from_toml("P = ['SUSPECT', 'VICTIM']").unwrap(), Notes::default());
        let documents = arrange(&documents, &tree, &mut notes).unwrap();
        let labels = Labels::observed(tree, documents.iter().flat_map(entities));
        let mut all =
            Examples::new(&documents, &labels, (&Settings::for_training(), &Default::default()), &mut notes)
                .unwrap();
        let augmenter =
            Augmenter::new(&mut all, &labels, Augmentation { swap: 1.0, ..Augmentation::default() }, None);
        let name = |seed| {
            &*all.words[augmenter.swap(&all.examples[0], &mut Rng::with_seed(seed)).words[0] as usize].0.word
        };
        assert_eq!(BTreeSet::from_iter((0..100).map(name)), ["Al", "Bo"].into());
    }

    #[test]
    fn a_word_gives_way_to_a_neighbour_of_its_own_case() {
        let expected = ["inn of Al blazed|inn of Al 0|Al 1", "inn of Al burned|inn of Al 0|Al 1"];
        assert_eq!(altered(AugmentBy::Neighbours), expected.map(String::from).into());
    }
}
