//! The first stage: a model's networks give mentions in character offsets, each with a distribution over roles.

mod given;

use std::cmp::Reverse;

use held_core::error::error;
use held_core::tokenise::Token;
use held_core::{Entity, ErrorKind, Result};
use held_nn::Workers;

use super::analysis::{Analysis, Mention, Source, Standing, UNGROUPED};
use crate::calibration::Calibration;
use crate::inference::{Caches, Engine, Tagged};
use crate::labels::Labels;
use crate::model::Trained;
use crate::network::Found;

/// Somebody may be missing from a row from this probability on.
const LEAST_DOUBTED: f32 = 0.03;

/// The threshold at which a model finds those too, if it has one.
pub(crate) fn least_doubted(model: &Trained) -> Option<f32> {
    let floor = model.pooling.as_ref().map(|pooling| pooling.policy.floor);
    floor.or(model.main.network.threshold().map(|own| own.min(LEAST_DOUBTED)))
}

/// Which spans are wanted.
#[derive(Clone, Copy)]
pub(crate) enum Search<'a> {
    /// Those that are best for F1.
    Usual,
    /// The same, and a transformer's state for each token.
    WithStates,
    /// The same, and those that leave a doubt.
    WithDoubts,
    /// All from this probability on.
    From(f32),
    /// The same as [`Self::WithDoubts`], and the chances of all tokens. A head that knows none finds all from this probability on.
    Cautious(f32),
    /// Those of each text's own entities.
    Given(&'a [&'a [Entity]]),
}

impl Search<'_> {
    /// Fails if the model cannot search in this way.
    pub(super) fn check(self, model: &Trained) -> Result<()> {
        let network = &model.main.network;
        if !matches!(self, Self::Given(_)) || network.gives_roles() {
            return Ok(());
        }
        let problem = format!(
            "{} models cannot choose roles for given spans; use a fast, accurate or held model, or leave out --keep-spans",
            model.main.recipe.name()
        );
        Err(error(ErrorKind::Recipe, problem))
    }

    /// Runs the networks over all texts together, which lets them fill their batches. Each text has a list of entities
    /// in `added`, unless that is empty.
    pub(super) fn run(
        self,
        model: &Trained,
        workers: &Workers,
        caches: &mut [Caches],
        texts: &[&str],
        added: &[Vec<Entity>],
    ) -> Vec<Findings> {
        let network = &model.main.network;
        if !model.has_network() {
            return texts.iter().map(|_| Findings::default()).collect();
        }
        // Pooling needs unlikely spans too.
        let floor = model.pooling.as_ref().map(|pooling| pooling.policy.floor);
        let engine = Engine { threshold: floor, ..model.engine() };
        let from = |threshold: f32| Some(floor.map_or(threshold, |floor| floor.min(threshold)));
        let mut tagged = match self {
            Self::Usual => engine.find(workers, caches, texts),
            Self::WithStates => Engine { keeps_context: true, ..engine }.find(workers, caches, texts),
            Self::WithDoubts => {
                Engine { threshold: least_doubted(model), ..engine }.find(workers, caches, texts)
            }
            Self::From(threshold) => {
                Engine { threshold: from(threshold), ..engine }.find(workers, caches, texts)
            }
            Self::Cautious(least) => {
                let outside_penalty =
                    if network.threshold().is_some() { 0.0 } else { ((1.0 - least) / least).ln() };
                let cautious = Engine {
                    threshold: least_doubted(model),
                    keeps_chances: true,
                    outside_penalty,
                    ..engine
                };
                let mut tagged = cautious.find(workers, caches, texts);
                // A best path that changes can lose a word too, and nothing that `tag` reports may stay.
                if outside_penalty > 0.0 && network.takes_best_path() {
                    for (tagged, usual) in tagged.iter_mut().zip(engine.find(workers, caches, texts)) {
                        tagged.found.extend(usual.found);
                        tagged
                            .found
                            .sort_by_key(|found| (found.span.tokens.start, Reverse(found.span.tokens.end)));
                    }
                }
                tagged
            }
            Self::Given(_) => engine.tokenise(workers, texts),
        };
        let own = Vec::from_iter(tagged.iter_mut().map(|tagged| std::mem::take(&mut tagged.found)));
        for (index, tagged) in tagged.iter_mut().enumerate().filter(|_| network.gives_roles()) {
            tagged.found = match (self, added.get(index)) {
                (Self::Given(entities), _) => given::spans(entities[index], &tagged.tokens, &network.labels),
                (_, Some(added)) => given::open_spans(added, &tagged.tokens, &network.labels),
                (_, None) => Vec::new(),
            };
        }
        // Pooling has the network's roles for every span that it thinks at all possible, and so needs no second pass.
        if matches!(self, Self::Given(_)) || (!added.is_empty() && floor.is_none()) {
            engine.give_roles(workers, caches, texts, &mut tagged);
        }
        let findings = |(mut tagged, own): (Tagged, _)| Findings {
            kept: std::mem::replace(&mut tagged.found, own),
            own: tagged,
        };
        tagged.into_iter().zip(own).map(findings).collect()
    }

    /// What the run gave for the text with this `index`.
    pub(super) fn analysis<'a>(
        self,
        model: &'a Trained,
        index: usize,
        text: &'a str,
        Findings { own, kept }: Findings,
        added: &[Vec<Entity>],
    ) -> Analysis<'a> {
        let labels = &model.main.network.labels;
        let mut analysis = mentions(text, own, labels, &model.calibration);
        match (self, added.get(index)) {
            (Self::Given(entities), _) => analysis.keep(entities[index], kept, labels, &model.calibration),
            (_, Some(added)) => analysis.keep(added, kept, labels, &model.calibration),
            (_, None) => {}
        }
        analysis
    }
}

/// What the first model makes of one text.
#[derive(Default)]
pub(super) struct Findings {
    own: Tagged,
    /// These are the roles for entities that came with the text, or from other models.
    kept: Vec<Found>,
}

/// A network's spans in `text`, with calibrated probabilities.
pub(crate) fn mentions<'a>(
    text: &'a str,
    tagged: Tagged,
    labels: &'a Labels,
    calibration: &Calibration,
) -> Analysis<'a> {
    let Tagged { tokens, found, context, chances } = tagged;
    let mentions = found.into_iter().map(|found| mention(&found, &tokens, labels, calibration)).collect();
    Analysis {
        text,
        labels,
        tokens,
        states: context,
        chances,
        mentions,
        entities: Vec::new(),
        unjudged: Vec::new(),
    }
}

fn mention<'a>(
    found: &Found,
    tokens: &[Token],
    labels: &'a Labels,
    calibration: &Calibration,
) -> Mention<'a> {
    let first = tokens[found.span.tokens.start];
    let last = tokens[found.span.tokens.end - 1];
    Mention {
        start: first.start as usize,
        end: last.end as usize,
        bytes: first.bytes.through(last.bytes),
        tokens: found.span.tokens.clone(),
        root: found.span.root,
        confidence: found.probability,
        probability: calibration.span(found),
        classes: labels.under(found.span.root),
        roles: calibration.roles(found),
        source: Source::Own,
        standing: Standing::WithRole,
        group: UNGROUPED,
        support: 0.0,
    }
}
