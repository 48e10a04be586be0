//! Amounts that will be added to cells at the commit. They are summed exactly, so their order does not
//! matter, and each worker can keep its own sums.

use std::collections::BTreeMap;

use modstep_world::{TableId, WorldSlice};

use crate::program::ColumnId;

#[derive(Default)]
pub(crate) struct Sums(BTreeMap<ColumnId, Sum>);

/// The amounts for one column. They are kept as a list while there are few, and then as one total for each
/// slot. An amount that would make its total overflow also goes on the list.
#[derive(Default)]
pub(crate) struct Sum {
    listed: Vec<(u32, i64)>,
    totals: Vec<i64>,
}

impl Sums {
    pub fn of(&mut self, place: ColumnId) -> &mut Sum {
        self.0.entry(place).or_default()
    }

    pub fn absorb(&mut self, other: Self) {
        for (place, mut theirs) in other.0 {
            let ours = self.of(place);
            ours.listed.append(&mut theirs.listed);
            if ours.totals.len() < theirs.totals.len() {
                std::mem::swap(&mut ours.totals, &mut theirs.totals);
            }
            ours.accumulate((0..).zip(theirs.totals));
        }
    }

    /// Each table that has amounts, with their number.
    pub fn counts(&self) -> impl Iterator<Item = (TableId, usize)> {
        // A total is much cheaper to apply than a listed amount, and most totals are often zero.
        self.0.iter().map(|(place, sum)| (place.table, sum.listed.len() + sum.totals.len() / 16))
    }

    /// Removes the amounts for this table and the later ones, and returns them.
    pub fn split_off(&mut self, table: TableId) -> Self {
        Self(self.0.split_off(&ColumnId { table, column: 0 }))
    }

    pub fn apply(self, world: &mut WorldSlice<'_>) {
        /// How many rows ahead a cell is prefetched.
        const LOOKAHEAD: usize = 12;
        for (ColumnId { table, column }, sum) in self.0 {
            let table = &mut world[table];
            let wakes = table.schema().columns[column].watch;
            let (mut listed, totals) = sum.finish();
            if wakes || table.is_indexed(column) {
                let nonzero = (0..).zip(totals).filter(|(_, total)| *total != 0);
                listed.extend(nonzero.map(|(slot, total)| (slot, i128::from(total))));
            } else {
                table.add_all(column, &totals);
            }
            for (at, &(slot, total)) in listed.iter().enumerate() {
                if let Some(&(later, _)) = listed.get(at + LOOKAHEAD) {
                    table.column(column).prefetch_row(later);
                }
                let old = table.column(column).cell(slot);
                let new = clamp(total + i128::from(old));
                if new != old {
                    table.set_cell(column, slot, new);
                    if wakes {
                        table.wake(slot);
                    }
                }
            }
        }
    }
}

impl Sum {
    /// Adds amounts to slots below `extent`.
    #[inline]
    pub fn extend(&mut self, amounts: impl Iterator<Item = (u32, i64)>, extent: usize) {
        if self.totals.is_empty() && self.listed.len() * 16 < extent {
            self.listed.extend(amounts.filter(|(_, amount)| *amount != 0));
        } else {
            self.totals.resize(extent.max(self.totals.len()), 0);
            self.accumulate(amounts);
        }
    }

    #[inline]
    fn accumulate(&mut self, amounts: impl Iterator<Item = (u32, i64)>) {
        let totals = &mut self.totals[..];
        let listed = &mut self.listed;
        amounts.for_each(|(slot, amount)| match totals.get_mut(slot as usize) {
            Some(total) if total.checked_add(amount).is_some() => *total += amount,
            _ => listed.push((slot, amount)),
        });
    }

    /// Returns the wide sums of the listed slots, and the totals by slot. The total of a listed slot is zero.
    fn finish(mut self) -> (Vec<(u32, i128)>, Vec<i64>) {
        let listed = std::mem::take(&mut self.listed);
        self.accumulate(listed.into_iter());
        self.listed.sort_unstable_by_key(|(slot, _)| *slot);
        let sums = self.listed.chunk_by(|a, b| a.0 == b.0).map(|run| {
            let total = self.totals.get_mut(run[0].0 as usize).map_or(0, std::mem::take);
            (run[0].0, run.iter().map(|(_, amount)| i128::from(*amount)).sum::<i128>() + i128::from(total))
        });
        (sums.collect(), self.totals)
    }
}

pub(crate) fn clamp(total: i128) -> i64 {
    total.clamp(i64::MIN.into(), i64::MAX.into()) as i64
}
