//! The traits of values and tables without `Copy`, for generic code that also takes `Vec`s and `String`s.
//!
//! Each is implemented wherever the trait of the same name at the crate's root is, and also for the types that are
//! not `Copy`. Only generic code needs to name them:
//!
//! ```
//! use modstep_sdk::any;
//! use modstep_sdk::prelude::*;
//!
//! fn copy_cell<T: any::Table, V: any::Value>(from: Ref<T>, to: Ref<T>, column: Column<T, V>, cx: &mut Cx) {
//!     if let Some(value) = cx.get(from, column) {
//!         cx.set(to, column, value);
//!     }
//! }
//! ```

pub use crate::table::any::{Command, Entity, Event, Notice, Prototype, SeatTable, Singleton, Table};
pub use crate::values::any::Value;
