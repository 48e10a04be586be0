//! Each country at peace keeps one caravan on the road.

use modstep_sdk::prelude::*;

use crate::realm::{Country, Location};

const REACH: Point = Point::from_ints(10, 10);
const DAYS_PER_LOCATION: i64 = 4;

#[table(sleeps)]
pub struct Caravan {
    pub origin: Ref<Location>,
    pub destination: Ref<Location>,
    pub cargo: Fx,
    pub arrival_step: i64,
}

/// For other mods to listen to.
#[event]
pub struct Arrival {
    pub origin: Ref<Location>,
    pub destination: Ref<Location>,
}

#[system(Country, every = month, phase = 20, unit = 32)]
pub fn dispatch(
    id: Ref<Country>,
    people: Fx,
    enemy: Ref<Country>,
    caravan: &mut Ref<Caravan>,
    #[via(capital.position)] home: Point,
    cx: &mut Cx,
) {
    if enemy.is_some() || cx.is_alive(*caravan) {
        return;
    }
    let mut dice = cx.dice("route");
    let (own, nearby) = (cx.find(Location::owner, id), cx.within::<Location>(home - REACH, home + REACH));
    let (Some(&origin), Some(&destination)) = (dice.pick(&own), dice.pick(&nearby)) else { return };
    let (Some(start), Some(end)) = (cx.row(origin), cx.row(destination)) else { return };
    if end.owner != id {
        let days = (start.position.distance(end.position) * DAYS_PER_LOCATION).to_int();
        let arrival_step = cx.step() + days;
        *caravan = cx.spawn(Caravan { origin, destination, cargo: people / 100, arrival_step });
    }
}

/// A caravan costs nothing while it travels: it sleeps all the way.
#[system(Caravan)]
pub fn travel(
    origin: Ref<Location>,
    destination: Ref<Location>,
    cargo: Fx,
    arrival_step: i64,
    #[via(destination.owner)] host: Ref<Country>,
    cx: &mut Cx,
) {
    if cx.step() < arrival_step {
        return cx.sleep_until(arrival_step);
    }
    cx.add(host, Country::treasury, cargo * cx.get(host, Country::tariff).unwrap_or_default());
    cx.send(Arrival { origin, destination });
    cx.despawn();
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_caravan_sleeps_until_it_arrives_and_pays_the_tariff() {
        let mut cx = Cx::detached();
        let host = cx.insert(Country { tariff: fx!(0.25), ..Country::default() });
        travel(Ref::NONE, Ref::NONE, fx!(80), 30, host, &mut cx);
        assert_eq!((cx.alarm(), cx.despawned()), (Some(30), false));

        cx.set_step(30);
        travel(Ref::NONE, Ref::NONE, fx!(80), 30, host, &mut cx);
        assert_eq!(cx.get(host, Country::treasury), Some(fx!(20)));
        assert_eq!((cx.sent::<Arrival>().len(), cx.despawned()), (1, true));
    }
}
