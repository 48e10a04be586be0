//! From a value of one type to the nearest of another. Variants, prototypes and fields go by name.

use modstep_world::{Field, Layout, TableKind, Type, Variants, World, append_text, entity, text_in};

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
    /// To a `Text` of so many bytes, or else to a `String`.
    Text {
        bytes_max: Option<usize>,
    },
    Sequence(Box<Sequence>),
    Record(Box<Record>),
    Union(Box<Union>),
    /// To an option that holds the value.
    Wrapped {
        inner: Box<Self>,
        zero: Vec<i64>,
    },
}

/// Between lists, arrays and `Vec`s.
pub(super) struct Sequence {
    item: Conversion,
    old_item: Layout,
    /// The length of the old array, if it is one.
    old_length: Option<usize>,
    /// The zero of a new item.
    zero: Vec<i64>,
    /// How many items the new type has room for, unless it is a `Vec`.
    room: Option<usize>,
    is_array: bool,
}

pub(super) struct Record {
    /// Each old field, and its conversion.
    old: Vec<(Layout, Conversion)>,
    /// Each new field, and the old one from which it has its value.
    new: Vec<(Layout, Option<usize>)>,
}

/// Between enums of which at least one has fields, or between options.
pub(super) struct Union {
    variants: Vec<OldVariant>,
    /// That of the new type.
    width: usize,
}

struct OldVariant {
    /// Its new position, or the message that reports its loss.
    position: Result<usize, String>,
    /// What it holds, if anything, and the conversion of that.
    held: Option<(Layout, Conversion)>,
    /// The zero of what the new variant holds.
    zero: Vec<i64>,
}

/// A layout that is only used to find where values end.
fn layout(ty: &Type) -> Layout {
    Layout::new([ty], &|_| None)
}

/// The type of the items of a list, an array or a `Vec`, and how many it has room for.
fn items_of(ty: &Type) -> Option<(&Type, Option<usize>)> {
    match ty {
        Type::List { of, max: room } | Type::Array { of, length: room } => Some((of, Some(*room as usize))),
        Type::Vec(of) => Some((of, None)),
        _ => None,
    }
}

/// The names of an enum's variants, and what they hold. The second list is empty if none holds anything.
fn variants_of(ty: &Type) -> Option<(&Variants, &[Option<Type>])> {
    match ty {
        Type::Enum(names) => Some((names, &[])),
        Type::Union(union) => Some((union.names(), union.types())),
        _ => None,
    }
}

fn new_position(name: &str, new: &Variants) -> Result<usize, String> {
    new.position(name).ok_or_else(|| format!("the variant `{name}` is gone, and becomes the default"))
}

impl Conversion {
    /// `None` if the types have nothing in common.
    pub fn between(from: &Type, to: &Type, worlds: Worlds<'_>) -> Option<Self> {
        let conversion = match (from, to) {
            (Type::Enum(old), Type::Enum(new)) if old != new => {
                Self::Variant(old.iter().map(|name| Ok(new_position(name, new)? as i64)).collect())
            }
            (Type::Ref(old), Type::Ref(new)) if old == new => Self::of_references(old, worlds),
            (Type::Text(_) | Type::String, Type::Text(bytes)) if from != to => {
                Self::Text { bytes_max: Some(*bytes as usize) }
            }
            (Type::Text(_), Type::String) => Self::Text { bytes_max: None },
            (Type::Record(old), Type::Record(new)) => Self::of_fields(old, new, worlds),
            (Type::Option(old), Type::Option(new)) => Self::of_options(old, new, worlds)?,
            (_, Type::Option(new)) => {
                Self::Wrapped { inner: Self::between(from, new, worlds)?.into(), zero: vec![0; new.width()] }
            }
            (Type::Union(_), _) | (_, Type::Union(_)) => Self::of_variants(from, to, worlds)?,
            (Type::List { .. } | Type::Array { .. } | Type::Vec(_), _) => Self::of_items(from, to, worlds)?,
            _ if from == to => Self::Copy,
            _ => return None,
        };
        Some(if from == to && conversion.copies_each_part() { Self::Copy } else { conversion })
    }

    fn copies_each_part(&self) -> bool {
        let copies = |conversion: &Self| matches!(conversion, Self::Copy);
        match self {
            Self::Sequence(sequence) => copies(&sequence.item),
            Self::Record(record) => record.old.iter().all(|(_, field)| copies(field)),
            Self::Union(union) => {
                union.variants.iter().flat_map(|variant| &variant.held).all(|(_, held)| copies(held))
            }
            _ => false,
        }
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

    fn of_items(from: &Type, to: &Type, worlds: Worlds<'_>) -> Option<Self> {
        let (old, old_room) = items_of(from)?;
        let (new, room) = items_of(to)?;
        Some(Self::Sequence(Box::new(Sequence {
            item: Self::between(old, new, worlds)?,
            old_item: layout(old),
            old_length: old_room.filter(|_| matches!(from, Type::Array { .. })),
            zero: vec![0; new.width()],
            room,
            is_array: matches!(to, Type::Array { .. }),
        })))
    }

    fn of_fields(old: &[Field], new: &[Field], worlds: Worlds<'_>) -> Self {
        let mut record =
            Record { old: Vec::new(), new: new.iter().map(|field| (layout(&field.ty), None)).collect() };
        for (source, Field { name, ty }) in old.iter().enumerate() {
            let target = new.iter().position(|field| field.name == *name);
            let conversion = match target.and_then(|at| Some((at, Self::between(ty, &new[at].ty, worlds)?))) {
                Some((target, conversion)) => {
                    record.new[target].1 = Some(source);
                    conversion
                }
                None => Self::Dropped(format!("the field `{name}` of type {ty} is gone")),
            };
            record.old.push((layout(ty), conversion));
        }
        Self::Record(record.into())
    }

    fn of_options(old: &Type, new: &Type, worlds: Worlds<'_>) -> Option<Self> {
        let none = OldVariant { position: Ok(0), held: None, zero: Vec::new() };
        let held = Some((layout(old), Self::between(old, new, worlds)?));
        let some = OldVariant { position: Ok(1), held, zero: vec![0; new.width()] };
        Some(Self::Union(Box::new(Union { variants: vec![none, some], width: 1 + new.width() })))
    }

    fn of_variants(from: &Type, to: &Type, worlds: Worlds<'_>) -> Option<Self> {
        let (old_names, old_types) = variants_of(from)?;
        let (new_names, new_types) = variants_of(to)?;
        let variants = old_names.iter().enumerate().map(|(at, name)| {
            let position = new_position(name, new_names);
            let new = position.as_ref().ok().and_then(|position| new_types.get(*position)?.as_ref());
            let held = old_types.get(at).and_then(Option::as_ref).map(|old| {
                let dropped =
                    || Self::Dropped(format!("the variant `{name}` no longer holds {}", old.abridged()));
                (layout(old), new.and_then(|new| Self::between(old, new, worlds)).unwrap_or_else(dropped))
            });
            OldVariant { position, held, zero: vec![0; new.map_or(0, Type::width)] }
        });
        Some(Self::Union(Box::new(Union { variants: variants.collect(), width: to.width() })))
    }

    /// Makes `to` the new value for `from`. It has those parts of `default` for which `from` has nothing.
    pub fn convert<'a>(
        &'a self,
        from: &[i64],
        default: &[i64],
        to: &mut Vec<i64>,
        lose: &mut dyn FnMut(&'a str),
    ) {
        to.clear();
        self.append(from, default, to, lose);
        if to.len() > Type::VALUE_CELLS_MAX {
            lose("a value is too long in its new type, and becomes the default");
            to.clear();
            to.extend_from_slice(default);
        }
    }

    fn append<'a>(&'a self, from: &[i64], default: &[i64], to: &mut Vec<i64>, lose: &mut dyn FnMut(&'a str)) {
        let mut map = |entry: &'a Result<i64, String>| {
            to.push(*entry.as_ref().inspect_err(|cause| lose(cause)).unwrap_or(&default[0]));
        };
        match self {
            Self::Copy => to.extend_from_slice(from),
            Self::Variant(mapping) => map(&mapping[from[0] as usize]),
            Self::Prototype(_) if from[0] == entity::NONE => to.push(entity::NONE),
            Self::Prototype(mapping) => map(&mapping[entity::slot(from[0]) as usize]),
            Self::Dropped(_) => {
                self.note_drop(from, lose);
                to.extend_from_slice(default);
            }
            Self::Text { bytes_max } => {
                let text = text_in(from);
                let kept = &text[..text.floor_char_boundary(bytes_max.unwrap_or(usize::MAX))];
                if kept.len() < text.len() {
                    lose("a text no longer fits, and is cut short");
                }
                append_text(kept, to);
                pad(to, bytes_max.map_or(0, |max| max.div_ceil(8) - kept.len().div_ceil(8)));
            }
            Self::Sequence(sequence) => sequence.append(from, to, lose),
            Self::Record(record) => record.append(from, default, to, lose),
            Self::Union(union) => union.append(from, default, to, lose),
            Self::Wrapped { inner, zero } => {
                to.push(1);
                inner.append(from, zero, to, lose);
            }
        }
    }

    /// Reports the loss of a value that has no place in the new type, unless it is zero.
    fn note_drop<'a>(&'a self, value: &[i64], lose: &mut dyn FnMut(&'a str)) {
        if let Self::Dropped(cause) = self
            && value.iter().any(|cell| *cell != 0)
        {
            lose(cause);
        }
    }
}

fn pad(cells: &mut Vec<i64>, count: usize) {
    cells.resize(cells.len() + count, 0);
}

impl Sequence {
    fn append<'a>(&'a self, from: &[i64], to: &mut Vec<i64>, lose: &mut dyn FnMut(&'a str)) {
        let (old_length, items) =
            self.old_length.map_or((from[0] as usize, &from[1..]), |length| (length, from));
        let length = old_length.min(self.room.unwrap_or(usize::MAX));
        if length < old_length {
            lose("a list no longer fits, and is cut short");
        }
        if !self.is_array {
            to.push(length as i64);
        }
        for item in self.old_item.values(items).take(length) {
            // The whole value is going to be dropped.
            if to.len() > Type::VALUE_CELLS_MAX {
                return;
            }
            self.item.append(item, &self.zero, to, lose);
        }
        pad(to, self.room.map_or(0, |room| (room - length) * self.zero.len()));
    }
}

impl Record {
    fn append<'a>(
        &'a self,
        mut from: &[i64],
        mut default: &[i64],
        to: &mut Vec<i64>,
        lose: &mut dyn FnMut(&'a str),
    ) {
        let values: Vec<&[i64]> = self.old.iter().map(|(layout, _)| take_value(layout, &mut from)).collect();
        for (source, (_, conversion)) in self.old.iter().enumerate() {
            if matches!(conversion, Conversion::Dropped(_))
                && self.new.iter().all(|(_, used)| *used != Some(source))
            {
                conversion.note_drop(values[source], lose);
            }
        }
        for (layout, source) in &self.new {
            let default = take_value(layout, &mut default);
            match *source {
                Some(source) => self.old[source].1.append(values[source], default, to, lose),
                None => to.extend_from_slice(default),
            }
        }
    }
}

fn take_value<'c>(layout: &Layout, cells: &mut &'c [i64]) -> &'c [i64] {
    cells.split_off(..layout.measure(cells)).unwrap_or_default()
}

impl Union {
    fn append<'a>(&'a self, from: &[i64], default: &[i64], to: &mut Vec<i64>, lose: &mut dyn FnMut(&'a str)) {
        let OldVariant { position, held, zero } = &self.variants[from[0] as usize];
        match position {
            Ok(position) => to.push(*position as i64),
            Err(cause) => {
                lose(cause);
                return to.extend_from_slice(default);
            }
        }
        match held {
            Some((layout, conversion)) => {
                conversion.append(take_value(layout, &mut &from[1..]), zero, to, lose)
            }
            None => to.extend_from_slice(zero),
        }
        pad(to, self.width - 1 - zero.len());
    }
}
