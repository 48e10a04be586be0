//! The realm and the mods on top of it, played as a game.

use std::fmt::Debug;
use std::ops::RangeInclusive;
use std::sync::LazyLock;

use modstep::sdk::{Point, fx};
use modstep::{Command, Fx, Game, Loader, Pack, Row, Script, Table, Value};

use crate::support::{Scratch, example_pack, loader, repository};

const YEAR: u64 = 365;

/// The pack `realm` with fewer pops.
static SMALL: LazyLock<Pack> = LazyLock::new(|| small(loader()));

fn small(loader: Loader) -> Pack {
    loader.setting("realm.pops", 6000).load(example_pack("realm")).unwrap()
}

fn pack_of(mods: &[&str], loader: Loader) -> Pack {
    let line = |name| format!("{name} = {{ path = {:?} }}\n", repository(&format!("example-mods/{name}")));
    let text = format!("[pack]\nname = \"some\"\n[mods]\n{}", mods.iter().map(line).collect::<String>());
    let scratch = Scratch::new();
    loader.setting("realm.pops", 3000).load(scratch.write("pack.toml", text)).unwrap()
}

fn start(pack: &Pack) -> Game {
    let game = pack.start(1).unwrap();
    assert_eq!(game.setup_report().faults, []);
    game
}

/// A game in which every seat has a player, and so no AI acts.
fn attended(pack: &Pack) -> Game {
    let mut game = start(pack);
    let seats = 0..table(&game, "modstep.seat").len() as u32;
    accept(&mut game, &seats.map(|seat| Command::new(seat, "modstep.attend")).collect::<Vec<_>>());
    game
}

#[track_caller]
fn step(game: &mut Game, commands: &[Command]) -> Vec<Option<String>> {
    let report = game.step(commands).unwrap();
    assert_eq!(report.faults, []);
    report.refusals
}

#[track_caller]
fn accept(game: &mut Game, commands: &[Command]) {
    assert_eq!(step(game, commands), vec![None; commands.len()]);
}

#[track_caller]
fn refusal(game: &mut Game, command: Command) -> String {
    step(game, &[command]).remove(0).expect("it was accepted")
}

fn wait(game: &mut Game, steps: u64) {
    (0..steps).for_each(|_| accept(game, &[]));
}

#[track_caller]
fn wait_until(game: &mut Game, steps_max: u64, is_done: impl Fn(&Game) -> bool) {
    let end = game.world().step() + steps_max;
    while !is_done(game) {
        assert!(game.world().step() < end, "it did not happen in {steps_max} steps");
        accept(game, &[]);
    }
}

fn table<'a>(game: &'a Game, name: &str) -> Table<'a> {
    game.world().table(name).unwrap()
}

fn total(game: &Game, table_name: &str, column: &str) -> i128 {
    table(game, table_name).total(column).unwrap()
}

fn country(game: &Game, seat: u32) -> Row<'_> {
    table(game, "modstep.seat").row(&seat.to_string()).unwrap().follow("realm.country").unwrap()
}

fn set_tax(seat: u32, rate: &str) -> Command {
    Command::new(seat, "realm.set_tax").with("rate", rate)
}

fn march(seat: u32, to: &str) -> Command {
    Command::new(seat, "realm.march").with("to", to)
}

fn declare_war(seat: u32, enemy: &str) -> Command {
    Command::new(seat, "realm.declare_war").with("enemy", enemy)
}

/// The texts of the last step's notifications of this key.
fn news(game: &Game, key: &str, language: &str) -> Vec<(Option<u32>, String)> {
    let locale = game.pack().locale(language).unwrap();
    let notifications = game.world().notices().filter(|notification| notification.key() == key);
    notifications.map(|notification| (notification.seat(), locale.format(notification))).collect()
}

fn name(row: Row) -> String {
    let Some(Value::Text(name)) = row.get("name") else { panic!("it has no name") };
    name
}

#[track_caller]
fn assert_within<T: PartialOrd + Debug>(what: &str, value: T, range: RangeInclusive<T>) {
    assert!(range.contains(&value), "{what} is {value:?}, outside {range:?}");
}

#[test]
fn a_new_world_has_exactly_what_the_settings_ask_for() {
    for sizes in [[7, 101, 1234], [1, 1, 0]] {
        let names = ["countries", "locations", "pops"].map(|name| format!("realm.{name}"));
        let loader =
            names.iter().zip(sizes).fold(loader(), |loader, (name, size)| loader.setting(name, size));
        let mut game = start(&loader.load(example_pack("realm")).unwrap());
        assert_eq!(
            ["realm.country", "realm.location", "realm.pop"].map(|name| table(&game, name).len()),
            sizes
        );
        for seat in 0..sizes[0] as u32 {
            let country = country(&game, seat);
            assert_eq!(country.follow("seat").unwrap().slot(), seat);
            assert_eq!(country.follow("capital").unwrap().follow("owner").unwrap().id(), country.id());
        }
        wait(&mut game, YEAR);
    }
}

#[test]
fn after_a_century_the_numbers_are_plausible() {
    let mut game = start(&SMALL);
    let founders = total(&game, "realm.pop", "size");
    wait(&mut game, 100 * YEAR);

    let people = total(&game, "realm.pop", "size");
    assert_within("people, in percent of the start", 100 * people / founders, 80..=160);
    assert_within("pops", table(&game, "realm.pop").len(), 6100..=12_000);
    assert_within("pops that died out", total(&game, "realm.chronicle", "pops_ended"), 50..=5000);
    assert_within("wars", total(&game, "realm.chronicle", "wars"), 10..=200);
    assert_within("conquests", total(&game, "realm.chronicle", "conquests"), 20..=1000);
    assert_within("decisions", total(&game, "realm.chronicle", "decisions"), 100..=2000);
    assert_within("soldiers in 1,000 people", 1000 * total(&game, "realm.army", "soldiers") / people, 5..=40);
    let victims = total(&game, "realm.location", "plague.plague_deaths");
    assert_within("plague deaths, in percent of the living", 100 * victims / people, 5..=100);
    assert_within(
        "imports, in percent of people",
        100 * total(&game, "realm.market", "trade.imports") / people,
        1..=30,
    );

    let each = |table_name: &str, column: &str, range: RangeInclusive<Fx>| {
        for row in table(&game, table_name).rows() {
            assert_within(column, row.fx(column).unwrap(), range.clone());
        }
    };
    each("realm.pop", "living", fx!(0.2)..=fx!(4));
    each("realm.country", "cost_of_living", fx!(0.7)..=fx!(1.6));
    each("realm.country", "tax_rate", fx!(0.01)..=fx!(0.3));
    each("realm.country", "unrest", fx!(0.01)..=fx!(0.8));
    each("realm.country", "treasury", fx!(100)..=fx!(1e6));
}

#[test]
fn the_sample_commands_give_the_same_fingerprints_on_any_number_of_threads() {
    let script = Script::read(example_pack("realm").join("commands.jsonl")).unwrap();
    let play = |threads, days, script: &Script| {
        // The small pack's map, which the commands are for, with the large pack's quotas.
        let loader = loader().setting("realm.countries", 12).setting("realm.locations", 600);
        let loader = loader.setting("realm.pops", 600_000).threads(threads);
        let mut game = start(&loader.load(example_pack("realm-scale")).unwrap());
        let play_day = |day| {
            accept(&mut game, script.at(day));
            game.fingerprint()
        };
        let fingerprints: Vec<_> = (0..days).map(play_day).collect();
        let growth = game.costs().into_iter().find(|cost| cost.system == "realm.grow").unwrap();
        assert!(growth.instances > growth.runs, "a day's pops must be too many for one work unit");
        fingerprints
    };
    let alone = play(1, 130, &script);
    assert_eq!(play(8, 130, &script), alone);
    assert_eq!(play(16, 130, &script), alone);

    let (first_day, _) = script.iter().next().unwrap();
    let idle = play(1, first_day + 1, &Script::new());
    assert_eq!(idle.iter().zip(&alone).position(|(idle, busy)| idle != busy), Some(first_day as usize));
}

#[test]
fn higher_taxes_fill_the_treasury_and_anger_the_people() {
    let outcome = |rate| {
        let mut game = attended(&SMALL);
        accept(&mut game, &[set_tax(0, rate)]);
        wait(&mut game, YEAR);
        ["treasury", "unrest"].map(|column| country(&game, 0).fx(column).unwrap())
    };
    let (low, high) = (outcome("0.1"), outcome("0.3"));
    assert!(high[0] > low[0] * 2 && high[1] > low[1] * fx!(1.5), "{low:?} {high:?}");
}

#[test]
fn a_bad_or_refused_command_affects_no_other_players() {
    let (mut troubled, mut calm) = (attended(&SMALL), attended(&SMALL));
    let good = [set_tax(0, "0.2"), declare_war(2, "3")];
    let bad = [
        (set_tax(1, "0.9"), "realm.refusal.tax_range"),
        (set_tax(1, "much"), "rate"),
        (set_tax(99, "0.2"), "99"),
        (Command::new(1, "realm.set_tax"), "rate"),
        (Command::new(1, "realm.abdicate"), "no such command"),
        (march(1, "5"), "realm.refusal.no_army"),
        (march(1, "100000"), "100000"),
        (declare_war(1, "1"), "realm.refusal.no_enemy"),
        (declare_war(3, "4"), "realm.refusal.at_war"),
        (declare_war(4, "3"), "realm.refusal.enemy_at_war"),
        (Command::new(1, "realm.choose").with("choice", "0"), "realm.refusal.no_incident"),
    ];
    let all: Vec<_> = bad.iter().map(|(command, _)| command).chain(&good).cloned().collect();
    let refusals = step(&mut troubled, &all);
    accept(&mut calm, &good);

    for ((command, words), reason) in bad.iter().zip(&refusals) {
        assert!(reason.as_ref().is_some_and(|reason| reason.contains(words)), "{command:?}: {reason:?}");
    }
    assert_eq!(refusals[bad.len()..], [None, None]);
    assert_eq!(country(&troubled, 0).fx("tax_rate"), Some(fx!(0.2)));
    assert_eq!(troubled.fingerprint(), calm.fingerprint());
}

#[test]
fn an_army_marches_sleeps_and_conquers_until_there_is_peace() {
    let mut game = attended(&pack_of(&["realm"], loader()));
    accept(&mut game, &[set_tax(0, "0.5"), set_tax(1, "0")]);
    wait_until(&mut game, YEAR, |game| {
        news(game, "realm.army_ready", "en").iter().any(|news| news.0 == Some(0))
    });
    let army = |game: &Game| country(game, 0).follow("army").map(|army| army.is_asleep());
    wait_until(&mut game, 2, |game| army(game) == Some(true));

    let (us, them) = (country(&game, 0), country(&game, 1));
    let (attacker, defender, enemy) = (name(us), name(them), them.id());
    let capital = them.follow("capital").unwrap().id();
    accept(&mut game, &[declare_war(0, &enemy), march(0, &capital)]);
    let declaration = |language| news(&game, "realm.war_declared", language);
    assert_eq!(declaration("en"), [(None, format!("{attacker} has declared war on {defender}."))]);
    assert_eq!(declaration("de"), [(None, format!("{attacker} hat {defender} den Krieg erklärt."))]);

    let at = |game: &Game| country(game, 0).follow("army").unwrap().follow("at").unwrap().id();
    wait_until(&mut game, YEAR, |game| at(game) == capital);
    wait(&mut game, 2);
    assert_eq!(army(&game), Some(true));
    assert!(total(&game, "realm.chronicle", "conquests") > 0);
    assert_eq!(country(&game, 1).follow("capital").unwrap().follow("owner").unwrap().id(), enemy);
    for location in table(&game, "realm.location").rows() {
        let seller = location.follow("market").unwrap().follow("country").unwrap();
        assert_eq!(seller.id(), location.follow("owner").unwrap().id());
    }
    wait_until(&mut game, YEAR + 7, |game| news(game, "realm.peace_made", "en").len() == 2);
}

#[test]
fn the_ai_plays_only_unattended_seats() {
    let mut game = attended(&SMALL);
    accept(&mut game, &[set_tax(0, "0.5"), set_tax(1, "0.5"), Command::new(1, "modstep.leave")]);
    wait(&mut game, YEAR);
    assert_eq!(country(&game, 0).fx("tax_rate"), Some(fx!(0.5)));
    assert!(country(&game, 1).fx("tax_rate").unwrap() < fx!(0.4));
}

#[test]
fn an_incident_from_a_data_file_puts_its_choices_to_the_ruler() {
    let mut game = attended(&SMALL);
    let is_comet = |news: &(_, String)| news.1.starts_with("A comet hangs in the sky");
    let comet = |game: &Game| news(game, "realm.incident_began", "en").into_iter().find(is_comet);
    wait_until(&mut game, 20 * YEAR, |game| game.world().step() > YEAR && comet(game).is_some());
    let seat = comet(&game).unwrap().0.unwrap();
    let choose = |choice: &str| Command::new(seat, "realm.choose").with("choice", choice);
    for beyond in ["3", "-1"] {
        assert_eq!(game.try_command(&choose(beyond)).unwrap().unwrap(), "realm.refusal.no_choice");
    }
    let treasury = country(&game, seat).fx("treasury").unwrap();
    accept(&mut game, &[choose("1")]);
    assert_eq!(country(&game, seat).fx("treasury"), Some(treasury * (Fx::ONE - fx!(0.2))));
    assert_eq!(refusal(&mut game, choose("1")), "realm.refusal.no_incident");
}

#[test]
fn runtime_and_seat_settings_change_by_command() {
    let mut game = attended(&SMALL);
    let people = total(&game, "realm.pop", "size");
    let barren = Command::from_host("modstep.set").with("setting", "realm.fertility").with("value", "0");
    let quiet = Command::new(1, "modstep.set").with("setting", "realm.yearly_report").with("value", false);
    accept(&mut game, &[barren, quiet, Command::new(2, "modstep.leave")]);
    wait(&mut game, YEAR - 1);
    assert!(total(&game, "realm.pop", "size") < people * 98 / 100);
    let readers: Vec<_> = news(&game, "realm.report", "en").into_iter().filter_map(|news| news.0).collect();
    assert_eq!(readers, [0, 3, 4, 5, 6, 7, 8, 9, 10, 11]);
}

#[test]
fn the_plague_runs_with_and_without_trade() {
    let play = |mods: &[&str]| {
        let mut game = start(&pack_of(mods, loader().setting("plague.spread", "0.5")));
        wait(&mut game, 5 * YEAR);
        assert!(total(&game, "realm.location", "plague.plague_deaths") > 0);
        let riot = table(&game, "realm.incident").row("bread_riot").unwrap();
        (total(&game, "plague.toll", "infected_caravans") > 0, riot.fx("chance").unwrap())
    };
    assert_eq!(play(&["realm", "plague"]), (false, fx!(0.03)));
    assert_eq!(play(&["realm", "plague", "trade", "folklore"]), (true, fx!(0.04)));
}

#[test]
fn the_plague_vetoes_a_march_into_a_stricken_location() {
    let mut game = attended(&pack_of(&["realm", "plague"], loader()));
    let stricken = |game: &Game| {
        let mut locations = table(game, "realm.location").rows();
        let location = locations.find(|location| location.fx("plague.contagion").unwrap() > fx!(0.05))?;
        Some((location.follow("owner")?.follow("seat")?.slot(), location.id()))
    };
    wait_until(&mut game, 20 * YEAR, |game| game.world().step() > YEAR && stricken(game).is_some());
    let (seat, location) = stricken(&game).unwrap();
    assert_eq!(refusal(&mut game, march(seat, &location)), "plague.refusal.stricken");
    let is_clear = |game: &Game| {
        table(game, "realm.location").row(&location).unwrap().fx("plague.contagion") == Some(Fx::ZERO)
    };
    wait_until(&mut game, 3 * YEAR, is_clear);
    accept(&mut game, &[march(seat, &location)]);
}

#[test]
fn trade_replaces_the_market_and_narrows_prices() {
    let grain_prices = |mods: &[&str]| {
        let mut game = start(&pack_of(mods, loader()));
        wait(&mut game, 10);
        let runs = game.costs().iter().find(|cost| cost.system == "realm.clear_market").map(|cost| cost.runs);
        let markets = table(&game, "realm.market").rows();
        let grain = markets.filter(|market| market.follow("good").unwrap().id() == "grain");
        let prices: Vec<_> = grain.map(|market| market.fx("price").unwrap()).collect();
        (runs, *prices.iter().max().unwrap() - *prices.iter().min().unwrap())
    };
    let (closed, open) = (grain_prices(&["realm"]), grain_prices(&["realm", "trade"]));
    assert_eq!((closed.0, open.0.unwrap_or(0)), (Some(1), 0));
    assert!(open.1 < closed.1 / 2 && open.1 > Fx::ZERO, "{closed:?} {open:?}");
}

#[test]
fn the_map_shows_each_location_in_view_and_changes_nothing() {
    let mut game = start(&SMALL);
    wait(&mut game, 100);
    let before = game.fingerprint();
    let list = game.draw(Point::from_ints(2, 2), Point::from_ints(5, 4)).unwrap();
    assert_eq!(list.report.faults, []);
    assert_eq!(list.shapes.iter().filter(|shape| shape.layer == 0).count(), 4 * 3);
    assert_eq!(game.fingerprint(), before);
}
