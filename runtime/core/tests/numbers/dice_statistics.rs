//! Rolls at neighbouring addresses must look independent, and planted weak dice must not pass for that.

use std::collections::BTreeSet;

use modstep_core::{Dice, DiceKey, Fx, fx};

use crate::dice::{GOLDEN_GAMMA, fold};

const SAMPLES: u64 = 1 << 16;
/// In standard deviations. Sound dice would pass all of this file with about 999 seeds in 1,000.
const LIMIT: f64 = 5.0;
/// How far apart the neighbours are that are compared.
const DISTANCES: [usize; 5] = [1, 2, 3, 16, 1024];

const AXES: [&str; 8] = ["seed", "step", "mod", "salt", "stream", "index", "slot", "generation"];
/// A place on each of the [`AXES`].
type Address = [u64; 8];

fn real_roll([seed, step, name, salt, stream, index, slot, generation]: Address) -> u64 {
    let key = DiceKey::new(seed, step, &format!("n{name}"));
    let key = if salt == 0 { key } else { key.within(salt) };
    key.dice(&format!("n{stream}"), generation << 32 | slot).at(index).next_u64()
}

fn rolls_along(axis: usize, roll: impl Fn(Address) -> u64) -> Vec<u64> {
    let address = |place| std::array::from_fn(|index| if index == axis { place } else { 0 });
    (0..SAMPLES).map(address).map(roll).collect()
}

/// How far a chi-squared test puts `outcomes` from even shares of `cells`, in standard deviations
/// (by the Wilson-Hilferty cube root). Too even counts as much as too uneven.
fn unevenness(cells: usize, outcomes: impl Iterator<Item = u64>) -> f64 {
    let mut counts = vec![0_u32; cells];
    outcomes.for_each(|outcome| counts[outcome as usize] += 1);
    let expected = f64::from(counts.iter().sum::<u32>()) / cells as f64;
    let chi_squared: f64 = counts.iter().map(|&count| (f64::from(count) - expected).powi(2) / expected).sum();
    let freedom = (cells - 1) as f64;
    let variance = 2.0 / (9.0 * freedom);
    (((chi_squared / freedom).cbrt() - 1.0 + variance) / variance.sqrt()).abs()
}

/// How much too often the gaps between neighbours' rolls agree in their top 30 bits, in standard
/// deviations. It finds a mixer that leaves a lattice behind, though each byte looks fair.
fn excess_of_equal_gaps(rolls: &[u64]) -> f64 {
    let (mut equal, mut expected) = (0, 0.0);
    for distance in DISTANCES {
        let gaps = rolls.iter().zip(&rolls[distance..]).map(|(a, b)| b.wrapping_sub(*a) >> 34);
        expected += (gaps.len() as f64).powi(2) / 2_f64.powi(31);
        equal += gaps.len() - gaps.collect::<BTreeSet<_>>().len();
    }
    // The root of a Poisson count has a standard deviation of a half.
    2.0 * ((equal as f64).sqrt() - expected.sqrt())
}

/// The worst of the gap test and of three on each byte: the byte alone, how it differs from a
/// neighbour's, and its upper half paired with the neighbour's.
fn worst_flaw(rolls: &[u64]) -> f64 {
    let mut worst = excess_of_equal_gaps(rolls);
    for shift in (0..64).step_by(8) {
        let bytes = || rolls.iter().map(|roll| roll >> shift & 0xff);
        worst = worst.max(unevenness(256, bytes()));
        for distance in DISTANCES {
            let pairs = || bytes().zip(bytes().skip(distance));
            worst = worst.max(unevenness(256, pairs().map(|(a, b)| a ^ b)));
            // Pairs that shared a roll would not be independent.
            let apart =
                pairs().enumerate().filter(|(place, _)| place & (1 << distance.trailing_zeros()) == 0);
            worst = worst.max(unevenness(256, apart.map(|(_, (a, b))| a & 0xf0 | b >> 4)));
        }
    }
    worst
}

/// How many rolls repeat among all addresses whose places are below four.
fn repeats(roll: impl Fn(Address) -> u64) -> usize {
    let addresses = (0..1 << 16).map(|places: u64| std::array::from_fn(|axis| places >> (2 * axis) & 3));
    (1 << 16) - addresses.map(roll).collect::<BTreeSet<_>>().len()
}

#[test]
fn neighbours_on_every_axis_roll_independently() {
    for (axis, name) in AXES.iter().enumerate() {
        let flaw = worst_flaw(&rolls_along(axis, real_roll));
        assert!(flaw < LIMIT, "{name}: {flaw} standard deviations");
    }
}

/// The real mixer without its second multiplication.
fn weak_fold(key: u64, word: u64) -> u64 {
    let bits = key.wrapping_add(word.wrapping_add(1).wrapping_mul(GOLDEN_GAMMA));
    let bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits ^ bits >> 31
}

#[test]
fn a_weak_mixer_is_caught_under_several_keys() {
    for seed in 0..4 {
        let flaw_with = |mixer: fn(u64, u64) -> u64| {
            worst_flaw(&Vec::from_iter((0..SAMPLES).map(|entity| mixer(fold(0, seed), entity))))
        };
        let (weak, sound) = (flaw_with(weak_fold), flaw_with(fold));
        assert!(weak > LIMIT && sound < LIMIT, "seed {seed}: {weak} when weak, {sound} when sound");
    }
}

#[test]
fn a_bare_multiplication_is_caught_by_its_bytes() {
    let top_bytes = (0..SAMPLES).map(|entity| entity.wrapping_mul(GOLDEN_GAMMA) >> 56);
    assert!(unevenness(256, top_bytes) > LIMIT);
}

#[test]
fn no_axis_stands_in_for_another() {
    assert_eq!(repeats(real_roll), 0);
}

/// Mixing once, however well, gives an entity today the roll that its neighbour had yesterday.
#[test]
fn dice_that_add_step_and_entity_are_caught() {
    let planted = |[seed, step, name, salt, stream, index, slot, generation]: Address| {
        real_roll([seed, 0, name, salt, stream, index, slot + step, generation])
    };
    assert!(repeats(planted) > 0);
}

fn dice_of_many() -> impl Iterator<Item = Dice> {
    (0..4 * SAMPLES).map(|entity| DiceKey::new(5, 9, "herds").dice("calving", entity))
}

#[test]
fn every_kind_of_roll_is_fair() {
    type Outcome = fn(Dice) -> u64;
    let kinds: [(usize, Outcome); 8] = [
        (37, |mut dice| dice.below(37)),
        // A remainder would make the lowest third of this range twice as likely as the rest.
        (48, |mut dice| dice.below(3 << 62) >> 58),
        (21, |mut dice| (dice.between(-10, 10) + 10) as u64),
        (64, |mut dice| dice.between(i64::MIN, i64::MAX) as u64 >> 58),
        (36, |mut dice| dice.below(6) * 6 + dice.below(6)),
        (100, |mut dice| (dice.unit() * 100).to_int() as u64),
        (50, |mut dice| (dice.range(fx!(-20), fx!(30)).to_int() + 20) as u64),
        (7, |mut dice| *dice.pick(&[0, 1, 2, 3, 4, 5, 6]).unwrap()),
    ];
    for (kind, (cells, outcome)) in kinds.into_iter().enumerate() {
        let flaw = unevenness(cells, dice_of_many().map(outcome));
        assert!(flaw < LIMIT, "kind {kind}: {flaw} standard deviations");
    }
}

#[test]
fn chances_come_up_as_often_as_they_say() {
    for thousandths in [1, 100, 500, 999] {
        let hits = dice_of_many().filter(|dice| dice.clone().chance(Fx::ratio(thousandths, 1000))).count();
        let probability = thousandths as f64 / 1000.0;
        let expected = probability * (4 * SAMPLES) as f64;
        let deviations = (hits as f64 - expected).abs() / (expected * (1.0 - probability)).sqrt();
        assert!(deviations < LIMIT, "{hits} hits where {expected} are expected");
    }
}
