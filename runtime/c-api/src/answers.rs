//! Keeps the answers to a system's calls, so that it can hold several at once.

/// Room for a few columns of a tile.
const BLOCK_CELLS: usize = 8192;

/// Cells that a system has been given. They are its own to change, until they are no longer borrowed.
#[repr(C)]
pub struct modstep_cells {
    pub cells: *mut i64,
    pub length: usize,
}

/// An arena. A block never grows, so what is in it never moves.
#[derive(Default)]
pub(crate) struct Answers {
    blocks: Vec<Vec<i64>>,
}

impl Answers {
    #[inline]
    pub fn keep(&mut self, answer: &[i64]) -> modstep_cells {
        if self.blocks.last().is_none_or(|block| block.capacity() - block.len() < answer.len()) {
            let doubled = self.blocks.last().map_or(BLOCK_CELLS, |block| 2 * block.capacity());
            self.blocks.push(Vec::with_capacity(doubled.max(answer.len())));
        }
        let last = self.blocks.len() - 1;
        let block = &mut self.blocks[last];
        let start = block.len();
        block.extend_from_slice(answer);
        modstep_cells { cells: block.as_mut_ptr().wrapping_add(start), length: answer.len() }
    }

    /// Forgets every answer. It keeps the largest block, so that the next tile or row needs no allocation.
    #[inline]
    pub fn clear(&mut self) {
        self.blocks.drain(..self.blocks.len().saturating_sub(1));
        if let Some(block) = self.blocks.last_mut() {
            block.clear();
        }
    }
}
