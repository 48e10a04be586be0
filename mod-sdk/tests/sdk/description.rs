//! What the attributes become.

use modstep_sdk::prelude::*;

#[table(from = "realm", spawn, despawn, sleeps)]
struct Location {
    #[write]
    food: Fx,
    #[from("plague")]
    contagion: Fx,
    #[added]
    #[total]
    r#type: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Value)]
enum Mood {
    Calm,
    VeryWild,
}

#[table(name = "herd", locked)]
#[derive(Clone, Eq)]
struct Cattle {
    #[index]
    #[locked]
    home: Ref<Location>,
    #[position(8)]
    at: Point,
    #[default([Mood::VeryWild].into())]
    #[watch]
    moods: List<Mood, 2>,
    #[old]
    #[name("moods")]
    old_moods: Text<9>,
}

#[event(despawned = Cattle)]
struct GMHerdLost {
    #[target]
    home: Ref<Location>,
}

#[singleton]
struct Weather {
    rain: Fx,
}

#[command]
struct Cull;

#[service(name = "ground")]
fn height(at: Fx) -> (Fx, bool);

const PERIOD: u32 = 10;

#[system(Cattle, every = PERIOD * 2, phase = 3, spread, unit = 64, sleepers, stage = late)]
fn graze(
    _id: Ref<Cattle>,
    #[column(at)] _place: &mut Point,
    #[via(home)] _contagion: Option<Fx>,
    #[add(home.food)] _eaten: &mut Fx,
    #[of(Weather)] _rain: Fx,
    #[setting("realm.fertility")] _rate: Fx,
) {
}

#[system(Cull, veto, before = [graze, "realm.grow"], replaces = "realm.guard")]
fn guard(_id: Ref<Seat>, #[setting] _mood: Mood) {}

#[system(migration = "2.0.0", name = "upgrade")]
fn to_two() {}

export!(graze, guard, to_two, height, GMHerdLost);

/// Replaces each id with a letter, in order of first appearance.
fn with_short_ids(description: &str) -> String {
    let (mut ids, mut short) = (Vec::new(), description.to_owned());
    for id in description.split(|letter: char| !letter.is_ascii_digit()).filter(|digits| digits.len() > 12) {
        assert!(id.parse::<i64>().is_ok(), "{id} is too large for TOML");
        if !ids.contains(&id) {
            short = short.replace(id, &char::from(b'A' + ids.len() as u8).to_string());
            ids.push(id);
        }
    }
    short
}

#[test]
fn every_attribute_is_described_and_mentioned_tables_are_included() {
    let description = with_short_ids(&MOD.describe());
    assert_eq!(description, include_str!("description.txt").replace("\r\n", "\n"), "\n{description}");
}
