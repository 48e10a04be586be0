//! Choices that follow from a seed, and are the same on every computer.

use xxhash_rust::xxh3::xxh3_64_with_seed;

pub struct Random {
    seed: u64,
    draws: u64,
    /// One in so many choices that could break a rule does. With zero, none does.
    pub wildness: u64,
}

impl Random {
    pub fn new(seed: u64) -> Self {
        Self { seed, draws: 0, wildness: 0 }
    }

    pub fn below(&mut self, end: usize) -> usize {
        self.draws += 1;
        (xxh3_64_with_seed(&self.draws.to_le_bytes(), self.seed) % end as u64) as usize
    }

    pub fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == 0
    }

    /// Whether to break a rule now.
    pub fn goes_wild(&mut self) -> bool {
        self.wildness > 0 && self.one_in(self.wildness as usize)
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    pub fn pick_from<T>(&mut self, choices: impl Iterator<Item = T>) -> Option<T> {
        let mut choices: Vec<T> = choices.collect();
        (!choices.is_empty()).then(|| choices.swap_remove(self.below(choices.len())))
    }

    /// A number near some edge: of a type, a page, a memory or an entity's generations.
    pub fn edge(&mut self) -> i64 {
        let edges = [0, 2, 8, 64, 1 << 10, 1 << 17, 1 << 31, 1 << 32, 2 << 32, i64::MAX, i64::MIN, -2];
        self.pick(&edges).wrapping_add(self.below(3) as i64 - 1)
    }
}
