//! Running one system: choosing its rows, dividing them into work units and answering the mod's calls.

pub mod account;
pub mod call;
pub mod pool;
pub mod selection;
pub mod tile;
pub mod totals;
pub mod units;
pub mod write_history;
