//! Uses each call of the SDK, and is built both for the sandbox and into the tests.

use modstep_sdk::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, Value)]
enum Mood {
    Calm,
    Wild,
}

#[table(sleeps)]
struct Ant {
    friend: Ref<Ant>,
    #[position(4)]
    at: Point,
    #[index]
    #[watch]
    load: i64,
    #[default(Fx::ONE)]
    zeal: Fx,
    mood: Mood,
    name: Text<11>,
    trail: List<Point, 3>,
}

#[singleton]
struct Nest {
    checksum: i64,
}

#[event]
struct Nudge {
    #[target]
    ant: Ref<Ant>,
}

#[table(from = "modstep", name = "seat", spawn)]
struct Player {}

#[service]
fn slope(at: Point, load: i64) -> Fx;

#[system(setup)]
fn hatch(cx: &mut Cx) {
    cx.spawn(Player {});
    let mut friend = Ref::NONE;
    for number in 0..2500 {
        let (at, name) = (Point::from_ints(number % 50, number / 50), Text::new(&format!("änt {number}")));
        friend = cx.spawn(Ant { friend, at, name, ..Ant::default() });
    }
}

#[system(Ant)]
fn roam(
    id: Ref<Ant>,
    friend: &mut Ref<Ant>,
    at: &mut Point,
    mood: &mut Mood,
    trail: &mut List<Point, 3>,
    #[via(friend)] name: Option<Text<11>>,
    #[add(friend)] load: &mut i64,
    #[of(Nest)] checksum: i64,
    cx: &mut Cx,
) {
    let mut dice = cx.dice("roam");
    if trail.is_full() {
        trail.remove(0);
    }
    trail.push(*at);
    *at = at.towards(Point::from_ints(dice.between(0, 50), dice.between(0, 50)), Fx::ONE);
    *mood = if checksum % 2 == 0 { Mood::Calm } else { Mood::Wild };
    match dice.below(12) {
        0 => cx.despawn(),
        1 => *friend = cx.spawn(Ant { friend: id, at: *at, trail: *trail, ..Ant::default() }),
        2 => cx.set(*friend, Ant::name, Text::new(&format!("{}!", name.unwrap_or_default()))),
        3 => cx.multiply(*friend, Ant::zeal, slope(*at, checksum % 3)),
        4 => cx.sleep_for(3),
        5 => cx.send(Nudge { ant: *friend }),
        6 => cx.wake(*friend),
        _ => *load = 1,
    }
}

#[system(Nudge, serial)]
fn answer(ant: Ref<Ant>, #[via(ant)] at: Point, cx: &mut Cx) {
    let near = cx.within::<Ant>(at, at + Point::from_ints(2, 2));
    cx.add(ant, Ant::load, cx.get_many(&near, Ant::load).into_iter().flatten().max().unwrap_or(0) % 3);
}

#[system(Nest)]
fn tally(checksum: &mut i64, cx: &Cx) {
    let letters: usize = cx.scan::<Ant>().map(|(_, ant)| ant.name.len() + ant.trail.len()).sum();
    let friends =
        cx.sum_by(Ant::load, Ant::friend).iter().map(|(ant, load)| ant.slot() as i64 * load).sum::<i64>();
    let loaded = cx.find_range(Ant::load, 2..=5, 100).len() as i64;
    *checksum =
        letters as i64 + friends + loaded + cx.sum(Ant::zeal).to_int() + cx.count::<Ant>() + churn(cx);
}

/// Grows, shrinks and frees blocks of every size, past the end of the allocator's arena.
fn churn(cx: &Cx) -> i64 {
    let (mut dice, mut blocks) = (cx.dice("churn"), vec![Vec::new(); 64]);
    for _ in 0..500 {
        let number = dice.below(64) as usize;
        assert!(blocks[number].iter().all(|&byte| byte == number as u8), "two blocks overlap");
        let bound = 1 << dice.below(17);
        blocks[number].resize(dice.below(bound) as usize, number as u8);
        blocks[number].shrink_to_fit();
    }
    blocks.iter().flatten().map(|&byte| i64::from(byte)).sum()
}

#[command]
struct Hoard {
    bytes: i64,
}

#[system(Hoard)]
fn hoard(bytes: i64) {
    assert!(bytes >= 0, "a hoard of {bytes} bytes");
    std::hint::black_box(Vec::<u8>::with_capacity(bytes as usize));
}

export!(hatch, roam, answer, tally, hoard, slope, Player);
