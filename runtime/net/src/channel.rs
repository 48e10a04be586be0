//! One encrypted connection, as bytes in and bytes out.
//!
//! Each side sends a preamble, and its half of a SPAKE2 exchange if it has a password. A Noise handshake
//! follows, in which each side proves its key. The result of the exchange is the handshake's pre-shared key.
//! An attacker without the password, including a fake server, therefore gets one guess for each connection,
//! and learns nothing that helps to guess offline.

use std::fmt;

use snow::{HandshakeState, TransportState};
use spake2::{Ed25519Group, Identity, Password, Spake2};

use crate::limits::{MESSAGE_BYTES_MAX, UNTRUSTED_BYTES_MAX};
use crate::{PublicKey, SecretKey};

/// Raised whenever a message changes.
pub const PROTOCOL_VERSION: u32 = 2;

/// The magic and the version after it are the same in every release.
const MAGIC: &[u8; 8] = b"modstep\n";
const PREAMBLE_BYTES: usize = MAGIC.len() + 4;
const NOISE: &str = "Noise_XXpsk3_25519_ChaChaPoly_SHA256";
const FRAME_BYTES_MAX: usize = u16::MAX as usize;
const HANDSHAKE_FRAME_BYTES_MAX: usize = 128;
const TAG_BYTES: usize = 16;

#[derive(Clone)]
pub struct Credentials {
    pub key: SecretKey,
    pub password: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LinkError {
    NotModstep,
    /// The other side uses this version of the protocol.
    Version(u32),
    WrongPassword,
    /// We have a password and the other side has none, so it is not the game that we meant to join.
    NoPassword,
    Broken(String),
}

pub struct Channel {
    state: State,
    is_dialer: bool,
    key: SecretKey,
    /// The bytes that we sent before the handshake. The handshake proves that they arrived unchanged.
    greeting: Vec<u8>,
    remote: Option<(PublicKey, bool)>,
    is_trusted: bool,
    /// Received bytes that do not yet form a whole frame.
    received: Vec<u8>,
    /// Decrypted bytes that do not yet form a whole message.
    plain_in: Vec<u8>,
    /// Messages that are not yet encrypted.
    plain_out: Vec<u8>,
    /// Bytes that are ready to be written.
    unsent: Vec<u8>,
}

enum State {
    Greeting(Option<Box<Spake2<Ed25519Group>>>),
    Handshake(Box<HandshakeState>),
    Open(Box<TransportState>),
    Failed,
}

impl Channel {
    pub fn new(credentials: &Credentials, is_dialer: bool) -> Self {
        let start = if is_dialer { Spake2::start_a } else { Spake2::start_b };
        let dialer = Identity::new(b"modstep dialer");
        let listener = Identity::new(b"modstep listener");
        let exchange =
            credentials.password.as_ref().map(|word| start(&Password::new(word), &dialer, &listener));
        let mut greeting = [&MAGIC[..], &PROTOCOL_VERSION.to_le_bytes()].concat();
        put_frame(&mut greeting, exchange.as_ref().map_or(&[], |(_, half)| half));
        Self {
            state: State::Greeting(exchange.map(|(exchange, _)| Box::new(exchange))),
            is_dialer,
            key: credentials.key.clone(),
            unsent: greeting.clone(),
            greeting,
            remote: None,
            is_trusted: false,
            received: Vec::new(),
            plain_in: Vec::new(),
            plain_out: Vec::new(),
        }
    }

    /// The other side's key and whether it knows our password, once it has proved both.
    pub fn remote(&self) -> Option<(PublicKey, bool)> {
        self.remote
    }

    /// The channel must be open.
    pub fn send(&mut self, message: &[u8]) {
        self.plain_out.extend((message.len() as u32).to_le_bytes());
        self.plain_out.extend(message);
    }

    pub fn unsent_bytes(&self) -> usize {
        self.plain_out.len() + self.unsent.len()
    }

    /// The bytes that are ready to be written. The caller removes those that it has written.
    pub fn poll_bytes(&mut self) -> &mut Vec<u8> {
        if let State::Open(noise) = &mut self.state {
            for plain in self.plain_out.chunks(FRAME_BYTES_MAX - TAG_BYTES) {
                encrypt(noise, plain, &mut self.unsent);
            }
        }
        self.plain_out.clear();
        &mut self.unsent
    }

    /// Adds the whole messages that have arrived to `messages`, even if an error follows them.
    pub fn handle_bytes(&mut self, bytes: &[u8], messages: &mut Vec<Vec<u8>>) -> Result<(), LinkError> {
        let mut received = std::mem::take(&mut self.received);
        received.extend(bytes);
        let mut rest = &received[..];
        let result = self.read_frames(&mut rest, messages);
        match result {
            Ok(()) => self.received = rest.into(),
            Err(_) => self.state = State::Failed,
        }
        result
    }

    fn read_frames(&mut self, rest: &mut &[u8], messages: &mut Vec<Vec<u8>>) -> Result<(), LinkError> {
        if matches!(self.state, State::Greeting(_)) {
            check_preamble(rest)?;
            let Some(mut after) = rest.get(PREAMBLE_BYTES..) else { return Ok(()) };
            let Some(half) = take_frame(&mut after, HANDSHAKE_FRAME_BYTES_MAX)? else { return Ok(()) };
            self.begin_handshake(&rest[..rest.len() - after.len()], half)?;
            *rest = after;
        }
        loop {
            let bytes_max = if self.remote.is_some() { FRAME_BYTES_MAX } else { HANDSHAKE_FRAME_BYTES_MAX };
            let Some(frame) = take_frame(rest, bytes_max)? else { return Ok(()) };
            match &mut self.state {
                State::Handshake(noise) => {
                    let outcome = noise.read_message(frame, &mut [0; HANDSHAKE_FRAME_BYTES_MAX]);
                    if outcome.is_err() && !self.is_dialer {
                        // An empty frame in place of the confirmation tells the dialer that its password is wrong.
                        put_frame(&mut self.unsent, &[]);
                        return Err(LinkError::WrongPassword);
                    }
                    outcome?;
                    self.continue_handshake()?;
                }
                State::Open(_) if frame.is_empty() && self.remote.is_none() => {
                    return Err(LinkError::WrongPassword);
                }
                State::Open(noise) => {
                    let start = self.plain_in.len();
                    self.plain_in.resize(start + frame.len(), 0);
                    let length = noise.read_message(frame, &mut self.plain_in[start..])?;
                    self.plain_in.truncate(start + length);
                    self.remote = self.remote.or(remote_key(noise).map(|key| (key, self.is_trusted)));
                    self.split_messages(messages)?;
                }
                State::Greeting(_) | State::Failed => return Err(LinkError::Broken("it has failed".into())),
            }
        }
    }

    fn begin_handshake(&mut self, their_greeting: &[u8], their_half: &[u8]) -> Result<(), LinkError> {
        let State::Greeting(exchange) = std::mem::replace(&mut self.state, State::Failed) else {
            return Ok(());
        };
        self.is_trusted = exchange.is_none() || !their_half.is_empty();
        if self.is_dialer && !self.is_trusted {
            return Err(LinkError::NoPassword);
        }
        let mut shared = [0; 32];
        if let Some(exchange) = exchange.filter(|_| !their_half.is_empty()) {
            let secret = exchange.finish(their_half).ok().and_then(|secret| secret.try_into().ok());
            shared = secret.ok_or(LinkError::NotModstep)?;
        }
        let prologue = if self.is_dialer {
            [&self.greeting[..], their_greeting].concat()
        } else {
            [their_greeting, &self.greeting[..]].concat()
        };
        let builder = snow::Builder::new(NOISE.parse()?);
        let builder = builder.local_private_key(&self.key.0)?.prologue(&prologue)?.psk(3, &shared)?;
        let noise = if self.is_dialer { builder.build_initiator()? } else { builder.build_responder()? };
        self.state = State::Handshake(Box::new(noise));
        self.continue_handshake()
    }

    fn continue_handshake(&mut self) -> Result<(), LinkError> {
        let State::Handshake(mut noise) = std::mem::replace(&mut self.state, State::Failed) else {
            return Ok(());
        };
        if !noise.is_handshake_finished() && noise.is_my_turn() {
            let mut frame = [0; HANDSHAKE_FRAME_BYTES_MAX];
            let length = noise.write_message(&[], &mut frame)?;
            put_frame(&mut self.unsent, &frame[..length]);
        }
        if !noise.is_handshake_finished() {
            self.state = State::Handshake(noise);
            return Ok(());
        }
        let mut noise = noise.into_transport_mode()?;
        if !self.is_dialer {
            // The dialer sends the last message of the handshake, so it needs this confirmation to learn
            // that we know the password.
            encrypt(&mut noise, &[], &mut self.unsent);
            self.remote = remote_key(&noise).map(|key| (key, self.is_trusted));
        }
        self.state = State::Open(Box::new(noise));
        Ok(())
    }

    fn split_messages(&mut self, messages: &mut Vec<Vec<u8>>) -> Result<(), LinkError> {
        let length_max = if self.is_trusted { MESSAGE_BYTES_MAX } else { UNTRUSTED_BYTES_MAX };
        let mut rest = &self.plain_in[..];
        while let Some((length, after)) = rest.split_first_chunk() {
            let length = u32::from_le_bytes(*length) as usize;
            if length > length_max {
                return Err(LinkError::Broken(format!("it sent a message of {length} bytes")));
            }
            let Some((message, after)) = after.split_at_checked(length) else { break };
            messages.push(message.into());
            rest = after;
        }
        self.plain_in.drain(..self.plain_in.len() - rest.len());
        Ok(())
    }
}

fn check_preamble(bytes: &[u8]) -> Result<(), LinkError> {
    if !MAGIC.starts_with(&bytes[..bytes.len().min(MAGIC.len())]) {
        return Err(LinkError::NotModstep);
    }
    match bytes.get(MAGIC.len()..).and_then(<[u8]>::first_chunk).copied().map(u32::from_le_bytes) {
        Some(version) if version != PROTOCOL_VERSION => Err(LinkError::Version(version)),
        _ => Ok(()),
    }
}

fn remote_key(noise: &TransportState) -> Option<PublicKey> {
    noise.get_remote_static()?.try_into().ok().map(PublicKey)
}

fn put_frame(wire: &mut Vec<u8>, frame: &[u8]) {
    wire.extend((frame.len() as u16).to_le_bytes());
    wire.extend(frame);
}

fn take_frame<'a>(rest: &mut &'a [u8], bytes_max: usize) -> Result<Option<&'a [u8]>, LinkError> {
    let Some((length, after)) = rest.split_first_chunk() else { return Ok(None) };
    let length = usize::from(u16::from_le_bytes(*length));
    if length > bytes_max {
        return Err(LinkError::NotModstep);
    }
    let Some((frame, after)) = after.split_at_checked(length) else { return Ok(None) };
    *rest = after;
    Ok(Some(frame))
}

fn encrypt(noise: &mut TransportState, plain: &[u8], wire: &mut Vec<u8>) {
    wire.extend(((plain.len() + TAG_BYTES) as u16).to_le_bytes());
    let start = wire.len();
    wire.resize(start + plain.len() + TAG_BYTES, 0);
    noise.write_message(plain, &mut wire[start..]).expect("the frame fits, and 2⁶⁴ of them are never sent");
}

impl LinkError {
    /// Whether another attempt would fail in the same way.
    pub fn is_permanent(&self) -> bool {
        !matches!(self, Self::Broken(_))
    }
}

impl From<snow::Error> for LinkError {
    fn from(error: snow::Error) -> Self {
        Self::Broken(format!("the encryption failed: {error}"))
    }
}

impl From<std::io::Error> for LinkError {
    fn from(error: std::io::Error) -> Self {
        Self::Broken(error.to_string())
    }
}

impl fmt::Display for LinkError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotModstep => f.write_str("what answers there is not a modstep game"),
            Self::Version(theirs) => {
                write!(f, "the version of the protocol is {PROTOCOL_VERSION} here and {theirs} there")
            }
            Self::WrongPassword => f.write_str("the password is wrong"),
            Self::NoPassword => f.write_str("a password was given, but the game there has none"),
            Self::Broken(cause) => f.write_str(cause),
        }
    }
}
