//! Which mods, in which versions and which order.

mod candidates;
mod check;
mod dead_ends;
mod explain;
mod graph;
mod newer;
mod order;
mod pins;
mod select;
mod solve;

pub(crate) use check::{check_compatibility, check_disabled};
pub use newer::Newer;
pub(crate) use newer::outdated;
pub(crate) use order::load_order;
pub(crate) use pins::Pins;
pub(crate) use select::select;
