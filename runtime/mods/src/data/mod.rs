//! Prototypes: what the data files of a mod set add up to, and who changed what.
//!
//! `file` reads a mod's files, `merge` gives each mod its turns, and `patch` changes one value. Values stay as they
//! were written, with references as names, until the game turns the result into tables.

mod blame;
mod budget;
mod condition;
mod decimal;
mod file;
mod merge;
mod overrides;
mod patch;
mod path;
mod pattern;
mod prototype;
mod rename;
mod schema;
mod selection;
mod store;
mod target;

pub(crate) use file::read;
pub use merge::{Data, Merge, Round};
pub use overrides::Override;
pub use prototype::{Action, Author, Change, Field, Prototype, PrototypeTable, Prototypes};
pub use rename::Renames;
pub use schema::{DataColumn, DataSchema};
