//! `modstep run`.

use std::num::NonZero;
use std::path::PathBuf;
use std::time::Instant;

use crate::{Command, Game, Locale, Pack, Problem, Problems, Recorder, Report, Snapshot, printable};
use clap::Args;

use crate::cli::answer::Answer;
use crate::cli::file_kind::FileKind;
use crate::cli::options::{EngineArguments, PackArguments, PlayArguments, warn_of_saved_settings};
use crate::cli::output_file::OutputFile;
use crate::cli::output_path::{check_output, keep_apart};
use crate::cli::summary::{Happenings, Refusal, summarise};
use crate::cli::terminal::Terminal;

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
}

type Attachments = Vec<(String, Vec<u8>)>;

/// Tells the terminal what happens, and keeps it for the summary.
struct Narrator<'a> {
    terminal: &'a Terminal,
    locale: Locale,
    command_line: String,
    first_step: u64,
    happenings: Happenings,
}

impl Run {
    pub fn run(self, terminal: &Terminal) -> Result<Answer, Problems> {
        self.check_paths()?;
        let script = self.play.script()?;
        let pack =
            self.engine.apply(self.pack.loader(terminal)).sleep(!self.no_sleep).load(&self.pack.pack)?;
        let names: Vec<_> =
            pack.mods().into_iter().map(|one| format!("{} {}", one.name, one.version)).collect();
        terminal.note(&format!("Mods: {}\nMod set: {}", names.join(", "), pack.mod_set_hash()));
        let locale = pack.locale(&self.language)?;
        if self.load.is_some() {
            warn_of_saved_settings(&self.pack.settings, &pack, terminal);
        }

        let (mut game, mut recorder, attachments) = self.begin(&pack)?;
        let mut fingerprints = self.fingerprints.as_deref().map(OutputFile::create).transpose()?;
        let (command_line, first_step) =
            (self.play.command_line_from(&self.pack, self.load.as_deref()), game.world().step());
        let mut narrator =
            Narrator { terminal, locale, command_line, first_step, happenings: Happenings::default() };
        narrator.note(first_step, &[], game.setup_report().clone());
        let bar = terminal.steps_bar(self.steps);
        let (mut problems, end) = (Problems::new(), first_step.saturating_add(self.steps));
        for step in first_step..end {
            let (commands, started) = (script.at(step), Instant::now());
            let Some(report) = problems.keep(game.step(commands)) else { break };
            let mut written = fingerprints
                .iter_mut()
                .try_for_each(|file| file.line(format_args!("{} {}", step + 1, game.fingerprint())))
                .map_err(Problems::from);
            narrator.happenings.note_step(started.elapsed());
            narrator.note(step, commands, report);
            if let Some(recorder) = &mut recorder {
                let is_checked = (step + 1) % self.check_every == 0 || step + 1 == end;
                let recorded = recorder.step(commands, is_checked.then(|| game.fingerprint()));
                written = written.and(recorded.and_then(|()| recorder.flush()));
            }
            // The world so far is still saved below.
            if problems.keep(written).is_none() {
                (fingerprints, recorder) = (None, None);
                break;
            }
            self.notices.into_iter().for_each(|seat| narrator.tell_notices(&game, seat));
            bar.inc(1);
        }
        drop(bar);
        problems.keep(fingerprints.map(OutputFile::finish).transpose());
        problems.keep(recorder.map(Recorder::finish).transpose());
        if let Some(path) = &self.save {
            let mut snapshot = game.snapshot();
            attachments.into_iter().for_each(|(name, bytes)| snapshot.attach(name, bytes));
            problems.keep(snapshot.write(path));
        }
        Ok(summarise(&mut game, narrator.happenings).failing(problems))
    }

    /// Only `--save` may name the file that `--load` does.
    fn check_paths(&self) -> Result<(), Problem> {
        let Self { load, save, record, fingerprints, play, .. } = self;
        let pairs = [
            (load, record),
            (load, fingerprints),
            (save, record),
            (save, fingerprints),
            (record, fingerprints),
        ];
        let mut pairs =
            pairs.into_iter().chain([save, record, fingerprints].map(|output| (&play.commands, output)));
        pairs.try_for_each(|(first, second)| {
            first.as_ref().zip(second.as_ref()).map_or(Ok(()), |(a, b)| keep_apart(a, b))
        })?;
        [(save, Some(FileKind::Save)), (record, Some(FileKind::Replay)), (fingerprints, None)]
            .into_iter()
            .try_for_each(|(path, kind)| path.iter().try_for_each(|path| check_output(path, kind)))
    }

    /// A loaded save's attachments are passed on, so that a server's world keeps its players.
    fn begin(&self, pack: &Pack) -> Result<(Game, Option<Recorder>, Attachments), Problems> {
        let Some(path) = &self.load else {
            let recorder =
                self.record.as_ref().map(|path| Recorder::create_from_seed(path, pack, self.play.seed));
            let recorder = recorder.transpose()?;
            return Ok((pack.start(self.play.seed)?, recorder, Vec::new()));
        };
        let start = Snapshot::read(path)?;
        let game = pack.resume(&start)?;
        let recorder = self.record.as_ref().map(|path| Recorder::create(path, &start)).transpose()?;
        Ok((game, recorder, start.attachments().map(|(name, bytes)| (name.into(), bytes.into())).collect()))
    }
}

impl Narrator<'_> {
    fn note(&mut self, step: u64, commands: &[Command], report: Report) {
        report.log.iter().for_each(|line| self.terminal.log(line));
        for fault in report.faults {
            let reproduce = format!("{} --steps {}", self.command_line, step + 1 - self.first_step);
            self.terminal.fault(&fault, Some(&reproduce));
            self.happenings.note_fault(fault);
        }
        for (command, reason) in commands.iter().zip(report.refusals) {
            let Some(reason) = reason.map(|reason| self.locale.text(&reason).to_owned()) else { continue };
            let sender = command.seat.map_or("the host".into(), |seat| format!("seat {seat}"));
            let line = format!("step {step}: `{}` from {sender} is refused: {reason}", command.name);
            self.terminal.warn(&printable(&line));
            self.happenings.refusals.push(Refusal {
                step,
                seat: command.seat,
                command: command.name.clone(),
                reason,
            });
        }
    }

    fn tell_notices(&self, game: &Game, seat: u32) {
        let world = game.world();
        for notification in
            world.notices().filter(|notification| notification.seat().is_none_or(|to| to == seat))
        {
            self.terminal.note(&format!(
                "step {}: {}",
                world.step() - 1,
                printable(&self.locale.format(notification))
            ));
        }
    }
}
