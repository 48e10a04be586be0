//! What view systems draw.

use crate::{Fx, Point};

/// Something for [`Cx::draw`](crate::Cx::draw): white and on layer zero, unless told otherwise.
///
/// ```
/// # use modstep_sdk::prelude::*;
/// let marker = Shape::circle(Point::from_ints(3, 4), fx!(0.25)).colour(0xff0000ff).layer(2);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Shape {
    layer: i16,
    form: i64,
    at: Point,
    size: Point,
    rotation: Fx,
    colour: i64,
    sprite: i64,
}

impl Shape {
    pub(crate) const CELLS: usize = 9;

    /// A rectangle around `centre`.
    #[inline]
    pub const fn rectangle(centre: Point, width: Fx, height: Fx) -> Self {
        Self::new(0, centre, Point::new(width, height))
    }

    /// An ellipse around `centre`.
    #[inline]
    pub const fn ellipse(centre: Point, width: Fx, height: Fx) -> Self {
        Self::new(1, centre, Point::new(width, height))
    }

    /// A circle around `centre`.
    #[inline]
    pub fn circle(centre: Point, radius: Fx) -> Self {
        Self::ellipse(centre, radius * 2, radius * 2)
    }

    /// A line between two points.
    #[inline]
    pub fn line(from: Point, to: Point) -> Self {
        Self::new(2, from, to - from)
    }

    /// Sets the colour, as `0xRRGGBBAA`.
    #[inline]
    pub const fn colour(self, colour: i64) -> Self {
        Self { colour, ..self }
    }

    /// Sets the layer. Higher ones cover lower ones.
    #[inline]
    pub const fn layer(self, layer: i16) -> Self {
        Self { layer, ..self }
    }

    /// Sets the rotation, in radians.
    #[inline]
    pub const fn rotation(self, rotation: Fx) -> Self {
        Self { rotation, ..self }
    }

    /// Sets the sprite, a 32-bit number that means what the mod and the game agree.
    #[inline]
    pub const fn sprite(self, sprite: i64) -> Self {
        Self { sprite, ..self }
    }

    #[inline]
    const fn new(form: i64, at: Point, size: Point) -> Self {
        Self { layer: 0, form, at, size, rotation: Fx::ZERO, colour: 0xffff_ffff, sprite: 0 }
    }

    #[inline]
    pub(crate) fn to_cells(self) -> [i64; Self::CELLS] {
        let [x, y, width, height, rotation] =
            [self.at.x, self.at.y, self.size.x, self.size.y, self.rotation].map(Fx::to_bits);
        [self.layer.into(), self.form, x, y, width, height, rotation, self.colour, self.sprite]
    }

    #[cfg(not(target_arch = "wasm32"))]
    pub(crate) fn from_cells(cells: &[i64]) -> Self {
        let point = |at: usize| Point::new(Fx::from_bits(cells[at]), Fx::from_bits(cells[at + 1]));
        let shape = Self::new(cells[1], point(2), point(4)).layer(cells[0] as i16);
        shape.rotation(Fx::from_bits(cells[6])).colour(cells[7]).sprite(cells[8])
    }
}
