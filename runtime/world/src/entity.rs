//! An entity's id is one cell: its generation in the upper half and its slot in the lower.

/// The id of no entity. Generations start at one.
pub const NONE: i64 = 0;

#[inline]
pub const fn id(slot: u32, generation: u32) -> i64 {
    (generation as i64) << 32 | slot as i64
}

#[inline]
pub const fn slot(id: i64) -> u32 {
    id as u32
}

#[inline]
pub const fn generation(id: i64) -> u32 {
    (id >> 32) as u32
}

/// How people see an id: `slot:generation`.
pub fn label(id: i64) -> String {
    format!("{}:{}", slot(id), generation(id))
}

/// The id that [`label`] gave this text for.
pub fn parse(text: &str) -> Option<i64> {
    let (slot, generation) = text.split_once(':')?;
    let generation = generation.parse::<i32>().ok().filter(|generation| *generation > 0)?;
    Some(id(slot.parse().ok()?, generation as u32))
}
