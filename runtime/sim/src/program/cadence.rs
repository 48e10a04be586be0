//! At which steps a system runs, and for which slice of its rows.

use modstep_core::Date;
use modstep_world::{PAGE_ROWS, PageMask};

use crate::plan::description::{Every, Period};

/// The days that every month has.
const MONTH_DAYS: u64 = 28;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Cadence {
    period: u64,
    by_month: bool,
    phase: u64,
    /// For a system that is spread: how many consecutive slots have their turn together.
    grain: Option<u64>,
}

/// The rows that a spread system visits in one step. Slots are divided into blocks of `grain`, and the slice
/// has every `period`th block, starting at block `turn`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Slice {
    grain: u64,
    period: u64,
    turn: u64,
}

pub(crate) enum Due {
    None,
    All,
    Some(Slice),
}

impl Cadence {
    pub fn new(every: Option<&Every>, phase: u64, grain: Option<usize>) -> Result<Self, String> {
        let period = match every {
            None | Some(Every::Named(Period::Day)) => 1,
            Some(Every::Named(Period::Week)) => 7,
            Some(Every::Named(Period::Month)) => MONTH_DAYS,
            Some(Every::Named(Period::Year)) => 365,
            Some(Every::Steps(steps @ 1..=0xffff_ffff)) => *steps,
            Some(Every::Steps(steps)) => return Err(format!("it cannot run every {steps} steps")),
        };
        if phase >= period {
            return Err(format!("its phase is {phase}, and must be below {period}"));
        }
        let by_month = matches!(every, Some(Every::Named(Period::Month)));
        Ok(Self { period, by_month, phase, grain: grain.map(|grain| grain as u64) })
    }

    /// The most steps from one turn of a row to its next.
    pub fn longest_gap(&self) -> u64 {
        if self.by_month { 31 } else { self.period }
    }

    pub fn turn(&self, step: u64) -> Due {
        let Self { period, phase, .. } = *self;
        let position = if self.by_month {
            Date::from_day(step.cast_signed()).day().cast_unsigned() - 1
        } else {
            step % period
        };
        match self.grain {
            Some(grain) if position < period => {
                Due::Some(Slice { grain, period, turn: (position + period - phase) % period })
            }
            None if position == phase => Due::All,
            _ => Due::None,
        }
    }
}

impl Slice {
    /// Whether the slice may have rows in this page. This cheap check rules out most pages.
    #[inline]
    pub fn may_touch(self, page: usize) -> bool {
        self.grain != PAGE_ROWS as u64 || page as u32 % self.period as u32 == self.turn as u32
    }

    /// The slots of one page whose turn it is.
    pub fn mask(self, page: usize) -> PageMask {
        let (start, end) = ((page * PAGE_ROWS) as u64, ((page + 1) * PAGE_ROWS) as u64);
        let first = start / self.grain;
        let mut block = first + (self.turn + self.period - first % self.period) % self.period;
        let mut mask = PageMask::default();
        while block * self.grain < end {
            let mut row = (block * self.grain).max(start) - start;
            let stop = ((block + 1) * self.grain).min(end) - start;
            while row < stop {
                let bits = (stop - row).min(64 - row % 64);
                mask[row as usize / 64] |= u64::MAX >> (64 - bits) << (row % 64);
                row += bits;
            }
            block += self.period;
        }
        mask
    }
}
