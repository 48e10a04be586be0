//! Decides whether memories and tables may grow, and keeps the bill.

use wasmtime::{Error, ResourceLimiter, Result};

use crate::failure::Stop;
use crate::limits::{PAGE_BYTES, TABLE_ELEMENTS};
use crate::prices;

pub(crate) struct Limiter {
    memory_bytes_max: u64,
    /// Fuel for growth that has not been charged yet. Running code keeps its fuel in a register, out of
    /// a limiter's reach; but the quota bounds what it can run up.
    pub owed: u64,
    /// The size that the memory was last allowed.
    pub memory_bytes: u64,
    /// Whether the last request was approved. If that fails, the computer is to blame.
    approved: bool,
}

impl Limiter {
    pub fn new(memory_bytes_max: u64) -> Self {
        Self { memory_bytes_max, owed: 0, memory_bytes: 0, approved: false }
    }

    /// `None` if `desired` is past our limit. Where the guest's own maximum is the lower, growth past
    /// it fails as WebAssembly says. Wasmtime would report that as a failure of what we approved.
    fn approve(&mut self, desired: usize, maximum: Option<usize>, limit: u64, price: u64) -> Option<bool> {
        self.approved = false;
        if maximum.is_some_and(|maximum| desired > maximum && (maximum as u64) < limit) {
            return Some(false);
        }
        if desired as u64 > limit {
            return None;
        }
        self.owed += price;
        self.approved = true;
        Some(true)
    }

    fn failed(&mut self, what: &str, error: &Error) -> Result<()> {
        if self.approved {
            Err(Stop::Trouble(format!("a mod's {what} cannot grow: {error:#}")).into())
        } else {
            Ok(())
        }
    }
}

impl ResourceLimiter for Limiter {
    fn memory_growing(&mut self, current: usize, desired: usize, maximum: Option<usize>) -> Result<bool> {
        let (limit, pages) = (self.memory_bytes_max, desired.saturating_sub(current) as u64 / PAGE_BYTES);
        let verdict = self.approve(desired, maximum, limit, pages.saturating_mul(prices::PAGE));
        if self.approved {
            self.memory_bytes = desired as u64;
        }
        verdict.ok_or_else(|| {
            let reason =
                format!("it wanted {desired} bytes of memory, and its `memory_bytes` quota is {limit}");
            Stop::Fault(reason).into()
        })
    }

    fn memory_grow_failed(&mut self, error: Error) -> Result<()> {
        self.failed("memory", &error)
    }

    fn table_growing(&mut self, current: usize, desired: usize, maximum: Option<usize>) -> Result<bool> {
        let (limit, elements) = (TABLE_ELEMENTS.max, desired.saturating_sub(current) as u64);
        self.approve(desired, maximum, limit, elements.saturating_mul(prices::TABLE_ELEMENT)).ok_or_else(
            || {
                Stop::Fault(format!(
                    "it wanted a function table of {desired} elements, and the limit is {limit}"
                ))
                .into()
            },
        )
    }

    fn table_grow_failed(&mut self, error: Error) -> Result<()> {
        self.failed("function table", &error)
    }
}
