//! A trace in the Trace Event format. It has a slice for each step, and within that one for each system.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use modstep_mods::Problem;
use serde::Serialize;

use super::step::{StepCost, SystemStep};

const HEADER: &str = concat!(
    r#"{"displayTimeUnit": "ms", "traceEvents": ["#,
    r#"{"ph":"M","pid":1,"tid":1,"name":"thread_name","args":{"name":"simulation"}}"#
);

pub struct Trace {
    path: PathBuf,
    file: BufWriter<File>,
    /// When the first step began.
    origin: Option<Instant>,
}

/// The format's "complete event". Its times are in microseconds.
#[derive(Serialize)]
struct Slice<'a> {
    ph: &'static str,
    pid: u32,
    tid: u32,
    name: &'a str,
    ts: f64,
    dur: f64,
    args: Arguments,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Arguments {
    Step { step: u64 },
    System { runs: u64, rows: u64, fuel: u64 },
}

impl Trace {
    pub fn create(path: &Path) -> Result<Self, Problem> {
        let mut file = BufWriter::new(File::create(path).map_err(cannot_write(path))?);
        writeln!(file, "{HEADER}").map_err(cannot_write(path))?;
        Ok(Self { path: path.to_owned(), file, origin: None })
    }

    pub fn record(&mut self, step: &StepCost<'_>) -> Result<(), Problem> {
        self.write_step(step).map_err(cannot_write(&self.path))
    }

    /// A system that ran several times in the step, for several commands, is shown at the time of its last run.
    fn write_step(&mut self, step: &StepCost<'_>) -> io::Result<()> {
        self.write_slice("step", step.started, step.time, Arguments::Step { step: step.step })?;
        for SystemStep { name, before, after, .. } in &step.systems {
            let Some((started, time)) = after.last_run else { continue };
            let arguments = Arguments::System {
                runs: after.runs - before.runs,
                rows: after.rows - before.rows,
                fuel: after.fuel - before.fuel,
            };
            self.write_slice(name, started, time, arguments)?;
        }
        Ok(())
    }

    fn write_slice(
        &mut self,
        name: &str,
        started: Instant,
        time: Duration,
        args: Arguments,
    ) -> io::Result<()> {
        let origin = *self.origin.get_or_insert(started);
        let ts = microseconds(started.saturating_duration_since(origin));
        let slice = Slice { ph: "X", pid: 1, tid: 1, name, ts, dur: microseconds(time), args };
        writeln!(self.file, ",{}", serde_json::to_string(&slice)?)
    }

    pub fn finish(mut self) -> Result<(), Problem> {
        writeln!(self.file, "]}}").and_then(|()| self.file.flush()).map_err(cannot_write(&self.path))
    }
}

fn microseconds(time: Duration) -> f64 {
    time.as_nanos() as f64 / 1e3
}

fn cannot_write(path: &Path) -> impl Fn(io::Error) -> Problem {
    move |error| {
        modstep_mods::failed("write this file", path)(error)
            .with_fix("name a file in a folder that you can write to")
    }
}
