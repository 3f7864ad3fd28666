//! Documents, label trees, the tokeniser, names, scoring and safe output. No file formats and no tensors.
//!
//! This crate is internal to `held`, which re-exports the few types that are public. Whatever must stay
//! internal is therefore a free function or hidden, never a documented method of one of those types.

pub mod ascii;
pub mod check;
pub mod coverage;
pub mod document;
pub mod error;
pub mod groups;
pub mod holdout;
pub mod kinds;
pub mod limits;
pub mod names;
pub mod nesting;
pub mod notes;
pub mod offsets;
pub mod output;
pub mod placeholder;
pub mod register;
pub mod relabel;
pub mod rows;
pub mod sameness;
pub mod score;
mod sets;
pub mod spelling;
pub mod split;
pub mod tokenise;
pub mod tree;
pub mod typed;

pub use document::{Document, Entity};
pub use error::{Error, ErrorKind, Place, Result};
pub use notes::Notes;
pub use tree::LabelTree;
