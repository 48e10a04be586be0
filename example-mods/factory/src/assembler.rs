//! Assemblers, which with the right recipe are also mines, furnaces and laboratories.

use modstep_sdk::prelude::*;

use crate::data::{Item, Recipe, Stack};
use crate::inserter::Inserter;
use crate::statistics::RecipeRecord;

/// An input is no longer filled, and crafting stops, at this many items.
pub const BUFFER: i64 = 8;

#[table(sleeps)]
pub struct Assembler {
    #[position(8)]
    pub position: Point,
    #[watch]
    pub recipe: Ref<Recipe>,
    pub record: Ref<RecipeRecord>,
    /// How many it holds of each ingredient. They are columns, not a list, so that inserters can add to them.
    #[watch]
    pub first: i64,
    #[watch]
    pub second: i64,
    #[watch]
    pub output: i64,
    /// The step at which the craft under way ends; zero if there is none.
    pub done_at: i64,
    pub loaders: List<Ref<Inserter>, 2>,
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
    loaders: &List<Ref<Inserter>, 2>,
    unloader: Ref<Inserter>,
    #[via(recipe)] ingredients: &List<Stack, 2>,
    #[via(recipe)] product: Ref<Item>,
    #[via(recipe)] count: i64,
    #[via(recipe)] steps: Option<i64>,
    #[add(record)] crafts: &mut i64,
    cx: &mut Cx,
) {
    let Some(steps) = steps else { return cx.sleep() };
    let now = cx.step();
    let needs = |input: usize| ingredients.get(input).map_or(0, |stack| stack.count);
    if (1..=now).contains(done_at) {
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
        *done_at = now + steps.max(1);
    }
    match *done_at {
        0 => cx.sleep(),
        step => cx.sleep_until(step),
    }
}
