//! The C API of modstep. It uses the public Rust API alone, and `include/modstep.h` is generated from it.
//!
//! # Safety
//!
//! Every exported function has the same contract, which the head of the header states: each pointer is null or valid
//! for its type, and the rules of ownership and threads are kept. Pointers are followed only by the helpers in
//! `boundary` and `handle`, so the functions do not repeat that contract for each argument.

#![allow(unsafe_code, unsafe_op_in_unsafe_fn, clippy::missing_safety_doc)]
// The types have the names that they have in C.
#![allow(non_camel_case_types)]

// The header lists the functions in the order of these modules.
pub mod status;

pub mod memory;

pub mod loader;

pub mod pack;

pub mod game;

pub mod world;

pub mod column;

pub mod draw;

pub mod viewer;

pub mod snapshot;

pub mod session;

pub mod lobby;

pub mod transport;

pub mod base_game;

pub mod run;

pub mod run_1_1;

pub mod service;

pub mod command_line;

mod answers;
mod boundary;
mod event;
mod handle;
mod inspector;
mod json;
mod session_options;

/// The header promises that every handle may move between threads, and that shared calls may overlap.
const _: () = {
    use handle::Handle;

    const fn moves<H: Handle<Value: Send>>() {}
    const fn is_shared<H: Handle<Value: Send + Sync>>() {}

    is_shared::<loader::modstep_loader>();
    is_shared::<pack::modstep_pack>();
    is_shared::<pack::modstep_locale>();
    // The shared functions of a game use only its world.
    moves::<game::modstep_game>();
    is_shared::<world::modstep_world>();
    is_shared::<draw::modstep_draw_list>();
    is_shared::<snapshot::modstep_snapshot>();
    is_shared::<lobby::modstep_lobby>();
    is_shared::<transport::modstep_endpoint>();
    moves::<column::modstep_column>();
    moves::<viewer::modstep_viewer>();
    moves::<session::modstep_session>();
};
