//! `modstep test`.

use std::fmt::Write;
use std::path::PathBuf;

use crate::{Problem, Problems, SelfTest, SelfTestReport, printable};
use clap::Args;
use serde::Serialize;
use serde_json::json;

use crate::cli::answer::Answer;
use crate::cli::options::{PackArguments, PlayArguments};
use crate::cli::scenario::{play, scenarios_of};
use crate::cli::terminal::Terminal;

/// Play a pack's scenarios, and check that it computes the same worlds however it is run
#[derive(Args)]
#[command(after_help = "Example:\n  modstep test example-mods/packs/realm --steps 365")]
pub struct Test {
    #[command(flatten)]
    pack: PackArguments,
    /// How many steps to compare
    #[arg(long, value_name = "N", default_value_t = 100)]
    steps: u64,
    #[command(flatten)]
    play: PlayArguments,
    /// Play this scenario, instead of those in the pack's folder `scenarios`; may be given several times
    #[arg(long = "scenario", value_name = "FILE")]
    scenarios: Vec<PathBuf>,
}

#[derive(Serialize)]
struct Tested<'a> {
    #[serde(flatten)]
    report: &'a SelfTestReport,
    scenarios: Vec<serde_json::Value>,
}

impl Test {
    pub fn run(self, terminal: &Terminal) -> Result<Answer, Problems> {
        let test = SelfTest::new(self.steps).seed(self.play.seed).script(self.play.script()?);
        let (pack, bar) = (self.pack.load(terminal)?, terminal.steps_bar(self.steps));
        let report = test.run(&pack, |step| bar.set_position(step))?;
        drop(bar);
        for fault in &report.faults {
            terminal.fault(
                fault,
                Some(&format!("{} --steps {}", self.play.command_line(&self.pack), fault.step + 1)),
            );
        }
        let (mut problems, mut text, mut scenarios) = (Problems::new(), String::new(), Vec::new());
        let files =
            if self.scenarios.is_empty() { scenarios_of(&self.pack.pack) } else { self.scenarios.clone() };
        for file in files {
            let passed =
                problems.keep(play(&file, &self.pack.pack, self.pack.loader(terminal), terminal)).is_some();
            let file = file.to_string_lossy();
            _ = writeln!(text, "{}: {}", printable(&file), if passed { "passed" } else { "failed" });
            scenarios.push(json!({ "file": file, "passed": passed }));
        }
        if let Some(divergence) = &report.divergence {
            let fix = "a native system or service must use no state outside the world; if the pack has none, report this to modstep";
            problems.push(Problem::new(divergence.to_string()).with_fix(fix));
        } else {
            _ = writeln!(
                text,
                "Self-test: {} steps agree between 1 thread, {}.",
                report.step,
                report.trials.join(", ")
            );
            _ = writeln!(
                text,
                "Faults in that game: {}.\nFingerprint: {}",
                report.faults.len(),
                report.fingerprint
            );
        }
        Ok(Answer::new(text, Tested { report: &report, scenarios }).failing(problems))
    }
}
