//! A trace in the Trace Event format: a slice for each step, and within it one for each system.

use std::path::Path;
use std::time::{Duration, Instant};

use crate::Problem;
use serde_json::json;

use super::Spent;
use crate::cli::output_file::OutputFile;

pub struct Trace<'a> {
    file: OutputFile<'a>,
    first_step_at: Option<Instant>,
}

impl<'a> Trace<'a> {
    pub fn create(path: &'a Path) -> Result<Self, Problem> {
        let mut file = OutputFile::create(path)?;
        let name =
            json!({ "ph": "M", "pid": 1, "tid": 1, "name": "thread_name", "args": { "name": "simulation" } });
        file.line(format_args!("{{\"displayTimeUnit\": \"ms\", \"traceEvents\": [{name}"))?;
        Ok(Self { file, first_step_at: None })
    }

    /// A system that ran several times in the step, for several commands, shows its last run.
    pub fn step(
        &mut self,
        step: u64,
        started: Instant,
        time: Duration,
        spent: &[Spent<'_>],
    ) -> Result<(), Problem> {
        self.slice("step", started, time, json!({ "step": step }))?;
        spent.iter().try_for_each(|Spent { system, before, after, .. }| {
            let Some((started, time)) = after.last_run else { return Ok(()) };
            let (runs, rows, fuel) =
                (after.runs - before.runs, after.rows - before.rows, after.fuel - before.fuel);
            self.slice(system, started, time, json!({ "runs": runs, "rows": rows, "fuel": fuel }))
        })
    }

    fn slice(
        &mut self,
        name: &str,
        started: Instant,
        time: Duration,
        arguments: serde_json::Value,
    ) -> Result<(), Problem> {
        let offset = started - *self.first_step_at.get_or_insert(started);
        let [offset, time] = [offset, time].map(|time| time.as_nanos() as f64 / 1e3);
        let event = json!({ "ph": "X", "pid": 1, "tid": 1, "name": name, "ts": offset, "dur": time, "args": arguments });
        self.file.line(format_args!(",{event}"))
    }

    pub fn finish(mut self) -> Result<(), Problem> {
        self.file.line(format_args!("]}}"))?;
        self.file.finish()
    }
}
