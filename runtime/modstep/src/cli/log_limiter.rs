//! Folds the lines that repeat, and bounds how fast a mod or a peer can fill the log.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use indicatif::HumanCount;
use tracing::Level;

use crate::cli::terminal::Terminal;
use crate::{Actor, Fault, FaultKind, LogLine, Standing, printable};

/// How often the lines that were folded or left out are summed up.
const SUMMARY_INTERVAL: Duration = Duration::from_secs(10);
/// The same for a log that goes by steps. There a step counts as a second.
const SUMMARY_STEPS: u64 = 100;
/// What one source may write at once, and then in each second.
const BURST_BYTES: usize = 128 << 10;
const BYTES_PER_SECOND: usize = 1 << 10;
/// What a line takes beside its text, such as its time and its step.
const LINE_BYTES: usize = 64;

/// Each source has an allowance of its own, so that a flood from one hides nothing from another.
pub struct LogLimiter<'a> {
    terminal: &'a Terminal,
    is_on: bool,
    sources: BTreeMap<String, Source>,
    last_summary: Instant,
    has_hidden_lines: bool,
}

struct Source {
    allowance_bytes: usize,
    /// The lines that were shown since the last summary. The allowance bounds their number.
    shown: BTreeMap<String, Repeats>,
    left_out: u64,
    /// The level of its most important line, which its summaries have too.
    level: Level,
}

#[derive(Default)]
struct Repeats {
    count: u64,
    last_step: u64,
}

impl<'a> LogLimiter<'a> {
    /// If it is not on, it lets every line through.
    pub fn new(terminal: &'a Terminal, is_on: bool) -> Self {
        Self {
            terminal,
            is_on,
            sources: BTreeMap::new(),
            last_summary: Instant::now(),
            has_hidden_lines: false,
        }
    }

    pub fn log(&mut self, line: &LogLine) {
        let level = *[Level::DEBUG, Level::INFO].get(usize::from(line.level)).unwrap_or(&Level::WARN);
        let source =
            format!("the {} of `{}`", if level == Level::DEBUG { "debug log" } else { "log" }, line.mod_name);
        if self.admit(&source, level, line.step, &line.text) {
            self.terminal.log(line);
        }
    }

    /// A cut and a suspension are rare and important, so they are always shown.
    pub fn fault(&mut self, fault: &Fault, reproduce: Option<&str>) {
        let is_important = fault.kind == FaultKind::Cut || fault.standing != Standing::Running;
        let source = match &fault.caused_by {
            Some(Actor::Mod(name)) => format!("the faults of `{name}`"),
            Some(_) => "the faults of players' commands".into(),
            None => format!("the dropped runs of `{}`", fault.mod_name),
        };
        if is_important
            || self.admit(
                &source,
                Level::WARN,
                fault.step,
                &format!("{}: {}", fault.system, fault.explanation()),
            )
        {
            self.terminal.fault(fault, reproduce);
        }
    }

    /// Whether to show a line. `text` is the line without its step, and a repeat of it is only counted.
    pub fn admit(&mut self, source: &str, level: Level, step: u64, text: &str) -> bool {
        if let Some(repeats) = self.sources.get_mut(source).and_then(|source| source.shown.get_mut(text)) {
            repeats.count += 1;
            repeats.last_step = step;
            return false;
        }
        let is_admitted = self.admit_unfolded(source, level, text);
        if let Some(source) = self.sources.get_mut(source).filter(|_| is_admitted) {
            source.shown.insert(text.into(), Repeats::default());
        }
        is_admitted
    }

    /// Whether to show a line that is news even if it repeats, such as a player's return.
    pub fn admit_unfolded(&mut self, source: &str, level: Level, text: &str) -> bool {
        if !self.is_on {
            return true;
        }
        let fresh = || Source { allowance_bytes: BURST_BYTES, shown: BTreeMap::new(), left_out: 0, level };
        let source = self.sources.entry(source.into()).or_insert_with(fresh);
        source.level = source.level.min(level);
        match source.allowance_bytes.checked_sub(text.len() + LINE_BYTES) {
            Some(left) => source.allowance_bytes = left,
            None => {
                source.left_out += 1;
                return false;
            }
        }
        true
    }

    /// Whether a summary has told of lines that were not shown.
    pub fn has_hidden_lines(&self) -> bool {
        self.has_hidden_lines
    }

    /// Call it after each step, in place of [`Self::summarise_if_due`], for a log that is the same in every run.
    pub fn summarise_by_steps(&mut self, steps_run: u64) {
        if steps_run.is_multiple_of(SUMMARY_STEPS) {
            self.earn(SUMMARY_STEPS);
            self.summarise();
        }
    }

    /// Call it often, also while nothing is logged.
    pub fn summarise_if_due(&mut self) {
        if self.last_summary.elapsed() >= SUMMARY_INTERVAL {
            self.earn(self.last_summary.elapsed().as_secs());
            self.last_summary = Instant::now();
            self.summarise();
        }
    }

    fn earn(&mut self, seconds: u64) {
        let earned = seconds as usize * BYTES_PER_SECOND;
        for source in self.sources.values_mut() {
            source.allowance_bytes = (source.allowance_bytes + earned).min(BURST_BYTES);
        }
    }

    /// Tells what was not shown. Call it at the end too.
    pub fn summarise(&mut self) {
        for (name, source) in &mut self.sources {
            let mut tell = |text: String| {
                self.has_hidden_lines = true;
                self.terminal.event(source.level, "folded", None, &printable(&text));
            };
            for (text, Repeats { count, last_step }) in std::mem::take(&mut source.shown) {
                if count > 0 {
                    tell(format!("{} more in {name}, up to step {last_step}: {text}", HumanCount(count)));
                }
            }
            if source.left_out > 0 {
                tell(format!("too much comes from {name}; lines left out: {}", HumanCount(source.left_out)));
                source.left_out = 0;
            }
        }
    }
}
