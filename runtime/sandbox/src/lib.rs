//! Internal to modstep: validates, instruments and runs WebAssembly mods.
//!
//! [`componentize`] makes a component of what a compiler built, [`validate`] checks one without
//! compiling it, and a [`Sandbox`] loads it as [`Code`](modstep_core::Code) whose imports go to a
//! [`Host`](modstep_core::Host). docs/security.md says what that promises.
//!
//! Loading flattens the component into one core module that counts its own fuel (`flatten`). That runs in a slot
//! (`slot`, `pool`), and calls the host through `imports`.

#[cfg(target_endian = "big")]
compile_error!("modstep reads a guest's cells in place, so it needs a little-endian host");

mod abi;
mod cache;
mod canonical;
mod componentize;
mod describe;
mod engine;
mod failure;
mod flatten;
mod function;
mod imports;
mod instruction;
mod interrupt;
mod limiter;
mod limits;
mod loaded;
mod mailbox;
mod memory;
mod mirror;
mod multiply;
mod names;
mod outline;
mod pins;
mod pool;
mod prices;
#[cfg(feature = "reference")]
pub mod reference;
mod refusal;
mod sandbox;
mod slot;
#[cfg(test)]
mod tests;
mod used_items;
mod validate;
mod world;

pub use componentize::{Componentized, componentize};
pub use engine::{Backend, STACK_BYTES, nested_stack_bytes};
pub use loaded::Loaded;
pub use multiply::{MULTIPLY_LINK_FLAGS, lower_multiplications};
pub use refusal::{LoadError, Refusal};
pub use sandbox::{Options, Sandbox};
pub use used_items::used_items;
pub use validate::{Facts, validate};
