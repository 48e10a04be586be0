//! A mod that uses every feature. Released fixtures were built from this, and it must go on building
//! unchanged and computing the same worlds.

use modstep_sdk::prelude::*;

#[prototype(from = "ground")]
struct Crop {
    harvest: Fx,
    pests: List<i64, 4>,
}

#[table(from = "ground", sleeps)]
struct Field {
    crop: Ref<Crop>,
    #[write]
    grain: Fx,
    #[added]
    #[default(1)]
    pecks: i64,
}

#[singleton(from = "ground")]
struct Weather {
    rain: Fx,
}

#[command(from = "ground")]
struct Burn {
    field: Ref<Field>,
}

#[table(from = "absent")]
struct Ghost {
    chill: Fx,
}

#[table(from = "modstep", name = "seat")]
struct Farmer {
    #[added]
    gifts: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Value)]
enum Diet {
    Grain,
    Worms,
}

#[derive(Clone, Copy, Debug, PartialEq, Value)]
struct Meal {
    diet: Diet,
    is_large: bool,
}

#[table(sleeps)]
struct Hen {
    name: Text<12>,
    field: Ref<Field>,
    chick: Ref<Hen>,
    #[position(4)]
    at: Point,
    #[index]
    age: i64,
    #[watch]
    #[total]
    weight: Fx,
    meals: List<Meal, 2>,
    #[old]
    ounces: i64,
}

#[singleton]
struct Ledger {
    checksum: Fx,
    gone: i64,
    crows: i64,
}

#[event]
struct Crow {
    #[target]
    at: Ref<Hen>,
}

#[event(spawned = Hen)]
struct Born {
    name: Text<12>,
}

#[event(despawned = Hen)]
struct Gone {}

#[notice]
struct Hatched {
    name: Text<12>,
}

#[command]
struct Feed {
    hen: Ref<Hen>,
    amount: Fx,
}

#[service]
fn height(at: Point) -> Fx;

#[system(setup)]
fn stock(#[setting] hens: i64, cx: &mut Cx) {
    let fields: Vec<_> = cx.scan::<Field>().map(|(field, _)| field).collect();
    for (age, field) in (0..hens).zip(fields.into_iter().cycle()) {
        let (name, at) = (Text::new("Henriëtte"), Point::from_ints(age, -age));
        cx.spawn(Hen { name, field, at, age, weight: Fx::ONE, ..Hen::default() });
    }
}

#[system(Hen, migration = "1.0.0")]
fn weigh(ounces: i64, weight: &mut Fx) {
    *weight = Fx::ratio(ounces, 16);
}

#[system(Field, replaces = "ground.grow")]
fn grow(grain: &mut Fx, #[via(crop)] harvest: Option<Fx>, #[of(Weather)] rain: Fx) {
    *grain += harvest.unwrap_or(Fx::ZERO) * rain;
}

#[system(Hen, after = "ground.grow")]
fn peck(
    weight: &mut Fx,
    meals: &mut List<Meal, 2>,
    #[add(field)] pecks: &mut i64,
    #[setting] diet: Diet,
    #[setting] appetite: Fx,
    cx: &mut Cx,
) {
    let mut dice = cx.dice("peck");
    *weight += appetite * dice.unit().sqrt();
    *meals = [Meal { diet, is_large: dice.chance(Fx::HALF) }].into_iter().collect();
    *pecks = 1;
    if dice.chance(Fx::HALF) { cx.sleep_for(dice.between(2, 9)) } else { cx.sleep() }
}

#[system(Hen, every = 5, spread, unit = 2, sleepers, before = peck)]
fn lay(id: Ref<Hen>, age: &mut i64, chick: &mut Ref<Hen>, field: Ref<Field>, at: Point, cx: &mut Cx) {
    *age += 1;
    cx.multiply(field, Field::grain, fx!(0.99));
    cx.send(Crow { at: id });
    match *age {
        7 => *chick = cx.spawn(Hen { name: Text::new("Chick"), field, at, ..Hen::default() }),
        12 => cx.despawn(),
        _ => cx.wake(*chick),
    }
}

#[system(Crow, serial)]
fn listen(cx: &mut Cx) {
    cx.add(cx.singleton(), Ledger::crows, 1);
}

#[system(Born)]
fn announce(name: Text<12>, cx: &mut Cx) {
    cx.notify_all(Hatched { name });
}

#[system(Gone)]
fn mourn(cx: &mut Cx) {
    cx.add(cx.singleton(), Ledger::gone, 1);
}

#[system(Ledger, every = 3, phase = 1, stage = late)]
fn audit(checksum: &mut Fx, cx: &mut Cx) {
    let rye = cx.named::<Crop>("rye").and_then(|rye| cx.row(rye)).unwrap_or_default();
    let counts = [
        cx.find_range(Hen::age, 2..=8, 100).len() as i64,
        cx.within::<Hen>(Point::from_ints(0, -3), Point::from_ints(3, 0)).len() as i64,
        cx.count::<Ghost>(),
        i64::from(cx.has_mod("absent")),
        rye.pests.iter().sum(),
        cx.date().day(),
    ];
    let heaviest = cx.sum_by(Hen::weight, Hen::field).iter().map(|(_, weight)| weight).max();
    *checksum = *checksum * Fx::HALF + heaviest.unwrap_or(Fx::ZERO) + height(Point::from_ints(cx.step(), 1));
    *checksum += Fx::from_int(counts.into_iter().fold(0, |sum, count| sum * 7 + count));
    info!("audited");
}

/// It brings a fault record and a quarantine into the world.
#[system(Hen, every = 1000, phase = 11, sleepers)]
fn stumble(id: Ref<Hen>) {
    assert!(id.slot() != 1, "stumbled");
}

#[system(Feed)]
fn feed(hen: Ref<Hen>, amount: Fx, #[setting] generous: bool, cx: &mut Cx) -> Result<(), &'static str> {
    cx.add(hen, Hen::weight, if generous { amount * 2 } else { amount });
    cx.add(cx.seat::<Farmer>(), Farmer::gifts, 1);
    if amount < Fx::ZERO { Err("that is no food") } else { Ok(()) }
}

#[system(Burn, veto)]
fn protect(#[via(field)] pecks: i64) -> Result<(), &'static str> {
    if pecks > 1 { Err("hens live there") } else { Ok(()) }
}

#[system(Farmer, ai, every = 4, phase = 3)]
fn tend(cx: &mut Cx) {
    if let Some((hen, _)) = cx.scan_column(Hen::age).next() {
        cx.issue(Feed { hen, amount: fx!(0.125) });
    }
}

#[system(Hen, view)]
fn draw(at: Point, weight: Fx, cx: &mut Cx) {
    cx.draw(Shape::circle(at, weight).colour(0xff0000ff).layer(1).sprite(2));
}

export!(
    Ghost, Hatched, height, stock, weigh, grow, peck, lay, listen, announce, mourn, audit, stumble, feed,
    protect, tend, draw,
);
