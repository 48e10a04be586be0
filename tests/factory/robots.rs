use modstep::Row;

use super::scene::{Scene, Tile, build, carry, distance, fields, int, list, point, remove, set_mode, word};

const ORE_CHEST: Tile = (-11, -14);
const PROVIDER: Tile = (10, -12);
const REQUESTERS: [Tile; 2] = [(6, -16), (14, -16)];
const SPEED: f64 = 0.15;
const BATTERY: i64 = 1100;
/// A robot in flight thinks this often.
const HOP_STEPS: u64 = 15;

/// A provider with so much ore, and two empty chests that are not yet in the network.
fn with_ore(count: i64) -> Scene {
    let mut scene = Scene::calm();
    scene.add_chests("iron_ore", &[PROVIDER, REQUESTERS[0], REQUESTERS[1]]);
    scene.order(carry(ORE_CHEST, PROVIDER, count));
    scene.order(set_mode(PROVIDER, "provider"));
    scene.until(all_wait);
    scene
}

fn all_wait(scene: &Scene) -> bool {
    scene
        .rows("logistic_robot")
        .chain(scene.rows("construction_robot"))
        .all(|robot| robot.is_asleep() && int(robot, "energy") == BATTERY && word(robot, "task") == "docked")
}

/// The tasks of the robots that are not at home.
fn tasks(scene: &Scene, table: &str) -> Vec<String> {
    scene.rows(table).map(|robot| word(robot, "task")).filter(|task| task != "docked").collect()
}

#[test]
fn when_two_want_the_last_item_exactly_one_gets_it() {
    let mut scene = with_ore(1);
    assert_eq!(scene.step(&REQUESTERS.map(|chest| set_mode(chest, "requester"))), [None, None]);
    scene.run(1);
    assert_eq!(tasks(&scene, "logistic_robot"), ["fetching", "fetching"]);
    // They arrive in the same step.
    scene.until(|scene| scene.count(PROVIDER) != 1);
    assert_eq!(tasks(&scene, "logistic_robot"), ["delivering", "homing"]);
    scene.until(all_wait);
    assert_eq!([PROVIDER, REQUESTERS[0], REQUESTERS[1]].map(|chest| scene.count(chest)), [0, 1, 0]);
    scene.assert_conserved();
}

#[test]
fn without_a_job_they_wait_at_no_cost() {
    let mut scene = with_ore(1);
    let visits = |scene: &Scene| -> u64 {
        let is_robots = |system: &str| ["factory.haul", "factory.construct"].contains(&system);
        scene.game.costs().iter().filter(|cost| is_robots(&cost.system)).map(|cost| cost.rows).sum()
    };
    let before = visits(&scene);
    scene.run(500);
    assert!(before > 0 && visits(&scene) == before);

    scene.step(&[set_mode(REQUESTERS[0], "requester"), build("wall", (10, -6))]);
    scene.run(2);
    assert_eq!(tasks(&scene, "logistic_robot"), ["fetching"]);
    assert_eq!(tasks(&scene, "construction_robot"), ["fetching"]);
}

#[test]
fn a_delivery_is_cancelled_when_its_target_leaves_the_network() {
    for (task, next_task) in [("fetching", "homing"), ("delivering", "returning")] {
        for leave in [set_mode(REQUESTERS[0], "plain"), remove(REQUESTERS[0])] {
            let mut scene = with_ore(3);
            scene.order(set_mode(REQUESTERS[0], "requester"));
            scene.until(|scene| tasks(scene, "logistic_robot") == [task]);
            scene.run(HOP_STEPS + 1);
            scene.order(leave);
            scene.run(HOP_STEPS);
            assert_eq!(tasks(&scene, "logistic_robot"), [next_task]);
            scene.until(all_wait);
            assert_eq!(scene.count(PROVIDER), 3);
            scene.assert_conserved();
        }
    }
}

#[test]
fn a_project_is_cancelled_when_its_site_is_removed() {
    for (task, next_task) in [("fetching", "homing"), ("delivering", "returning")] {
        let mut scene = Scene::calm();
        scene.order(build("wall", PROVIDER));
        scene.until(|scene| tasks(scene, "construction_robot") == [task]);
        scene.run(HOP_STEPS + 1);
        scene.order(remove(PROVIDER));
        scene.run(HOP_STEPS);
        assert_eq!(tasks(&scene, "construction_robot"), [next_task]);
        scene.until(all_wait);
        assert!(scene.at("wall", PROVIDER).is_none());
        assert_eq!(scene.table("item_record").total("spent"), Some(0));
        scene.assert_conserved();
    }
}

#[test]
fn none_sets_out_without_the_energy_for_its_whole_job() {
    for (table, jobs, target, target_table) in [
        ("logistic_robot", "deliveries", "target", "chest"),
        ("construction_robot", "projects", "site", "site"),
    ] {
        let mut scene = Scene::peaceful();
        scene.run(600);
        (10..18).for_each(|x| scene.order(build("wall", (x, -18))));
        // Steps of flight, out by way of the source and back the same way.
        let need = |source: Row<'_>, target: Row<'_>| {
            let [source, target] = [source, target].map(|row| point(row, "position"));
            2.0 * (distance([0.0, 0.0], source) + distance(source, target)) / SPEED
        };
        let (mut departures, mut waits) = (0, 0);
        for _ in 0..3000 {
            let docked = scene.rows(table).filter(|robot| word(*robot, "task") == "docked");
            let docked: Vec<_> = docked.map(|robot| (robot.id(), int(robot, "energy"))).collect();
            let posted = list(scene.rows("roboport").next().unwrap(), jobs);
            scene.run(1);
            assert!(scene.rows(table).all(|robot| int(robot, "energy") >= 0));
            let still_posted = list(scene.rows("roboport").next().unwrap(), jobs);
            for (id, energy_before) in docked {
                let robot = scene.table(table).row(&id).unwrap();
                let energy = int(robot, "energy") as f64;
                if word(robot, "task") == "fetching" {
                    // It has paid for its first hop.
                    let need = need(robot.follow("source").unwrap(), robot.follow(target).unwrap());
                    assert!(energy + HOP_STEPS as f64 >= need);
                    departures += 1;
                } else if energy > energy_before as f64
                    && let Some(job) = posted.iter().find(|job| still_posted.contains(job))
                {
                    let [source, goal] = fields(job.clone());
                    let (source, goal) =
                        (scene.table("chest").row(&source), scene.table(target_table).row(&goal));
                    // A robot allows two steps for rounding on each of four legs.
                    assert!(energy < need(source.unwrap(), goal.unwrap()) + 8.0);
                    waits += 1;
                }
            }
        }
        assert!(departures > 4 && waits > 0, "{table}: {departures} departures, {waits} waits");
    }
}
