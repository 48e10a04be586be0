//! What the host's work costs in fuel. These are metering rules, and docs/limits.md lists them.
//!
//! Each follows a count that the world alone decides, and is paid before the work is done. A unit of
//! fuel is meant to buy about a fifth of a nanosecond, as it does in plain arithmetic.

/// Starting a work unit, beside [`CELL`] for each of its rows.
pub(crate) const UNIT: u64 = 2_000;
/// Any import.
pub(crate) const CALL: u64 = 200;
/// A cell that crosses the boundary.
pub(crate) const CELL: u64 = 1;
/// A row that is visited in order.
pub(crate) const ROW: u64 = 10;
/// A value that is read or changed out of order, which may miss the cache.
pub(crate) const LOOKUP: u64 = 30;
/// A row in a grid square that an area touches.
pub(crate) const NEARBY: u64 = 60;
/// A search of an index.
pub(crate) const SEARCH: u64 = 500;
/// A new entity, beside [`LOOKUP`] for each column given and [`INDEXED`] for each index of its table.
pub(crate) const SPAWN: u64 = 300;
/// A new block of a grid.
pub(crate) const BLOCK: u64 = 5_000;
/// A change to a column that has an index.
pub(crate) const INDEXED: u64 = 1_000;
/// A byte of text.
pub(crate) const BYTE: u64 = 4;
/// A value with a `Vec` or a `String` that crosses the boundary, beside [`CELL`] for each of its cells.
pub(crate) const HEAP_VALUE: u64 = 30;
/// Running a function, a veto or a handler from within another run, beside what that does.
pub(crate) const NESTED_RUN: u64 = 300;
/// Running a command from a handler, beside its columns and [`NESTED_RUN`] for each veto and handler.
pub(crate) const NESTED_COMMAND: u64 = 2_000;
/// A change to a stat's base or to one of its modifiers.
pub(crate) const STAT_CHANGE: u64 = 3_000;
/// Each modifier that a stat has, when it is changed or listed.
pub(crate) const MODIFIER: u64 = 300;
