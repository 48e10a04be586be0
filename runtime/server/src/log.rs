//! The server's log, through `tracing`. `kind` is the word by which a reader of the log finds an event.

use modstep_game::printable;

macro_rules! levels {
    ($($level:ident),*) => {$(
        pub fn $level(kind: &str, step: Option<u64>, text: &str) {
            tracing::$level!(event = kind, step, "{}", one_line(step, text));
        }
    )*};
}

levels!(debug, info, warn, error);

/// Escapes a text and joins its lines, so that no text from a mod or a player can forge a line of the log.
fn one_line(step: Option<u64>, text: &str) -> String {
    let prefix = step.map(|step| format!("step {step}: ")).unwrap_or_default();
    prefix + &printable(&text.lines().map(str::trim).collect::<Vec<_>>().join("; "))
}
