//! The `factory` example, played through the library.

mod commands;
mod robots;
mod scene;
mod turrets;

use std::collections::BTreeMap;

use modstep::sdk::Point;
use modstep::{Command, Pack, Script, World};
use modstep_core::DiceKey;

use crate::support::{Scratch, example_pack, loader, repository};
use scene::{Scene, build, carry, int, remove, set_mode, set_recipe, tile};

/// Two blocks, of which the players touch only the first.
const MACHINES: u32 = 150;

fn example(threads: usize, machines: u32) -> Pack {
    loader().threads(threads).setting("factory.machines", machines).load(example_pack("factory")).unwrap()
}

/// A pack of these example mods.
fn pack_of(mods: &[&str], may_sleep: bool) -> Pack {
    let line = |name: &&str| format!("{name} = {{ path = {:?} }}\n", repository("example-mods").join(name));
    let (scratch, mods) = (Scratch::new(), mods.iter().map(line).collect::<String>());
    let file = scratch.write("pack.toml", format!("[pack]\nname = \"test\"\n[mods]\n{mods}"));
    loader().threads(1).sleep(may_sleep).setting("factory.machines", MACHINES).load(file).unwrap()
}

/// The example's own commands, and from step 5,000 a player who tries anything, often twice in one step.
fn script() -> Script {
    const RECIPES: [&str; 6] = ["iron_ore", "iron_plate", "gear", "cable", "motor", "metallurgy"];
    const ITEMS: [&str; 4] = ["iron_ore", "iron_plate", "gear", "brick"];
    const BLUEPRINTS: [&str; 6] = ["inserter", "inserter", "inserter", "chest", "assembler", "gun_turret"];
    let mut script = Script::read(example_pack("factory").join("commands.jsonl")).unwrap();
    let mut dice = DiceKey::from_bits(1).dice("player", 0);
    for step in (5000..10_000).step_by(8) {
        let place = (dice.between(-14, 12), *dice.pick(&[-9, -4, 10, 15]).unwrap());
        for _ in 0..dice.between(1, 3) {
            let command = match dice.below(8) {
                0 => remove(place),
                1 => set_recipe(place, dice.pick(&RECIPES).unwrap()),
                2 | 3 => set_mode(place, dice.pick(&["plain", "provider", "requester"]).unwrap()),
                4 if dice.below(2) == 0 => {
                    let (from, to) = *dice.pick(&[((1, -14), (4, -7)), ((4, -7), (1, -14))]).unwrap();
                    carry(from, to, 1)
                }
                4 => carry(place, (place.0, *dice.pick(&[-14, 10]).unwrap()), dice.between(1, 4)),
                _ => build(dice.pick(&BLUEPRINTS).unwrap(), place)
                    .with("item", *dice.pick(&ITEMS).unwrap())
                    .with("facing", *dice.pick(&["east", "west"]).unwrap()),
            };
            script.push(step, command);
        }
    }
    script
}

/// Plays the script with and without sleep, and gives the first row that differs.
fn difference_without_sleep(mods: &[&str]) -> Option<String> {
    let [mut sleepy, mut restless] = [true, false].map(|may_sleep| Scene::start(&pack_of(mods, may_sleep)));
    let rows = |world: World<'_>| -> Vec<_> {
        let rows = world.tables().flat_map(|table| table.rows());
        rows.map(|row| (row.table().name().to_owned(), row.id(), row.values())).collect()
    };
    let script = script();
    for step in 0..10_000 {
        assert_eq!(sleepy.step(script.at(step)), restless.step(script.at(step)));
        if step % 50 == 49 {
            let (ours, theirs) = (rows(sleepy.game.world()), rows(restless.game.world()));
            if ours != theirs {
                let first = ours.iter().zip(&theirs).find(|(ours, theirs)| ours != theirs);
                return Some(format!("after step {step}: {first:?}"));
            }
        }
    }
    let visits = |scene: &Scene| scene.game.costs().iter().map(|cost| cost.rows).sum::<u64>();
    assert!(visits(&sleepy) * 5 < visits(&restless), "most rows should have slept");
    None
}

#[test]
fn items_are_conserved_and_the_factory_keeps_working() {
    let (mut scene, script) = (Scene::start(&example(1, MACHINES)), script());
    let crafts = |scene: &Scene| scene.rows("recipe_record").map(|record| int(record, "crafts")).collect();
    let (mut carried_out, mut crafts_before) = (BTreeMap::<&str, u32>::new(), Vec::new());
    for step in 0..10_000 {
        for (command, refusal) in script.at(step).iter().zip(scene.step(script.at(step))) {
            assert!(step >= 5000 || refusal.is_none(), "{command:?}: {refusal:?}");
            *carried_out.entry(&command.name).or_default() += u32::from(refusal.is_none());
        }
        if step % 8 == 0 || step == 9999 {
            scene.assert_conserved();
        }
        if step == 8000 {
            crafts_before = crafts(&scene);
        }
    }
    let crafts_after: Vec<i64> = crafts(&scene);
    assert!(
        crafts_before.iter().zip(&crafts_after).all(|(before, after)| before < after),
        "{crafts_after:?}"
    );
    assert!(carried_out.len() == 5 && carried_out.values().all(|count| *count >= 2), "{carried_out:?}");
}

/// The factory with a data mod whose one recipe has five ingredients, and a mine for each.
fn with_robot_line(may_sleep: bool) -> Pack {
    let scratch = Scratch::new();
    let mut data = String::from("[factory.item]\nrobot = { colour = 0 }\n");
    let parts = ["arm", "leg", "head", "bolt", "wire"];
    for (part, x) in parts.into_iter().zip((-14..).step_by(6)) {
        data += &format!(
            "[factory.item.{part}]\ncolour = 0\n[factory.recipe.{part}]\nproduct = '{part}'\nsteps = 9\n\
            [factory.line.{part}]\nstart = {{ x = {x}, y = 15 }}\nrecipes = ['{part}']\n"
        );
    }
    let stacks =
        parts.into_iter().zip(1..).map(|(part, count)| format!("{{ item = '{part}', count = {count} }},"));
    data += &format!(
        "[factory.recipe.robot]\ningredients = [{}]\nproduct = 'robot'\nsteps = 20\n\
        [factory.line.robots]\nstart = {{ x = 10, y = -12 }}\nrecipes = ['robot']\n",
        stacks.collect::<String>()
    );
    scratch.write("robots/data/robots.toml", data);
    scratch
        .write("robots/mod.toml", "[mod]\nname = 'robots'\nversion = '1.0.0'\n[dependencies]\nfactory = '1'");
    let factory = repository("example-mods/factory");
    let file = scratch.write(
        "pack.toml",
        format!("[pack]\nname = 't'\n[mods]\nrobots.path = 'robots'\nfactory.path = {factory:?}"),
    );
    let loader = loader().threads(1).sleep(may_sleep);
    loader.setting("factory.machines", 1).setting("factory.wave", 0).load(file).unwrap()
}

#[test]
fn a_recipe_of_five_ingredients_is_crafted_and_conserves_them() {
    let mut scenes = [true, false].map(|may_sleep| Scene::start(&with_robot_line(may_sleep)));
    let robots = |scene: &Scene| scene.count((13, -12));
    for scene in &mut scenes {
        scene.until(|scene| robots(scene) >= 3);
        scene.assert_conserved();
        // The inserter of the fourth ingredient goes in the middle of a craft, and is built again.
        scene.until(|scene| int(scene.at("assembler", (10, -12)).unwrap(), "done_at") != 0);
        scene.order(remove((11, -14)));
        scene.run(100);
        scene.assert_conserved();
        let made = robots(scene);
        scene.order(build("inserter", (11, -14)).with("facing", "south"));
        scene.until(|scene| robots(scene) > made + 1);
        scene.assert_conserved();
    }
    assert_eq!(scenes[0].game.world().step(), scenes[1].game.world().step());
}

#[test]
fn sleep_changes_nothing() {
    assert_eq!(difference_without_sleep(&["factory", "factory-circuits"]), None);
}

#[test]
fn a_lost_wake_shows_against_a_run_without_sleep() {
    assert!(difference_without_sleep(&["factory", "factory-circuits", "factory-lost-wake"]).is_some());
}

#[test]
fn an_assembler_sleeps_without_ingredients_and_wakes_when_it_gets_some() {
    const FURNACE: (i64, i64) = (-8, -14);
    let furnace = |scene: &Scene| {
        let row = scene.at("assembler", FURNACE).unwrap();
        (row.is_asleep(), int(row, "first"), int(row, "done_at"))
    };
    let mut scene = Scene::calm();
    scene.order(Command::new(0, "factory.set_recipe").with("at", tile((-14, -14))));
    scene.order(set_recipe(FURNACE, "stone"));
    scene.order(set_recipe(FURNACE, "iron_plate"));
    scene.until(|scene| scene.count((-11, -14)) == 0 && furnace(scene) == (true, 0, 0));
    scene.run(60);
    scene.until(|scene| furnace(scene) == (true, 0, 0));
    for _ in 0..100 {
        scene.run(1);
        assert_eq!(furnace(&scene), (true, 0, 0));
    }
    scene.order(carry((-11, 10), (-11, -14), 1));
    scene.until(|scene| furnace(scene).1 > 0);
    assert_eq!(furnace(&scene), (false, 1, 0));
    scene.run(1);
    let steps = int(scene.table("recipe").row("iron_plate").unwrap(), "steps");
    assert_eq!(furnace(&scene), (true, 1, scene.game.world().step() as i64 - 1 + steps));
}

#[test]
fn a_mod_without_code_adds_recipes_and_patches_others() {
    let facts = [&["factory"][..], &["factory", "factory-circuits"]].map(|mods| {
        let mut scene = Scene::start(&pack_of(mods, true));
        scene.run(4000);
        scene.assert_conserved();
        let is_circuit = |record: &modstep::Row<'_>| record.follow("recipe").unwrap().id() == "circuit";
        let circuits = scene.rows("recipe_record").find(is_circuit).map(|record| int(record, "crafts") > 0);
        (circuits, int(scene.table("recipe").row("gear").unwrap(), "count"))
    });
    assert_eq!(facts, [(None, 1), (Some(true), 2)]);
}

#[test]
fn threads_change_neither_the_world_nor_its_picture() {
    let mut scenes = [1, 8, 16].map(|threads| Scene::start(&example(threads, 25_000)));
    let (corner, opposite) = (Point::from_ints(-30, -30), Point::from_ints(700, 500));
    for round in 0..10 {
        scenes.iter_mut().for_each(|scene| scene.run(60));
        // The third is never drawn, so its fingerprint would differ if drawing changed the others.
        if round % 3 == 0 {
            let [one, eight] = [0, 1].map(|at| scenes[at].game.draw(corner, opposite).unwrap());
            assert_eq!(one.report.faults, []);
            assert!(one.shapes.len() > 30_000 && one.shapes.is_sorted_by_key(|shape| shape.layer));
            assert!(one.to_bytes() == eight.to_bytes());
        }
        let [one, eight, sixteen] = scenes.each_mut().map(|scene| scene.game.fingerprint());
        assert_eq!([eight, sixteen], [one, one]);
    }
    let costs = scenes[0].game.costs();
    let swing = costs.iter().find(|cost| cost.system == "factory.swing").unwrap();
    assert!(swing.instances > swing.runs / 2, "the work was too small to be shared between threads");
}

#[test]
fn the_overlay_draws_but_is_no_part_of_the_game() {
    let packs = [&["factory"][..], &["factory", "factory-overlay"]].map(|mods| pack_of(mods, true));
    assert_eq!(packs[0].mod_set_hash(), packs[1].mod_set_hash());
    let [(plain_fingerprint, plain), (fingerprint, overlaid)] = packs.map(|pack| {
        let mut scene = Scene::start(&pack);
        scene.run(600);
        let picture = scene.game.draw(Point::from_ints(-20, -20), Point::from_ints(32, 20)).unwrap();
        (scene.game.fingerprint(), picture.shapes)
    });
    assert_eq!(plain_fingerprint, fingerprint);
    let (beneath, overlay) = overlaid.split_at(plain.len());
    assert_eq!(beneath, plain);
    assert!(!overlay.is_empty() && overlay.iter().all(|shape| shape.drawn_by == 1));
    // Nothing of the second block, which begins 54 tiles from the area's corner.
    assert!(overlaid.iter().all(|shape| shape.position[0] < 54.0));
    assert!(plain.iter().any(|shape| shape.flags & 1 == 1), "sleepers are marked");
}
