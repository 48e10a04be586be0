//! What a mod may consume, and what happens when it keeps faulting.

use core::ops::{Index, IndexMut};

/// The version of the metering rules: fuel prices, unit and tile sizes, the stack counter, and which faults bring
/// strikes. Guests can observe all of these, so peers must agree on them.
pub const METERING_VERSION: u32 = 2;

const KIB: u64 = 1 << 10;
const MIB: u64 = 1 << 20;
const GIB: u64 = 1 << 30;
const MILLION: u64 = 1_000_000;

/// One thing that a mod can consume.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Quota {
    /// Fuel for one work unit, or one command.
    UnitFuel,
    /// Fuel for all of a mod's systems in one step.
    StepFuel,
    /// Fuel for all of a mod's setup systems, or all its migrations.
    SetupFuel,
    /// Linear memory of one instance.
    MemoryBytes,
    /// Live entities that the mod spawned.
    Rows,
    /// Bytes of the world that the mod's rows and added columns take.
    StateBytes,
    /// Cells changed by id, despawns, sleeps, wakes and shapes drawn in one step.
    Effects,
    /// Events, notices and AI commands sent in one step.
    Events,
    /// Timers set in one step.
    Timers,
    /// Cells that one query may return.
    QueryCells,
    /// Log text in one step.
    LogBytes,
}

/// The bounds of one [`Quota`].
#[derive(Clone, Copy, Debug)]
pub struct QuotaBounds {
    /// The key in `mod.toml` and `pack.toml`.
    pub key: &'static str,
    /// What a mod gets without asking.
    pub default: u64,
    /// The most that a mod gets by asking; more takes a line in the pack.
    pub granted_max: u64,
    /// The most that a pack may give.
    pub max: u64,
}

impl Quota {
    /// Every quota.
    pub const ALL: [Self; 11] = [
        Self::UnitFuel,
        Self::StepFuel,
        Self::SetupFuel,
        Self::MemoryBytes,
        Self::Rows,
        Self::StateBytes,
        Self::Effects,
        Self::Events,
        Self::Timers,
        Self::QueryCells,
        Self::LogBytes,
    ];

    /// Its key, default and ceilings.
    pub const fn bounds(self) -> QuotaBounds {
        let (key, default, granted_max, max) = match self {
            Self::UnitFuel => ("unit_fuel", 100 * MILLION, 1_000 * MILLION, 1 << 40),
            Self::StepFuel => ("step_fuel", 1_000 * MILLION, 10_000 * MILLION, 1 << 44),
            Self::SetupFuel => ("setup_fuel", 2_000 * MILLION, 20_000 * MILLION, 1 << 44),
            Self::MemoryBytes => ("memory_bytes", 4 * MIB, 64 * MIB, GIB),
            Self::Rows => ("rows", 250_000, 5 * MILLION, 1 << 30),
            Self::StateBytes => ("state_bytes", 128 * MIB, GIB, 1 << 40),
            Self::Effects => ("effects", MILLION, 20 * MILLION, 1 << 32),
            Self::Events => ("events", 20_000, 250_000, 1 << 26),
            Self::Timers => ("timers", 250_000, 5 * MILLION, 1 << 30),
            Self::QueryCells => ("query_cells", 256 * KIB, 4 * MIB, 64 * MIB),
            Self::LogBytes => ("log_bytes", 16 * KIB, 256 * KIB, 64 * MIB),
        };
        QuotaBounds { key, default, granted_max, max }
    }
}

/// An amount for every [`Quota`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Quotas([u64; Quota::ALL.len()]);

impl Quotas {
    /// The amount of a quota that is not enforced. No pack can give this much.
    pub const UNLIMITED: u64 = u64::MAX;

    /// The quotas that are enforced on a native mod to which the mod set gives these.
    ///
    /// A native mod is part of the game, so only a quota that the pack has set below its default applies to
    /// it. The three fuel quotas depend on each other, so either all of them apply or none does.
    #[must_use]
    pub fn for_native_mod(&self) -> Self {
        const FUEL: [Quota; 3] = [Quota::UnitFuel, Quota::StepFuel, Quota::SetupFuel];
        let is_lowered = |quota: Quota| self[quota] < quota.bounds().default;
        let is_fuel_lowered = FUEL.into_iter().any(is_lowered);
        Self(Quota::ALL.map(|quota| {
            let applies = if FUEL.contains(&quota) { is_fuel_lowered } else { is_lowered(quota) };
            if applies { self[quota] } else { Self::UNLIMITED }
        }))
    }
}

impl Default for Quotas {
    fn default() -> Self {
        Self(Quota::ALL.map(|quota| quota.bounds().default))
    }
}

impl Index<Quota> for Quotas {
    type Output = u64;

    fn index(&self, quota: Quota) -> &u64 {
        &self.0[quota as usize]
    }
}

impl IndexMut<Quota> for Quotas {
    fn index_mut(&mut self, quota: Quota) -> &mut u64 {
        &mut self.0[quota as usize]
    }
}

/// What a pack does about a mod that keeps faulting.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FaultPolicy {
    /// This many steps with a fault, ...
    pub strikes: u32,
    /// ... each within this many steps of the one before, bring the action.
    pub window_steps: u32,
    /// What happens then.
    pub action: FaultAction,
}

/// The consequence of too many faults.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FaultAction {
    /// The mod's systems stop running, and the game goes on.
    Suspend,
    /// The game stops until the host suspends or resumes the mod.
    Pause,
}

impl Default for FaultPolicy {
    fn default() -> Self {
        Self { strikes: 5, window_steps: 1_000, action: FaultAction::Suspend }
    }
}
