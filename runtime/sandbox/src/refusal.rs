//! Why a mod's code was not loaded.

use std::fmt::{self, Display, Write};

/// Something about a mod's code for which every computer refuses it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    /// What is wrong, and where. Safe to print.
    pub message: String,
    /// What the mod's author can do about it.
    pub fix: String,
}

impl Refusal {
    pub(crate) fn new(message: impl Display, fix: impl Into<String>) -> Self {
        Self { message: printable(message, 2_000), fix: fix.into() }
    }
}

impl From<wasmparser::BinaryReaderError> for Refusal {
    fn from(error: wasmparser::BinaryReaderError) -> Self {
        Self::invalid("the code", &error)
    }
}

impl Refusal {
    /// The parser's error about `place`.
    pub(crate) fn invalid(place: impl Display, error: &wasmparser::BinaryReaderError) -> Self {
        if error.missing_wasm_feature().is_some() {
            Self::new(
                format_args!("{place} uses a WebAssembly feature that mods may not use: {error}"),
                "build without that feature; docs/security.md lists the allowed ones",
            )
        } else {
            Self::new(
                format_args!("{place} is not valid WebAssembly: {error}"),
                "build the mod again, or get an undamaged copy",
            )
        }
    }
}

impl Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}; {}", self.message, self.fix)
    }
}

impl std::error::Error for Refusal {}

/// Why [`Sandbox::load`](crate::Sandbox::load) failed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LoadError {
    /// The mod is the cause. The list is never empty.
    Refused(Vec<Refusal>),
    /// This computer is the cause.
    Trouble(String),
}

impl From<Refusal> for LoadError {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(vec![refusal])
    }
}

impl Display for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Refused(refusals) => {
                f.write_str(&refusals.iter().map(Refusal::to_string).collect::<Vec<_>>().join("\n"))
            }
            Self::Trouble(trouble) => f.write_str(trouble),
        }
    }
}

impl std::error::Error for LoadError {}

/// `text` on one line, with control characters escaped, and cut after about `bytes_max`.
///
/// Formatting stops at the cut, since a short mangled name can stand for a very long one.
pub(crate) fn printable(text: impl Display, bytes_max: usize) -> String {
    struct Line {
        text: String,
        bytes_max: usize,
    }

    impl Write for Line {
        fn write_str(&mut self, text: &str) -> fmt::Result {
            for character in text.chars() {
                if self.text.len() >= self.bytes_max {
                    return Err(fmt::Error);
                } else if character.is_control() {
                    self.text.extend(character.escape_default());
                } else {
                    self.text.push(character);
                }
            }
            Ok(())
        }
    }

    let mut line = Line { text: String::new(), bytes_max };
    if write!(line, "{text}").is_err() {
        line.text.push_str("...");
    }
    line.text
}
