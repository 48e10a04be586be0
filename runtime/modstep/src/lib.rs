//! A deterministic, sandboxed mod runtime for lockstep games.
//!
//! A [`Loader`] turns a pack's files into a [`Pack`], which starts any number of [`Game`]s. The same
//! pack, seed and commands give the same world, bit for bit, on every computer.
//!
//! ```no_run
//! use modstep::{Command, Loader};
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let pack = Loader::new().load("realm.modpack")?;
//! let mut game = pack.start(7)?;
//! let report = game.step(&[Command::new(0, "realm.set_tax").with("rate", "0.2")])?;
//! assert!(report.faults.is_empty());
//! println!("{} {}", pack.mod_set_hash(), game.fingerprint());
//! # Ok(())
//! # }
//! ```

#![forbid(unsafe_code)]
#![warn(missing_docs)]

mod builder;
mod compile;
mod draw;
mod game;
mod loader;
mod locale;
mod migration;
mod native;
mod onlooker;
mod pack;
mod plan;
mod recorder;
mod replay;
mod script;
mod self_test;
pub mod session;
mod snapshot;
mod tables;

pub use draw::{DrawList, DrawnShape};
pub use game::{Fingerprint, Game, StepError, SystemCost};
pub use loader::{Backend, Loader, Progress};
pub use locale::{Locale, Notice};
pub use migration::{MigrateOptions, Migration};
pub use modstep_core::{Date, Fx, Value};
pub use modstep_mods::{Problem, Problems, printable};
/// The SDK's types. Its macros need `modstep-sdk` as a dependency of your own.
pub use modstep_sdk as sdk;
pub use modstep_sdk::Point;
pub use modstep_sim::migrate::Loss;
pub use modstep_sim::{Command, Fault, LogLine, Report, Standing};
pub use native::{Arguments, Fuel, NativeMod, Service};
pub use pack::{ModInfo, Pack};
pub use recorder::Recorder;
pub use replay::{RecordedStep, Replay};
pub use script::Script;
pub use self_test::{Divergence, SelfTest, SelfTestReport};
pub use snapshot::Snapshot;
pub use tables::{Row, Table, World};

/// What the `modstep` command and the project's own tests need beyond the API. It may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::compile::{COMPILE_COMMAND, compile_for_parent};
    pub use crate::onlooker::{Glance, Onlooker};
    pub use crate::plan::refusals;
    pub use crate::session::attachment::{attach_ledger, attached_ledger};
}
