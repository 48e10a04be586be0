//! Asking a host about its game, and fetching its mods, without joining. Each call blocks.

use std::time::{Duration, Instant};

use crate::transfer::Download;
use crate::{Address, Connections, GameInfo, Input, LinkError, LinkId, Message, Output, Refusal};

/// A host that still sends heartbeats may take this many timeouts to answer, as it does when it packs a large mod.
const BUSY_TIMEOUTS: u32 = 12;
/// How often a wait checks whether it is cancelled.
const CANCEL_INTERVAL: Duration = Duration::from_millis(20);

pub struct LobbyClient<'a> {
    connections: Connections,
    link: LinkId,
    timeout: Duration,
    is_cancelled: &'a dyn Fn() -> bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LobbyError {
    Link(LinkError),
    Refused(Refusal),
    Cancelled,
}

impl<'a> LobbyClient<'a> {
    /// The handshake's time limit is that of `connections`. `timeout` limits each silence after it.
    pub fn open(
        mut connections: Connections,
        address: Address,
        timeout: Duration,
        is_cancelled: &'a dyn Fn() -> bool,
    ) -> Result<Self, LobbyError> {
        connections.handle_output(Output::Dial(address));
        while !is_cancelled() {
            match connections.poll_input() {
                Some(Input::Opened(link, _)) => return Ok(Self { connections, link, timeout, is_cancelled }),
                Some(Input::Unreachable(_, error)) => return Err(LobbyError::Link(error)),
                _ => connections.exchange(CANCEL_INTERVAL),
            }
        }
        Err(LobbyError::Cancelled)
    }

    pub fn request_info(&mut self) -> Result<GameInfo, LobbyError> {
        self.send(&Message::RequestInfo);
        match self.receive()? {
            Message::GameInfo(info) => Ok(info),
            _ => Err(LobbyError::Link(LinkError::NotModstep)),
        }
    }

    /// The file of the mod at this place in the load order, if it has no more than `bytes_max`.
    pub fn fetch(
        &mut self,
        position: u32,
        bytes_max: u64,
        mut on_progress: impl FnMut(u64, u64),
    ) -> Result<Vec<u8>, LobbyError> {
        self.send(&Message::Fetch(position));
        let mut download = Download::default();
        loop {
            let file = download.handle(self.receive()?).map_err(broken)?;
            if download.total_bytes > bytes_max {
                return Err(broken(format!("it is larger than {bytes_max} bytes")));
            }
            self.send(&download.receipt(file.is_some()));
            on_progress(download.received_bytes(file.is_some()), download.total_bytes);
            if let Some(file) = file {
                return Ok(file);
            }
        }
    }

    fn send(&mut self, message: &Message) {
        self.connections.handle_output(Output::Send(self.link, message.to_bytes().into()));
        self.connections.flush();
    }

    /// The next message that is neither a heartbeat nor a status. A refusal is an error.
    fn receive(&mut self) -> Result<Message, LobbyError> {
        let last_deadline = Instant::now() + self.timeout * BUSY_TIMEOUTS;
        let mut deadline = Instant::now() + self.timeout;
        while let Some(left) = deadline.checked_duration_since(Instant::now()) {
            if (self.is_cancelled)() {
                return Err(LobbyError::Cancelled);
            }
            match self.connections.poll_input() {
                Some(Input::Message(_, bytes)) => match Message::from_bytes(&bytes).map_err(broken)? {
                    Message::Heartbeat => {
                        self.send(&Message::Heartbeat);
                        deadline = last_deadline.min(Instant::now() + self.timeout);
                    }
                    Message::Status(_) => {}
                    Message::Refused(refusal) => return Err(LobbyError::Refused(refusal)),
                    message => return Ok(message),
                },
                Some(_) => return Err(broken("it closed the connection".into())),
                None => self.connections.exchange(left.min(CANCEL_INTERVAL)),
            }
        }
        Err(broken("it does not answer".into()))
    }
}

fn broken(cause: String) -> LobbyError {
    LobbyError::Link(LinkError::Broken(cause))
}
