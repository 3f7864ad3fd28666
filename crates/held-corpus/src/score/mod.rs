//! Scores predictions against gold entities. `docs/scoring.md` defines each metric.

mod details;
mod matching;
mod mistakes;
mod report;
mod tally;

use std::collections::BTreeMap;

pub use details::{Details, Example, Excerpt, MOST_EXAMPLES, Point, RESAMPLES, Uncertainty, examine};
pub use mistakes::Kind;
pub use report::{Mistakes, Report, Score, Scores};

use crate::document::place_of;
use crate::error::{error, quoted};
use crate::nesting::arrange;
use crate::tokenise::{Token, note_unreachable, tokenise};
use crate::{Document, Entity, ErrorKind, LabelTree, Notes, Result};
use matching::{Item, pair};
use mistakes::Diagnosis;
use tally::{Calibration, Tally};

/// Scores `predicted` against `gold`: the same texts in the same order. Gold documents that are not
/// annotated are left out, with a warning in the report.
pub fn evaluate(gold: &[Document], predicted: &[Document], tree: &LabelTree) -> Result<Report> {
    let mut notes = Notes::default();
    let gold = arrange(gold, tree, &mut notes)?;
    let predicted = arrange(predicted, tree, &mut notes)?;
    check_same_texts(&gold, &predicted)?;

    let all_entities = gold.iter().chain(&predicted).flat_map(entities);
    let deepest =
        all_entities.map(|entity| entity.path.len() + usize::from(entity.partial)).max().unwrap_or(1);
    let mut tallies = Tallies { levels: vec![Tally::default(); deepest], ..Tallies::default() };
    for (gold, predicted) in gold.iter().zip(&predicted) {
        if gold.entities.is_none() {
            notes.add(
                "gold documents that are not annotated, left out",
                place_of(gold, 0),
                quoted(&gold.text),
            );
            continue;
        }
        if predicted.entities.is_none() {
            let problem =
                "this prediction has no `entities`; tag it, or write an empty list if none were found";
            return Err(place_of(predicted, 0).error(problem));
        }
        let tokens = tokenise(&gold.text);
        note_unreachable(gold, &tokens, &mut notes);
        tallies.add(gold, predicted, &tokens);
    }
    if tallies.spans.micro().gold == 0 {
        let problem = "the gold data has no entities, so there is nothing to score; give labelled documents";
        return Err(gold
            .first()
            .map_or(error(ErrorKind::Input, problem), |first| place_of(first, 0).at(0).error(problem)));
    }
    Ok(tallies.into_report(&notes))
}

/// Exact-span micro scores over pairs of gold and predicted entities that are already placed in the tree.
pub fn micro<'a>(documents: impl IntoIterator<Item = (&'a [Entity], &'a [Entity])>) -> Score {
    let mut tally = Tally::default();
    for (gold, predicted) in documents {
        tally.add(&pair(gold.iter().map(Item::new), predicted.iter().map(Item::new)));
    }
    tally.micro()
}

/// A document's entities; none if it is not annotated.
pub fn entities(document: &Document) -> &[Entity] {
    document.entities.as_deref().unwrap_or_default()
}

fn check_same_texts(gold: &[Document], predicted: &[Document]) -> Result<()> {
    const REMEDY: &str = "predictions need the same texts in the same order as the gold data";
    if let Some((gold, predicted)) =
        gold.iter().zip(predicted).find(|(gold, predicted)| gold.text != predicted.text)
    {
        let same = gold.text.chars().zip(predicted.text.chars()).take_while(|(a, b)| a == b).count();
        let rest =
            |document: &Document| quoted(&document.text.chars().skip(same).take(30).collect::<String>());
        return Err(place_of(predicted, same).error(format!(
            "the text has {} where {} has {}; {REMEDY}",
            rest(predicted),
            place_of(gold, same),
            rest(gold)
        )));
    }
    match gold.get(predicted.len()).or(predicted.get(gold.len())) {
        None => Ok(()),
        Some(unpaired) => Err(place_of(unpaired, 0).error(format!(
            "this document has no partner ({} gold documents, {} predicted); {REMEDY}",
            gold.len(),
            predicted.len()
        ))),
    }
}

#[derive(Default)]
struct Tallies<'a> {
    documents: usize,
    spans: Tally<'a>,
    levels: Vec<Tally<'a>>,
    outer: Tally<'a>,
    inner: Tally<'a>,
    m1: Tally<'a>,
    m2: Tally<'a>,
    tokens: Tally<'a>,
    diagnosis: Diagnosis,
    calibration: Calibration,
}

impl<'a> Tallies<'a> {
    fn add(&mut self, gold: &'a Document, predicted: &'a Document, tokens: &[Token]) {
        self.documents += 1;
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

        let exact = cut_to(usize::MAX);
        self.spans.add(&exact);
        self.calibration.add(&exact);
        self.diagnosis.add(exact);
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
