//! Reads ahead on a thread of its own, in bounded memory.

use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Condvar, Mutex, PoisonError};

use held_core::document::approximate_bytes;
use held_core::{Document, Result};

/// For each thread: enough documents to sort into batches of like length, and few enough to stay in the processor's cache.
const THREAD_BYTES: usize = 192 << 10;
const MOST_BYTES: usize = 4 << 20;

/// Batches of whatever has been read so far: large when the input is a file, and a single document when
/// someone is typing into a pipe.
pub(super) struct Batches {
    /// `None` ends them.
    documents: Receiver<Option<Result<Document>>>,
    ender: Ender,
    has_ended: bool,
    backlog: Arc<Backlog>,
    failure: Option<held_core::Error>,
    /// Those of a batch. As much is read ahead.
    bytes: usize,
}

/// Ends the documents when it is dropped.
pub(super) struct Ender(Sender<Option<Result<Document>>>);

impl Drop for Ender {
    fn drop(&mut self) {
        _ = self.0.send(None);
    }
}

/// The bytes that were read and not yet taken.
#[derive(Default)]
struct Backlog {
    bytes: Mutex<usize>,
    taken: Condvar,
}

impl Batches {
    pub fn new(documents: impl Iterator<Item = Result<Document>> + Send + 'static, threads: usize) -> Self {
        let limit = MOST_BYTES.min(THREAD_BYTES * crate::thread_count(threads));
        let (sender, receiver) = channel();
        let backlog = Arc::new(Backlog::default());
        let shared = backlog.clone();
        let (ender, sender) = (Ender(sender.clone()), Ender(sender));
        std::thread::spawn(move || {
            let sender = sender;
            for document in documents {
                let mut bytes = shared.bytes.lock().unwrap_or_else(PoisonError::into_inner);
                *bytes += document.as_ref().map_or(0, approximate_bytes);
                let failed = document.is_err();
                if sender.0.send(Some(document)).is_err() || failed {
                    return;
                }
                drop(shared.taken.wait_while(bytes, |bytes| *bytes >= limit));
            }
        });
        Self { documents: receiver, ender, has_ended: false, backlog, failure: None, bytes: limit }
    }

    /// Dropping this ends the batches, also for a thread that is waiting for someone to type.
    pub fn ender(&self) -> Ender {
        Ender(self.ender.0.clone())
    }

    fn release(&self, change: impl FnOnce(usize) -> usize) {
        let mut bytes = self.backlog.bytes.lock().unwrap_or_else(PoisonError::into_inner);
        *bytes = change(*bytes);
        self.backlog.taken.notify_one();
    }
}

impl Iterator for Batches {
    type Item = Result<Vec<Document>>;

    /// The documents before a bad one come first, then its error.
    fn next(&mut self) -> Option<Self::Item> {
        let (mut batch, mut bytes) = (Vec::new(), 0);
        while !self.has_ended && self.failure.is_none() && bytes < self.bytes {
            match if batch.is_empty() { self.documents.recv().ok() } else { self.documents.try_recv().ok() } {
                Some(Some(Ok(document))) => {
                    bytes += approximate_bytes(&document);
                    batch.push(document);
                }
                Some(Some(Err(error))) => self.failure = Some(error),
                Some(None) => self.has_ended = true,
                None => break,
            }
        }
        self.release(|backlog| backlog - bytes);
        if batch.is_empty() { self.failure.take().map(Err) } else { Some(Ok(batch)) }
    }
}

impl Drop for Batches {
    /// Wakes the reader, which then finds that no one is listening.
    fn drop(&mut self) {
        self.release(|_| 0);
    }
}
