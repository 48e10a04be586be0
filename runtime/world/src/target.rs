//! A reference that has been followed.

/// Set in the slot of a row that is not alive until the boundary.
pub(crate) const ARRIVING: u32 = 1 << 31;

/// What a reference leads to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target(pub(crate) u32);

impl Target {
    pub(crate) const NONE: Self = Self(u32::MAX);

    /// Its slot, if it is alive.
    #[inline]
    pub fn living(self) -> Option<u32> {
        (self.0 & ARRIVING == 0).then_some(self.0)
    }

    /// Its slot, if it is living or arriving.
    #[inline]
    pub fn existing(self) -> Option<u32> {
        (self != Self::NONE).then_some(self.0 & !ARRIVING)
    }
}
