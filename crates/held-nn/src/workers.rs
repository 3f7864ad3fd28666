//! The threads that do the arithmetic.

use std::sync::{Mutex, PoisonError};

use rayon::{ThreadPool, ThreadPoolBuilder};

/// Threads that each form a rayon pool of one.
///
/// The matrix library splits its work over the current pool. Our products are too small for that to pay, so
/// we split the work above them. The global pool is never touched: a forked child would hang on it.
pub struct Workers {
    pools: Vec<ThreadPool>,
}

impl Workers {
    /// Starts `count` threads, at least one.
    pub fn new(count: usize) -> std::io::Result<Self> {
        let pool = |_| ThreadPoolBuilder::new().num_threads(1).build().map_err(std::io::Error::other);
        Ok(Self { pools: (0..count.max(1)).map(pool).collect::<Result<_, _>>()? })
    }

    /// The number of threads.
    pub fn count(&self) -> usize {
        self.pools.len()
    }

    /// Runs `work` on the first thread. Calls to [`Workers::for_each`] from there save a hand-over each.
    pub fn run<R: Send>(&self, work: impl FnOnce() -> R + Send) -> R {
        self.pools[0].install(work)
    }

    /// Does every job, each on whichever thread is free.
    pub fn for_each<J>(&self, jobs: impl Iterator<Item = J> + Send, work: impl Fn(J) + Sync) {
        self.for_each_with(&mut vec![(); self.count()], jobs, |(), job| work(job));
    }

    /// The same, with one of `states` for each thread.
    pub fn for_each_with<S: Send, J>(
        &self,
        states: &mut [S],
        jobs: impl Iterator<Item = J> + Send,
        work: impl Fn(&mut S, J) + Sync,
    ) {
        let needed = jobs.size_hint().1.unwrap_or(usize::MAX).clamp(1, self.count());
        let jobs = Mutex::new(jobs);
        let next = || jobs.lock().unwrap_or_else(PoisonError::into_inner).next();
        let drain = |state: &mut S| {
            while let Some(job) = next() {
                work(state, job);
            }
        };
        self.run(|| fan_out(&self.pools[..needed], &mut states[..needed], &drain));
    }
}

/// Starts `drain` on every pool but the first, on which we already are, and then joins in.
fn fan_out<S: Send>(pools: &[ThreadPool], states: &mut [S], drain: &(impl Fn(&mut S) + Sync)) {
    match (pools, states) {
        ([_], [state]) => drain(state),
        ([pools @ .., pool], [states @ .., state]) => pool.in_place_scope(|scope| {
            scope.spawn(|_| drain(state));
            fan_out(pools, states, drain);
        }),
        _ => unreachable!("one state for each pool"),
    }
}
