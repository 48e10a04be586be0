//! Temporary threads for saving and loading. The simulation's threads are not used, or a step would wait for
//! a save.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

/// The fewest jobs for each thread. Doing fewer takes less time than starting a thread.
const JOBS_A_THREAD_MIN: usize = 100;

/// The result of `work` for each job, in order. Each thread has a `Scratch` of its own.
pub(super) fn parallel_map<Job: Sync, Scratch: Default, Done: Send>(
    jobs: &[Job],
    threads: usize,
    work: impl Fn(&mut Scratch, &Job) -> Done + Sync,
) -> Vec<Done> {
    let next = AtomicUsize::new(0);
    let take_jobs = || {
        let mut scratch = Scratch::default();
        let taken = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        taken.map_while(|at| Some((at, work(&mut scratch, jobs.get(at)?)))).collect::<Vec<_>>()
    };
    let mut done = thread::scope(|scope| {
        // A thread that cannot start leaves its share to the others.
        let others: Vec<_> = (1..threads.min(jobs.len() / JOBS_A_THREAD_MIN))
            .filter_map(|_| thread::Builder::new().spawn_scoped(scope, take_jobs).ok())
            .collect();
        let mut done = take_jobs();
        for other in others {
            done.extend(other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        done
    });
    done.sort_unstable_by_key(|(at, _)| *at);
    done.into_iter().map(|(_, result)| result).collect()
}
