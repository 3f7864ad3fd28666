//! The servers behind `held serve` and `held annotate`.
//!
//! This crate is internal to held. Of its routes, only those in `serve/openapi.json` are public.

mod annotate;
mod body;
mod guard;
mod pages;
mod problem;
mod serve;
mod server;

pub use serve::{Limits, Service, Tag};
pub use server::Server;
