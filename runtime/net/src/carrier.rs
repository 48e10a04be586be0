//! The byte streams that connections run over. TCP provides them, and so does a game's transport.

use std::collections::BTreeSet;
use std::io::{self, Read, Write};
use std::net::SocketAddr;
use std::time::Duration;

use crate::{Address, LinkId};

/// Opens and accepts streams, and says which of them are ready. Only [`Carrier::wait`] blocks.
pub trait Carrier: Send + Sync {
    /// Begins to open a stream. [`Carrier::wait`] reports it as readable or writable, under `id`, once it is connected.
    fn dial(&mut self, id: LinkId, address: Address) -> io::Result<Box<dyn Stream>>;

    /// The next incoming stream and its source, or `WouldBlock` if there is none.
    fn accept(&mut self, id: LinkId) -> io::Result<(Box<dyn Stream>, Address)>;

    /// Waits up to `wait` for anything to become ready, and adds it to `ready`.
    fn wait(&mut self, wait: Duration, ready: &mut Readiness);

    /// The port to announce to other peers, while it listens.
    fn port(&self) -> Option<u16>;

    /// The socket on which it listens, if it has one.
    fn socket_address(&self) -> Option<SocketAddr>;

    fn stop_listening(&mut self);
}

/// A reliable stream of bytes, which returns `WouldBlock` instead of blocking. Dropping it closes it.
pub trait Stream: Read + Write + Send + Sync {
    /// Whether it has finished connecting. An error means that it never will.
    fn is_connected(&mut self) -> io::Result<bool>;

    /// Tells the other side that nothing more will be written.
    fn finish(&mut self);
}

/// The work that is known to be possible. A carrier may report readiness only once, so each entry stays until an
/// attempt returns `WouldBlock`.
#[derive(Default)]
pub struct Readiness {
    pub can_accept: bool,
    pub readable: BTreeSet<LinkId>,
    /// The streams to write to in the next flush.
    pub unflushed: BTreeSet<LinkId>,
}
