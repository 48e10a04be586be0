//! A new world. Each of these systems sees the entities that the one before it spawned.

use std::collections::VecDeque;

use modstep_sdk::prelude::*;

use crate::people::{POP_SIZE_MAX, POP_SIZE_MIN, roll_skill};
use crate::tables::{Country, Good, Location, Market, Player, Pop, Terrain};

const BEGINNINGS: &[&str] =
    &["Al", "Bor", "Cal", "Dun", "Es", "Fal", "Gar", "Hel", "Kor", "Mar", "Ost", "Val"];
const MIDDLES: &[&str] = &["a", "e", "i", "o", "an", "en", "ar", "er", "ol", "ur"];
const COUNTRY_ENDINGS: &[&str] = &["mark", "land", "via", "nia", "dor", "gard", "thia"];
const LOCATION_ENDINGS: &[&str] = &["by", "ford", "ham", "holm", "stead", "ton", "wick"];

#[system(setup)]
pub fn found_countries(#[setting] countries: i64, #[setting] locations: i64, cx: &mut Cx) {
    let goods: Vec<_> = cx.scan::<Good>().collect();
    assert!(!goods.is_empty(), "the data files must define a good");
    let weights: Fx = goods.iter().map(|(_, good)| good.weight).sum();
    let mut dice = cx.dice("countries");
    for _ in 0..countries.min(locations) {
        let colour = dice.between(0, 0xff_ffff) << 8 | 0x4040_40ff;
        let name = roll_name(COUNTRY_ENDINGS, &mut dice);
        let country = cx.spawn(Country { name, colour, ..Country::default() });
        let seat = cx.spawn(Player { country });
        let open = |&(good, Good { price, weight, .. })| {
            cx.spawn(Market { country, good, share: weight / weights, supply: Fx::ZERO, price })
        };
        let markets = goods.iter().map(open).collect();
        cx.set(country, Country::seat, seat);
        cx.set(country, Country::markets, markets);
    }
}

fn roll_name(endings: &[&str], dice: &mut Dice) -> Text<16> {
    let mut name = Text::default();
    for parts in [BEGINNINGS, MIDDLES, endings] {
        name.push_str(dice.pick(parts).unwrap_or(&""));
    }
    name
}

/// Locations numbered row by row on a square, whose last row may be short.
struct Grid {
    count: usize,
    width: usize,
}

impl Grid {
    fn position(&self, cell: usize) -> Point {
        Point::from_ints((cell % self.width) as i64, (cell / self.width) as i64)
    }

    fn neighbours(&self, cell: usize) -> impl Iterator<Item = usize> {
        let left = (!cell.is_multiple_of(self.width)).then(|| cell - 1);
        let right = Some(cell + 1).filter(|right| !right.is_multiple_of(self.width));
        let sides = [left, right, cell.checked_sub(self.width), Some(cell + self.width)];
        sides.into_iter().flatten().filter(|&side| side < self.count)
    }

    /// For each cell, the nearest of the capitals.
    fn divide(&self, capitals: &[usize]) -> Vec<usize> {
        let mut owners = vec![usize::MAX; self.count];
        let mut frontier: VecDeque<_> = capitals.iter().copied().zip(0..).collect();
        while let Some((cell, owner)) = frontier.pop_front() {
            if owners[cell] == usize::MAX {
                owners[cell] = owner;
                frontier.extend(self.neighbours(cell).map(|side| (side, owner)));
            }
        }
        owners
    }
}

#[system(setup)]
pub fn lay_out_map(#[setting] locations: i64, cx: &mut Cx) {
    let grid = Grid { count: locations as usize, width: locations.isqrt() as usize };
    let countries: Vec<_> = cx.scan_column(Country::markets).collect();
    let mut dice = cx.dice("map");

    // Each capital lies in a stretch of cells of its own, so no two coincide.
    let stretch = |country: usize| (country * grid.count / countries.len()) as i64;
    let capitals: Vec<_> =
        (0..countries.len()).map(|at| dice.between(stretch(at), stretch(at + 1) - 1) as usize).collect();

    let mut cells = Vec::with_capacity(grid.count);
    for (cell, owner) in grid.divide(&capitals).into_iter().enumerate() {
        let (owner, markets) = &countries[owner];
        let (market, good) = roll_market(markets, &mut dice, cx);
        let terrain = match dice.below(10) {
            0 => Terrain::Mountains,
            1..=3 => Terrain::Hills,
            _ => Terrain::Plains,
        };
        let (name, position) = (roll_name(LOCATION_ENDINGS, &mut dice), grid.position(cell));
        cells.push(cx.spawn(Location {
            name,
            position,
            terrain,
            owner: *owner,
            good,
            market,
            ..Location::default()
        }));
    }
    for (cell, &location) in cells.iter().enumerate() {
        cx.set(location, Location::neighbours, grid.neighbours(cell).map(|side| cells[side]).collect());
    }
    for ((country, _), capital) in countries.iter().zip(capitals) {
        cx.set(*country, Country::capital, cells[capital]);
    }
}

/// One of a country's markets, each as likely as its share.
fn roll_market(markets: &[Ref<Market>], dice: &mut Dice, cx: &Cx) -> (Ref<Market>, Ref<Good>) {
    let (mut roll, mut chosen) = (dice.unit(), Default::default());
    for (&id, market) in markets.iter().zip(cx.rows(markets).into_iter().flatten()) {
        chosen = (id, market.good);
        roll -= market.share;
        if roll < Fx::ZERO {
            break;
        }
    }
    chosen
}

#[system(Location, setup, unit = 1024)]
pub fn settle(
    id: Ref<Location>,
    terrain: Terrain,
    people: &mut Fx,
    land: &mut Fx,
    #[setting] pops: i64,
    #[setting] locations: i64,
    cx: &mut Cx,
) {
    // These ranges join up, so the world gets exactly `pops`.
    let slot = id.slot() as i64;
    let mut dice = cx.dice("settle");
    for _ in pops * slot / locations..pops * (slot + 1) / locations {
        let size = dice.range(POP_SIZE_MIN, POP_SIZE_MAX);
        cx.spawn(Pop { home: id, size, skill: roll_skill(&mut dice), ..Pop::default() });
        *people += size;
    }
    let soil = match terrain {
        Terrain::Plains => fx!(1.1),
        Terrain::Hills => fx!(0.9),
        Terrain::Mountains => fx!(0.7),
    };
    *land = (*people).max(POP_SIZE_MAX) * soil * dice.range(fx!(0.9), fx!(1.1));
}
