//! The tree of hashes over a world. docs/formats/fingerprint.md specifies it byte for byte.
//!
//! Leaves are cached and rehashed only when written to, so the cost follows what has changed.

use xxhash_rust::xxh3::{Xxh3Default, xxh3_64};

use crate::column::ChunkHash;
use crate::{CHUNK_ROWS, Column, HeapPage, LEAF_ROWS, PAGE_ROWS, Page, Table, World, WorldImage};

const CHUNK_LEAVES: usize = CHUNK_ROWS / LEAF_ROWS;
const PAGE_LEAVES: usize = PAGE_ROWS / LEAF_ROWS;

/// Brings the hashes of one column in one chunk up to date. Jobs are independent of each other.
pub struct HashJob<'a> {
    default: &'a [i64],
    pages: &'a [Option<Page>],
    is_heap: bool,
    leaf_count: usize,
    cache: &'a mut ChunkHash,
}

impl HashJob<'_> {
    /// About how many cells it has to hash.
    pub fn cells(&self) -> usize {
        (self.cache.stale.count_ones() as usize).min(self.leaf_count) * LEAF_ROWS * self.default.len()
    }

    pub fn run(self) {
        let Self { default, pages, is_heap, leaf_count, cache } = self;
        let known = cache.leaves.len();
        let leaf_cells = LEAF_ROWS * default.len();
        cache.leaves.resize(leaf_count, 0);
        let mut blank = None;
        for leaf in (0..leaf_count).filter(|&leaf| leaf >= known || cache.stale >> leaf & 1 == 1) {
            cache.leaves[leaf] = match pages.get(leaf / PAGE_LEAVES) {
                Some(Some(page)) if is_heap => hash_heap_leaf(HeapPage(page), leaf % PAGE_LEAVES, default),
                Some(Some(page)) => hash(&page[leaf % PAGE_LEAVES * leaf_cells..][..leaf_cells]),
                _ => *blank.get_or_insert_with(|| hash(&default.repeat(LEAF_ROWS))),
            };
        }
        cache.stale = 0;
        cache.hash = hash(&cache.leaves);
    }
}

impl Column {
    fn hash_jobs(&mut self, extent: usize) -> impl Iterator<Item = HashJob<'_>> {
        let unhashed = || ChunkHash { stale: u128::MAX, leaves: Vec::new(), hash: 0 };
        self.hashes.resize_with(extent.div_ceil(CHUNK_ROWS), unhashed);
        let default = &*self.default;
        let pages = &self.pages[..];
        let is_heap = self.is_heap;
        self.hashes.iter_mut().enumerate().filter_map(move |(chunk, cache)| {
            let leaf_count = (extent.div_ceil(LEAF_ROWS) - chunk * CHUNK_LEAVES).min(CHUNK_LEAVES);
            let pages = pages.get(chunk * CHUNK_ROWS / PAGE_ROWS..).unwrap_or_default();
            let is_stale = cache.stale != 0 || cache.leaves.len() != leaf_count;
            is_stale.then_some(HashJob { default, pages, is_heap, leaf_count, cache })
        })
    }
}

impl Table {
    fn hash_jobs(&mut self) -> impl Iterator<Item = HashJob<'_>> {
        let extent = self.extent();
        self.stored_mut().flat_map(move |column| column.hash_jobs(extent))
    }

    /// The hash of each chunk, in order.
    pub fn chunk_hashes(&mut self) -> Vec<u64> {
        self.hash_jobs().for_each(HashJob::run);
        let mut of_columns = Vec::new();
        let hashes = (0..self.extent().div_ceil(CHUNK_ROWS)).map(|chunk| {
            of_columns.clear();
            of_columns.extend(self.stored().map(|column| column.hashes[chunk].hash));
            hash(&of_columns)
        });
        hashes.collect()
    }

    pub fn fingerprint(&mut self) -> u64 {
        let mut words = vec![self.extent() as u64];
        words.extend(self.chunk_hashes());
        let peaks = (0..).zip(self.holdings()).filter(|(_, holding)| holding.peak > 0);
        words.extend(peaks.map(|(creator, holding): (u64, _)| creator << 32 | u64::from(holding.peak)));
        hash(&words)
    }

    /// The hash of each part of one row: its life, its sleep, and its columns.
    pub fn cell_hashes(&self, slot: u32) -> Vec<u64> {
        self.stored_row(slot).map(hash).collect()
    }

    /// The hash of one row. It is no part of the tree, and serves to narrow down a difference.
    pub fn row_hash(&self, slot: u32) -> u64 {
        hash(&self.stored_row(slot).flatten().copied().collect::<Vec<_>>())
    }
}

impl World {
    /// The work that [`World::fingerprint`] would have to do, for a caller that has threads.
    pub fn hash_jobs(&mut self) -> Vec<HashJob<'_>> {
        self.tables_mut().iter_mut().flat_map(Table::hash_jobs).collect()
    }

    /// The root of the tree. The world must be at a boundary.
    pub fn fingerprint(&mut self) -> u64 {
        let mut words = vec![self.seed, self.step];
        words.extend(self.tables_mut().iter_mut().map(Table::fingerprint));
        hash(&words)
    }
}

impl WorldImage {
    /// The fingerprint of the world that gave it. It hashes every cell.
    pub fn fingerprint(&self) -> u64 {
        let tables = self.tables.iter().map(Table::fingerprint_of);
        hash(&[self.seed, self.step].into_iter().chain(tables).collect::<Vec<_>>())
    }
}

/// The hash of the values of a leaf's rows, as if they lay one after another.
fn hash_heap_leaf(page: HeapPage<'_>, leaf: usize, default: &[i64]) -> u64 {
    let mut hasher = Xxh3Default::new();
    for value in (leaf * LEAF_ROWS..(leaf + 1) * LEAF_ROWS).map(|row| page.stored(row)) {
        hasher.update(bytemuck::cast_slice(if value.is_empty() { default } else { value }));
    }
    hasher.digest()
}

fn hash<Word: bytemuck::Pod>(words: &[Word]) -> u64 {
    xxh3_64(bytemuck::cast_slice(words))
}
