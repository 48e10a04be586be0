//! The connection between `modstep admin` and a server. It is the game's encrypted kind, with the admin's key as
//! its password, so neither side learns the key from the other and no browser can speak it.

mod request;

use std::collections::BTreeSet;
use std::net::SocketAddr;
use std::path::Path;
use std::time::Duration;

use crate::session::Key;
use crate::{Problem, Problems, printable};
use modstep_net::limits::PIECE_BYTES;
use modstep_net::{Credentials, Input, LinkError, LinkId, Output, SecretKey, Tcp};
use serde::{Deserialize, Serialize};
use serde_json::json;
use tracing::Level;

use self::request::Reply;
pub use self::request::{Request, Toggle, Upgrade};
use crate::cli::answer::Answer;
use crate::cli::logging;
use crate::cli::state::{ADMIN_ADDRESS, ADMIN_KEY, State, write_json};

/// A server that is loading a large world answers late.
const HANDSHAKE_TIME: Duration = Duration::from_secs(30);

/// Where a running server takes its admin's calls.
#[derive(Serialize, Deserialize)]
pub struct Address {
    pub address: SocketAddr,
}

/// An admin who waits for an answer.
#[derive(Clone, Copy)]
pub struct Caller(LinkId);

/// The server's end. It works only when it is polled.
pub struct Desk {
    tcp: Tcp,
    address: SocketAddr,
    /// The links that have proved the key, and have yet to ask.
    admitted: BTreeSet<LinkId>,
}

impl Desk {
    /// Makes the admin's key if there is none.
    pub fn open(state: &State, listen: SocketAddr) -> Result<Self, Problems> {
        Key::read_or_create(state.path(ADMIN_KEY))?;
        let tcp = Tcp::new(credentials(&state.path(ADMIN_KEY))?, Some(listen), HANDSHAKE_TIME).map_err(
            |error| {
                Problem::new(format!("cannot listen for the admin on {listen}: {error}"))
                    .with_fix("name a free port at an address of this computer, or 0 for any")
            },
        )?;
        Ok(Self { address: tcp.address().unwrap_or(listen), tcp, admitted: BTreeSet::new() })
    }

    /// Notes the address in the state folder, which tells `modstep admin` that the server is ready.
    pub fn announce(&self, state: &State) -> Result<(), Problem> {
        logging::tell(Level::INFO, "start", None, &format!("The admin's address is {}", self.address));
        write_json(
            &state.path(ADMIN_ADDRESS),
            &Address { address: crate::cli::options::reachable(self.address) },
        )
    }

    /// The next request, if one has come. It never waits.
    pub fn poll(&mut self) -> Option<(Caller, Request)> {
        self.take_inputs().or_else(|| {
            self.tcp.exchange(Duration::ZERO);
            self.take_inputs()
        })
    }

    fn take_inputs(&mut self) -> Option<(Caller, Request)> {
        loop {
            match self.tcp.poll_input()? {
                Input::Opened(link, remote) if remote.is_trusted => _ = self.admitted.insert(link),
                Input::Opened(link, _) => self.tcp.handle_output(Output::Close(link)),
                Input::Rejected(caller, error) => {
                    logging::tell(
                        Level::WARN,
                        "admin",
                        None,
                        &format!("{caller} is not let in as the admin: {error}"),
                    );
                }
                Input::Closed(link) => _ = self.admitted.remove(&link),
                Input::Message(link, bytes) if self.admitted.remove(&link) => {
                    match serde_json::from_slice(&bytes) {
                        Ok(request) => return Some((Caller(link), request)),
                        Err(error) => self.answer(Caller(link), Err(misunderstood(&error).into())),
                    }
                }
                _ => {}
            }
        }
    }

    /// The answer goes in pieces, since it may be longer than a message. An empty one ends it.
    pub fn answer(&mut self, Caller(link): Caller, answer: Result<Answer, Problems>) {
        let answer = answer.unwrap_or_else(|problems| Answer::new("", json!({})).failing(problems));
        let bytes = serde_json::to_vec(&Reply::from(answer)).unwrap_or_default();
        for piece in bytes.chunks(PIECE_BYTES).chain([&[][..]]) {
            self.tcp.handle_output(Output::Send(link, piece.into()));
        }
        self.tcp.handle_output(Output::Close(link));
        self.tcp.flush();
    }
}

/// Asks a server, and waits for as long as it takes to answer.
pub fn call(address: SocketAddr, key_file: &Path, request: &Request) -> Result<Answer, Problems> {
    let bytes = serde_json::to_vec(request)
        .map_err(|error| Problem::new(format!("cannot send this: {error}")).with_fix("rename the file"))?;
    let mut tcp = Tcp::new(credentials(key_file)?, None, HANDSHAKE_TIME)
        .map_err(|error| Problem::new(format!("cannot use the network: {error}")))?;
    tcp.handle_output(Output::Dial(address));
    let mut reply = Vec::new();
    loop {
        match tcp.poll_input() {
            Some(Input::Opened(link, _)) => tcp.handle_output(Output::Send(link, bytes.clone().into())),
            Some(Input::Message(_, piece)) if piece.is_empty() => {
                return Ok(serde_json::from_slice::<Reply>(&reply)
                    .map_err(|error| misunderstood(&error))?
                    .into());
            }
            Some(Input::Message(_, piece)) => reply.extend(piece),
            Some(Input::Unreachable(_, LinkError::WrongPassword)) => {
                let problem = Problem::new(format!("this is not the admin's key of the server at {address}"));
                return Err(problem
                    .in_file(key_file)
                    .with_fix("use the admin.key that it started with")
                    .into());
            }
            Some(Input::Unreachable(_, error)) => {
                let problem =
                    Problem::new(format!("cannot talk to {address}: {}", printable(&error.to_string())));
                return Err(problem
                    .with_fix("check that the server runs, and that this is its admin's address")
                    .into());
            }
            Some(_) => {
                let problem = Problem::new("the server hung up before it answered");
                return Err(problem.with_fix("see its log, and `modstep admin status`").into());
            }
            None => tcp.exchange(Duration::from_millis(500)),
        }
    }
}

fn misunderstood(error: &serde_json::Error) -> Problem {
    Problem::new(format!("the admin's command and the server do not understand each other: {error}"))
        .with_fix("use the server's release of modstep")
}

fn credentials(key_file: &Path) -> Result<Credentials, Problems> {
    let password = modstep_mods::read_text(key_file)?.text().trim().to_owned();
    #[cfg(unix)]
    if key_file.metadata().is_ok_and(|file| std::os::unix::fs::MetadataExt::mode(&file) & 0o077 != 0) {
        return Err(Problem::new("other users can read or change the admin's key")
            .in_file(key_file)
            .with_fix("run `chmod 600` on it; or delete the server's, and it makes a new one when it starts")
            .into());
    }
    Ok(Credentials { key: SecretKey::generate().map_err(Problem::new)?, password: Some(password) })
}
