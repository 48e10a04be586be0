//! Changes to anything but a system's own parameters.

use modstep_core::effect;

use super::{Cx, RunState};
use crate::any::{Command, Entity, Event, Notice, SeatTable, Table, Value};
use crate::values::with_cells;
use crate::{Column, Fx, Number, Ref, Shape, host};

/// A target that is none, or no longer alive, is skipped. A parallel system's effects apply in this
/// order: its own rows, sleeps, sets, multiplications, additions, wakes.
impl Cx {
    /// Gives one cell a new value. Of several, the last wins.
    #[inline(always)]
    pub fn set<T: Table, V: Value>(&mut self, target: Ref<T>, column: Column<T, V>, value: V) {
        self.emit_value(effect::SET, column.id(), target.to_bits(), value);
    }

    /// Adds to one cell. To add to the entity that a column refers to, an `#[add]` parameter is faster.
    #[inline(always)]
    pub fn add<T: Table, V: Number>(&mut self, target: Ref<T>, column: Column<T, V>, amount: V) {
        self.emit_value(effect::ADD, column.id(), target.to_bits(), amount);
    }

    /// Multiplies one cell.
    #[inline(always)]
    pub fn multiply<T: Table, V: Number>(&mut self, target: Ref<T>, column: Column<T, V>, factor: Fx) {
        self.emit_value(effect::MULTIPLY, column.id(), target.to_bits(), factor);
    }

    /// Makes an entity when the step ends. Columns that `T` does not list get their defaults.
    ///
    /// The reference can be stored in a column and be the target of effects at once, but reads as not
    /// alive until then. In a parallel system it is provisional: the host replaces it wherever it is
    /// stored, so its bits and its slot mean nothing. It is none if `T`'s mod is absent, or if the mod has no room
    /// left for rows and players or other mods may have used that up.
    #[inline(always)]
    pub fn spawn<T: Entity>(&mut self, row: T) -> Ref<T> {
        Ref::from_bits(with_cells(row.cell_count(), |cells| {
            row.to_cells(cells);
            host::spawn(T::ID, cells)
        }))
    }

    /// Removes the current row's entity when the step ends.
    #[inline(always)]
    pub fn despawn(&mut self) {
        self.emit(effect::DESPAWN, self.run.table, self.entity, &[]);
    }

    /// Removes any entity when the step ends.
    #[inline(always)]
    pub fn despawn_entity<T: Entity>(&mut self, target: Ref<T>) {
        self.emit(effect::DESPAWN, T::ID, target.to_bits(), &[]);
    }

    /// Sends an event, which systems over `E` handle in the next step.
    #[inline(always)]
    pub fn send<E: Event>(&mut self, event: E) {
        with_cells(event.cell_count(), |cells| {
            event.to_cells(cells);
            self.emit(effect::SEND, E::ID, 0, cells);
        });
    }

    /// Tells the player of one seat. Nobody is told if the seat is none.
    #[inline(always)]
    pub fn notify<S: SeatTable, N: Notice>(&mut self, seat: Ref<S>, notice: N) {
        if seat.is_some() {
            send_at_once(seat.to_bits(), &notice);
        }
    }

    /// Tells every player.
    #[inline(always)]
    pub fn notify_all<N: Notice>(&mut self, notice: N) {
        send_at_once(0, &notice);
    }

    /// AI systems only. Issues a command for the current seat, which is handled in the next step.
    #[inline(always)]
    pub fn issue<C: Command>(&mut self, command: C) {
        send_at_once(self.entity, &command);
    }

    /// Puts the current row's entity to sleep until something wakes it: [`wake`](Cx::wake), an event
    /// that targets it, or a change to a `#[watch]` column. Its table must say `sleeps`.
    #[inline(always)]
    pub fn sleep(&mut self) {
        self.emit(effect::SLEEP, self.run.table, self.entity, &[0]);
    }

    /// Like [`sleep`](Cx::sleep), but it also wakes at this step, or in the next if that has passed.
    #[inline(always)]
    pub fn sleep_until(&mut self, step: i64) {
        self.emit(effect::SLEEP, self.run.table, self.entity, &[alarm(step)]);
    }

    /// Like [`sleep`](Cx::sleep), but it also wakes this many steps from now.
    #[inline(always)]
    pub fn sleep_for(&mut self, steps: i64) {
        self.sleep_until(self.step().saturating_add(steps));
    }

    /// Puts any entity to sleep, until a step if one is given.
    #[inline(always)]
    pub fn sleep_entity<T: Table>(&mut self, target: Ref<T>, until: Option<i64>) {
        self.emit(effect::SLEEP, T::ID, target.to_bits(), &[until.map_or(0, alarm)]);
    }

    /// Wakes an entity, for the next system that runs.
    #[inline(always)]
    pub fn wake<T: Table>(&mut self, target: Ref<T>) {
        self.emit(effect::WAKE, T::ID, target.to_bits(), &[]);
    }

    /// View systems only. Draws a shape for the current row.
    #[inline(always)]
    pub fn draw(&mut self, shape: Shape) {
        self.emit(effect::DRAW, self.run.table, self.entity, &shape.to_cells());
    }

    #[inline(always)]
    fn emit_value<V: Value>(&self, effect: u32, column: u64, target: i64, value: V) {
        with_cells(value.cell_count(), |cells| {
            value.to_cells(cells);
            self.emit(effect, column, target, cells);
        });
    }

    #[inline(always)]
    fn emit(&self, effect: u32, subject: u64, target: i64, cells: &[i64]) {
        if self.run.serial {
            host::emit(effect, subject, &[target], cells);
        } else {
            RunState::push(effect, subject, target, cells);
        }
    }
}

/// The step to ask the host for. It is at least one, because zero means that there is no timer.
#[inline(always)]
fn alarm(step: i64) -> i64 {
    step.max(1)
}

/// Sends a command or a notice without buffering it. Buffering would change the order of commands of
/// different kinds, and notices are too rare to gain from it.
#[inline]
fn send_at_once<T: Table>(seat: i64, message: &T) {
    with_cells(message.cell_count(), |cells| {
        message.to_cells(cells);
        host::emit(effect::SEND, T::ID, &[seat], cells);
    });
}
