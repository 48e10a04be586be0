//! A game's transport, ready for sessions to use.

use std::fmt;
use std::io::ErrorKind;

use modstep_game::{Problem, ProblemKind, Problems};
use modstep_net::{Multiplexer, Transport};

/// This computer's end of a [`Transport`]. Clones share the transport, and the last one drops it.
///
/// Make one for each peer id, and keep it for as long as the game runs. One session at a time can use it, together
/// with any number of [`Lobby`](crate::Lobby) requests on other threads. It starts no thread: the transport is
/// called only while a session is polled or dropped, or a lobby request is under way.
///
/// ```no_run
/// use modstep::session::{Endpoint, Key, Lobby, Participant, PeerId, Session, Transport};
/// use modstep::{CancelToken, Pack, Problems};
///
/// fn join_friend(relay: impl Transport + 'static, friend: PeerId, pack: &Pack) -> Result<Session, Problems> {
///     let endpoint = Endpoint::new(relay)?;
///     let lobby = Lobby::ask_over(&endpoint, friend, &CancelToken::new())?;
///     let pack = lobby.sync(pack, None)?;
///     Participant::new(Key::read_or_create("player.key")?, "Ada").join_over(&endpoint, &pack, friend)
/// }
/// ```
#[derive(Clone)]
pub struct Endpoint(pub(crate) Multiplexer);

impl Endpoint {
    /// Takes over a transport. From now on every message that it receives must be for modstep, so give it a
    /// channel of its own if the game sends other messages too.
    ///
    /// # Errors
    ///
    /// [`ProblemKind::InvalidInput`] if [`Transport::message_bytes_max`] is less than 64.
    pub fn new(transport: impl Transport + 'static) -> Result<Self, Problems> {
        let multiplexer = Multiplexer::new(Box::new(transport)).map_err(|error| {
            let is_too_short = error.kind() == ErrorKind::InvalidInput;
            let kind = if is_too_short { ProblemKind::InvalidInput } else { ProblemKind::Other };
            Problem::new(format!("cannot use the transport: {error}")).with_kind(kind)
        })?;
        Ok(Self(multiplexer))
    }
}

impl fmt::Debug for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Endpoint").finish_non_exhaustive()
    }
}
