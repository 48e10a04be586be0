//! Internal to modstep: the tools of a modder. The `modstep` crate re-exports them as `modstep::tools`.

#![forbid(unsafe_code)]
#![warn(missing_docs)]

mod watch;

pub use watch::{Rebuild, Watcher};
