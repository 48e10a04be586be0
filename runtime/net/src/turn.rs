//! The numbered, hash-chained turns that the host seals.

use serde::{Deserialize, Serialize};

use crate::codec::{decode, encode};
use crate::{Entry, Ledger, Order, Player, Term};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Turn {
    pub number: u64,
    /// The chain up to the turn before.
    #[serde(with = "postcard::fixint::le")]
    pub previous: u64,
    pub body: Body,
}

/// Only some turns are steps, so the log can grow while the game is paused.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Body {
    /// The commands of one step, by player and sequence.
    Step(Vec<(Player, Order)>),
    Entry(Entry),
    /// A step in which the host has cut some work short, and the host's commands that repeat those cuts.
    CutStep(Vec<(Player, Order)>, Vec<Vec<u8>>),
}

/// The end of a log.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Head {
    pub term: Term,
    pub turn: u64,
    pub chain: u64,
}

impl Turn {
    pub fn to_bytes(&self) -> Vec<u8> {
        encode(self)
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self, String> {
        decode(bytes)
    }
}

impl Head {
    pub fn of(ledger: &Ledger) -> Self {
        Self { term: ledger.term, turn: ledger.turn, chain: ledger.chain }
    }
}
