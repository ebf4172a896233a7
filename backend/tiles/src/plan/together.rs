//! Works on several plans at once.
//!
//! They get threads of their own, as a search may hold all of rayon's for a minute while a lens waits.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::thread;
use std::time::Duration;

use crate::{Error, Job};

const STACK_BYTES: usize = 32 << 20;

/// How many sketches to make at once. One core is left for the chains, and beyond four, most would be thrown away.
pub fn most() -> usize {
    thread::available_parallelism().map_or(1, |cores| (cores.get() - 1).clamp(1, 4))
}

/// Stops the builders however their caller leaves, since its poll may unwind.
struct Awaited<'a>(&'a AtomicBool);

impl Drop for Awaited<'_> {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

/// In the order of `tasks`.
pub fn each<Task: Sync, Done: Send>(
    job: &Job,
    tasks: &[Task],
    work: impl Fn(&Job, &Task) -> Done + Sync,
) -> Result<Vec<Done>, Error> {
    if let [only] = tasks {
        return Ok(vec![work(job, only)]);
    }
    let Job { source, hardware, options, .. } = *job;
    let is_stopped = AtomicBool::new(false);
    let poll = || if is_stopped.load(Ordering::Relaxed) { Err(Error::Cancelled) } else { Ok(()) };
    thread::scope(|scope| {
        let (_awaited, (running, ended)) = (Awaited(&is_stopped), channel::<()>());
        let start = |task| {
            let (running, work) = (running.clone(), &work);
            let build = move || {
                let _running = running;
                work(&Job { source, hardware, options, poll: &poll }, task)
            };
            let started = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, build);
            started.map_err(|cause| Error::Unsupported(format!("cannot start a thread: {cause}")))
        };
        let builders = tasks.iter().map(start).collect::<Result<Vec<_>, _>>()?;
        drop(running);
        while ended.recv_timeout(Duration::from_millis(1)) == Err(RecvTimeoutError::Timeout) {
            (job.poll)()?;
        }
        let joined = builders.into_iter().map(|builder| builder.join());
        Ok(joined.map(|built| built.unwrap_or_else(|panic| std::panic::resume_unwind(panic))).collect())
    })
}
