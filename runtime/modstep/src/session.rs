//! Games over a network, in lockstep.
//!
//! A [`Participant`] hosts or joins, which gives a [`Session`]. That needs no async runtime: a game polls it
//! from its own frame loop, and the steps run within those calls. With [`Participant::block_at_most`], a slow
//! step goes on in the background instead of holding up the frame. A session runs over TCP, or over a
//! [`Transport`] that the game supplies, such as a platform's relay.
//!
//! ```no_run
//! use std::time::{Duration, Instant};
//! use modstep::session::{Event, Key, Participant};
//! use modstep::{Command, Loader};
//!
//! # fn draw(_: &modstep::Game) {}
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let pack = Loader::new().load("realm.modpack")?;
//! let key = Key::read_or_create("player.key")?;
//! let ada = Participant::new(key, "Ada").block_at_most(Duration::from_millis(50));
//! let mut session = ada.join(&pack, "localhost:7777")?;
//! loop {
//!     // A peer that is catching up always has another step, so the frame sets the limit.
//!     let frame = Instant::now();
//!     while frame.elapsed() < Duration::from_millis(10)
//!         && let Some(event) = session.poll(Duration::ZERO)
//!     {
//!         match event {
//!             Event::Admitted(me) => {
//!                 session.send(&Command::new(me.seat.unwrap_or(0), "realm.set_tax").with("rate", "0.2"))?;
//!             }
//!             Event::Ended(outcome) => return Ok(outcome?),
//!             _ => {}
//!         }
//!     }
//!     if let Some(game) = session.game() {
//!         draw(game);
//!     }
//! }
//! # }
//! ```

pub use modstep_session::{
    Counts, Desync, Endpoint, Event, EvidenceFolder, Incoming, Key, Lobby, Member, Pacing, Participant,
    PauseRule, PeerId, Presence, PublicKey, Retention, Rules, Session, Speed, Transport, read_password,
};
