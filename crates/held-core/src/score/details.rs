//! What a page can show beyond the figures: intervals, curves, and each mistake.

use std::collections::BTreeMap;

use super::curves::{Candidate, Curves, Point};
use super::examples::{Example, Examples};
use super::intervals::{Intervals, Sample};
use super::matching::exact;
use super::tally::counts;
use super::{Mistakes, Report, Scorer, entities};
use crate::coverage::Coverage;
use crate::nesting::{merge, place_in_tree};
use crate::relabel::LabelMap;
use crate::{Document, Entity, Result};

/// One label's details, or those of all together.
pub struct LabelDetails {
    /// A single document gives none.
    pub intervals: Option<Intervals>,
    /// The curve runs from the highest threshold down, and is empty without scores.
    pub curve: Vec<Point>,
    /// These mistakes have the label on either side.
    pub mistakes: Mistakes,
}

/// A [`Report`] with more.
pub struct Details {
    /// The figures.
    pub report: Report,
    /// This covers all entities.
    pub micro: LabelDetails,
    /// Each label of the report has its details.
    pub labels: BTreeMap<String, LabelDetails>,
    /// They come in the order of the documents.
    pub examples: Vec<Example>,
    /// The curves know how the model backs off, so their thresholds are values of `--min-score`.
    pub backs_off: bool,
}

/// A [`Scorer`] that gathers [`Details`].
pub struct Examiner {
    scorer: Scorer,
    sample: Sample,
    curves: Curves,
    examples: Examples,
    backs_off: bool,
}

impl Examiner {
    /// Its report is that of `scorer`.
    pub fn new(scorer: Scorer) -> Self {
        Self {
            scorer,
            sample: Sample::default(),
            curves: Curves::default(),
            examples: Examples::default(),
            backs_off: false,
        }
    }

    /// Adds a document, as [`Scorer::add`] does. A model's predictions come with their `candidates`.
    pub fn add(
        &mut self,
        mut gold: Document,
        mut predicted: Document,
        candidates: Option<Vec<Candidate>>,
    ) -> Result<()> {
        self.scorer.add(&mut gold, &mut predicted)?;
        let Some(expected) = &gold.entities else { return Ok(()) };
        let pairing = exact(expected, entities(&predicted));
        self.sample.add(counts(&pairing));
        self.examples.add(&gold, &pairing);
        let Some(candidates) = candidates else {
            let as_they_are = entities(&predicted).iter().map(|entity| vec![entity.clone()]).collect();
            self.curves.add(expected, as_they_are, |_| {});
            return Ok(());
        };
        self.backs_off = true;
        let Scorer { map, tree, .. } = &self.scorer;
        let coverage = Coverage::of(&gold);
        self.curves.add(expected, candidates, |entities| {
            rename(entities, map);
            entities.iter_mut().for_each(|entity| place_in_tree(entity, tree));
            merge(entities, |_, _| {});
            coverage.restrict(entities);
        });
        Ok(())
    }

    /// Completes the report, as [`Scorer::finish`] does.
    pub fn finish(self) -> Result<Details> {
        let Self { scorer, sample, curves, examples, backs_off } = self;
        let report = scorer.finish()?;
        let (micro_intervals, intervals) = sample.intervals().unzip();
        let micro = LabelDetails {
            intervals: micro_intervals,
            curve: curves.curve(None, report.spans.micro.gold),
            mistakes: report.errors,
        };
        let mut labels = BTreeMap::new();
        for (label, score) in &report.spans.labels {
            let details = LabelDetails {
                intervals: intervals.as_ref().and_then(|all| all.get(label.as_str())).copied(),
                curve: curves.curve(Some(label), score.gold),
                mistakes: examples.by_label.get(label).copied().unwrap_or_default(),
            };
            labels.insert(label.clone(), details);
        }
        Ok(Details { report, micro, labels, examples: examples.kept, backs_off })
    }
}

fn rename(entities: &mut Vec<Entity>, map: &LabelMap) {
    entities.retain_mut(|entity| {
        let name = map.name(&entity.label).map(str::to_owned);
        name.map(|name| entity.label = name).is_some()
    });
}
