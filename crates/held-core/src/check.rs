//! What `held check` finds in labelled data.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use serde::Serialize;
use unicode_normalization::UnicodeNormalization;

use crate::coverage::{Coverage, UNUSED_COVERAGE};
use crate::document::entities;
use crate::document::{describe, place_of};
use crate::error::{counted, quoted};
use crate::nesting::place_entities;
use crate::sameness::fingerprint_of;
use crate::tokenise::{Token, align, note_unreachable, tokenise};
use crate::tree::families;
use crate::{Document, Entity, LabelTree, Notes, Place};

/// With fewer examples, a label is rare.
pub const RARE: usize = 10;

/// How much there is of something.
#[derive(Clone, Copy, Default, Serialize)]
pub struct Count {
    /// The documents that have it.
    pub documents: usize,
    /// Its entities.
    pub entities: usize,
    /// The documents that are annotated for it.
    pub annotated: usize,
}

/// The counts of a check.
#[derive(Default, Serialize)]
pub struct Summary {
    /// The inputs are listed in order.
    pub inputs: Vec<Input>,
    /// Each label has its counts.
    pub labels: BTreeMap<String, Count>,
    /// The entities at each depth, from the outermost.
    pub depths: Vec<usize>,
    /// The documents that are annotated for only some labels.
    pub partly_annotated: usize,
    /// Where the first of the deepest entities stands.
    pub deepest: Option<String>,
}

/// The counts of one file or folder.
#[derive(Default, Serialize)]
pub struct Input {
    /// The name is spelled as the user gave it.
    pub name: String,
    /// All of them, annotated or not.
    pub documents: usize,
    /// Tokens are counted by our tokeniser.
    pub tokens: usize,
    /// Entities count at any depth.
    pub entities: usize,
}

/// Where a text was seen first, and last.
struct Sighting {
    place: Place,
    input: usize,
    /// The first annotated one: its place, and its entities as runs of tokens.
    labelled: Option<(Place, Coverage, Labelling)>,
}

type Labelling = BTreeMap<(usize, usize, String), String>;

/// Looks at documents one at a time.
#[derive(Default)]
pub struct Checker {
    tree: Option<LabelTree>,
    /// The labels that the tree's file names, among them roots with no roles.
    listed: BTreeSet<String>,
    summary: Summary,
    notes: Notes,
    /// Each label's first places: all of them, while it is rare.
    places: BTreeMap<String, Vec<Place>>,
    texts: HashMap<u128, Sighting>,
    /// How many documents have each coverage, and where the first is.
    coverages: BTreeMap<Coverage, (usize, Place)>,
}

/// Equal for labels that differ only in case, accents' encoding or separators.
fn folded(label: &str) -> String {
    label.nfkc().filter(|&c| !c.is_whitespace() && !"-_".contains(c)).flat_map(char::to_lowercase).collect()
}

impl Checker {
    /// One that also compares labels with a tree, whose file has the labels `listed`.
    pub fn with_tree(tree: LabelTree, listed: BTreeSet<String>) -> Self {
        Self { tree: Some(tree), listed, ..Self::default() }
    }

    /// The documents that follow come from this file or folder.
    pub fn start_input(&mut self, name: String) {
        self.summary.inputs.push(Input { name, ..Input::default() });
    }

    /// Takes a document as a reader gives it.
    pub fn add(&mut self, mut document: Document) {
        place_entities(&mut document, self.tree.as_ref().unwrap_or(&LabelTree::default()), &mut self.notes);
        let tokens = tokenise(&document.text);
        let place = place_of(&document, 0);
        if let Some(input) = self.summary.inputs.last_mut() {
            input.documents += 1;
            input.tokens += tokens.len();
            input.entities += entities(&document).len();
        }
        if tokens.is_empty() {
            return self.notes.add("empty documents", place, quoted(&document.text));
        } else if document.entities.is_none() {
            self.notes.add("documents that are not annotated", place, quoted(&document.text));
        }
        self.count(&document);
        self.cover(&document);
        note_crossing(&document, &mut self.notes);
        note_unreachable(&document, &tokens, &mut self.notes);
        self.compare(&document, &tokens);
    }

    fn count(&mut self, document: &Document) {
        let Summary { labels, depths, deepest, .. } = &mut self.summary;
        let mut seen = HashSet::new();
        for entity in entities(document) {
            let count = labels.entry(entity.label.clone()).or_default();
            count.entities += 1;
            count.documents += usize::from(seen.insert(&entity.label));
            if count.entities < RARE {
                self.places.entry(entity.label.clone()).or_default().push(place_of(document, entity.start));
            }
            if entity.depth >= depths.len() {
                depths.resize(entity.depth + 1, 0);
                *deepest = Some(format!("{}: {}", place_of(document, entity.start), describe(entity)));
            }
            depths[entity.depth] += 1;
        }
    }

    fn cover(&mut self, document: &Document) {
        let Some(entities) = &document.entities else { return };
        let coverage = Coverage::of(document);
        self.summary.partly_annotated += usize::from(coverage.labels().is_some());
        // A register's row has some where only one of two names was found.
        if let Some(entity) = entities.iter().find(|entity| !coverage.includes(&entity.path)) {
            let kind =
                "documents with entities that they are not `annotated_for`, which are learned but not scored";
            self.notes.add_entity(kind, document, entity);
        }
        self.coverages.entry(coverage).or_insert_with(|| (0, place_of(document, 0))).0 += 1;
    }

    fn count_coverage(&mut self) {
        let tree = self.tree.clone().unwrap_or_default();
        let mut known = self.listed.clone();
        for (label, count) in &mut self.summary.labels {
            let path = tree.path(label);
            count.annotated = self
                .coverages
                .iter()
                .filter(|(own, _)| own.includes(&path))
                .map(|(_, (count, _))| count)
                .sum();
            known.extend(path);
        }
        for (coverage, (_, place)) in &self.coverages {
            for label in coverage.labels().into_iter().flatten().filter(|&label| known.insert(label.clone()))
            {
                self.notes.add(UNUSED_COVERAGE, place.clone(), quoted(label));
            }
        }
    }

    /// Texts are equal if their tokens are, as a model sees no difference then.
    fn compare(&mut self, document: &Document, tokens: &[Token]) {
        let key = fingerprint_of(&document.text, tokens);
        let coverage = Coverage::of(document);
        let place = place_of(document, 0);
        let input = self.summary.inputs.len();
        let run = |entity: &Entity| {
            let run = align(tokens, entity.start, entity.end).0;
            ((run.start, run.end, entity.label.clone()), describe(entity))
        };
        let labelling: Option<Labelling> =
            document.entities.as_ref().map(|entities| entities.iter().map(run).collect());
        let Some(earlier) = self.texts.get_mut(&key) else {
            self.texts.insert(
                key,
                Sighting {
                    labelled: labelling.map(|labelling| (place.clone(), coverage, labelling)),
                    place,
                    input,
                },
            );
            return;
        };
        let kind =
            if earlier.input == input { "duplicate texts" } else { "texts that overlap between files" };
        self.notes.add(
            kind,
            place.clone(),
            format_args!("{} is also at {}", quoted(&document.text), earlier.place),
        );
        if earlier.input != input {
            earlier.place = place.clone();
            earlier.input = input;
        }
        let Some(own) = labelling else { return };
        let (other_place, covered, other) =
            earlier.labelled.get_or_insert_with(|| (place.clone(), coverage.clone(), own.clone()));
        if let Some(detail) = conflict(&own, other, other_place).filter(|_| *covered == coverage) {
            self.notes.add("texts labelled in two ways, which conflict", place, detail);
        }
    }

    /// The counts, and all findings.
    pub fn finish(mut self) -> (Summary, Notes) {
        self.count_coverage();
        for input in self.summary.inputs.iter().filter(|input| input.entities == 0) {
            let place = Place::file(&input.name);
            match input.documents {
                0 => self.notes.add("inputs with no documents", place, "empty"),
                count => {
                    let detail =
                        format!("none in {}; is this the file with the labels?", counted(count, "document"));
                    self.notes.add("inputs with no entity, so nothing to learn or to score", place, detail);
                }
            }
        }
        let listed = &self.listed;
        let mut spellings: HashMap<String, &String> =
            listed.iter().map(|label| (folded(label), label)).collect();
        let mut by_count: Vec<_> = self.summary.labels.iter().collect();
        by_count.sort_by_key(|(_, count)| std::cmp::Reverse(count.entities));
        for (label, count) in by_count {
            let places = &self.places[label];
            let name = quoted(label);
            let usual = *spellings.entry(folded(label)).or_insert(label);
            if usual != label {
                let detail = format!("{name} beside {}; --map {label}={usual} merges them", quoted(usual));
                self.notes.add("labels that differ only in case or spelling", places[0].clone(), detail);
            }
            if self.tree.is_some() && !listed.contains(label) {
                self.notes.add("labels missing from the tree, taken as roots", places[0].clone(), &name);
            }
            if count.entities < RARE {
                let others: String = places[1..].iter().map(|place| format!("; {place}")).collect();
                let kind = "rare labels, with fewer than 10 examples";
                self.notes.add(
                    kind,
                    places[0].clone(),
                    format_args!("{name} has {}{others}", count.entities),
                );
            }
        }
        let is_parent = |label: &String| self.tree.iter().any(|tree| families(tree).contains_key(label));
        for label in
            listed.iter().filter(|&label| !self.summary.labels.contains_key(label) && !is_parent(label))
        {
            self.notes.add("labels of the tree with no example", Place::file("label tree"), quoted(label));
        }
        (self.summary, self.notes)
    }
}

/// The first difference. Two entities are shown against each other only if they overlap.
fn conflict(own: &Labelling, other: &Labelling, other_place: &Place) -> Option<String> {
    let mut only_there = other.iter().filter(|(key, _)| !own.contains_key(*key));
    let Some(((start, end, _), here)) = own.iter().find(|(key, _)| !other.contains_key(*key)) else {
        return only_there.next().map(|(_, there)| format!("{there} is marked only at {other_place}"));
    };
    let overlapping = only_there.filter(|((from, to, _), _)| from < end && start < to);
    Some(match overlapping.min_by_key(|((from, to, _), _)| from.abs_diff(*start) + to.abs_diff(*end)) {
        Some((_, there)) => format!("{here}, but {there} at {other_place}"),
        None => format!("{here} is missing at {other_place}"),
    })
}

fn note_crossing(document: &Document, notes: &mut Notes) {
    let mut around: Vec<&Entity> = Vec::new();
    for entity in entities(document) {
        around.retain(|other| other.end > entity.start);
        if let Some(other) = around.iter().find(|other| other.end < entity.end) {
            let detail = format!("{} crosses {}", describe(entity), describe(other));
            let kind = "entities that cross another and cannot be learned";
            notes.add(kind, place_of(document, entity.start), detail);
        }
        around.push(entity);
    }
}
