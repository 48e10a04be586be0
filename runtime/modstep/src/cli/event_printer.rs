//! Tells the terminal what happens in a network game, and keeps count.

use std::collections::BTreeMap;

use crate::session::{Desync, Event, Member, Presence, Session};
use crate::{Command, Locale, Report, Standing, printable};
use serde_json::json;
use tracing::Level;

use crate::cli::answer::Answer;
use crate::cli::evidence::Evidence;
use crate::cli::terminal::Terminal;
use modstep_game::internal::thousands;

/// The desyncs whose reports are kept for the summary. Later ones are only counted and logged.
const REPORTS_KEPT: usize = 16;

pub struct Witness<'a> {
    terminal: &'a Terminal,
    evidence: Option<Evidence>,
    pub locale: Locale,
    me: Option<Member>,
    pub tally: Tally,
}

/// Since the process started.
#[derive(Default)]
pub struct Tally {
    pub checks: u64,
    pub desyncs: u64,
    pub commands: u64,
    pub refusals: u64,
    /// By mod.
    pub faults: BTreeMap<String, u64>,
    reports: Vec<Desync>,
    /// The furthest that any player has been behind this peer while it was the host.
    lead_steps_max: u64,
}

pub fn label(member: &Member) -> String {
    format!("{} ({})", member.name, member.seat.map_or("no seat".into(), |seat| format!("seat {seat}")))
}

impl<'a> Witness<'a> {
    pub fn new(terminal: &'a Terminal, locale: Locale, evidence: Option<Evidence>) -> Self {
        Self { terminal, evidence, locale, me: None, tally: Tally::default() }
    }

    pub fn note(&mut self, session: &Session, event: Event) {
        let (terminal, tally) = (self.terminal, &mut self.tally);
        let (kind, line) = match event {
            Event::Stepped { commands, report, .. } => return self.note_step(session, &commands, &report),
            Event::Downloading { bytes: 0, total_bytes, .. } => {
                ("world", format!("downloading the world, {} bytes", thousands(total_bytes)))
            }
            Event::Loaded => ("world", "the world is loaded".into()),
            Event::Admitted(me) => ("member", format!("in the game as {}", label(self.me.insert(me)))),
            Event::Presence(member) => match member.presence {
                Presence::Present => ("member", format!("{} is here", label(&member))),
                Presence::Awaited => ("member", format!("{} has dropped", label(&member))),
                Presence::Away => ("member", format!("the AI plays for {}", label(&member))),
                _ => ("member", format!("{} has left", label(&member))),
            },
            Event::Removed(member) => {
                ("member", format!("member {}, {}, is gone", member.number, label(&member)))
            }
            Event::HostLost => ("host", "the host is lost; looking for a host".into()),
            Event::NewHost(member) => ("host", format!("{} is the host", label(&member))),
            Event::Started => ("pace", "the game has started".into()),
            Event::Paused { member: number, .. } => {
                ("pace", format!("paused by {}", session.member(number).map_or("?".into(), |one| one.name)))
            }
            Event::Resumed => ("pace", "resumed".into()),
            Event::SpeedCapped(true) => ("pace", "the speed is capped".into()),
            Event::SpeedCapped(false) => ("pace", "the speed is no longer capped".into()),
            Event::Denied { reason, .. } => return terminal.warn(&reason),
            Event::TurnedAway { name, address, reason, .. } => {
                let caller = format!("{name} at {address}");
                ("turned_away", format!("turned away {} (there): {reason}", caller.trim_start()))
            }
            Event::Agreed { .. } => return tally.checks += 1,
            Event::Desync(desync) => {
                tally.desyncs += 1;
                return terminal.event(Level::WARN, "desync", None, &format!("desync: {desync}"));
            }
            Event::Diagnosed(desync) => {
                terminal.event(Level::WARN, "desync", None, &format!("desync report: {desync}"));
                return tally.reports.extend(Some(desync).filter(|_| tally.reports.len() < REPORTS_KEPT));
            }
            Event::Evidence { suspect, agreed, steps, .. } => {
                let Some(evidence) = &mut self.evidence else { return };
                let peer = self.me.as_ref().map_or("joiner".into(), |me| me.number.to_string());
                return evidence.keep(&peer, suspect, agreed, steps, terminal);
            }
            _ => return,
        };
        terminal.event(Level::INFO, kind, session.game().map(|game| game.world().step()), &line);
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
            *self.tally.faults.entry(fault.mod_name.clone()).or_default() += 1;
            if fault.standing == Standing::Pausing {
                self.terminal.note("  the game waits for the host's `modstep.suspend` or `modstep.resume`");
            }
        }
        for (command, reason) in commands.iter().zip(&report.refusals) {
            self.tally.commands += u64::from(!matches!(&*command.name, "modstep.attend" | "modstep.leave"));
            self.tally.refusals += u64::from(reason.is_some());
            if let Some(reason) = reason.as_ref().filter(|_| command.seat == seat) {
                let line =
                    format!("step {step}: `{}` is refused: {}", command.name, self.locale.text(reason));
                self.terminal.warn(&printable(&line));
            }
        }
        for notification in
            world.notices().filter(|one| seat.is_some() && one.seat().is_none_or(|to| Some(to) == seat))
        {
            self.terminal.note(&format!("step {step}: {}", printable(&self.locale.format(notification))));
        }
        let lags = session.lags().into_iter().filter(|(_, lag)| *lag > self.tally.lead_steps_max);
        let of_players =
            lags.filter(|(number, _)| session.member(*number).is_some_and(|one| one.seat.is_some()));
        self.tally.lead_steps_max = of_players.map(|(_, lag)| lag).fold(self.tally.lead_steps_max, u64::max);
    }

    pub fn summarise(self, session: &mut Session) -> Answer {
        self.evidence.into_iter().for_each(Evidence::finish);
        let (step, Some(fingerprint)) =
            (session.game().map_or(0, |game| game.world().step()), session.fingerprint())
        else {
            return Answer::new("", json!({}));
        };
        let (checks, desyncs, sent_bytes, received_bytes) =
            (self.tally.checks, self.tally.desyncs, session.sent_bytes(), session.received_bytes());
        let text = format!(
            "Step {}. Commands: {}, of which refused: {}. Checks passed: {checks}. Desyncs: {desyncs}.\nFingerprint: {fingerprint}",
            thousands(step),
            self.tally.commands,
            self.tally.refusals
        );
        let json = json!({
            "step": step,
            "fingerprint": fingerprint,
            "desyncs": desyncs,
            "desync_reports": self.tally.reports,
            "checks": checks,
            "mod_set": session.pack().mod_set_hash(),
            "seat": self.me.and_then(|me| me.seat),
            "members": session.members(),
            "commands": self.tally.commands,
            "refused_commands": self.tally.refusals,
            "lead_steps_max": self.tally.lead_steps_max,
            "sent_bytes": sent_bytes,
            "received_bytes": received_bytes,
        });
        Answer::new(text, json)
    }
}
