//! Adding up what steps cost, for the page's chart.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use modstep_game::{Actor, Game, Report};

use crate::board::{CommandSample, Sample};

/// One bar of the chart covers the steps of at least this long.
const SAMPLE_TIME: Duration = Duration::from_millis(250);

/// The costs of the steps since the last sample.
pub struct CostSampler {
    began: Instant,
    /// The fuel and the time that each system had used before these steps.
    earlier: Vec<(u64, Duration)>,
    /// The same for each sender of commands and each system of another mod's.
    earlier_commands: BTreeMap<(Actor, String), (u64, Duration)>,
    steps: u64,
    time: Duration,
    longest: Duration,
    faults: usize,
}

impl CostSampler {
    pub fn new(game: &Game) -> Self {
        let commands = game.command_costs().into_iter();
        let foreign =
            commands.filter(|cost| !matches!(&cost.sender, Actor::Mod(name) if *name == cost.mod_name));
        Self {
            earlier_commands: foreign
                .map(|cost| ((cost.sender, cost.system), (cost.fuel, cost.time)))
                .collect(),
            began: Instant::now(),
            earlier: game.costs().iter().map(|cost| (cost.fuel, cost.time)).collect(),
            steps: 0,
            time: Duration::ZERO,
            longest: Duration::ZERO,
            faults: 0,
        }
    }

    pub fn note_step(&mut self, game: &Game, report: &Report) {
        self.steps += 1;
        self.time += game.last_step_time();
        self.longest = self.longest.max(game.last_step_time());
        self.faults += report.faults.len();
    }

    pub fn is_due(&self) -> bool {
        self.began.elapsed() >= SAMPLE_TIME
    }

    /// Gives the costs of the steps so far, if there were any, and starts again.
    pub fn take(&mut self, game: &Game) -> Option<Sample> {
        let nanos = |time: Duration| time.as_nanos() as u64;
        let ended = std::mem::replace(self, Self::new(game));
        let totals = || self.earlier.iter().zip(&ended.earlier);
        let commands = self.earlier_commands.iter().filter_map(|(key @ (sender, system), &(fuel, time))| {
            let (earlier_fuel, earlier_time) = ended.earlier_commands.get(key).copied().unwrap_or_default();
            (time > earlier_time).then(|| CommandSample {
                sender: sender.to_string(),
                system: system.clone(),
                fuel: fuel.saturating_sub(earlier_fuel),
                nanos: nanos(time - earlier_time),
            })
        });
        (ended.steps > 0).then(|| Sample {
            step: game.world().step(),
            steps: ended.steps,
            fuel: totals().map(|((now, _), (then, _))| now.saturating_sub(*then)).collect(),
            nanos: totals().map(|((_, now), (_, then))| nanos(now.saturating_sub(*then))).collect(),
            commands: commands.collect(),
            total_nanos: nanos(ended.time),
            longest_nanos: nanos(ended.longest),
            faults: ended.faults,
        })
    }
}
