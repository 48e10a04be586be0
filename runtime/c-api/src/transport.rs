//! A game's own transport.

use std::ffi::c_void;
use std::io;

use modstep::session::{Endpoint, Incoming, PeerId, Transport};

use crate::boundary::{UserData, array, modstep_free_callback, null, output};
use crate::handle::{Handle, free};
use crate::status::{guard, modstep_status};

/// This computer's end of a transport of the game's, such as a platform's relay. One session at a time can use it.
pub struct modstep_endpoint;

impl Handle for modstep_endpoint {
    type Value = Endpoint;
}

/// The address of a peer on a transport, such as its account's number. It must mean the same peer on every computer.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct modstep_peer_id {
    pub low: u64,
    pub high: u64,
}

impl From<modstep_peer_id> for PeerId {
    fn from(id: modstep_peer_id) -> Self {
        Self(u128::from(id.high) << 64 | u128::from(id.low))
    }
}

/// What a transport's callback did: one of the MODSTEP_TRANSPORT constants.
pub type modstep_transport_result = i32;

/// The message was sent or queued, or one was received.
pub const MODSTEP_TRANSPORT_DONE: modstep_transport_result = 0;
/// The queue is full, so the session sends the message again later; or nothing has arrived yet.
pub const MODSTEP_TRANSPORT_WOULD_BLOCK: modstep_transport_result = 1;
/// The peer in `to` or `from` cannot be reached now.
pub const MODSTEP_TRANSPORT_DISCONNECTED: modstep_transport_result = 2;
/// The transport is down. The session goes on calling it, and resumes if it recovers.
pub const MODSTEP_TRANSPORT_FAILED: modstep_transport_result = 3;

/// Sends one message, which is borrowed for the call. The messages to one peer must arrive whole and in order.
pub type modstep_send_callback = Option<
    unsafe extern "C" fn(
        user_data: *mut c_void,
        to: *const modstep_peer_id,
        message: *const u8,
        length: usize,
    ) -> modstep_transport_result,
>;

/// Gives the next message that has arrived, and its sender. The bytes must stay valid until the next callback.
pub type modstep_receive_callback = Option<
    unsafe extern "C" fn(
        user_data: *mut c_void,
        from: *mut modstep_peer_id,
        message: *mut *const u8,
        length: *mut usize,
    ) -> modstep_transport_result,
>;

struct Callbacks {
    message_bytes_max: usize,
    send: unsafe extern "C" fn(*mut c_void, *const modstep_peer_id, *const u8, usize) -> i32,
    receive: unsafe extern "C" fn(*mut c_void, *mut modstep_peer_id, *mut *const u8, *mut usize) -> i32,
    user_data: UserData,
}

fn transport_is_down() -> io::Error {
    io::Error::other("the game's transport is down")
}

impl Transport for Callbacks {
    fn message_bytes_max(&self) -> usize {
        self.message_bytes_max
    }

    fn send(&mut self, PeerId(to): PeerId, message: &[u8]) -> io::Result<()> {
        let to = modstep_peer_id { low: to as u64, high: (to >> 64) as u64 };
        // SAFETY: The game gave this callback for this user data, and the arguments are valid during the call.
        match unsafe { (self.send)(self.user_data.pointer(), &to, message.as_ptr(), message.len()) } {
            MODSTEP_TRANSPORT_DONE => Ok(()),
            MODSTEP_TRANSPORT_WOULD_BLOCK => Err(io::ErrorKind::WouldBlock.into()),
            MODSTEP_TRANSPORT_DISCONNECTED => {
                Err(io::Error::other("the game's transport cannot reach that peer"))
            }
            _ => Err(transport_is_down()),
        }
    }

    fn receive(&mut self) -> io::Result<Option<Incoming>> {
        let mut from = modstep_peer_id::default();
        let mut message = std::ptr::null();
        let mut length = 0;
        // SAFETY: The game gave this callback for this user data, and the arguments are valid during the call.
        match unsafe { (self.receive)(self.user_data.pointer(), &mut from, &mut message, &mut length) } {
            MODSTEP_TRANSPORT_DONE => {
                // SAFETY: The callback promises that these bytes are valid until the next one.
                let message = unsafe { array(message, length, "message") }.map_err(io::Error::other)?;
                Ok(Some(Incoming::Message(from.into(), message.to_vec())))
            }
            MODSTEP_TRANSPORT_WOULD_BLOCK => Ok(None),
            MODSTEP_TRANSPORT_DISCONNECTED => Ok(Some(Incoming::Disconnected(from.into()))),
            _ => Err(transport_is_down()),
        }
    }
}

/// Makes an endpoint over two callbacks. Sessions do everything else: encryption, large transfers and reconnecting.
/// No message is longer than `message_bytes_max`, which must be at least 64. The callbacks must not block. They are
/// called within the functions of sessions and lobbies, on any thread, but never two at once.
///
/// It takes over `user_data`. Free it with modstep_endpoint_free. Shared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn modstep_endpoint_new(
    message_bytes_max: usize,
    send: modstep_send_callback,
    receive: modstep_receive_callback,
    user_data: *mut c_void,
    free_user_data: modstep_free_callback,
    endpoint: *mut *mut modstep_endpoint,
) -> modstep_status {
    guard(|| {
        let user_data = UserData::new(user_data, free_user_data);
        let send = send.ok_or_else(|| null("send"))?;
        let receive = receive.ok_or_else(|| null("receive"))?;
        output(endpoint, "endpoint")?.set_handle(Endpoint::new(Callbacks {
            message_bytes_max,
            send,
            receive,
            user_data,
        })?)
    })
}

/// Frees an endpoint. NULL is ignored.
///
/// Exclusive.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn modstep_endpoint_free(endpoint: *mut modstep_endpoint) {
    free(endpoint);
}
