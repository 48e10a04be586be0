//! What differs between operating systems, in files and in memory. Internal to modstep.

mod folder;
mod in_use;
mod memory;
#[cfg(test)]
mod tests;
mod unfinished;

pub use folder::{parent, sync_folder};
pub use in_use::{remove_file, rename};
pub use memory::{limit_memory, physical_memory};
pub use unfinished::{UNFINISHED_PREFIX, UnfinishedFile};
