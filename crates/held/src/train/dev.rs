//! What dev data decides: each epoch's score, and the calibration.

use held_corpus::score::{self, entities};
use held_corpus::{Document, Entity};
use held_nn::{Params, Workers};

use crate::calibration::Calibration;
use crate::network::{Found, Network};
use crate::tag::engine::{self, Tagged};
use crate::tag::entities::entities as predicted_entities;

fn tag(network: &Network, params: &Params, dev: &[Document], workers: &Workers) -> Vec<Tagged> {
    let texts: Vec<&str> = dev.iter().map(|document| document.text.as_str()).collect();
    engine::run(network, params, workers, &mut engine::new_caches(workers), &texts)
}

/// Exact-span micro F1, by the same path as `held eval`.
pub(super) fn f1(network: &Network, params: &Params, dev: &[Document], workers: &Workers) -> f64 {
    let predict = |(document, tagged): (&Document, Tagged)| {
        predicted_entities(&document.text, &tagged, &network.labels, &Calibration::default(), 0.0)
    };
    let predicted: Vec<Vec<Entity>> =
        dev.iter().zip(tag(network, params, dev, workers)).map(predict).collect();
    score::micro(dev.iter().map(entities).zip(predicted.iter().map(Vec::as_slice))).f1
}

pub(super) fn calibrate(
    network: &Network,
    params: &Params,
    dev: &[Document],
    workers: &Workers,
) -> Calibration {
    let tagged = tag(network, params, dev, workers);
    let mut outcomes: Vec<(&Found, Option<&Entity>)> = Vec::new();
    for (gold, Tagged { tokens, found }) in dev.iter().map(entities).zip(&tagged) {
        for found in found {
            let start = tokens[found.span.tokens.start].start as usize;
            let end = tokens[found.span.tokens.end - 1].end as usize;
            let answer = gold[gold.partition_point(|entity| entity.start < start)..]
                .iter()
                .take_while(|entity| entity.start == start)
                .find(|entity| entity.end == end && network.labels.root_of(entity) == Some(found.span.root));
            outcomes.push((found, answer));
        }
    }
    Calibration::fit(&network.labels, &outcomes)
}
