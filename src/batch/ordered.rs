//! Parallel work whose results come out in order.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::{Duration, Instant};

use rayon::{ThreadPool, Yield};

use crate::error::contain_panic;
use crate::{Cancel, Result};

/// About 400 MB of RGB. A larger photo runs alone, with every thread working inside it.
const MOST_PIXELS_IN_FLIGHT: u64 = 128 << 20;
/// Enough that one slow photo at the head of the queue leaves no thread idle.
const JOBS_PER_THREAD: usize = 3;
/// How often a wait looks for a cancellation, and a waiting rayon thread for work.
pub(super) const GLANCE: Duration = Duration::from_millis(20);
const REST: Duration = Duration::from_millis(1);
/// How long abandoned jobs get to end and take their temporary files with them.
const TIDYING: Duration = Duration::from_millis(500);

type Work<J, T> = dyn Fn(&J) -> Result<T> + Send + Sync;

/// Runs `work` on jobs, each given with its size in pixels. All waiting happens in `next`, never
/// in a task, so tasks are free to start parallel work of their own.
pub(crate) struct Ordered<I: Iterator, J, T> {
    /// It may give more after it has given none.
    jobs: I,
    /// The next job, if it did not fit.
    waiting: Option<(u64, J)>,
    work: Arc<Work<J, T>>,
    pool: Option<Arc<ThreadPool>>,
    in_flight: VecDeque<InFlight<J, T>>,
    cancel: Cancel,
    abandoned: Cancel,
}

struct InFlight<J, T> {
    pixels: u64,
    result: Receiver<(J, Result<T>)>,
}

impl<I: Iterator<Item = (u64, J)>, J: Send + 'static, T: Send + 'static> Ordered<I, J, T> {
    pub fn new(
        pool: Option<Arc<ThreadPool>>,
        jobs: I,
        work: impl Fn(&J) -> Result<T> + Send + Sync + 'static,
    ) -> Self {
        Self {
            jobs,
            waiting: None,
            work: Arc::new(work),
            pool,
            in_flight: VecDeque::new(),
            cancel: Cancel::new(),
            abandoned: Cancel::new(),
        }
    }

    /// Ends soon after the signal, without waiting for the jobs in hand.
    pub fn until(mut self, cancel: &Cancel) -> Self {
        self.cancel = cancel.clone();
        self
    }

    pub fn abandon(&mut self) {
        self.abandoned.cancel();
        let start = Instant::now();
        for job in self.in_flight.drain(..) {
            let _ = job.result.recv_timeout(TIDYING.saturating_sub(start.elapsed()));
        }
    }

    fn start_what_fits(&mut self) {
        let threads = self
            .pool
            .as_ref()
            .map_or_else(rayon::current_num_threads, |pool| pool.current_num_threads());
        while self.in_flight.len() < threads * JOBS_PER_THREAD {
            let taken: u64 = self.in_flight.iter().map(|job| job.pixels).sum();
            let fits = |(pixels, _): &mut (u64, J)| {
                taken == 0 || taken.saturating_add(*pixels) <= MOST_PIXELS_IN_FLIGHT
            };
            self.waiting = self.waiting.take().or_else(|| self.jobs.next());
            let Some((pixels, job)) = self.waiting.take_if(fits) else { return };
            let (sender, result) = channel();
            let work = self.work.clone();
            let abandoned = self.abandoned.clone();
            let task = move || {
                if !abandoned.is_cancelled() {
                    let outcome = contain_panic(|| work(&job));
                    // This fails only if the batch was dropped meanwhile.
                    let _ = sender.send((job, outcome));
                }
            };
            match &self.pool {
                Some(pool) => pool.spawn_fifo(task),
                None => rayon::spawn_fifo(task),
            }
            self.in_flight.push_back(InFlight { pixels, result });
        }
    }
}

impl<I: Iterator<Item = (u64, J)>, J: Send + 'static, T: Send + 'static> Iterator
    for Ordered<I, J, T>
{
    type Item = (J, Result<T>);

    fn next(&mut self) -> Option<Self::Item> {
        while !self.cancel.is_cancelled() {
            self.start_what_fits();
            let result = &self.in_flight.front()?.result;
            let outcome = result.recv_timeout(Duration::ZERO).or_else(|_| {
                // A rayon thread must help, since it may be the only one that can run the task.
                result.recv_timeout(match rayon::yield_now() {
                    Some(Yield::Executed) => Duration::ZERO,
                    Some(Yield::Idle) => REST,
                    None => GLANCE,
                })
            });
            if !matches!(outcome, Err(RecvTimeoutError::Timeout)) {
                self.in_flight.pop_front();
                return outcome.ok();
            }
        }
        None
    }
}

impl<I: Iterator, J, T> Drop for Ordered<I, J, T> {
    fn drop(&mut self) {
        self.abandoned.cancel();
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicU64, Ordering};

    use super::*;

    fn pool(threads: usize) -> Arc<ThreadPool> {
        Arc::new(rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap())
    }

    #[test]
    fn large_jobs_never_pile_up_however_many_threads_there_are() {
        static RUNNING: AtomicU64 = AtomicU64::new(0);
        let jobs = (0..40).map(|index| (100_000_000, index));
        let results = Ordered::new(Some(pool(64)), jobs, |_| {
            let others = RUNNING.fetch_add(1, Ordering::SeqCst);
            std::thread::sleep(Duration::from_millis(1));
            RUNNING.fetch_sub(1, Ordering::SeqCst);
            Ok(others)
        });
        assert_eq!(
            results.collect::<Vec<_>>(),
            (0..40).map(|index| (index, Ok(0))).collect::<Vec<_>>()
        );
    }

    #[test]
    fn a_panic_is_one_error_even_inside_a_pool_of_one() {
        let work = |&job: &u32| if job == 1 { panic!("odd file") } else { Ok(job) };
        let results: Vec<_> =
            pool(1).install(|| Ordered::new(None, (0..3).map(|job| (1, job)), work).collect());
        assert_eq!((&results[0], &results[2]), (&(0, Ok(0)), &(2, Ok(2))));
        assert!(results[1].1.as_ref().unwrap_err().to_string().contains("odd file"));
    }
}
