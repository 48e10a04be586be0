//! A set of slots that is walked in order, at a cost that follows its members.

use crate::PAGE_ROWS;

const PAGE_WORDS: usize = PAGE_ROWS / 64;

/// One bit for each slot of a page.
pub type PageMask = [u64; PAGE_WORDS];

/// A bit for each slot, and above those a bit and a count for each page.
#[derive(Clone, Debug, Default)]
pub struct Bitset {
    masks: Vec<PageMask>,
    counts: Vec<u16>,
    occupied_pages: Vec<u64>,
    len: usize,
}

impl Bitset {
    /// Makes room, so that inserting a slot below `slots` allocates nothing.
    pub fn reserve(&mut self, slots: usize) {
        let pages = slots.div_ceil(PAGE_ROWS);
        if pages > self.masks.len() {
            self.masks.resize(pages, [0; PAGE_WORDS]);
            self.counts.resize(pages, 0);
            self.occupied_pages.resize(pages.div_ceil(64), 0);
        }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    #[inline]
    pub fn contains(&self, slot: u32) -> bool {
        let (page, word, bit) = locate(slot);
        self.masks.get(page).is_some_and(|mask| mask[word] & bit != 0)
    }

    #[inline]
    pub fn insert(&mut self, slot: u32) {
        let (page, word, bit) = locate(slot);
        if page >= self.masks.len() {
            self.reserve(slot as usize + 1);
        }
        if self.masks[page][word] & bit == 0 {
            self.masks[page][word] |= bit;
            self.counts[page] += 1;
            self.occupied_pages[page / 64] |= 1 << (page % 64);
            self.len += 1;
        }
    }

    #[inline]
    pub fn remove(&mut self, slot: u32) {
        let (page, word, bit) = locate(slot);
        if self.contains(slot) {
            self.masks[page][word] &= !bit;
            self.counts[page] -= 1;
            if self.counts[page] == 0 {
                self.occupied_pages[page / 64] &= !(1 << (page % 64));
            }
            self.len -= 1;
        }
    }

    /// The pages from `first` on that hold a member.
    pub fn pages_from(&self, first: usize) -> impl Iterator<Item = usize> + '_ {
        // An empty set answers at once, however much room it has.
        let words = if self.is_empty() { &[] } else { &self.occupied_pages[..] };
        words.iter().enumerate().skip(first / 64).flat_map(move |(at, &word)| {
            let wanted = if at == first / 64 { word & (u64::MAX << (first % 64)) } else { word };
            ones(wanted).map(move |bit| at * 64 + bit as usize)
        })
    }

    pub fn mask(&self, page: usize) -> &PageMask {
        &self.masks[page]
    }

    pub fn count_in(&self, page: usize) -> usize {
        self.counts[page].into()
    }

    #[inline]
    pub fn first(&self) -> Option<u32> {
        let lowest = |words: &[u64]| {
            let at = words.iter().position(|word| *word != 0)?;
            Some(at * 64 + words[at].trailing_zeros() as usize)
        };
        let page = if self.is_empty() { None } else { lowest(&self.occupied_pages) }?;
        Some((page * PAGE_ROWS + lowest(&self.masks[page])?) as u32)
    }

    pub fn iter(&self) -> impl Iterator<Item = u32> + '_ {
        self.iter_from(0)
    }

    pub fn iter_from(&self, start: u32) -> impl Iterator<Item = u32> + '_ {
        let pages = self.pages_from(start as usize / PAGE_ROWS);
        pages.flat_map(|page| slots_in(page, &self.masks[page])).filter(move |slot| *slot >= start)
    }
}

impl FromIterator<u32> for Bitset {
    fn from_iter<I: IntoIterator<Item = u32>>(slots: I) -> Self {
        let mut set = Self::default();
        slots.into_iter().for_each(|slot| set.insert(slot));
        set
    }
}

/// The slots whose bits are set in one page's mask.
#[inline]
pub fn slots_in(page: usize, mask: &PageMask) -> impl Iterator<Item = u32> + '_ {
    let first = (page * PAGE_ROWS) as u32;
    // Visiting only the words that hold something spares a sparse page a mispredicted branch for each.
    let filled = mask.iter().enumerate().fold(0, |filled, (at, word)| filled | u64::from(*word != 0) << at);
    ones(filled).flat_map(move |at| ones(mask[at as usize]).map(move |bit| first + at * 64 + bit))
}

#[inline]
fn ones(mut word: u64) -> impl Iterator<Item = u32> {
    std::iter::from_fn(move || {
        let bit = (word != 0).then(|| word.trailing_zeros());
        word &= word.wrapping_sub(1);
        bit
    })
}

#[inline]
fn locate(slot: u32) -> (usize, usize, u64) {
    let slot = slot as usize;
    (slot / PAGE_ROWS, slot / 64 % PAGE_WORDS, 1 << (slot % 64))
}
