//! What an admin and players do with a game's own command.

use serde_json::{Value, json};

use super::scratch;
use crate::process::{PATIENCE, Process, eventually, lasting_port};
use crate::support::{Ran, Scratch, example_pack};

fn run(scratch: &Scratch, arguments: &str) -> Ran {
    Process::start(scratch, arguments).finish(PATIENCE)
}

#[track_caller]
fn ask(scratch: &Scratch, request: &str) -> Value {
    run(scratch, &format!("admin {request} --state state --json")).succeeds().json()
}

fn serve(scratch: &Scratch, address: &str) -> (Process, String) {
    let mut server = Process::start(
        scratch,
        &format!("serve mods --state state --listen {address} --speed 100 --share-mods"),
    );
    let address = server.says("Listening on ");
    (server, address)
}

fn run_until(scratch: &Scratch, step: u64) -> Value {
    eventually(|| Some(ask(scratch, "status")).filter(|status| status["step"].as_u64() >= Some(step)))
}

#[test]
fn view_shows_the_game_and_ends_with_the_world_that_run_gives() {
    let scratch = scratch();
    let pack = example_pack("harbour");
    let play = |command: &str, flags: &[&str]| {
        Ran::of(scratch.command().arg(command).arg(&pack).args(["--steps", "30", "--json"]).args(flags))
            .succeeds()
    };
    let viewed = play("view", &["--speed", "max"]);
    assert!(viewed.stderr.contains("http://127.0.0.1:"), "{}", viewed.stderr);
    assert_eq!(viewed.json()["mods"][0]["name"], "harbour");
    assert_eq!(viewed.json()["fingerprint"], play("run", &[]).json()["fingerprint"]);
}

#[test]
fn a_server_recovers_from_a_kill_and_is_upgraded_while_a_player_stays_in_the_game() {
    let scratch = scratch();
    scratch.write("bare/pack.toml", "[pack]\nname = \"bare\"\n");
    run(&scratch, "pack install bare --into mods").succeeds();
    Ran::of(
        scratch.command().args(["pack", "export"]).arg(example_pack("harbour")).args(["-o", "new.modpack"]),
    )
    .succeeds();

    let (server, address) = serve(&scratch, &lasting_port());
    let mut ada = Process::start(
        &scratch,
        &format!("join {address} bare --sync --name Ada --identity ada.key --prompt --json"),
    );
    ada.says("in the game as Ada (seat 0)");
    ada.types(r#"harbour.launch {"lane": 1}"#);
    ada.says("A boat has landed");
    ask(&scratch, "pause");
    let before = ask(&scratch, "status");
    assert_eq!(before["last_save"]["step"], 0, "only the log has the play so far");

    drop(server);
    let (server, _) = serve(&scratch, &address);
    let after = ask(&scratch, "status");
    assert_eq!(json!([after["step"], after["fingerprint"]]), json!([before["step"], before["fingerprint"]]));
    ada.says("in the game as Ada (seat 0)");

    let upgrade = ask(&scratch, "upgrade new.modpack --trial-steps 50");
    assert_eq!(upgrade["changes"], json!(["breakers 1.0.0 is added"]));
    ada.says("in the game as Ada (seat 0)");
    ask(&scratch, "resume");
    let status = run_until(&scratch, before["step"].as_u64().unwrap() + 130);
    assert_eq!(
        json!([status["mods"][0]["name"], status["mods"][1]["name"], status["desyncs"]]),
        json!(["harbour", "breakers", 0])
    );

    ada.types("quit");
    let summary = ada.finish(PATIENCE).succeeds().json();
    assert_eq!(json!([summary["mod_set"], summary["desyncs"]]), json!([status["mod_set"], 0]));
    assert!(summary["checks"].as_u64() > Some(1), "{summary}");
    ask(&scratch, "stop");
    server.finish(PATIENCE).succeeds();
}
