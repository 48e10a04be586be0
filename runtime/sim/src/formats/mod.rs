//! The file formats of saves and replays.

pub mod frame;
pub mod replay;
pub mod save;
