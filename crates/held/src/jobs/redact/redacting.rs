//! What `held redact` does to each batch, also for callers whose documents are in memory.

use held_core::{Document, Place, Result};
use held_redact::{Redaction, Selection, Style};

use super::copy::{ASIDES, VALUES};
use crate::jobs::Context;
use crate::pipeline::{MaskedLabels, Redactor};
use crate::{Model, Tagger};

/// What is hidden, and how.
#[derive(Clone, Default)]
pub struct Hiding {
    pub only: Vec<String>,
    pub column: Vec<String>,
    pub keep: Vec<String>,
    pub recall: Option<f64>,
    pub style: Style,
}

impl Hiding {
    pub(super) fn selection(&self) -> Selection {
        let with = |names: &[String], own: &str| [names, &[own.to_owned()]].concat();
        Selection { columns: with(&self.column, ASIDES), kept: with(&self.keep, VALUES) }
    }
}

pub struct Redacting {
    pub(super) redactor: Redactor,
    selection: Selection,
    style: Style,
    /// What to expect of the recall that was asked for, or why it cannot be promised.
    pub outlook: Option<Result<String, String>>,
}

impl Redacting {
    pub fn new(model: &Model, hiding: &Hiding, context: &Context) -> Result<Self> {
        if hiding.recall.is_some_and(|recall| !(recall > 0.0 && recall <= 1.0)) {
            return Err(Place::file("recall").error("give a share above 0 and up to 1, such as 0.95"));
        }
        let mut redactor =
            Redactor::new(model, MaskedLabels { only: hiding.only.clone(), map: context.map.clone() })?;
        let choice = hiding
            .recall
            .map(|recall| model.trained.masking.choose(recall, &hiding.only, redactor.threshold));
        redactor.threshold = choice.as_ref().map_or(redactor.threshold, |choice| choice.threshold);
        Ok(Self {
            redactor,
            selection: hiding.selection(),
            style: hiding.style,
            outlook: choice.map(|choice| choice.outlook),
        })
    }

    /// `tagger` is the model's. Each document keeps only its text, its id and the keys that were asked for.
    pub fn redact(&self, tagger: &mut Tagger, batch: &mut [Document]) -> Result<Vec<Redaction>> {
        self.redactor.redact(tagger, batch, &self.selection, self.style)
    }
}
