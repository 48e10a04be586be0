//! Places on the map, and the texts and images that views draw there.

use modstep_core::ui::drawing;
use modstep_sdk_macros::Value;

use super::instructions::{append_instruction, output};
use super::phrases::{Phrase, ToPhrase};
use crate::any::Value;
use crate::{Cx, Fx, Point, Shape, host};

/// A rectangle of the world, edges included.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Value)]
pub struct Area {
    /// The corner with the least x and y.
    pub min: Point,
    /// The corner with the greatest.
    pub max: Point,
}

impl Area {
    /// Whether a point is in it, or on its edge.
    #[inline]
    pub fn contains(self, point: Point) -> bool {
        (self.min.x..=self.max.x).contains(&point.x) && (self.min.y..=self.max.y).contains(&point.y)
    }
}

/// A text for [`Cx::draw_label`]: white, one unit high and on layer zero, unless told otherwise.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Label {
    centre: Point,
    text: Phrase,
    height: Fx,
    colour: i64,
    layer: i16,
}

impl Label {
    /// One line of text around `centre`.
    pub fn new(centre: Point, text: impl ToPhrase) -> Self {
        Self { centre, text: Phrase::of(text), height: Fx::ONE, colour: 0xffff_ffff, layer: 0 }
    }

    /// Sets the height of the line, in the world's units.
    pub fn height(self, height: Fx) -> Self {
        Self { height, ..self }
    }

    /// Sets the colour, as `0xRRGGBBAA`.
    pub fn colour(self, colour: i64) -> Self {
        Self { colour, ..self }
    }

    /// Sets the layer. It covers the shapes of that layer and those below.
    pub fn layer(self, layer: i16) -> Self {
        Self { layer, ..self }
    }
}

/// For view systems only.
impl Cx {
    /// The part of the world that is being drawn. Its size tells how far the viewer has zoomed out.
    pub fn visible_area(&self) -> Area {
        picked()
    }

    /// Draws a text in the viewer's language.
    pub fn draw_label(&mut self, label: Label) {
        let Label { centre, text, height, colour, layer } = label;
        let mut cells = Vec::with_capacity(7 + text.0.len());
        append_instruction(drawing::LABEL, &mut cells, |cells| {
            cells.extend([layer.into(), centre.x.to_bits(), centre.y.to_bits(), height.to_bits(), colour]);
            text.append_phrase(cells);
        });
        output(&cells);
    }

    /// Fills a rectangle with an image, for the current row. `path` is as for [`Widget::icon`](super::Widget::icon).
    /// If there is no such file, nothing is drawn.
    pub fn draw_image(&mut self, rectangle: Shape, path: impl ToPhrase) {
        let mut cells = Vec::with_capacity(32);
        append_instruction(drawing::IMAGE, &mut cells, |cells| {
            cells.extend([self.run.table as i64, self.entity]);
            cells.extend(rectangle.to_cells());
            path.append_phrase(cells);
        });
        output(&cells);
    }
}

/// The point or the area that a tool was given.
pub fn picked<V: Value>() -> V {
    host::input().get(..V::CELLS).map_or(V::BLANK, V::from_cells)
}
