//! A text passes once through these stages, and tagging, redaction, scoring and teaching all take what comes out.
//!
//! ```text
//! text → find (each model) → mentions → STAGES → entities
//! ```

mod analysis;
mod beliefs;
mod find;
mod group;
mod label;
mod merge;
mod never;
mod pool;
mod redact;
mod rename;
mod review;
mod rivals;
mod secrecy;
mod suspects;
mod tagger;

pub(crate) use analysis::{Analysis, Options};
pub(crate) use beliefs::{Belief, beliefs};
pub(crate) use find::{Search, least_doubted, mentions};
pub(crate) use pool::candidates;
pub(crate) use redact::{Redactor, measure_masking};
pub(crate) use rename::Renaming;
pub(crate) use review::Review;
pub(crate) use suspects::MaskedLabels;
pub use tagger::Tagger;
pub(crate) use tagger::texts;

/// Each sees one whole text. Those before `label` work on mentions, and those after it on entities.
const STAGES: &[fn(&mut Analysis, &Options)] = &[
    never::forbid,
    rivals::withdraw,
    group::group,
    pool::pool,
    label::choose,
    merge::merge,
    rename::rename,
    group::name,
];

impl Analysis<'_> {
    /// Takes what the finders gave through all later stages.
    pub fn through_stages(mut self, options: &Options) -> Self {
        STAGES.iter().for_each(|stage| stage(&mut self, options));
        self
    }

    /// Takes it only as far as pooling, which learns from what it would see.
    pub fn up_to_pooling(mut self, options: &Options) -> Self {
        rivals::withdraw(&mut self, options);
        group::group(&mut self, options);
        self
    }
}
