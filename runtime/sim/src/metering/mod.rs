//! Fuel prices and quotas: what work costs, and how much of it a mod may cause.

pub mod price;
pub mod usage;
