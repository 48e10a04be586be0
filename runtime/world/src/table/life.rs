//! Spawning and despawning.
//!
//! A slot's life cell holds its generation in the upper half. The lower half is zero for a free slot,
//! and otherwise one more than the number of the row's creator. A spawn takes its slot at once, so
//! that others can refer to it, and sets the lower half's sign bit until the boundary.

use super::Table;
use crate::{PAGE_ROWS, SLOTS_MAX, entity};

const ARRIVING: i64 = 1 << 31;

/// What one creator has in a table.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Holding {
    /// Its rows, living or arriving.
    pub rows: u32,
    /// The most that it has had at a boundary. Rows never move, so that room is never given back.
    pub peak: u32,
}

/// What a reference leads to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target(u32);

impl Target {
    const NONE: Self = Self(u32::MAX);

    /// Its slot, if it is alive.
    #[inline]
    pub fn living(self) -> Option<u32> {
        (self.0 & ARRIVING as u32 == 0).then_some(self.0)
    }

    /// Its slot, if it is living or arriving.
    #[inline]
    pub fn existing(self) -> Option<u32> {
        (self != Self::NONE).then_some(self.0 & !ARRIVING as u32)
    }
}

impl Table {
    /// The id of whatever is in a slot, or was last.
    #[inline]
    pub fn id(&self, slot: u32) -> i64 {
        entity::id(slot, entity::generation(self.life.cell(slot)))
    }

    /// Appends the ids in slots that are occupied.
    pub fn gather_ids(&self, slots: &[u32], ids: &mut Vec<i64>) {
        if !self.has_reused_slot {
            return ids.extend(slots.iter().map(|slot| entity::id(*slot, 1)));
        }
        let start = ids.len();
        self.life.gather(slots, ids);
        ids[start..]
            .iter_mut()
            .zip(slots)
            .for_each(|(life, slot)| *life = entity::id(*slot, entity::generation(*life)));
    }

    /// The slot of a living entity.
    #[inline]
    pub fn living(&self, id: i64) -> Option<u32> {
        let life = self.life.cell(entity::slot(id));
        ((life ^ id) >> 32 == 0 && life as i32 > 0).then_some(entity::slot(id))
    }

    /// The slot of an entity that is living or arriving.
    #[inline]
    pub fn existing(&self, id: i64) -> Option<u32> {
        let life = self.life.cell(entity::slot(id));
        ((life ^ id) >> 32 == 0 && life as i32 != 0).then_some(entity::slot(id))
    }

    /// Appends what each of `ids` leads to.
    pub fn resolve(&self, ids: &[i64], targets: &mut Vec<Target>) {
        if self.is_pristine() {
            let first = entity::id(0, 1);
            let slots = ids.iter().map(|id| id.wrapping_sub(first) as u64);
            let extent = u64::from(self.extent);
            return targets
                .extend(slots.map(|slot| if slot < extent { Target(slot as u32) } else { Target::NONE }));
        }
        targets.extend(ids.iter().map(|&id| match self.life.cell(entity::slot(id)) {
            life if (life ^ id) >> 32 != 0 || life as u32 == 0 => Target::NONE,
            life => Target(entity::slot(id) | (life & ARRIVING) as u32),
        }));
    }

    /// Whether every slot holds a living row of the first generation, as in most tables that others refer
    /// to. Ids then follow from slots, with no need to read the life column.
    #[inline]
    fn is_pristine(&self) -> bool {
        !self.has_reused_slot && self.alive.len() == self.extent()
    }

    /// Whether an entity has ever had this id.
    #[inline]
    pub fn has_issued(&self, id: i64) -> bool {
        (1..=self.life.cell(entity::slot(id)) >> 32).contains(&(id >> 32))
    }

    /// Who spawned the row in an occupied slot.
    pub fn creator(&self, slot: u32) -> usize {
        (self.life.cell(slot) & (ARRIVING - 1)) as usize - 1
    }

    pub fn holding(&self, creator: usize) -> Holding {
        self.holdings.get(creator).copied().unwrap_or_default()
    }

    pub fn holdings(&self) -> &[Holding] {
        &self.holdings
    }

    /// How many more rows can be spawned.
    pub fn room(&self) -> usize {
        SLOTS_MAX - self.extent() + self.free.len()
    }

    /// Takes the lowest free slot for a row of defaults, which comes alive at the boundary.
    pub fn spawn(&mut self, creator: usize) -> i64 {
        let slot = self.free.first().unwrap_or(self.extent);
        self.free.remove(slot);
        if slot == self.extent {
            self.extent += 1;
            if (slot as usize).is_multiple_of(PAGE_ROWS) {
                self.prepare_sleep(slot as usize / PAGE_ROWS);
            }
        }
        let previous = self.life.cell(slot);
        let generation = entity::generation(previous) + 1;
        self.life.set(slot, &[entity::id(creator as u32 + 1, generation) | ARRIVING]);
        self.has_reused_slot |= generation > 1;
        self.arriving.push((slot, previous));
        self.holding_mut(creator).rows += 1;
        entity::id(slot, generation)
    }

    /// Takes back the latest spawn, and leaves no trace of it.
    pub fn undo_spawn(&mut self) {
        if let Some((slot, previous)) = self.arriving.pop() {
            self.vacate(slot, previous);
        }
    }

    /// Marks an occupied slot to be emptied at the boundary.
    pub fn despawn(&mut self, slot: u32) {
        self.leaving.push(slot);
    }

    /// The slots spawned since the last boundary, in order.
    pub fn arriving(&self) -> impl ExactSizeIterator<Item = u32> + '_ {
        self.arriving.iter().map(|(slot, _)| *slot)
    }

    /// The slots despawned since the last boundary, in order, each once.
    pub fn leaving(&mut self) -> &[u32] {
        self.leaving.sort_unstable();
        self.leaving.dedup();
        &self.leaving
    }

    /// Despawns every living row.
    pub fn despawn_all(&mut self) {
        self.alive.iter().for_each(|slot| self.leaving.push(slot));
    }

    /// The boundary. Arrivals come first, so that a row spawned and despawned in one step is gone.
    pub fn settle(&mut self) {
        if self.arriving.is_empty() && self.leaving.is_empty() {
            return;
        }
        if !self.schema.kind.is_queue() {
            self.holdings.iter_mut().for_each(|holding| holding.peak = holding.peak.max(holding.rows));
        }
        for (slot, _) in std::mem::take(&mut self.arriving) {
            self.life.set(slot, &[self.life.cell(slot) & !ARRIVING]);
            self.alive.insert(slot);
            if self.schema.sleeps && self.sleep.cell(slot) == 0 {
                self.awake.insert(slot);
            }
            for (index, column) in self.indexes.iter_mut().zip(&self.columns) {
                index.iter_mut().for_each(|index| index.insert(slot, column.get(slot)));
            }
        }
        self.leaving();
        for slot in std::mem::take(&mut self.leaving) {
            for (index, column) in self.indexes.iter_mut().zip(&self.columns) {
                index.iter_mut().for_each(|index| index.remove(slot, column.get(slot)));
            }
            let generation = if self.schema.kind.is_queue() { 0 } else { self.life.cell(slot) >> 32 };
            self.vacate(slot, generation << 32);
        }
    }

    fn vacate(&mut self, slot: u32, life: i64) {
        self.wake(slot);
        self.awake.remove(slot);
        self.alive.remove(slot);
        self.holding_mut(self.creator(slot)).rows -= 1;
        for (column, schema) in self.columns.iter_mut().zip(&self.schema.columns) {
            column.set(slot, &schema.default);
        }
        self.life.set(slot, &[life]);
        self.release(slot);
        while self.extent > 0 && self.life.cell(self.extent - 1) == 0 {
            self.extent -= 1;
            self.free.remove(self.extent);
            if self.extent().is_multiple_of(PAGE_ROWS) {
                self.release_pages();
            }
        }
    }

    /// Messages and undone spawns count against no lasting quota, so their room is given back. One spare
    /// page stays, or a table at the edge of one would allocate at every step.
    #[cold]
    fn release_pages(&mut self) {
        let pages = self.extent() / PAGE_ROWS + 1;
        self.stored_mut().for_each(|column| column.pages.truncate(pages));
        self.timers.truncate(pages * PAGE_ROWS);
    }

    /// Offers an empty slot for reuse, unless its generations have run out. So no id is issued twice, and
    /// all are positive, which leaves the negative ones for provisional references.
    pub(super) fn release(&mut self, slot: u32) {
        if entity::generation(self.life.cell(slot)) < i32::MAX as u32 {
            self.free.insert(slot);
        }
    }

    pub(super) fn holding_mut(&mut self, creator: usize) -> &mut Holding {
        if creator >= self.holdings.len() {
            self.holdings.resize(creator + 1, Holding::default());
        }
        &mut self.holdings[creator]
    }
}
