//! Points on the map.

use std::ops::{Add, AddAssign, Div, Mul, Neg, Sub, SubAssign};

use crate::{Fx, Value};

/// A place or a direction on the map: the type of a `#[position]` column. Its arithmetic saturates.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Value)]
#[cfg_attr(feature = "bytemuck", derive(bytemuck::Pod, bytemuck::Zeroable), repr(C))]
pub struct Point {
    /// Grows to the right.
    pub x: Fx,
    /// Grows downwards.
    pub y: Fx,
}

impl Point {
    /// The origin.
    pub const ZERO: Self = Self::new(Fx::ZERO, Fx::ZERO);

    /// The point at `x`, `y`.
    #[inline]
    pub const fn new(x: Fx, y: Fx) -> Self {
        Self { x, y }
    }

    /// The point at whole coordinates.
    #[inline]
    pub const fn from_ints(x: i64, y: i64) -> Self {
        Self::new(Fx::from_int(x), Fx::from_int(y))
    }

    /// The distance from the origin.
    #[inline]
    pub const fn length(self) -> Fx {
        self.x.hypot(self.y)
    }

    /// The distance to `other` in a straight line.
    #[inline]
    pub fn distance(self, other: Self) -> Fx {
        (other - self).length()
    }

    /// The point that is `reach` nearer to `goal`, or `goal` itself if that is within reach.
    #[must_use]
    pub fn towards(self, goal: Self, reach: Fx) -> Self {
        let way = goal - self;
        let length = way.length();
        if length <= reach {
            return goal;
        }
        self + Self::new(way.x.mul_div(reach, length), way.y.mul_div(reach, length))
    }
}

impl Add for Point {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        Self::new(self.x + other.x, self.y + other.y)
    }
}

impl Sub for Point {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        Self::new(self.x - other.x, self.y - other.y)
    }
}

impl Mul<Fx> for Point {
    type Output = Self;

    #[inline]
    fn mul(self, factor: Fx) -> Self {
        Self::new(self.x * factor, self.y * factor)
    }
}

impl Div<Fx> for Point {
    type Output = Self;

    #[inline]
    fn div(self, divisor: Fx) -> Self {
        Self::new(self.x / divisor, self.y / divisor)
    }
}

impl Neg for Point {
    type Output = Self;

    #[inline]
    fn neg(self) -> Self {
        Self::new(-self.x, -self.y)
    }
}

impl AddAssign for Point {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl SubAssign for Point {
    #[inline]
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}
