//! Write mods for modstep games in Rust.
