//! The names of prototypes, and what only data systems may do to them.

use modstep_core::effect;

use super::Cx;
use crate::any::{Prototype, Value};
use crate::values::with_cells;
use crate::{Ref, host};

impl Cx {
    /// A prototype's name, such as `iron_plate`. It is empty for a reference to none.
    #[inline]
    pub fn name_of<T: Prototype>(&self, prototype: Ref<T>) -> String {
        <String as Value>::from_cells(&host::prototype_name(T::ID, prototype.to_bits()))
    }

    /// Data systems only. Adds a prototype, which exists at once. Columns that `T` does not list get their defaults.
    ///
    /// It is a fault if the name is taken, which [`named`](Cx::named) tells. The result is none if `T`'s mod is absent.
    #[inline]
    pub fn add_prototype<T: Prototype>(&mut self, name: &str, row: T) -> Ref<T> {
        #[cfg(not(target_arch = "wasm32"))]
        host::test_world::WORLD.with_borrow_mut(|world| world.declare(T::ID, T::LAYOUT));
        Ref::from_bits(with_cells(row.cell_count(), |cells| {
            row.to_cells(cells);
            host::add_prototype(T::ID, 0, cells, name)
        }))
    }

    /// Data systems only. Adds a copy of a prototype, with the columns that `T` does not list too. Change it with
    /// [`set`](Cx::set). The result is none if the original is.
    ///
    /// What the running function has written to its `&mut` parameters is not in the original yet.
    #[inline]
    pub fn copy_prototype<T: Prototype>(&mut self, original: Ref<T>, name: &str) -> Ref<T> {
        match original.some() {
            Some(original) => Ref::from_bits(host::add_prototype(T::ID, original.to_bits(), &[], name)),
            None => Ref::NONE,
        }
    }

    /// Data systems only. Deletes a prototype when the system ends. By the end of the data stage, nothing may refer to it.
    #[inline]
    pub fn delete_prototype<T: Prototype>(&mut self, prototype: Ref<T>) {
        host::emit(effect::DESPAWN, T::ID, &[prototype.to_bits()], &[]);
    }
}
