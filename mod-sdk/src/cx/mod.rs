//! The context through which a system reads and changes the rest of the world.

mod effects;
mod grids;
mod keys;
mod other_mods;
mod prototypes;
mod queries;
mod run;
mod run_state;

pub use queries::{Groups, Scan};
pub use run::Run;
pub(crate) use run_state::RunState;

use crate::any::SeatTable;
use crate::{Date, Dice, Ref, host};

/// Everything that a system can learn or change beyond its parameters.
///
/// A parallel system sees the world as it was before the system began, and its effects apply when it
/// ends. A serial system's changes to cells happen at once. Entities appear and disappear when the step
/// ends. A call that breaks a rule or passes a quota ends the run as a fault, and nothing of it is kept.
///
/// Each query is a call of the host, which costs as much as dozens of rows of arithmetic. In a system
/// over many rows, prefer parameters, and query only on a rare branch.
// It holds no pointer, and its methods are inlined, so that it lives in registers.
pub struct Cx {
    pub(crate) run: Run,
    pub(crate) entity: i64,
}

impl Cx {
    /// The current row's dice for one purpose. Asking again for the same stream in the same step starts
    /// the same rolls over, so keep the [`Dice`] to roll more than once.
    #[inline(always)]
    pub fn dice(&self, stream: &str) -> Dice {
        self.run.dice_key.dice(stream, self.entity as u64)
    }

    /// The dice of another entity.
    #[inline(always)]
    pub fn dice_for<T>(&self, entity: Ref<T>, stream: &str) -> Dice {
        self.run.dice_key.dice(stream, entity.to_bits() as u64)
    }

    /// The number of the step that is running; the first is zero.
    #[inline]
    pub fn step(&self) -> i64 {
        RunState::step().cast_signed()
    }

    /// Today, where a step is a day.
    #[inline]
    pub fn date(&self) -> Date {
        Date::from_day(self.step())
    }

    /// The seat that sent the command, or the one that an AI system is playing. In a panel or a view it is the
    /// viewer's, or none for a spectator; only a view over the seats gets its current row. It means nothing in any
    /// other system.
    #[inline(always)]
    pub fn seat<S: SeatTable>(&self) -> Ref<S> {
        Ref::from_bits(if self.run.has_viewer { host::viewer() } else { self.entity })
    }

    /// Whether this optional dependency is in the game.
    #[inline]
    pub fn has_mod(&self, name: &str) -> bool {
        host::has_mod(name)
    }
}
