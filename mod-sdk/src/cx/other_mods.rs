//! Building on other mods: their commands, and their stats.

use modstep_core::modifier;

use super::Cx;
use crate::any::{Command, Table, Value};
use crate::modifier::read_stat;
use crate::values::with_cells;
use crate::{Column, Modifier, Number, Ref, Stat, host};

impl Cx {
    /// Command handlers only, and the functions that they call. Runs a command at once, with its vetoes and its handlers,
    /// for the same seat. Its struct must say `run`, as in `#[command(from = "factory", run)]`.
    ///
    /// # Errors
    ///
    /// The reason, if the command is refused. All that it did is then undone, and this handler goes on.
    pub fn run_command<C: Command>(&mut self, command: C) -> Result<(), String> {
        let refusal = with_cells(command.cell_count(), |cells| {
            command.to_cells(cells);
            host::run_command(C::ID, cells)
        });
        if refusal.is_empty() { Ok(()) } else { Err(String::from_cells(&refusal)) }
    }

    /// Gives an entity's `#[stat]` a modifier when the step ends, in place of this mod's earlier one of that name. It needs
    /// no `#[write]`.
    pub fn modify<T: Table, V: Number>(&mut self, target: Ref<T>, stat: Column<T, V>, modifier: Modifier) {
        let kind = modifier.kind() as u32;
        host::modify(
            stat.id(),
            target.to_bits(),
            kind,
            modifier.amount().to_bits(),
            modifier.until,
            modifier.name(),
        );
    }

    /// Removes this mod's modifier of that name when the step ends, if there is one.
    pub fn remove_modifier<T: Table, V: Number>(&mut self, target: Ref<T>, stat: Column<T, V>, name: &str) {
        host::modify(stat.id(), target.to_bits(), modifier::REMOVE, 0, 0, name);
    }

    /// A `#[stat]` with its base and its modifiers, or `None` if the entity is not alive. For the value alone, read the
    /// column like any other.
    pub fn stat<T: Table, V: Number>(&self, entity: Ref<T>, stat: Column<T, V>) -> Option<Stat<V>> {
        read_stat(&host::breakdown(stat.id(), entity.to_bits()))
    }
}
