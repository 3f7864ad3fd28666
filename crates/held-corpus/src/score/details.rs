//! What a page can show beyond the figures: intervals, curves, and each mistake.

use std::collections::BTreeMap;

use super::matching::{Item, pair};
use super::mistakes::{Kind, sort_out};
use super::{Report, entities, evaluate};
use crate::document::place_of;
use crate::nesting::arrange;
use crate::offsets::CharIndex;
use crate::{Document, LabelTree, Notes, Result};

/// The bootstrap's draws.
pub const RESAMPLES: usize = 1000;
/// The mistakes of each kind that are kept. More would make a page too slow to use.
pub const MOST_EXAMPLES: usize = 2000;
/// Characters on each side of a mistake, and the most of the mistake itself.
const CONTEXT: usize = 70;
const LONGEST_SHOWN: usize = 400;

/// The lower and upper ends of the 95% intervals of precision, recall and F1.
pub type Intervals = [[f64; 2]; 3];

/// What `--min-score` at one value gives.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Point {
    /// The least score that is kept.
    pub threshold: f32,
    /// Of what is kept.
    pub precision: f64,
    /// Of all gold entities.
    pub recall: f64,
}

/// One side of a mistake: some text before the entity, the entity, and some after.
pub struct Excerpt {
    /// The three pieces of text.
    pub pieces: [String; 3],
    /// The entity's label.
    pub label: String,
    /// Its score, if it has one.
    pub score: Option<f32>,
}

/// A mistake in its context.
pub struct Example {
    /// What went wrong.
    pub kind: Kind,
    /// The gold file and line.
    pub place: String,
    /// Absent if the prediction is spurious.
    pub gold: Option<Excerpt>,
    /// Absent if the entity was missed.
    pub predicted: Option<Excerpt>,
}

/// One label's details, or those of all together.
#[derive(Default)]
pub struct Uncertainty {
    /// `None` with a single document.
    pub intervals: Option<Intervals>,
    /// From the highest threshold down. Empty without scores.
    pub curve: Vec<Point>,
}

/// A [`Report`] with more.
pub struct Details {
    /// The figures.
    pub report: Report,
    /// Over all entities.
    pub micro: Uncertainty,
    /// For each label of the report.
    pub labels: BTreeMap<String, Uncertainty>,
    /// In the order of the documents.
    pub examples: Vec<Example>,
}

/// A label's index with its gold, predicted and correct entities in one document.
type Counts = (usize, [u32; 3]);

/// Like [`evaluate`].
pub fn examine(gold: &[Document], predicted: &[Document], tree: &LabelTree) -> Result<Details> {
    let report = evaluate(gold, predicted, tree)?;
    let (gold, predicted) =
        (arrange(gold, tree, &mut Notes::default())?, arrange(predicted, tree, &mut Notes::default())?);
    let names: Vec<&String> = report.spans.labels.keys().collect();
    let number = |item: &Item| names.partition_point(|name| name.as_str() < item.label());
    let (mut counts, mut outcomes, mut examples, mut shown) =
        (Vec::new(), vec![Vec::new(); names.len()], Vec::new(), [0; 5]);
    for (gold, predicted) in gold.iter().zip(&predicted).filter(|(gold, _)| gold.entities.is_some()) {
        let pairing = pair(entities(gold).iter().map(Item::new), entities(predicted).iter().map(Item::new));
        let hits = pairing.hits.iter().map(|(gold, predicted)| (number(gold), [1, 1, 1], predicted.score));
        let missed = pairing.missed.iter().map(|item| (number(item), [1, 0, 0], None));
        let mut own: BTreeMap<usize, [u32; 3]> = BTreeMap::new();
        for (label, change, score) in
            hits.chain(missed).chain(pairing.wrong.iter().map(|item| (number(item), [0, 1, 0], item.score)))
        {
            own.entry(label).or_default().iter_mut().zip(change).for_each(|(count, change)| *count += change);
            outcomes[label].extend(score.map(|score| (score, change[2] == 1)));
        }
        counts.push(Vec::from_iter(own));
        let index = CharIndex::new(&gold.text);
        for (kind, right, wrong) in sort_out(pairing.missed, pairing.wrong) {
            shown[kind as usize] += 1;
            let (start, end) = right
                .iter()
                .chain(&wrong)
                .fold((usize::MAX, 0), |(start, end), item| (start.min(item.start), end.max(item.end)));
            if shown[kind as usize] <= MOST_EXAMPLES {
                let excerpt = |item: Item| {
                    excerpt(&index, &item, start.saturating_sub(CONTEXT), index.count().min(end + CONTEXT))
                };
                examples.push(Example {
                    kind,
                    place: place_of(gold, start).to_string(),
                    gold: right.map(excerpt),
                    predicted: wrong.map(excerpt),
                });
            }
        }
    }
    let mut intervals = bootstrap(&counts, names.len());
    let micro = Uncertainty {
        intervals: intervals.pop().flatten(),
        curve: curve(outcomes.concat(), report.spans.micro.gold),
    };
    let of_label = |(((name, score), intervals), outcomes): (((&String, &super::Score), _), _)| {
        (name.clone(), Uncertainty { intervals, curve: curve(outcomes, score.gold) })
    };
    let labels = report.spans.labels.iter().zip(intervals).zip(outcomes).map(of_label).collect();
    Ok(Details { report, micro, labels, examples })
}

fn excerpt(index: &CharIndex, item: &Item, from: usize, to: usize) -> Excerpt {
    let piece = |start: usize, end: usize| {
        let slice = |start, end| index.slice(start, end).unwrap_or_default();
        match end - start > LONGEST_SHOWN {
            true => format!(
                "{} … {}",
                slice(start, start + LONGEST_SHOWN / 2),
                slice(end - LONGEST_SHOWN / 2, end)
            ),
            false => slice(start, end).to_owned(),
        }
    };
    let [before, after] = [from > 0, to < index.count()].map(|is_cut| if is_cut { "…" } else { "" });
    let pieces = [
        before.to_owned() + &piece(from, item.start),
        piece(item.start, item.end),
        piece(item.end, to) + after,
    ];
    Excerpt { pieces, label: item.label().to_owned(), score: item.score }
}

/// Each prediction is its score and whether it is right.
fn curve(mut outcomes: Vec<(f32, bool)>, gold: usize) -> Vec<Point> {
    outcomes.sort_by(|a, b| b.0.total_cmp(&a.0));
    let (mut kept, mut right) = (0.0, 0.0);
    let point = |same: &[(f32, bool)]| {
        (kept, right) =
            (kept + same.len() as f64, right + same.iter().filter(|outcome| outcome.1).count() as f64);
        Point { threshold: same[0].0, precision: right / kept, recall: right / gold as f64 }
    };
    outcomes.chunk_by(|a, b| a.0 == b.0).filter(|_| gold > 0).map(point).collect()
}

/// Percentile intervals from drawing whole documents, for each label and then for all together.
fn bootstrap(documents: &[Vec<Counts>], labels: usize) -> Vec<Option<Intervals>> {
    let (mut rng, mut samples) = (fastrand::Rng::with_seed(0), vec![[const { Vec::new() }; 3]; labels + 1]);
    // Most documents have the same counts as many others, and are summed together.
    let mut distinct = indexmap::IndexSet::new();
    let kinds: Vec<u32> = documents.iter().map(|document| distinct.insert_full(document).0 as u32).collect();
    for _ in (0..RESAMPLES).filter(|_| documents.len() > 1) {
        let (mut draws, mut sums) = (vec![0u32; distinct.len()], vec![[0.0; 3]; labels + 1]);
        (0..kinds.len()).for_each(|_| draws[kinds[rng.usize(..kinds.len())] as usize] += 1);
        for (document, times) in distinct.iter().zip(draws) {
            for (at, counts) in
                document.iter().flat_map(|&(label, counts)| [(label, counts), (labels, counts)])
            {
                sums[at]
                    .iter_mut()
                    .zip(counts)
                    .for_each(|(sum, count)| *sum += f64::from(times) * f64::from(count));
            }
        }
        for (samples, [gold, predicted, correct]) in samples.iter_mut().zip(sums) {
            // A draw that lacks the label says nothing about it.
            let ratios = [correct / predicted, correct / gold, 2.0 * correct / (gold + predicted)];
            samples
                .iter_mut()
                .zip(ratios)
                .for_each(|(samples, ratio)| samples.extend(Some(ratio).filter(|ratio| ratio.is_finite())));
        }
    }
    let ends = |mut values: Vec<f64>| {
        values.sort_by(f64::total_cmp);
        [0.025, 0.975].map(|share| values.get((share * values.len() as f64) as usize).copied().unwrap_or(0.0))
    };
    samples.into_iter().map(|samples| (documents.len() > 1).then(|| samples.map(ends))).collect()
}
