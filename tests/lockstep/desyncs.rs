//! Desyncs in real worlds.

use modstep::session::{Desync, Event};
use modstep::{Command, NativeMod, Pack, Value};
use modstep_game::internal::GameInternals;

use super::{Party, realm, rules};
use crate::support::{Scratch, loader};

/// Every peer gets the same report, and the game goes on to an end that all agree on.
fn report(mut party: Party, outlier: usize) -> Desync {
    let reports = |party: &Party, at| {
        party.heard(at, |event| if let Event::Diagnosed(one) = event { Some(one.clone()) } else { None })
    };
    party.at(0).start().unwrap();
    party.until("all have the report", |party| (0..3).all(|at| !reports(party, at).is_empty()));
    party.finish();
    let report = reports(&party, 0).remove(0);
    (0..3).for_each(|at| assert_eq!(reports(&party, at), std::slice::from_ref(&report)));
    assert_eq!((&report.outliers, report.is_host_wrong), (&vec![format!("peer {outlier}")], outlier == 0));
    let evidence = party.heard(outlier, |event| match event {
        Event::Evidence { suspect, agreed, steps, .. } => {
            Some((agreed.as_ref()?.step(), steps.len(), suspect.step()))
        }
        _ => None,
    });
    assert_eq!(evidence, [(report.step - 30, 30, report.step)]);
    report
}

#[test]
fn one_altered_cell_is_narrowed_to_its_entity_on_a_client_and_on_the_host() {
    for outlier in [2, 0] {
        let mut party = Party::of(&[realm(); 3], &rules(realm(), 4));
        let world = party.at(outlier).game_mut().unwrap().simulation_mut().world_mut();
        let table = world.find("realm.country").unwrap();
        let colour = world[table].schema().column("realm", "colour").unwrap();
        assert!(world[table].set(colour, 7, &[1234]));
        let report = report(party, outlier);
        let text = "at step 30\n  first bad step: unknown, since a replay does not repeat the difference\n  \
            table: realm.country\n  chunk: 0\n  row: 7\n  entity: 7:1\n  column: colour";
        assert!(report.to_string().contains(text), "{report}");
    }
}

/// Two builds of one native mod, which part in one step, for one row of the second chunk.
macro_rules! grains {
    ($name:ident, $error:expr) => {
        mod $name {
            use modstep_sdk::prelude::*;

            #[table]
            struct Grain {
                number: i64,
                weight: i64,
            }

            #[system(setup)]
            fn sow(cx: &mut Cx) {
                (0..17_000).for_each(|number| _ = cx.spawn(Grain { number, weight: 0 }));
            }

            #[system(Grain)]
            fn grow(number: i64, weight: &mut i64, cx: &Cx) {
                *weight += if cx.step() == 41 && number == 16_500 { $error } else { 1 };
            }

            export!(Grain, sow, grow);
        }
    };
}
grains!(sound, 2);
grains!(flawed, 3);

#[test]
fn a_difference_that_repeats_is_traced_to_its_step_and_its_system() {
    let scratch = Scratch::new();
    let path = scratch.write("pack.toml", "[pack]\nname = \"field\"");
    let load =
        |export| loader().threads(1).native(NativeMod::new("field", "1.0.0", export)).load(&path).unwrap();
    let (sound, flawed): (Pack, Pack) = (load(sound::MOD), load(flawed::MOD));
    let report = report(Party::of(&[&sound, &flawed, &sound], &rules(&sound, 4)), 1);
    let text = "the world of peer 1 differed at step 60\n  first bad step: 41\n  table: field.grain\n  chunk: 1\n  \
        row: 16500\n  entity: 16500:1\n  column: weight\n  written by: ";
    assert!(
        report.to_string().starts_with(text) && report.systems.contains(&"field.grow".into()),
        "{report}"
    );
}

/// Two builds of one native mod, which join the names in a command in different ways.
macro_rules! roster {
    ($name:ident, $separator:expr) => {
        mod $name {
            use modstep_sdk::prelude::*;

            #[singleton]
            struct Roster {
                lines: Vec<String>,
            }

            #[command]
            struct Enlist {
                names: Vec<String>,
            }

            #[system(Enlist)]
            fn enlist(names: &[String], #[of(Roster)] mut lines: Vec<String>, cx: &mut Cx) {
                lines.push(names.join($separator));
                cx.set(cx.singleton(), Roster::lines, lines);
            }

            export!(enlist);
        }
    };
}
roster!(commas, ", ");
roster!(words, " and ");

#[test]
fn a_command_carries_texts_to_all_peers_and_a_difference_in_one_is_found() {
    let scratch = Scratch::new();
    let path = scratch.write("pack.toml", "[pack]\nname = \"army\"");
    let load =
        |export| loader().threads(1).native(NativeMod::new("army", "1.0.0", export)).load(&path).unwrap();
    let (sound, flawed) = (load(commas::MOD), load(words::MOD));
    let mut party = Party::of(&[&sound, &flawed, &sound], &rules(&sound, 4));
    let names = ["Åsa", "Bo", "Cy"].map(Value::from).to_vec();
    party.at(2).send(&Command::new(2, "army.enlist").with("names", names)).unwrap();
    let report = report(party, 1).to_string();
    assert!(report.contains("table: army.roster") && report.contains("column: lines"), "{report}");
}
