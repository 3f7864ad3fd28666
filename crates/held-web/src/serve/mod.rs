//! The routes of `held serve`. Bytes move on one thread, and tagging runs on two lanes.

mod lane;
mod redaction;
mod request;

use std::sync::Arc;

use axum::Router;
use axum::extract::{Request, State};
use axum::routing::{get, post};
use held::jobs::{Hiding, Redacting};
use held::{Document, Model, Result, Tagger};

use crate::problem::{Answer, written_json};
use crate::room::{Room, SMALL_BYTES};
use crate::{body, pages};
use lane::{Lane, Route};

/// The queue holds at most this many times the largest body.
const QUEUED_BODIES: usize = 2;

/// Gives documents their entities, or makes a row of each if the last argument says so.
pub type Tag = Box<dyn Fn(&mut Tagger, &mut [Document], bool) -> Result<()> + Send + Sync>;

/// Prepares one request's redaction.
pub type Redact = Box<dyn Fn(&Hiding) -> Result<Redacting> + Send + Sync>;

/// What is served.
pub struct Service {
    /// The model.
    pub model: Arc<Model>,
    /// The JSON of `GET /v1/model`.
    pub facts: String,
    /// It is called with a tagger of the model.
    pub tag: Tag,
    /// It is for the same model.
    pub redacting: Redact,
    /// For tagging; 0 is one for each core.
    pub threads: usize,
    /// What is refused.
    pub limits: Limits,
}

/// What bounds the server's memory and delay.
#[derive(Clone, Copy)]
pub struct Limits {
    /// Of one request.
    pub body_bytes: usize,
    /// Those that wait, are at work, or have an answer that is not yet read.
    pub requests: usize,
}

struct Queue {
    body_bytes: usize,
    room: Arc<Room>,
    short: Lane,
    /// So that a large request holds up no small one.
    long: Lane,
}

pub(crate) fn routes(Service { model, facts, tag, redacting, threads, limits }: Service) -> Result<Router> {
    let work = Arc::new((tag, redacting));
    let queue = Queue {
        body_bytes: limits.body_bytes,
        room: Room::new(limits.requests, QUEUED_BODIES * limits.body_bytes),
        short: Lane::start(model.tagger(threads)?, work.clone())?,
        long: Lane::start(model.tagger(threads)?, work)?,
    };
    Ok(Router::new()
        .route("/", pages::embedded("serve/index.html"))
        .route("/openapi.json", pages::file(".json", include_str!("openapi.json")))
        .route("/v1/model", get(async move || written_json(facts)))
        .route("/v1/tag", post(async |queue, request| answer(queue, request, Route::Tag).await))
        .route("/v1/redact", post(async |queue, request| answer(queue, request, Route::Redact).await))
        .with_state(Arc::new(queue)))
}

async fn answer(State(queue): State<Arc<Queue>>, request: Request, route: Route) -> Answer {
    let received = body::read(request, queue.body_bytes, &queue.room).await?;
    let lane = if received.size <= SMALL_BYTES { &queue.short } else { &queue.long };
    lane.answer(received, route).await
}
