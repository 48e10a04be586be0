//! What view systems draw.

use modstep_world::{TableId, Tables};

use crate::ids::ModId;

/// Something that a view system drew.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    /// The mod whose system drew it.
    pub mod_id: ModId,
    pub entity: Option<(TableId, i64)>,
    pub is_asleep: bool,
    /// Whether `sprite` is the position of an asset in the draw list.
    pub is_image: bool,
    pub layer: i16,
    pub kind: u8,
    /// The bits of x, y, width, height and rotation.
    pub geometry: [i64; 5],
    pub colour: u32,
    pub sprite: u32,
}

impl Shape {
    pub(crate) const CELLS: usize = 9;

    /// The shape in `cells`, which is of no entity unless `target` is alive in `table`.
    #[inline]
    pub fn of_row(
        mod_id: ModId,
        world: &impl Tables,
        table: Option<TableId>,
        target: i64,
        [layer, kind, geometry @ .., colour, sprite]: [i64; Self::CELLS],
    ) -> Result<Self, &'static str> {
        let drawn = table.and_then(|table| Some((table, world[table].living(target)?)));
        Ok(Self {
            mod_id,
            entity: drawn.map(|(table, _)| (table, target)),
            is_asleep: drawn.is_some_and(|(table, slot)| !world[table].awake().contains(slot)),
            is_image: false,
            layer: layer.try_into().or(Err("its layer takes more than 16 bits"))?,
            kind: kind.try_into().ok().filter(|kind| *kind <= 2).ok_or("there is no such shape")?,
            geometry,
            colour: colour.try_into().or(Err("its colour takes more than 32 bits"))?,
            sprite: sprite.try_into().or(Err("its sprite takes more than 32 bits"))?,
        })
    }
}
