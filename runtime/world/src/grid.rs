//! The geometry of grids: rectangles of cells, and the blocks that hold them.
//!
//! To avoid confusion with the 64-bit cells of a value, the code speaks of a grid's *squares*.

use serde::{Deserialize, Serialize};

use crate::PAGE_ROWS;

/// A block has so many squares on each side, and so is one page.
pub const BLOCK_SIDE: usize = PAGE_ROWS.isqrt();
const SIDE: i64 = BLOCK_SIDE as i64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct GridShape {
    /// Its width and height. A grid without a size extends in all four directions.
    pub size: Option<[u32; 2]>,
    /// The side of a square, in whole units of the map.
    pub scale: u32,
}

impl GridShape {
    /// The largest size and scale, and how far a grid without a size extends.
    pub const REACH: u32 = 1 << 30;

    pub fn verify(self) -> Result<(), String> {
        let mut numbers = self.size.into_iter().flatten().chain([self.scale]);
        if numbers.all(|number| (1..=Self::REACH).contains(&number)) {
            return Ok(());
        }
        Err(format!("a grid's width, height and scale are from 1 to {}", Self::REACH))
    }

    pub fn bounds(self) -> Area {
        let reach = i64::from(Self::REACH);
        match self.size {
            Some([width, height]) => Area::new(0, 0, width, height),
            None => Area { left: -reach, top: -reach, right: reach, bottom: reach },
        }
    }

    /// The squares that a rectangle of the map touches. Its left, top, right and bottom are the bits of an `Fx`.
    pub fn squares_under(self, edges: [i64; 4]) -> Area {
        let [left, top, right, bottom] = edges.map(|edge| edge.div_euclid(i64::from(self.scale) << 32));
        Area { left, top, right: right + 1, bottom: bottom + 1 }.intersection(self.bounds())
    }
}

/// A rectangle of squares. `right` and `bottom` are just outside it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Area {
    pub left: i64,
    pub top: i64,
    pub right: i64,
    pub bottom: i64,
}

impl Area {
    /// Any numbers will do, because the corner is moved to where no sum overflows. That is still far outside every grid.
    #[inline]
    pub fn new(left: i64, top: i64, width: u32, height: u32) -> Self {
        let [left, top] = [left, top].map(|edge| edge.clamp(-(1 << 40), 1 << 40));
        Self { left, top, right: left + i64::from(width), bottom: top + i64::from(height) }
    }

    #[inline]
    pub fn width(self) -> usize {
        (self.right - self.left).max(0) as usize
    }

    #[inline]
    pub fn height(self) -> usize {
        (self.bottom - self.top).max(0) as usize
    }

    #[inline]
    pub fn square_count(self) -> u64 {
        self.width() as u64 * self.height() as u64
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.right <= self.left || self.bottom <= self.top
    }

    #[inline]
    pub fn contains(self, [x, y]: [i64; 2]) -> bool {
        (self.left..self.right).contains(&x) && (self.top..self.bottom).contains(&y)
    }

    #[inline]
    #[must_use]
    pub fn intersection(self, other: Self) -> Self {
        Self {
            left: self.left.max(other.left),
            top: self.top.max(other.top),
            right: self.right.min(other.right),
            bottom: self.bottom.min(other.bottom),
        }
    }

    /// The same rectangle with one more square on each side.
    #[inline]
    #[must_use]
    pub fn with_border(self) -> Self {
        Self { left: self.left - 1, top: self.top - 1, right: self.right + 1, bottom: self.bottom + 1 }
    }

    /// The place of one of its squares among them all, when they are counted line by line.
    #[inline]
    pub fn position(self, [x, y]: [i64; 2]) -> usize {
        (y - self.top) as usize * self.width() + (x - self.left) as usize
    }

    /// Its squares, line by line.
    #[inline]
    pub fn squares(self) -> impl Iterator<Item = [i64; 2]> {
        (self.top..self.bottom).flat_map(move |y| (self.left..self.right).map(move |x| [x, y]))
    }

    /// The number of [`Area::blocks`].
    #[inline]
    pub fn block_count(self) -> u64 {
        self.in_blocks().square_count()
    }

    /// The blocks that it touches, line by line. It must be within a grid's bounds.
    #[inline]
    pub fn blocks(self) -> impl Iterator<Item = Block> {
        self.in_blocks().squares().map(|[x, y]| Block { x: x as i32, y: y as i32 })
    }

    /// The rectangle of its blocks' coordinates.
    #[inline]
    fn in_blocks(self) -> Self {
        if self.is_empty() {
            return Self::new(0, 0, 0, 0);
        }
        Self {
            left: self.left.div_euclid(SIDE),
            top: self.top.div_euclid(SIDE),
            right: (self.right - 1).div_euclid(SIDE) + 1,
            bottom: (self.bottom - 1).div_euclid(SIDE) + 1,
        }
    }
}

/// The place of a block: the coordinates of its first square, divided by [`BLOCK_SIDE`]. Blocks sort line by line.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Block {
    pub y: i32,
    pub x: i32,
}

impl Block {
    /// The block of a square that is within a grid's bounds.
    #[inline]
    pub fn of([x, y]: [i64; 2]) -> Self {
        Self { x: x.div_euclid(SIDE) as i32, y: y.div_euclid(SIDE) as i32 }
    }

    #[inline]
    pub fn area(self) -> Area {
        Area::new(i64::from(self.x) * SIDE, i64::from(self.y) * SIDE, SIDE as u32, SIDE as u32)
    }

    /// The blocks of the three by three around it, line by line. Its own is the fifth.
    #[inline]
    pub(crate) fn surroundings(self) -> [Self; 9] {
        std::array::from_fn(|at| Self { x: self.x + at as i32 % 3 - 1, y: self.y + at as i32 / 3 - 1 })
    }
}

/// Some of the three by three blocks around one, with a bit for each, line by line.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct NearBlocks(u16);

impl NearBlocks {
    /// The block in the middle alone.
    pub const OWN: Self = Self(1 << 4);

    /// Adds the blocks that hold the square in this row of the middle block's page, or one of its neighbours.
    #[inline]
    pub fn add_row(&mut self, row: usize) {
        let reached =
            |offset: usize| u16::from(offset == 0) | 0b010 | u16::from(offset == BLOCK_SIDE - 1) << 2;
        let line = reached(row % BLOCK_SIDE);
        let lines = reached(row / BLOCK_SIDE);
        self.0 |= (line * (lines & 1)) | line << 3 | (line * (lines >> 2)) << 6;
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    #[inline]
    pub(crate) fn positions(self) -> impl Iterator<Item = usize> {
        (0..9).filter(move |at| self.0 >> at & 1 == 1)
    }
}

/// The coordinates in the text `x,y`.
pub fn parse_square(text: &str) -> Option<[i64; 2]> {
    let (x, y) = text.split_once(',')?;
    Some([x.trim().parse().ok()?, y.trim().parse().ok()?])
}
