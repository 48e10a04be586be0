//! Assemblers, which with the right recipe are also mines, furnaces and laboratories.

use modstep_sdk::prelude::*;

use crate::chest::Chest;
use crate::data::{Item, Recipe, Stack};
use crate::inserter::{Inserter, Port};
use crate::statistics::RecipeRecord;

/// An input is no longer filled, and crafting stops, at this many items.
pub const BUFFER: i64 = 8;
/// An input of which a craft takes more than `BUFFER` is filled up to this.
pub const BULK_BUFFER: i64 = 32;

#[table(sleeps)]
pub struct Assembler {
    #[position(8)]
    pub position: Point,
    #[watch]
    pub recipe: Ref<Recipe>,
    pub record: Ref<RecipeRecord>,
    /// How many it holds of the first two ingredients. They are columns, not a list, so that inserters can add to
    /// them. Any further ingredient waits in the hand of its inserter.
    #[watch]
    pub first: i64,
    #[watch]
    pub second: i64,
    #[watch]
    pub output: i64,
    /// The step at which the craft under way ends; zero if there is none.
    pub done_at: i64,
    pub loaders: Vec<Ref<Inserter>>,
    pub unloader: Ref<Inserter>,
    /// A removed assembler lasts until the step ends, and must take no recipe meanwhile.
    pub is_removed: bool,
}

/// Ingredients turn into the product all at once, when the craft ends, so no item is ever half made.
#[system(Assembler, unit = 1024)]
pub fn assemble(
    first: &mut i64,
    second: &mut i64,
    output: &mut i64,
    done_at: &mut i64,
    loaders: &[Ref<Inserter>],
    unloader: Ref<Inserter>,
    #[via(recipe)] ingredients: &[Stack],
    #[via(recipe)] product: Ref<Item>,
    #[via(recipe)] count: i64,
    #[via(recipe)] steps: Option<i64>,
    #[add(record)] crafts: &mut i64,
    cx: &mut Cx,
) {
    let Some(steps) = steps else { return cx.sleep() };
    let now = cx.step();
    let needs = |input: usize| ingredients.get(input).map_or(0, |stack| stack.count);
    let further = ingredients.get(2..).unwrap_or_default();
    // A loader may have been removed during the craft, which is then void.
    if (1..=now).contains(done_at) && !further.is_empty() && !take_from_hands(further, loaders, cx) {
        *done_at = 0;
    }
    let has_ended = (1..=now).contains(done_at);
    if has_ended {
        *first -= needs(0);
        *second -= needs(1);
        *done_at = 0;
        *crafts += 1;
        loaders.iter().for_each(|loader| cx.wake(*loader));
        if product.is_some() {
            *output += count;
            cx.wake(unloader);
        }
    }
    if *done_at == 0 && *first >= needs(0) && *second >= needs(1) && *output < BUFFER {
        if has_ended && !further.is_empty() {
            // The hands still read as they were when this system began, so it stays awake and looks in the next step.
            return;
        }
        if further.is_empty() || find_hands(further, loaders, cx).is_some() {
            *done_at = now + steps.max(1);
        }
    }
    match *done_at {
        0 if needs(0).max(needs(1)) > BUFFER => {
            ask_for_bulk([needs(0), needs(1)], loaders, cx);
            cx.sleep();
        }
        0 => cx.sleep(),
        step => cx.sleep_until(step),
    }
}

/// Lets the loaders fill past the usual buffer. It is done here and not when they are built, because a mod that joins a
/// saved game can raise what a recipe needs.
#[cold]
fn ask_for_bulk(needs: [i64; 2], loaders: &[Ref<Inserter>], cx: &mut Cx) {
    for &loader in loaders {
        let port = match cx.get(loader, Inserter::port) {
            Some(Port::First) if needs[0] > BUFFER => Port::FirstInBulk,
            Some(Port::Second) if needs[1] > BUFFER => Port::SecondInBulk,
            _ => continue,
        };
        cx.set(loader, Inserter::port, port);
        cx.wake(loader);
    }
}

/// For each stack, a loader that holds enough of it.
#[cold]
fn find_hands(stacks: &[Stack], loaders: &[Ref<Inserter>], cx: &Cx) -> Option<Vec<Ref<Inserter>>> {
    let holding = |(&id, loader): (&Ref<Inserter>, Option<Inserter>)| {
        let Inserter { chest, hand, .. } = loader.filter(|loader| loader.port == Port::Further)?;
        Some((id, Stack { item: cx.get(chest, Chest::item)?, count: hand }))
    };
    let mut hands: Vec<_> = loaders.iter().zip(cx.rows(loaders)).filter_map(holding).collect();
    let find = |stack: &Stack| {
        let (id, held) =
            hands.iter_mut().find(|(_, held)| held.item == stack.item && held.count >= stack.count)?;
        held.count -= stack.count;
        Some(*id)
    };
    stacks.iter().map(find).collect()
}

/// Uses up the stacks, if the loaders hold them all.
#[cold]
fn take_from_hands(stacks: &[Stack], loaders: &[Ref<Inserter>], cx: &mut Cx) -> bool {
    let Some(hands) = find_hands(stacks, loaders, cx) else { return false };
    for (loader, stack) in hands.into_iter().zip(stacks) {
        cx.add(loader, Inserter::hand, -stack.count);
    }
    true
}
