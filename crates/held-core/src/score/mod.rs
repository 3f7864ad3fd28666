//! Scores predictions against gold entities. `docs/scoring.md` defines each metric.

mod comparison;
mod curves;
mod details;
mod documents;
mod examples;
mod intervals;
mod matching;
mod mistakes;
mod pairs;
mod report;
mod tally;

use std::collections::BTreeMap;

pub use comparison::{Change, Comparer, Comparison, Difference, Differences, Effect};
pub use curves::{Candidate, Point};
pub use details::{Details, Examiner, LabelDetails};
pub use examples::{Example, Excerpt, MOST_EXAMPLES};
pub use intervals::RESAMPLES;
pub use mistakes::Kind;
pub use pairs::for_each_pair;
pub use report::{GroupScores, Mistakes, Report, Score, Scores};

use crate::coverage::{self, Coverage};
use crate::document::entities;
use crate::document::{amend_entities, number, place_of};
use crate::error::{error, quoted};
use crate::nesting::arrange_one;
use crate::relabel::LabelMap;
use crate::tokenise::{Token, note_unreachable, tokenise};
use crate::{Document, Entity, ErrorKind, LabelTree, Notes, Place, Result};
use documents::{Pairs, add_rows};
use matching::{Item, exact, pair};
use mistakes::Diagnosis;
use tally::{Calibration, Tally};

const REMEDY: &str = "predictions need the same texts in the same order as the gold data";

/// Scores `predicted` against `gold`: the same texts in the same order. Gold documents that are not
/// annotated are left out, with a warning in the report.
pub fn evaluate(gold: &[Document], predicted: &[Document], tree: &LabelTree) -> Result<Report> {
    let mut scorer = Scorer::new(tree.clone(), LabelMap::default());
    let warning = for_each_pair(
        gold.iter().cloned().map(Ok),
        predicted.iter().cloned().map(Ok),
        |mut gold, mut predicted| scorer.add(&mut gold, &mut predicted),
    )?;
    let mut report = scorer.finish()?;
    report.warnings.extend(warning);
    Ok(report)
}

/// Scores one document at a time, and keeps only counts.
pub struct Scorer {
    tree: LabelTree,
    map: LabelMap,
    tallies: Tallies,
    notes: Notes,
    pairs: usize,
    gold_file: Option<Place>,
}

impl Scorer {
    /// `map` renames the labels of both sides, and `tree` has the new names.
    pub fn new(tree: LabelTree, map: LabelMap) -> Self {
        Self { tree, map, tallies: Tallies::default(), notes: Notes::default(), pairs: 0, gold_file: None }
    }

    /// Leaves both documents as they were scored: renamed, checked, placed in the tree, and without the labels that
    /// nobody looked for.
    pub fn add(&mut self, gold: &mut Document, predicted: &mut Document) -> Result<()> {
        for document in [&mut *gold, &mut *predicted] {
            number(document, self.pairs);
            coverage::check(document)?;
            self.map.apply(document);
            arrange_one(document, &self.tree, &mut self.notes)?;
        }
        self.pairs += 1;
        self.gold_file.get_or_insert_with(|| place_of(gold, 0).at(0));
        check_same_text(gold, predicted)?;
        if gold.entities.is_none() {
            self.notes.add_document("gold documents that are not annotated, left out", gold);
            return Ok(());
        }
        if predicted.entities.is_none() {
            let problem =
                "this prediction has no `entities`; tag it, or write an empty list if none were found";
            return Err(place_of(predicted, 0).error(problem));
        }
        let coverage = Coverage::of(gold);
        for document in [&mut *gold, &mut *predicted].into_iter().filter(|_| coverage.labels().is_some()) {
            let mut entities = document.entities.clone();
            entities.iter_mut().for_each(|entities| coverage.restrict(entities));
            amend_entities(document, entities);
        }
        let tokens = tokenise(&gold.text);
        note_unreachable(gold, &tokens, &mut self.notes);
        self.tallies.add(gold, predicted, &tokens);
        Ok(())
    }

    /// Fails if there was no gold entity.
    pub fn finish(self) -> Result<Report> {
        if self.tallies.spans.micro().gold == 0 {
            let problem =
                "the gold data has no entities, so there is nothing to score; give labelled documents";
            return Err(self.gold_file.map_or(error(ErrorKind::Input, problem), |file| file.error(problem)));
        }
        Ok(self.tallies.into_report(&self.notes))
    }
}

/// Exact-span micro scores over pairs of gold and predicted entities that are already placed in the tree.
pub fn micro<'a>(documents: impl IntoIterator<Item = (&'a [Entity], &'a [Entity])>) -> Score {
    let mut tally = Tally::default();
    for (gold, predicted) in documents {
        tally.add(&exact(gold, predicted));
    }
    tally.micro()
}

/// The same over rows: one for each group and label.
pub fn rows<'a>(documents: impl IntoIterator<Item = (&'a [Entity], &'a [Entity])>) -> Score {
    let mut tally = Tally::default();
    documents.into_iter().for_each(|(gold, predicted)| add_rows(&mut tally, gold, predicted));
    tally.micro()
}

fn check_same_text(gold: &Document, predicted: &Document) -> Result<()> {
    if gold.text == predicted.text {
        return Ok(());
    }
    let same = gold.text.chars().zip(predicted.text.chars()).take_while(|(a, b)| a == b).count();
    let rest = |document: &Document| quoted(&document.text.chars().skip(same).take(30).collect::<String>());
    Err(place_of(predicted, same).error(format!(
        "the text has {} where {} has {}; {REMEDY}",
        rest(predicted),
        place_of(gold, same),
        rest(gold)
    )))
}

#[derive(Default)]
struct Tallies {
    documents: usize,
    spans: Tally,
    levels: Vec<Tally>,
    outer: Tally,
    inner: Tally,
    m1: Tally,
    m2: Tally,
    tokens: Tally,
    rows: Tally,
    pairs: Pairs,
    diagnosis: Diagnosis,
    calibration: Calibration,
}

impl Tallies {
    fn add<'a>(&mut self, gold: &'a Document, predicted: &'a Document, tokens: &[Token]) {
        self.documents += 1;
        let levels = |entity: &Entity| entity.path.len() + usize::from(entity.partial);
        let deepest = entities(gold).iter().chain(entities(predicted)).map(levels).max().unwrap_or(1);
        // No earlier label reached a new level, so there those documents count as they do uncut.
        self.levels.resize_with(deepest.max(self.levels.len()), || self.spans.clone());
        let both = |view: &dyn Fn(&'a Document) -> Vec<Item<'a>>| pair(view(gold), view(predicted));
        let cut_to = |levels| both(&|side| entities(side).iter().map(|e| Item::new(e).cut(levels)).collect());
        let nested = |view: fn(&'a Entity) -> Option<Item<'a>>| {
            both(&|side| by_level(side).iter().filter_map(view).collect())
        };

        for (index, level) in self.levels.iter_mut().enumerate() {
            level.add(&cut_to(index + 1));
        }
        self.outer.add(&nested(|entity| (entity.depth == 0).then(|| Item::new(entity))));
        self.inner.add(&nested(|entity| (entity.depth > 0).then(|| Item::new(entity))));
        self.m1.add(&nested(|entity| Some(Item::with_depth(entity))));
        self.m2.add(&nested(|entity| Some(Item::with_depth(entity).cut(1))));

        let tokens = counted_tokens(gold, tokens);
        self.tokens.add(&both(&|side| labelled_tokens(&tokens, by_level(side))));

        add_rows(&mut self.rows, entities(gold), entities(predicted));
        self.pairs.add(entities(gold), entities(predicted));

        let exact = exact(entities(gold), entities(predicted));
        self.spans.add(&exact);
        self.calibration.add(&exact);
        self.diagnosis.add(&exact);
    }

    fn into_report(self, notes: &Notes) -> Report {
        Report {
            documents: self.documents,
            spans: self.spans.scores(),
            levels: self.levels.iter().map(Tally::scores).collect(),
            outer: self.outer.micro(),
            inner: self.inner.micro(),
            m1: self.m1.micro(),
            m2: self.m2.micro(),
            tokens: self.tokens.scores(),
            rows: self.rows.scores(),
            groups: self.pairs.scores(),
            errors: self.diagnosis.mistakes,
            confusion: self.diagnosis.confusion,
            calibration_error: self.calibration.error(),
            warnings: notes.messages().collect(),
        }
    }
}

/// The entities with their levels. GermEval's scorer takes an entity's column for its level, and counts a
/// span that is written in both columns twice; so do we, for files in that layout.
fn by_level(document: &Document) -> &[Entity] {
    document.columns.as_ref().and_then(|columns| columns.two_levels.as_deref()).unwrap_or(entities(document))
}

/// The tokens that token-level figures count: a column file's own, or else `ours`.
fn counted_tokens(document: &Document, ours: &[Token]) -> Vec<(usize, usize)> {
    match &document.columns {
        Some(columns) => columns.tokens.iter().map(|token| (token.start, token.end)).collect(),
        None => ours.iter().map(|token| (token.start as usize, token.end as usize)).collect(),
    }
}

/// How many tokens each label's entities cover, at any depth.
pub fn labelled_token_counts<'a>(
    documents: impl IntoIterator<Item = &'a Document>,
) -> BTreeMap<&'a str, usize> {
    let mut counts = BTreeMap::new();
    for document in documents {
        let tokens = counted_tokens(document, &tokenise(&document.text));
        for entity in entities(document) {
            let first = tokens.partition_point(|&(_, end)| end <= entity.start);
            *counts.entry(entity.label.as_str()).or_default() +=
                tokens[first..].partition_point(|&(start, _)| start < entity.end);
        }
    }
    counts
}

/// Each token that an outermost entity touches, with the label of the first such entity.
fn labelled_tokens<'a>(tokens: &[(usize, usize)], entities: &'a [Entity]) -> Vec<Item<'a>> {
    let mut items = Vec::new();
    let mut next = 0;
    for entity in entities.iter().filter(|entity| entity.depth == 0) {
        next = next.max(tokens.partition_point(|&(_, end)| end <= entity.start));
        while let Some(&(start, end)) = tokens.get(next).filter(|&&(start, _)| start < entity.end) {
            items.push(Item { start, end, ..Item::new(entity) });
            next += 1;
        }
    }
    items
}
