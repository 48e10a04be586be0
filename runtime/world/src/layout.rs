//! A type turned into checks on cells, for values that come from a mod or a file.
//!
//! Zeros are a valid value of every type, and the room that a list does not use is zero. So most types are *flat*:
//! each check has a fixed place, and is made without regard to the others. The rest, in which a length or a variant
//! decides what follows, are walked from start to end.

use crate::{TableId, Type};

#[derive(Clone, Debug, Default)]
pub struct Layout {
    width: usize,
    is_heap: bool,
    checks: Vec<(usize, Check)>,
    references: Vec<(usize, Option<TableId>)>,
    /// What a layout that is not flat has in place of those two.
    parts: Vec<Part>,
    /// Each table to which a value can refer.
    referred_tables: Vec<Option<TableId>>,
}

#[derive(Clone, Debug)]
enum Part {
    /// A value that has a limit on its length.
    Value(Layout),
    String,
    Vec(Layout),
    List {
        item: Layout,
        max: usize,
    },
    Array {
        item: Layout,
        length: usize,
    },
    /// An enum with fields, or an option. A variant that is narrower than `widest` is followed by zeros.
    Union {
        variants: Vec<Layout>,
        widest: usize,
    },
}

/// Is given the place of a reference among the cells, and its table.
type Visit<'a> = dyn FnMut(usize, Option<TableId>) -> Result<(), String> + 'a;

#[derive(Clone, Copy, Debug)]
enum Check {
    Bool,
    Enum { variants: usize },
    Text { bytes_max: usize },
    List { max: usize, item_width: usize },
}

fn is_flat(ty: &Type) -> bool {
    !ty.contains(&|ty| matches!(ty, Type::String | Type::Vec(_) | Type::Option(_) | Type::Union(_)))
}

impl Layout {
    /// The layout of these verified types, one after another. `find` gives the table of a name.
    pub fn new<'a>(
        types: impl IntoIterator<Item = &'a Type>,
        find: &dyn Fn(&str) -> Option<TableId>,
    ) -> Self {
        let types: Vec<&Type> = types.into_iter().collect();
        if !types.iter().all(|ty| is_flat(ty)) {
            return Self::of_values(&types, find);
        }
        let mut layout = Self::default();
        for ty in types {
            layout.append(ty, find);
        }
        let tables = layout.references.iter().map(|(_, table)| *table);
        layout.referred_tables = distinct(tables.collect());
        layout
    }

    fn of_values(types: &[&Type], find: &dyn Fn(&str) -> Option<TableId>) -> Self {
        let width = types.iter().map(|ty| ty.width()).sum();
        Self::of_parts(width, types.iter().map(|ty| Part::Value(Self::of(ty, find))).collect())
    }

    /// It is no larger than the type's own text, since a list or an array is not flattened into its items.
    fn of(ty: &Type, find: &dyn Fn(&str) -> Option<TableId>) -> Self {
        let inner = |ty: &Type| Self::of(ty, find);
        let repeats = |ty: &Type| matches!(ty, Type::List { .. } | Type::Array { .. });
        let union = |variants| Part::Union { variants, widest: ty.width() - 1 };
        let part = match ty {
            Type::String => Part::String,
            Type::Vec(of) => Part::Vec(inner(of)),
            Type::Option(of) => union(vec![Self::default(), inner(of)]),
            Type::Union(of) => {
                union(of.types().iter().map(|ty| ty.as_ref().map(inner).unwrap_or_default()).collect())
            }
            Type::List { of, max } => Part::List { item: inner(of), max: *max as usize },
            Type::Array { of, length } => Part::Array { item: inner(of), length: *length as usize },
            Type::Record(fields) if !is_flat(ty) || ty.contains(&repeats) => {
                return Self::of_values(&Vec::from_iter(fields.iter().map(|field| &field.ty)), find);
            }
            _ => return Self::new([ty], find),
        };
        Self::of_parts(ty.width(), vec![part])
    }

    fn of_parts(width: usize, parts: Vec<Part>) -> Self {
        let inner = || parts.iter().flat_map(Part::inner);
        let is_heap = parts.iter().any(|part| matches!(part, Part::String | Part::Vec(_)))
            || inner().any(|layout| layout.is_heap);
        let referred_tables = distinct(inner().flat_map(|layout| &layout.referred_tables).copied().collect());
        Self { width, is_heap, parts, referred_tables, ..Self::default() }
    }

    /// Appends a type that is flat.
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
            Type::Array { of, length } => (0..*length).for_each(|_| self.append(of, find)),
            Type::Record(fields) => fields.iter().for_each(|field| self.append(&field.ty, find)),
            Type::String | Type::Vec(_) | Type::Option(_) | Type::Union(_) => unreachable!("it is not flat"),
        }
        self.width = at + ty.width();
    }

    /// The least length of a value, which is the only one unless it [is a heap value](Layout::is_heap).
    #[inline]
    pub fn width(&self) -> usize {
        self.width
    }

    /// Whether its values differ in length.
    #[inline]
    pub fn is_heap(&self) -> bool {
        self.is_heap
    }

    /// Whether each of its values is a single cell.
    #[inline]
    pub fn is_one_cell(&self) -> bool {
        self.width == 1 && !self.is_heap
    }

    /// Whether each check and each reference has a fixed place.
    #[inline]
    pub fn is_flat(&self) -> bool {
        self.parts.is_empty()
    }

    /// Whether every combination of cells is a valid value, so that nothing needs checking.
    #[inline]
    pub fn is_plain(&self) -> bool {
        self.checks.is_empty() && self.references.is_empty() && self.is_flat()
    }

    /// Where a value of a flat layout holds references, and to which table; `None` if that is not in the world.
    /// [`Layout::walk`] finds those of any layout.
    #[inline]
    pub fn references(&self) -> &[(usize, Option<TableId>)] {
        &self.references
    }

    /// Each table to which a value can refer.
    #[inline]
    pub fn referred_tables(&self) -> &[Option<TableId>] {
        &self.referred_tables
    }

    /// Whether [`Layout::check`] has anything to check in a flat layout.
    #[inline]
    pub fn has_checks(&self) -> bool {
        !self.checks.is_empty()
    }

    /// Checks all but the references of one value of a flat layout.
    #[inline]
    pub fn check(&self, value: &[i64]) -> Result<(), String> {
        self.checks.iter().try_for_each(|&(at, check)| check.apply(value[at], &value[at + 1..]))
    }

    /// Checks that `cells` are exactly `count` values, and visits each reference in them. It takes time in proportion to
    /// the cells that there are, whatever lengths they claim.
    pub fn walk(&self, count: usize, cells: &[i64], visit: &mut Visit<'_>) -> Result<(), String> {
        match cells.len() - self.walk_many(count, cells, 0, visit)? {
            0 => Ok(()),
            spare => Err(format!("{spare} cells are left over")),
        }
    }

    /// Checks all but the references of the value at the start of `cells`, and returns its length.
    pub fn check_first(&self, cells: &[i64]) -> Result<usize, String> {
        self.walk_one(cells, 0, &mut |_, _| Ok(()))
    }

    /// Checks so many values from `at` on, and returns where they end.
    fn walk_many(
        &self,
        count: usize,
        cells: &[i64],
        at: usize,
        visit: &mut Visit<'_>,
    ) -> Result<usize, String> {
        let least = take(cells, at, count.saturating_mul(self.width))?;
        if self.is_plain() {
            return Ok(at + least.len());
        }
        (0..count).try_fold(at, |at, _| self.walk_one(cells, at, visit))
    }

    fn walk_one(&self, cells: &[i64], at: usize, visit: &mut Visit<'_>) -> Result<usize, String> {
        if !self.is_flat() {
            return self.parts.iter().try_fold(at, |at, part| part.walk(cells, at, visit));
        }
        self.check(take(cells, at, self.width)?)?;
        self.references.iter().try_for_each(|&(offset, table)| visit(at + offset, table))?;
        Ok(at + self.width)
    }

    /// The length of the value at the start of cells that have been checked.
    #[inline]
    pub fn measure(&self, cells: &[i64]) -> usize {
        if self.is_heap { self.measure_parts(cells) } else { self.width }
    }

    fn measure_parts(&self, cells: &[i64]) -> usize {
        self.parts.iter().fold(0, |at, part| at + part.measure(&cells[at..]))
    }

    /// The length of so many values at the start of cells that have been checked.
    #[inline]
    pub fn measure_many(&self, count: usize, cells: &[i64]) -> usize {
        match self.is_heap {
            true => (0..count).fold(0, |at, _| at + self.measure_parts(&cells[at..])),
            false => count * self.width,
        }
    }

    /// Each of the values in cells that have been checked.
    #[inline]
    pub fn values<'a>(&'a self, mut cells: &'a [i64]) -> impl Iterator<Item = &'a [i64]> {
        std::iter::from_fn(
            move || if cells.is_empty() { None } else { cells.split_off(..self.measure(cells)) },
        )
    }
}

fn distinct(mut tables: Vec<Option<TableId>>) -> Vec<Option<TableId>> {
    tables.sort_unstable();
    tables.dedup();
    tables
}

fn take(cells: &[i64], at: usize, count: usize) -> Result<&[i64], String> {
    cells[at..].get(..count).ok_or_else(|| "the cells end before the value does".into())
}

/// Checks that so many cells from `at` on are zero, and returns where they end.
fn skip_zeros(cells: &[i64], at: usize, count: usize) -> Result<usize, String> {
    if take(cells, at, count)?.iter().any(|cell| *cell != 0) {
        return Err("the room that a value does not use is not zero".into());
    }
    Ok(at + count)
}

impl Part {
    fn inner(&self) -> &[Layout] {
        match self {
            Self::String => &[],
            Self::Value(item) | Self::Vec(item) | Self::List { item, .. } | Self::Array { item, .. } => {
                std::slice::from_ref(item)
            }
            Self::Union { variants, .. } => variants,
        }
    }

    /// Checks the value that starts at `at`, and returns where it ends.
    fn walk(&self, cells: &[i64], at: usize, visit: &mut Visit<'_>) -> Result<usize, String> {
        let first = take(cells, at, 1)?[0];
        let number = || usize::try_from(first).map_err(|_| format!("{first} is not a length or a variant"));
        match self {
            Self::Value(layout) => match layout.walk_one(cells, at, visit)? - at {
                length if length <= Type::VALUE_CELLS_MAX => Ok(at + length),
                length => Err(format!("it takes {length} cells, and the limit is {}", Type::VALUE_CELLS_MAX)),
            },
            Self::String => {
                let bytes = number()?;
                let text = take(cells, at + 1, bytes.div_ceil(8))?;
                Check::Text { bytes_max: bytes }.apply(first, text)?;
                Ok(at + 1 + text.len())
            }
            Self::Vec(item) => item.walk_many(number()?, cells, at + 1, visit),
            Self::Array { item, length } => item.walk_many(*length, cells, at, visit),
            Self::List { item, max } => {
                let length = number()?;
                let spare = max
                    .checked_sub(length)
                    .ok_or_else(|| format!("a list of {first} does not fit in {max}"))?;
                skip_zeros(cells, item.walk_many(length, cells, at + 1, visit)?, spare * item.width)
            }
            Self::Union { variants, widest } => {
                Check::Enum { variants: variants.len() }.apply(first, &[])?;
                let variant = &variants[first as usize];
                skip_zeros(cells, variant.walk_one(cells, at + 1, visit)?, widest - variant.width)
            }
        }
    }

    fn measure(&self, cells: &[i64]) -> usize {
        let first = cells[0] as usize;
        match self {
            Self::Value(layout) => layout.measure(cells),
            Self::String => 1 + first.div_ceil(8),
            Self::Vec(item) => 1 + item.measure_many(first, &cells[1..]),
            Self::Array { item, length } => item.measure_many(*length, cells),
            Self::List { item, max } => {
                1 + item.measure_many(first, &cells[1..]) + (max - first) * item.width
            }
            Self::Union { variants, widest } => {
                1 + variants[first].measure(&cells[1..]) + (widest - variants[first].width)
            }
        }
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
