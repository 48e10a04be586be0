//! Copies part of the factory, and pastes it elsewhere through the factory's own commands. So a paste can do only what
//! the player could, and other mods' vetoes apply to it.

use modstep_sdk::prelude::*;

#[prototype(from = "factory")]
struct Item {}

#[prototype(from = "factory")]
struct Recipe {}

#[prototype(from = "factory")]
struct Blueprint {
    material: Ref<Item>,
}

#[derive(Clone, Copy, Debug, PartialEq, Value)]
struct Tile {
    x: i64,
    y: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Value)]
enum Facing {
    East,
    South,
    West,
    North,
}

#[derive(Clone, Copy, Debug, PartialEq, Value)]
struct Building {
    blueprint: Ref<Blueprint>,
    at: Tile,
    facing: Facing,
    item: Ref<Item>,
    recipe: Ref<Recipe>,
}

#[function(from = "factory")]
fn buildings(corner: Tile, opposite: Tile) -> Vec<Building>;

#[function(from = "appraiser", optional)]
fn price(item: Ref<Item>) -> Option<Fx>;

#[command(from = "factory", run)]
struct Build {
    blueprint: Ref<Blueprint>,
    at: Tile,
    facing: Facing,
    item: Ref<Item>,
}

#[command(from = "factory", run)]
struct SetRecipe {
    at: Tile,
    recipe: Ref<Recipe>,
}

#[table(from = "modstep", name = "seat")]
struct Player {
    /// Each place is measured from the first corner of the copy.
    #[added]
    clipboard: Vec<Building>,
}

#[command(name = "copy")]
struct CopyArea {
    corner: Tile,
    opposite: Tile,
}

/// An inserter needs its chest and its assembler, and a recipe its assembler. Paste again once those are built.
#[command]
struct Paste {
    at: Tile,
}

#[notice]
struct Copied {
    pieces: i64,
    /// What their materials are worth, if the appraiser is in the game.
    worth: Option<Fx>,
}

#[notice]
struct Pasted {
    ordered: i64,
    skipped: i64,
}

#[system(CopyArea)]
fn copy(id: Ref<Player>, corner: Tile, opposite: Tile, cx: &mut Cx) -> Result<(), &'static str> {
    let mut pieces = buildings(corner, opposite);
    if pieces.is_empty() {
        return Err("blueprints.refusal.nothing_there");
    }
    for piece in &mut pieces {
        piece.at = Tile { x: piece.at.x.saturating_sub(corner.x), y: piece.at.y.saturating_sub(corner.y) };
    }
    let worth = pieces.iter().map(|piece| price(cx.get(piece.blueprint, Blueprint::material)?)).sum();
    cx.notify(id, Copied { pieces: pieces.len() as i64, worth });
    cx.set(id, Player::clipboard, pieces);
    Ok(())
}

/// It skips the pieces that the factory refuses. If that is all of them, the player hears the factory's reason.
#[system(Paste)]
fn paste(id: Ref<Player>, at: Tile, cx: &mut Cx) -> Result<(), String> {
    let pieces = cx.get(id, Player::clipboard).unwrap_or_default();
    let mut ordered = 0;
    let mut refusal = "blueprints.refusal.empty".to_owned();
    for &Building { blueprint, at: offset, facing, item, recipe } in &pieces {
        let at = Tile { x: at.x.saturating_add(offset.x), y: at.y.saturating_add(offset.y) };
        match cx.run_command(Build { blueprint, at, facing, item }) {
            Ok(()) => ordered += 1,
            Err(_) if recipe.is_some() && cx.run_command(SetRecipe { at, recipe }).is_ok() => ordered += 1,
            Err(reason) => refusal = reason,
        }
    }
    if ordered == 0 {
        return Err(refusal);
    }
    cx.notify(id, Pasted { ordered, skipped: pieces.len() as i64 - ordered });
    Ok(())
}

export!(buildings, price, copy, paste, Player, Build, SetRecipe, Copied, Pasted);
