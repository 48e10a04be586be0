//! Which mods, in which versions and which order.

mod check;
mod order;

pub(crate) use check::check_together;
pub(crate) use order::{Group, load_order};
