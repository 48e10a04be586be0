//! The dice against the algorithm in docs/numbers.md, and the promises of each kind of roll.

use modstep_core::{Dice, DiceKey, Fx, fx};
use proptest::prelude::*;

use crate::inputs::{for_all, for_all_pairs};

pub const GOLDEN_GAMMA: u64 = 0x9e37_79b9_7f4a_7c15;

pub fn fold(key: u64, word: u64) -> u64 {
    let start = key.wrapping_add(word.wrapping_mul(GOLDEN_GAMMA)).wrapping_add(GOLDEN_GAMMA);
    let rounds = [(30, 0xbf58_476d_1ce4_e5b9), (27, 0x94d0_49bb_1331_11eb), (31, 1)];
    rounds.into_iter().fold(start, |bits, (shift, factor)| (bits ^ (bits >> shift)).wrapping_mul(factor))
}

fn hash(name: &str) -> u64 {
    name.bytes()
        .fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
}

fn dice(entity: u64) -> Dice {
    DiceKey::new(1, 2, "herds").dice("murrain", entity)
}

#[test]
fn the_reference_is_splitmix64_and_fnv_1a() {
    assert_eq!([fold(0, 0), fold(0, 1)], [0xe220_a839_7b1d_cdaf, 0x6e78_9e6a_a1b9_65f4]);
    assert_eq!([hash("a"), hash("foobar")], [0xaf63_dc4c_8601_ec8c, 0x8594_4171_f739_67e8]);
}

#[test]
fn a_roll_is_its_address_folded() {
    let names = || prop::collection::vec(any::<char>(), 0..6).prop_map(String::from_iter);
    for_all((any::<[u64; 5]>(), names(), names()), |([seed, step, salt, entity, index], name, stream)| {
        let key = DiceKey::new(seed, step, &name);
        assert_eq!(key.to_bits(), [seed, step, hash(&name)].into_iter().fold(0, fold));
        assert_eq!(key.within(salt), DiceKey::from_bits(fold(key.to_bits(), salt)));
        let roll = key.dice(&stream, entity).at(index).next_u64();
        assert_eq!(roll, fold(key.to_bits().wrapping_add(fold(hash(&stream), index)), entity));
    });
}

#[test]
fn every_method_takes_exactly_one_roll() {
    let methods: [fn(&mut Dice); 12] = [
        |dice| _ = dice.next_u64(),
        |dice| _ = dice.below(0),
        |dice| _ = dice.below(6),
        |dice| _ = dice.between(6, 1),
        |dice| _ = dice.between(i64::MIN, i64::MAX),
        |dice| _ = dice.unit(),
        |dice| _ = dice.range(Fx::ONE, Fx::ONE),
        |dice| _ = dice.range(Fx::MIN, Fx::MAX),
        |dice| _ = dice.chance(Fx::ZERO),
        |dice| _ = dice.chance(Fx::ONE),
        |dice| _ = dice.pick::<u8>(&[]),
        |dice| _ = dice.pick(&[1, 2]),
    ];
    let mut rolling = dice(7);
    for (taken, method) in (1..).zip(methods) {
        method(&mut rolling);
        assert_eq!(rolling, dice(7).at(taken));
    }
}

#[test]
fn the_index_wraps() {
    let mut last = dice(7).at(u64::MAX);
    last.next_u64();
    assert_eq!(last, dice(7));
}

#[test]
fn rolls_stay_within_any_bounds() {
    for_all_pairs(|low, high| {
        let (first, last) = (low.to_bits(), high.to_bits());
        let mut dice = dice(first as u64).at(last as u64);
        assert!((first..=last.max(first)).contains(&dice.between(first, last)), "{first}, {last}");
        assert!(dice.below(last as u64) < (last as u64).max(1), "{last}");
        let number = dice.range(low, high);
        assert!(number == low || (low..high).contains(&number), "{low}, {high}");
        assert!((Fx::ZERO..Fx::ONE).contains(&dice.unit()));
    });
}

#[test]
fn a_chance_must_exceed_the_unit_roll() {
    for entity in 0..1000 {
        let unit = dice(entity).unit();
        let chances = [Fx::MIN, Fx::ZERO, unit, unit + Fx::DELTA, fx!(1), Fx::MAX];
        assert_eq!(
            chances.map(|chance| dice(entity).chance(chance)),
            [false, false, false, true, true, true]
        );
    }
    assert_eq!(dice(0).pick::<u8>(&[]), None);
}
