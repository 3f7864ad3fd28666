//! The server behind the annotation page. Its routes serve that page alone, and may change with it.

mod call;
mod documents;
mod learner;
mod queue;
mod review;
mod routes;
mod search;
mod slips;
mod suggester;
mod team;
mod transfer;
mod usefulness;

use std::sync::{Arc, Mutex};

use axum::Router;
use held::Result;
use held::jobs::{Advisers, Workplace};
use held_formats::project::{Person, Project};

pub(crate) use learner::Learner;
use learner::{Learning, Signals};
use queue::Queue;
use suggester::Suggester;

use crate::guard::Guests;
use crate::lock;
use crate::room::Room;

/// Of an uploaded file, or the spans of one document.
const BODY_BYTES: usize = 128 << 20;
/// The requests that may be open at once.
const REQUESTS: usize = 256;

/// What the routes and the learner share.
struct Session {
    project: Project,
    advisers: Advisers,
    owner: Person,
    name: String,
    queue: Mutex<Queue>,
    learning: Mutex<Learning>,
    signals: Signals,
    room: Arc<Room>,
    /// Downloads are made one at a time, since their size is known only afterwards.
    downloading: tokio::sync::Mutex<()>,
}

impl Session {
    /// The model in use. One that has read a document that was deleted since is dropped.
    fn suggester(&self) -> Result<Option<Arc<Suggester>>> {
        let oldest = self.project.oldest_model()?;
        let mut learning = lock(&self.learning);
        learning.trained.take_if(|suggester| suggester.clock < oldest);
        Ok(learning.trained.as_ref().or(learning.start.as_ref()).cloned())
    }
}

/// The learner works until it is dropped.
pub(crate) fn routes(
    Workplace { project, advisers, owner }: Workplace,
    name: String,
    threads: usize,
) -> Result<(Router, Guests, Learner)> {
    let (queue, learning, signals, downloading) = Default::default();
    let room = Room::new(REQUESTS, BODY_BYTES);
    let session =
        Arc::new(Session { project, advisers, owner, name, queue, learning, signals, room, downloading });
    // One core is left to the browser.
    let spare_cores = || std::thread::available_parallelism().map_or(1, |cores| (cores.get() - 1).max(1));
    let learner = Learner::start(session.clone(), if threads == 0 { spare_cores() } else { threads })?;
    let routes = routes::all().with_state(session.clone());
    Ok((routes, Arc::new(move |link| session.project.guest(link)), learner))
}
