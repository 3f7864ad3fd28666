//! The routes of `held serve`.

mod lane;
mod order;

use std::sync::Arc;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::routing::{get, post};
use held::{Document, Model, Result, Tagger};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::problem::{Answer, Problem, written_json};
use crate::{body, pages};
use lane::Lane;

/// A larger request takes the other lane, so that it holds up no short one.
const SHORT_BYTES: usize = 32 << 10;
/// The queue holds at most this many times the largest body.
const QUEUED_BODIES: usize = 4;

/// Gives documents their entities.
pub type Tag = Box<dyn Fn(&mut Tagger, &mut [Document]) -> Result<()> + Send + Sync>;

/// What is served.
pub struct Service {
    /// The model.
    pub model: Model,
    /// The JSON of `GET /v1/model`.
    pub facts: String,
    /// It is called with a tagger of the model.
    pub tag: Tag,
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
    /// Those that wait or are at work.
    pub requests: usize,
}

struct Queue {
    body_bytes: usize,
    requests: Arc<Semaphore>,
    bytes: Arc<Semaphore>,
    short: Lane,
    long: Lane,
}

pub(crate) fn routes(Service { model, facts, tag, threads, limits }: Service) -> Result<Router> {
    let tag = Arc::new(tag);
    let queue = Queue {
        body_bytes: limits.body_bytes,
        requests: Arc::new(Semaphore::new(limits.requests)),
        bytes: Arc::new(Semaphore::new(QUEUED_BODIES * limits.body_bytes)),
        short: Lane::start(model.tagger(threads)?, tag.clone())?,
        long: Lane::start(model.tagger(threads)?, tag)?,
    };
    Ok(Router::new()
        .route("/", pages::file(".html", pages::SERVE))
        .route("/openapi.json", pages::file(".json", include_str!("openapi.json")))
        .route("/v1/model", get(async move || written_json(facts)))
        .route("/v1/tag", post(tag_texts))
        .with_state(Arc::new(queue)))
}

fn reserve(room: &Arc<Semaphore>, amount: usize) -> Answer<OwnedSemaphorePermit> {
    let permit =
        u32::try_from(amount).ok().and_then(|amount| room.clone().try_acquire_many_owned(amount).ok());
    permit.ok_or_else(|| {
        Problem::new(StatusCode::SERVICE_UNAVAILABLE, "the queue is full; try again in a moment")
    })
}

async fn tag_texts(State(queue): State<Arc<Queue>>, request: Request) -> Answer {
    let place = match reserve(&queue.requests, 1) {
        Ok(place) => place,
        Err(full) => {
            body::discard(request);
            return Err(full);
        }
    };
    let mut bytes = reserve(&queue.bytes, 0)?;
    let admit = |size| reserve(&queue.bytes, size).map(|more| bytes.merge(more));
    let body = body::read(request, queue.body_bytes, admit).await?;
    let lane = if body.len() <= SHORT_BYTES { &queue.short } else { &queue.long };
    lane.answer(body, [place, bytes]).await
}
