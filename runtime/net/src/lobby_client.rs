//! Asking a host about its game, and fetching its mods, without joining. Each call blocks.

use std::net::SocketAddr;
use std::time::{Duration, Instant};

use crate::transfer::Download;
use crate::{Credentials, GameInfo, Input, LinkError, LinkId, Message, Output, Tcp};

/// A host that still beats may take this many timeouts to answer, as it does when it packs a large mod.
const BUSY_TIMEOUTS: u32 = 12;

pub struct LobbyClient {
    tcp: Tcp,
    link: LinkId,
    timeout: Duration,
}

impl LobbyClient {
    pub fn open(address: SocketAddr, credentials: Credentials, timeout: Duration) -> Result<Self, LinkError> {
        let mut tcp = Tcp::new(credentials, None, timeout)?;
        tcp.handle_output(Output::Dial(address));
        loop {
            match tcp.poll_input() {
                Some(Input::Opened(link, _)) => return Ok(Self { tcp, link, timeout }),
                Some(Input::Unreachable(_, error)) => return Err(error),
                _ => tcp.exchange(timeout / 10),
            }
        }
    }

    pub fn request_info(&mut self) -> Result<GameInfo, LinkError> {
        self.send(&Message::RequestInfo);
        match self.receive()? {
            Message::GameInfo(game_info) => Ok(game_info),
            _ => Err(LinkError::NotModstep),
        }
    }

    /// The file of the mod at this place in the load order, if it has no more than `bytes_max`.
    pub fn fetch(
        &mut self,
        position: u32,
        bytes_max: u64,
        mut on_progress: impl FnMut(u64, u64),
    ) -> Result<Vec<u8>, LinkError> {
        self.send(&Message::Fetch(position));
        let mut download = Download::default();
        loop {
            let file = download.handle(self.receive()?).map_err(LinkError::Broken)?;
            if download.total_bytes > bytes_max {
                return Err(LinkError::Broken(format!("it is larger than {bytes_max} bytes")));
            }
            self.send(&download.receipt(file.is_some()));
            on_progress(file.as_ref().unwrap_or(&download.bytes).len() as u64, download.total_bytes);
            if let Some(file) = file {
                return Ok(file);
            }
        }
    }

    pub fn send(&mut self, message: &Message) {
        self.tcp.handle_output(Output::Send(self.link, message.to_bytes().into()));
        self.tcp.flush();
    }

    /// The next message that is neither a beat nor a status. A refusal is an error.
    pub fn receive(&mut self) -> Result<Message, LinkError> {
        let (mut deadline, last_deadline) =
            (Instant::now() + self.timeout, Instant::now() + self.timeout * BUSY_TIMEOUTS);
        while let Some(left) = deadline.checked_duration_since(Instant::now()) {
            match self.tcp.poll_input() {
                Some(Input::Message(_, bytes)) => {
                    match Message::from_bytes(&bytes).map_err(LinkError::Broken)? {
                        Message::Heartbeat => {
                            self.send(&Message::Heartbeat);
                            deadline = last_deadline.min(Instant::now() + self.timeout);
                        }
                        Message::Status(_) => {}
                        Message::Refused(refusal) => return Err(LinkError::Broken(refusal.to_string())),
                        message => return Ok(message),
                    }
                }
                Some(_) => return Err(LinkError::Broken("it closed the connection".into())),
                None => self.tcp.exchange(left),
            }
        }
        Err(LinkError::Broken("it does not answer".into()))
    }
}
