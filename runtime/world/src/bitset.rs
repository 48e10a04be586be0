//! A set of slots that is iterated in order, in a time that depends on its members and not on its capacity.

use std::ops::Range;

use crate::PAGE_ROWS;
use crate::slots::{Group, groups_by_page};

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

    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    #[inline]
    pub fn contains(&self, slot: u32) -> bool {
        let (page, word) = locate(slot);
        self.masks.get(page).is_some_and(|mask| mask[word] & bit_of(slot) != 0)
    }

    #[inline]
    pub fn insert(&mut self, slot: u32) {
        let (page, word) = locate(slot);
        if page >= self.masks.len() {
            self.reserve(slot as usize + 1);
        }
        let is_new = self.masks[page][word] & bit_of(slot) == 0;
        self.masks[page][word] |= bit_of(slot);
        self.counts[page] += u16::from(is_new);
        self.occupied_pages[page / 64] |= 1 << (page % 64);
        self.len += usize::from(is_new);
    }

    #[inline]
    pub fn remove(&mut self, slot: u32) {
        if self.contains(slot) {
            let (page, word) = locate(slot);
            self.masks[page][word] &= !bit_of(slot);
            self.count_removed(page, 1);
        }
    }

    /// Gives a page that has no members those of `mask`, which is not empty. A page that has any stays as it is.
    #[inline]
    pub fn insert_page(&mut self, page: usize, mask: &PageMask) {
        self.reserve((page + 1) * PAGE_ROWS);
        if self.counts[page] == 0 {
            for (word, bits) in mask.iter().enumerate() {
                self.insert_bits((page * PAGE_ROWS + word * 64) as u32, *bits);
            }
        }
    }

    pub(crate) fn remove_page(&mut self, page: usize) {
        self.remove_range((page * PAGE_ROWS) as u32..((page + 1) * PAGE_ROWS) as u32);
    }

    /// It is fastest when neighbours are together.
    pub(crate) fn insert_all(&mut self, slots: &[u32]) {
        for_each_word(slots, |slot, bits| self.insert_bits(slot, bits));
    }

    pub(crate) fn remove_all(&mut self, slots: &[u32]) {
        for_each_word(slots, |slot, bits| self.remove_bits(slot, bits));
    }

    pub(crate) fn remove_range(&mut self, slots: Range<u32>) {
        for_each_word_of_range(slots, |slot, bits| self.remove_bits(slot, bits));
    }

    /// `bits` are those of the word that holds `slot`.
    #[inline]
    fn insert_bits(&mut self, slot: u32, bits: u64) {
        let (page, word) = locate(slot);
        if page >= self.masks.len() {
            self.reserve(slot as usize + 1);
        }
        let added = (bits & !self.masks[page][word]).count_ones();
        self.masks[page][word] |= bits;
        self.counts[page] += added as u16;
        self.occupied_pages[page / 64] |= 1 << (page % 64);
        self.len += added as usize;
    }

    #[inline]
    fn remove_bits(&mut self, slot: u32, bits: u64) {
        let (page, word) = locate(slot);
        let Some(mask) = self.masks.get_mut(page) else { return };
        let removed = (bits & mask[word]).count_ones();
        mask[word] &= !bits;
        self.count_removed(page, removed);
    }

    #[inline]
    fn count_removed(&mut self, page: usize, removed: u32) {
        self.counts[page] -= removed as u16;
        if self.counts[page] == 0 {
            self.occupied_pages[page / 64] &= !(1 << (page % 64));
        }
        self.len -= removed as usize;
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

    #[inline]
    pub fn mask(&self, page: usize) -> &PageMask {
        &self.masks[page]
    }

    #[inline]
    pub fn count_in(&self, page: usize) -> usize {
        self.counts[page].into()
    }

    /// Moves its `count` lowest members to the end of `slots`.
    pub(crate) fn take_lowest(&mut self, count: usize, slots: &mut Vec<u32>) {
        let start = slots.len();
        for page in self.pages_from(0) {
            let wanted = start + count - slots.len();
            if wanted == 0 {
                break;
            }
            self.append_page(page, wanted, slots);
        }
        self.remove_all(&slots[start..]);
    }

    /// Appends all its members, in order.
    pub(crate) fn append_to(&self, slots: &mut Vec<u32>) {
        self.pages_from(0).for_each(|page| self.append_page(page, PAGE_ROWS, slots));
    }

    fn append_page(&self, page: usize, count_max: usize, slots: &mut Vec<u32>) {
        let first = (page * PAGE_ROWS) as u32;
        match self.count_in(page) {
            PAGE_ROWS => slots.extend(first..first + count_max.min(PAGE_ROWS) as u32),
            _ => slots.extend(slots_in(page, &self.masks[page]).take(count_max)),
        }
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
        for slot in slots {
            set.insert(slot);
        }
        set
    }
}

/// The slots whose bits are set in one page's mask.
#[inline]
pub fn slots_in(page: usize, mask: &PageMask) -> impl Iterator<Item = u32> + '_ {
    let first = (page * PAGE_ROWS) as u32;
    // Empty words are skipped by a mask, which saves a sparse page one mispredicted branch for each.
    let filled = mask.iter().enumerate().fold(0, |filled, (at, word)| filled | u64::from(*word != 0) << at);
    ones(filled).flat_map(move |at| ones(mask[at as usize]).map(move |bit| first + at * 64 + bit))
}

/// The runs of consecutive rows in one page's mask.
pub fn runs_in(mask: &PageMask) -> Vec<Range<usize>> {
    let mut edges = Vec::new();
    let mut carry = 0;
    for (at, &word) in mask.iter().enumerate() {
        edges.extend(ones(word ^ (word << 1 | carry)).map(|bit| at * 64 + bit as usize));
        carry = word >> 63;
    }
    edges.chunks(2).map(|run| run[0]..run.get(1).map_or(PAGE_ROWS, |end| *end)).collect()
}

#[inline]
fn ones(mut word: u64) -> impl Iterator<Item = u32> {
    std::iter::from_fn(move || {
        let bit = (word != 0).then(|| word.trailing_zeros());
        word &= word.wrapping_sub(1);
        bit
    })
}

/// For each group of slots that share a word, calls `visit` with one of them and the bits of them all.
#[inline]
fn for_each_word(slots: &[u32], mut visit: impl FnMut(u32, u64)) {
    for (_, group) in groups_by_page(slots) {
        match group {
            Group::Consecutive(slots) => for_each_word_of_range(slots, &mut visit),
            Group::Scattered(slots) => {
                for run in slots.chunk_by(|a, b| a / 64 == b / 64) {
                    visit(run[0], run.iter().fold(0, |bits, slot| bits | bit_of(*slot)));
                }
            }
        }
    }
}

#[inline]
fn for_each_word_of_range(Range { mut start, end }: Range<u32>, mut visit: impl FnMut(u32, u64)) {
    while start < end {
        let count = (end - start).min(64 - start % 64);
        visit(start, u64::MAX >> (64 - count) << (start % 64));
        start += count;
    }
}

/// A slot's page, and its word there.
#[inline]
fn locate(slot: u32) -> (usize, usize) {
    (slot as usize / PAGE_ROWS, slot as usize / 64 % PAGE_WORDS)
}

#[inline]
fn bit_of(slot: u32) -> u64 {
    1 << (slot % 64)
}
