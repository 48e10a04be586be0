//! The example mods can be played through their panels.

use modstep::tools::{find_scenarios, run_scenario};
use serde_json::json;

use super::{Player, press};
use crate::support::{loader, repository};

#[test]
fn the_examples_scenarios_pass() {
    for folder in ["packs/realm", "packs/factory", "realm-ledger", "rate-calculator", "even-distribution"] {
        let pack = repository("example-mods").join(folder);
        let scenarios = find_scenarios(&pack);
        assert!(!scenarios.is_empty(), "{folder}");
        for scenario in scenarios {
            let report = run_scenario(&loader(), &pack, scenario);
            assert!(report.passed(), "{report}\n{}", report.problems());
        }
    }
}

#[test]
fn a_ruler_answers_an_event_and_marches_an_army_without_typing_an_id() {
    const COUNTRY: &str = "realm.country";
    let loader = loader().setting("realm.pops", 4000).setting("realm.locations", 120);
    let mut player =
        Player::new(loader.load(repository("example-mods/packs/realm")).unwrap().start(0).unwrap(), 0);
    player.game.step(&[modstep::Command::new(0, "modstep.attend")]).unwrap();
    let waits = |player: &Player| {
        let country = player.game.world().table("realm.country").unwrap().row("0").unwrap();
        country.follow("army").and(country.follow("incident")).map(|incident| incident.id())
    };
    let incident = (0..5000).find_map(|_| player.game.step(&[]).ok().and_then(|_| waits(&player))).unwrap();
    let screen = player.panel(COUNTRY);
    let prefix = format!("realm.choice.{incident}.");
    let choice = screen.all_widgets().filter(|widget| widget.id.starts_with(&prefix)).last().unwrap();
    assert!(choice.text != choice.id && choice.tooltip.starts_with("Treasury "), "{choice:?}");
    player.play(press(COUNTRY, &choice.id));
    assert_eq!(waits(&player), None);

    player.give(json!({ "kind": "choose", "panel": COUNTRY, "widget": "realm.screen.tab", "option": 1 }));
    player.give(press(COUNTRY, "realm.screen.march_to"));
    player.play(json!({ "kind": "pick_entity", "table": "realm.location", "id": "60" }));
    let texts = player.texts(COUNTRY);
    assert!(texts.iter().any(|text| text.starts_with("Marching to ")), "{texts:?}");
    // A key that has no text shows as itself.
    assert!(!texts.iter().any(|text| text.contains("realm.")), "{texts:?}");
}
