//! Heads, which turn the encoder's states into spans and roles.
//!
//! Every head returns the same thing: a span under a root label, with a probability and a score for each role. So
//! calibration, backing off and windows are written once.

mod chain;
mod classifier;
mod find;
mod flat;
mod language;
mod levels;
mod mask;
mod moves;
mod nested;
mod roles;
mod select;

use std::ops::Range;

pub(crate) use chain::{Chain, ChainLoss};
pub(crate) use classifier::{LETTERS, TokenClassifier};
use held_nn::{Gradients, Matrix, Params};
pub(crate) use language::WordClasses;
pub(crate) use levels::{FirstLevel, Levels, LevelsConfig, Likelihood};
pub(crate) use mask::Mask;
pub(crate) use moves::Moves;
pub(crate) use nested::{Nested, NestedConfig};

use super::embed::BREAK;
use super::encode::States;
use super::{Batch, Chance, Found, Network};

/// A lead that no other scores make up for, and whose exponential is still far from the limits of a float.
const CERTAIN: f32 = 40.0;

/// What the encoder made of a batch.
pub(crate) struct Context<'a> {
    pub network: &'a Network,
    pub states: &'a States,
    pub identities: &'a [u64],
    pub sequences: &'a [Range<usize>],
    /// Only the first level matters.
    pub outer_only: bool,
    pub threshold: Option<f32>,
    pub outside_penalty: f32,
}

impl Context<'_> {
    /// Each row of `scores` has O first.
    fn penalise_outside(&self, mut scores: Matrix) -> Matrix {
        (0..scores.rows()).for_each(|token| scores.row_mut(token)[0] -= self.outside_penalty);
        self.keep_breaks_outside(scores)
    }

    fn keep_breaks_outside(&self, mut scores: Matrix) -> Matrix {
        let breaks = self.identities.iter().enumerate().filter(|&(_, &identity)| identity == BREAK);
        for (token, _) in breaks.filter(|_| !self.network.extent.crosses_breaks) {
            let row = scores.row_mut(token);
            row.fill(0.0);
            row[0] = CERTAIN;
        }
        scores
    }
}

pub(crate) trait Head: Send + Sync {
    /// The batch's summed loss, and the gradient of the states.
    fn loss(
        &self,
        params: &Params,
        context: &Context,
        batch: &Batch,
        gradients: &mut Gradients,
    ) -> (f32, Matrix);

    /// Spans with their roles, in the order of the text.
    fn find(&self, params: &Params, context: &Context) -> Vec<Found>;

    /// The same, and if it weighs each span on its own, the chances of its tokens in their order.
    fn find_with_chances(&self, params: &Params, context: &Context) -> (Vec<Found>, Vec<Chance>) {
        (self.find(params, context), Vec::new())
    }

    /// `None` if it cannot choose roles for spans that were found elsewhere.
    fn role_giver(&self) -> Option<&dyn RoleGiver> {
        None
    }

    /// The least probability of a span that it reports, if it weighs each span on its own.
    fn threshold(&self) -> Option<f32> {
        None
    }

    /// Whether it takes the best path through a sequence, which can lose a word when it is made to find more.
    fn takes_best_path(&self) -> bool {
        true
    }
}

pub(crate) trait RoleGiver {
    /// Fills in `role_scores`. Only [`Mask::Token`] may cut a span into several.
    fn give_roles(&self, params: &Params, context: &Context, found: Vec<Found>, mask: Mask) -> Vec<Found>;
}
