//! Finding one page of a sorted table, without sorting the rest.

use modstep_world::Type;

use crate::{Locale, Table};

/// Which page is wanted.
pub(super) struct Page {
    pub descending: bool,
    pub skip: usize,
    /// A slot whose page is wanted instead.
    pub around: Option<u32>,
    pub rows_max: usize,
}

impl Page {
    /// How many rows come before the page, and its slots.
    pub fn of(
        &self,
        table: Table<'_>,
        column: Option<usize>,
        slots: Vec<u32>,
        locale: &Locale,
    ) -> (usize, Vec<u32>) {
        let Some(position) = column else { return self.by(slots, |slot| slot) };
        let cells = table.stored().column(position);
        match &table.schema().columns[position].ty {
            Type::Fx | Type::Int | Type::Bool | Type::Enum(_) => self.by(slots, |slot| cells.cell(slot)),
            Type::Text(_) | Type::String => {
                self.by(slots, |slot| table.at(slot).argument(position).word().to_lowercase())
            }
            Type::Ref(target) => {
                let Some(target) = table.world().table(target) else { return self.by(slots, |slot| slot) };
                let ranks = ranks_by_name(target, locale);
                let rank = |slot: u32| ranks.get(slot as usize).copied().unwrap_or(slot);
                self.by(slots, |slot| target.stored().living(cells.cell(slot)).map(rank))
            }
            // A list begins with its length, and a record with its first field.
            _ => self.by(slots, |slot| cells.get(slot)),
        }
    }

    fn by<Key: Ord>(&self, slots: Vec<u32>, key: impl Fn(u32) -> Key) -> (usize, Vec<u32>) {
        let order = |left: &(Key, u32), right: &(Key, u32)| {
            let by_key = if self.descending { right.0.cmp(&left.0) } else { left.0.cmp(&right.0) };
            by_key.then(left.1.cmp(&right.1))
        };
        let around = self.around.and_then(|slot| slots.binary_search(&slot).ok());
        let mut keyed: Vec<_> = slots.into_iter().map(|slot| (key(slot), slot)).collect();
        let start_of_page = |rank: usize| rank - rank % self.rows_max;
        let skipped = match around {
            Some(at) => start_of_page(keyed.iter().filter(|other| order(other, &keyed[at]).is_lt()).count()),
            None if self.skip < keyed.len() => self.skip,
            None => start_of_page(keyed.len().saturating_sub(1)),
        };
        if skipped + self.rows_max < keyed.len() {
            keyed.select_nth_unstable_by(skipped + self.rows_max, order);
            keyed.truncate(skipped + self.rows_max);
        }
        if skipped > 0 {
            keyed.select_nth_unstable_by(skipped, order);
        }
        keyed[skipped..].sort_unstable_by(order);
        (skipped, keyed[skipped..].iter().map(|(_, slot)| *slot).collect())
    }
}

/// Each slot's place in the order of names. It is empty if the table's rows have no names.
fn ranks_by_name(table: Table<'_>, locale: &Locale) -> Vec<u32> {
    if table.stored().names().is_empty() && !table.columns().iter().any(|name| name == "name") {
        return Vec::new();
    }
    let mut named: Vec<_> = table.rows().map(|row| (locale.name(row).to_lowercase(), row.slot())).collect();
    named.sort_unstable();
    let mut ranks = vec![0; table.stored().extent()];
    for (rank, (_, slot)) in (0..).zip(named) {
        ranks[slot as usize] = rank;
    }
    ranks
}
