//! How likely a document's row is to be wholly right, and why someone should look at it.

use std::ops::Range;

use held_core::Entity;
use held_core::coverage::Coverage;
use held_core::error::quoted;
use held_core::register::{Match, Typed};
use held_core::rows::by_row;

use super::Belief;
use crate::calibration::{Calibration, RowEvidence};

/// A role with a lower score is unsure, and so is a row.
const UNSURE: f32 = 0.6;
/// Somebody who is this likely may be missing from a row that the model has filled in.
const MISSING: f32 = 0.15;
/// From one that a person has typed, only somebody who is this likely.
const MISSING_FROM_TYPED: f32 = 0.7;
/// A typed role is disputed if another has this share of the two together, and is at least this likely.
const DISPUTED: (f32, f32) = (0.8, 0.05);
/// People are taken to mistype or forget this share of names.
const SLIPS: f32 = 0.05;
/// No model is nearer than this to being sure, and none knows everybody.
const DOUBT: f32 = 0.02;
/// Further reasons are only counted.
const MOST_REASONS: usize = 10;

pub(crate) struct Review {
    pub score: f32,
    reasons: Vec<String>,
}

/// Some stretches of a text.
struct Stretches(Vec<Range<usize>>);

impl Stretches {
    fn new(spans: impl Iterator<Item = Range<usize>>) -> Self {
        let mut spans = Vec::from_iter(spans);
        spans.sort_by_key(|span| span.start);
        // Ends that never fall can be searched.
        (1..spans.len()).for_each(|at| spans[at].end = spans[at].end.max(spans[at - 1].end));
        Self(spans)
    }

    fn touch(&self, belief: &Belief) -> bool {
        let overlaps = |span: &Range<usize>| {
            self.0
                .get(self.0.partition_point(|own| own.end <= span.start))
                .is_some_and(|own| own.start < span.end)
        };
        belief.spans.iter().any(overlaps)
    }
}

/// Those who are not `named`, each with its likeliest label in `columns`, and the probability that it has one of these.
fn absent<'a>(beliefs: &'a [Belief], named: &Stretches, columns: &Coverage) -> Vec<(&'a str, &'a str, f32)> {
    let weigh = |belief: &'a Belief| {
        let labels = || belief.labels.iter().filter(|(path, _)| columns.includes(path));
        let (path, _) = labels().max_by(|a, b| a.1.total_cmp(&b.1))?;
        let probability: f32 = labels().map(|(_, probability)| probability).sum();
        Some((belief.name.as_str(), path.last()?.as_str(), probability.min(1.0 - DOUBT)))
    };
    let mut absent = Vec::from_iter(beliefs.iter().filter(|belief| !named.touch(belief)).filter_map(weigh));
    absent.sort_by(|a, b| b.2.total_cmp(&a.2));
    absent
}

fn may_be_missing(&(name, label, probability): &(&str, &str, f32)) -> String {
    format!("may be missing: {} as {label} ({probability:.2})", quoted(name))
}

impl Review {
    /// For a row that has the model's `entities` under these `columns`. The evidence is what calibration learns from.
    pub fn of_found(
        entities: &[Entity],
        beliefs: &[Belief],
        columns: &Coverage,
        calibration: &Calibration,
    ) -> (Self, RowEvidence) {
        // Whoever has no role is in no column, unless that was asked for.
        let is_named = |entity: &&Entity| {
            columns.includes(&entity.path)
                && (!entity.partial || entity.path.len() > 1 || columns.labels().is_some())
        };
        let named = Vec::from_iter(entities.iter().filter(is_named).cloned());
        let mut reasons = Vec::new();
        let mut chance = 1.0f64;
        let rows = by_row(&named);
        for row in &rows {
            let score = row.0.iter().filter_map(|entity| entity.score).reduce(f32::max).unwrap_or(1.0);
            chance *= f64::from(score);
            reasons
                .extend((score < UNSURE).then(|| {
                    format!("unsure role: {} as {} ({score:.2})", quoted(&row.name()), row.label())
                }));
        }
        let absent =
            absent(beliefs, &Stretches::new(named.iter().map(|entity| entity.start..entity.end)), columns);
        absent.iter().for_each(|&(.., probability)| chance *= f64::from(1.0 - probability));
        reasons.extend(absent.iter().filter(|(.., probability)| *probability >= MISSING).map(may_be_missing));
        let chance = chance.clamp(1e-4, 0.999);
        let evidence =
            [(chance / (1.0 - chance)).ln(), (rows.len() as f64).ln_1p(), f64::from(rows.is_empty()), 1.0];
        let score = calibration.row(&evidence);
        reasons.extend((reasons.is_empty() && score < 0.5).then(|| "somebody may be missing".into()));
        (Self { score, reasons }, evidence)
    }

    /// For a row that a person has typed. The model counts only as far as it outweighs the rarity of slips.
    pub fn of_typed(typed: &[Typed], matches: &[Match], beliefs: &[Belief], columns: &Coverage) -> Self {
        let spans = |found: &Match| Vec::from_iter(found.mentions.iter().map(|(span, _)| span.clone()));
        let mut review = Self { score: 1.0, reasons: Vec::new() };
        for (Typed { label, name }, found) in typed.iter().zip(matches) {
            if found.mentions.is_empty() {
                let problem = if found.is_ambiguous { "fits several people" } else { "not in the report" };
                let nearest = found
                    .nearest
                    .as_ref()
                    .map_or(String::new(), |near| format!(" (the nearest is {})", quoted(near)));
                review.reasons.push(format!("{problem}: {}{nearest}", quoted(name)));
                review.score *= SLIPS;
                continue;
            }
            let is_typed = |path: &[String]| {
                typed.iter().zip(matches).any(|(other, theirs)| {
                    theirs.person == found.person && path.iter().any(|own| own == other.label)
                })
            };
            let own = Stretches::new(spans(found).into_iter());
            let (mut support, mut rival) = (0.0f32, ("", 0.0f32));
            for belief in beliefs.iter().filter(|belief| own.touch(belief)) {
                let is_kin = belief.labels.iter().any(|(path, _)| is_typed(path));
                for (path, probability) in &belief.labels {
                    if is_typed(path) {
                        support = support.max(*probability);
                    } else if (is_kin || columns.includes(path)) && *probability > rival.1 {
                        rival = (&path[path.len() - 1], *probability);
                    }
                }
            }
            review.score *= (support + DOUBT) / (support + DOUBT + SLIPS * rival.1);
            if rival.1 > (DISPUTED.0 * (rival.1 + support)).max(DISPUTED.1) {
                let (other, _) = rival;
                review.reasons.push(format!(
                    "disputed role: {} is typed as {label}, and reads as {other}",
                    quoted(name)
                ));
            }
        }
        let absent = absent(beliefs, &Stretches::new(matches.iter().flat_map(spans)), columns);
        absent.iter().for_each(|&(.., probability)| {
            review.score *= (1.0 - probability) / (1.0 - probability + SLIPS * probability)
        });
        review.reasons.extend(
            absent.iter().filter(|(.., probability)| *probability >= MISSING_FROM_TYPED).map(may_be_missing),
        );
        review
    }

    /// For a row whose report is still to come.
    pub fn of_no_text() -> Self {
        Self { score: 0.0, reasons: vec!["no text".into()] }
    }

    /// The reasons as one cell, which is empty if there is none.
    pub fn check(&self) -> String {
        let (shown, rest) = self.reasons.split_at(self.reasons.len().min(MOST_REASONS));
        shown.join("; ") + &if rest.is_empty() { String::new() } else { format!("; and {} more", rest.len()) }
    }
}
