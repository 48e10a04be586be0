//! Which mods, in which versions and which order.

mod check;
mod dead_ends;
mod explain;
mod graph;
mod order;
mod select;
mod solve;

pub(crate) use check::check_compatibility;
pub(crate) use order::load_order;
pub(crate) use select::{Pins, select};
