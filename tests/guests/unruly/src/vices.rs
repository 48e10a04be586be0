//! The ways to misbehave, in the order of the setting's choices.

use std::collections::HashMap;
use std::hint::black_box;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

use modstep_sdk::prelude::*;

use crate::{Ping, Shout, Thing};

#[derive(Clone, Copy, Debug, PartialEq, Value)]
pub enum Vice {
    None,
    EndlessLoop,
    DeepRecursion,
    RecursionThroughPointers,
    LargeFrames,
    MemoryHog,
    SpawnFlood,
    EventFlood,
    NoticeFlood,
    LogFlood,
    CostlyQueries,
    ForgedReference,
    PanicAfterChanges,
    IndexOutOfBounds,
    PanicWithinPanic,
    StaticCounter,
    HashMapOrder,
    Addresses,
}

impl Vice {
    /// Whether it would desync another game without a fault. These are indulged for every row.
    pub fn is_quiet(self) -> bool {
        matches!(self, Self::StaticCounter | Self::HashMapOrder | Self::Addresses)
    }

    pub fn indulge(self, count: &mut i64, cx: &mut Cx) {
        match self {
            Self::None => {}
            Self::EndlessLoop => loop {
                black_box(());
            },
            Self::DeepRecursion => *count = descend(*count),
            Self::RecursionThroughPointers => *count = ping(*count),
            Self::LargeFrames => *count = sprawl(*count),
            Self::MemoryHog => loop {
                black_box(Vec::<u8>::with_capacity(100_000).leak());
            },
            Self::SpawnFlood => loop {
                cx.spawn(Thing::default());
            },
            Self::EventFlood => loop {
                cx.send(Ping { count: 1 });
            },
            Self::NoticeFlood => loop {
                cx.notify_all(Shout { count: 1 });
            },
            Self::LogFlood => loop {
                info!("count is {count}");
            },
            Self::CostlyQueries => loop {
                black_box(cx.sum(Thing::count));
            },
            Self::ForgedReference => {
                cx.spawn(Thing { count: 0, friend: Ref::from_bits(77 << 32 | 123_456) });
            }
            Self::PanicAfterChanges => {
                let newcomer = cx.spawn(Thing::default());
                cx.add(newcomer, Thing::count, 1_000);
                cx.send(Ping { count: 1 });
                panic!("the sky fell\x1b[2J");
            }
            Self::IndexOutOfBounds => *count = [1, 2, 3][black_box(7)],
            Self::PanicWithinPanic => panic!("{}", std::fmt::from_fn(|_| panic!("and again"))),
            Self::StaticCounter => {
                static ROWS_SEEN: AtomicI64 = AtomicI64::new(0);
                *count += ROWS_SEEN.fetch_add(1, Relaxed);
            }
            Self::HashMapOrder => {
                let map: HashMap<i64, i64> = (0..8).map(|key| (key, key)).collect();
                *count += map.keys().fold(0, |digits, key| digits * 8 + key);
            }
            Self::Addresses => {
                let (local, leaked) = (0_u8, Box::leak(Box::new(0_u64)));
                *count += ((&raw const local).addr() + std::ptr::from_mut(leaked).addr()) as i64;
            }
        }
    }
}

/// Keeps nothing in memory, so that only the logical stack can stop it.
#[inline(never)]
fn descend(depth: i64) -> i64 {
    if depth < 0 { 1 } else { descend(depth + 1).rotate_left(5) ^ depth }
}

static NEXT: [fn(i64) -> i64; 2] = [ping, pong];

fn ping(depth: i64) -> i64 {
    NEXT[depth as usize % 2](depth + 1) ^ depth
}

fn pong(depth: i64) -> i64 {
    NEXT[depth as usize % 2](depth + 3).wrapping_mul(depth)
}

/// Runs off the end of the stack in the mod's own memory.
#[inline(never)]
fn sprawl(depth: i64) -> i64 {
    let room = black_box([depth; 512]);
    if depth < 0 { 0 } else { sprawl(depth + 1) + black_box(&room)[0] }
}
