//! What `serve` and `join` share: a peer's options, its prompt, and the loop that tells what happens.

use std::io::{BufRead, IsTerminal, Read};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver};
use std::thread::JoinHandle;
use std::time::Duration;

use clap::Args;
use modstep::session::{Desync, Event, Key, Member, Participant, Presence, Session};
use modstep::{Command, Locale, Problem, Problems, Recorder, Report, Script, Snapshot, Standing, printable};
use serde_json::json;
use serde_json::value::RawValue;

use crate::terminal::{Answer, Terminal, thousands};
use crate::view::Spectator;

/// The desyncs whose reports and evidence are kept. Later ones are only counted and logged.
const DESYNCS_KEPT: usize = 16;
const LINE_BYTES_MAX: u64 = 1 << 16;
const PROMPT_HELP: &str = "type `mod.command {\"argument\": 1}`, pause, resume, status or quit; \
    the host also has start, end, speed N|max, delay N, kick NUMBER and `host mod.command {...}`";

/// Who this peer is, and what it does.
#[derive(Args)]
pub struct PeerArguments {
    /// Its key, which gets it its seat back; made if absent [default: a new key, not kept]
    #[arg(long, value_name = "FILE")]
    identity: Option<PathBuf>,
    /// A file whose first line is the game's password [default: $MODSTEP_PASSWORD]
    #[arg(long, value_name = "FILE")]
    password_file: Option<PathBuf>,
    /// JSON Lines of {"step", "seat", "command", "args"}
    #[arg(long, value_name = "FILE")]
    pub commands: Option<PathBuf>,
    /// How long another peer may be silent before it counts as dropped
    #[arg(long, value_name = "SECONDS", default_value_t = 10, value_parser = clap::value_parser!(u64).range(1..=3600))]
    timeout: u64,
    /// As the host, send the mods to those who join with --sync
    #[arg(long)]
    share_mods: bool,
    /// Save the world and its seats at the end
    #[arg(long, value_name = "SAVE")]
    save: Option<PathBuf>,
    /// Keep a save and a replay of each desync here
    #[arg(long, value_name = "DIR")]
    evidence: Option<PathBuf>,
    /// Read commands from stdin even if it is not a terminal
    #[arg(long)]
    prompt: bool,
    /// Serve the inspector page here, and print its URL; a port alone is on loopback
    #[arg(long, value_name = "ADDR", value_parser = crate::serve::parse_listen)]
    view: Option<std::net::SocketAddr>,
    /// The language of notices and refusals
    #[arg(long, default_value = "en")]
    language: String,
}

/// Tells the terminal what happens, and keeps it for the summary.
pub struct Witness<'a> {
    terminal: &'a Terminal,
    evidence: Option<&'a Path>,
    locale: Locale,
    me: Option<Member>,
    checks: u64,
    desyncs: usize,
    reports: Vec<Desync>,
    commands: u64,
    refusals: u64,
    /// The furthest that any player has been behind this peer while it was the host.
    lead_steps_max: u64,
    /// The threads that write evidence.
    writers: Vec<JoinHandle<()>>,
}

impl PeerArguments {
    pub fn password(&self) -> Result<Option<String>, Problems> {
        let Some(path) = &self.password_file else {
            return Ok(std::env::var("MODSTEP_PASSWORD").ok().filter(|password| !password.is_empty()));
        };
        let file = modstep_mods::read_text(path)?;
        let password = file.text().lines().next().filter(|line| !line.is_empty()).ok_or_else(|| {
            Problem::new("the password is empty").in_file(path).with_fix("write it on the file's first line")
        })?;
        Ok(Some(password.into()))
    }

    pub fn participant(&self, name: &str) -> Result<Participant, Problems> {
        // The usual limit of 1,024 open files is less than a full game needs. If it stays, fewer get in.
        #[cfg(unix)]
        let _ = rlimit::increase_nofile_limit(4096);
        let key = self.identity.as_ref().map_or_else(Key::generate, Key::read_or_create)?;
        let participant = Participant::new(key, name).timeout(Duration::from_secs(self.timeout));
        Ok(self.password()?.into_iter().fold(participant.share_mods(self.share_mods), Participant::password))
    }

    pub fn script(&self) -> Result<Script, Problems> {
        self.commands.as_ref().map_or_else(|| Ok(Script::new()), Script::read)
    }

    /// Runs a session to its end.
    pub fn attend(&self, mut session: Session, terminal: &Terminal) -> Result<Answer, Problems> {
        let mut witness =
            Witness::new(terminal, session.pack().locale(&self.language)?, self.evidence.as_deref());
        let lines = (self.prompt || std::io::stdin().is_terminal()).then(read_lines);
        let mut spectator = self.view.map(|address| Spectator::new(address, &self.language, terminal));
        let outcome = loop {
            for line in lines.iter().flat_map(Receiver::try_recv) {
                if let Err(problems) = obey(&mut session, line.trim(), terminal) {
                    problems.iter().for_each(|problem| terminal.warn(&problem.to_string()));
                }
            }
            let event = session.poll(Duration::from_millis(20));
            spectator.iter_mut().try_for_each(|spectator| spectator.after_poll(&session, event.as_ref()))?;
            match event {
                Some(Event::Ended(outcome)) => break outcome,
                Some(event) => witness.note(&session, event),
                None => {}
            }
        };
        let mut problems = outcome.err().unwrap_or_default();
        problems.keep(
            self.save.as_ref().zip(session.snapshot()).map(|(path, save)| save.write(path)).transpose(),
        );
        Ok(witness.summarise(&mut session).failing(problems))
    }
}

/// The thread ends with stdin, or with the process.
fn read_lines() -> Receiver<String> {
    let (sender, receiver) = mpsc::sync_channel(16);
    std::thread::spawn(move || {
        let mut line = Vec::new();
        while let Ok(1..) = std::io::stdin().lock().take(LINE_BYTES_MAX).read_until(b'\n', &mut line)
            && sender.send(String::from_utf8_lossy(&line).into_owned()).is_ok()
        {
            line.clear();
        }
    });
    receiver
}

/// Steps a second, or `None` for `max`.
pub fn parse_speed(text: &str) -> Result<Option<u32>, String> {
    let speed = text.parse().ok().filter(|speed| *speed > 0);
    if speed.is_some() || text == "max" {
        Ok(speed)
    } else {
        Err("write a number of steps a second, or max".into())
    }
}

fn obey(session: &mut Session, line: &str, terminal: &Terminal) -> Result<(), Problems> {
    let (word, rest) =
        line.split_once(char::is_whitespace).map_or((line, ""), |(word, rest)| (word, rest.trim()));
    let number = || rest.parse().map_err(|_| Problem::new(format!("`{word}` takes a whole number")));
    match (word, session.rules()) {
        ("", _) => {}
        ("pause", _) => session.pause()?,
        ("resume", _) => session.resume()?,
        ("quit", _) => session.leave(),
        ("start", _) => session.start()?,
        ("end", _) => session.end()?,
        ("kick", _) => session.kick(number()?)?,
        ("speed" | "delay", Some(mut rules)) => {
            match word {
                "speed" => rules.speed = parse_speed(rest).map_err(Problem::new)?,
                _ => rules.delay_steps = number()?,
            }
            session.set_rules(&rules)?;
        }
        ("status", _) => {
            terminal.note(&format!("step {}", session.game().map_or(0, |game| game.world().step())));
            for member in session.members() {
                terminal.note(&format!(
                    "  {}: {}, {:?}, key {}",
                    member.number,
                    label(&member),
                    member.presence,
                    member.key
                ));
            }
        }
        ("host", _) => session.send(&parse_command(None, rest)?)?,
        _ if word.contains('.') => session.send(&parse_command(Some(0), line)?)?,
        _ => return Err(Problem::new(PROMPT_HELP).into()),
    }
    Ok(())
}

fn parse_command(seat: Option<u32>, line: &str) -> Result<Command, Problem> {
    let (name, arguments) = line.split_once(char::is_whitespace).unwrap_or((line, "{}"));
    let json = serde_json::from_str::<&RawValue>(arguments).map_err(|error| error.to_string());
    let mut command = Command::from_host(name);
    command.seat = seat;
    command.arguments = json
        .and_then(modstep_sim::value_from_json)
        .map_err(|cause| Problem::new(format!("the arguments are not JSON: {}", printable(&cause))))?;
    Ok(command)
}

fn label(member: &Member) -> String {
    format!("{} ({})", member.name, member.seat.map_or("no seat".into(), |seat| format!("seat {seat}")))
}

impl<'a> Witness<'a> {
    pub fn new(terminal: &'a Terminal, locale: Locale, evidence: Option<&'a Path>) -> Self {
        let (checks, desyncs, reports, commands, refusals, lead_steps_max, writers) = Default::default();
        Self {
            terminal,
            evidence,
            locale,
            me: None,
            checks,
            desyncs,
            reports,
            commands,
            refusals,
            lead_steps_max,
            writers,
        }
    }

    pub fn note(&mut self, session: &Session, event: Event) {
        let line = match event {
            Event::Stepped { commands, report, .. } => return self.note_step(session, &commands, &report),
            Event::Downloading { bytes: 0, total_bytes, .. } => {
                format!("downloading the world, {} bytes", thousands(total_bytes))
            }
            Event::Loaded => "the world is loaded".into(),
            Event::Admitted(me) => format!("in the game as {}", label(self.me.insert(me))),
            Event::Presence(member) => match member.presence {
                Presence::Present => format!("{} is here", label(&member)),
                Presence::Awaited => format!("{} has dropped", label(&member)),
                Presence::Away => format!("the AI plays for {}", label(&member)),
                _ => format!("{} has left", label(&member)),
            },
            Event::Removed(member) => format!("{} is gone", label(&member)),
            Event::HostLost => "the host is lost; looking for a host".into(),
            Event::NewHost(member) => format!("{} is the host", label(&member)),
            Event::Started => "the game has started".into(),
            Event::Paused(number) => {
                format!("paused by {}", session.member(number).map_or("?".into(), |one| one.name))
            }
            Event::Resumed => "resumed".into(),
            Event::SpeedCapped(true) => "the speed is capped".into(),
            Event::SpeedCapped(false) => "the speed is no longer capped".into(),
            Event::Denied(reason) => return self.terminal.warn(&reason),
            Event::TurnedAway { name, address, reason, .. } => {
                format!("turned away {} (there): {reason}", format!("{name} at {address}").trim_start())
            }
            Event::Agreed(_) => return self.checks += 1,
            Event::Desync(desync) => {
                self.desyncs += 1;
                return self.terminal.warn(&format!("desync: {desync}"));
            }
            Event::Diagnosed(desync) => {
                self.terminal.warn(&format!("desync report: {desync}"));
                return self.reports.extend(Some(desync).filter(|_| self.reports.len() < DESYNCS_KEPT));
            }
            Event::Evidence { suspect, agreed, steps, .. } => return self.keep(suspect, agreed, steps),
            _ => return,
        };
        let step = session.game().map(|game| format!("step {}: ", game.world().step()));
        self.terminal.note(&(step.unwrap_or_default() + &line));
    }

    fn note_step(&mut self, session: &Session, commands: &[Command], report: &Report) {
        let (Some(world), seat) =
            (session.game().map(|game| game.world()), self.me.as_ref().and_then(|me| me.seat))
        else {
            return;
        };
        let step = world.step() - 1;
        report.log.iter().for_each(|line| self.terminal.log(line));
        for fault in &report.faults {
            self.terminal.fault(fault, None);
            if fault.standing == Standing::Pausing {
                self.terminal.note("  the game waits for the host's `modstep.suspend` or `modstep.resume`");
            }
        }
        for (command, reason) in commands.iter().zip(&report.refusals) {
            self.commands += u64::from(!matches!(&*command.name, "modstep.attend" | "modstep.leave"));
            self.refusals += u64::from(reason.is_some());
            if let Some(reason) = reason.as_ref().filter(|_| command.seat == seat) {
                let line =
                    format!("step {step}: `{}` is refused: {}", command.name, self.locale.text(reason));
                self.terminal.warn(&printable(&line));
            }
        }
        for notification in
            world.notifications().filter(|one| seat.is_some() && one.seat().is_none_or(|to| Some(to) == seat))
        {
            self.terminal.note(&format!("step {step}: {}", printable(&self.locale.format(notification))));
        }
        let lags = session.lags().into_iter().filter(|(_, lag)| *lag > self.lead_steps_max);
        let of_players =
            lags.filter(|(number, _)| session.member(*number).is_some_and(|one| one.seat.is_some()));
        self.lead_steps_max = of_players.map(|(_, lag)| lag).fold(self.lead_steps_max, u64::max);
    }

    /// On a thread of its own, so that a large world delays no heartbeat.
    fn keep(&mut self, suspect: Snapshot, agreed: Option<Snapshot>, steps: Vec<Vec<Command>>) {
        let Some(folder) = self.evidence.filter(|_| self.desyncs <= DESYNCS_KEPT) else { return };
        let number = self.me.as_ref().map_or("joiner".into(), |me| me.number.to_string());
        let (stem, terminal) =
            (folder.join(format!("desync-{}-peer-{number}", suspect.step())), self.terminal.clone());
        let write = move || {
            suspect.write(stem.with_extension("save"))?;
            let Some(agreed) = agreed else { return Ok(()) };
            let mut recorder = Recorder::create(stem.with_extension("replay"), &agreed)?;
            for (at, commands) in steps.iter().enumerate() {
                recorder.step(commands, (at + 1 == steps.len()).then(|| suspect.fingerprint()))?;
            }
            recorder.finish()
        };
        let work = move || write().unwrap_or_else(|problems: Problems| terminal.warn(&problems.to_string()));
        self.writers.push(std::thread::spawn(work));
    }

    pub fn summarise(self, session: &mut Session) -> Answer {
        self.writers.into_iter().for_each(|writer| _ = writer.join());
        let (step, Some(fingerprint)) =
            (session.game().map_or(0, |game| game.world().step()), session.fingerprint())
        else {
            return Answer::new("", json!({}));
        };
        let (checks, desyncs, (sent_bytes, received_bytes)) =
            (self.checks, self.desyncs, session.traffic_bytes());
        let text = format!(
            "Step {}. Commands: {}, of which refused: {}. Checks passed: {checks}. Desyncs: {desyncs}.\nFingerprint: {fingerprint}",
            thousands(step),
            self.commands,
            self.refusals
        );
        let json = json!({
            "step": step,
            "fingerprint": fingerprint,
            "desyncs": desyncs,
            "desync_reports": self.reports,
            "checks": checks,
            "mod_set": session.pack().hash(),
            "seat": self.me.and_then(|me| me.seat),
            "members": session.members(),
            "commands": self.commands,
            "refused_commands": self.refusals,
            "lead_steps_max": self.lead_steps_max,
            "sent_bytes": sent_bytes,
            "received_bytes": received_bytes,
        });
        Answer::new(text, json)
    }
}
