//! A cancelled operation stops without waiting for anything, and leaves every file as it was.

use std::fs::File;
use std::sync::{Arc, Mutex, mpsc};
use std::time::{Duration, Instant};

use modstep::manager::{Manager, ModRequest};
use modstep::{CancelToken, ProblemKind, Problems, Progress};

use super::web_server::{Mode, WebServer};
use super::{contents, first_harvest, loader, publish_harvest};
use crate::process::PATIENCE;
use crate::support::Scratch;

/// Less than the 20 seconds after which a silent server is given up on anyway.
const DEADLINE: Duration = Duration::from_secs(15);

/// Runs `operation` on another thread, as a game does, so that one which does not stop fails the test.
#[track_caller]
fn assert_cancelled<T>(operation: impl FnOnce() -> Result<T, Problems> + Send + 'static) {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || sender.send(operation().err()));
    let problems = receiver.recv_timeout(DEADLINE).expect("it did not stop").expect("it succeeded");
    assert_eq!(problems.kind(), ProblemKind::Cancelled, "{problems}");
}

#[test]
fn a_download_stops_while_the_server_is_silent_and_works_after_a_reset() {
    for mode in [Mode::StopHalfWay, Mode::StaySilent, Mode::Unavailable] {
        let scratch = Scratch::new();
        publish_harvest(&scratch, "1.0.0", 15);
        let token = CancelToken::new();
        // The token is cancelled at the first sign that the download is in trouble, and only once.
        let pending = Arc::new(Mutex::new(Some(token.clone())));
        let cancel = move || {
            if let Some(token) = pending.lock().unwrap().take() {
                token.cancel();
            }
        };
        let requests = Arc::new(Mutex::new(0));
        let on_request = {
            let cancel = cancel.clone();
            let requests = requests.clone();
            move |file: &str| {
                if file.ends_with(".mod") {
                    *requests.lock().unwrap() += 1;
                    if mode == Mode::StaySilent {
                        cancel();
                    }
                }
            }
        };
        let server = WebServer::start(scratch.path("repo"), on_request);
        let listener = move |progress: Progress<'_>| {
            if matches!(progress, Progress::Download { .. } | Progress::Warning(_)) {
                cancel();
            }
        };
        let manager = Manager::new(loader(&scratch).cancel_token(token.clone()).on_progress(listener));
        let pack = manager.init(scratch.path("mine"), None, &[&server.url()]).unwrap();
        let add = {
            let pack = pack.clone();
            move || manager.add(&pack, &[ModRequest::named("harvest")])
        };
        let before = contents(&scratch.path(""));

        server.set_mode(mode);
        assert_cancelled(add.clone());
        assert_eq!(*requests.lock().unwrap(), 1, "a cancelled download is not tried again");
        assert_eq!(contents(&scratch.path("")), before);

        server.set_mode(Mode::Serve);
        token.reset();
        add().unwrap();
        assert_eq!(first_harvest(&loader(&scratch).load(&pack).unwrap()), 30);
    }
}

#[test]
fn every_operation_obeys_a_token_that_is_cancelled_already() {
    let scratch = Scratch::new();
    publish_harvest(&scratch, "1.0.0", 15);
    let token = CancelToken::new();
    let loader = loader(&scratch).cancel_token(token.clone());
    let manager = Manager::new(loader.clone());
    let [repo, folder] = ["repo", "installed"].map(|name| scratch.path(name));
    let pack = manager.init(scratch.path("mine"), None, &[repo.to_str().unwrap()]).unwrap();
    manager.install(&pack, &folder).unwrap();
    manager.add(&pack, &[ModRequest::named("harvest")]).unwrap();
    manager.install(&pack, &folder).unwrap();
    let mod_set = manager.read_mod_set(&pack).unwrap();
    let before = contents(&scratch.path(""));

    token.cancel();
    let errors = [
        loader.load(&pack).err(),
        manager.init(scratch.path("other"), None, &[]).err(),
        manager.list_repository(repo.to_str().unwrap()).err(),
        manager.list_available(&pack).err(),
        manager.write_index(&repo).err(),
        manager.summary(&pack).err(),
        manager.read_mod_set(&pack).err(),
        manager.add(&pack, &[ModRequest::matching("harvest", "*")]).err(),
        manager.remove(&pack, &["harvest"]).err(),
        manager.update_all(&pack).err(),
        manager.lock(&pack).err(),
        manager.check_lock(&pack).err(),
        manager.sync(&pack, &mod_set).err(),
        manager.export(&pack, scratch.path("mine.modpack")).err(),
        manager.install(&pack, scratch.path("elsewhere")).err(),
        manager.verify(&folder).err(),
        manager.rollback(&folder).err(),
    ];
    for (position, error) in errors.into_iter().enumerate() {
        assert_eq!(
            error.map(|problems| problems.kind()),
            Some(ProblemKind::Cancelled),
            "operation {position}"
        );
    }
    assert_eq!(contents(&scratch.path("")), before);
}

#[test]
fn waiting_for_another_install_can_be_cancelled() {
    let scratch = Scratch::new();
    let token = CancelToken::new();
    let manager = Manager::new(loader(&scratch).cancel_token(token.clone()));
    let folder = scratch.path("installed");
    manager.install(manager.init(scratch.path("mine"), None, &[]).unwrap(), &folder).unwrap();
    let other_install = File::open(folder.join(".installing")).unwrap();
    other_install.lock().unwrap();
    token.cancel();
    // Both wait for the lock before they first look at the token.
    let verify = {
        let manager = manager.clone();
        let folder = folder.clone();
        move || manager.verify(folder)
    };
    assert_cancelled(verify);
    assert_cancelled(move || manager.rollback(folder));
}

/// It makes a file, and then runs until the test's folder is deleted, or for a minute.
const SLOW_BUILD_SCRIPT: &str = r#"fn main() {
    std::fs::write("started", "").unwrap();
    for _ in 0..600 {
        if std::path::Path::new("started").exists() {
            std::thread::sleep(std::time::Duration::from_millis(100));
        }
    }
}"#;

#[test]
fn a_build_of_a_source_mod_can_be_cancelled() {
    let scratch = Scratch::new();
    scratch.write("slow/mod.toml", "[mod]\nname = 'slow'\nversion = '1.0.0'");
    let cargo_toml =
        "[package]\nname = 'slow'\nedition = '2024'\n[lib]\ncrate-type = ['cdylib']\n[workspace]";
    scratch.write("slow/Cargo.toml", cargo_toml);
    scratch.write("slow/src/lib.rs", "");
    scratch.write("slow/build.rs", SLOW_BUILD_SCRIPT);
    let token = CancelToken::new();
    let manager = Manager::new(loader(&scratch).build_sources(true).cancel_token(token.clone()));
    let pack = manager.init(scratch.path("mine"), None, &[]).unwrap();
    let before = contents(&scratch.path("mine"));
    let request = ModRequest::at_path(scratch.path("slow"));

    let adding = std::thread::spawn(move || manager.add(pack, &[request]));
    let start = Instant::now();
    while !scratch.path("slow/started").exists() && !adding.is_finished() {
        assert!(start.elapsed() < PATIENCE);
        std::thread::sleep(Duration::from_millis(10));
    }
    token.cancel();
    assert_cancelled(move || adding.join().unwrap());
    assert_eq!(contents(&scratch.path("mine")), before);
}

#[cfg(unix)]
#[test]
fn a_compile_in_a_child_process_can_be_cancelled() {
    use std::os::unix::fs::PermissionsExt;

    let scratch = Scratch::new();
    let compiler = scratch.write("compiler", "#!/bin/sh\nexec sleep 60\n");
    std::fs::set_permissions(&compiler, PermissionsExt::from_mode(0o755)).unwrap();
    scratch.export(&crate::support::example_pack("herds-1"), "herds.modpack");
    let token = CancelToken::new();
    let loader = loader(&scratch).compiler_program(compiler).cancel_token(token.clone()).on_progress(
        move |progress| {
            if matches!(progress, Progress::Working(what) if what.starts_with("Compiling")) {
                token.cancel();
            }
        },
    );
    let pack = scratch.path("herds.modpack");
    assert_cancelled(move || loader.load(pack));
}
