//! The imports of `wit/modstep.wit` as functions, with the same signatures in a sandbox and natively.

#[cfg(target_arch = "wasm32")]
mod allocator;
/// The output of wit-bindgen, checked in to spare every modder its build time. A test watches for drift.
#[cfg(target_arch = "wasm32")]
#[rustfmt::skip]
#[allow(unsafe_code, missing_docs, clippy::all, clippy::undocumented_unsafe_blocks)]
pub mod bindings;
#[cfg(target_arch = "wasm32")]
mod in_place;
#[cfg(not(target_arch = "wasm32"))]
mod native;
#[cfg(not(target_arch = "wasm32"))]
mod test_grid;
#[cfg(not(target_arch = "wasm32"))]
pub mod test_world;
#[cfg(target_arch = "wasm32")]
mod wasm;

#[cfg(not(target_arch = "wasm32"))]
pub use native::*;
#[cfg(target_arch = "wasm32")]
pub use wasm::*;
