//! Mods that stand in for others: every mention of the old name becomes the new one.

use std::collections::BTreeMap;
use std::sync::Arc;

use modstep_world::{Type, WorldImage};

use super::description::{Description, ParameterText};
use super::stat_name::StatName;

/// The new name of each old one.
#[derive(Clone, Debug, Default)]
pub struct StandIns(pub BTreeMap<String, String>);

impl StandIns {
    /// The mod that is meant by `name`.
    pub fn of<'a>(&'a self, name: &'a str) -> &'a str {
        self.0.get(name).map_or(name, String::as_str)
    }

    /// Renames a mod, or the mod in `mod.item`.
    fn rename(&self, name: &mut String) {
        let end = name.find('.').unwrap_or(name.len());
        if let Some(new) = self.0.get(&name[..end]) {
            name.replace_range(..end, new);
        }
    }

    fn rename_in_type(&self, ty: &mut Type) {
        ty.visit_mut(&mut |ty| {
            if let Type::Ref(table) = ty {
                self.rename(table);
            }
        });
    }

    pub fn rename_in_description(&self, description: &mut Description) {
        for table in &mut description.tables {
            for name in table.from.iter_mut().chain(&mut table.spawned).chain(&mut table.despawned) {
                self.rename(name);
            }
            for column in &mut table.columns {
                if let Some(name) = &mut column.from {
                    self.rename(name);
                }
                self.rename_in_type(&mut column.ty);
            }
        }
        for system in &mut description.systems {
            for ty in system.takes.iter_mut().map(|argument| &mut argument.ty).chain(&mut system.gives) {
                self.rename_in_type(ty);
            }
            for name in system.before.iter_mut().chain(&mut system.after).chain(&mut system.replaces) {
                self.rename(name);
            }
            for parameter in &mut system.parameters {
                if let ParameterText::Setting { name, r#type } = parameter {
                    self.rename(name);
                    self.rename_in_type(r#type);
                }
            }
        }
        for local in &mut description.locals {
            self.rename_in_type(&mut local.ty);
        }
        for function in &mut description.functions {
            self.rename(&mut function.from);
            for ty in function.takes.iter_mut().chain(&mut function.gives) {
                self.rename_in_type(ty);
            }
        }
        for service in &mut description.services {
            for ty in service.takes.iter_mut().chain(&mut service.gives) {
                self.rename_in_type(ty);
            }
        }
    }

    pub fn rename_in_world(&self, world: &mut WorldImage) {
        for table in &mut world.tables {
            let schema = Arc::make_mut(&mut table.schema);
            self.rename(&mut schema.name);
            if let Some(mut stat) = StatName::of_modifiers(&schema.name) {
                self.rename(&mut stat.table);
                self.rename(&mut stat.owner);
                schema.name = stat.modifiers();
            }
            for column in &mut schema.columns {
                for name in column.writers.iter_mut().chain([&mut column.owner]) {
                    self.rename(name);
                }
                self.rename_in_type(&mut column.ty);
            }
        }
        if let Some(mods) = world.tables.iter_mut().find(|table| table.schema.name == "modstep.mod") {
            mods.names = Arc::new(mods.names.iter().map(|name| self.of(name).to_owned()).collect());
        }
    }
}
