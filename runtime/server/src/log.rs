//! The server's log, through `tracing`. `kind` is the word by which a reader of the log finds an event.

use modstep_game::printable;

macro_rules! levels {
    ($($level:ident),*) => {$(
        pub fn $level(kind: &str, step: Option<u64>, text: &str) {
            tracing::$level!(event = kind, step, "{}", one_line(text));
        }
    )*};
}

levels!(debug, info, warn, error);

/// Escapes a text and joins its lines, so that no text from a mod or a player can forge a line of the log.
fn one_line(text: &str) -> String {
    printable(&text.lines().map(str::trim).collect::<Vec<_>>().join("; "))
}
