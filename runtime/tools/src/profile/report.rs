//! The result of profiling.

use std::fmt;

use modstep_game::Fault;
use modstep_game::internal::{columns, thousands};
use serde::Serialize;

/// What each system cost, how close each mod came to its quotas, and which step was the slowest.
///
/// It prints as tables for people, and serializes as the object that the command `profile` prints with `--json`.
#[derive(Clone, Debug, Serialize)]
pub struct Profile {
    pub(super) steps: u64,
    pub(super) step_ms_mean: f64,
    pub(super) systems: Vec<SystemFigures>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) calls: Vec<CallFigures>,
    pub(super) quotas: Vec<QuotaFigures>,
    pub(super) worst_step: WorstStep,
    pub(super) faults: Vec<Fault>,
}

/// Each mean is over all steps, and each peak is that of a single run.
#[derive(Clone, Debug, Serialize)]
pub struct SystemFigures {
    pub system: String,
    /// Its stage, or its role if it is not scheduled.
    pub when: String,
    pub runs: u64,
    pub rows_mean: u64,
    pub fuel_mean: u64,
    pub fuel_peak: u64,
    pub ms_mean: f64,
    pub ms_peak: f64,
}

/// One system's calls of another mod's function, veto or handler.
#[derive(Clone, Debug, Serialize)]
pub struct CallFigures {
    pub caller: String,
    pub callee: String,
    pub calls: u64,
    /// It is part of the caller's.
    pub fuel_mean: u64,
}

#[derive(Clone, Debug, Serialize)]
pub struct QuotaFigures {
    #[serde(rename = "mod")]
    pub mod_name: String,
    pub quota: &'static str,
    pub used: u64,
    pub limit: u64,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct WorstStep {
    pub step: u64,
    pub ms: f64,
    /// Its three slowest systems, and their milliseconds.
    pub systems: Vec<(String, f64)>,
}

impl Profile {
    /// The first 10,000 faults of the setup systems and of the recorded steps.
    pub fn faults(&self) -> &[Fault] {
        &self.faults
    }

    fn system_table(&self) -> String {
        let headings = ["When", "System", "Runs", "Rows", "Fuel", "Peak fuel", "ms", "Peak ms"];
        let mut rows = vec![headings.map(String::from).into()];
        for figures in &self.systems {
            let mut row = vec![figures.when.clone(), figures.system.clone()];
            row.extend(
                [figures.runs, figures.rows_mean, figures.fuel_mean, figures.fuel_peak].map(thousands),
            );
            row.extend([figures.ms_mean, figures.ms_peak].map(|ms| format!("{ms:.3}")));
            rows.push(row);
        }
        columns(&rows, &[2, 3, 4, 5, 6, 7])
    }

    fn call_table(&self) -> String {
        let mut rows = vec![["Caller", "Callee", "Calls", "Fuel"].map(String::from).into()];
        for CallFigures { caller, callee, calls, fuel_mean } in &self.calls {
            rows.push(vec![caller.clone(), callee.clone(), thousands(calls), thousands(fuel_mean)]);
        }
        columns(&rows, &[2, 3])
    }

    fn quota_table(&self) -> String {
        let mut rows = vec![["Mod", "Quota", "Used", "Limit", "Left"].map(String::from).into()];
        for QuotaFigures { mod_name, quota, used, limit } in &self.quotas {
            let percent = u128::from(limit.saturating_sub(*used)) * 100 / u128::from(*limit).max(1);
            rows.push(vec![
                mod_name.clone(),
                quota.to_string(),
                thousands(used),
                thousands(limit),
                format!("{percent}%"),
            ]);
        }
        columns(&rows, &[2, 3, 4])
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "The schedule, with means over {} steps\n{}",
            thousands(self.steps),
            self.system_table()
        )?;
        if !self.calls.is_empty() {
            writeln!(f, "Calls of other mods, whose fuel is part of the caller's\n{}", self.call_table())?;
        }
        writeln!(f, "The most of each quota that was used\n{}", self.quota_table())?;
        let WorstStep { step, ms, systems } = &self.worst_step;
        write!(
            f,
            "A step took {:.3} ms on average. The worst was step {step}, at {ms:.2} ms",
            self.step_ms_mean
        )?;
        if !systems.is_empty() {
            let slowest: Vec<_> = systems.iter().map(|(system, ms)| format!("{system} {ms:.2}")).collect();
            write!(f, ": {}", slowest.join(", "))?;
        }
        f.write_str(".")
    }
}
