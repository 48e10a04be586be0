//! The slots of one sandbox, and the engine that they belong to.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::ThreadId;

use wasm_encoder::{ExportKind, ExportSection, MemorySection, MemoryType};
use wasmtime::{Config, Engine, Module, Result};

use crate::interrupt::Runs;
use crate::memory::Creator;
use crate::slot::{CompiledMod, Slot};

/// A pool keeps up to this many times the slots that it reserved. A run that calls other mods holds an instance of each,
/// and making a slot takes far longer than a call.
const KEPT_FACTOR: usize = 7;

pub(crate) struct Pool {
    /// Wasmtime uses our memories only for those that a module defines. This one defines nothing else.
    memory_module: Module,
    creator: Arc<Creator>,
    /// How many slots are reserved. Any more are made when they are needed.
    capacity: usize,
    idle: Mutex<Vec<IdleSlot>>,
    next_mod_id: AtomicUsize,
    loaded_mods: AtomicUsize,
    pub runs: Runs,
}

struct IdleSlot {
    slot: Box<Slot>,
    /// The thread that used it last, in whose cache its memory may still be.
    thread: Option<ThreadId>,
    memory_bytes: usize,
}

impl Pool {
    /// A pool that has reserved nothing yet.
    pub fn new(mut config: Config, capacity: usize) -> Result<Self> {
        let creator = Arc::new(Creator::default());
        let engine = Engine::new(config.with_host_memory(creator.clone()))?;
        Ok(Self {
            memory_module: memory_module(&engine)?,
            creator,
            capacity,
            idle: Mutex::default(),
            next_mod_id: AtomicUsize::new(0),
            loaded_mods: AtomicUsize::new(0),
            runs: Runs::default(),
        })
    }

    pub fn engine(&self) -> &Engine {
        self.memory_module.engine()
    }

    /// Reserves the address space for all slots, or for none.
    pub fn fill(&self) -> Result<()> {
        // Holding a spare slot meanwhile proves that the pool leaves room for the rest of the process.
        let _spare = self.new_slot()?;
        let unused = |slot| IdleSlot { slot, thread: None, memory_bytes: 0 };
        let slots = (0..self.capacity).map(|_| self.new_slot().map(unused)).collect::<Result<_>>()?;
        *self.idle() = slots;
        Ok(())
    }

    /// Gives a newly loaded mod its id.
    pub fn add_mod(&self) -> usize {
        self.loaded_mods.fetch_add(1, Relaxed);
        self.next_mod_id.fetch_add(1, Relaxed)
    }

    pub fn remove_mod(&self) {
        self.loaded_mods.fetch_sub(1, Relaxed);
    }

    /// A slot that holds a fresh instance of this mod.
    pub fn take(&self, code: &CompiledMod) -> Result<Box<Slot>> {
        let mut slot = match self.take_idle(code.initial_bytes()) {
            Some(slot) => slot,
            None => self.new_slot()?,
        };
        slot.occupy(code)?;
        Ok(slot)
    }

    /// Prefers a slot of this thread's with the right size, since resizing takes a system call. The next best is one
    /// that is unused, so that each thread ends up with slots of its own, and then the one that has waited longest.
    fn take_idle(&self, memory_bytes: usize) -> Option<Box<Slot>> {
        let thread = Some(std::thread::current().id());
        let mut idle = self.idle();
        let position =
            (idle.iter().rposition(|idle| idle.thread == thread && idle.memory_bytes == memory_bytes))
                .or_else(|| idle.iter().position(|idle| idle.thread.is_none()))
                .or_else(|| (!idle.is_empty()).then_some(0))?;
        Some(idle.remove(position).slot)
    }

    pub fn give_back(&self, mut slot: Box<Slot>) {
        // A store frees its instances only all together. It is dropped when too many are of no more use, which is
        // seldom enough that making the others again costs little for each.
        let mods = self.loaded_mods.load(Relaxed);
        if slot.instance_count() > 16 + mods + mods / 4 || slot.vacate().is_err() {
            return;
        }
        let thread = Some(std::thread::current().id());
        let memory_bytes = slot.memory_bytes();
        let mut idle = self.idle();
        if idle.len() < self.capacity * KEPT_FACTOR {
            idle.push(IdleSlot { slot, thread, memory_bytes });
        }
    }

    fn new_slot(&self) -> Result<Box<Slot>> {
        Slot::new(&self.memory_module, &self.creator).map(Box::new)
    }

    fn idle(&self) -> MutexGuard<'_, Vec<IdleSlot>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn memory_module(engine: &Engine) -> Result<Module> {
    let mut memories = MemorySection::new();
    memories.memory(MemoryType {
        minimum: 0,
        maximum: None,
        memory64: false,
        shared: false,
        page_size_log2: None,
    });
    let mut exports = ExportSection::new();
    exports.export("memory", ExportKind::Memory, 0);
    let mut module = wasm_encoder::Module::new();
    module.section(&memories).section(&exports);
    Module::from_binary(engine, module.as_slice())
}
