//! An overhaul: every recipe with iron takes twice as much, also those of mods that this one does not know.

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
}

/// It runs in the late round, when every mod has added its recipes.
#[system(Recipe, data = late)]
fn raise_costs(ingredients: &mut Vec<Stack>, #[setting] factor: i64, cx: &Cx) {
    if ingredients.iter().any(|stack| is_iron(&cx.name_of(stack.item))) {
        for stack in ingredients {
            stack.count = stack.count.saturating_mul(factor);
        }
    }
}

/// Only a whole word counts, so `cast_iron` is iron and `environment_sensor` is not.
fn is_iron(item: &str) -> bool {
    item.split(['_', '-']).any(|word| word == "iron")
}

export!(raise_costs);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_recipes_with_iron_cost_more() {
        let mut cx = Cx::detached();
        let iron = Stack { item: cx.insert_named("cast_iron", Item {}), count: 3 };
        let sensor = Stack { item: cx.insert_named("environment_sensor", Item {}), count: 1 };
        for (mut ingredients, expected) in [(vec![sensor, iron], vec![2, 6]), (vec![sensor], vec![1])] {
            raise_costs(&mut ingredients, 2, &cx);
            assert_eq!(ingredients.iter().map(|stack| stack.count).collect::<Vec<_>>(), expected);
        }
    }
}
