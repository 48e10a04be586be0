//! The books. Items appear only by crafts, and disappear only by crafts or by being spent, so these
//! tables say how many of each the world must hold.

use modstep_sdk::prelude::*;

use crate::data::{Item, Recipe};

/// One for each recipe, since a prototype cannot change.
#[table]
pub struct RecipeRecord {
    #[index]
    pub recipe: Ref<Recipe>,
    #[total]
    pub crafts: i64,
}

/// One for each item.
#[table]
pub struct ItemRecord {
    #[index]
    pub item: Ref<Item>,
    /// Fired, built with or thrown away.
    #[total]
    pub spent: i64,
}

#[singleton]
pub struct Score {
    #[total]
    pub kills: i64,
}

#[notice]
pub struct Report {
    crafts: i64,
    kills: i64,
}

pub fn record_of(recipe: Ref<Recipe>, cx: &Cx) -> Ref<RecipeRecord> {
    cx.find_first(RecipeRecord::recipe, recipe).unwrap_or_default()
}

/// Notes that items have left the world.
pub fn spend(item: Ref<Item>, count: i64, cx: &mut Cx) {
    if let Some(record) = cx.find_first(ItemRecord::item, item) {
        cx.add(record, ItemRecord::spent, count);
    }
}

/// Once a minute.
#[system(Score, every = 3600, phase = 3599)]
pub fn announce(kills: i64, cx: &mut Cx) {
    cx.notify_all(Report { crafts: cx.sum(RecipeRecord::crafts), kills });
}
