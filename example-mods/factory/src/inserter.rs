//! Inserters, each of which moves items one way between a chest and an assembler.
//!
//! Only one inserter may take from any chest or assembler. Two can then never want the same item, so
//! they all run in parallel. Robots do compete, and pay for that by being serial.

use modstep_sdk::prelude::*;

use crate::assembler::{Assembler, BUFFER, BULK_BUFFER};
use crate::chest::{CAPACITY, Chest};
use crate::data::{Item, Recipe};
use crate::map::{self, Facing};

pub const SWING_STEPS: i64 = 8;

/// Where in the assembler the chest's item belongs.
#[derive(Clone, Copy, Debug, PartialEq, Value)]
pub enum Port {
    Nowhere,
    First,
    Second,
    Output,
    /// An ingredient after the first two. The inserter gathers it in its hand, from which the assembler takes it.
    Further,
    /// The same as `First` and `Second`, where a craft takes more than the usual buffer holds. The assembler sets them.
    FirstInBulk,
    SecondInBulk,
}

#[table(sleeps)]
pub struct Inserter {
    #[position(8)]
    pub position: Point,
    /// The way that items go.
    pub facing: Facing,
    pub chest: Ref<Chest>,
    pub assembler: Ref<Assembler>,
    pub port: Port,
    /// How many items it holds, which are of its chest's sort. Only for a further ingredient is that more than one.
    #[total]
    pub hand: i64,
    /// The step at which its arm stops moving.
    pub rests_at: i64,
}

#[system(Inserter, unit = 1024)]
pub fn swing(
    chest: Ref<Chest>,
    assembler: Ref<Assembler>,
    port: Port,
    hand: &mut i64,
    rests_at: &mut i64,
    #[via(chest.count)] in_chest: i64,
    #[via(assembler)] first: i64,
    #[via(assembler)] second: i64,
    #[via(assembler)] output: i64,
    cx: &mut Cx,
) {
    let now = cx.step();
    if now < *rests_at {
        return cx.sleep_until(*rests_at);
    }
    let (on_offer, has_room) = match port {
        Port::Nowhere => (0, false),
        Port::First => (in_chest, first < BUFFER),
        Port::Second => (in_chest, second < BUFFER),
        Port::FirstInBulk => (in_chest, first < BULK_BUFFER),
        Port::SecondInBulk => (in_chest, second < BULK_BUFFER),
        Port::Further => (in_chest, false),
        Port::Output => (output, in_chest < CAPACITY),
    };
    let taken = match *hand {
        ..BUFFER if port == Port::Further && on_offer > 0 => {
            cx.wake(assembler);
            1
        }
        0 if on_offer > 0 => 1,
        1 if has_room => -1,
        _ => return cx.sleep(),
    };
    // Each of these columns is watched, so this wakes its owner.
    match (port, taken > 0) {
        (Port::Output, true) => cx.add(assembler, Assembler::output, -taken),
        (Port::First | Port::FirstInBulk, false) => cx.add(assembler, Assembler::first, -taken),
        (Port::Second | Port::SecondInBulk, false) => cx.add(assembler, Assembler::second, -taken),
        _ => cx.add(chest, Chest::count, -taken),
    }
    *hand += taken;
    *rests_at = now + SWING_STEPS;
    cx.sleep_until(*rests_at);
}

/// The chest and the assembler that an inserter would join.
pub struct Connection {
    chest: Ref<Chest>,
    assembler: Ref<Assembler>,
    is_loader: bool,
}

impl Connection {
    /// The one for an inserter at `position`, if both are there and have room for it.
    pub fn find(position: Point, facing: Facing, cx: &Cx) -> Option<Self> {
        [(true, -facing.step()), (false, facing.step())].into_iter().find_map(|(is_loader, to_chest)| {
            let chest = map::at::<Chest>(position + to_chest, cx)?;
            // Each of the three tiles along an assembler's side has room for an inserter.
            let mut centres =
                [0, -1, 1].into_iter().map(|tiles| position - to_chest * fx!(2) + facing.aside(tiles));
            let assembler = centres.find_map(|centre| map::at::<Assembler>(centre, cx))?;
            let (store, machine) = (cx.row(chest)?, cx.row(assembler)?);
            let has_room = match is_loader {
                true => store.drainer.is_none(),
                false => store.filler.is_none() && machine.unloader.is_none(),
            };
            let are_staying = store.item.is_some() && !machine.is_removed;
            (has_room && are_staying).then_some(Self { chest, assembler, is_loader })
        })
    }
}

/// Spawns an inserter, joined to its neighbours if it can be.
pub fn install(position: Point, facing: Facing, cx: &mut Cx) {
    let loose = Inserter { position, facing, ..Inserter::default() };
    let Some(Connection { chest, assembler, is_loader }) = Connection::find(position, facing, cx) else {
        cx.spawn(loose);
        return;
    };
    let mut machine = cx.row(assembler).unwrap_or_default();
    let item = cx.get(chest, Chest::item).unwrap_or_default();
    let port = Port::of(item, is_loader, &cx.row(machine.recipe).unwrap_or_default());
    let inserter = cx.spawn(Inserter { chest, assembler, port, ..loose });
    if is_loader {
        machine.loaders.push(inserter);
        cx.set(assembler, Assembler::loaders, machine.loaders);
        cx.set(chest, Chest::drainer, inserter);
    } else {
        cx.set(assembler, Assembler::unloader, inserter);
        cx.set(chest, Chest::filler, inserter);
    }
}

/// Puts back what an inserter holds, and aims it at the port that suits a new recipe.
pub fn reset(inserter: Ref<Inserter>, is_loader: bool, recipe: &Recipe, cx: &mut Cx) {
    let Some(Inserter { chest, hand, .. }) = cx.row(inserter) else { return };
    let item = cx.get(chest, Chest::item).unwrap_or_default();
    cx.add(chest, Chest::count, hand);
    cx.set(inserter, Inserter::hand, 0);
    cx.set(inserter, Inserter::port, Port::of(item, is_loader, recipe));
    cx.wake(inserter);
}

/// Parts an inserter from its neighbours, so that it does nothing more.
pub fn disconnect(inserter: Ref<Inserter>, cx: &mut Cx) {
    let Some(Inserter { chest, assembler, .. }) = cx.row(inserter) else { return };
    let Some(mut machine) = cx.row(assembler) else { return };
    reset(inserter, true, &Recipe::default(), cx);
    cx.set(inserter, Inserter::assembler, Ref::NONE);
    if machine.unloader == inserter {
        cx.set(assembler, Assembler::unloader, Ref::NONE);
        cx.set(chest, Chest::filler, Ref::NONE);
    } else {
        machine.loaders.retain(|loader| *loader != inserter);
        cx.set(assembler, Assembler::loaders, machine.loaders);
        cx.set(chest, Chest::drainer, Ref::NONE);
    }
}

impl Port {
    pub fn of(item: Ref<Item>, is_loader: bool, recipe: &Recipe) -> Self {
        match (is_loader, recipe.ingredients.iter().position(|stack| stack.item == item)) {
            (true, Some(0)) => Self::First,
            (true, Some(1)) => Self::Second,
            (true, Some(_)) => Self::Further,
            (false, _) if recipe.product == item => Self::Output,
            _ => Self::Nowhere,
        }
    }
}
