//! Results on stdout, and progress and diagnostics on stderr. Colour and bars only on a terminal.

use std::io::Write;
use std::process::ExitCode;
use std::sync::{Arc, Mutex, PoisonError};

use indicatif::{MultiProgress, ProgressBar, ProgressStyle};
use modstep::{Fault, Loader, LogLine, Problems, Progress, Standing, printable};
use serde::Serialize;
use serde_json::json;
use tracing::Level;

use crate::logging;

/// What a command has to say, in both forms.
pub struct Answer {
    text: String,
    json: String,
    /// If there are any, the command has failed, though it has a result.
    problems: Problems,
}

impl Answer {
    /// `json` is an object.
    pub fn new(text: impl Into<String>, json: impl Serialize) -> Self {
        Self { text: text.into(), json: to_json(&json), problems: Problems::new() }
    }

    /// The same, with JSON that is already text.
    pub fn of_parts(text: String, json: String, problems: Problems) -> Self {
        Self { text, json, problems }
    }

    pub fn into_parts(self) -> (String, String, Problems) {
        (self.text, self.json, self.problems)
    }

    /// From a command that has written its result to stdout itself.
    pub fn printed() -> Self {
        Self { text: String::new(), json: String::new(), problems: Problems::new() }
    }

    /// The same answer from a check that failed: the exit status is 1, and the JSON gains the problems.
    pub fn failing(self, problems: impl Into<Problems>) -> Self {
        Self { problems: problems.into(), ..self }
    }
}

#[derive(Clone)]
pub struct Terminal {
    json: bool,
    bars: MultiProgress,
    download: Arc<Mutex<Option<ProgressBar>>>,
}

impl Terminal {
    pub fn new(json: bool) -> Self {
        Self { json, bars: MultiProgress::new(), download: Arc::default() }
    }

    pub fn wants_json(&self) -> bool {
        self.json
    }

    /// A loader that builds source mods, compiles in a child process, and reports here.
    pub fn loader(&self) -> Loader {
        let terminal = self.clone();
        let loader = Loader::new().build_sources(true).on_progress(move |progress| terminal.show(progress));
        match std::env::current_exe() {
            Ok(program) => loader.compiler_program(program),
            Err(_) => loader,
        }
    }

    fn show(&self, progress: Progress<'_>) {
        match progress {
            Progress::Working(what) => self.note(what),
            Progress::Warning(text) => self.warn(text),
            Progress::Download { file, bytes, total_bytes, .. } => {
                let mut download = self.download.lock().unwrap_or_else(PoisonError::into_inner);
                let start = || {
                    self.note(&format!("Downloading {file}"));
                    self.bar(total_bytes, "{wide_bar} {bytes}/{total_bytes}")
                };
                download.get_or_insert_with(start).set_position(bytes);
                download.take_if(|_| bytes >= total_bytes);
            }
            _ => {}
        }
    }

    /// A line on stderr. Text from mods must have been made printable.
    pub fn note(&self, line: &str) {
        if logging::is_on() { logging::tell(Level::INFO, "note", None, line) } else { self.write(line) }
    }

    /// Something that happened in a network game. `kind` is the word by which a log's reader finds it.
    pub fn event(&self, level: Level, kind: &str, step: Option<u64>, text: &str) {
        let line = || step.map(|step| format!("step {step}: ")).unwrap_or_default() + text;
        match level {
            _ if logging::is_on() => logging::tell(level, kind, step, &line()),
            Level::WARN | Level::ERROR => self.warn(&line()),
            _ => self.write(&line()),
        }
    }

    fn write(&self, line: &str) {
        // A closed stream is the reader's choice, and no reason to stop.
        self.bars.suspend(|| _ = writeln!(anstream::stderr(), "{line}"));
    }

    /// A result that cannot wait for the command's end. With `--json` it goes to stderr instead.
    pub fn announce(&self, line: &str) {
        if self.json { self.note(line) } else { _ = writeln!(anstream::stdout(), "{line}") }
    }

    pub fn warn(&self, text: &str) {
        if logging::is_on() {
            return logging::tell(Level::WARN, "note", None, text);
        }
        self.write(&format!("\x1b[1;33mwarning\x1b[0m: {text}"));
    }

    /// A bar of steps, which goes away when it is dropped.
    pub fn steps_bar(&self, steps: u64) -> ProgressBar {
        self.bar(steps, "{wide_bar} {human_pos}/{human_len} steps, {eta} left")
    }

    fn bar(&self, length: u64, template: &str) -> ProgressBar {
        let style = ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
        self.bars.add(ProgressBar::new(length).with_style(style))
    }

    pub fn log(&self, line @ LogLine { step, mod_name, level, text, .. }: &LogLine) {
        if logging::is_on() {
            return logging::mod_line(line);
        }
        let level = ["debug", "info", "warning"].get(usize::from(*level)).unwrap_or(&"error");
        self.note(&format!("step {step}, {mod_name}, {level}: {}", printable(text)));
    }

    /// `reproduce` is a command line that runs into the same fault.
    pub fn fault(&self, fault: &Fault, reproduce: Option<&str>) {
        if logging::is_on() {
            return logging::fault(fault);
        }
        let Fault { step, mod_name, system, .. } = fault;
        let place = fault.row().map(|entity| format!(", at {entity}")).unwrap_or_default();
        let mut lines = vec![format!(
            "\x1b[1;31mfault\x1b[0m: step {step}, {system}{place}: {}",
            printable(&fault.reason)
        )];
        lines.extend(
            fault
                .backtrace
                .iter()
                .skip_while(|frame| is_panic_machinery(frame))
                .map(|frame| format!("    {}", printable(frame))),
        );
        lines.extend(reproduce.map(|command| format!("  reproduce: {command}")));
        if fault.standing != Standing::Running {
            lines.push(format!("  the mod `{mod_name}` is suspended"));
        }
        self.note(&lines.join("\n"));
    }

    pub fn finish(&self, result: Result<Answer, Problems>) -> ExitCode {
        let Answer { text, mut json, problems } =
            result.unwrap_or_else(|problems| Answer::new("", json!({})).failing(problems));
        if let Some(first) = problems.iter().next() {
            match logging::is_json() {
                true => problems
                    .iter()
                    .for_each(|one| logging::tell(Level::ERROR, "failure", None, &one.to_string())),
                false => self.write(problems.render(true).trim_end()),
            }
            json = merge(&to_json(&json!({ "error": first.to_string(), "problems": problems })), &json);
        }
        let output = if self.json { json } else { text };
        if !output.is_empty() {
            _ = writeln!(anstream::stdout(), "{}", output.trim_end());
        }
        if problems.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
    }
}

/// Whether a frame is of Rust's own code that every panic passes through.
fn is_panic_machinery(frame: &str) -> bool {
    ["::panicking::", "__rust", "rust_panic", "rust_begin_unwind"].iter().any(|name| frame.contains(name))
}

fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string_pretty(value)
        .unwrap_or_else(|error| json!({ "error": error.to_string() }).to_string())
}

/// Joins two pretty-printed objects as text, which keeps the digits of their numbers.
fn merge(first: &str, second: &str) -> String {
    match (first.strip_suffix("\n}"), second.strip_prefix("{\n")) {
        (Some(first), Some(second)) => format!("{first},\n{second}"),
        _ => first.to_owned(),
    }
}

/// Rows as aligned columns. Those whose positions are in `right` are aligned to the right.
pub fn columns(rows: &[Vec<String>], right: &[usize]) -> String {
    let width = |at: usize| {
        rows.iter().filter_map(|row| row.get(at)).map(|cell| cell.chars().count()).max().unwrap_or(0)
    };
    let widths: Vec<usize> = (0..rows.iter().map(Vec::len).max().unwrap_or(0)).map(width).collect();
    let lines = rows.iter().map(|row| {
        let cells =
            row.iter().zip(&widths).enumerate().map(|(at, (cell, &width))| match right.contains(&at) {
                true => format!("  {cell:>width$}"),
                false => format!("  {cell:<width$}"),
            });
        cells.collect::<String>().trim_end().to_owned() + "\n"
    });
    lines.collect()
}

/// A whole number with its thousands set apart.
pub fn thousands(number: impl ToString) -> String {
    let mut text = number.to_string();
    let first_digit = usize::from(text.starts_with('-'));
    (first_digit + 1..text.len()).rev().skip(2).step_by(3).for_each(|at| text.insert(at, ','));
    text
}
