//! The value that stages pass on.

use std::ops::Range;
use std::sync::Arc;

use held_core::Entity;
use held_core::groups::Grouper;
use held_core::offsets::ByteSpan;
use held_core::tokenise::Token;
use held_rules::Rules;

use super::Renaming;
use crate::labels::{Class, Labels};
use crate::model::Trained;
use crate::network::{Chance, Network};
use crate::pooling::Pooling;

/// What is known of one text.
pub(crate) struct Analysis<'a> {
    pub text: &'a str,
    /// Those of the first model.
    pub labels: &'a Labels,
    pub tokens: Vec<Token>,
    /// A transformer's state for each token, if the search asked for them.
    pub states: Vec<Vec<f32>>,
    /// The first network's chances for its tokens, if the search asked for them and it has any.
    pub chances: Vec<Chance>,
    /// They stand in the order of the text, outer before inner.
    pub mentions: Vec<Mention<'a>>,
    /// At first these are the entities that are to be kept: they came with the text, or from other models.
    pub entities: Vec<Entity>,
    /// These are the other models' entities that no mention stands for, as they came. Redaction masks even those that lose
    /// their place to another.
    pub unjudged: Vec<Entity>,
}

pub(super) const UNGROUPED: usize = usize::MAX;

/// A span under one root label, whose role is still open.
pub(crate) struct Mention<'a> {
    /// Offsets count code points.
    pub start: usize,
    pub end: usize,
    pub bytes: ByteSpan,
    pub tokens: Range<usize>,
    pub root: usize,
    /// The network's own probability for the span, before calibration.
    pub confidence: f32,
    /// The probability that the span and its root label are right.
    pub probability: f32,
    /// The labels that it can get.
    pub classes: &'a [Class],
    /// The probability of each class, given that the span is right. What they lack of 1 is that of having no role.
    pub roles: Vec<f32>,
    pub source: Source,
    pub standing: Standing,
    /// One that is withdrawn before grouping stays [`UNGROUPED`].
    pub group: usize,
    /// How much its context speaks for its group's role.
    pub support: f32,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Source {
    /// The first model found it.
    Own,
    /// Another model found it too, or a span that overlaps it.
    Confirmed,
    /// It stands for the entity with this number, which came with the text.
    Given(usize),
    /// The same for one that another model found.
    Added(usize),
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Standing {
    WithRole,
    /// It keeps its root label.
    Bystander,
    /// It becomes no entity, but redaction may still mask it.
    Withdrawn,
}

impl Mention<'_> {
    /// Its probability, but no more than its confidence if it never came as far as a group. Calibration has not seen such
    /// spans, and flatters them.
    pub fn chance(&self) -> f32 {
        if self.group == UNGROUPED { self.probability.min(self.confidence) } else { self.probability }
    }

    /// The number of the entity that it stands for.
    pub fn entity(&self) -> Option<usize> {
        match self.source {
            Source::Own | Source::Confirmed => None,
            Source::Given(entity) | Source::Added(entity) => Some(entity),
        }
    }
}

/// What the stages need of the first model, and what the caller asks of them.
#[derive(Clone, Copy)]
pub(crate) struct Options<'a> {
    pub labels: &'a Labels,
    pub grouper: &'a Grouper,
    pub pooling: Option<&'a Pooling>,
    /// The network alone reports a span whose confidence is above this.
    pub finder_threshold: f32,
    /// This takes the place of the pooling's own.
    pub threshold: Option<f32>,
    /// The network's spans up to this confidence are only doubts, and become no entities.
    pub doubts_up_to: Option<f32>,
    pub min_score: f32,
    pub renaming: Option<&'a Renaming>,
    /// The rules of all models.
    pub never: &'a [Arc<Rules>],
}

impl<'a> Options<'a> {
    /// For a network that has no model around it yet.
    pub fn new(network: &'a Network, grouper: &'a Grouper) -> Self {
        let finder_threshold = network.threshold().unwrap_or(0.0);
        Self {
            labels: &network.labels,
            grouper,
            pooling: None,
            finder_threshold,
            threshold: None,
            doubts_up_to: None,
            min_score: 0.0,
            renaming: None,
            never: std::slice::from_ref(&network.embedder.lexicon.rules),
        }
    }

    pub fn of(model: &'a Trained) -> Self {
        Self { pooling: model.pooling.as_ref(), ..Self::new(&model.main.network, &model.grouper) }
    }

    /// For spans from [`least_doubted`](super::least_doubted) on. Pooling sorts those out itself.
    pub fn doubting(self) -> Self {
        Self { doubts_up_to: self.pooling.is_none().then_some(self.finder_threshold), ..self }
    }
}
