//! `modstep replay`.

use std::path::PathBuf;

use crate::{Fingerprint, Game, Problem, Problems, RecordedStep};
use clap::Args;
use serde::Serialize;

use crate::cli::answer::Answer;
use crate::cli::file_kind::FileKind;
use crate::cli::options::{EngineArguments, PackArguments};
use crate::cli::output_path::check_output;
use crate::cli::terminal::Terminal;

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

/// Steps count as in `run --fingerprints`: how many have run.
#[derive(Serialize)]
struct Divergence {
    step: u64,
    /// That of the check before, or of the start.
    last_agreed: u64,
    recorded: Fingerprint,
    played: Fingerprint,
}

impl Replay {
    pub fn run(self, terminal: &Terminal) -> Result<Answer, Problems> {
        self.save.iter().try_for_each(|save| check_output(save, Some(FileKind::Save)))?;
        let mut replay = crate::Replay::open(&self.replay)?;
        let mut game = replay.start(&self.engine.apply(self.pack.loader(terminal)).load(&self.pack.pack)?)?;
        if replay.has_other_metering() {
            terminal.warn("the replay was recorded under other metering rules, so a mod may run out of fuel at another point");
        }
        let (mut problems, mut checks) = (Problems::new(), 0);
        let divergence = problems.keep(self.play(&mut replay, &mut game, &mut checks, terminal)).flatten();
        divergence.iter().for_each(|found| problems.push(found.problem().in_file(&self.replay)));
        let missed = self.until.filter(|until| *until != game.world().step() && problems.is_empty());
        if let Some(until) = missed {
            let problem = Problem::new(format!("step {until} is not in the replay")).in_file(&self.replay);
            problems.push(problem.with_fix("see its first and last step with `modstep inspect`"));
        }
        if let Some(path) = self.save.as_ref().filter(|_| missed.is_none()) {
            let mut snapshot = game.snapshot();
            replay.origin().attachments().for_each(|(name, bytes)| snapshot.attach(name, bytes));
            problems.keep(snapshot.write(path));
        }
        let (step, fingerprint, cut_short) = (game.world().step(), game.fingerprint(), replay.is_cut_short());
        if cut_short {
            terminal.warn("the replay was cut short, and has been played as far as it goes");
        }
        let text =
            format!("Played to step {step}. Fingerprints that agree: {checks}.\nFingerprint: {fingerprint}");
        Ok(Answer::new(text, Outcome { step, fingerprint, checks, cut_short, divergence }).failing(problems))
    }

    fn play(
        &self,
        replay: &mut crate::Replay,
        game: &mut Game,
        checks: &mut u64,
        terminal: &Terminal,
    ) -> Result<Option<Divergence>, Problems> {
        let mut last_agreed = game.world().step();
        while self.until.is_none_or(|until| game.world().step() < until)
            && let Some(RecordedStep { step, commands, fingerprint, .. }) = replay.next().transpose()?
        {
            game.step(&commands)?.faults.iter().for_each(|fault| terminal.fault(fault, None));
            match fingerprint.map(|recorded| (recorded, game.fingerprint())) {
                Some((recorded, played)) if recorded != played => {
                    return Ok(Some(Divergence { step: step + 1, last_agreed, recorded, played }));
                }
                Some(_) => (last_agreed, *checks) = (step + 1, *checks + 1),
                None => {}
            }
        }
        Ok(None)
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
        .with_fix("add --save, and `modstep diff` that with a save of this step from where it was recorded")
    }
}
