//! The crate through its public interface. The commands built on it are tested in the root package.

mod archives;
mod data;
mod downloads;
mod edits;
mod hash;
mod loading;
mod mismatches;
mod solver;
mod support;
