use modstep::{Command, Row};

use super::scene::{Scene, Tile, distance, int, point, remove};

const GUN: Tile = (15, -2);
const LAUNCHER: Tile = (15, 2);

/// A block without these turrets, whose nest begins to send bugs once ammunition has arrived.
fn attacked_without(turrets: &[Tile], wave: i64) -> Scene {
    let mut scene = Scene::peaceful();
    turrets.iter().for_each(|turret| scene.order(remove(*turret)));
    scene.until(|scene| scene.count((14, -2)) > 0 && scene.count((14, 2)) > 0);
    assert!(scene.rows("turret").all(Row::is_asleep));
    let set = Command::from_host("modstep.set").with("setting", "factory.wave").with("value", wave);
    scene.order(set);
    scene
}

fn total(scene: &Scene, table: &str, column: &str) -> i128 {
    scene.table(table).total(column).unwrap()
}

#[test]
fn a_hitscan_shot_hurts_in_the_step_in_which_it_is_fired() {
    let mut scene = attacked_without(&[LAUNCHER], 1);
    scene.until(|scene| !scene.table("bug").is_empty());
    assert!(!scene.at("turret", GUN).unwrap().is_asleep(), "the alarm wakes it");
    for shots in 1..=2 {
        scene.until(|scene| total(scene, "turret", "shots") == shots);
        assert_eq!(total(&scene, "bug", "health"), 12 - 4 * shots);
        assert!(distance(point(scene.rows("bug").next().unwrap(), "position"), [15.0, -2.0]) <= 7.0);
        assert!(scene.table("projectile").is_empty());
    }
    scene.until(|scene| scene.table("bug").is_empty());
    assert_eq!([total(&scene, "turret", "shots"), total(&scene, "score", "kills")], [3, 1]);
    scene.assert_conserved();
}

#[test]
fn a_projectile_travels_and_hurts_when_it_arrives() {
    let mut scene = attacked_without(&[GUN], 1);
    scene.until(|scene| total(scene, "turret", "shots") == 1);
    let mut path = Vec::new();
    while let Some(position) = scene.rows("projectile").map(|row| point(row, "position")).last() {
        assert_eq!(total(&scene, "bug", "health"), 12);
        path.push(position);
        scene.run(1);
    }
    assert!(path.len() > 20 && path[0] == [15.0, 2.0], "{path:?}");
    assert!(path.windows(2).all(|pair| (distance(pair[0], pair[1]) - 0.25).abs() < 1e-6));
    assert_eq!(total(&scene, "bug", "health"), 12 - 7);
    scene.assert_conserved();
}

#[test]
fn bugs_break_walls_and_robots_build_them_again() {
    let mut scene = attacked_without(&[GUN, LAUNCHER], 6);
    scene.until(|scene| !scene.table("site").is_empty());
    let place = (17, point(scene.rows("site").next().unwrap(), "position")[1] as i64);
    assert!(scene.at("wall", place).is_none());
    let (locale, notice) = (scene.game.pack().locale("en").unwrap(), scene.game.world().notices().next());
    assert_eq!(locale.format(notice.unwrap()), format!("Bugs have broken the wall at 17, {}.", place.1));
    scene.until(|scene| scene.at("wall", place).is_some());
    assert_eq!(int(scene.at("wall", place).unwrap(), "health"), 2);
    scene.assert_conserved();
}
