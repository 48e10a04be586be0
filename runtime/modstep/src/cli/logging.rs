//! A server's log: one line an event on stderr, through `tracing`.

use std::sync::OnceLock;

use crate::server::{LogFormat, LogLevel};
use crate::{Fault, LogLine, Standing, printable};
use clap::ValueEnum;
use tracing::Level;
use tracing_subscriber::fmt::format::debug_fn;

#[derive(Clone, Copy, ValueEnum)]
pub enum FormatFlag {
    Text,
    Json,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum LevelFlag {
    Error,
    Warn,
    Info,
    Debug,
}

impl From<FormatFlag> for LogFormat {
    fn from(flag: FormatFlag) -> Self {
        match flag {
            FormatFlag::Text => Self::Text,
            FormatFlag::Json => Self::Json,
        }
    }
}

impl From<LevelFlag> for LogLevel {
    fn from(flag: LevelFlag) -> Self {
        match flag {
            LevelFlag::Error => Self::Error,
            LevelFlag::Warn => Self::Warn,
            LevelFlag::Info => Self::Info,
            LevelFlag::Debug => Self::Debug,
        }
    }
}

static FORMAT: OnceLock<LogFormat> = OnceLock::new();

/// `tracing` takes only a constant level.
macro_rules! event {
    ($level:expr, $($fields:tt)*) => {
        match $level {
            Level::ERROR => tracing::error!($($fields)*),
            Level::WARN => tracing::warn!($($fields)*),
            Level::INFO => tracing::info!($($fields)*),
            _ => tracing::debug!($($fields)*),
        }
    };
}

/// From now on, all that the terminal is told goes to the log.
pub fn start(format: LogFormat, level: LogLevel) {
    let level = match level {
        LogLevel::Error => Level::ERROR,
        LogLevel::Warn => Level::WARN,
        LogLevel::Debug => Level::DEBUG,
        _ => Level::INFO,
    };
    let log = tracing_subscriber::fmt().with_writer(std::io::stderr).with_max_level(level).with_target(false);
    // Otherwise it would report a closed stderr on stderr, and panic.
    let log = log.log_internal_errors(false);
    // The message says all that the other fields do.
    let message_alone = debug_fn(|line, field, value| match field.name() {
        "message" => write!(line, "{value:?}"),
        _ => Ok(()),
    });
    _ = FORMAT.set(format);
    _ = match format {
        LogFormat::Json => log.json().flatten_event(true).try_init(),
        _ => log.fmt_fields(message_alone).try_init(),
    };
}

pub fn is_on() -> bool {
    FORMAT.get().is_some()
}

pub fn is_json() -> bool {
    FORMAT.get() == Some(&LogFormat::Json)
}

pub fn tell(level: Level, kind: &str, step: Option<u64>, text: &str) {
    let line = printable(&text.lines().map(str::trim).collect::<Vec<_>>().join("; "));
    event!(level, event = kind, step, "{line}");
}

pub fn mod_line(LogLine { step, mod_name, level, text, .. }: &LogLine) {
    let level = *[Level::DEBUG, Level::INFO, Level::WARN].get(usize::from(*level)).unwrap_or(&Level::ERROR);
    event!(
        level,
        event = "mod",
        step,
        r#mod = mod_name,
        "step {step}: `{mod_name}` says: {}",
        printable(text)
    );
}

pub fn fault(fault: &Fault) {
    let Fault { step, mod_name, system, standing, .. } = fault;
    let reason = fault.explanation();
    let caused_by = fault.caused_by.as_ref().map(ToString::to_string);
    let place = fault.row().map(|entity| format!(" at {entity}")).unwrap_or_default();
    let outcome = match standing {
        Standing::Running => "",
        Standing::Pausing => ", and the game is paused",
        _ => ", and its mod is suspended",
    };
    let line = printable(&format!("step {step}: `{system}` faults{place}{outcome}: {reason}"));
    tracing::warn!(event = "fault", step, r#mod = mod_name, system, caused_by, "{line}");
}
