//! A thread that tags all waiting requests together. One sentence alone costs several times its share of a batch.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, mpsc};

use held::{Result, Tagger};
use held_core::error::io_error;
use tokio::sync::oneshot;

use super::request::TagRequest;
use super::{Redact, Tag, redaction};
use crate::body::Received;
use crate::problem::{Answer, Problem, written_json};
use crate::room::Share;

/// A batch takes requests until it has this many bytes.
const BATCH_BYTES: usize = 64 << 10;

#[derive(Clone, Copy)]
pub(super) enum Route {
    Tag,
    Redact,
}

struct Job {
    route: Route,
    pieces: Vec<Vec<u8>>,
    size: usize,
    reply: oneshot::Sender<Answer>,
    /// Its room in the queue, which it keeps even if its client hangs up.
    share: Share,
}

pub(super) struct Lane(mpsc::Sender<Job>);

impl Lane {
    /// The thread ends when the lane is dropped.
    pub fn start(mut tagger: Tagger, work: Arc<(Tag, Redact)>) -> Result<Self> {
        let (sender, jobs) = mpsc::channel::<Job>();
        let run = move || {
            while let Ok(first) = jobs.recv() {
                let (mut bytes, mut batch) = (first.size, vec![first]);
                while bytes < BATCH_BYTES
                    && let Ok(job) = jobs.try_recv()
                {
                    bytes += job.size;
                    batch.push(job);
                }
                tagger = answer_all(batch, tagger, &work);
            }
        };
        std::thread::Builder::new().spawn(run).map_err(|cause| io_error("start", "a thread", &cause))?;
        Ok(Self(sender))
    }

    pub async fn answer(&self, Received { pieces, size, share }: Received, route: Route) -> Answer {
        let (reply, answer) = oneshot::channel();
        self.0.send(Job { route, pieces, size, reply, share }).map_err(|_| Problem::crashed())?;
        answer.await.map_err(|_| Problem::crashed())?
    }
}

fn answer_all(batch: Vec<Job>, mut tagger: Tagger, (tag, redacting): &(Tag, Redact)) -> Tagger {
    let mut requests = Vec::new();
    for mut job in batch.into_iter().filter(|job| !job.reply.is_closed()) {
        let body = std::mem::take(&mut job.pieces).concat();
        // Answers that nobody reads may have filled the room since it came.
        match (job.share.hold(body.len()), job.route) {
            (Err(problem), _) => job.finish(Err(problem)),
            (Ok(()), Route::Tag) => match TagRequest::parse(&body) {
                Ok(request) => requests.push((request, job)),
                Err(problem) => job.finish(Err(problem)),
            },
            (Ok(()), Route::Redact) => {
                let answer =
                    catch_unwind(AssertUnwindSafe(|| redaction::answer(&body, &mut tagger, redacting)));
                job.finish(answer.unwrap_or_else(|_| Err(Problem::crashed())));
            }
        }
    }
    while let Some(way @ (min_score, wants_rows)) = requests.first().map(|(request, _)| request.way()) {
        let mut alike: Vec<_> = requests.extract_if(.., |(request, _)| request.way() == way).collect();
        let counts: Vec<usize> = alike.iter().map(|(request, _)| request.documents.len()).collect();
        let mut documents: Vec<_> =
            alike.iter_mut().flat_map(|(request, _)| request.documents.drain(..)).collect();
        tagger = tagger.min_score(min_score);
        // Jobs that are dropped are answered with 500, and the lane goes on.
        if let Ok(Ok(())) = catch_unwind(AssertUnwindSafe(|| tag(&mut tagger, &mut documents, wants_rows))) {
            let mut documents = documents.into_iter();
            for ((mut request, job), count) in alike.into_iter().zip(counts) {
                request.documents.extend(documents.by_ref().take(count));
                job.finish(Ok(request.answer()));
            }
        }
    }
    tagger
}

impl Job {
    fn finish(self, answer: Answer<Vec<u8>>) {
        let Self { reply, share, .. } = self;
        let _ = reply.send(answer.map(move |json| written_json(share.until_sent(json))));
    }
}
