//! From a value of one type to the nearest of another. Variants, prototypes and fields go by name.

use std::collections::BTreeMap;
use std::ops::Range;

use modstep_world::{Field, TableKind, Type, World, entity};

/// The worlds between which values move.
#[derive(Clone, Copy)]
pub(super) struct Worlds<'a> {
    pub from: &'a World,
    /// It has the new tables and prototypes, and no entities yet.
    pub to: &'a World,
}

/// For each variant or prototype: its new cell, or the message that reports its loss.
type Mapping = Vec<Result<i64, String>>;

pub(super) enum Conversion {
    Copy,
    Variant(Mapping),
    Prototype(Mapping),
    /// The value is dropped. Unless it is zero, this message reports the loss.
    Dropped(String),
    Text {
        bytes_max: usize,
    },
    List {
        item: Box<Self>,
        widths: [usize; 2],
        max: usize,
    },
    /// Where each old field is, where it goes, and how.
    Record(Vec<(Range<usize>, Range<usize>, Self)>),
}

impl Conversion {
    /// `None` if the types have nothing in common.
    pub fn between(from: &Type, to: &Type, worlds: Worlds<'_>) -> Option<Self> {
        let conversion = match (from, to) {
            (Type::Enum(old), Type::Enum(new)) if old != new => {
                let positions: BTreeMap<&String, i64> = new.iter().zip(0..).collect();
                let lost = |name| format!("the variant `{name}` is gone, and becomes the default");
                Self::Variant(
                    old.iter().map(|name| positions.get(name).copied().ok_or_else(|| lost(name))).collect(),
                )
            }
            (Type::Ref(old), Type::Ref(new)) if old == new => Self::of_references(old, worlds),
            (Type::Text(_), Type::Text(bytes)) if from != to => Self::Text { bytes_max: *bytes as usize },
            (Type::List { of: old, .. }, Type::List { of: new, max }) => {
                match Self::between(old, new, worlds)? {
                    Self::Copy if from == to => Self::Copy,
                    item => Self::List {
                        item: item.into(),
                        widths: [old.width(), new.width()],
                        max: *max as usize,
                    },
                }
            }
            (Type::Record(old), Type::Record(new)) => match Self::of_fields(old, new, worlds) {
                fields if from == to && fields.iter().all(|(.., field)| matches!(field, Self::Copy)) => {
                    Self::Copy
                }
                fields => Self::Record(fields),
            },
            _ if from == to => Self::Copy,
            _ => return None,
        };
        Some(conversion)
    }

    fn of_references(name: &str, Worlds { from, to }: Worlds<'_>) -> Self {
        match [from, to].map(|world| world.find(name).map(|table| &world[table])) {
            [Some(old), Some(new)] if old.schema().kind == new.schema().kind => {
                if old.schema().kind != TableKind::Prototype || old.names() == new.names() {
                    return Self::Copy;
                }
                let lost =
                    |prototype| format!("the prototype `{name}.{prototype}` is gone, and becomes none");
                Self::Prototype(
                    old.names().iter().map(|name| new.named(name).ok_or_else(|| lost(name))).collect(),
                )
            }
            [None, _] => Self::Copy,
            _ => Self::Dropped(format!("the table `{name}` is gone, and a reference to it becomes none")),
        }
    }

    fn of_fields(
        old: &[Field],
        new: &[Field],
        worlds: Worlds<'_>,
    ) -> Vec<(Range<usize>, Range<usize>, Self)> {
        let fields = placed(old).map(|(source, Field { name, ty })| {
            let counterpart = placed(new).find(|(_, field)| field.name == *name);
            match counterpart
                .and_then(|(target, field)| Some((target, Self::between(ty, &field.ty, worlds)?)))
            {
                Some((target, conversion)) => (source, target, conversion),
                None => (source, 0..0, Self::Dropped(format!("the field `{name}` of type {ty} is gone"))),
            }
        });
        fields.collect()
    }

    /// Converts one value. `to` starts with a valid value, and keeps those parts for which `from` has
    /// nothing.
    pub fn apply<'a>(&'a self, from: &[i64], to: &mut [i64], lose: &mut impl FnMut(&'a str)) {
        let mut map = |entry: &'a Result<i64, String>| match entry {
            Ok(cell) => to[0] = *cell,
            Err(cause) => lose(cause),
        };
        match self {
            Self::Copy => to.copy_from_slice(from),
            Self::Variant(mapping) => map(&mapping[from[0] as usize]),
            Self::Prototype(mapping) if from[0] != entity::NONE => {
                map(&mapping[entity::slot(from[0]) as usize])
            }
            Self::Dropped(cause) if from.iter().any(|cell| *cell != 0) => lose(cause),
            Self::Prototype(_) | Self::Dropped(_) => {}
            Self::Text { bytes_max } => {
                let bytes: Vec<u8> = from[1..].iter().flat_map(|cell| cell.to_le_bytes()).collect();
                let text = String::from_utf8_lossy(&bytes[..from[0] as usize]);
                let kept = &text.as_bytes()[..text.floor_char_boundary(*bytes_max)];
                if kept.len() < text.len() {
                    lose("a text no longer fits, and is cut short");
                }
                to.fill(0);
                to[0] = kept.len() as i64;
                for (at, byte) in (0..).zip(kept) {
                    to[1 + at / 8] |= i64::from(*byte) << (at % 8 * 8);
                }
            }
            Self::List { item, widths: [old, new], max } => {
                let length = (from[0] as usize).min(*max);
                if length < from[0] as usize {
                    lose("a list no longer fits, and is cut short");
                }
                to.fill(0);
                to[0] = length as i64;
                let items = from[1..].chunks_exact(*old).zip(to[1..].chunks_exact_mut(*new));
                for (from, to) in items.take(length) {
                    item.apply(from, to, lose);
                }
            }
            Self::Record(fields) => {
                for (source, target, field) in fields {
                    field.apply(&from[source.clone()], &mut to[target.clone()], lose);
                }
            }
        }
    }
}

/// Each field, with the cells that it takes.
fn placed(fields: &[Field]) -> impl Iterator<Item = (Range<usize>, &Field)> {
    fields.iter().scan(0, |end, field| {
        let start = std::mem::replace(end, *end + field.ty.width());
        Some((start..*end, field))
    })
}
