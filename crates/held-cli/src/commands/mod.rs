//! One file per command.

pub(crate) mod agree;
pub(crate) mod annotate;
pub(crate) mod check;
pub(crate) mod completions;
pub(crate) mod convert;
pub(crate) mod demo;
pub(crate) mod eval;
pub(crate) mod info;
pub(crate) mod redact;
pub(crate) mod restore;
pub(crate) mod serve;
pub(crate) mod split;
pub(crate) mod tag;
pub(crate) mod train;
pub(crate) mod vectors;
