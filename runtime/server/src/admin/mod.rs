//! The connection between an admin and a server.
//!
//! It is encrypted like the game's connections, with the admin's key as its password. So neither side learns the
//! key from the other, and a browser cannot be tricked into sending a request.

mod client;
mod credentials;
mod listener;
mod reply;
mod request;
mod stopped;

pub use client::Admin;
pub(crate) use listener::{AdminListener, Caller};
pub use reply::Reply;
pub use request::{Request, Upgrade, check_mod_name, command_for_mod};
