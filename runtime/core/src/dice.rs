//! Addressed dice: a roll is a hash of where it is made, never a function of what was rolled before.
//!
//! The stream and the index are hashed separately from the key. They are usually constants, so the compiler
//! computes their hash, and each roll needs only one more.

use crate::Fx;

/// The part of a roll's address that all of a mod's rolls in one step share.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DiceKey(u64);

impl DiceKey {
    /// The key of one mod in one step of the game that `seed` began.
    pub const fn new(seed: u64, step: u64, mod_name: &str) -> Self {
        Self(fold(fold(fold(0, seed), step), hash_name(mod_name)))
    }

    /// The key that [`to_bits`](DiceKey::to_bits) gave.
    #[inline]
    pub const fn from_bits(bits: u64) -> Self {
        Self(bits)
    }

    /// The key as it passes from the host to a mod.
    #[inline]
    pub const fn to_bits(self) -> u64 {
        self.0
    }

    /// A key whose rolls are independent of this one's, and of those of any other `salt`.
    #[inline]
    #[must_use]
    pub const fn within(self, salt: u64) -> Self {
        Self(fold(self.0, salt))
    }

    /// The dice of one entity for one purpose, at index zero.
    #[inline(always)]
    pub const fn dice(self, stream: &str, entity: u64) -> Dice {
        Dice { key: self.0, stream: hash_name(stream), entity, index: 0 }
    }
}

/// The rolls of one entity in one stream. Each method takes exactly one roll, and moves on to the next.
///
/// Asking again for the same stream and entity starts the same rolls over, so keep the `Dice` to roll
/// more than once. They are predictable by design, and no source of secrets.
///
/// ```
/// # use modstep_core::{DiceKey, fx};
/// # let (key, herd) = (DiceKey::new(1, 0, "herds"), 7);
/// let falls_ill = key.dice("murrain", herd).chance(fx!(0.001));
///
/// let mut dice = key.dice("calving", herd);
/// let calves = dice.between(1, 6) + dice.between(1, 6);
/// assert!((2..=12).contains(&calves));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Dice {
    key: u64,
    stream: u64,
    entity: u64,
    index: u64,
}

impl Dice {
    /// The same dice, with roll number `index` next. The first is number zero.
    #[inline]
    pub const fn at(&self, index: u64) -> Self {
        Self { index, ..*self }
    }

    /// 64 random bits.
    #[inline(always)]
    pub const fn next_u64(&mut self) -> u64 {
        let roll = fold(self.key.wrapping_add(fold(self.stream, self.index)), self.entity);
        self.index = self.index.wrapping_add(1);
        roll
    }

    /// A whole number from zero up to, but not including, `count`; zero if `count` is zero.
    ///
    /// The chance of each is within 2⁻⁶⁴ of an equal share.
    #[inline(always)]
    pub const fn below(&mut self, count: u64) -> u64 {
        ((self.next_u64() as u128 * count as u128) >> 64) as u64
    }

    /// A whole number from `low` to `high`, both included; `low` if `high` is below it.
    #[inline(always)]
    pub const fn between(&mut self, low: i64, high: i64) -> i64 {
        let offset = match span(low, high).checked_add(1) {
            Some(count) => self.below(count),
            None => self.next_u64(),
        };
        low.wrapping_add_unsigned(offset)
    }

    /// A number from zero up to, but not including, one.
    #[inline(always)]
    pub const fn unit(&mut self) -> Fx {
        Fx::from_bits((self.next_u64() >> 32) as i64)
    }

    /// A number from `low` up to, but not including, `high`; `low` if `high` is not above it.
    #[inline(always)]
    pub const fn range(&mut self, low: Fx, high: Fx) -> Fx {
        let offset = self.below(span(low.to_bits(), high.to_bits()));
        Fx::from_bits(low.to_bits().wrapping_add_unsigned(offset))
    }

    /// True with this probability: never at zero or below, and always at one or above.
    #[inline(always)]
    pub const fn chance(&mut self, probability: Fx) -> bool {
        self.unit().to_bits() < probability.to_bits()
    }

    /// One of `items`, or `None` if there are none.
    #[inline(always)]
    pub fn pick<'a, T>(&mut self, items: &'a [T]) -> Option<&'a T> {
        items.get(self.below(items.len() as u64) as usize)
    }
}

#[inline(always)]
const fn span(low: i64, high: i64) -> u64 {
    if high < low { 0 } else { high.abs_diff(low) }
}

/// Output number `word` of the SplitMix64 generator whose seed is `key`.
#[inline(always)]
const fn fold(key: u64, word: u64) -> u64 {
    let mut bits = key.wrapping_add(word.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15));
    bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ bits >> 31
}

/// 64-bit FNV-1a, which is simple enough for the optimiser to work out for a literal.
#[inline(always)]
const fn hash_name(name: &str) -> u64 {
    let bytes = name.as_bytes();
    let mut position = 0;
    let mut hash = 0xcbf2_9ce4_8422_2325_u64;
    while position < bytes.len() {
        hash = (hash ^ bytes[position] as u64).wrapping_mul(0x100_0000_01b3);
        position += 1;
    }
    hash
}
