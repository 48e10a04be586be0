//! The interface that a game implements to carry sessions itself. `modstep::session` exports all of it.

#![warn(missing_docs)]

use std::{fmt, io};

/// Carries messages between peers for a session, in place of TCP: a platform's relay, or a WebSocket server of
/// your own, for example.
///
/// The messages to one peer must arrive whole and in order for as long as that peer is reachable. There are no
/// connections to open or accept: a message may go to any peer, and come from any peer. If the platform has
/// connections, open one on the first message to a peer, and accept those of the peers that may play.
///
/// The session does everything else. It encrypts the messages, proves keys and passwords, splits large transfers,
/// notices peers that have gone silent, and connects again after messages were lost.
///
/// No method may block. They may be called from any thread, but never at the same time.
pub trait Transport: Send {
    /// The length of the longest message that [`send`](Self::send) takes. It is asked once, and must be at
    /// least 64.
    fn message_bytes_max(&self) -> usize;

    /// Sends one message, or queues it to be sent without delay.
    ///
    /// # Errors
    ///
    /// Return [`io::ErrorKind::WouldBlock`] if the queue is full. The session keeps the bytes and tries again
    /// later. Any other error means that the peer cannot be reached now, and its text may be shown to the player.
    /// It is also fine to drop a message to such a peer without an error.
    fn send(&mut self, to: PeerId, message: &[u8]) -> io::Result<()>;

    /// The next thing that has arrived, or `None` if there is nothing yet.
    ///
    /// # Errors
    ///
    /// An error means that all peers are out of reach, for example because the relay is down. The session goes on
    /// calling the transport, and resumes if it recovers.
    fn receive(&mut self) -> io::Result<Option<Incoming>>;
}

/// What a [`Transport`] has received.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Incoming {
    /// A message, and the peer that sent it.
    Message(PeerId, Vec<u8>),
    /// This peer can no longer be reached. A transport need not report this, but then the session takes its
    /// timeout to find out.
    Disconnected(PeerId),
}

/// The address of a peer on a [`Transport`], such as its account's number on a platform, or a UUID.
///
/// An id must mean the same peer on every computer, because peers pass ids on to each other to find a new host.
/// If your ids are longer than 128 bits, use a hash of each, and keep a map back to the ids of the peers in your
/// lobby. An id proves nothing to the session: seats and bans belong to keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PeerId(pub u128);

impl fmt::Display for PeerId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
