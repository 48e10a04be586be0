//! A context for unit tests, which needs no host.

use std::ops::{Deref, DerefMut};

use modstep_core::{DiceKey, effect};

use crate::any::{Command, Entity, Event, Notice, Table};
use crate::cx::{Run, RunState};
use crate::host::test_world::{self, WORLD, stub};
use crate::values::append;
use crate::{Cx, Ref, Shape};

/// A [`Cx`] with a small world of its own, for calling a system from a unit test.
///
/// It answers queries about the rows that the test has [inserted](Detached::insert), applies changes to
/// cells at once, as in a serial system, and records every other effect. It checks no permission or quota,
/// and two views of one table are separate tables to it.
///
/// ```
/// # use modstep_sdk::prelude::*;
/// #[table]
/// struct Herd { size: Fx }
///
/// #[system(Herd)]
/// fn split(size: &mut Fx, cx: &mut Cx) {
///     *size /= 2;
///     cx.spawn(Herd { size: *size });
/// }
///
/// let (mut size, mut cx) = (fx!(90), Cx::detached());
/// split(&mut size, &mut cx);
/// assert_eq!(cx.spawned::<Herd>(), [Herd { size: fx!(45) }]);
/// ```
pub struct Detached {
    cx: Cx,
    seed: u64,
}

impl Cx {
    /// A context for a unit test, at step zero of an empty world. A thread has one such world, which each
    /// call starts afresh. It is not available in a sandboxed build.
    pub fn detached() -> Detached {
        WORLD.take();
        let run = Run { table: 0, dice_key: DiceKey::from_bits(0), serial: true, has_viewer: false };
        let mut detached = Detached { cx: run.cx(0), seed: 0 };
        detached.set_step(0);
        detached
    }
}

/// Preparing the test.
impl Detached {
    /// Adds a row of any kind of table, alive at once. A singleton has a row of defaults until this replaces it.
    pub fn insert<T: Table>(&mut self, row: T) -> Ref<T> {
        Ref::from_bits(test_world::insert(&row))
    }

    /// Adds a prototype that [`Cx::named`] finds.
    pub fn insert_named<T: Table>(&mut self, name: &str, row: T) -> Ref<T> {
        let entity = self.insert(row);
        WORLD.with_borrow_mut(|world| world.names.insert((T::ID, name.into()), entity.to_bits()));
        entity
    }

    /// Makes this the current row or, for a command's handler, the seat.
    pub fn set_current<T: Table>(&mut self, entity: Ref<T>) {
        self.cx.run.table = T::ID;
        self.cx.entity = entity.to_bits();
    }

    /// Moves to another step, which has other dice.
    pub fn set_step(&mut self, step: i64) {
        let step = step.max(0).cast_unsigned();
        WORLD.with_borrow_mut(|world| world.step = step);
        RunState::forget_step();
        self.cx.run.dice_key = DiceKey::new(self.seed, step, "");
    }

    /// Chooses other dice.
    pub fn set_seed(&mut self, seed: u64) {
        self.seed = seed;
        self.set_step(self.step());
    }

    /// Decides on each command of this type that [`Cx::run_command`] runs. Without that, all are carried out.
    pub fn stub_command<C: Command>(&mut self, mut decide: impl FnMut(C) -> Result<(), String> + 'static) {
        stub(C::ID, move |cells| {
            let mut refusal = Vec::new();
            if let Err(reason) = decide(C::from_cells(cells)) {
                append(&reason, &mut refusal);
            }
            refusal
        });
    }

    /// Makes [`Cx::has_mod`] true of this name.
    pub fn add_mod(&mut self, name: &str) {
        WORLD.with_borrow_mut(|world| world.mods.push(name.into()));
    }
}

/// What the system did.
impl Detached {
    /// The rows that were spawned, in order.
    pub fn spawned<T: Entity>(&self) -> Vec<T> {
        created()
    }

    /// The events that were sent, in order.
    pub fn sent<E: Event>(&self) -> Vec<E> {
        created()
    }

    /// The notices that were sent to any seat, in order.
    pub fn notified<N: Notice>(&self) -> Vec<N> {
        created()
    }

    /// The commands that were issued, or that were run and not refused, in order.
    pub fn issued<C: Command>(&self) -> Vec<C> {
        created()
    }

    /// Whether the current row was despawned.
    pub fn despawned(&self) -> bool {
        !recorded(effect::DESPAWN, self.cx.run.table, self.cx.entity).is_empty()
    }

    /// Whether this entity was despawned.
    pub fn despawned_entity<T: Table>(&self, entity: Ref<T>) -> bool {
        !recorded(effect::DESPAWN, T::ID, entity.to_bits()).is_empty()
    }

    /// Whether the current row was put to sleep.
    pub fn slept(&self) -> bool {
        !recorded(effect::SLEEP, self.cx.run.table, self.cx.entity).is_empty()
    }

    /// The step at which the current row last asked to wake, if it gave one.
    pub fn alarm(&self) -> Option<i64> {
        let step = recorded(effect::SLEEP, self.cx.run.table, self.cx.entity).pop()?[0];
        (step != 0).then_some(step)
    }

    /// Whether [`Cx::wake`] was called for this entity.
    pub fn woke<T: Table>(&self, entity: Ref<T>) -> bool {
        !recorded(effect::WAKE, T::ID, entity.to_bits()).is_empty()
    }

    /// The shapes that were drawn for the current row, in order.
    pub fn drawn(&self) -> Vec<Shape> {
        let shapes = recorded(effect::DRAW, self.cx.run.table, self.cx.entity);
        shapes.iter().map(|cells| Shape::from_cells(cells)).collect()
    }

    /// The lines that were logged, in order.
    pub fn logged(&self) -> Vec<String> {
        WORLD.with_borrow(|world| world.lines.clone())
    }
}

/// The rows that were spawned or sent.
fn created<T: Table>() -> Vec<T> {
    WORLD.with_borrow(|world| {
        let rows = world.created.iter().filter(|(table, _)| *table == T::ID);
        rows.map(|(_, cells)| T::from_cells(cells)).collect()
    })
}

fn recorded(effect: u32, table: u64, entity: i64) -> Vec<Vec<i64>> {
    WORLD.with_borrow(|world| world.effects.get(&(effect, table, entity)).cloned().unwrap_or_default())
}

impl Deref for Detached {
    type Target = Cx;

    fn deref(&self) -> &Cx {
        &self.cx
    }
}

impl DerefMut for Detached {
    fn deref_mut(&mut self) -> &mut Cx {
        &mut self.cx
    }
}
