//! The names of prototypes, and the prototypes that a data system adds.

use modstep_core::{Failure, Quota};
use modstep_world::{TableId, TableKind, append_text, entity};

use super::{Access, Call, fault};
use crate::plan::description::check_name;
use crate::program::builtin::RUNTIME_CREATOR;
use crate::program::{Listing, price};
use crate::transaction::new_rows;
use crate::transaction::undo_log::AddedPrototype;

impl<'a> Call<'a> {
    /// The listing, its position, and its table unless the table's mod is absent.
    fn prototype_listing(&self, id: u64) -> Result<(&'a Listing, usize, Option<TableId>), Failure> {
        let position = self.listing(id)?;
        let listing = &self.run.linked.listings[position];
        if listing.table.is_some() && listing.kind != TableKind::Prototype {
            return fault(format_args!("it took `{}` for a table of prototypes", listing.name));
        }
        Ok((listing, position, listing.table))
    }

    pub(super) fn name_of_prototype(&mut self, table: u64, id: i64) -> Result<&[i64], Failure> {
        let (_, _, table) = self.prototype_listing(table)?;
        let rows = table.map(|table| &self.access.world()[table]).filter(|rows| rows.has_issued(id));
        let name =
            rows.and_then(|rows| rows.names().get(entity::slot(id) as usize)).map_or("", String::as_str);
        let length = name.len();
        self.buffers.answer.clear();
        append_text(name, &mut self.buffers.answer);
        self.pay(price::LOOKUP + length as u64 * price::BYTE)?;
        Ok(&self.buffers.answer)
    }

    pub(super) fn add_to_prototypes(
        &mut self,
        table: u64,
        original: i64,
        cells: &[i64],
        name: &str,
    ) -> Result<i64, Failure> {
        self.pay(price::SEARCH + name.len() as u64 * price::BYTE + cells.len() as u64 * price::CELL)?;
        if !self.run.system.role.is_data() {
            return fault("it added a prototype, and only data systems may");
        }
        let (listing, position, table) = self.prototype_listing(table)?;
        check_name(name).or_else(|cause| fault(format_args!("it added a prototype, but {cause}")))?;
        self.check_values(&listing.name, &listing.layout, usize::from(original == entity::NONE), cells)?;
        let Some(table) = table else { return Ok(entity::NONE) };
        let rows = &self.world()[table];
        if rows.named(name).and_then(|id| rows.living(id)).is_some() {
            return fault(format_args!("it added `{}.{name}`, which exists already", listing.name));
        }
        let source = rows.living(original);
        if source.is_none() && original != entity::NONE {
            return fault(format_args!("it copied one of `{}` that does not exist", listing.name));
        }
        let columns = rows.schema().columns.len();
        let copied: usize =
            source.map_or(0, |slot| (0..columns).map(|at| rows.column(at).get(slot).len()).sum());
        self.pay(self.row_price(table) + columns as u64 * price::LOOKUP + copied as u64 * price::CELL)?;
        self.consume(Quota::Rows, 1)?;
        let row_bytes = self.run.program.tables[table.0].row_bytes as usize;
        self.consume(Quota::StateBytes, row_bytes.max(8 * (cells.len() + copied)))?;

        let Access::Exclusive(world, undo_log) = &mut self.access else { return Ok(entity::NONE) };
        let slot = world[table].reserve_name(name);
        world[table].spawn_reserved(slot, RUNTIME_CREATOR);
        match source {
            Some(source) => {
                for column in 0..columns {
                    let value = world[table].column(column).get(source).to_vec();
                    world[table].set(column, slot, &value);
                }
            }
            None => new_rows::fill(world, self.run.linked, listing, &[slot], cells),
        }
        // A fault refuses the whole pack, so this is never undone, and the prototype can exist at once.
        world[table].settle();
        undo_log.added_prototypes.push(AddedPrototype { table, slot, listing: position, original: source });
        Ok(world[table].id(slot))
    }
}
