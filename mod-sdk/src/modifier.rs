//! The modifiers of stats.

use modstep_core::modifier;

use crate::describe::Description;
use crate::values::Reader;
use crate::{Fx, Number};

/// One mod's named contribution to a `#[stat]` column of one entity.
///
/// A stat's value is (base + the additions) × (1 + the bonuses) × the factors, whatever their order.
///
/// ```
/// # use modstep_sdk::{Modifier, fx};
/// let tithe = Modifier::bonus("tithe", fx!(0.1)).until(365);
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Modifier {
    mod_name: String,
    name: String,
    kind: ModifierKind,
    amount: Fx,
    /// Zero for none.
    pub(crate) until: i64,
}

/// How a [`Modifier`] enters its stat's value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[repr(u32)]
pub enum ModifierKind {
    /// It is added to the base.
    Add = modifier::ADD,
    /// It is a share that is added to the other bonuses, so that +10% and +20% make +30%.
    Bonus = modifier::BONUS,
    /// It multiplies everything else.
    Factor = modifier::FACTOR,
}

/// How one entity's stat comes to its value, as a tooltip shows it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stat<V> {
    /// What it would be without modifiers.
    pub base: V,
    /// What reading the column gives.
    pub value: V,
    /// Those that count, in their mods' load order and then by name.
    pub modifiers: Vec<Modifier>,
}

/// A name is 1 to 64 ASCII letters, digits, `_` and `-`. Its text for players is the locale key `MOD.modifier.NAME`.
impl Modifier {
    /// Adds to the base.
    pub fn add(name: &str, amount: Fx) -> Self {
        Self::new(name, ModifierKind::Add, amount)
    }

    /// Adds a share: `fx!(0.1)` is +10%. Bonuses add up, and do not compound.
    pub fn bonus(name: &str, share: Fx) -> Self {
        Self::new(name, ModifierKind::Bonus, share)
    }

    /// Multiplies the stat after all additions and bonuses.
    pub fn factor(name: &str, factor: Fx) -> Self {
        Self::new(name, ModifierKind::Factor, factor)
    }

    /// Makes it end: this is the first step in which it no longer counts.
    pub fn until(self, step: i64) -> Self {
        // Zero would mean that it never ends.
        Self { until: if step > 0 { step } else { -1 }, ..self }
    }

    /// The mod that it is from. That is empty until the host has it.
    pub fn mod_name(&self) -> &str {
        &self.mod_name
    }

    /// Its name among that mod's.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// How it enters the value.
    pub fn kind(&self) -> ModifierKind {
        self.kind
    }

    /// The amount, the share or the factor.
    pub fn amount(&self) -> Fx {
        self.amount
    }

    /// The first step in which it no longer counts, if it ends.
    pub fn ends_at(&self) -> Option<i64> {
        (self.until != 0).then_some(self.until)
    }

    fn new(name: &str, kind: ModifierKind, amount: Fx) -> Self {
        Self { mod_name: String::new(), name: name.into(), kind, amount, until: 0 }
    }

    fn read(reader: &mut Reader<'_>) -> Self {
        let kind = match reader.value::<i64>() as u32 {
            modifier::ADD => ModifierKind::Add,
            modifier::BONUS => ModifierKind::Bonus,
            _ => ModifierKind::Factor,
        };
        Self {
            kind,
            amount: reader.value(),
            until: reader.value(),
            mod_name: reader.value(),
            name: reader.value(),
        }
    }
}

/// Reads an answer of `stats.breakdown`.
#[doc(hidden)]
pub fn read_stat<V: Number>(cells: &[i64]) -> Option<Stat<V>> {
    let mut reader = Reader(Some(cells).filter(|cells| !cells.is_empty())?);
    let mut stat = Stat { base: reader.value(), value: reader.value(), modifiers: Vec::new() };
    while !reader.0.is_empty() {
        stat.modifiers.push(Modifier::read(&mut reader));
    }
    Some(stat)
}

impl Description {
    /// The bound makes rustc refuse a stat that is not a number.
    pub fn require_stats<V: Number>(&mut self) {
        self.require("stats");
    }
}

impl<V> Stat<V> {
    /// The same, with its base and its value in another form.
    #[doc(hidden)]
    pub fn map<U>(self, convert: impl Fn(V) -> U) -> Stat<U> {
        Stat { base: convert(self.base), value: convert(self.value), modifiers: self.modifiers }
    }
}
