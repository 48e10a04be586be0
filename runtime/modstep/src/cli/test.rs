//! `modstep test`.

use clap::Args;
use modstep::{Problem, Problems, SelfTest};

use crate::options::{PackArguments, PlayArguments};
use crate::terminal::{Answer, Terminal};

/// Check that a pack computes the same worlds however it is run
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
        let Some(divergence) = &report.divergence else {
            let text = format!(
                "{} steps agree between 1 thread, {}.\nFaults: {}.\nFingerprint: {}",
                report.step,
                report.trials.join(", "),
                report.faults.len(),
                report.fingerprint
            );
            return Ok(Answer::new(text, &report));
        };
        let fix = "a native system or service must not use state outside the world; if the pack has none, report this to modstep";
        Ok(Answer::new("", &report).failing(Problem::new(divergence.to_string()).with_fix(fix)))
    }
}
