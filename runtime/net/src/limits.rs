//! The bound on every queue, frame and rate.

use std::time::Duration;

const KIB: usize = 1 << 10;
const MIB: usize = 1 << 20;

/// One message, before encryption.
pub const MESSAGE_BYTES_MAX: usize = MIB;
/// A description of a mod set, which must fit in a message with room to spare.
pub const IDENTITY_BYTES_MAX: usize = 512 * KIB;
pub const NAME_CHARACTERS_MAX: usize = 32;
/// The players and observers of one game.
pub const MEMBERS_MAX: u32 = 1024;
pub const BANS_MAX: usize = 8192;
pub const DELAY_STEPS_MAX: u32 = 240;
/// A delay that adapts is at least this many steps. Beyond that it is at most this time, so that one player cannot
/// make everyone's commands arbitrarily late.
pub const ADAPTED_DELAY_STEPS_MIN: u32 = 2;
pub const ADAPTED_DELAY_MAX: Duration = Duration::from_secs(1);

/// A client that says that it is running a step may take this many timeouts for it, and in addition this many times
/// as long as the host's longest step.
pub const BUSY_TIMEOUTS_MAX: u32 = 6;
pub const BUSY_SLOWDOWN_MAX: u32 = 20;
/// The messages that wait for the end of a step. The windows keep this far lower for an honest peer.
pub const INBOX_BYTES_MAX: usize = 8 * MIB;
/// Once this many events wait for the end of a step, further reports of refused peers and requests are dropped.
pub const EVENTS_MAX: usize = 1024;

/// One encoded command.
pub const COMMAND_BYTES_MAX: usize = 4 * KIB;
/// What one player may have waiting at the host.
pub const QUEUE_COMMANDS_MAX: usize = 1024;
pub const QUEUE_BYTES_MAX: usize = 64 * KIB;
/// A peer holds this many commands that wait for room at the host, and as many that are already sealed.
pub const OUTBOX_COMMANDS_MAX: usize = 4096;
/// A turn takes no further player's commands once it has this much.
pub const TURN_BYTES_MAX: usize = 256 * KIB;

/// Every peer keeps this many turns, for those who are behind it after a change of host.
pub const LOG_TURNS_KEPT: u64 = 4096;
/// A log grows to this at most while a slow joiner needs its start.
pub const LOG_BYTES_MAX: u64 = 32 * MIB as u64;
/// What is sent on one link ahead of its acknowledgements.
pub const WINDOW_TURNS: u64 = 256;
pub const WINDOW_BYTES: u64 = MIB as u64;
/// A joiner is seated once it is this close to the host.
pub const CAUGHT_UP_TURNS: u64 = 64;

pub const PIECE_BYTES: usize = 64 * KIB;
/// A save or a mod.
pub const DOWNLOAD_BYTES_MAX: u64 = 2048 * MIB as u64;
/// The saves that are being sent at one time. Further joiners share the newest.
pub const SAVES_MAX: usize = 4;
/// They also share it once the saves are together this large.
pub const SAVES_BYTES_MAX: usize = 64 * MIB;

/// Fingerprints are compared whenever the step is a multiple of this.
pub const CHECK_STEPS: u64 = 30;
/// A peer is given up after this many resyncs, each within [`RESYNC_MEMORY_STEPS`] of the last.
pub const RESYNCS_MAX: u32 = 3;
pub const RESYNC_MEMORY_STEPS: u64 = 100 * CHECK_STEPS;

/// A link may send this many messages a second, beside answers to what it is sent.
pub const MESSAGES_PER_SECOND: u64 = 2000;
pub const MESSAGES_BURST: u64 = 8000;
/// Each message that is sent allows this many answers.
pub const ANSWER_MESSAGES: u64 = 4;
/// What a client allows itself. The margin is for messages that the network delivers in bunches.
pub const OWN_MESSAGES_PER_SECOND: u64 = MESSAGES_PER_SECOND * 9 / 10;
pub const OWN_MESSAGES_BURST: u64 = MESSAGES_BURST * 5 / 8;
/// A request that is answered or logged counts as this many messages.
pub const REQUEST_MESSAGES: u64 = 400;

/// How many possible successors a peer dials when the host is lost.
pub const SUCCESSORS_MAX: usize = 8;
pub const CONNECTIONS_MAX: usize = 2 * MEMBERS_MAX as usize;
/// The connections that have not finished their handshake. A further one displaces the oldest.
pub const HANDSHAKES_MAX: usize = 256;
/// The incoming links of peers that are not in the game. A further one displaces the oldest.
pub const UNJOINED_LINKS_MAX: usize = 256;
/// One message from a peer that lacks the password.
pub const UNTRUSTED_BYTES_MAX: usize = KIB;
pub const ACCEPTS_PER_SECOND: u32 = 200;
/// The bytes that wait to be written to one connection. The windows keep this far lower for an honest peer.
pub const UNSENT_BYTES_MAX: usize = 4 * MIB;

/// A game's transport must carry messages of this length.
pub const TRANSPORT_MESSAGE_BYTES_MIN: usize = 64;
/// The incoming streams that one peer id may have on a transport.
pub const STREAMS_PER_PEER_MAX: usize = 16;
/// The bytes that have arrived on one stream of a transport, and are not yet read.
pub const UNREAD_BYTES_MAX: usize = 4 * MIB;

/// A claim to a term further ahead than this is not believed, so that nobody can use up the numbers.
pub const TERMS_AHEAD_MAX: u32 = 1 << 10;
