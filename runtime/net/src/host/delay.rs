//! Adapting the delay to the players' round trips.

use std::time::Duration;

use super::Host;
use crate::limits::{ADAPTED_DELAY_MAX, ADAPTED_DELAY_STEPS_MIN, DELAY_STEPS_MAX};
use crate::node::Node;
use crate::{Entry, Game, Pacing, Player};

const REVIEW_INTERVAL: Duration = Duration::from_millis(250);
/// The delay rises at once, but falls only after it has been too long for this time.
const LOWERING_WAIT: Duration = Duration::from_secs(5);
/// The steps a second that the delay is chosen for if the game runs as fast as it can.
const UNLIMITED_SPEED: u32 = 60;

#[derive(Default)]
pub struct DelayControl {
    next_review: Duration,
    /// Since when a shorter delay would have been enough, and the longest that was needed since.
    surplus: Option<(Duration, u32)>,
}

impl<G: Game> Host<G> {
    pub(super) fn adapt_delay(&mut self, node: &mut Node<G>) {
        let now = node.now();
        if !node.ledger.timing.adapts_delay || now < self.delay.next_review {
            return;
        }
        self.delay.next_review = now + REVIEW_INTERVAL;
        let present = node.ledger.rules.delay_steps;
        let mut wanted = self.needed_delay(node);
        if wanted < present {
            let (since, longest) = self.delay.surplus.get_or_insert((now, wanted));
            *longest = wanted.max(*longest);
            if now < *since + LOWERING_WAIT {
                return;
            }
            wanted = *longest;
        }
        self.delay.surplus = None;
        if wanted != present {
            self.seal_entry(node, Entry::Delay(wanted));
        }
    }

    /// Within the delay, the host must run a step, a player must receive and run it, and its answer must come back.
    fn needed_delay(&self, node: &Node<G>) -> u32 {
        // A host that waits for nobody gains no speed from a longer delay.
        if node.ledger.rules.pacing == Pacing::Host {
            return ADAPTED_DELAY_STEPS_MIN;
        }
        let players = self.clients.values().filter(|client| client.is_player());
        let round_trip = players.filter_map(|client| client.round_trip.estimate()).max().unwrap_or_default();
        let period = Duration::from_secs(1) / node.ledger.speed().unwrap_or(UNLIMITED_SPEED);
        let period = period.max(self.usual_step_time).max(Duration::from_micros(1));
        // A longer delay does not help with steps that are slower than the speed allows.
        let allowance = (2 * self.usual_step_time + period / 2).min(2 * period);
        let needed = (round_trip + allowance).as_nanos().div_ceil(period.as_nanos());
        let longest = (ADAPTED_DELAY_MAX.as_nanos() / period.as_nanos()).min(DELAY_STEPS_MAX.into());
        (needed.min(longest) as u32).max(ADAPTED_DELAY_STEPS_MIN)
    }

    pub fn round_trips(&self) -> Vec<(Player, Duration)> {
        let clients = self.clients.values();
        clients.filter_map(|client| Some((client.admission?.0, client.round_trip.estimate()?))).collect()
    }
}
