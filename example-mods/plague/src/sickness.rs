//! The course of the sickness in pops and locations.

use modstep_sdk::prelude::*;

use crate::tables::{Country, Location, Outbreak, Pop, Toll};

/// The contagion that one traveller brings.
pub const SPARK: Fx = fx!(0.01);
/// From this contagion on, a location is a danger to others.
pub const STRICKEN: Fx = fx!(0.02);
/// Below this, the sickness dies out.
const EMBERS: Fx = fx!(0.002);
/// How many people each of the sick infects, where nobody is immune.
const REPRODUCTION: Fx = fx!(2.5);
/// For each location and month.
const OUTBREAK_CHANCE: Fx = fx!(0.0002);

/// The choices of the setting `strain`, in order.
#[derive(Clone, Copy, Debug, PartialEq, Value)]
pub enum Strain {
    Mild,
    Severe,
    BlackDeath,
}

/// The sickness lasts a month. Immunity fades as a generation passes.
#[system(Pop, every = month, spread, before = "realm.grow")]
pub fn sicken(
    size: &mut Fx,
    sick: &mut Fx,
    immune: &mut Fx,
    #[via(home)] contagion: Fx,
    #[add(home)] cases: &mut Fx,
    #[add(home)] plague_deaths: &mut Fx,
    #[setting] strain: Strain,
) {
    *immune = *immune * fx!(0.996) + *sick;
    if *sick == Fx::ZERO && contagion == Fx::ZERO {
        return;
    }
    let lethality = match strain {
        Strain::Mild => fx!(0.03),
        Strain::Severe => fx!(0.15),
        Strain::BlackDeath => fx!(0.4),
    };
    *plague_deaths = *size * *sick * lethality;
    *size -= *plague_deaths;
    *sick = (contagion * REPRODUCTION).min(Fx::ONE) * (Fx::ONE - *immune);
    *cases = *size * *sick;
}

/// On the 28th every pop has had its turn.
#[system(Location, every = month, phase = 27, after = sicken)]
pub fn simmer(
    id: Ref<Location>,
    neighbours: &List<Ref<Location>, 4>,
    owner: Ref<Country>,
    people: Fx,
    contagion: &mut Fx,
    cases: &mut Fx,
    #[setting] spread: Fx,
    cx: &mut Cx,
) {
    let share = (std::mem::take(cases) / people).min(Fx::ONE);
    *contagion = if share < EMBERS { Fx::ZERO } else { share };
    let mut dice = cx.dice("spread");
    if *contagion >= STRICKEN {
        for &neighbour in neighbours.iter().filter(|_| dice.chance(spread)) {
            cx.add(neighbour, Location::contagion, SPARK);
        }
    } else if dice.chance(OUTBREAK_CHANCE) {
        *contagion += SPARK;
        cx.add(cx.singleton(), Toll::outbreaks, 1);
        cx.notify(cx.get(owner, Country::seat).unwrap_or_default(), Outbreak { location: id });
    }
}

#[system(Location, view)]
pub fn draw_contagion(position: Point, contagion: Fx, cx: &mut Cx) {
    if contagion > Fx::ZERO {
        let radius = (contagion.sqrt() + fx!(0.1)).min(Fx::HALF);
        cx.draw(Shape::circle(position, radius).colour(0x4b0082c0).layer(5));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_epidemic_burns_out_and_leaves_most_alive() {
        let (mut size, mut sick, mut immune, mut contagion) = (fx!(1000), Fx::ZERO, Fx::ZERO, SPARK);
        for _month in 0..18 {
            let (mut cases, mut deaths) = (Fx::ZERO, Fx::ZERO);
            sicken(&mut size, &mut sick, &mut immune, contagion, &mut cases, &mut deaths, Strain::Severe);
            contagion = cases / size;
        }
        assert!(contagion < EMBERS, "{contagion}");
        assert!((fx!(800)..fx!(900)).contains(&size), "{size}");
    }
}
