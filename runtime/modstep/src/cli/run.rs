//! The subcommand `run`.

use std::num::NonZero;
use std::path::PathBuf;
use std::time::Instant;

use clap::Args;
use tracing::Level;

use crate::cli::answer::Answer;
use crate::cli::log_limiter::LogLimiter;
use crate::cli::options::{EngineArguments, PackArguments, PlayArguments, warn_of_saved_settings};
use crate::cli::output_file::OutputFile;
use crate::cli::output_path::{check_output, keep_apart};
use crate::cli::terminal::Terminal;
use crate::tools::{FileKind, RunLog};
use crate::{Command, Game, Locale, Pack, Problem, Problems, Recorder, Report, Snapshot, printable};

/// Run a pack for so many steps, and sum up the world
#[derive(Args)]
#[command(after_help = "Example:\n  modstep run example-mods/packs/realm --steps 3650")]
pub struct Run {
    #[command(flatten)]
    pack: PackArguments,
    /// How many steps to run
    #[arg(long, value_name = "N")]
    steps: u64,
    #[command(flatten)]
    play: PlayArguments,
    #[command(flatten)]
    engine: EngineArguments,
    /// Go on from this save, instead of making a new world
    #[arg(long, value_name = "SAVE", conflicts_with = "seed")]
    load: Option<PathBuf>,
    /// Save the world at the end
    #[arg(long, value_name = "SAVE")]
    save: Option<PathBuf>,
    /// Record a replay
    #[arg(long, value_name = "REPLAY", conflicts_with = "no_sleep")]
    record: Option<PathBuf>,
    /// Put a fingerprint in the replay every N steps
    #[arg(long, value_name = "N", default_value = "1", requires = "record")]
    check_every: NonZero<u64>,
    /// Write a line "STEP HEX" after each step
    #[arg(long, value_name = "FILE")]
    fingerprints: Option<PathBuf>,
    /// Print what mods tell this seat's player
    #[arg(long, value_name = "SEAT")]
    notices: Option<u32>,
    /// The language of notices and refusals
    #[arg(long, default_value = "en")]
    language: String,
    /// Let nothing sleep; values that then differ show that a mod forgets to wake something
    #[arg(long)]
    no_sleep: bool,
    /// Print every log line, fault and refusal, without folding repeats or leaving out floods
    #[arg(long)]
    log_all: bool,
}

/// A game that is about to run, and what goes with it.
struct Start {
    game: Game,
    recorder: Option<Recorder>,
    /// Those of a loaded save. They are saved again, so that a server's world keeps its players.
    attachments: Vec<(String, Vec<u8>)>,
}

/// The files that are written after each step.
struct StepFiles {
    fingerprints: Option<OutputFile>,
    recorder: Option<Recorder>,
}

/// Prints what happens in each step.
struct StepPrinter<'a> {
    terminal: &'a Terminal,
    limiter: LogLimiter<'a>,
    locale: &'a Locale,
    /// The command line that plays this game, without `--steps`.
    command_line: String,
    first_step: u64,
}

impl Run {
    pub fn run(self, terminal: &Terminal) -> Result<Answer, Problems> {
        self.check_paths()?;
        let script = self.play.script()?;
        let loader = self.engine.apply(self.pack.loader(terminal)).sleep(!self.no_sleep);
        let pack = loader.load(&self.pack.pack)?;
        let names: Vec<_> =
            pack.mods().into_iter().map(|one| format!("{} {}", one.name, one.version)).collect();
        terminal.note(&format!("Mods: {}\nMod set: {}", names.join(", "), pack.mod_set_hash()));
        let locale = pack.locale(&self.language)?;
        if self.load.is_some() {
            warn_of_saved_settings(&self.pack.settings, &pack, terminal);
        }

        let Start { mut game, recorder, attachments } = self.start(&pack)?;
        let fingerprints = self.fingerprints.as_deref().map(OutputFile::create).transpose()?;
        let mut files = StepFiles { fingerprints, recorder };
        let first_step = game.world().step();
        let end = first_step.saturating_add(self.steps);
        if script.iter().next().is_some() && !script.iter().any(|(step, _)| (first_step..end).contains(&step))
        {
            terminal.warn(&format!(
                "none of the commands is played: this run starts at step {first_step}, and stops before step {end}"
            ));
        }
        let command_line = self.play.command_line_from(&self.pack, self.load.as_deref());
        let limiter = LogLimiter::new(terminal, !self.log_all);
        let mut printer = StepPrinter { terminal, limiter, locale: &locale, command_line, first_step };
        printer.print_report(first_step, &[], game.setup_report());

        let mut log = RunLog::new(&game);
        let mut problems = Problems::new();
        let bar = terminal.steps_bar(self.steps);
        for step in first_step..end {
            let commands = script.at(step);
            let started = Instant::now();
            let Some(report) = problems.keep(game.step(commands)) else { break };
            // With `--fingerprints`, the time of a step includes its fingerprint.
            let fingerprint_written = files.write_fingerprint(&mut game);
            log.record(commands, &report, started.elapsed(), &locale);
            printer.print_report(step, commands, &report);
            printer.limiter.summarise_by_steps(step + 1 - first_step);
            let is_checked = (step + 1) % self.check_every == 0 || step + 1 == end;
            let step_recorded = files.record_step(&mut game, commands, is_checked);
            if problems.keep(fingerprint_written.and(step_recorded)).is_none() {
                // The files stay unfinished, but the world so far is still saved below.
                files = StepFiles { fingerprints: None, recorder: None };
                break;
            }
            if let Some(seat) = self.notices {
                printer.print_notices(&game, seat);
            }
            bar.inc(1);
        }
        drop(bar);
        printer.finish();
        files.finish(&mut problems);
        if let Some(path) = &self.save {
            let mut snapshot = game.snapshot();
            for (name, bytes) in attachments {
                snapshot.attach(name, bytes);
            }
            problems.keep(snapshot.write(path));
        }
        let summary = log.finish(&mut game);
        Ok(Answer::new(summary.to_string(), &summary).failing(problems))
    }

    /// No two of the files may be the same, except that `--save` may replace the save of `--load`.
    fn check_paths(&self) -> Result<(), Problem> {
        let Self { load, save, record, fingerprints, play, .. } = self;
        let pairs = [
            (load, record),
            (load, fingerprints),
            (save, record),
            (save, fingerprints),
            (record, fingerprints),
            (&play.commands, save),
            (&play.commands, record),
            (&play.commands, fingerprints),
        ];
        for pair in pairs {
            if let (Some(first), Some(second)) = pair {
                keep_apart(first, second)?;
            }
        }
        for (path, kind) in
            [(save, Some(FileKind::Save)), (record, Some(FileKind::Replay)), (fingerprints, None)]
        {
            if let Some(path) = path {
                check_output(path, kind)?;
            }
        }
        Ok(())
    }

    fn start(&self, pack: &Pack) -> Result<Start, Problems> {
        let seed = self.play.seed;
        let Some(path) = &self.load else {
            let recorder =
                self.record.as_ref().map(|path| Recorder::create_from_seed(path, pack, seed)).transpose()?;
            return Ok(Start { game: pack.start(seed)?, recorder, attachments: Vec::new() });
        };
        let save = Snapshot::read(path)?;
        Ok(Start {
            game: pack.resume(&save)?,
            recorder: self.record.as_ref().map(|path| Recorder::create(path, &save)).transpose()?,
            attachments: save.attachments().map(|(name, bytes)| (name.into(), bytes.into())).collect(),
        })
    }
}

impl StepFiles {
    fn write_fingerprint(&mut self, game: &mut Game) -> Result<(), Problems> {
        let Some(file) = &mut self.fingerprints else { return Ok(()) };
        let fingerprint = game.fingerprint();
        Ok(file.write_line(format_args!("{} {fingerprint}", game.world().step()))?)
    }

    fn record_step(
        &mut self,
        game: &mut Game,
        commands: &[Command],
        is_checked: bool,
    ) -> Result<(), Problems> {
        let Some(recorder) = &mut self.recorder else { return Ok(()) };
        recorder.step(commands, is_checked.then(|| game.fingerprint()))?;
        recorder.flush()
    }

    fn finish(self, problems: &mut Problems) {
        if let Some(file) = self.fingerprints {
            problems.keep(file.finish());
        }
        if let Some(recorder) = self.recorder {
            problems.keep(recorder.finish());
        }
    }
}

impl StepPrinter<'_> {
    fn print_report(&mut self, step: u64, commands: &[Command], report: &Report) {
        for line in &report.log {
            self.limiter.log(line);
        }
        for fault in &report.faults {
            let reproduce = format!("{} --steps {}", self.command_line, step + 1 - self.first_step);
            self.limiter.fault(fault, Some(&reproduce));
        }
        for (command, refusal) in commands.iter().zip(&report.refusals) {
            let Some(reason) = refusal else { continue };
            let reason = self.locale.text(reason);
            let sender = command.seat.map_or("the host".into(), |seat| format!("seat {seat}"));
            let line = format!("`{}` from {sender} is refused: {reason}", command.name);
            if self.limiter.admit("the refused commands", Level::WARN, step, &line) {
                self.terminal.warn(&printable(&format!("step {step}: {line}")));
            }
        }
    }

    fn finish(mut self) {
        self.limiter.summarise();
        if self.limiter.has_hidden_lines() {
            self.terminal.note("Add --log-all to see every line.");
        }
    }

    fn print_notices(&self, game: &Game, seat: u32) {
        let world = game.world();
        for notice in world.notices().filter(|notice| notice.seat().is_none_or(|to| to == seat)) {
            let text = printable(&self.locale.format(notice));
            self.terminal.note(&format!("step {}: {text}", world.step() - 1));
        }
    }
}
