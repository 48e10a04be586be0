//! Timing that is fair on a machine whose speed varies.

use std::time::Instant;

pub fn milliseconds(work: impl FnOnce()) -> f64 {
    let started = Instant::now();
    work();
    started.elapsed().as_secs_f64() * 1e3
}

pub fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}

/// The median of the times that each entrant reports.
///
/// They take turns, so that a busy moment of the machine affects all alike. Each turn has several samples, after
/// one that only brings the entrant's data back into the cache.
pub fn take_turns(rounds: usize, samples: usize, mut entrants: Vec<impl FnMut() -> f64>) -> Vec<f64> {
    let mut times = vec![Vec::new(); entrants.len()];
    for _ in 0..rounds {
        for (sample, times) in entrants.iter_mut().zip(&mut times) {
            sample();
            times.extend((0..samples).map(|_| sample()));
        }
    }
    times.into_iter().map(median).collect()
}
