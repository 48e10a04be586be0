//! Runtime and per-seat settings, of which a save holds its own values.

use modstep_mods::{ModSet, Setting, SettingKind, SettingScope, command_hint, printable};
use modstep_world::{Table, Type, World, text_in};

use crate::plan;

/// A setting of the pack, and where a world holds it.
struct Held<'a> {
    /// As `mod.key`.
    name: String,
    setting: &'a Setting,
    /// Those of the pack's value.
    cells: Vec<i64>,
    table: modstep_world::TableId,
    column: usize,
}

fn held<'a>(set: &'a ModSet, world: &World) -> Vec<Held<'a>> {
    let settings = set.mods.iter().flat_map(|one| one.settings.iter().map(|setting| (one.name(), setting)));
    let place = |(owner, setting): (&str, &'a Setting)| {
        let table = world.find(match setting.scope {
            SettingScope::Startup => return None,
            SettingScope::Runtime => "modstep.settings",
            SettingScope::Seat => "modstep.seat",
        })?;
        let column = world[table].schema().column(owner, &setting.name)?;
        Some(Held {
            name: format!("{owner}.{}", setting.name),
            setting,
            cells: plan::setting(setting).cells(),
            table,
            column,
        })
    };
    settings.filter_map(place).collect()
}

impl Held<'_> {
    /// The first value in `table` that is not the pack's, as people write it.
    fn other_value(&self, table: &Table) -> Option<String> {
        let mut values = table.alive().iter().map(|slot| table.column(self.column).get(slot));
        values.find(|value| **value != self.cells).map(|value| self.show(value))
    }

    fn show(&self, value: &[i64]) -> String {
        match self.setting.kind {
            SettingKind::Text => format!("{:?}", text_in(value)),
            _ => self.setting.show(value[0]),
        }
    }

    /// Whether the pack that the world was made with gave it the value that this pack gives.
    fn has_same_default(&self, world: &World) -> bool {
        let column = &world[self.table].schema().columns[self.column];
        match (&column.ty, &*column.default) {
            // Another version of the mod may have rearranged the choices.
            (Type::Enum(choices), &[cell]) => {
                choices.get(cell as usize) == Some(&self.setting.show(self.setting.value))
            }
            (_, cells) => cells == self.cells,
        }
    }
}

/// The settings to which `set` gives another value than the pack that `world` was saved with.
pub(crate) fn changed_in_pack(set: &ModSet, world: &World) -> Vec<String> {
    held(set, world).into_iter().filter(|one| !one.has_same_default(world)).map(|one| one.name).collect()
}

/// A sentence for each of the settings `names` of which `world` keeps another value than the pack's.
pub(crate) fn kept(set: &ModSet, world: &World, names: &[String]) -> Vec<String> {
    let sentence = |one: Held<'_>| {
        let name = &one.name;
        let saved = one.other_value(&world[one.table])?;
        let wanted = one.show(&one.cells);
        let fix = command_hint("`modstep.set` changes it".to_owned(), |command| {
            format!(
                "the game's command `modstep.set` changes it, and so does `{command} migrate --set {name}={wanted}`"
            )
        });
        Some(printable(&format!(
            "the saved game keeps {name} at {saved}, though the pack says {wanted}; {fix}"
        )))
    };
    held(set, world).into_iter().filter(|one| names.contains(&one.name)).filter_map(sentence).collect()
}

/// Gives the settings `names` the pack's values, for every seat. Returns a sentence for each that changes.
pub(crate) fn take_from_pack(set: &ModSet, world: &mut World, names: &[String]) -> Vec<String> {
    let mut changes = Vec::new();
    for one in held(set, world).into_iter().filter(|one| names.contains(&one.name)) {
        let table = &mut world[one.table];
        let Some(old) = one.other_value(table) else { continue };
        for slot in table.alive().iter().collect::<Vec<_>>() {
            table.set(one.column, slot, &one.cells);
        }
        let new = one.show(&one.cells);
        changes.push(printable(&format!("the setting {} goes from {old} to {new}", one.name)));
    }
    changes
}
