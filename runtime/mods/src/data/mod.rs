//! Prototypes: what the data files of a mod set add up to, and who changed what.

mod file;
mod merge;
mod patch;
mod prototype;

pub(crate) use file::read;
pub use prototype::{Action, Change, Field, Prototype, PrototypeTable, Prototypes};
