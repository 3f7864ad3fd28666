//! Runs networks over texts, and gives their spans in tokens. Training scores its dev data through it too.

mod cache;
mod engine;
mod stitch;

use held_core::Result;
use held_nn::Workers;

pub(crate) use engine::{Caches, Engine, Tagged, passages};

/// The threads that run one model, each with the words that it has met.
pub(crate) struct Session {
    pub workers: Workers,
    caches: Vec<Caches>,
}

impl Session {
    /// With no `threads`, there is one for each core.
    pub fn new(engine: Engine, threads: usize) -> Result<Self> {
        let workers = crate::start_workers(threads)?;
        Ok(Self { caches: engine.new_caches(&workers), workers })
    }

    /// Does `work` on the first worker, so that a small job changes threads only once.
    pub fn run(&mut self, work: impl FnOnce(&Workers, &mut [Caches]) + Send) {
        let Self { workers, caches } = self;
        workers.run(|| work(workers, caches));
    }
}
