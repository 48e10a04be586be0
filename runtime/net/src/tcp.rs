//! Streams over TCP, without blocking and without threads.

use std::io::{self, ErrorKind};
use std::net::{Shutdown, SocketAddr};
use std::time::Duration;

use mio::net::{TcpListener, TcpStream};
use mio::{Events, Interest, Poll, Token};

use crate::carrier::{Carrier, Readiness, Stream};
use crate::{Address, LinkId};

/// The token of a stream is its link's id, and those begin at 1.
const LISTENER: Token = Token(0);

pub struct TcpCarrier {
    poll: Poll,
    events: Events,
    listener: Option<TcpListener>,
}

impl TcpCarrier {
    pub fn new(listen: Option<SocketAddr>) -> io::Result<Self> {
        let poll = Poll::new()?;
        let mut listener = listen.map(TcpListener::bind).transpose()?;
        if let Some(listener) = &mut listener {
            poll.registry().register(listener, LISTENER, Interest::READABLE)?;
        }
        Ok(Self { poll, events: Events::with_capacity(1024), listener })
    }

    fn register(&self, id: LinkId, mut stream: TcpStream) -> io::Result<Box<dyn Stream>> {
        self.poll.registry().register(
            &mut stream,
            Token(id as usize),
            Interest::READABLE | Interest::WRITABLE,
        )?;
        Ok(Box::new(stream))
    }
}

impl Carrier for TcpCarrier {
    fn dial(&mut self, id: LinkId, address: Address) -> io::Result<Box<dyn Stream>> {
        match address {
            Address::Socket(address) => self.register(id, TcpStream::connect(address)?),
            Address::Peer(_) => Err(io::Error::other("it cannot be reached over TCP")),
        }
    }

    fn accept(&mut self, id: LinkId) -> io::Result<(Box<dyn Stream>, Address)> {
        let (stream, source) = self.listener.as_ref().ok_or(ErrorKind::WouldBlock)?.accept()?;
        let source = SocketAddr::new(source.ip().to_canonical(), source.port());
        Ok((self.register(id, stream)?, source.into()))
    }

    fn wait(&mut self, wait: Duration, ready: &mut Readiness) {
        // An interrupted wait only ends early, so the error can be ignored.
        _ = self.poll.poll(&mut self.events, Some(wait));
        for event in &self.events {
            if event.token() == LISTENER {
                ready.can_accept = true;
                continue;
            }
            let id = event.token().0 as LinkId;
            // On Windows, a read that would block makes mio report again that the stream is writable. Reading after
            // that report would never let the thread sleep.
            if event.is_readable() || event.is_read_closed() || event.is_error() {
                ready.readable.insert(id);
            }
            if event.is_writable() {
                ready.unflushed.insert(id);
            }
        }
    }

    fn port(&self) -> Option<u16> {
        self.socket_address().map(|address| address.port())
    }

    fn socket_address(&self) -> Option<SocketAddr> {
        self.listener.as_ref()?.local_addr().ok()
    }

    fn stop_listening(&mut self) {
        self.listener = None;
    }
}

impl Stream for TcpStream {
    fn is_connected(&mut self) -> io::Result<bool> {
        if let Some(error) = self.take_error()? {
            return Err(error);
        }
        if self.peer_addr().is_err() {
            return Ok(false);
        }
        // Some systems accept this option only once the socket is connected.
        _ = self.set_nodelay(true);
        Ok(true)
    }

    fn finish(&mut self) {
        _ = self.shutdown(Shutdown::Write);
    }
}
