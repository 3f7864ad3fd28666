//! Finds spans at every depth, then their roles.

use held_nn::{Gradients, Matrix, Params};

use super::find::Finder;
use super::language::LanguageTask;
use super::roles::RoleChooser;
use super::select::{chances, select};
use super::{Context, Head, Mask, RoleGiver};
use crate::labels::Labels;
use crate::network::{Batch, Chance, Found};

/// A token's chance is the sum over the spans that are at least this likely.
const LEAST_SUMMED: f32 = 0.0003;

#[derive(Clone, Copy)]
pub(crate) struct NestedConfig {
    pub levels: usize,
    pub threshold: f32,
    /// The weight of the [`LanguageTask`], which is left out at 0.
    pub language_loss: f32,
}

pub(crate) struct Nested {
    threshold: f32,
    finder: Finder,
    roles: Option<RoleChooser>,
    language: Option<LanguageTask>,
}

impl Nested {
    pub fn new(params: &mut Params, states: usize, labels: &Labels, config: NestedConfig) -> Self {
        let NestedConfig { levels, threshold, language_loss: weight } = config;
        Self {
            threshold,
            finder: Finder::new(params, states, labels.roots.len(), levels),
            roles: RoleChooser::new(params, states, labels),
            language: (weight > 0.0).then(|| LanguageTask::new(params, states / 2, weight)),
        }
    }
}

impl Head for Nested {
    fn loss(
        &self,
        params: &Params,
        context: &Context,
        batch: &Batch,
        gradients: &mut Gradients,
    ) -> (f32, Matrix) {
        let (mut loss, mut d_states) = self.finder.loss(params, context, batch, gradients);
        if let Some(roles) = &self.roles {
            loss += roles.loss(params, context, &batch.gold, &mut d_states, gradients);
        }
        if let Some(language) = self.language.as_ref().filter(|_| !batch.classes.is_empty()) {
            loss += language.loss(params, context.states.floats(), batch, &mut d_states, gradients);
        }
        (loss, d_states)
    }

    fn find(&self, params: &Params, context: &Context) -> Vec<Found> {
        let threshold = context.threshold.unwrap_or(self.threshold);
        let readings = self.finder.readings(params, context, threshold);
        self.give_roles(params, context, select(&readings, threshold), Mask::Span)
    }

    fn find_with_chances(&self, params: &Params, context: &Context) -> (Vec<Found>, Vec<Chance>) {
        let threshold = context.threshold.unwrap_or(self.threshold);
        let readings = self.finder.readings(params, context, threshold.min(LEAST_SUMMED));
        (self.give_roles(params, context, select(&readings, threshold), Mask::Span), chances(&readings))
    }

    fn role_giver(&self) -> Option<&dyn RoleGiver> {
        Some(self)
    }

    fn threshold(&self) -> Option<f32> {
        Some(self.threshold)
    }

    fn takes_best_path(&self) -> bool {
        false
    }
}

impl RoleGiver for Nested {
    fn give_roles(&self, params: &Params, context: &Context, mut found: Vec<Found>, _: Mask) -> Vec<Found> {
        self.roles.iter().for_each(|roles| roles.choose(params, context, &mut found));
        found
    }
}
