//! `serve`, `join` and `lobby`.

use super::{PATIENCE, Process, export_realm};
use crate::support::{Ran, Scratch};

fn run(scratch: &Scratch, arguments: &str) -> Ran {
    Process::start(scratch, arguments).finish(PATIENCE)
}

/// Packs of mods without code. The guest lacks one mod, has one too many, and differs in a setting.
fn write_packs(scratch: &Scratch) {
    // A name of its own keeps the shared cache from having the mod already.
    let unique = scratch.path("").display().to_string();
    let setting = "[settings.size]\ntype = \"int\"\ndefault = 1\nmin = 0\nmax = 9\n";
    for (name, rest) in [("base", setting), ("rare", &*format!("# {unique:?}\n")), ("spare", "")] {
        scratch.write(
            &format!("{name}/mod.toml"),
            format!("[mod]\nname = \"{name}\"\nversion = \"1.0.0\"\n{rest}"),
        );
    }
    scratch.write(
        "rare/assets/noise",
        (0..100_000_u32).flat_map(|at| at.wrapping_pow(7).to_le_bytes()).collect::<Vec<_>>(),
    );
    let pack = |other: &str| {
        format!("[pack]\nname = \"p\"\n[mods]\nbase.path = \"base\"\n{other}.path = \"{other}\"\n")
    };
    scratch.write("host.toml", pack("rare") + "[settings.base]\nsize = 5\n[faults]\nstrikes = 7\n");
    scratch.write("guest.toml", pack("spare"));
}

#[test]
fn a_refusal_shows_both_sides_the_difference_and_sync_mends_it() {
    let scratch = Scratch::new();
    write_packs(&scratch);
    scratch.write("word", "\u{feff}open sesame\r\n");
    scratch.write("guess", "open barley");
    let serve = "serve host.toml --listen 0 --players 1 --steps 40 --speed max --share-mods --password-file word --json";
    let mut host = Process::start(&scratch, serve);
    let address = host.says("Listening on ");
    assert!(address.starts_with("127.0.0.1:"));

    let lobby = run(&scratch, &format!("lobby {address} --json")).succeeds().json();
    assert_eq!(lobby["mod_set"], run(&scratch, "hash host.toml --json").json()["hash"]);
    assert_eq!((&lobby["mods"][1]["name"], &lobby["password"]), (&"rare".into(), &true.into()));
    run(&scratch, &format!("lobby {address} guest.toml")).refuses(&["`rare` 1.0.0 is missing here"]);

    let join = |options: &str| run(&scratch, &format!("join {address} guest.toml --name Ada {options}"));
    join("--json").refuses(&["the game has a password"]);
    join("--sync").refuses(&["the game has a password"]);
    join("--password-file guess").refuses(&["the password is wrong"]);
    let differences =
        ["`rare` 1.0.0 is missing here", "`spare` 1.0.0 is extra", "`base.size` is 1 here and 5 there"];
    join("--password-file word").refuses(&differences).refuses(&["`strikes`", "--sync"]);
    let seen = host.says("turned away Ada");
    assert!(
        seen.contains("`spare` 1.0.0 is missing here") && seen.contains("is 5 here and 1 there"),
        "{seen}"
    );

    let guest = join("--password-file word --sync --json").succeeds();
    assert!(guest.stderr.contains("Downloading rare-1.0.0.mod"), "{}", guest.stderr);
    let (guest, host) = (guest.json(), host.finish(PATIENCE).succeeds().json());
    assert_eq!((&guest["step"], &guest["fingerprint"]), (&40.into(), &host["fingerprint"]));
}

#[test]
fn mistakes_get_a_clear_refusal() {
    let scratch = Scratch::new();
    write_packs(&scratch);
    let mut host = Process::start(&scratch, "serve host.toml --listen 0");
    let address = host.says("Listening on ");
    run(&scratch, &format!("join {address} guest.toml --sync")).refuses(&["does not share its mods"]);
    run(&scratch, &format!("join {address} host.toml --seat 8")).refuses(&["no seat 8"]);
    run(&scratch, &format!("join {address} host.toml --name \x1b[2J")).refuses(&["no control characters"]);
    assert!(!host.says("turned away player").is_empty() && !host.says("turned away").contains('\x1b'));
    run(&scratch, &format!("join {address} host.toml --identity host.toml"))
        .refuses(&["not a modstep key file"]);
    run(&scratch, &format!("serve host.toml --listen {address}")).refuses(&["cannot listen on"]);
    run(&scratch, "join no-port host.toml").refuses(&["a host and a port"]);
    assert_eq!(run(&scratch, "serve host.toml --speed 0").status, 2);
}

#[test]
fn a_player_types_commands_is_killed_and_returns_by_key_and_the_seats_are_saved() {
    let scratch = Scratch::new();
    export_realm(&scratch);
    let mut host = Process::start(
        &scratch,
        "serve realm.modpack --listen 0 --drop-wait 0 --prompt --save end.save --json",
    );
    let join = format!(
        "join {} realm.modpack --identity keys/ada --name Ada --prompt --json",
        host.says("Listening on ")
    );
    let mut ada = Process::start(&scratch, &format!("{join} --seat 3"));
    ada.says("in the game as Ada (seat 3)");
    ada.types("realm.set_tax {\"rate\": 7}");
    ada.says("`realm.set_tax` is refused");
    ada.types("pause");
    host.says("paused by Ada");
    drop(ada);
    host.says("the AI plays for Ada (seat 3)");

    let mut ada = Process::start(&scratch, &join);
    ada.says("in the game as Ada (seat 3)");
    host.types("end");
    let (ada, host) = (ada.finish(PATIENCE).succeeds().json(), host.finish(PATIENCE).succeeds().json());
    assert_eq!(ada["fingerprint"], host["fingerprint"]);

    let mut host = Process::start(&scratch, "serve realm.modpack --listen 0 --load end.save --drop-wait 0");
    let address = host.says("Listening on ");
    run(&scratch, &format!("join {address} realm.modpack --seat 3"))
        .refuses(&["seat 3 belongs to another key"]);
    Process::start(&scratch, &format!("join {address} realm.modpack --identity keys/ada"))
        .says("as player (seat 3)");
}

#[test]
fn quitting_before_the_world_arrives_succeeds_without_a_save() {
    let scratch = Scratch::new();
    write_packs(&scratch);
    let silent_host = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = silent_host.local_addr().unwrap();
    let mut guest = Process::start(&scratch, &format!("join {address} guest.toml --prompt --save end.save"));
    guest.types("quit");
    assert!(guest.finish(PATIENCE).succeeds().stderr.contains("nothing is saved"));
    assert!(!scratch.path("end.save").exists());
}
