//! A mod that has each kind of value in each place.

use modstep::{Loader, NativeMod, Pack, Problems, Service};
use modstep_sdk::prelude::*;

pub const TRUCKS: i64 = 2_500;

#[derive(Clone, Debug, PartialEq, Value)]
pub struct Parcel {
    pub label: String,
    pub weights: Vec<i64>,
    pub is_fragile: bool,
}

#[derive(Clone, Debug, PartialEq, Value)]
pub enum Order {
    Wait,
    Rest(i64),
    Follow(Ref<Truck>, Fx),
    Deliver { parcels: Vec<Parcel>, by: Option<i64> },
}

#[derive(Clone, Copy, Debug, PartialEq, Value)]
pub enum Brake {
    Off,
    Chocks { count: i64 },
    Tow(Ref<Truck>),
}

#[prototype]
pub struct Route {
    pub stops: Vec<String>,
    pub orders: Vec<Order>,
    pub toll: Option<Fx>,
    #[default([1, 2])]
    pub lanes: [i64; 2],
}

#[table]
pub struct Truck {
    pub number: i64,
    #[default("new".into())]
    pub name: String,
    pub log: Vec<i64>,
    pub order: Order,
    pub route: Ref<Route>,
    pub trailers: Vec<Ref<Trailer>>,
    pub brakes: List<Brake, 2>,
    pub signs: [String; 2],
    pub seen: i64,
}

#[table]
pub struct Trailer {
    pub towed_with: Vec<Option<Ref<Trailer>>>,
}

#[singleton]
pub struct Office {
    pub motto: String,
    pub heard: Vec<String>,
    pub total: i64,
}

#[event]
pub struct Honk {
    pub words: String,
}

#[event(despawned = Truck)]
pub struct Scrapped {
    pub name: String,
}

#[notice]
pub struct Ordered {
    pub order: Order,
}

#[command]
pub struct Give {
    pub truck: Ref<Truck>,
    pub order: Order,
    pub name: Option<String>,
}

#[service]
fn reverse(words: Vec<String>, mark: i64) -> String;

#[system(setup)]
fn open(cx: &mut Cx) {
    let route = cx.named("coast").unwrap_or_default();
    for number in 0..TRUCKS {
        cx.spawn(Truck { number, route, log: vec![number], ..Truck::default() });
    }
    cx.set(cx.singleton(), Office::motto, reverse(vec!["früh".into(), "immer".into()], 7));
}

#[system(Truck)]
fn drive(
    number: i64,
    log: &mut Vec<i64>,
    seen: &mut i64,
    name: &str,
    #[via(route)] stops: Option<&[String]>,
    #[of(Office)] motto: String,
    cx: &Cx,
) {
    *seen = (name.len() + motto.len() + stops.map_or(0, |stops| stops.concat().len())) as i64;
    log.push(cx.step());
    if log.len() as i64 > 1 + number % 5 {
        log.truncate(1);
    }
}

#[system(Truck)]
fn hitch(id: Ref<Truck>, number: i64, trailers: &mut Vec<Ref<Trailer>>, cx: &mut Cx) {
    if number % 1_000 == 1 && cx.step() == 0 {
        let first = cx.spawn(Trailer::default());
        trailers.extend([first, cx.spawn(Trailer { towed_with: vec![None, Some(first)] })]);
        let truck = cx.spawn(Truck { number: -2, name: format!("child of {number}"), ..Truck::default() });
        cx.set(id, Truck::order, Order::Follow(truck, fx!(0.5)));
        cx.set(id, Truck::brakes, [Brake::Chocks { count: -1 }, Brake::Tow(truck)].into());
        cx.send(Honk { words: format!("honk {number}") });
    }
    if number < 0 {
        cx.despawn();
    }
}

#[system(Truck, serial)]
fn paint(number: i64, signs: &mut [String; 2], log: &[i64], order: &mut Order, cx: &mut Cx) {
    if number == 2 {
        signs[1] += "ab";
        *order = Order::Rest(log.iter().sum());
        cx.send(Honk { words: signs[1].clone() });
    }
}

#[system(Honk, serial)]
fn listen(words: String, #[of(Office)] heard: &[String], cx: &mut Cx) {
    cx.set(cx.singleton(), Office::heard, [&heard[heard.len().saturating_sub(7)..], &[words]].concat());
}

#[system(Scrapped)]
fn mourn(name: &str, cx: &mut Cx) {
    cx.send(Honk { words: name.to_uppercase() });
}

/// Each way to ask gives the same answer.
#[system(Office, every = 3)]
fn audit(total: &mut i64, cx: &Cx) {
    let (ids, trucks): (Vec<_>, Vec<_>) = cx.scan::<Truck>().unzip();
    let logs: Vec<_> = cx.scan_column(Truck::log).map(|(_, log)| log).collect();
    assert!(trucks.iter().map(|truck| &truck.log).eq(&logs));
    let asked = [ids[1], Ref::NONE, ids[2]];
    assert_eq!(cx.rows(&asked), [Some(trucks[1].clone()), None, cx.row(ids[2])]);
    assert_eq!(cx.get_many(&asked, Truck::log), [cx.get(ids[1], Truck::log), None, Some(logs[2].clone())]);
    assert!(cx.is_alive(ids[1]) && !cx.single(Office::motto).is_empty());
    *total = logs.concat().len() as i64;
}

#[system(Give)]
fn give(truck: Ref<Truck>, order: Order, name: Option<String>, cx: &mut Cx) -> Result<(), &'static str> {
    cx.set(truck, Truck::order, order.clone());
    cx.spawn(Trailer { towed_with: vec![None; 40] });
    if let Some(name) = name {
        cx.set(truck, Truck::name, name.clone());
        cx.set(truck, Truck::log, Vec::new());
        if name.contains("rude") {
            return Err("no such names");
        }
    }
    cx.notify_all(Ordered { order });
    Ok(())
}

export!(open, drive, hitch, paint, listen, mourn, audit, give, reverse, Ordered);

pub const ROUTES: &str = r#"
[depot.route.coast]
stops = ["Åbo", "a stop with a long name"]
toll = 1.5
orders = ["wait", { rest = 3 }, { deliver = { parcels = [{ label = "tea", weights = [1, 2] }], by = {} } }]

[depot.route.empty]
"#;

pub fn load(loader: Loader, data: &str) -> Result<Pack, Problems> {
    let reverse = Service::new("reverse", |(mut words, mark): (Vec<String>, i64), _| {
        words.reverse();
        Ok(format!("{} {mark}", words.join(" ")))
    });
    super::load(
        loader.service(reverse),
        [NativeMod::new("depot", "1.0.0", MOD).file("data/routes.toml", data)],
        "",
    )
}

pub fn pack() -> Pack {
    load(super::loader(), ROUTES).unwrap()
}
