//! The logging macros.

use std::fmt::Arguments;

use crate::host;

#[doc(hidden)]
#[inline(never)]
pub fn log(level: u8, line: Arguments) {
    match line.as_str() {
        Some(literal) => host::log(level, literal),
        None => host::log(level, &line.to_string()),
    }
}

/// Logs a line for the mod's author. It takes what `format!` takes; the log is no part of the world.
#[macro_export]
macro_rules! debug {
    ($($line:tt)+) => { $crate::__private::log(0, ::core::format_args!($($line)+)) };
}

/// Logs a line of news. It takes what `format!` takes; the log is no part of the world.
#[macro_export]
macro_rules! info {
    ($($line:tt)+) => { $crate::__private::log(1, ::core::format_args!($($line)+)) };
}

/// Logs a warning. It takes what `format!` takes; the log is no part of the world.
#[macro_export]
macro_rules! warn {
    ($($line:tt)+) => { $crate::__private::log(2, ::core::format_args!($($line)+)) };
}

/// Logs an error, and carries on. It takes what `format!` takes; the log is no part of the world.
#[macro_export]
macro_rules! error {
    ($($line:tt)+) => { $crate::__private::log(3, ::core::format_args!($($line)+)) };
}
