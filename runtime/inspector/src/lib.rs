//! Internal to modstep: the web page that shows a running game. It is public as `modstep::inspector`.

#![forbid(unsafe_code)]
#![warn(missing_docs)]

mod about;
mod activity;
mod assets;
mod board;
mod costs;
mod inspector;
mod local_run;
mod options;
mod orders;
mod panels;
mod player;
mod preferences;
mod roster;
mod routes;
mod scene;
mod shared;
mod world_thread;

pub use inspector::Inspector;
pub use local_run::{LocalRun, Step};
pub use options::Options;
