//! Buffers a parallel system's effects, so that those of a whole tile reach the host in one call.

use std::cell::{Cell, RefCell};

use crate::host;

/// A batch is sent early at this many cells or targets, which bounds its memory.
const BATCH_MAX: usize = 1024;
const HINT_COUNT: usize = 64;

/// Effects of one kind on one table or column.
struct Batch {
    effect: u32,
    subject: u64,
    targets: Vec<i64>,
    cells: Vec<i64>,
}

impl Batch {
    fn send(&mut self) {
        if !self.targets.is_empty() {
            host::emit(self.effect, self.subject, &self.targets, &self.cells);
            self.targets.clear();
            self.cells.clear();
        }
    }
}

#[inline(always)]
fn hint(effect: u32, subject: u64) -> usize {
    (subject as usize).wrapping_add(effect as usize) % HINT_COUNT
}

thread_local! {
    static BATCHES: RefCell<Vec<Batch>> = const { RefCell::new(Vec::new()) };
    /// By [`hint`], where a batch was last found. A wrong position only costs time.
    static HINTS: [Cell<u8>; HINT_COUNT] = const { [const { Cell::new(0) }; _] };
    static STEP: Cell<Option<u64>> = const { Cell::new(None) };
}

/// The buffered effects and the cached step number of one run.
#[derive(Default)]
pub(crate) struct RunState {
    #[cfg(not(target_arch = "wasm32"))]
    batches: Vec<Batch>,
    #[cfg(not(target_arch = "wasm32"))]
    step: Option<u64>,
}

impl RunState {
    /// Makes this the thread's state, and gives the one that it had.
    #[cfg(not(target_arch = "wasm32"))]
    pub fn install(self) -> Self {
        Self { batches: BATCHES.replace(self.batches), step: STEP.replace(self.step) }
    }

    /// The effect, the subject and the number of cells are constants at nearly every call, which makes the usual
    /// case short: the batch is where it was last time, and has room.
    #[inline(always)]
    pub fn push(effect: u32, subject: u64, target: i64, cells: &[i64]) {
        let is_done = BATCHES.with_borrow_mut(|batches| {
            let position = HINTS.with(|hints| hints[hint(effect, subject)].get());
            let Some(batch) = batches.get_mut(usize::from(position)) else { return false };
            let has_room = batch.targets.len() < batch.targets.capacity()
                && batch.cells.capacity() - batch.cells.len() >= cells.len()
                && ((batch.targets.len() + 1) | (batch.cells.len() + cells.len())) < BATCH_MAX;
            let can_push = batch.subject == subject && batch.effect == effect && has_room;
            if can_push {
                batch.targets.push(target);
                batch.cells.extend_from_slice(cells);
            }
            can_push
        });
        if !is_done {
            Self::push_anywhere(effect, subject, target, cells);
        }
    }

    #[cold]
    #[inline(never)]
    fn push_anywhere(effect: u32, subject: u64, target: i64, cells: &[i64]) {
        let is_full = BATCHES.with_borrow_mut(|batches| {
            let found = batches.iter().position(|batch| batch.subject == subject && batch.effect == effect);
            let position = found.unwrap_or_else(|| {
                batches.push(Batch { effect, subject, targets: Vec::new(), cells: Vec::new() });
                batches.len() - 1
            });
            HINTS.with(|hints| hints[hint(effect, subject)].set(position as u8));
            let batch = &mut batches[position];
            batch.targets.push(target);
            match cells {
                [] => {}
                [cell] => batch.cells.push(*cell),
                // A call of `memory.copy` costs more than a few cells do.
                [_, _] | [_, _, _] | [_, _, _, _] => cells.iter().for_each(|cell| batch.cells.push(*cell)),
                _ => batch.cells.extend_from_slice(cells),
            }
            (batch.targets.len() | batch.cells.len()) >= BATCH_MAX
        });
        if is_full {
            Self::flush();
        }
    }

    #[inline(never)]
    pub fn flush() {
        // The batches are not borrowed during the calls, because a native host may run another system on this
        // thread meanwhile.
        let mut batches = BATCHES.take();
        batches.iter_mut().for_each(Batch::send);
        BATCHES.set(batches);
    }

    #[inline]
    pub fn step() -> u64 {
        let step = STEP.get().unwrap_or_else(host::step);
        STEP.set(Some(step));
        step
    }

    #[inline]
    pub fn forget_step() {
        STEP.set(None);
    }
}
