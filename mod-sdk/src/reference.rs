//! References to entities.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;

use crate::Value;
use crate::any::{self, Table};
use crate::describe::Description;

/// A reference to an entity or a prototype of table `T`, or to none.
///
/// It does not keep its entity alive: once that is despawned, reading through it gives `None`, even
/// if another entity has taken the slot. References sort by slot, as the host visits them.
#[cfg_attr(feature = "bytemuck", derive(bytemuck::TransparentWrapper), repr(transparent), transparent(i64))]
pub struct Ref<T>(i64, PhantomData<fn() -> T>);

impl<T> Ref<T> {
    /// The reference to nothing.
    pub const NONE: Self = Self::from_bits(0);

    /// The reference that [`to_bits`](Ref::to_bits) gave.
    #[inline(always)]
    pub const fn from_bits(bits: i64) -> Self {
        Self(bits, PhantomData)
    }

    /// The generation × 2³² plus the slot; zero for none, and negative while provisional.
    #[inline(always)]
    pub const fn to_bits(self) -> i64 {
        self.0
    }

    /// Whether this is [`Ref::NONE`].
    #[inline(always)]
    pub const fn is_none(self) -> bool {
        self.0 == 0
    }

    /// Whether this is not [`Ref::NONE`]. The entity may still have been despawned.
    #[inline(always)]
    pub const fn is_some(self) -> bool {
        self.0 != 0
    }

    /// This reference, unless it is [`Ref::NONE`].
    #[inline(always)]
    pub const fn some(self) -> Option<Self> {
        if self.is_some() { Some(self) } else { None }
    }

    /// The entity's row in its table. Slots are dense from zero, so they can index a scratch array.
    #[inline(always)]
    pub const fn slot(self) -> usize {
        self.0 as u32 as usize
    }
}

impl<T: Table> Ref<T> {
    /// The same reference through another struct that describes the same table.
    #[inline(always)]
    pub const fn cast<View: Table<Identity = T::Identity>>(self) -> Ref<View> {
        Ref::from_bits(self.0)
    }
}

impl<T: Table> Value for Ref<T> {
    const ZERO: Self = Self::NONE;
}

impl<T: Table> any::Value for Ref<T> {
    const BLANK: Self = Self::NONE;
    const CELLS: usize = 1;

    #[inline(always)]
    fn from_cells(cells: &[i64]) -> Self {
        Self::from_bits(cells[0])
    }

    #[inline(always)]
    fn to_cells(&self, cells: &mut [i64]) {
        cells[0] = self.0;
    }

    fn describe(description: &mut Description) {
        description.text("{ ref = ");
        description.table_name::<T>();
        description.text(" }");
    }
}

// These are written by hand, because a derive would require the same traits of `T`.
impl<T> Clone for Ref<T> {
    #[inline(always)]
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Ref<T> {}

impl<T> Default for Ref<T> {
    fn default() -> Self {
        Self::NONE
    }
}

impl<T> PartialEq for Ref<T> {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<T> Eq for Ref<T> {}

impl<T> PartialOrd for Ref<T> {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<T> Ord for Ref<T> {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        (self.0 as u64).rotate_left(32).cmp(&(other.0 as u64).rotate_left(32))
    }
}

impl<T> Hash for Ref<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.hash(state);
    }
}

/// Prints the slot and the generation, as `7:1`.
impl<T> fmt::Debug for Ref<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            0 => f.write_str("none"),
            ..0 => write!(f, "provisional({})", self.0),
            _ => write!(f, "{}:{}", self.slot(), self.0 >> 32),
        }
    }
}
