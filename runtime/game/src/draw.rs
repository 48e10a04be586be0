//! The view pass's result, in a form for a renderer.

use modstep_core::Fx;
use modstep_sdk::Point;
use modstep_sim::Shape;
use modstep_world::entity;

use crate::{Game, Report, StepError};

/// What the view systems drew: by layer, then in load order, then in the order of their rows.
///
/// It borrows nothing, so it can be handed to a render thread.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct DrawList {
    /// The shapes, back to front.
    pub shapes: Vec<DrawnShape>,
    /// The view systems' faults and log. A fault here never enters the world.
    pub report: Report,
}

/// One shape: 48 bytes without padding, to be used as it is as an instance in a vertex buffer.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)]
pub struct DrawnShape {
    /// The centre, or the start of a line, measured from the first corner of the area. So it stays
    /// precise however far that is from the world's origin.
    pub position: [f32; 2],
    /// Width and height, or from the start of a line to its end.
    pub size: [f32; 2],
    /// In radians.
    pub rotation: f32,
    /// Red, green, blue and opacity.
    pub colour: [u8; 4],
    /// Whatever the mod and the game agree.
    pub sprite: u32,
    /// Higher layers are in front.
    pub layer: i16,
    /// 0 is a rectangle, 1 an ellipse and 2 a line.
    pub kind: u8,
    /// Bit 0 is set if the entity is asleep.
    pub flags: u8,
    /// The mod that drew it: a position among the pack's mods, followed by its client mods.
    pub drawn_by: u32,
    /// The entity's table, as a position in [`World::tables`](crate::World::tables).
    pub table: u32,
    /// The entity's slot.
    pub slot: u32,
    /// The entity's generation; zero if the shape is of no entity.
    pub generation: u32,
}

impl DrawList {
    /// The shapes as they lie in memory: little-endian, with the fields in order.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(size_of_val(&self.shapes[..]));
        for shape in &self.shapes {
            let [[x, y], [width, height]] = [shape.position, shape.size];
            let [layer_low, layer_high] = shape.layer.to_le_bytes();
            bytes.extend([x, y, width, height, shape.rotation].map(f32::to_le_bytes).as_flattened());
            bytes.extend(
                [shape.colour, shape.sprite.to_le_bytes(), [layer_low, layer_high, shape.kind, shape.flags]]
                    .as_flattened(),
            );
            bytes.extend(
                [shape.drawn_by, shape.table, shape.slot, shape.generation]
                    .map(u32::to_le_bytes)
                    .as_flattened(),
            );
        }
        bytes
    }
}

impl Game {
    /// Runs the view systems, on the pack's threads, for the entities whose positions are between two
    /// corners. It changes nothing. Widen the area by the size of your largest shape.
    ///
    /// # Errors
    ///
    /// [`StepError::Trouble`] if this computer cannot go on. A view system's fault is no error, and is in the
    /// list's report.
    pub fn draw(&self, corner: Point, opposite: Point) -> Result<DrawList, StepError> {
        let edges = [
            corner.x.min(opposite.x),
            corner.y.min(opposite.y),
            corner.x.max(opposite.x),
            corner.y.max(opposite.y),
        ];
        let (shapes, report) = self.simulation.draw(edges.map(Fx::to_bits))?;
        Ok(DrawList { shapes: shapes.iter().map(|shape| flatten(shape, corner)).collect(), report })
    }
}

fn flatten(shape: &Shape, origin: Point) -> DrawnShape {
    let float = |bits: i64| bits as f32 / Fx::ONE.to_bits() as f32;
    let [x, y, width, height, rotation] = shape.geometry;
    let (table, id) = shape.entity.map_or((0, entity::NONE), |(table, id)| (table.0, id));
    DrawnShape {
        position: [x.saturating_sub(origin.x.to_bits()), y.saturating_sub(origin.y.to_bits())].map(float),
        size: [width, height].map(float),
        rotation: float(rotation),
        colour: shape.colour.to_be_bytes(),
        sprite: shape.sprite,
        layer: shape.layer,
        kind: shape.kind,
        flags: shape.is_asleep.into(),
        drawn_by: shape.mod_id.index() as u32,
        table: table as u32,
        slot: entity::slot(id),
        generation: entity::generation(id),
    }
}
