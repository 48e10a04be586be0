//! The worlds at the latest checks, and the commands between them. They are the evidence if a check fails, and
//! the last of them is what can be saved if a step is abandoned.

use std::collections::VecDeque;

use crate::{Evidence, Ledger, SeatAction};

pub struct Checkpoints<S>(VecDeque<Checkpoint<S>>);

struct Checkpoint<S> {
    step: u64,
    snapshot: S,
    /// The ledger as it was when the next step began.
    ledger: Option<Ledger>,
    /// The commands of each step from here to the next checkpoint.
    steps: Vec<Vec<SeatAction>>,
}

impl<S: Clone> Checkpoints<S> {
    pub fn new() -> Self {
        Self(VecDeque::new())
    }

    pub fn push(&mut self, step: u64, snapshot: S, count_max: usize) {
        self.0.push_back(Checkpoint { step, snapshot, ledger: None, steps: Vec::new() });
        self.0.drain(..self.0.len().saturating_sub(count_max));
    }

    /// Call it when a step begins, since the ledger may change between a check and the step after it.
    pub fn note_ledger(&mut self, ledger: &Ledger) {
        if let Some(last) = self.0.back_mut().filter(|last| last.step == ledger.step) {
            last.ledger = Some(ledger.clone());
        }
    }

    pub fn last(&self) -> Option<(&S, &Ledger)> {
        let last = self.0.back()?;
        Some((&last.snapshot, last.ledger.as_ref()?))
    }

    pub fn note_step(&mut self, commands: Vec<SeatAction>) {
        if let Some(last) = self.0.back_mut() {
            last.steps.push(commands);
        }
    }

    /// Drops the checkpoints that are no longer needed once the check at this step has passed.
    pub fn agree(&mut self, step: u64) {
        while self.0.get(1).is_some_and(|next| next.step <= step) {
            self.0.pop_front();
        }
    }

    pub fn evidence(&self, step: u64) -> Option<Evidence<S>> {
        let at = self.0.iter().position(|checkpoint| checkpoint.step == step)?;
        let before = at.checked_sub(1).map(|before| &self.0[before]);
        Some(Evidence {
            step,
            suspect: self.0[at].snapshot.clone(),
            agreed: before.map(|before| before.snapshot.clone()),
            steps: before.map(|before| before.steps.clone()).unwrap_or_default(),
        })
    }

    /// The commands of every step from a checkpoint until now.
    pub fn steps_since(&self, step: u64) -> Option<VecDeque<Vec<SeatAction>>> {
        let at = self.0.iter().position(|checkpoint| checkpoint.step == step)?;
        Some(self.0.range(at..).flat_map(|checkpoint| checkpoint.steps.clone()).collect())
    }
}
