//! The inspector, attached to a game that the test's own loop runs.

use std::net::{SocketAddr, TcpListener};
use std::time::Duration;

use modstep::inspector::{Inspector, LocalRun, Options};
use modstep::session::{Key, Participant, Rules};
use modstep::{Command, Game, ProblemKind};
use serde_json::{Value, json};

use super::fetch;
use crate::process::eventually;
use crate::support::{example_pack, loader};

fn start(pack: &str) -> Game {
    loader().load(example_pack(pack)).unwrap().start(1).unwrap()
}

/// Makes one of the page's calls on another thread, while `frame` runs the game's loop on this one.
#[track_caller]
fn call(url: &str, name: &str, body: Value, mut frame: impl FnMut()) -> Value {
    std::thread::scope(|scope| {
        let page = scope.spawn(|| fetch(&format!("{url}api/{name}"), Some(&body.to_string())).unwrap());
        eventually(|| {
            frame();
            page.is_finished().then_some(())
        });
        let (status, text) = page.join().unwrap();
        assert_eq!(status, 200, "{text}");
        serde_json::from_str(&text).unwrap()
    })
}

fn address_of(url: &str) -> SocketAddr {
    url.split('/').nth(2).unwrap().parse().unwrap()
}

#[test]
fn a_running_game_is_watched_without_being_changed_and_the_page_follows_a_replacement() {
    let mut game = start("herds-1");
    let mut unwatched = start("herds-1");
    game.step(&[]).unwrap();
    let mut inspector = Inspector::attach(&game, &Options::new()).unwrap();
    let url = inspector.url().to_owned();
    let commands = [Command::from_host("herds.nonsense")];
    let report = game.step(&commands).unwrap();
    inspector.after_step(&game, &commands, &report);

    let news = call(&url, "news", json!(0), || inspector.update(&game));
    assert_eq!(json!([news["step"], news["messages"][0]["source"]]), json!([2, "herds.nonsense"]), "{news}");
    let counts = call(&url, "world", json!("counts"), || inspector.update(&game));
    let rows: Vec<_> = game.world().tables().map(|table| [table.len(), table.awake()]).collect();
    assert_eq!(counts["counts"], json!(rows));
    assert_eq!(fetch(&format!("{url}api/order"), Some("\"pause\"")).unwrap().0, 403);
    unwatched.step(&[]).unwrap();
    unwatched.step(&commands).unwrap();
    assert_eq!(game.fingerprint(), unwatched.fingerprint());

    game = start("herds-2");
    inspector.update(&game);
    let about = call(&url, "about", json!(null), || inspector.update(&game));
    assert_eq!(about["hash"], game.pack().mod_set_hash());
    assert_ne!(about["epoch"], news["epoch"]);
}

#[test]
fn a_port_is_taken_while_the_inspector_lives_and_free_after_it_is_dropped() {
    let game = start("herds-1");
    let inspector = Inspector::attach(&game, &Options::new()).unwrap();
    let address = address_of(inspector.url());
    let second = Inspector::attach(&game, &Options::new().listen(address));
    assert_eq!(second.err().unwrap().kind(), ProblemKind::Network);
    drop(inspector);
    // A child that another test is starting can hold a copy of the socket for a moment.
    eventually(|| TcpListener::bind(address).ok());
}

#[test]
fn a_session_shows_its_steps_and_its_players() {
    let game = start("realm");
    let rules = Rules::new(game.pack());
    let mut session = Participant::new(Key::generate().unwrap(), "Ada").host(game, &rules).unwrap();
    let mut inspector = Inspector::attach(session.game().unwrap(), &Options::new()).unwrap();
    let url = inspector.url().to_owned();
    let mut frame = || {
        let event = session.poll(Duration::ZERO);
        inspector.after_poll(&session, event.as_ref());
    };
    eventually(|| {
        let news = call(&url, "news", json!(0), &mut frame);
        (news["step"].as_u64() >= Some(2) && news["status"]["players"][0]["name"] == "Ada").then_some(())
    });
}

#[test]
fn a_local_run_steps_when_the_page_says_with_the_callers_commands_and_then_the_pages() {
    let mut run = LocalRun::new(start("herds-1"), &Options::new()).unwrap();
    run.set_paused(true);
    let url = run.url().to_owned();
    let ours = Command::from_host("herds.ours");
    let theirs = Command::from_host("herds.theirs");
    let mut poll = || run.poll(Duration::ZERO, std::slice::from_ref(&ours)).unwrap();
    call(&url, "order", json!({ "command": theirs }), || assert!(poll().is_none()));
    assert_eq!(fetch(&format!("{url}api/order"), Some("\"step\"")).unwrap().0, 200);
    assert_eq!(eventually(&mut poll).commands, [ours.clone(), theirs]);
    assert!(poll().is_none());
    assert_eq!(run.game().world().step(), 1);
}
