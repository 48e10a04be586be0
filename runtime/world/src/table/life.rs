//! Spawning and despawning.
//!
//! A slot's life cell holds its generation in the upper half. The lower half is zero for a free slot,
//! and otherwise one more than the number of the row's creator. A spawn takes its slot at once, so
//! that others can refer to it, and sets the lower half's sign bit until the boundary.

use std::ops::Range;

use super::Table;
use crate::slots::is_ascending;
use crate::{PAGE_ROWS, SLOTS_MAX, Target, entity, target};

const ARRIVING: i64 = target::ARRIVING as i64;

/// What one creator has in a table.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CreatorRows {
    /// Its rows, living or arriving.
    pub rows: u32,
    /// The most that it has had at a boundary. Rows never move, so that room is never given back.
    pub peak: u32,
}

impl Table {
    /// A slot's life cell. A square of a grid stores none, and counts as the first row that the runtime put there.
    #[inline(always)]
    fn life_of(&self, slot: u32) -> i64 {
        match self.blocks {
            None => self.life.cell(slot),
            Some(_) => entity::id(1, 1) * i64::from(self.alive.contains(slot)),
        }
    }

    /// The id of whatever is in a slot, or was last.
    #[inline]
    pub fn id(&self, slot: u32) -> i64 {
        match self.generations.get(slot) {
            0 => entity::id(slot, entity::generation(self.life_of(slot))),
            generation => entity::id(slot, generation.into()),
        }
    }

    /// Copies the generations of the first slots. Zero stands for a row that is not alive, or is of a high generation.
    pub fn copy_generations(&self, generations: &mut [u8]) {
        self.generations.copy_to(generations);
    }

    /// Appends the ids in slots that are occupied, distinct and in order.
    pub fn gather_ids(&self, slots: &[u32], ids: &mut Vec<i64>) {
        if !self.has_reused_slot {
            return ids.extend(slots.iter().map(|slot| entity::id(*slot, 1)));
        }
        let start = ids.len();
        self.life.gather(slots, ids);
        for (life, slot) in ids[start..].iter_mut().zip(slots) {
            *life = entity::id(*slot, entity::generation(*life));
        }
    }

    /// Appends the ids in a run of occupied slots of one page.
    pub fn append_ids(&self, slots: Range<u32>, ids: &mut Vec<i64>) {
        match self.life.page(slots.start as usize / PAGE_ROWS).filter(|_| self.has_reused_slot) {
            Some(page) => {
                let lives = page[slots.start as usize % PAGE_ROWS..].iter().zip(slots);
                ids.extend(lives.map(|(life, slot)| entity::id(slot, entity::generation(*life))));
            }
            None => ids.extend(slots.map(|slot| entity::id(slot, 1))),
        }
    }

    pub fn prefetch_ids(&self, page: usize) {
        if self.has_reused_slot {
            self.life.prefetch(page);
        }
    }

    /// The slot of a living entity.
    #[inline(always)]
    pub fn living(&self, id: i64) -> Option<u32> {
        if self.generations.confirms(id) {
            return Some(entity::slot(id));
        }
        let life = self.life_of(entity::slot(id));
        ((life ^ id) >> 32 == 0 && life as i32 > 0).then_some(entity::slot(id))
    }

    /// The slot of an entity that is living or arriving.
    #[inline(always)]
    pub fn existing(&self, id: i64) -> Option<u32> {
        if self.generations.confirms(id) {
            return Some(entity::slot(id));
        }
        let life = self.life_of(entity::slot(id));
        ((life ^ id) >> 32 == 0 && life as i32 != 0).then_some(entity::slot(id))
    }

    /// Appends what each of `ids` leads to.
    pub fn resolve(&self, ids: &[i64], targets: &mut Vec<Target>) {
        if self.has_only_first_rows() {
            // In halves and without a branch, which lets the compiler take several at a time.
            let extent = self.extent;
            let is_gone = |id: i64| (entity::generation(id) != 1) | (entity::slot(id) >= extent);
            let target = |&id| Target(entity::slot(id) | u32::from(is_gone(id)).wrapping_neg());
            return targets.extend(ids.iter().map(target));
        }
        targets.extend(ids.iter().map(|&id| self.target(id)));
    }

    #[inline]
    fn target(&self, id: i64) -> Target {
        if self.generations.confirms(id) {
            return Target(entity::slot(id));
        }
        match self.life_of(entity::slot(id)) {
            life if (life ^ id) >> 32 != 0 || life as u32 == 0 => Target::NONE,
            life => Target(entity::slot(id) | (life & ARRIVING) as u32),
        }
    }

    /// Whether every slot holds a living row of the first generation, as in most tables that others refer
    /// to. Ids then follow from slots, with no need to read the life column.
    #[inline]
    fn has_only_first_rows(&self) -> bool {
        !self.has_reused_slot && self.alive.len() == self.extent()
    }

    /// Whether an entity has ever had this id.
    #[inline]
    pub fn has_issued(&self, id: i64) -> bool {
        if self.has_only_first_rows() {
            return (id.wrapping_sub(entity::id(0, 1)) as u64) < u64::from(self.extent);
        }
        self.generations.confirms(id) || (1..=self.life_of(entity::slot(id)) >> 32).contains(&(id >> 32))
    }

    /// Whether each of these ids is none, or has been issued.
    #[inline]
    pub fn has_issued_all(&self, mut ids: impl Iterator<Item = i64>) -> bool {
        if !self.has_only_first_rows() {
            return ids.all(|id| id == entity::NONE || self.has_issued(id));
        }
        // Without an early exit, the compiler can check several ids at a time.
        let extent = self.extent;
        let is_issued = |id: i64| (entity::generation(id) == 1) & (entity::slot(id) < extent);
        ids.fold(true, |all, id| all & (is_issued(id) | (id == entity::NONE)))
    }

    /// Who spawned the row in an occupied slot.
    pub fn creator(&self, slot: u32) -> usize {
        creator(self.life_of(slot))
    }

    #[inline]
    pub fn holding(&self, creator: usize) -> CreatorRows {
        self.holdings.get(creator).copied().unwrap_or_default()
    }

    pub fn holdings(&self) -> &[CreatorRows] {
        &self.holdings
    }

    /// How many more rows can be spawned.
    pub fn room(&self) -> usize {
        SLOTS_MAX - self.extent() + self.free.len()
    }

    /// Takes the lowest free slot for a row of defaults, which comes alive at the boundary.
    pub fn spawn(&mut self, creator: usize) -> i64 {
        let slot = self.spawn_many(creator, 1)[0];
        self.id(slot)
    }

    /// Spawns so many rows, and gives their slots.
    pub fn spawn_many(&mut self, creator: usize, count: usize) -> &[u32] {
        let start = self.arriving.len();
        let reused = count.min(self.free.len());
        self.free.take_lowest(reused, &mut self.arriving);
        let fresh = self.extent..self.extent + (count - reused) as u32;
        let new_pages = self.extent().div_ceil(PAGE_ROWS)..(fresh.end as usize).div_ceil(PAGE_ROWS);
        for page in new_pages {
            self.prepare_sleep(page);
        }
        self.extent = fresh.end;
        self.arriving.extend(fresh);
        let mut generations = 0;
        self.life.update(&self.arriving[start..], |life| {
            generations |= *life;
            *life = entity::id(creator as u32 + 1, entity::generation(*life) + 1) | ARRIVING;
        });
        self.has_reused_slot |= generations != 0;
        self.holding_mut(creator).rows += count as u32;
        &self.arriving[start..]
    }

    /// Takes back the latest spawns, and leaves no trace of them.
    pub fn undo_spawns(&mut self, count: usize) {
        let slots = self.arriving.split_off(self.arriving.len() - count);
        self.free_slots(&slots, |generation| generation - 1);
    }

    /// Marks an occupied slot to be emptied at the boundary.
    pub fn despawn(&mut self, slot: u32) {
        self.leaving.push(slot);
        self.leave_keys(slot);
    }

    /// The slots despawned since the last boundary, in the order of the calls until [`Table::leaving`] sorts them.
    pub fn despawns(&self) -> &[u32] {
        &self.leaving
    }

    /// The slots spawned since the last boundary, in order.
    pub fn arriving(&self) -> impl ExactSizeIterator<Item = u32> + '_ {
        self.arriving.iter().copied()
    }

    /// The slots despawned since the last boundary, in order, each once.
    pub fn leaving(&mut self) -> &[u32] {
        self.sort_leaving();
        &self.leaving
    }

    fn sort_leaving(&mut self) {
        if !is_ascending(&self.leaving) {
            self.leaving.sort_unstable();
            self.leaving.dedup();
        }
    }

    /// Despawns every living row.
    pub fn despawn_all(&mut self) {
        self.alive.append_to(&mut self.leaving);
    }

    /// The boundary. Arrivals come first, so that a row spawned and despawned in one step is gone.
    pub fn settle(&mut self) {
        if self.arriving.is_empty() && self.leaving.is_empty() {
            return;
        }
        let arriving = std::mem::take(&mut self.arriving);
        self.sort_leaving();
        let leaving = std::mem::take(&mut self.leaving);
        let is_message = self.schema.kind.is_message();
        if !is_message {
            for holding in &mut self.holdings {
                holding.peak = holding.peak.max(holding.rows);
            }
            for &slot in &arriving {
                self.generations.set_alive(slot, entity::generation(self.life.cell(slot)));
            }
            for &slot in &leaving {
                self.generations.set_gone(slot);
            }
        }
        self.life.update(&arriving, |life| *life &= !ARRIVING);
        self.alive.insert_all(&arriving);
        if self.sleeps {
            let awake = arriving.iter().filter(|slot| self.sleep.cell(**slot) == 0);
            for slot in awake {
                self.awake.insert(*slot);
            }
        }
        for (index, column) in self.indexes.iter_mut().zip(&self.columns) {
            let Some(index) = index else { continue };
            for &slot in &arriving {
                index.insert(column, slot);
            }
            for &slot in &leaving {
                index.remove(column, slot);
            }
        }
        self.enter_keys(&arriving);
        self.free_slots(&leaving, |generation| if is_message { 0 } else { generation });
        // Messages come and go in every step, so their lists are kept, unless they have become too large.
        if is_message {
            self.arriving = emptied(arriving);
            self.leaving = emptied(leaving);
        }
    }

    /// Empties slots. `kept_generation` gives the generation that each keeps.
    fn free_slots(&mut self, slots: &[u32], kept_generation: impl Fn(u32) -> u32) {
        if self.sleeps {
            for slot in slots {
                self.wake(*slot);
            }
            self.awake.remove_all(slots);
        }
        if !self.keys.is_empty() {
            slots.iter().for_each(|slot| _ = self.leave_keys(*slot));
        }
        self.alive.remove_all(slots);
        for column in &mut self.columns {
            column.reset(slots);
        }
        self.free.insert_all(slots);
        self.life.update_runs(slots, |first_slot, lives| {
            // Rows that were spawned together have equal life cells, and are handled together.
            let are_equal = lives.iter().fold(0, |differences, life| differences | (life ^ lives[0])) == 0;
            let group_rows = if are_equal { lives.len() } else { 1 };
            for (lives, slot) in lives.chunks_mut(group_rows).zip(first_slot..) {
                self.holdings[creator(lives[0])].rows -= group_rows as u32;
                let life = entity::id(0, kept_generation(entity::generation(lives[0])));
                lives.fill(life);
                if is_out_of_generations(life) {
                    self.free.remove_range(slot..slot + group_rows as u32);
                }
            }
        });
        let old_extent = self.extent;
        self.extent = self.life.end_of_nonzero_cells(old_extent);
        self.free.remove_range(self.extent..old_extent);
        if self.extent().div_ceil(PAGE_ROWS) < (old_extent as usize).div_ceil(PAGE_ROWS) {
            self.release_pages();
        }
    }

    /// Frees the pages past the table's extent, because messages and undone spawns are not charged to any
    /// lasting quota. One spare page stays, or a table that ends near a page's edge would allocate in every
    /// step.
    #[cold]
    fn release_pages(&mut self) {
        let pages = self.extent().div_ceil(PAGE_ROWS) + 1;
        for column in self.stored_mut() {
            column.pages.truncate(pages);
        }
        self.timers.truncate(pages * PAGE_ROWS);
    }

    pub(super) fn holding_mut(&mut self, creator: usize) -> &mut CreatorRows {
        if creator >= self.holdings.len() {
            self.holdings.resize(creator + 1, CreatorRows::default());
        }
        &mut self.holdings[creator]
    }
}

/// An empty list that reuses the memory of `slots`, as far as they needed it.
fn emptied(mut slots: Vec<u32>) -> Vec<u32> {
    slots.shrink_to(2 * slots.len());
    slots.clear();
    slots
}

#[inline]
fn creator(life: i64) -> usize {
    (life & (ARRIVING - 1)) as usize - 1
}

/// A slot whose generations have run out is not reused. So no id is issued twice, and all are positive,
/// which leaves the negative ones for provisional references.
#[inline]
pub(super) fn is_out_of_generations(life: i64) -> bool {
    entity::generation(life) >= i32::MAX as u32
}
