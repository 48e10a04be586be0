//! How a run's changes reach the world, either completely or not at all.
//!
//! A parallel system's changes are buffered in an `UnitOutput` and then committed. A serial system changes the
//! world in place, and an `UndoLog` can restore it.

pub mod area_change;
pub mod change;
pub mod commit;
pub mod grid_output;
mod heap_growth;
pub mod new_rows;
pub mod output;
pub(crate) mod send_order;
pub(crate) mod spare_pages;
pub(crate) mod stat_change;
pub mod sums;
pub mod undo_log;
pub mod unique;
