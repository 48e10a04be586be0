//! What goes wrong around a server: a closed terminal, a disk without room, and files that are lost or unsafe.

use std::fs;

use super::{Site, step};
#[cfg(target_os = "linux")]
use crate::process::{PATIENCE, Process};
use crate::support::example_pack;

const QUICK: &str = "[rules]\nspeed = 200\n";

/// The warnings and errors of a start.
fn complaints(site: &mut Site) -> Vec<String> {
    site.start();
    let lines = site.server().stderr.lines();
    lines.filter(|line| line.contains(" WARN ") || line.contains(" ERROR ")).map(String::from).collect()
}

#[track_caller]
fn assert_complains_once(site: &mut Site, mentions: &[&str]) {
    let found = complaints(site);
    assert!(found.len() == 1 && mentions.iter().all(|text| found[0].contains(text)), "{found:#?}");
}

#[test]
fn a_switch_whose_save_fails_says_why_and_the_game_goes_on() {
    let mut site = Site::new(QUICK);
    site.scratch.export(&example_pack("herds-2"), "new.modpack");
    site.start();
    let mut ada = site.join("Ada");
    site.ask("restore state/eras/1/00000001-step-0.save");
    for request in ["upgrade new.modpack --accept-losses", "rollback"] {
        ada.says("in the game as Ada");
        site.run_on(5);
        site.ask("pause");
        let before = site.ask("status");
        let serial = site.files("state/eras/2", ".turns").len() + 1;
        fs::create_dir(site.scratch.path(&format!("state/eras/2/{serial:08}-step-{}.save", step(&before))))
            .unwrap();

        site.admin(request).refuses(&["cannot write the file", "nothing was switched"]);
        let after = site.ask("status");
        for key in ["era", "previous_era", "mod_set", "step", "fingerprint"] {
            assert_eq!(after[key], before[key], "{key} after {request}");
        }
        assert_eq!(site.files("state/eras", "").len(), 2);
        site.ask("resume");
    }
}

#[test]
fn a_missing_log_is_reported_whether_it_follows_a_save_or_a_start() {
    for restarts in 0..3 {
        let mut site = Site::new(QUICK);
        for _ in 0..=restarts {
            assert_eq!(complaints(&mut site), [""; 0]);
            site.run_on(5);
            site.kill();
        }
        // With two restarts this is the log in the middle, and otherwise the newest.
        let logs = site.files("state/eras/1", ".turns");
        fs::remove_file(&logs[restarts.min(1)]).unwrap();
        let found = complaints(&mut site);
        let name = format!("the log {:08}-step-*.turns is missing", restarts.min(1) + 1);
        assert!(found.first().is_some_and(|line| line.contains(&name)), "{found:#?}");
        site.kill();
        assert_eq!(complaints(&mut site), [""; 0], "the loss is reported once");
    }
}

#[test]
fn each_other_file_that_is_missing_is_reported() {
    let mut site = Site::new("");
    site.start();
    site.ask("restore state/eras/1/00000001-step-0.save");
    site.stop();
    for (file, consequence) in
        [("server.key", "new key"), ("admin.key", "new key"), ("decisions.json", "allow-list is off")]
    {
        fs::remove_file(site.scratch.path("state").join(file)).unwrap();
        assert_complains_once(&mut site, &[file, consequence]);
        site.stop();
    }
    fs::remove_dir_all(site.scratch.path("state/eras/1")).unwrap();
    assert_complains_once(&mut site, &["no rollback is possible"]);
    site.admin("rollback").refuses(&["is missing"]);
    assert_eq!(site.ask("status")["era"], 2);
}

#[cfg(unix)]
#[test]
fn a_folder_or_a_key_that_others_can_reach_is_reported() {
    use std::os::unix::fs::PermissionsExt;
    let mut site = Site::new("");
    site.start();
    site.stop();
    for (path, unsafe_mode, safe_mode) in [("state", 0o777, 0o700), ("state/server.key", 0o644, 0o600)] {
        let path = site.scratch.path(path);
        fs::set_permissions(&path, PermissionsExt::from_mode(unsafe_mode)).unwrap();
        assert_complains_once(&mut site, &["other users can", &format!("chmod {safe_mode:o}")]);
        site.stop();
        fs::set_permissions(&path, PermissionsExt::from_mode(safe_mode)).unwrap();
    }
}

/// Only GNU's `env` can set how a signal is handled.
#[cfg(target_os = "linux")]
#[test]
fn a_hang_up_saves_and_stops_unless_it_is_ignored_as_under_nohup() {
    let mut site = Site::new(QUICK);
    let start_with_hang_up = |site: &mut Site, handling: &str| {
        let mut command = std::process::Command::new("env");
        command.current_dir(site.scratch.path("")).env("MODSTEP_CACHE", crate::support::cache_folder());
        command.args([handling, env!("CARGO_BIN_EXE_modstep")]).args(site.serve_line().split(' '));
        site.start_as(Process::of(&mut command));
        site.run_on(5);
        site.server().signal("HUP");
    };
    start_with_hang_up(&mut site, "--default-signal=HUP");
    let stopped = site.server.take().unwrap().finish(PATIENCE).succeeds();
    assert!(stopped.stderr.contains("saved "), "{}", stopped.stderr);

    start_with_hang_up(&mut site, "--ignore-signal=HUP");
    site.run_on(20);
    assert!(!site.stop().stderr.contains("on a signal"));
}
