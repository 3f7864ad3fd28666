//! The work of each command, under its name. The command line and the Python package are thin layers over these.
//!
//! A job is a struct of options, whose fields are named as the command's flags are. It runs in a [`Context`], and
//! never touches a terminal. Jobs gain fields as commands gain flags, so this module may change in any release.
#![allow(missing_docs, reason = "`held COMMAND --help` describes each field")]

mod agree;
mod annotate;
mod batches;
mod check;
mod context;
mod convert;
mod evaluate;
mod fill;
mod given;
mod input;
mod models;
mod output;
mod redact;
mod restore;
mod split;
mod tag;
mod train;
mod vectors;

pub use crate::agreement::{Agreement, Confusion, Figures};
pub use agree::{Agree, agreement_in};
pub use annotate::{Advisers, Annotate, Workplace};
pub use check::Check;
pub use context::{Context, Listener};
pub use convert::{Convert, read};
pub use evaluate::{
    Compare, Comparisons, CrossValidate, CrossValidation, Evaluate, FindSlips, Slip, System, slips_in,
};
pub use fill::Fill;
pub use given::Given;
pub use models::{facts_as_json, join, labels_of, load, load_with, save};
pub use output::Destination;
pub use redact::{
    Hiding, KeyLine, Preview, Proposal, Redact, Redacted, Redacting, Redaction, Release, Report, Style,
};
pub use restore::{Restore, Restored};
pub use split::{Part, Split};
pub use tag::{Rows, Tag, Tagging};
pub use train::{Method, Texts, Train};
pub use vectors::Vectors;
