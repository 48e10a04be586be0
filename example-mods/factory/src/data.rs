//! The prototypes, which the files in `data` fill. Any mod can add to them or patch them.

use modstep_sdk::prelude::*;

#[prototype]
pub struct Item {
    pub colour: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Value)]
pub struct Stack {
    pub item: Ref<Item>,
    pub count: i64,
}

#[prototype]
pub struct Recipe {
    /// At most `assembler::BULK_BUFFER` of the first two, and `assembler::BUFFER` of any other. A mine has none.
    pub ingredients: Vec<Stack>,
    /// A laboratory has none.
    pub product: Ref<Item>,
    #[default(1)]
    pub count: i64,
    pub steps: i64,
}

#[prototype]
pub struct Weapon {
    pub ammunition: Ref<Item>,
    pub range: Fx,
    pub damage: i64,
    pub reload_steps: i64,
    /// Of its projectile, in tiles a step. At zero it has none, and hits at once.
    #[default(Fx::ZERO)]
    pub speed: Fx,
    /// How far from a projectile's end bugs are hurt.
    #[default(Fx::ZERO)]
    pub blast: Fx,
}

#[derive(Clone, Copy, Debug, PartialEq, Value)]
pub enum Kind {
    Assembler,
    Inserter,
    Chest,
    Turret,
    Wall,
}

/// Something that robots can build.
#[prototype]
pub struct Blueprint {
    pub kind: Kind,
    /// It takes one of these.
    pub material: Ref<Item>,
    /// For a turret.
    pub weapon: Ref<Weapon>,
}

/// A row of assemblers in a new world, each of which feeds the next.
#[prototype]
pub struct Line {
    pub start: Point,
    pub recipes: Vec<Ref<Recipe>>,
}
