//! A new world: a grid of like blocks, each with its production lines, robots, defences and nest.

use modstep_sdk::prelude::*;

use crate::assembler::Assembler;
use crate::bugs::{Nest, Wall};
use crate::chest::{Chest, Mode};
use crate::construction::ConstructionRobot;
use crate::data::{Item, Line, Recipe, Weapon};
use crate::flight::BATTERY;
use crate::inserter::{Inserter, Port};
use crate::logistics::LogisticRobot;
use crate::map::Facing;
use crate::roboport::Roboport;
use crate::statistics::{self, ItemRecord, RecipeRecord};
use crate::turret::Turret;

const BLOCK_WIDTH: i64 = 52;
const BLOCK_HEIGHT: i64 = 40;
/// From an assembler to its chests, and from those to the next assembler.
const CHEST_DISTANCE: Fx = fx!(3);
/// Where an assembler's requesters stand: which way their inserters face, and how far to the side they are. Those of a
/// recipe with yet more ingredients share these places.
const REQUESTER_PLACES: [(Facing, i64); 8] = [
    (Facing::South, 0),
    (Facing::North, 0),
    (Facing::South, 1),
    (Facing::South, -1),
    (Facing::North, 1),
    (Facing::North, -1),
    (Facing::East, 1),
    (Facing::East, -1),
];
/// Each turret's weapon, and its row.
const TURRETS: [(&str, i64); 2] = [("gun", -2), ("launcher", 2)];

#[table]
pub struct Block {
    #[position(32)]
    pub position: Point,
}

/// An assembler of a line, with what the robots must bring it.
struct Stage {
    id: Ref<Recipe>,
    recipe: Recipe,
    requests: Vec<Ref<Item>>,
}

#[system(setup)]
pub fn survey(#[setting] machines: i64, cx: &mut Cx) {
    cx.scan::<Recipe>().for_each(|(recipe, _)| _ = cx.spawn(RecipeRecord { recipe, crafts: 0 }));
    cx.scan::<Item>().for_each(|(item, _)| _ = cx.spawn(ItemRecord { item, spent: 0 }));

    let stages = cx.scan::<Line>().flat_map(|(_, line)| stages(&line, cx));
    let in_block = stages.map(|stage| stage.machines()).sum::<usize>() + TURRETS.len();
    let blocks = (machines as usize).div_ceil(in_block) as i64;
    let columns = (blocks - 1).isqrt() + 1;
    for block in 0..blocks {
        cx.spawn(Block {
            position: Point::from_ints(block % columns * BLOCK_WIDTH, block / columns * BLOCK_HEIGHT),
        });
    }
}

/// It runs in parallel, so the references that it links are provisional.
#[system(Block, setup, unit = 64)]
pub fn build_block(position: Point, cx: &mut Cx) {
    let (home, mut dice) = (cx.spawn(Roboport { position, ..Roboport::default() }), cx.dice("start"));
    for _ in 0..6 {
        cx.spawn(LogisticRobot {
            position,
            goal: position,
            home,
            energy: BATTERY,
            ..LogisticRobot::default()
        });
    }
    for _ in 0..2 {
        cx.spawn(ConstructionRobot {
            position,
            goal: position,
            home,
            energy: BATTERY,
            ..ConstructionRobot::default()
        });
    }
    for (_, line) in cx.scan::<Line>() {
        build_line(position + line.start, &stages(&line, cx), home, &mut dice, cx);
    }

    let at = |x, y| position + Point::from_ints(x, y);
    for (name, row) in TURRETS {
        let weapon = cx.named::<Weapon>(name).unwrap_or_default();
        let item = cx.get(weapon, Weapon::ammunition).unwrap_or_default();
        cx.spawn(Turret { position: at(15, row), weapon, ..Turret::default() });
        cx.spawn(Chest {
            position: at(14, row),
            item,
            mode: Mode::Requester,
            network: home,
            ..Chest::default()
        });
    }
    let blueprint = cx.named("wall").unwrap_or_default();
    for row in -3..=3 {
        cx.spawn(Wall { position: at(17, row), blueprint, ..Wall::default() });
    }
    cx.spawn(Nest { position: at(29, 0), hatches_at: dice.between(120, 720) });
}

fn stages(line: &Line, cx: &Cx) -> Vec<Stage> {
    let mut supplied = Ref::NONE;
    let stage = |&id: &Ref<Recipe>| {
        let recipe = cx.row(id).unwrap_or_default();
        let requests =
            recipe.ingredients.iter().map(|stack| stack.item).filter(|item| *item != supplied).collect();
        supplied = recipe.product;
        Stage { id, recipe, requests }
    };
    line.recipes.iter().map(stage).collect()
}

impl Stage {
    /// Itself, an inserter for each ingredient, a chest for each request, and both for its product.
    fn machines(&self) -> usize {
        1 + self.recipe.ingredients.len()
            + self.requests.len()
            + 2 * usize::from(self.recipe.product.is_some())
    }
}

/// Each assembler unloads into a chest to its east. The next loads from that if it can, and otherwise
/// robots may take from it.
fn build_line(start: Point, stages: &[Stage], network: Ref<Roboport>, dice: &mut Dice, cx: &mut Cx) {
    let (mut position, mut supply) = (start, None);
    for (index, Stage { id, recipe, requests }) in stages.iter().enumerate() {
        // Mines start at different times, or the whole world would work to one beat.
        let done_at = if recipe.ingredients.is_empty() { dice.between(1, 120) } else { 0 };
        let record = statistics::record_of(*id, cx);
        let assembler =
            cx.spawn(Assembler { position, recipe: *id, record, done_at, ..Assembler::default() });

        let mut inputs: Vec<_> = supply.take().into_iter().collect();
        for (&item, (facing, tiles)) in requests.iter().zip(REQUESTER_PLACES.into_iter().cycle()) {
            let position = position - facing.step() * CHEST_DISTANCE + facing.aside(tiles);
            let chest =
                cx.spawn(Chest { position, item, mode: Mode::Requester, network, ..Chest::default() });
            inputs.push((chest, item, facing, tiles));
        }
        let mut loaders = Vec::new();
        for (chest, item, facing, tiles) in inputs {
            let position = position - facing.step() * fx!(2) + facing.aside(tiles);
            let port = Port::of(item, true, recipe);
            let loader =
                cx.spawn(Inserter { position, facing, chest, assembler, port, ..Inserter::default() });
            cx.set(chest, Chest::drainer, loader);
            loaders.push(loader);
        }
        cx.set(assembler, Assembler::loaders, loaders);

        let (item, east) = (recipe.product, Facing::East.step());
        if item.is_some() {
            let needs_it = |next: &Stage| next.recipe.ingredients.iter().any(|stack| stack.item == item);
            let is_passed_on = stages.get(index + 1).is_some_and(needs_it);
            let (mode, network) =
                if is_passed_on { (Mode::Plain, Ref::NONE) } else { (Mode::Provider, network) };
            let chest = cx.spawn(Chest {
                position: position + east * CHEST_DISTANCE,
                item,
                mode,
                network,
                ..Chest::default()
            });
            let position = position + east * fx!(2);
            let unloader =
                cx.spawn(Inserter { position, chest, assembler, port: Port::Output, ..Inserter::default() });
            cx.set(chest, Chest::filler, unloader);
            cx.set(assembler, Assembler::unloader, unloader);
            supply = is_passed_on.then_some((chest, item, Facing::East, 0));
        }
        position += east * CHEST_DISTANCE * fx!(2);
    }
}
