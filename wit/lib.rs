//! Internal to modstep: the contract between a mod and its host.

#![no_std]

/// The text of `modstep.wit`.
pub const WIT: &str = include_str!("modstep.wit");
