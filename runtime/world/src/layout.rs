//! A type flattened into checks on cells, for values that come from a mod or a file.
//!
//! Zeros are a valid value of every type, and the room that a list does not use is zero. So each
//! check can be made without regard to the lengths of the lists around it.

use crate::{TableId, Type};

#[derive(Clone, Debug, Default)]
pub struct Layout {
    width: usize,
    checks: Vec<(usize, Check)>,
    references: Vec<(usize, Option<TableId>)>,
}

#[derive(Clone, Copy, Debug)]
enum Check {
    Bool,
    Enum { variants: usize },
    Text { bytes_max: usize },
    List { max: usize, item_width: usize },
}

impl Layout {
    /// The layout of these verified types, one after another. `find` gives the table of a name.
    pub fn new<'a>(
        types: impl IntoIterator<Item = &'a Type>,
        find: &dyn Fn(&str) -> Option<TableId>,
    ) -> Self {
        let mut layout = Self::default();
        for ty in types {
            layout.append(ty, find);
        }
        layout
    }

    fn append(&mut self, ty: &Type, find: &dyn Fn(&str) -> Option<TableId>) {
        let at = self.width;
        match ty {
            Type::Fx | Type::Int => {}
            Type::Bool => self.checks.push((at, Check::Bool)),
            Type::Enum(variants) => self.checks.push((at, Check::Enum { variants: variants.len() })),
            Type::Ref(table) => self.references.push((at, find(table))),
            Type::Text(bytes) => self.checks.push((at, Check::Text { bytes_max: *bytes as usize })),
            Type::List { of, max } => {
                self.checks.push((at, Check::List { max: *max as usize, item_width: of.width() }));
                self.width += 1;
                for _ in 0..*max {
                    self.append(of, find);
                }
            }
            Type::Record(fields) => fields.iter().for_each(|field| self.append(&field.ty, find)),
        }
        self.width = at + ty.width();
    }

    #[inline]
    pub fn width(&self) -> usize {
        self.width
    }

    /// Whether every combination of cells is a valid value, so that nothing needs checking.
    #[inline]
    pub fn is_plain(&self) -> bool {
        self.checks.is_empty() && self.references.is_empty()
    }

    /// Where a value holds references, and to which table; `None` if that is not in the world.
    #[inline]
    pub fn references(&self) -> &[(usize, Option<TableId>)] {
        &self.references
    }

    /// Whether [`Layout::check`] has anything to check.
    #[inline]
    pub fn has_checks(&self) -> bool {
        !self.checks.is_empty()
    }

    /// Checks all but the references of one value.
    #[inline]
    pub fn check(&self, value: &[i64]) -> Result<(), String> {
        self.checks.iter().try_for_each(|&(at, check)| check.apply(value[at], &value[at + 1..]))
    }
}

impl Check {
    #[inline]
    fn apply(self, first: i64, rest: &[i64]) -> Result<(), String> {
        let at_most = |max: usize| usize::try_from(first).ok().filter(|number| *number <= max);
        match self {
            Self::Bool if at_most(1).is_none() => Err(format!("{first} is not a bool")),
            Self::Enum { variants } if at_most(variants - 1).is_none() => {
                Err(format!("{first} is not one of the enum's {variants} variants"))
            }
            Self::Bool | Self::Enum { .. } => Ok(()),
            Self::Text { bytes_max } => {
                let length = at_most(bytes_max)
                    .ok_or_else(|| format!("a text of {first} bytes does not fit in {bytes_max}"))?;
                let (used, spare) =
                    bytemuck::cast_slice::<_, u8>(&rest[..bytes_max.div_ceil(8)]).split_at(length);
                match str::from_utf8(used) {
                    Ok(_) if spare.iter().all(|byte| *byte == 0) => Ok(()),
                    Ok(_) => Err("the room after a text is not zero".into()),
                    Err(_) => Err("a text is not UTF-8".into()),
                }
            }
            Self::List { max, item_width } => {
                let length =
                    at_most(max).ok_or_else(|| format!("a list of {first} does not fit in {max}"))?;
                if rest[length * item_width..max * item_width].iter().any(|cell| *cell != 0) {
                    return Err("the room after a list's values is not zero".into());
                }
                Ok(())
            }
        }
    }
}
