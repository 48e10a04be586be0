//! Finds a mod's tables, columns and services by the ids that its description gives them.

/// A position in the listings, the columns, the services or the imported functions of a mod.
#[derive(Clone, Copy)]
pub(crate) enum Item {
    Listing(usize),
    Column(usize),
    Service(usize),
    Function(usize),
}

/// Almost every call of the host looks up an id, so a hash table gives the position to try first.
///
/// The mod chooses the ids. If they collide, a binary search follows, so no choice makes a look-up slow.
#[derive(Clone, Default)]
pub(crate) struct ItemMap {
    sorted: Vec<(u64, Item)>,
    /// For each hash, a position in `sorted`. A description has too few items to overflow it.
    positions: Box<[u16]>,
    multiplier: u64,
}

impl ItemMap {
    /// `sorted` is in the order of the ids. Of several hash functions, this takes the one with the fewest collisions.
    pub fn new(sorted: Vec<(u64, Item)>) -> Self {
        const MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;
        const ATTEMPTS: u32 = 16;
        let positions = vec![0; 8 * sorted.len()].into();
        let mut map = Self { sorted, positions, multiplier: MULTIPLIER };
        let multipliers = (1..=ATTEMPTS).map(|power| MULTIPLIER.wrapping_pow(power));
        let best = multipliers.min_by_key(|multiplier| map.fill(*multiplier));
        map.fill(best.unwrap_or(MULTIPLIER));
        map
    }

    /// Fills the hash table, and returns how many ids it does not lead to.
    fn fill(&mut self, multiplier: u64) -> usize {
        self.multiplier = multiplier;
        for position in 0..self.sorted.len() {
            self.positions[self.hash(self.sorted[position].0)] = position as u16;
        }
        self.sorted.iter().filter(|(id, _)| self.get_by_hash(*id).is_none()).count()
    }

    #[inline(always)]
    fn hash(&self, id: u64) -> usize {
        (((id.wrapping_mul(self.multiplier) >> 32) * self.positions.len() as u64) >> 32) as usize
    }

    #[inline(always)]
    pub fn get(&self, id: u64) -> Option<Item> {
        self.get_by_hash(id).or_else(|| self.search(id)).copied()
    }

    #[inline(always)]
    fn get_by_hash(&self, id: u64) -> Option<&Item> {
        let position = *self.positions.get(self.hash(id))?;
        let (found, item) = self.sorted.get(usize::from(position))?;
        (*found == id).then_some(item)
    }

    #[cold]
    fn search(&self, id: u64) -> Option<&Item> {
        let position = self.sorted.binary_search_by_key(&id, |(id, _)| *id).ok()?;
        Some(&self.sorted[position].1)
    }
}

#[cfg(test)]
mod tests {
    use super::{Item, ItemMap};

    #[test]
    fn every_id_is_found_whether_or_not_it_collides() {
        let id_at = |position: usize| (position as u64).pow(3) * 2;
        let map =
            ItemMap::new((0..4_000).map(|position| (id_at(position), Item::Column(position))).collect());
        assert!((0..4_000).any(|position| map.get_by_hash(id_at(position)).is_none()), "some collide");
        for position in 0..4_000 {
            assert!(matches!(map.get(id_at(position)), Some(Item::Column(found)) if found == position));
            assert!(map.get(id_at(position) + 1).is_none());
        }
        assert!(ItemMap::new(Vec::new()).get(0).is_none());
    }
}
