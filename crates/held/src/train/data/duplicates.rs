//! Texts that occur more than once: in the training data, or there and in the data that is scored.

use std::collections::{BTreeMap, HashMap, HashSet};

use held_core::coverage::Coverage;
use held_core::document::{entities, file_around, is_held_out, place_of};
use held_core::error::quoted;
use held_core::sameness::{fingerprint, fingerprint_of, lines};
use held_core::tokenise::tokenise;
use held_core::{Document, Notes, Place};

/// A file gets a warning if it has this many documents, and at most one in so many has an entity.
const NEARLY_EMPTY: usize = 10;

/// The texts of the dev and test data, which nothing may be learned from.
#[derive(Default)]
pub(crate) struct Reserved {
    texts: HashSet<u128>,
    /// Unlabelled plain text comes a few lines at a time.
    lines: HashSet<u128>,
}

impl Reserved {
    pub fn add<'a>(&mut self, documents: impl IntoIterator<Item = &'a Document>) {
        for Document { text, .. } in documents {
            let tokens = tokenise(text);
            self.texts.insert(fingerprint_of(text, &tokens));
            self.lines.extend(lines(text, &tokens).map(|line| fingerprint_of(text, line)));
        }
    }

    pub fn holds(&self, document: &Document) -> bool {
        let text = &document.text;
        let tokens = tokenise(&document.text);
        let is_passage = file_around(document).is_some();
        self.texts.contains(&fingerprint_of(text, &tokens))
            || (is_passage
                && lines(text, &tokens).all(|line| self.lines.contains(&fingerprint_of(text, line))))
    }

    /// Takes the held-out documents of `train` and their duplicates out of it, and the duplicates of what was added before.
    pub fn remove_from(&mut self, train: &mut Vec<Document>, notes: &mut Notes) {
        self.add(train.iter().filter(|document| is_held_out(document)));
        train.retain(|document| {
            let kind = match is_held_out(document) {
                true => "documents of a test set, kept for `held eval` and not trained on",
                false if !self.texts.is_empty() && self.holds(document) => {
                    "training documents whose text is also in the dev or test data, left out"
                }
                false => return true,
            };
            notes.add_briefly(kind, place_of(document, 0), quoted(&document.text));
            false
        });
    }
}

/// A copy with entities wins over an empty one, which someone most likely never opened. Other conflicts are noted.
pub(crate) fn settle_copies(train: &mut Vec<Document>, notes: &mut Notes) {
    let labelling = |document| {
        Vec::from_iter(entities(document).iter().map(|entity| (fingerprint(&entity.text), &entity.label)))
    };
    // Copies that are annotated for different labels complete each other.
    let texts =
        Vec::from_iter(train.iter().map(|document| (fingerprint(&document.text), Coverage::of(document))));
    let mut labelled: HashMap<_, &Document> = HashMap::new();
    for (document, text) in train.iter().zip(&texts).filter(|(document, _)| !entities(document).is_empty()) {
        let first = *labelled.entry(text).or_insert(document);
        if !std::ptr::eq(first, document) && labelling(first) != labelling(document) {
            let kind = "texts labelled in two ways, which conflict (`held check` shows how)";
            notes.add(
                kind,
                place_of(document, 0),
                format_args!("{} is also at {}", quoted(&document.text), place_of(first, 0)),
            );
        }
    }
    let labelled: HashSet<_> = labelled.into_keys().collect();
    let mut texts = texts.iter();
    train.retain(|document| {
        let is_passed_over =
            texts.next().is_some_and(|text| labelled.contains(text)) && entities(document).is_empty();
        if is_passed_over {
            notes.add(
                "copies with no entity of texts that are labelled elsewhere, left out",
                place_of(document, 0),
                quoted(&document.text),
            );
        }
        !is_passed_over
    });
}

/// Annotation tools export a document that nobody opened as one with no entity.
pub(crate) fn note_nearly_empty_files(train: &[Document], notes: &mut Notes) {
    let mut files = BTreeMap::new();
    for document in train {
        let (all, labelled) = files.entry(place_of(document, 0).file).or_insert((0, 0));
        *all += 1;
        *labelled += usize::from(!entities(document).is_empty());
    }
    for (file, (all, labelled)) in
        files.into_iter().filter(|&(_, (all, labelled))| all >= NEARLY_EMPTY * labelled.max(1))
    {
        let detail =
            format!("{} of {all} have none; remove those that nobody has labelled yet", all - labelled);
        notes.add("files in which nearly no document has an entity", Place::file(file), detail);
    }
}
