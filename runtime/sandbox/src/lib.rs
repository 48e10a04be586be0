//! Internal to modstep: validates, instruments and runs WebAssembly mods.
//!
//! [`componentize`] makes a component of what a compiler built, [`validate`] judges one without
//! compiling it, and a [`Sandbox`] loads it as [`Code`](modstep_core::Code) whose imports go to a
//! [`Host`](modstep_core::Host). docs/security.md says what that promises.

#[cfg(target_endian = "big")]
compile_error!("modstep reads a guest's cells in place, so it needs a little-endian host");

mod cache;
mod componentize;
mod describe;
mod engine;
mod failure;
mod function;
mod imports;
mod instrument;
mod limiter;
mod limits;
mod loaded;
mod multiply;
mod names;
mod outline;
mod prices;
mod refusal;
mod sandbox;
#[cfg(test)]
mod tests;
mod validate;
mod world;

pub use componentize::{Componentized, componentize};
pub use engine::{Backend, STACK_BYTES};
pub use loaded::Loaded;
pub use multiply::{MULTIPLY_LINK_FLAGS, lower_multiplications};
pub use refusal::{LoadError, Refusal};
pub use sandbox::{Options, Sandbox};
pub use validate::{Facts, validate};
