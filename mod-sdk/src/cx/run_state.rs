//! Buffers a parallel system's effects, so that those of a whole tile reach the host in one call.

use std::cell::{Cell, RefCell};

use crate::host;

/// A batch is sent early at this many cells or targets, which bounds its memory.
const BATCH_MAX: usize = 1024;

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

thread_local! {
    static BATCHES: RefCell<Vec<Batch>> = const { RefCell::new(Vec::new()) };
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

    #[inline(never)]
    pub fn push(effect: u32, subject: u64, target: i64, cells: &[i64]) {
        let is_full = BATCHES.with_borrow_mut(|batches| {
            let found = batches.iter_mut().find(|batch| batch.subject == subject && batch.effect == effect);
            let batch = match found {
                Some(batch) => batch,
                None => batches.push_mut(Batch { effect, subject, targets: Vec::new(), cells: Vec::new() }),
            };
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
