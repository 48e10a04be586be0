//! Whatever a panel does, the game and the other panels go on as they would without it.

use std::path::PathBuf;

use modstep::{FaultKind, Game, Point, ProblemKind};
use serde_json::json;

use super::{Player, activate, farm_loader, press};
use crate::misbehaving::guest;
use crate::support::Scratch;

const TABLES: &str = r#"version = 1
requires = ["panels"]
table = [
    { id = 1, name = "cow", from = "farm", column = [{ id = 2, name = "fed", type = "int" }] },
    { id = 3, name = "sell", from = "farm", column = [{ id = 4, name = "cow", type = { ref = "farm.cow" } }] },
]
local = [{ id = 5, name = "flag", type = { record = [{ name = "is_set", type = "bool" }] } }]
"#;
const FIRST_COW: i64 = 1 << 32;
/// The instruction for a text that shows the number 7, and that for a button.
const TEXT: [i64; 4] = [1, 2, 2, 7];
const BUTTON: [i64; 4] = [5, 2, 2, 7];

/// Code that gives these cells to `ui.output`, so many times.
fn output(cells: &[i64], times: u32) -> String {
    let stores = (1024..).step_by(8).zip(cells);
    let stores: String =
        stores.map(|(at, cell)| format!("(i64.store (i32.const {at}) (i64.const {cell}))")).collect();
    format!(
        "{stores} (local.set $left (i32.const {times}))
        (loop (call $ui.output (i32.const 1024) (i32.const {}))
          (br_if 0 (local.tee $left (i32.sub (local.get $left) (i32.const 1)))))",
        cells.len()
    )
}

/// Each window's code, and the fault that it must have.
fn vices() -> Vec<(String, FaultKind, &'static str)> {
    use FaultKind::{Crash, InvalidCall, OutOfFuel, QuotaExceeded};
    let cow = format!("(i64.store (i32.const 64) (i64.const {FIRST_COW}))");
    let emit = |effect, subject| {
        format!(
            "{cow} (call $effects.emit (i32.const {effect}) (i64.const {subject}) (i32.const 64) (i32.const 1) (i32.const 64) (i32.const 1))"
        )
    };
    vec![
        ("unreachable".into(), Crash, "unreachable"),
        ("(loop (br 0))".into(), OutOfFuel, "a panel has 10000000, a tenth of `unit_fuel`"),
        (emit(0, 2), InvalidCall, "it changed the world, and a panel may not"),
        (emit(7, 3), InvalidCall, "it changed the world, and a panel may not"),
        (
            "(drop (call $effects.spawn (i64.const 1) (i32.const 64) (i32.const 1)))".into(),
            InvalidCall,
            "a panel may not",
        ),
        (
            "(loop (call $ui.output (i32.const 64) (i32.const 512)) (br 0))".into(),
            QuotaExceeded,
            "`query_cells`",
        ),
        (output(&TEXT, 4097), QuotaExceeded, "4096 widgets"),
        (output(&[11, 0], 17), QuotaExceeded, "16 widgets inside each other"),
        (output(&[1, 2, 0, 5000], 1), QuotaExceeded, "4096 bytes in one text"),
        (output(&[1, 10, 6, 1, 6, 1, 6, 1, 6, 1, 2, 7], 1), QuotaExceeded, "4 phrases inside each other"),
        (output(&[66, 2, 3, FIRST_COW], 1), InvalidCall, "though the player did nothing"),
        (output(&[5, 2, 2, 7, 36, 2, 1, 0], 1), InvalidCall, "`farm.cow`, which is no command"),
        (output(&[5, 2, 2, 7, 36, 2, 3, -1], 1), InvalidCall, "a bad value"),
        (output(&[65, 2, 5, 2], 1), InvalidCall, "2 is not a bool"),
        (output(&[1, 3, 0, 1, 255], 1), InvalidCall, "not UTF-8"),
        (output(&[1, i64::MAX], 1), InvalidCall, "cut short"),
        (output(&[0, 0], 1), InvalidCall, "never began"),
        (output(&[11, 0], 1), InvalidCall, "stops inside"),
        (output(&[35, 0], 1), InvalidCall, "before it adds one"),
        (output(&[7, 7, 0, 0, 0, 9, 0, 2, 7], 1), InvalidCall, "step must be above zero"),
        (output(&[96, 0], 1), InvalidCall, "no instruction 96"),
    ]
}

/// A pack of the farm and the mod `guest`, each of whose systems has its own keys and code.
fn pack(scratch: &Scratch, is_client: bool, tables: &str, systems: &[(String, String)]) -> PathBuf {
    let mut description = tables.to_owned();
    let mut code = String::new();
    for (position, (keys, body)) in systems.iter().enumerate() {
        description += &format!("[[system]]\nname = 's{position}'\n{keys}\n");
        code += &format!("(if (i32.eq (local.get 0) (i32.const {position})) (then {body}))");
    }
    let module = guest::module(
        &description,
        &format!(r#"(func (export "run") (param i32) (local $left i32) {code})"#),
    );
    scratch.write("guest/mod.wasm", modstep_sandbox::componentize(&module).unwrap().component);
    scratch.write("guest/assets/farm/jersey.svg", "<svg/>");
    let manifest =
        format!("[mod]\nname = 'guest'\nversion = '1.0.0'\nclient = {is_client}\n[dependencies]\nfarm = '1'");
    scratch.write("guest/mod.toml", manifest);
    scratch.write("pack.toml", "[pack]\nname = 'p'\n[mods]\nguest = { path = 'guest' }")
}

fn start(is_client: bool, systems: &[(String, String)]) -> Game {
    farm_loader().load(pack(&Scratch::new(), is_client, TABLES, systems)).unwrap().start(0).unwrap()
}

/// The vices, and after them a window that sends a dependency's command, a hotkey that floods, and a view that stores.
fn unruly_client() -> Player {
    let window = |body: String| ("role = 'panel'\npanel = { open = true }".to_owned(), body);
    let mut systems: Vec<_> = vices().into_iter().map(|(body, ..)| window(body)).collect();
    systems.push(window(output(&[&BUTTON[..], &[36, 2, 3, FIRST_COW]].concat(), 1)));
    systems.push(("role = 'panel'\npanel = { kind = 'hotkey' }".into(), output(&[66, 2, 3, FIRST_COW], 65)));
    systems.push(("role = 'view'\ntable = 1".into(), output(&[65, 2, 5, 1], 1)));
    Player::new(start(true, &systems), 0)
}

#[test]
fn a_panel_that_faults_loops_or_floods_stops_only_itself() {
    let mut player = unruly_client();
    let vices = vices();
    let screen = player.viewer.screen(&player.game).unwrap();
    assert_eq!(screen.report.faults.len(), vices.len(), "{:?}", screen.report.faults);
    for ((fault, (_, kind, words)), panel) in screen.report.faults.iter().zip(&vices).zip(&screen.panels[1..])
    {
        assert!(fault.kind == *kind && fault.reason.contains(words), "not {words:?}: {fault:?}");
        assert_eq!(
            (&panel.name, &panel.fault, panel.widgets.len()),
            (&fault.system, &Some(fault.reason.clone()), 0)
        );
    }
    let icons = screen.panels[0].all_widgets().filter_map(|widget| widget.icon.as_ref());
    assert_eq!(icons.map(|icon| icon.path.as_str()).collect::<Vec<_>>(), ["farm/jersey.svg"; 3]);

    // A stopped panel costs nothing more, until it is opened again.
    assert_eq!(player.viewer.screen(&player.game).unwrap().report.faults, []);
    player.give(activate("guest.s1"));
    player.give(activate("guest.s1"));
    assert_eq!(player.viewer.screen(&player.game).unwrap().report.faults.len(), 1);

    let flood = player.attempt(activate(&format!("guest.s{}", vices.len() + 1))).unwrap_err();
    assert!(flood.kind() == ProblemKind::ModFault && flood.message().contains("64 commands"), "{flood}");
    let drawn = player.viewer.draw(&player.game, Point::ZERO, Point::ZERO).unwrap();
    assert_eq!(
        (drawn.shapes.len(), drawn.report.faults[0].reason.as_str()),
        (2, "a view has no instruction 65")
    );
    player.play(press(&format!("guest.s{}", vices.len()), "7"));
    assert_eq!(player.game.world().table("farm.cow").unwrap().len(), 2);
}

/// One peer has a client mod that the other lacks, and uses every panel. The other only gets its commands.
#[test]
fn nothing_that_a_viewer_does_reaches_the_game_except_as_a_command() {
    let mut player = unruly_client();
    let mut peer = Player::on_the_farm().game;
    assert_eq!(player.game.pack().mod_set_hash(), peer.pack().mod_set_hash());
    let mut carried_out = 0;
    for step in 0..12 {
        let before = player.game.snapshot().to_bytes().unwrap();
        let point = json!({ "kind": "pick_point", "x": step % 5, "y": 3 });
        let inputs = [
            json!({ "kind": "choose", "panel": "farm.barn", "widget": "farm.breed_label", "option": step % 2 }),
            json!({ "kind": "select", "table": "farm.cow", "id": "1" }),
            press("farm.barn", "farm.feed:1:1"),
            press(&format!("guest.s{}", vices().len()), "7"),
            activate("farm.place"),
            point,
            activate(&format!("guest.s{}", 2 + step % 3)),
        ];
        let mut commands = Vec::new();
        for input in inputs {
            player.viewer.screen(&player.game).unwrap();
            player.viewer.preview(&player.game, &serde_json::from_value(input.clone()).unwrap());
            commands.extend(player.attempt(input).unwrap_or_default());
        }
        player.viewer.draw(&player.game, Point::ZERO, Point::from_ints(99, 99)).unwrap();
        assert!(player.game.snapshot().to_bytes().unwrap() == before);

        let [ours, theirs] = [&mut player.game, &mut peer].map(|game| {
            let report = game.step(&commands).unwrap();
            let costs =
                game.costs().into_iter().filter(|cost| cost.runs > 0).map(|cost| (cost.system, cost.runs));
            (
                report.refusals,
                game.fingerprint(),
                game.snapshot().to_bytes().unwrap(),
                costs.collect::<Vec<_>>(),
            )
        });
        assert!(ours == theirs, "step {step}: {:?} and {:?}", (ours.1, ours.3), (theirs.1, theirs.3));
        carried_out += ours.0.iter().filter(|refusal| refusal.is_none()).count();
    }
    assert!(carried_out >= 10, "{carried_out}");
}

/// In each step the panel gives a valid output with one other cell replaced by an edge value.
#[test]
fn any_one_wrong_cell_gives_a_panel_or_a_fault() {
    let name = i64::from_le_bytes(*b"{a}\0\0\0\0\0");
    let valid = [
        &[13, 0, 11, 0, 7, 7, 1, 0, 0, 9, 1, 2, 7][..],
        &[8, 5, 8, 1, 97, 3, 7, 0, 0, 0, 0],
        &[9, 3, 0, 4, 1, 1, 5, 6, 1, 5, 1, FIRST_COW, 0, 0],
        &[5, 8, 1, 3, name, 1, 1, 97, 2, 7, 36, 2, 3, FIRST_COW, 37, 2, 2, 7, 33, 2, 2, 7, 34, 1, 2],
        &[65, 2, 5, 1],
    ];
    let valid = valid.concat();
    let edges = [0, 1, -1, i64::MAX, i64::MIN];
    let stores = output(&valid, 1);
    let (stores, call) = stores.split_once(" (local.set").unwrap();
    let edge_stores = edges.iter().zip((512..).step_by(8));
    let edge_stores: String =
        edge_stores.map(|(cell, at)| format!("(i64.store (i32.const {at}) (i64.const {cell}))")).collect();
    let scaled = |operation: &str| {
        format!(
            "(i32.shl (i32.{operation} (i32.wrap_i64 (call $game.step)) (i32.const {})) (i32.const 3))",
            valid.len()
        )
    };
    let damage =
        format!("(i64.store offset=1024 {} (i64.load offset=512 {}))", scaled("rem_u"), scaled("div_u"));
    let body = format!("{stores} {edge_stores} {damage} (local.set{call}");
    let mut player = Player::new(start(true, &[("role = 'panel'".into(), body)]), 0);
    player.give(activate("farm.barn"));
    let mut faults = 0;
    for _ in 0..valid.len() * edges.len() {
        player.give(activate("guest.s0"));
        let panel = player.panel("guest.s0");
        assert_eq!(panel.fault.is_some(), panel.widgets.is_empty());
        faults += usize::from(panel.fault.is_some());
        player.give(activate("guest.s0"));
        player.game.step(&[]).unwrap();
    }
    assert!((valid.len()..valid.len() * (edges.len() - 1)).contains(&faults), "{faults}");
}

#[test]
fn no_system_of_a_step_can_learn_anything_about_a_viewer() {
    let calls = [
        "(drop (call $ui.viewer))",
        "(call $ui.local (i64.const 5) (i32.const 8))",
        "(call $ui.input (i32.const 8))",
        "(call $ui.output (i32.const 64) (i32.const 0))",
    ];
    let mut systems: Vec<_> = calls.iter().map(|call| (String::new(), call.to_string())).collect();
    systems.push(("role = 'veto'\ntable = 3".into(), calls[0].into()));
    let mut player = Player::new(start(false, &systems), 0);
    let faults = player.game.step(&[]).unwrap().faults;
    assert_eq!(faults.len(), calls.len());
    assert!(faults.iter().all(|fault| fault.reason.contains("only panels and views may")), "{faults:?}");
    // A trial has no viewer either, so it foretells what every peer will do.
    let refusal = player.attempt(press("farm.barn", "farm.sell")).unwrap_err();
    assert_eq!(refusal.message(), "the system `guest.s4` faulted");
}

#[test]
fn a_wrong_description_of_a_panel_is_refused_with_its_cause() {
    let mistakes = [
        ("panel = { open = true }\nrole = 'view'\ntable = 1", "it has the key `panel`, and another role"),
        ("role = 'panel'\ntable = 1", "and only they, have a table"),
        ("role = 'panel'\ntable = 3\npanel = { kind = 'attached' }", "only entities can be selected"),
        ("role = 'panel'\npanel = { kind = 'hotkey', open = true }", "only a window can start open"),
        ("role = 'panel'\npanel = { repeat = true }", "only a tool can repeat"),
        ("role = 'panel'\npanel = { keys = 'super+d' }", "\"super+d\" is not a combination of keys"),
    ];
    let systems: Vec<_> = mistakes.iter().map(|(keys, _)| (keys.to_string(), String::new())).collect();
    let tables = TABLES.replace("{ record = [{ name = \"is_set\", type = \"bool\" }] }", "\"int\"");
    let problems =
        farm_loader().load(pack(&Scratch::new(), true, &tables, &systems)).err().unwrap().to_string();
    for words in mistakes.iter().map(|(_, words)| *words).chain(["local state `flag`: its type is i64"]) {
        assert!(problems.contains(words), "no {words:?} in {problems}");
    }
}
