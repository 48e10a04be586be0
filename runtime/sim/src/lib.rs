//! Internal to modstep: the scheduler, faults, saves and replays.
//!
//! This crate knows no wasm: a mod's systems are a [`modstep_core::Code`]. A [`Plan`] is linked into a
//! [`Program`], which a [`Simulation`] runs on a world.

#![forbid(unsafe_code)]
#![deny(clippy::float_arithmetic)]

mod blank;
mod builtin;
mod cadence;
mod call;
mod change;
mod command;
mod commit;
mod description;
mod journal;
mod json;
mod link;
pub mod migrate;
mod new_rows;
mod output;
mod pages;
mod plan;
mod price;
mod program;
mod record;
pub mod replay;
mod report;
pub mod save;
mod selection;
mod shape;
mod simulation;
mod step;
mod sums;
mod tally;
mod tile;
mod touched;
mod trouble;
mod units;
mod usage;
mod view;

pub use blank::{DataError, Prototypes};
pub use builtin::{ATTENDED, RUNTIME, SEATS, Standing};
pub use command::Command;
pub use description::{Description, Role};
pub use json::{Json, value_from_json};
pub use link::LinkError;
pub use plan::{Mod, Plan, Scope, Service, ServiceFunction, Setting};
pub use program::{Program, SystemOutline};
pub use report::{Cost, Fault, LogLine, Report};
pub use shape::Shape;
pub use simulation::{Halt, Simulation, Workers};
pub use trouble::Trouble;
