//! Draw lists.

use std::ffi::c_char;
use std::mem::offset_of;

use modstep::{DrawList, DrawnShape, Fx, Point};
use serde_json::json;

use crate::boundary::{output, value};
use crate::handle::{Handle, free, shared};
use crate::json;
use crate::status::{guard, modstep_status};
use crate::world::modstep_world;

/// What the view systems drew. It borrows nothing, so it can be handed to a render thread.
pub struct modstep_draw_list;

impl Handle for modstep_draw_list {
    type Value = DrawList;
}

/// A rectangle of the world. Each edge is a number times 2^32.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct modstep_area {
    pub left: i64,
    pub top: i64,
    pub right: i64,
    pub bottom: i64,
}

impl modstep_area {
    pub(crate) fn corners(self) -> [Point; 2] {
        [(self.left, self.top), (self.right, self.bottom)]
            .map(|(x, y)| Point::new(Fx::from_bits(x), Fx::from_bits(y)))
    }
}

/// The `kind` of a shape that is a rectangle around its position.
pub const MODSTEP_SHAPE_RECTANGLE: u8 = 0;
/// The `kind` of a shape that is an ellipse around its position.
pub const MODSTEP_SHAPE_ELLIPSE: u8 = 1;
/// The `kind` of a shape that is a line from its position to its position plus its size.
pub const MODSTEP_SHAPE_LINE: u8 = 2;
/// The bit of a shape's `flags` that says that its entity is asleep.
pub const MODSTEP_SHAPE_ASLEEP: u8 = 1;
/// The bit that says that an image fills its rectangle. Its `sprite` is then a position in the list's "assets".
pub const MODSTEP_SHAPE_IMAGE: u8 = 2;

/// One shape: 48 bytes without padding, which can be used as they are as an instance in a vertex buffer.
#[repr(C)]
pub struct modstep_shape {
    /// The centre, or the start of a line, measured from the left and the top of the area.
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
    pub kind: u8,
    pub flags: u8,
    /// The mod that drew it: a position among the pack's mods, followed by its client mods.
    pub drawn_by: u32,
    /// The entity's table, as a position in modstep_world_tables.
    pub table: u32,
    pub slot: u32,
    /// Zero if the shape is of no entity.
    pub generation: u32,
}

/// The shapes are lent as they are, so the two structs must have the same layout.
macro_rules! assert_same_layout {
    ($($field:ident)*) => {
        const _: () = {
            assert!(size_of::<modstep_shape>() == size_of::<DrawnShape>());
            $(assert!(offset_of!(modstep_shape, $field) == offset_of!(DrawnShape, $field));)*
        };
    };
}

assert_same_layout!(position size rotation colour sprite layer kind flags drawn_by table slot generation);

/// Runs the view systems for the entities whose positions are in an area. It changes nothing. Widen the area by the
/// size of your largest shape.
///
/// Free the list with modstep_draw_list_free. Shared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn modstep_world_draw(
    world: *const modstep_world,
    area: *const modstep_area,
    list: *mut *mut modstep_draw_list,
) -> modstep_status {
    guard(|| {
        let [corner, opposite] = value(area, "area")?.corners();
        output(list, "list")?.set_handle(shared(world, "world")?.draw(corner, opposite)?)
    })
}

/// Gives a list's shapes, back to front.
///
/// Borrowed until the list is freed. Shared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn modstep_draw_list_shapes(
    list: *const modstep_draw_list,
    shapes: *mut *const modstep_shape,
    count: *mut usize,
) -> modstep_status {
    guard(|| {
        let list = shared(list, "list")?;
        let count = output(count, "count")?;
        output(shapes, "shapes")?.set(list.shapes.as_ptr().cast())?;
        count.set(list.shapes.len())
    })
}

/// Gives the rest of a list, as the JSON {"labels", "assets", "report"}. Only modstep_viewer_draw gives labels and
/// assets. The report has the view systems' faults and log.
///
/// Free it with modstep_text_free. Shared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn modstep_draw_list_info(
    list: *const modstep_draw_list,
    json: *mut *mut c_char,
) -> modstep_status {
    guard(|| {
        let list = shared(list, "list")?;
        let report = json::report(&list.report);
        output(json, "json")?
            .set_json(&json!({ "labels": list.labels, "assets": list.assets, "report": report }))
    })
}

/// Frees a draw list. NULL is ignored.
///
/// Exclusive.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn modstep_draw_list_free(list: *mut modstep_draw_list) {
    free(list);
}
