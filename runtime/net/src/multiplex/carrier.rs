//! Shares one transport between a session and any number of lobby requests, on any threads.

use std::io::{self, ErrorKind, Read, Write};
use std::net::SocketAddr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::streams::{StreamKey, Streams, UserId};
use crate::address::TRANSPORT_PORT;
use crate::carrier::{Carrier, Readiness, Stream};
use crate::limits::TRANSPORT_MESSAGE_BYTES_MIN;
use crate::transport::Transport;
use crate::{Address, LinkId};

/// A transport cannot be waited on, so it is polled this often during a wait.
const POLL_INTERVAL: Duration = Duration::from_millis(1);

/// A transport and its streams. Clones share them. The lock is never held during a wait.
#[derive(Clone)]
pub struct Multiplexer(Arc<Mutex<Streams>>);

/// One user's access to a [`Multiplexer`].
pub struct TransportCarrier {
    multiplexer: Multiplexer,
    user: UserId,
}

struct TransportStream {
    multiplexer: Multiplexer,
    key: StreamKey,
}

impl Multiplexer {
    /// It fails with `InvalidInput` if the transport's messages are too short.
    pub fn new(transport: Box<dyn Transport>) -> io::Result<Self> {
        let bytes_max = transport.message_bytes_max();
        if bytes_max < TRANSPORT_MESSAGE_BYTES_MIN {
            let cause = format!(
                "its messages hold {bytes_max} bytes, and must hold at least {TRANSPORT_MESSAGE_BYTES_MIN}"
            );
            return Err(io::Error::new(ErrorKind::InvalidInput, cause));
        }
        let first_number = getrandom::u32()
            .map_err(|error| io::Error::other(format!("the system gives no random numbers: {error}")))?;
        Ok(Self(Arc::new(Mutex::new(Streams::new(transport, bytes_max, first_number)))))
    }

    fn lock(&self) -> MutexGuard<'_, Streams> {
        // After a panic in the game's transport, streams must still be dropped without a second panic.
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl TransportCarrier {
    /// It fails with `AddrInUse` if it should listen and another user already does.
    pub fn new(multiplexer: &Multiplexer, listens: bool) -> io::Result<Self> {
        let mut streams = multiplexer.lock();
        let user = streams.add_user();
        if listens && !streams.listen(user) {
            return Err(io::Error::new(ErrorKind::AddrInUse, "another session is using it"));
        }
        Ok(Self { multiplexer: multiplexer.clone(), user })
    }

    fn stream(&self, key: StreamKey) -> Box<dyn Stream> {
        Box::new(TransportStream { multiplexer: self.multiplexer.clone(), key })
    }
}

impl Carrier for TransportCarrier {
    fn dial(&mut self, id: LinkId, address: Address) -> io::Result<Box<dyn Stream>> {
        let Address::Peer(peer) = address else {
            return Err(io::Error::other("it cannot be reached over this transport"));
        };
        let key = self.multiplexer.lock().dial(self.user, id, peer);
        Ok(self.stream(key))
    }

    fn accept(&mut self, id: LinkId) -> io::Result<(Box<dyn Stream>, Address)> {
        let key = self.multiplexer.lock().accept(self.user, id).ok_or(ErrorKind::WouldBlock)?;
        Ok((self.stream(key), Address::Peer(key.peer)))
    }

    fn wait(&mut self, mut wait: Duration, ready: &mut Readiness) {
        let started = Instant::now();
        if self.multiplexer.lock().retry_blocked(self.user, ready) {
            wait = wait.min(POLL_INTERVAL);
        }
        loop {
            let has_news = {
                let mut streams = self.multiplexer.lock();
                streams.receive();
                streams.note_readable(self.user, ready)
            };
            let left = wait.saturating_sub(started.elapsed());
            if has_news || left.is_zero() {
                return;
            }
            std::thread::sleep(left.min(POLL_INTERVAL));
        }
    }

    fn port(&self) -> Option<u16> {
        self.multiplexer.lock().is_listener(self.user).then_some(TRANSPORT_PORT)
    }

    fn socket_address(&self) -> Option<SocketAddr> {
        None
    }

    fn stop_listening(&mut self) {
        self.multiplexer.lock().stop_listening(self.user);
    }
}

impl Drop for TransportCarrier {
    fn drop(&mut self) {
        self.stop_listening();
    }
}

impl Read for TransportStream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.multiplexer.lock().read(self.key, buffer)
    }
}

impl Write for TransportStream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.multiplexer.lock().write(self.key, bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Stream for TransportStream {
    fn is_connected(&mut self) -> io::Result<bool> {
        Ok(true)
    }

    fn finish(&mut self) {
        self.multiplexer.lock().finish(self.key);
    }
}

impl Drop for TransportStream {
    fn drop(&mut self) {
        self.multiplexer.lock().remove(self.key);
    }
}
