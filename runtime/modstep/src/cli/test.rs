//! The subcommand `test`.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use clap::Args;
use serde::Serialize;

use crate::cli::answer::Answer;
use crate::cli::options::{PackArguments, PlayArguments, command_name, quote};
use crate::cli::terminal::Terminal;
use crate::tools::{self, ScenarioReport};
use crate::{Problem, ProblemKind, Problems, SelfTest, SelfTestReport};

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
struct Outcome {
    #[serde(flatten)]
    self_test: SelfTestReport,
    scenarios: Vec<ScenarioReport>,
}

impl Test {
    pub fn run(self, terminal: &Terminal) -> Result<Answer, Problems> {
        let self_test = self.run_self_test(terminal)?;
        let files = if self.scenarios.is_empty() {
            tools::find_scenarios(&self.pack.pack)
        } else {
            self.scenarios.clone()
        };
        let scenarios: Vec<_> = files.iter().map(|file| self.run_scenario(file, terminal)).collect();

        let mut text = String::new();
        let mut problems = Problems::new();
        for scenario in &scenarios {
            _ = writeln!(text, "{scenario}");
            problems.keep(scenario.problems().clone().or_ok(()));
        }
        let SelfTestReport { step, trials, faults, fingerprint, divergence, .. } = &self_test;
        if let Some(divergence) = divergence {
            let fix = "a native system or service must use no state outside the world; if the pack has none, report this to modstep";
            problems.push(Problem::new(divergence.to_string()).with_kind(ProblemKind::Desync).with_fix(fix));
        } else {
            _ = writeln!(text, "Self-test: {step} steps agree between 1 thread, {}.", trials.join(", "));
            _ = writeln!(text, "Faults in that game: {}.\nFingerprint: {fingerprint}", faults.len());
        }
        Ok(Answer::new(text, Outcome { self_test, scenarios }).failing(problems))
    }

    fn run_self_test(&self, terminal: &Terminal) -> Result<SelfTestReport, Problems> {
        let test = SelfTest::new(self.steps).seed(self.play.seed).script(self.play.script()?);
        let pack = self.pack.load(terminal)?;
        let bar = terminal.steps_bar(self.steps);
        let report = test.run(&pack, |step| bar.set_position(step))?;
        drop(bar);
        for fault in &report.faults {
            let reproduce = format!("{} --steps {}", self.play.command_line(&self.pack), fault.step + 1);
            terminal.fault(fault, Some(&reproduce));
        }
        Ok(report)
    }

    fn run_scenario(&self, file: &Path, terminal: &Terminal) -> ScenarioReport {
        let report = tools::run_scenario(&self.pack.loader(terminal), &self.pack.pack, file);
        let command = command_name();
        let [pack, file] = [&self.pack.pack, file].map(|path| quote(&path.to_string_lossy()));
        let reproduce = format!("{command} test {pack} --steps 0 --scenario {file}");
        for fault in report.unexpected_faults() {
            terminal.fault(fault, Some(&reproduce));
        }
        report
    }
}
