//! A server that keeps its game on the disk, and survives a crash.
//!
//! A [`Server`] hosts a [session](crate::session), with autosaves, a log of every turn, upgrades and rollbacks,
//! metrics and an inspector. An [`Admin`] looks after it, from this process or from another.
//!
//! ```no_run
//! use std::time::Duration;
//! use modstep::Loader;
//! use modstep::server::{Config, Server};
//! use modstep::session::Event;
//!
//! # fn main() -> Result<(), modstep::Problems> {
//! let mut server = Server::open(&Loader::new(), &Config::new("mods", "state"))?;
//! loop {
//!     match server.poll(Duration::from_millis(100)) {
//!         Some(Event::Presence(member)) => println!("{member}: {:?}", member.presence),
//!         Some(Event::Ended(outcome)) => return outcome,
//!         _ => {}
//!     }
//! }
//! # }
//! ```

pub use modstep_server::{
    Admin, Config, LogFormat, LogLevel, Reply, Request, Server, Upgrade, parse_address,
};
