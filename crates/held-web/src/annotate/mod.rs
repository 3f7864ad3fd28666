//! The server behind the annotation page. Its routes serve that page alone, and may change with it.

mod learner;
mod queue;
mod routes;
mod search;
mod suggester;
mod usefulness;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use axum::Router;
use held::Result;
use held_corpus::project::Project;

pub(crate) use learner::Learner;
use learner::{Learning, Signals};
use queue::Queue;

/// What the routes and the learner share.
struct Session {
    project: Project,
    name: String,
    queue: Mutex<Queue>,
    learning: Mutex<Learning>,
    signals: Signals,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The learner works until it is dropped.
pub(crate) fn routes(project: Project, name: String, threads: usize) -> Result<(Router, Learner)> {
    let (queue, learning, signals) = Default::default();
    let session = Arc::new(Session { project, name, queue, learning, signals });
    // One core is left to the browser.
    let spare_cores = || std::thread::available_parallelism().map_or(1, |cores| (cores.get() - 1).max(1));
    let learner = Learner::start(session.clone(), if threads == 0 { spare_cores() } else { threads })?;
    Ok((routes::all().with_state(session), learner))
}
