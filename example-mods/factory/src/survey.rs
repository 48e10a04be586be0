//! What the factory tells other mods about its buildings, so that they need not know its tables.

use modstep_sdk::prelude::*;

use crate::assembler::Assembler;
use crate::bugs::Wall;
use crate::chest::Chest;
use crate::commands::Tile;
use crate::data::{Blueprint, Item, Kind, Recipe};
use crate::inserter::Inserter;
use crate::map::Facing;
use crate::turret::Turret;

/// A building, as the commands `build` and `set_recipe` would ask for it.
#[derive(Clone, Copy, Debug, PartialEq, Value)]
pub struct Building {
    blueprint: Ref<Blueprint>,
    at: Tile,
    facing: Facing,
    item: Ref<Item>,
    recipe: Ref<Recipe>,
}

/// The buildings whose middle tile is in a rectangle, of the sorts that robots can build.
#[function]
pub fn buildings(corner: Tile, opposite: Tile, cx: &Cx) -> Vec<Building> {
    let area = [corner, opposite].map(Tile::position);
    let blueprints: Vec<_> = cx.scan::<Blueprint>().collect();
    let plain = |position: Point, is_for: &dyn Fn(&Blueprint) -> bool| Building {
        blueprint: blueprints
            .iter()
            .find(|(_, blueprint)| is_for(blueprint))
            .map_or(Ref::NONE, |(id, _)| *id),
        at: Tile { x: position.x.to_int(), y: position.y.to_int() },
        facing: Facing::East,
        item: Ref::NONE,
        recipe: Ref::NONE,
    };
    let of_kind = |position: Point, kind: Kind| plain(position, &|blueprint| blueprint.kind == kind);
    let mut found = Vec::new();
    for Assembler { position, recipe, .. } in within(area, cx) {
        found.push(Building { recipe, ..of_kind(position, Kind::Assembler) });
    }
    for Chest { position, item, .. } in within(area, cx) {
        found.push(Building { item, ..of_kind(position, Kind::Chest) });
    }
    for Inserter { position, facing, .. } in within(area, cx) {
        found.push(Building { facing, ..of_kind(position, Kind::Inserter) });
    }
    for Turret { position, weapon, .. } in within(area, cx) {
        found
            .push(plain(position, &|blueprint| blueprint.kind == Kind::Turret && blueprint.weapon == weapon));
    }
    for Wall { position, blueprint, .. } in within(area, cx) {
        found.push(Building { blueprint, ..of_kind(position, Kind::Wall) });
    }
    found.retain(|building| building.blueprint.is_some());
    found
}

fn within<T: modstep_sdk::any::Table>(
    [corner, opposite]: [Point; 2],
    cx: &Cx,
) -> impl Iterator<Item = T> + use<T> {
    cx.rows(&cx.within(corner, opposite)).into_iter().flatten()
}
