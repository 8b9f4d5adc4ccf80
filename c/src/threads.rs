//! A detector's threads. They have ended once it is freed, so the library can then be unloaded.

use std::num::NonZero;
use std::thread::{self, JoinHandle};

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::status::{Failure, MTCNN_ERROR_INTERNAL, MTCNN_ERROR_OPTION, Outcome};

const MOST: usize = 1024;

pub struct Threads {
    /// WebAssembly has only the caller's thread.
    pool: Option<ThreadPool>,
    handles: Vec<JoinHandle<()>>,
}

impl Threads {
    pub fn start(count: u32) -> Outcome<Self> {
        let mut threads = Self { pool: None, handles: Vec::new() };
        let count = NonZero::new(count as usize).or(thread::available_parallelism().ok());
        let count = count.map_or(1, NonZero::get);
        if count > MOST {
            return Err(Failure(
                MTCNN_ERROR_OPTION,
                format!("threads are at most {MOST}, not {count}"),
            ));
        }
        if !cfg!(target_family = "wasm") {
            let builder = ThreadPoolBuilder::new().num_threads(count).spawn_handler(|worker| {
                threads.handles.push(thread::Builder::new().spawn(|| worker.run())?);
                Ok(())
            });
            let refused = |cause| Failure(MTCNN_ERROR_INTERNAL, format!("no threads: {cause}"));
            threads.pool = Some(builder.build().map_err(refused)?);
        }
        Ok(threads)
    }

    pub fn run<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        match &self.pool {
            Some(pool) => pool.install(work),
            None => work(),
        }
    }
}

impl Drop for Threads {
    fn drop(&mut self) {
        self.pool = None;
        // A panic in one has reached its caller already.
        self.handles.drain(..).for_each(|handle| drop(handle.join()));
        // What rayon's queues kept for each thread waits for a later one to clear it, and until then
        // looks lost to valgrind.
        let _ =
            thread::Builder::new().spawn(|| crossbeam_epoch::pin().flush()).map(JoinHandle::join);
    }
}
