//! The subcommand `replay`.

use std::path::PathBuf;

use clap::Args;
use serde::Serialize;

use crate::cli::answer::Answer;
use crate::cli::options::{EngineArguments, PackArguments};
use crate::cli::output_path::check_output;
use crate::cli::terminal::Terminal;
use crate::tools::FileKind;
use crate::{Fingerprint, Game, Problem, ProblemKind, Problems, RecordedStep};

/// Play a replay, and check it against the fingerprints that it holds
#[derive(Args)]
#[command(after_help = "Example:\n  modstep replay game.replay example-mods/packs/realm")]
pub struct Replay {
    /// A file from `run --record`, or from a server
    replay: PathBuf,
    #[command(flatten)]
    pack: PackArguments,
    /// Stop when the world is at this step
    #[arg(long, value_name = "STEP")]
    until: Option<u64>,
    /// Save the world where it stops, also at a difference
    #[arg(long, value_name = "SAVE")]
    save: Option<PathBuf>,
    #[command(flatten)]
    engine: EngineArguments,
}

#[derive(Serialize)]
struct Outcome {
    step: u64,
    fingerprint: Fingerprint,
    /// How many fingerprints agreed.
    checks: u64,
    cut_short: bool,
    divergence: Option<Divergence>,
}

/// The first fingerprint that differs. Each step here is the number of steps that had run.
#[derive(Serialize)]
struct Divergence {
    step: u64,
    /// The step of the previous fingerprint, or of the replay's start.
    last_agreed: u64,
    recorded: Fingerprint,
    played: Fingerprint,
}

/// What the comparison of fingerprints has found so far.
#[derive(Default)]
struct Comparison {
    checks: u64,
    divergence: Option<Divergence>,
}

impl Replay {
    pub fn run(self, terminal: &Terminal) -> Result<Answer, Problems> {
        if let Some(save) = &self.save {
            check_output(save, Some(FileKind::Save))?;
        }
        let mut replay = crate::Replay::open(&self.replay)?;
        let pack = self.engine.apply(self.pack.loader(terminal)).load(&self.pack.pack)?;
        let mut game = replay.start(&pack)?;
        if replay.has_other_metering() {
            terminal.warn("the replay was recorded under other metering rules, so a mod may run out of fuel at another point");
        }
        let mut problems = Problems::new();
        let mut comparison = Comparison::default();
        problems.keep(self.play(&mut replay, &mut game, &mut comparison, terminal));
        let Comparison { checks, divergence } = comparison;
        if let Some(divergence) = &divergence {
            problems.push(divergence.problem().in_file(&self.replay));
        }

        let step = game.world().step();
        if let Some(until) = self.until.filter(|until| *until != step && problems.is_empty()) {
            let problem = Problem::new(format!("step {until} is not in the replay"))
                .with_kind(ProblemKind::NotFound)
                .with_command_fix(|command| format!("see its first and last step with `{command} inspect`"));
            problems.push(problem.in_file(&self.replay));
        } else if let Some(path) = &self.save {
            let mut snapshot = game.snapshot();
            for (name, bytes) in replay.origin().attachments() {
                snapshot.attach(name, bytes);
            }
            problems.keep(snapshot.write(path));
        }
        let cut_short = replay.is_cut_short();
        if cut_short {
            terminal.warn("the replay was cut short, and has been played as far as it goes");
        }
        let fingerprint = game.fingerprint();
        let text =
            format!("Played to step {step}. Fingerprints that agree: {checks}.\nFingerprint: {fingerprint}");
        Ok(Answer::new(text, Outcome { step, fingerprint, checks, cut_short, divergence }).failing(problems))
    }

    /// Plays to the end, to the step of `--until`, or to the first fingerprint that differs.
    fn play(
        &self,
        replay: &mut crate::Replay,
        game: &mut Game,
        comparison: &mut Comparison,
        terminal: &Terminal,
    ) -> Result<(), Problems> {
        let mut last_agreed = game.world().step();
        while self.until.is_none_or(|until| game.world().step() < until)
            && let Some(RecordedStep { step, commands, fingerprint, .. }) = replay.next().transpose()?
        {
            for fault in &game.step(&commands)?.faults {
                terminal.fault(fault, None);
            }
            let Some(recorded) = fingerprint else { continue };
            let played = game.fingerprint();
            if played != recorded {
                comparison.divergence = Some(Divergence { step: step + 1, last_agreed, recorded, played });
                break;
            }
            last_agreed = step + 1;
            comparison.checks += 1;
        }
        Ok(())
    }
}

impl Divergence {
    fn problem(&self) -> Problem {
        let Self { step, last_agreed, recorded, played } = self;
        let moment = match last_agreed + 1 {
            next if next == *step => format!("at step {step}"),
            next => format!("at one of the steps {next} to {step}"),
        };
        Problem::new(format!(
            "the game first differs from the replay {moment}: {played} instead of {recorded}"
        ))
        .with_kind(ProblemKind::Desync)
        .with_command_fix(|command| {
            format!(
                "add --save, and `{command} diff` that with a save of this step from where it was recorded"
            )
        })
    }
}
