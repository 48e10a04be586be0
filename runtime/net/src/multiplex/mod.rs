//! Byte streams over a game's [`Transport`](crate::Transport), which only has messages between peer ids.
//!
//! Two peers may have several streams at once, for example when both dial during an election. A peer may also
//! restart under the same id while old messages are still on their way. So each message has a header that names
//! its stream.

mod carrier;
mod packet;
mod streams;

pub use carrier::{Multiplexer, TransportCarrier};
