//! A library that knows what each item is worth: the steps of work in it, unless a mod has fixed its price.

use modstep_sdk::prelude::*;

#[prototype(from = "factory")]
struct Item {}

#[derive(Clone, Copy, Debug, PartialEq, Value)]
struct Stack {
    item: Ref<Item>,
    count: i64,
}

#[prototype(from = "factory")]
struct Recipe {
    ingredients: Vec<Stack>,
    product: Ref<Item>,
    count: i64,
    steps: i64,
}

/// Other mods can change prices only through [`fix_price`].
#[table(locked)]
struct Price {
    #[index]
    #[locked]
    item: Ref<Item>,
    #[locked]
    value: Fx,
    #[locked]
    is_fixed: bool,
}

#[system(setup)]
fn list_items(cx: &mut Cx) {
    for (item, _) in cx.scan::<Item>() {
        cx.spawn(Price { item, ..Price::default() });
    }
}

/// What one of an item is worth.
#[function]
fn price(item: Ref<Item>, cx: &Cx) -> Fx {
    cx.find_first(Price::item, item).and_then(|price| cx.get(price, Price::value)).unwrap_or_default()
}

/// Fixes an item's price. Call it in a setup system, and what is made of the item follows.
#[function]
fn fix_price(item: Ref<Item>, value: Fx, cx: &mut Cx) {
    let price = cx.find_first(Price::item, item).unwrap_or_default();
    cx.set(price, Price::value, value);
    cx.set(price, Price::is_fixed, true);
}

/// Every user has fixed its prices by now. Each round prices the products whose ingredients all have a price.
#[system(after_setup)]
fn appraise(cx: &mut Cx) {
    let mut unpriced: Vec<_> = cx.scan::<Price>().filter(|(_, price)| !price.is_fixed).collect();
    for (id, _) in &unpriced {
        cx.set(*id, Price::value, Fx::ZERO);
    }
    let recipes: Vec<Recipe> = cx.scan::<Recipe>().map(|(_, recipe)| recipe).collect();
    loop {
        let before = unpriced.len();
        unpriced.retain(|(id, price)| {
            let value = recipes
                .iter()
                .filter(|recipe| recipe.product == price.item)
                .find_map(|recipe| cost(recipe, cx));
            cx.set(*id, Price::value, value.unwrap_or_default());
            value.is_none()
        });
        if unpriced.len() == before {
            return;
        }
    }
}

/// The cost of one product, or `None` while an ingredient has no price.
fn cost(recipe: &Recipe, cx: &Cx) -> Option<Fx> {
    let cost_of = |stack: &Stack| Some(price(stack.item, cx) * stack.count).filter(|cost| *cost > Fx::ZERO);
    let ingredients: Option<Fx> = recipe.ingredients.iter().map(cost_of).sum();
    Some((ingredients? + Fx::from_int(recipe.steps)) / recipe.count)
}

export!(Price, Recipe, list_items, price, fix_price, appraise);
