//! How much memory a game needs, and the limit that this computer's admin has set on that.
//!
//! None of this affects the world. Passing the limit is local trouble, and no mod's fault.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use modstep_core::Quota;
use modstep_world::{PAGE_ROWS, SLOTS_MAX, TableId, TableKind, Tables, World};

use crate::ids::{ModId, PerMod};
use crate::metering::{paged, state_bytes};
use crate::program::builtin::{SEATS, SEATS_MAX};
use crate::program::{CALLEE_INSTANCES_MAX, LinkedMod, Parameter};
use crate::{Program, Trouble};

/// What the process needs beside its world: its code, the mods' code, and snapshots while the world is small.
const BASE_BYTES: u64 = 128_000_000;
const NAMED_MODS_MAX: usize = 5;
/// What a buffered effect or an entry of the undo log takes, with the room that its list keeps spare.
const EFFECT_BYTES: u64 = 48;
/// A unit of the `events` quota is 128 bytes, and a message lasts from one step into the next.
const EVENT_BYTES: u64 = 2 * 128;

/// The memory that a game needs for so much state: the world itself, a run's buffered writes, and snapshots.
pub fn needed_bytes(state_bytes: u64) -> u64 {
    state_bytes.saturating_mul(3).saturating_add(BASE_BYTES)
}

/// A size for people, rounded up.
pub fn megabytes(bytes: u64) -> String {
    format!("{} MB", bytes.div_ceil(1_000_000))
}

/// A sentence that names the mods with the most state.
pub fn name_largest<'a>(states: impl Iterator<Item = (&'a str, u64)>) -> String {
    let mut states: Vec<_> = states.filter(|(_, bytes)| *bytes > 0).collect();
    states.sort_by_key(|(_, bytes)| std::cmp::Reverse(*bytes));
    let named =
        states.iter().take(NAMED_MODS_MAX).map(|(name, bytes)| format!("`{name}` ({})", megabytes(*bytes)));
    let named = named.collect::<Vec<_>>().join(", ");
    match states.len().checked_sub(NAMED_MODS_MAX) {
        _ if states.is_empty() => "No mod has any state.".into(),
        None | Some(0) => format!("The state is that of {named}."),
        Some(others) => format!("The most state is that of {named}, before {others} more."),
    }
}

/// Watches the mods' state against a limit.
pub(crate) struct MemoryLimit {
    bytes: u64,
    /// Each mod's state after its last run. Mods that run side by side update it.
    states: PerMod<AtomicU64>,
    total: AtomicU64,
}

impl MemoryLimit {
    pub fn new(program: &Program, world: &World, bytes: u64) -> Self {
        let limit = Self { bytes, states: program.mods.map(|_| AtomicU64::new(0)), total: AtomicU64::new(0) };
        limit.measure(program, world);
        limit
    }

    /// Fails if the next step could need more than the limit. The world is whole, and can be saved.
    pub fn check_between_steps(&self, program: &Program, world: &World) -> Result<(), Trouble> {
        self.measure(program, world);
        if needed_bytes(self.total.load(Relaxed)) <= self.bytes {
            Ok(())
        } else {
            Err(self.exceeded(program))
        }
    }

    /// Fails if a mod has taken the state far past what [`Self::check_between_steps`]
    /// allows. Otherwise the mods together could exhaust the memory before the step ends. Snapshots are of the
    /// smaller world before the step, which leaves a fifth to spare.
    #[cold]
    pub fn check_within_step(
        &self,
        program: &Program,
        mod_id: ModId,
        world: &impl Tables,
    ) -> Result<(), Trouble> {
        self.note(mod_id, state_bytes(program, mod_id, world));
        if needed_bytes(self.total.load(Relaxed) / 6 * 5) <= self.bytes {
            Ok(())
        } else {
            Err(self.exceeded(program))
        }
    }

    fn measure(&self, program: &Program, world: &World) {
        for mod_id in program.mods.ids() {
            self.note(mod_id, state_bytes(program, mod_id, world));
        }
    }

    fn note(&self, mod_id: ModId, bytes: u64) {
        let before = self.states[mod_id].swap(bytes, Relaxed);
        self.total.fetch_add(bytes.wrapping_sub(before), Relaxed);
    }

    fn exceeded(&self, program: &Program) -> Trouble {
        let states = program.mods().zip(self.states.iter());
        Trouble(format!(
            "the game needs {} of memory, and its limit is {}. {}",
            megabytes(needed_bytes(self.total.load(Relaxed))),
            megabytes(self.bytes),
            name_largest(states.map(|(spec, bytes)| (spec.name.as_str(), bytes.load(Relaxed)))),
        ))
    }
}

impl Program {
    /// The most state that each mod can have: its `state_bytes`, or less if the `rows` quotas leave no way to use that.
    pub fn state_bytes_max(&self) -> Vec<u64> {
        let mut slots_max = vec![0_u64; self.tables.len()];
        for linked in self.mods.iter() {
            for table in &linked.spawns_in {
                slots_max[table.0] += linked.spec.quotas[Quota::Rows];
            }
        }
        for table in &self.grids {
            let blocks = self.tables[table.0].schema.grid.map_or(0, |shape| shape.bounds().block_count());
            slots_max[table.0] = blocks.saturating_mul(PAGE_ROWS as u64);
        }
        let pages = |table: TableId, rows: u64| {
            paged(rows.min(if table == SEATS { SEATS_MAX } else { SLOTS_MAX } as u64) as usize)
        };
        let of_mod = |linked: &LinkedMod| {
            let quotas = &linked.spec.quotas;
            let spawned = linked
                .spawns_in
                .iter()
                .map(|&table| pages(table, quotas[Quota::Rows]) * self.tables[table.0].row_bytes);
            let added = linked.slot_bytes.iter().map(|&(table, bytes)| {
                let source = self.subscriptions.iter().find(|subscription| subscription.event == table);
                let rows =
                    source.map_or(slots_max[table.0], |subscription| 2 * slots_max[subscription.source.0]);
                pages(table, rows.max(1)) * bytes
            });
            if !linked.heap_columns.is_empty() {
                return quotas[Quota::StateBytes];
            }
            spawned.chain(added).fold(0, u64::saturating_add).min(quotas[Quota::StateBytes])
        };
        self.mods.iter().map(of_mod).collect()
    }

    /// About the most that a step on so many threads needs for messages, effects and instances.
    pub fn step_bytes_max(&self, threads: usize) -> u64 {
        let with_code = || self.mods.iter().filter(|linked| linked.spec.code.is_some());
        let senders = with_code()
            .filter(|linked| linked.listings.iter().any(|one| one.may_spawn && one.kind.is_message()));
        let messages: u64 = senders.map(|linked| linked.spec.quotas[Quota::Events] * EVENT_BYTES).sum();
        let largest = |quota| with_code().map(|linked| linked.spec.quotas[quota]).max().unwrap_or(0);
        let callees = with_code().map(|linked| linked.callees.len()).max().unwrap_or(0);
        let levels = self.call_depth();
        let instances = 2 + callees.min(CALLEE_INSTANCES_MAX) + levels;
        let per_thread = instances as u64 * largest(Quota::MemoryBytes)
            + 8 * (1 + levels as u64) * largest(Quota::QueryCells);
        messages + largest(Quota::Effects) * EFFECT_BYTES + per_thread * threads as u64
    }

    /// The most that one run holds of new values for its own rows, until it commits.
    pub(crate) fn buffered_bytes_max(&self, world: &World) -> u64 {
        let of_systems = self.schedule.iter().map(|id| &self.systems[*id]).filter_map(|system| {
            let table = &world[system.subject.table()?];
            let written =
                system.parameters.iter().filter(|parameter| matches!(parameter, Parameter::Write(_)));
            let cells: usize = written.map(|parameter| parameter.width(&self.mods[system.mod_id])).sum();
            let held = system.heap_parameters.iter().filter_map(|parameter| match *parameter {
                Parameter::Write(column) => self.mods[system.mod_id].columns[column].place,
                _ => None,
            });
            let held: u64 = held.map(|place| table.column(place.column).held_cells()).sum();
            matches!(table.schema().kind, TableKind::Entity | TableKind::Grid)
                .then(|| 8 * ((cells * table.awake().len()) as u64 + held))
        });
        of_systems.max().unwrap_or(0)
    }
}
