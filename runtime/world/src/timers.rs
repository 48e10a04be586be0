//! A hierarchical timer wheel of intrusive, circular, doubly linked lists.
//!
//! A timer waits in the bucket for the highest byte in which its step differs from the present one.
//! When the present reaches that byte, it moves down a level, so it is touched at most eight times.

const LEVELS: u32 = 8;
const BUCKETS: u32 = 256;
/// The heads of the lists come first in `links`, and each is its list's sentinel.
const HEADS: u32 = LEVELS * BUCKETS;

#[derive(Clone, Copy, Debug)]
struct Link {
    previous: u32,
    next: u32,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Timers {
    links: Vec<Link>,
}

impl Timers {
    /// Gives each slot below `slots` its links, so that setting a timer allocates nothing.
    pub fn reserve(&mut self, slots: usize) {
        let missing = self.links.len() as u32..HEADS + slots as u32;
        self.links.extend(missing.map(|node| Link { previous: node, next: node }));
    }

    /// Forgets the slots from this one on, which have no timers.
    pub fn truncate(&mut self, slots: usize) {
        self.links.truncate(HEADS as usize + slots);
        if self.links.capacity() > 4 * self.links.len() {
            self.links.shrink_to_fit();
        }
    }

    /// Starts a timer for a slot that has none. `due` is not before `now`.
    pub fn start(&mut self, slot: u32, due: u64, now: u64) {
        let level = ((due ^ now) | 1).ilog2() / 8;
        let head = head(level, due);
        let node = HEADS + slot;
        let last = self.links[head as usize].previous;
        self.links[node as usize] = Link { previous: last, next: head };
        self.links[last as usize].next = node;
        self.links[head as usize].previous = node;
    }

    pub fn cancel(&mut self, slot: u32) {
        let node = HEADS + slot;
        let Link { previous, next } = self.links[node as usize];
        self.links[previous as usize].next = next;
        self.links[next as usize].previous = previous;
        self.links[node as usize] = Link { previous: node, next: node };
    }

    /// Moves the timers that will soon be due to a lower level. It must be called for every step, in order.
    pub fn advance(&mut self, now: u64, due: impl Fn(u32) -> u64) {
        for level in (1..=(now.trailing_zeros() / 8).min(LEVELS - 1)).rev() {
            while let Some(slot) = self.first(head(level, now)) {
                self.cancel(slot);
                self.start(slot, due(slot), now);
            }
        }
    }

    /// A slot whose timer is due, until that is cancelled.
    pub fn due(&self, now: u64) -> Option<u32> {
        self.first(head(0, now))
    }

    fn first(&self, head: u32) -> Option<u32> {
        self.links.get(head as usize)?.next.checked_sub(HEADS)
    }
}

fn head(level: u32, step: u64) -> u32 {
    level * BUCKETS + u32::from((step >> (level * 8)) as u8)
}
