//! The servers behind `held serve` and `held annotate`.
//!
//! This crate is internal to held. Of its routes, only those in `serve/openapi.json` are public.

mod annotate;
mod body;
mod connections;
mod guard;
mod pages;
mod problem;
mod room;
mod serve;
mod server;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use guard::Access;
pub use serve::{Limits, Redact, Service, Tag};
pub use server::Server;

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
