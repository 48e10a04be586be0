//! Logs, metrics, evidence and the page.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use modstep::session::{Event, Key, Participant};
use modstep_game::internal::GameInternals;
use serde_json::Value;

use super::{Site, eventually};
use crate::process::{PATIENCE, Process};
use crate::support::{Scratch, loader};

/// The whole response.
pub fn get(url: &str) -> String {
    let (host, path) = url.strip_prefix("http://").unwrap().split_once('/').unwrap();
    let (mut stream, mut response) = (TcpStream::connect(host).unwrap(), String::new());
    stream.set_read_timeout(Some(PATIENCE)).unwrap();
    write!(stream, "GET /{path} HTTP/1.1\r\nHost: {host}\r\n\r\n").unwrap();
    stream.read_to_string(&mut response).unwrap();
    response
}

pub fn metrics_url(log: &str) -> String {
    log.split_once("The metrics are at ").unwrap().1.split(['"', '\n']).next().unwrap().into()
}

pub fn sample(page: &str, series: &str) -> Option<f64> {
    page.lines().find_map(|line| line.strip_prefix(series)?.strip_prefix(' ')?.parse().ok())
}

/// A pack whose name tries to break out of its line, with a mod that faults.
fn unruly_site(config: &str) -> Site {
    let site = Site::new(config);
    site.export_unruly(r#"a\"} 1\nforged 1"#, "old.modpack");
    site.run("pack install old.modpack --into mods").succeeds();
    site
}

#[test]
fn the_metrics_have_each_mods_fuel_time_and_faults() {
    let mut site = unruly_site("metrics = 0\n[rules]\nspeed = 200\n");
    site.start();
    let url = metrics_url(&site.server().stderr);
    site.run_on(10);
    site.ask("suspend unruly");
    site.ask("pause");
    let status = site.ask("status");
    let page = eventually(|| Some(get(&url)).filter(|page| sample(page, "modstep_running") == Some(0.0)));
    for series in ["modstep_step", "modstep_step_seconds_count", "modstep_step_seconds_bucket{le=\"+Inf\"}"] {
        assert_eq!(sample(&page, series), status["step"].as_f64(), "{page}");
    }
    let of =
        |series: &str, name: &str| sample(&page, &format!("modstep_mod_{series}{{mod=\"{name}\"}}")).unwrap();
    let faults = site.stop().stderr.matches("` faults").count() as f64;
    assert_eq!([of("faults_total", "herds"), of("faults_total", "unruly")], [0.0, faults]);
    assert_eq!([of("suspended", "herds"), of("suspended", "unruly")], [0.0, 1.0]);
    assert!(faults > 0.0 && of("seconds_total", "herds") > 0.0);
    let alone = site.run(&format!("run mods --steps {} --json", status["step"])).json();
    assert_eq!(Some(of("fuel_total", "herds")), alone["mods"][0]["fuel"].as_f64());
    assert!(page.contains(r#"pack="a\"} 1\\nforged 1""#) && sample(&page, "forged").is_none(), "{page}");
}

#[test]
fn each_line_of_the_log_is_one_event_whatever_players_call_themselves() {
    for format in ["text", "json"] {
        let mut site = unruly_site(&format!("[log]\nformat = \"{format}\"\n"));
        site.start();
        site.run(&format!("join {} old.modpack --name x\n\x1b[2J\"}}\u{202e}", site.address)).refuses(&[]);
        site.server().says("faults");
        let mut log = site.stop().stderr;
        assert!(!log.contains(['\x1b', '\u{202e}']) && log.contains("turned away x"), "{log}");
        if format == "text" {
            assert!(log.lines().all(|line| line.starts_with("20") && line.contains("Z ")), "{log}");
            continue;
        }
        log += &site.run("serve nowhere --log-format json").refuses(&[]).stderr;
        let events: Vec<Value> = log.lines().map(|line| serde_json::from_str(line).expect(line)).collect();
        let find = |kind: &str| events.iter().find(|event| event["event"] == kind).expect(kind);
        assert_eq!((&find("fault")["mod"], &find("fault")["level"]), (&"unruly".into(), &"WARN".into()));
        assert!(find("save")["step"].is_u64() && find("failure")["timestamp"].is_string());
        assert!(find("turned_away")["message"].as_str().unwrap().contains(r#"x\n\u{1b}[2J"}\u{202e}"#));
    }
}

#[test]
fn the_latest_evidence_of_desyncs_is_kept_and_can_be_played() {
    let mut site = Site::new("[rules]\nspeed = 100\n[evidence]\nkeep = 2\n");
    let bystander = site.scratch.write("state/evidence/notes.save", "the admin's own");
    site.start();
    let pack = loader().threads(1).load(site.scratch.path("mods")).unwrap();
    let mut session = Participant::new(Key::generate().unwrap(), "Ada").join(&pack, &site.address).unwrap();
    let mut steps = Vec::new();
    eventually(|| {
        while let Some(event) = session.poll(Duration::from_millis(5)) {
            match event {
                Event::Admitted(_) if steps.len() == 3 => return Some(()),
                Event::Admitted(_) => {
                    let world = session.game_mut().unwrap().simulation_mut().world_mut();
                    let table = world.find("herds.herd").unwrap();
                    let heads = world[table].schema().column("herds", "heads").unwrap();
                    assert!(world[table].set(heads, 0, &[-99_999]));
                }
                Event::Desync(desync) => steps.push(desync.step),
                _ => {}
            }
        }
        None
    });
    drop(session);
    assert_eq!(site.ask("status")["desyncs"], 3);
    site.stop();
    assert!(bystander.exists());
    assert_eq!(site.files("state/evidence", "").len(), 1 + 2 * 2);
    for step in &steps[1..] {
        let stem = format!("state/evidence/desync-{step}-peer-0");
        let played = site.run(&format!("replay {stem}.replay mods --json")).succeeds().json();
        assert_eq!(
            played["fingerprint"],
            site.run(&format!("inspect {stem}.save --json")).json()["fingerprint"]
        );
    }
}

#[test]
fn the_pages_of_a_server_and_of_a_player_outlast_an_upgrade() {
    let mut site = Site::new("view = 0\nshare_mods = true\n");
    site.scratch.export(&crate::support::example_pack("herds-2"), "new.modpack");
    site.start_as(Process::start(&site.scratch, &(site.serve_line() + " --json")));
    let mut ada = Process::start(&site.scratch, &(site.join_line("Ada") + " --sync --view 0 --json"));
    let urls = [site.server().says("http://"), ada.says("http://")];
    ada.says("in the game as Ada");
    let hash = site.ask("upgrade new.modpack --accept-losses")["mod_set"].as_str().unwrap().to_owned();
    ada.says("in the game as Ada");
    for url in urls {
        let (host, path) = url.split_once('/').unwrap();
        let (mut stream, mut about) = (TcpStream::connect(host).unwrap(), String::new());
        write!(stream, "POST /{path}api/about HTTP/1.1\r\nHost: {host}\r\n\r\n").unwrap();
        stream.read_to_string(&mut about).unwrap();
        assert!(about.contains(&hash), "{about}");
    }
}

#[test]
fn an_ais_flood_is_shown_against_its_mod_and_a_players_commands_against_the_seat() {
    let mut site = Site::new("metrics = 0\n[rules]\nspeed = 20\n");
    let source = Scratch::new();
    site.scratch.export(&crate::misbehaving::blame::flooding_pack(&source), "old.modpack");
    site.run("pack install old.modpack --into mods").succeeds();
    site.start();
    let url = metrics_url(&site.server().stderr);
    let mut ada = site.join("Ada");
    ada.types(r#"realm.set_tax {"rate": 0.1}"#);
    site.until(|status| status["seat_costs"][0]["fuel"].as_u64() > Some(0));
    let status = site.run_on(3);
    let [realm, taxer] = [0, 1].map(|position| &status["mods"][position]);
    assert!(realm["faults"] == 0 && taxer["faults"].as_u64() > Some(0), "{status}");
    let page =
        eventually(|| Some(get(&url)).filter(|page| page.contains("modstep_seat_fuel_total{seat=\"0\"}")));
    assert_eq!(sample(&page, "modstep_mod_faults_total{mod=\"realm\"}"), Some(0.0));
    let status = site.ask("status");
    let flooded_steps = status["mods"][1]["faults"].as_u64().unwrap();
    assert!(status["mods"][1]["fuel"].as_u64().unwrap() >= flooded_steps * 19_000_000, "{status}");
    let log = site.stop().stderr;
    assert!(log.contains("taxer") && log.len() < 100_000, "{log}");
}
