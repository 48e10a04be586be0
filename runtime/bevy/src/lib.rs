//! Plays a modstep [`Session`](modstep::session::Session) in a Bevy app.
//!
//! Add [`ModstepPlugin`], choose tables with [`MirrorApp::mirror_table`], and insert a [`GameSession`]. The session
//! runs on a thread of its own, so no step holds up a frame. docs/bevy.md has a whole program.

#![warn(missing_docs)]

mod messages;
mod mirror;
mod pace;
mod session;
mod worker;

use bevy_app::{App, Last, Plugin, PreUpdate};
use bevy_ecs::prelude::*;

pub use messages::{CommandRefused, Notice, SendCommand, SessionEvent, SessionProblem};
pub use mirror::{MirrorApp, Mirrored, MirroredEntities};
pub use pace::StepProgress;
pub use session::{GameSession, Reply};

/// Turns what the [`GameSession`] does into messages and entities, and sends it the app's commands.
#[derive(Clone, Copy, Debug, Default)]
pub struct ModstepPlugin;

/// The plugin's systems, for ordering your own.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ModstepSystems {
    /// In `PreUpdate`: writes the session's messages, and brings the mirrored tables up to date.
    Receive,
    /// In `Last`: hands each [`SendCommand`] to the session.
    Send,
}

impl Plugin for ModstepPlugin {
    fn build(&self, app: &mut App) {
        app.add_message::<SendCommand>()
            .add_message::<SessionEvent>()
            .add_message::<Notice>()
            .add_message::<CommandRefused>()
            .add_message::<SessionProblem>()
            .init_resource::<mirror::MirroredTables>()
            .init_resource::<StepProgress>()
            .add_systems(PreUpdate, (session::receive, pace::advance).chain().in_set(ModstepSystems::Receive))
            .add_systems(Last, session::send.in_set(ModstepSystems::Send));
    }
}
