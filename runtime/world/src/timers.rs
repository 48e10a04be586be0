//! A hierarchical timer wheel of intrusive, circular, doubly linked lists.
//!
//! A timer waits in the bucket for the highest byte in which its step differs from the present one.
//! When the present reaches that byte, it moves down a level, so it is touched at most eight times.

use crate::Bitset;

const LEVELS: u32 = 8;
const BUCKETS: u32 = 256;
/// Each link of a list may be a cache miss that must end before the next can begin. So a bucket of the lowest
/// level, from which all timers fire, has this many lists, and they are followed at the same time.
const LOWEST_LISTS: u32 = 8;
/// The heads of the lists come first in `links`, and each is its list's sentinel.
const HEADS: u32 = (LOWEST_LISTS + LEVELS - 1) * BUCKETS;

#[derive(Clone, Copy, Debug)]
struct Link {
    previous: u32,
    next: u32,
}

impl Link {
    fn to_itself(node: u32) -> Self {
        Self { previous: node, next: node }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Timers {
    /// The link of a slot that has no timer means nothing.
    links: Vec<Link>,
    /// The slots that have a timer.
    running: Bitset,
}

impl Timers {
    /// Gives each slot below `slots` its links, so that setting a timer allocates nothing.
    pub fn reserve(&mut self, slots: usize) {
        let missing = self.links.len() as u32..HEADS + slots as u32;
        self.links.extend(missing.map(Link::to_itself));
        self.running.reserve(slots);
    }

    /// Forgets the slots from this one on, which have no timers.
    pub fn truncate(&mut self, slots: usize) {
        self.links.truncate(HEADS as usize + slots);
        if self.links.capacity() > 4 * self.links.len() {
            self.links.shrink_to_fit();
        }
    }

    /// Starts a timer for a slot that has none. `due` is not before `now`.
    #[inline]
    pub fn start(&mut self, slot: u32, due: u64, now: u64) {
        let head = match ((due ^ now) | 1).ilog2() / 8 {
            0 => lowest_head(due) + (slot ^ (slot >> 3) ^ (slot >> 6)) % LOWEST_LISTS,
            level => upper_head(level, due),
        };
        let node = HEADS + slot;
        let last = self.links[head as usize].previous;
        self.links[node as usize] = Link { previous: last, next: head };
        self.links[last as usize].next = node;
        self.links[head as usize].previous = node;
        self.running.insert(slot);
    }

    /// Cancels a slot's timer, if it has one.
    #[inline]
    pub fn cancel(&mut self, slot: u32) {
        if self.running.contains(slot) {
            self.running.remove(slot);
            let Link { previous, next } = self.links[(HEADS + slot) as usize];
            self.links[previous as usize].next = next;
            self.links[next as usize].previous = previous;
        }
    }

    /// Moves the timers that will soon be due to a lower level. It must be called for every step, in order.
    pub fn advance(&mut self, now: u64, due: impl Fn(u32) -> u64) {
        for level in (1..=(now.trailing_zeros() / 8).min(LEVELS - 1)).rev() {
            while let Some(slot) = self.first(upper_head(level, now)) {
                self.cancel(slot);
                self.start(slot, due(slot), now);
            }
        }
    }

    /// Ends the timers that are due, and calls `fire` with the slot of each, in no particular order.
    #[inline]
    pub fn fire(&mut self, now: u64, mut fire: impl FnMut(u32)) {
        if self.running.is_empty() {
            return;
        }
        let mut nodes: [u32; LOWEST_LISTS as usize] = std::array::from_fn(|list| {
            let head = lowest_head(now) + list as u32;
            std::mem::replace(&mut self.links[head as usize], Link::to_itself(head)).next
        });
        while nodes.iter().any(|node| *node >= HEADS) {
            let reached = nodes;
            // A list that has ended stays at its head, which now links to itself.
            for node in &mut nodes {
                *node = self.links[*node as usize].next;
            }
            for slot in reached.iter().filter_map(|node| node.checked_sub(HEADS)) {
                self.running.remove(slot);
                fire(slot);
            }
        }
    }

    fn first(&self, head: u32) -> Option<u32> {
        self.links.get(head as usize)?.next.checked_sub(HEADS)
    }
}

/// The head of the first list of a step's bucket on the lowest level.
fn lowest_head(step: u64) -> u32 {
    u32::from(step as u8) * LOWEST_LISTS
}

fn upper_head(level: u32, step: u64) -> u32 {
    (LOWEST_LISTS + level - 1) * BUCKETS + u32::from((step >> (level * 8)) as u8)
}
