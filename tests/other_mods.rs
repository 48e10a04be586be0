//! The examples of mods that work together, in the sandbox: the packs `taxes` and `blueprints`.

use modstep::{Command, Game, Row, Value, tools};
use serde_json::json;

use crate::support::{Scratch, example_pack, loader, repository};

fn tile([x, y]: [i64; 2]) -> Value {
    Value::Record(vec![("x".into(), x.into()), ("y".into(), y.into())])
}

/// Runs a step in which nothing faults or is refused.
fn play(game: &mut Game, commands: &[Command]) {
    let report = game.step(commands).unwrap();
    assert_eq!(report.faults, []);
    assert_eq!(report.refusals, vec![None; commands.len()]);
}

/// A field of the last step's notice of this kind.
fn told(game: &Game, key: &str, field: &str) -> String {
    let notice = game.world().notices().find(|notice| notice.key() == key).unwrap();
    notice.arguments().get(field).unwrap().to_string()
}

fn places(game: &Game, table: &str) -> Vec<[i64; 2]> {
    let place = |row: Row<'_>| {
        let Some(Value::Record(axes)) = row.get("position") else { panic!("{table} has no position") };
        [0, 1].map(|axis| axes[axis].1.to_string().parse().unwrap())
    };
    game.world().table(&format!("factory.{table}")).unwrap().rows().map(place).collect()
}

fn one_block() -> Game {
    let loader = loader().threads(1).setting("factory.machines", 1).setting("factory.wave", 0);
    loader.load(example_pack("blueprints")).unwrap().start(7).unwrap()
}

#[test]
fn the_scenarios_pass() {
    for pack in ["taxes", "blueprints"].map(example_pack) {
        let scenarios = tools::find_scenarios(&pack);
        assert!(scenarios.len() >= 2);
        for scenario in scenarios {
            let report = tools::run_scenario(&loader().threads(1), &pack, scenario);
            assert!(report.passed(), "{report}\n{}\n{:?}", report.problems(), report.unexpected_faults());
        }
    }
}

#[test]
fn both_users_of_the_library_get_its_prices() {
    let ask = Command::new(0, "market.ask_price").with("item", "gear").with("count", 3);
    let turrets =
        Command::new(0, "blueprints.copy").with("corner", tile([15, -2])).with("opposite", tile([15, 2]));
    let mut game = one_block();
    play(&mut game, &[ask, turrets]);
    // A gear is two plates at 28, and 30 steps of work. A turret takes one gear.
    assert_eq!(told(&game, "market.quote", "total"), "258");
    assert_eq!(told(&game, "blueprints.copied", "worth"), "172");
}

#[test]
fn a_whole_block_is_copied_removed_and_ordered_again() {
    let mut game = one_block();
    let inserters = places(&game, "inserter");
    let mut others = ["assembler", "chest", "turret", "wall"].map(|table| places(&game, table)).concat();
    let copy =
        Command::new(0, "blueprints.copy").with("corner", tile([-18, -18])).with("opposite", tile([18, 18]));
    play(&mut game, &[copy]);
    assert_eq!(told(&game, "blueprints.copied", "pieces"), (inserters.len() + others.len()).to_string());

    let remove = |place: &[i64; 2]| Command::new(0, "factory.remove").with("at", tile(*place));
    play(&mut game, &Vec::from_iter(inserters.iter().map(remove)));
    play(&mut game, &Vec::from_iter(others.iter().map(remove)));
    play(&mut game, &[Command::new(0, "blueprints.paste").with("at", tile([-18, -18]))]);
    assert_eq!(told(&game, "blueprints.pasted", "skipped"), inserters.len().to_string());
    let mut sites = places(&game, "site");
    sites.sort_unstable();
    others.sort_unstable();
    assert_eq!(sites, others);
}

#[test]
fn the_declarations_of_a_mod_have_its_functions_and_stats() {
    let declared = |name: &str| {
        let folder = repository("example-mods").join(name);
        Scratch::new().modstep(["inspect", folder.to_str().unwrap(), "--rust"]).succeeds().stdout
    };
    let realm = declared("realm");
    assert!(realm.contains("#[stat]\n    pub tax_rate: Fx"), "{realm}");
    let factory = declared("factory");
    assert!(factory.contains("#[function(from = \"factory\")]\npub fn buildings(corner: "), "{factory}");
}

#[test]
fn a_profile_says_who_called_whom() {
    let mut game = one_block();
    let mut profiler = tools::Profiler::new(&game);
    let ask = Command::new(0, "market.ask_price").with("item", "gear").with("count", 3);
    let report = game.step(&[ask.clone(), ask]).unwrap();
    profiler.record(&game, &report).unwrap();
    let calls = json!(profiler.finish(&game).unwrap())["calls"].take();
    let [call] = &calls.as_array().unwrap()[..] else { panic!("{calls}") };
    assert_eq!((&call["caller"], &call["callee"]), (&json!("market.quote"), &json!("appraiser.price")));
    assert!(call["calls"] == 2 && call["fuel_mean"].as_u64() > Some(0), "{call}");
}
