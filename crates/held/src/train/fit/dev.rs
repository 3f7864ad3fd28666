//! What dev data decides: each epoch's score, the calibration and the threshold.

use held_core::coverage::Coverage;
use held_core::document::entities;
use held_core::groups::Grouper;
use held_core::nesting::merge;
use held_core::score;
use held_core::{Document, Entity};
use held_nn::Workers;

use crate::calibration::{Calibration, RowEvidence};
use crate::inference::{Engine, Tagged};
use crate::labels::Labels;
use crate::model::Trained;
use crate::network::Found;
use crate::pipeline::{Options, Review, beliefs, least_doubted, mentions};
use crate::pooling::Pooling;

/// An epoch's vote hears spans from this probability on.
const VOTE_FLOOR: f32 = 0.05;
/// The threshold is never lower, since a model that is poor on dev gains nothing by guessing.
const LEAST_THRESHOLD: f32 = 0.15;

/// Micro F1, by the same path as `held eval`.
#[derive(Clone, Copy)]
pub(crate) struct Figures {
    pub spans: f64,
    /// Those who have no role do not count.
    pub rows: f64,
    gold_rows: usize,
}

impl Figures {
    /// What whole documents are judged by. Rows alone are few and noisy, and say nothing of the other mentions.
    pub fn overall(self) -> f64 {
        self.spans.midpoint(self.rows)
    }

    /// Whether it lies below `other` by more than its standard error.
    pub fn is_clearly_below(self, other: Self) -> bool {
        let own = self.overall();
        other.overall() - own > (own * (1.0 - own) / self.gold_rows.max(1) as f64).sqrt()
    }
}

/// Labelled documents with a network's spans.
pub(crate) struct Dev<'a> {
    pub documents: &'a [Document],
    pub tagged: Vec<Tagged>,
}

impl<'a> Dev<'a> {
    pub fn tag(engine: Engine, documents: &'a [Document], workers: &Workers) -> Self {
        let texts: Vec<&str> = documents.iter().map(|document| document.text.as_str()).collect();
        Self { documents, tagged: engine.find(workers, &mut engine.new_caches(workers), &texts) }
    }

    fn entities(&self, calibration: &Calibration, options: &Options) -> Vec<Vec<Entity>> {
        let predict = |(document, tagged): (&Document, &Tagged)| {
            let mut tagged = tagged.clone();
            if options.pooling.is_none() {
                tagged.found.retain(|found| found.probability >= options.finder_threshold);
            }
            let mut found = mentions(&document.text, tagged, options.labels, calibration)
                .through_stages(options)
                .entities;
            Coverage::of(document).restrict(&mut found);
            found
        };
        self.documents.iter().zip(&self.tagged).map(predict).collect()
    }

    pub fn figures(&self, calibration: &Calibration, options: &Options) -> Figures {
        let predicted = self.entities(calibration, options);
        let gold = Vec::from_iter(self.documents.iter().map(looked_for));
        let pairs = || gold.iter().map(Vec::as_slice).zip(predicted.iter().map(Vec::as_slice));
        let with_roles = Vec::from_iter(pairs().map(|(gold, predicted)| [gold, predicted].map(with_roles)));
        let rows = score::rows(with_roles.iter().map(|[gold, predicted]| (&gold[..], &predicted[..])));
        Figures { spans: score::micro(pairs()).f1, rows: rows.f1, gold_rows: rows.gold }
    }

    /// For calibrated scores, the best threshold is half the F1 that it gives (Lipton et al. 2014). A search for the best on
    /// dev would follow the noise of a few dozen rows.
    pub fn best_threshold(&self, calibration: &Calibration, options: Options) -> f32 {
        let half_f1 = |threshold| {
            let figures = self.figures(calibration, &Options { threshold, ..options });
            (figures.rows as f32 / 2.0).max(LEAST_THRESHOLD)
        };
        half_f1(Some(half_f1(None)))
    }

    pub fn calibration(&self, labels: &Labels) -> Calibration {
        let mut outcomes: Vec<(&Found, Option<&Entity>)> = Vec::new();
        for (document, Tagged { tokens, found, .. }) in self.documents.iter().zip(&self.tagged) {
            let (gold, coverage) = (entities(document), Coverage::of(document));
            for found in found.iter().filter(|found| labels.is_covered(found.span.root, &coverage)) {
                let start = tokens[found.span.tokens.start].start as usize;
                let end = tokens[found.span.tokens.end - 1].end as usize;
                let answer = gold[gold.partition_point(|entity| entity.start < start)..]
                    .iter()
                    .take_while(|entity| entity.start == start)
                    .find(|entity| entity.end == end && labels.root_of(entity) == Some(found.span.root));
                outcomes.push((found, answer));
            }
        }
        Calibration::fit(labels, &outcomes)
    }
}

fn looked_for(document: &Document) -> Vec<Entity> {
    let mut gold = entities(document).to_vec();
    Coverage::of(document).restrict(&mut gold);
    gold
}

fn with_roles(entities: &[Entity]) -> Vec<Entity> {
    entities.iter().filter(|entity| !entity.partial || entity.path.len() > 1).cloned().collect()
}

/// For each document, what speaks for its row, and whether that is wholly right.
pub(crate) fn row_outcomes(
    model: &Trained,
    documents: &[Document],
    workers: &Workers,
) -> Vec<(RowEvidence, bool)> {
    let dev = Dev::tag(Engine { threshold: least_doubted(model), ..model.engine() }, documents, workers);
    let options = Options::of(model).doubting();
    let outcome = |(document, tagged): (&Document, Tagged)| {
        let (mut gold, coverage) = (document.clone(), Coverage::of(document));
        model.grouper.complete(&mut gold);
        let mut analysis =
            mentions(&document.text, tagged, options.labels, &model.calibration).through_stages(&options);
        let beliefs = beliefs(&analysis, &options);
        coverage.restrict(&mut analysis.entities);
        let rows = score::rows([(&with_roles(&looked_for(&gold))[..], &with_roles(&analysis.entities)[..])]);
        let (_, evidence) = Review::of_found(&analysis.entities, &beliefs, &coverage, &model.calibration);
        (evidence, rows.correct == rows.gold.max(rows.predicted))
    };
    // A document that was searched for nothing is right whatever is found.
    let is_telling = |(document, _): &(&Document, Tagged)| Coverage::of(document).labels() != Some(&[]);
    documents.iter().zip(dev.tagged).filter(is_telling).map(outcome).collect()
}

/// How good one epoch's weights are.
pub(super) struct EpochScore {
    pub spans: f64,
    pub rows: Option<f64>,
    /// The epoch with the highest is kept.
    pub merit: f64,
}

/// With a `grouper` the documents are judged as wholes. A vote stands in for the pooling that is learned at the end.
pub(super) fn score_epoch(
    engine: Engine,
    dev: &[Document],
    grouper: Option<&Grouper>,
    workers: &Workers,
) -> EpochScore {
    let network = engine.main.0;
    let calibration = Calibration::default();
    let Some(grouper) = grouper else {
        let spans = Dev::tag(engine, dev, workers)
            .figures(&calibration, &Options::new(network, &Grouper::default()))
            .spans;
        return EpochScore { spans, rows: None, merit: spans };
    };
    let plain = Options::new(network, grouper);
    let floor = plain.finder_threshold.min(VOTE_FLOOR);
    let dev = Dev::tag(Engine { threshold: Some(floor), ..engine }, dev, workers);
    let vote = Pooling::by_vote(&network.labels, floor, dev.documents);
    let own = dev.figures(&calibration, &plain);
    let voted = [0.2, 0.4].map(|threshold| {
        dev.figures(&calibration, &Options { pooling: Some(&vote), threshold: Some(threshold), ..plain })
    });
    let best = voted
        .into_iter()
        .fold(own, |best, other| if other.overall() > best.overall() { other } else { best });
    EpochScore { spans: own.spans, rows: Some(best.rows), merit: best.overall() }
}

/// The documents as the coarse recogniser is scored on them.
pub(crate) fn with_root_labels(documents: &[Document]) -> Vec<Document> {
    let mut documents = documents.to_vec();
    for entities in documents.iter_mut().filter_map(|document| document.entities.as_mut()) {
        entities
            .iter_mut()
            .for_each(|entity| *entity = Entity::new(entity.start, entity.end, &entity.path[0]));
        merge(entities, |_, _| {});
    }
    documents
}
