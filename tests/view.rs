//! `modstep view`, through the calls that its page makes. The page itself is tested in `tests/browser`.

mod playing;
mod searching;

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, ChildStdout, Stdio};
use std::time::Duration;

use modstep::sdk::Point;
use modstep::session::{Key, Participant};
use modstep::{Command, Script};
use modstep_game::internal::GameInternals;
use modstep_game::internal::{ReadOnlyGame, WorldReader};
use serde_json::{Value, json};

use crate::process::eventually;
use crate::support::{Scratch, example_pack, loader, repository};

const PATIENCE: Duration = Duration::from_secs(60);
const EVERYWHERE: [i32; 4] = [-1000, -1000, 1000, 1000];

/// A running `modstep view`, which ends with the test.
struct Viewer {
    child: Child,
    stdout: BufReader<ChildStdout>,
    host: String,
    token: String,
}

struct Reply {
    status: u16,
    head: String,
    body: Vec<u8>,
}

impl Viewer {
    fn start(scratch: &Scratch, pack: impl AsRef<std::path::Path>, arguments: &[&str]) -> Self {
        Self::spawn(scratch.command().arg("view").arg(pack.as_ref()).args(arguments).stderr(Stdio::null()))
    }

    fn spawn(command: &mut std::process::Command) -> Self {
        let mut child = command.stdin(Stdio::null()).stdout(Stdio::piped()).spawn().unwrap();
        let stdout = BufReader::new(child.stdout.take().unwrap());
        let (mut viewer, mut url) =
            (Self { child, stdout, host: String::new(), token: String::new() }, String::new());
        viewer.stdout.read_line(&mut url).unwrap();
        let ["http:", "", host, token, ""] = url.trim().split('/').collect::<Vec<_>>()[..] else {
            panic!("{url:?} is no URL")
        };
        assert!(host.starts_with("127.0.0.1:") && token.len() == 32, "{url}");
        (viewer.host, viewer.token) = (host.into(), token.into());
        viewer
    }

    fn connect(&self) -> Option<TcpStream> {
        let stream = TcpStream::connect(&self.host).ok()?;
        stream.set_read_timeout(Some(PATIENCE)).ok()?;
        Some(stream)
    }

    /// `None` if the connection is closed without an answer.
    fn try_send(&self, request: &str) -> Option<Reply> {
        let (mut stream, mut bytes) = (self.connect()?, Vec::new());
        stream.write_all(request.as_bytes()).ok()?;
        stream.read_to_end(&mut bytes).ok()?;
        let end = bytes.windows(4).position(|window| window == b"\r\n\r\n")?;
        let head = String::from_utf8(bytes[..end].to_vec()).unwrap();
        Some(Reply { status: head[9..12].parse().unwrap(), head, body: bytes[end + 4..].to_vec() })
    }

    fn send(&self, request: &str) -> Reply {
        self.try_send(request).unwrap()
    }

    fn get(&self, file: &str) -> String {
        format!("GET /{}/{file} HTTP/1.1\r\nHost: {}\r\n\r\n", self.token, self.host)
    }

    fn post(&self, call: &str, body: &Value) -> String {
        let (Self { host, token, .. }, length) = (self, body.to_string().len());
        format!(
            "POST /{token}/api/{call} HTTP/1.1\r\nHost: {host}\r\nOrigin: http://{host}\r\n\
             Content-Type: application/json\r\nContent-Length: {length}\r\n\r\n{body}"
        )
    }

    fn call(&self, call: &str, body: Value) -> Value {
        let reply = self.send(&self.post(call, &body));
        assert_eq!(reply.status, 200, "{}", String::from_utf8_lossy(&reply.body));
        serde_json::from_slice(&reply.body).unwrap()
    }

    /// The step, and the shapes.
    fn frame(&self) -> (u64, Vec<u8>) {
        let reply = self.send(&self.post("world", &json!({ "frame": { "area": EVERYWHERE } })));
        assert_eq!(reply.status, 200, "{}", String::from_utf8_lossy(&reply.body));
        (f64::from_le_bytes(reply.body[8..16].try_into().unwrap()) as u64, reply.body[24..].to_vec())
    }

    fn news_when(&self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        eventually(|| Some(self.call("news", json!(0))).filter(&is_wanted))
    }
}

impl Drop for Viewer {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

fn everywhere() -> [Point; 2] {
    [Point::from_ints(-1000, -1000), Point::from_ints(1000, 1000)]
}

fn empty_pack(scratch: &Scratch) -> std::path::PathBuf {
    scratch.write("empty/mod.toml", "[mod]\nname = \"empty\"\nversion = \"1.0.0\"\n");
    scratch.write("pack.toml", "[pack]\nname = \"p\"\n[mods]\nempty = { path = \"empty\" }\n")
}

#[test]
fn a_read_only_game_draws_what_the_game_drew_when_it_was_taken() {
    let pack = loader().load(example_pack("factory")).unwrap();
    let (mut game, mut reader) = (pack.start(3).unwrap(), WorldReader::default());
    let script = Script::read(example_pack("factory").join("commands.jsonl")).unwrap();
    // Parts of the world, so that a stale index of positions would show.
    let areas = [
        everywhere(),
        [Point::from_ints(0, -16), Point::from_ints(20, 0)],
        [Point::from_ints(-9, -9), Point::from_ints(-2, 9)],
    ];
    for _ in 0..30 {
        let shared = ReadOnlyGame::of(&game).unwrap();
        let expected = areas.map(|[corner, opposite]| game.draw(corner, opposite).unwrap().shapes);
        for _ in 0..40 {
            game.step(script.at(game.world().step())).unwrap();
        }
        reader.open(shared).unwrap();
        let seen = reader.game().unwrap();
        assert!(expected.iter().all(|shapes| !shapes.is_empty()));
        assert!(areas.map(|[corner, opposite]| seen.draw(corner, opposite).unwrap().shapes) == expected);
    }
}

#[test]
fn a_watched_game_shows_true_frames_and_ends_with_the_same_fingerprint() {
    let (scratch, commands) = (Scratch::new(), example_pack("factory").join("commands.jsonl"));
    let arguments = [
        "--paused",
        "--seed",
        "5",
        "--speed",
        "500",
        "--steps",
        "900",
        "--commands",
        commands.to_str().unwrap(),
    ];
    let mut viewer = Viewer::start(&scratch, example_pack("factory"), &arguments);
    let mut frames = vec![viewer.frame()];
    for _ in 0..5 {
        viewer.call("order", json!("resume"));
        frames.push(eventually(|| Some(viewer.frame()).filter(|(step, _)| *step > frames.last().unwrap().0)));
        viewer.call("order", json!("pause"));
    }
    viewer.call("order", json!({ "speed": "1000" }));
    viewer.call("order", json!("resume"));
    let frame = viewer.post("world", &json!({ "frame": { "area": EVERYWHERE } }));
    eventually(|| viewer.try_send(&frame).is_none().then_some(()));

    let mut game = loader().load(example_pack("factory")).unwrap().start(5).unwrap();
    let (script, [corner, opposite]) = (Script::read(commands).unwrap(), everywhere());
    for step in 0..900 {
        if let Some((_, shapes)) = frames.iter().find(|(at, _)| *at == step) {
            assert!(*shapes == game.draw(corner, opposite).unwrap().to_bytes(), "step {step}");
        }
        game.step(script.at(step)).unwrap();
    }
    let mut summary = String::new();
    viewer.stdout.read_to_string(&mut summary).unwrap();
    assert!(summary.contains(&format!("Fingerprint: {}", game.fingerprint())), "{summary}");
}

#[test]
fn the_page_steps_a_saved_game_commands_it_and_reads_its_tables() {
    let (scratch, pack) = (Scratch::new(), loader().load(example_pack("realm")).unwrap());
    let mut game = pack.start(1).unwrap();
    game.step(&[]).unwrap();
    game.snapshot().write(scratch.path("a.save")).unwrap();
    let viewer = Viewer::start(&scratch, example_pack("realm"), &["--paused", "--load", "a.save"]);
    assert_eq!(viewer.call("about", json!(null))["hash"], pack.mod_set_hash());

    let commands = ["0.25", "7"].map(|rate| Command::new(0, "realm.set_tax").with("rate", rate));
    commands.iter().for_each(|command| _ = viewer.call("order", json!({ "command": command })));
    viewer.call("order", json!("step"));
    let fuel = |game: &modstep::Game| game.costs().iter().map(|cost| cost.fuel).collect::<Vec<_>>();
    let before = fuel(&game);
    game.step(&commands).unwrap();
    let fingerprint = json!(game.fingerprint());
    let news = viewer.news_when(|news| news["status"]["fingerprint"] == fingerprint);
    assert_eq!(news["messages"][0]["text"], "Carried out for seat 0");
    assert_eq!(news["messages"][1]["text"], "Refused for seat 0: A tax rate lies between 0 and 0.5.");
    let spent: Vec<_> = fuel(&game).iter().zip(before).map(|(now, then)| now - then).collect();
    assert_eq!(news["samples"][0]["fuel"], json!(spent));

    let countries = game.world().table("realm.country").unwrap();
    let tax = countries.columns().iter().position(|name| name == "tax_rate").unwrap();
    assert_eq!(
        viewer.call("world", json!({ "row": { "table": "realm.country", "id": "0" } }))["row"]["values"][tax],
        "0.25"
    );
    let stats =
        viewer.call("world", json!({ "row": { "table": "realm.country", "id": "0" } }))["stats"].take();
    assert_eq!(stats, json!({ "tax_rate": { "base": "0.25", "value": "0.25", "modifiers": [] } }));
    let page = viewer.call("world", json!({ "rows": { "table": "realm.pop", "from": 50 } }));
    assert_eq!((&page["rows"][0]["id"], &page["next"]), (&json!("50:1"), &json!(150)));
    for (table, id) in [("realm.pop", "4294967295:1"), ("realm.good", "<b>"), ("no.table", "0")] {
        assert_eq!(viewer.call("world", json!({ "row": { "table": table, "id": id } }))["row"], Value::Null);
    }
    let widest = json!({ "frame": { "area": [i32::MAX, i32::MAX, i32::MIN, i32::MIN] } });
    assert_eq!(viewer.send(&viewer.post("world", &widest)).status, 200);
}

#[test]
fn a_mod_that_pauses_the_game_is_shown_and_can_be_suspended() {
    let (scratch, realm) = (Scratch::new(), json!(repository("example-mods/realm")));
    let rules = "[quotas]\nunit_fuel = 1\n[faults]\nstrikes = 1\naction = \"pause\"";
    let pack = scratch
        .write("pack.toml", format!("[pack]\nname = \"p\"\n[mods]\nrealm = {{ path = {realm} }}\n{rules}"));
    let viewer = Viewer::start(&scratch, pack, &["--speed", "max"]);
    let news = viewer.news_when(|news| news["status"]["alert"].is_string());
    assert_eq!(
        (&news["standings"][0], &news["messages"][0]["kind"]),
        (&json!("pausing"), &json!("fault")),
        "{news}"
    );
    viewer.call("order", json!({ "command": Command::from_host("modstep.suspend").with("mod", "realm") }));
    viewer.call("order", json!("step"));
    viewer.news_when(|news| news["status"]["alert"].is_null() && news["standings"][0] == "suspended");
}

#[test]
fn a_server_shows_its_players_and_their_desyncs_and_takes_no_orders() {
    let (scratch, pack) = (Scratch::new(), loader().load(example_pack("realm")).unwrap());
    let mut serve = scratch.command();
    serve
        .arg("serve")
        .arg(example_pack("realm"))
        .args("--listen 0 --view 0 --players 1 --speed 100".split(' '));
    let mut viewer = Viewer::spawn(serve.stderr(Stdio::piped()));
    let mut lines = BufReader::new(viewer.child.stderr.take().unwrap()).lines().map(Result::unwrap);
    let address = lines.find_map(|line| Some(line.split_once("Listening on ")?.1.to_owned())).unwrap();
    assert_eq!(viewer.send(&viewer.post("order", &json!("pause"))).status, 403);
    assert!(!viewer.frame().1.is_empty());

    let mut session = Participant::new(Key::generate().unwrap(), "Ada").join(&pack, address).unwrap();
    eventually(|| session.poll(Duration::ZERO).and(session.me()).and(session.game()).map(drop));
    let world = session.game_mut().unwrap().simulation_mut().world_mut();
    let table = world.find("realm.country").unwrap();
    let colour = world[table].schema().column("realm", "colour").unwrap();
    assert!(world[table].set(colour, 7, &[1234]));
    let news = eventually(|| {
        while session.poll(Duration::ZERO).is_some() {}
        let news = viewer.call("news", json!(0));
        news["status"]["desyncs"][0]["report"].as_str()?.contains("column: colour").then_some(news)
    });
    let (players, desyncs) = (&news["status"]["players"], &news["status"]["desyncs"]);
    assert_eq!((&players[0]["state"], &players[1]["name"]), (&json!("host"), &json!("Ada")), "{players}");
    assert_eq!(desyncs.as_array().unwrap().len(), 1, "{desyncs}");
    assert!(news["samples"][0]["total_nanos"].as_u64().unwrap() > 0);
}

#[test]
fn only_the_page_itself_is_answered() {
    let scratch = Scratch::new();
    let viewer = Viewer::start(&scratch, empty_pack(&scratch), &["--paused"]);
    let (Viewer { host, token, .. }, step) = (&viewer, viewer.post("order", &json!("step")));
    let (own_host, own_origin) = (format!("Host: {host}\r\n"), format!("Origin: http://{host}"));
    for (request, status) in [
        (step.replace(token, &"0".repeat(32)), 403),
        (step.replace(token, &token[..31]), 403),
        (step.replace(token, ""), 403),
        (step.replace(host, "site.example"), 403),
        (step.replace(host, "127.0.0.1.site.example:80"), 403),
        (step.replace(&own_host, ""), 403),
        (step.replace(&own_origin, "Origin: http://127.0.0.1:1"), 403),
        (step.replace(&own_origin, "Origin: null"), 403),
        (step.replace("application/json", "text/plain"), 415),
        (step.replace("POST", "OPTIONS"), 405),
        (step.replace("POST", "GET"), 404),
        (step.replace("\"step\"", "\"stop\""), 400),
        (step.replace("Length: 6", "Length: 99999999999"), 413),
        (step.replace("Length: 6", "Length: -1"), 411),
        (step.replace("Origin", &"X".repeat(40_000)), 431),
        (viewer.get("../mod.rs"), 404),
        ("\u{1}\u{2}\r\n\r\n".into(), 400),
    ] {
        let reply = viewer.send(&request);
        assert_eq!(reply.status, status, "{request:.200}");
        assert!(
            !reply.head.contains("Access-Control") && !String::from_utf8_lossy(&reply.body).contains(token)
        );
    }
    // Orders are taken in turn, so any step that had got through would have run before this one.
    viewer.call("order", json!({ "speed": "7" }));
    assert_eq!(viewer.news_when(|news| news["status"]["speed"] == "7")["step"], 0);
    assert_eq!(viewer.send(&step.replace(host, "localhost:9")).status, 200);
    viewer.news_when(|news| news["step"] == 1);

    assert!(viewer.send(&viewer.get("")).head.contains("Content-Security-Policy: default-src 'none';"));
    for file in std::fs::read_dir(repository("runtime/inspector/src/page")).unwrap() {
        let name = file.unwrap().file_name().into_string().unwrap();
        assert_eq!(viewer.send(&viewer.get(&name)).status, 200, "{name} is not in the binary");
    }
}

#[test]
fn silent_connections_are_bounded_and_dropped_while_the_game_goes_on() {
    let scratch = Scratch::new();
    let viewer = Viewer::start(&scratch, empty_pack(&scratch), &["--speed", "100"]);
    let silent: Vec<_> = (0..32).map(|_| viewer.connect().unwrap()).collect();
    assert!(viewer.try_send(&viewer.get("")).is_none());
    silent.iter().for_each(|mut stream| assert_eq!(stream.read(&mut [0]).unwrap(), 0));
    let reply = eventually(|| viewer.try_send(&viewer.post("news", &json!(0))));
    assert!(serde_json::from_slice::<Value>(&reply.body).unwrap()["step"].as_u64().unwrap() > 10);
}

#[test]
fn an_address_that_is_taken_is_refused() {
    let (scratch, taken) = (Scratch::new(), std::net::TcpListener::bind("127.0.0.1:0").unwrap());
    let address = taken.local_addr().unwrap().to_string();
    empty_pack(&scratch);
    scratch.modstep(["view", ".", "--listen", &address]).refuses(&["cannot serve the page", &address]);
}
