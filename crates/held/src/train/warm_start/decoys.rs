//! Made-up texts with what a model takes for its own entities, so that a new label does not claim all that looks like them.
//!
//! If the only capitals in the new data are those of vehicles, every name would become a vehicle. So names and look-alikes of the
//! new entities are put among random words, and those that the model labels are learned as it labels them.

use held_core::document::entities;
use held_core::names::given_names;
use held_core::spelling::capitalised;
use held_core::tokenise::{align, tokenise};
use held_core::{Document, Entity, LabelTree, Result};
use held_nn::Rng;

use super::Donor;
use super::keep::SURE;

/// There are two for each entity of the data, but no more than this.
const MOST: usize = 1000;
/// So many are tried for each.
const TRIES: usize = 4;
/// It has up to this many words on either side.
const REACH: usize = 6;

/// Another text of the same shape, with letters and digits out of `pool`.
fn scrambled(text: &str, pool: &[char], rng: &mut Rng) -> String {
    let other = |c: char| match c {
        _ if c.is_numeric() => rng.digit(10).to_string(),
        _ if c.is_uppercase() => rng.choice(pool).unwrap_or(&c).to_uppercase().to_string(),
        _ if c.is_alphabetic() => rng.choice(pool).unwrap_or(&c).to_string(),
        _ => c.to_string(),
    };
    text.chars().map(other).collect()
}

/// The words outside entities.
fn plain_words(document: &Document) -> Vec<&str> {
    let tokens = tokenise(&document.text);
    let mut words = Vec::from_iter(tokens.iter().map(|token| token.bytes.of(&document.text)));
    entities(document).iter().for_each(|entity| words[align(&tokens, entity.start, entity.end).0].fill(""));
    words.retain(|word| !word.is_empty());
    words
}

impl Donor<'_> {
    pub(super) fn decoys(
        &self,
        train: &[Document],
        tree: &LabelTree,
        threads: usize,
    ) -> Result<Vec<Document>> {
        let marked = Vec::from_iter(train.iter().flat_map(entities).filter(|entity| entity.score.is_none()));
        let words = Vec::from_iter(train.iter().flat_map(plain_words));
        let letters = Vec::from_iter(
            words.iter().flat_map(|word| word.chars()).filter(|c| c.is_alphabetic() && !c.is_uppercase()),
        );
        let names = Vec::from_iter(given_names());
        let wanted = (2 * marked.len()).min(MOST);
        let rng = &mut Rng::with_seed(0);
        let invent = |number: usize| {
            let decoy = match number % 2 {
                0 => scrambled(&marked[rng.usize(..marked.len())].text, &letters, rng),
                _ => {
                    Vec::from_iter((0..rng.usize(1..4)).map(|_| capitalised(names[rng.usize(..names.len())])))
                        .join(" ")
                }
            };
            let [before, after] = [(); 2].map(|()| {
                String::from_iter(
                    (0..rng.usize(..=REACH)).filter_map(|_| Some(format!("{} ", rng.choice(&words)?))),
                )
            });
            let start = before.chars().count();
            (Document::new(format!("{before}{decoy} {after}.")), start..start + decoy.chars().count())
        };
        let (mut texts, spans): (Vec<_>, Vec<_>) = (0..TRIES * wanted).map(invent).unzip();
        let found = self.tag(&texts, tree, threads)?;
        for ((text, span), found) in texts.iter_mut().zip(spans).zip(found) {
            let is_taken = |entity: &Entity| {
                entity.start < span.end && span.start < entity.end && entity.score >= Some(SURE)
            };
            text.entities = found.iter().any(is_taken).then_some(found);
        }
        Ok(texts.into_iter().filter(|text| text.entities.is_some()).take(wanted).collect())
    }
}
