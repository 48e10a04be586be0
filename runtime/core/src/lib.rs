//! Internal to modstep: the numbers, dice and calendar that host and mods share.
//!
//! Nothing here may depend on the platform: the same source is compiled into the host and into
//! every mod, and must give the same bits in both.

#![no_std]
#![forbid(unsafe_code)]
#![deny(clippy::float_arithmetic)]

extern crate alloc;

mod calendar;
mod contract;
mod dice;
mod fx;
#[doc(hidden)]
pub mod golden;
mod quota;
#[doc(hidden)]
pub mod ui;
mod value;
mod whole_number;

pub use calendar::Date;
pub use contract::{
    Code, Failure, FaultKind, FrozenColumn, Host, Instance, Interrupt, LAST_WORDS, effect, modifier,
};
pub use dice::{Dice, DiceKey};
pub use fx::{Fx, ParseFxError};
pub use quota::{FaultAction, FaultPolicy, METERING_VERSION, Quota, QuotaBounds, Quotas};
pub use value::Value;
pub use whole_number::whole_number;

/// Where this crate's sources are, for the build of the command that hands them out.
#[cfg(not(target_arch = "wasm32"))]
pub const SOURCE_FOLDER: &str = env!("CARGO_MANIFEST_DIR");
