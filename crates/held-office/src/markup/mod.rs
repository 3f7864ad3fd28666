//! The formats that are made of tags.

mod flow;
pub(crate) mod open_document;
mod package;
pub(crate) mod page;
pub(crate) mod word;
mod xml;
