//! The latest turns, and the sending of them to another peer.

use std::collections::VecDeque;
use std::sync::Arc;

use crate::limits::{LOG_BYTES_MAX, LOG_TURNS_KEPT, WINDOW_BYTES, WINDOW_TURNS};
use crate::links::Links;
use crate::turn::Head;
use crate::{Ledger, LinkId, Message};

/// The memory that a record takes in addition to its message.
const RECORD_BYTES: u64 = 64;

/// The first record only marks the start of the log, and is never sent.
pub struct Log {
    first_turn: u64,
    records: VecDeque<Record>,
}

struct Record {
    message: Arc<[u8]>,
    chain: u64,
    step_after: u64,
    delay_steps_after: u32,
    /// The size of all records up to and including this one.
    offset: u64,
}

impl Record {
    fn new(message: Arc<[u8]>, ledger: &Ledger, offset: u64) -> Self {
        let delay_steps_after = ledger.rules.delay_steps;
        Self { message, chain: ledger.chain, step_after: ledger.step, delay_steps_after, offset }
    }
}

impl Log {
    pub fn starting_at(ledger: &Ledger) -> Self {
        let start = Record::new(Arc::default(), ledger, 0);
        Self { first_turn: ledger.turn, records: [start].into() }
    }

    /// `ledger` has just applied the turn.
    pub fn push(&mut self, turn: Vec<u8>, ledger: &Ledger) {
        let message: Arc<[u8]> = Message::Turn(turn).to_bytes().into();
        let offset = self.end_offset() + message.len() as u64 + RECORD_BYTES;
        self.records.push_back(Record::new(message, ledger, offset));
        while self.records.front().is_some_and(|first| offset - first.offset > LOG_BYTES_MAX) {
            self.forget_one();
        }
    }

    /// Forgets old turns, but none after `needed`.
    pub fn trim(&mut self, needed: u64) {
        while self.first_turn < needed && self.records.len() as u64 > LOG_TURNS_KEPT {
            self.forget_one();
        }
    }

    fn forget_one(&mut self) {
        self.records.pop_front();
        self.first_turn += 1;
    }

    fn end_offset(&self) -> u64 {
        self.records.back().map_or(0, |last| last.offset)
    }

    fn get(&self, turn: u64) -> Option<&Record> {
        self.records.get(usize::try_from(turn.checked_sub(self.first_turn)?).ok()?)
    }

    /// Whether a log with this head is a prefix of ours, and we hold all that it lacks.
    pub fn continues(&self, head: Head) -> bool {
        self.get(head.turn).is_some_and(|record| record.chain == head.chain)
    }

    pub fn step_after(&self, turn: u64) -> Option<u64> {
        self.get(turn).map(|record| record.step_after)
    }

    pub fn delay_steps_after(&self, turn: u64) -> Option<u32> {
        self.get(turn).map(|record| record.delay_steps_after)
    }
}

/// How far one link has been sent the log. It holds no turns, so a stalled reader costs no memory.
#[derive(Clone, Copy)]
pub struct Feed {
    sent: u64,
    pub acknowledged: u64,
}

impl Feed {
    pub fn after(turn: u64) -> Self {
        Self { sent: turn, acknowledged: turn }
    }

    /// Records an acknowledgement. It returns false if the turn was already acknowledged, or was never sent.
    pub fn acknowledge(&mut self, turn: u64) -> bool {
        let is_progress = self.acknowledged < turn && turn <= self.sent;
        if is_progress {
            self.acknowledged = turn;
        }
        is_progress
    }

    /// Sends what the window allows.
    pub fn pump(&mut self, log: &Log, links: &mut Links, link: LinkId) {
        let Some(start) = log.get(self.acknowledged) else { return };
        while let (Some(last), Some(next)) = (log.get(self.sent), log.get(self.sent + 1))
            && self.sent - self.acknowledged < WINDOW_TURNS
            && last.offset - start.offset < WINDOW_BYTES
        {
            links.send_bytes(link, next.message.clone());
            self.sent += 1;
        }
    }
}
