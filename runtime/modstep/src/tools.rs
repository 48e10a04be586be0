//! A modder's tools, for an editor or a game's own console. They need the feature `tools`.

pub use modstep_tools::{Rebuild, Watcher};
