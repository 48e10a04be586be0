//! A mod that stays within its quotas, and never ends its run.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::{Duration, Instant};

use modstep::NativeMod;
use modstep::server::{Admin, Config, Request, Server};
use modstep::session::Event;
use serde_json::{Value, json};

use super::watching::{get, metrics_url, sample};
use super::{Site, eventually, pest_pack, step};
use crate::process::{PATIENCE, Process};
use crate::support::{Scratch, loader};

const EVERY_STEP: &str = "first_stall = 5\nstall_interval = 1";

fn pest(status: &Value) -> &Value {
    status["mods"].as_array().unwrap().iter().find(|one| one["name"] == "pest").unwrap()
}

#[test]
fn the_admin_sees_a_slow_step_cuts_it_and_suspends_its_mod_and_the_log_repeats_that() {
    let mut site = Site::with_pest(EVERY_STEP, "metrics = 0\n[rules]\nspeed = 100\ncut_after = 0\n");
    site.start();
    let url = metrics_url(&site.server().stderr);
    assert!(site.server().says("step 5: this step is slow").contains("`pest.stall` of the mod `pest`"));
    let status = site.ask("status");
    assert_eq!((&status["state"], step(&status)), (&"slow_step".into(), 5));
    assert_eq!(
        (&status["running_system"]["system"], &pest(&status)["standing"]),
        (&"pest.stall".into(), &"running".into())
    );
    assert!(status["running_system"]["seconds"].as_f64() > Some(0.5));
    assert!(
        site.admin("status").succeeds().stdout.contains("`pest.stall` of the mod `pest` has been running")
    );
    let series = r#"modstep_running_system_seconds{mod="pest",system="pest.stall"}"#;
    let page = eventually(|| Some(get(&url)).filter(|page| sample(page, series).is_some()));
    assert_eq!(sample(&page, "modstep_running"), Some(0.0));

    // A player can call during the step, and is let in after it.
    let mut ada = Process::start(&site.scratch, &(site.join_line("Ada") + " --json"));
    site.admin("suspend pets").refuses(&["no mod `pets`", "realm, pest"]);
    assert_eq!(site.ask("cut")["system"], "pest.stall");
    assert!(site.server().says("step 5: `pest.stall` faults").contains("took too long"));
    site.ask("suspend pest");
    ada.says("in the game as");
    let status = site.run_on(40);
    assert_eq!(
        json!([pest(&status)["standing"], status["cuts"], status["desyncs"]]),
        json!(["suspended", 2, 0])
    );
    site.admin("cut").refuses(&["nothing to cut"]);
    site.ask("pause");

    // Neither a recovery nor a replay makes the runs that were cut.
    let world = site.world();
    site.kill();
    let replay = site.files("state/replays", ".replay").remove(0);
    let replay = replay.file_name().unwrap().to_str().unwrap();
    assert!(step(&site.run(&format!("replay state/replays/{replay} mods --json")).succeeds().json()) >= 30);
    site.start();
    assert_eq!(site.world(), world);
}

#[test]
fn a_mod_is_suspended_while_the_server_is_stopped_and_its_step_never_runs() {
    let mut site = Site::with_pest(EVERY_STEP, "[rules]\nspeed = 100\ncut_after = 0\n");
    site.start();
    site.server().says("this step is slow");
    site.kill();
    site.admin("suspend pets").refuses(&["no mod `pets`"]);
    assert_eq!(site.ask("suspend pest")["running"], false);
    site.start();
    let status = site.until(|status| step(status) > 20);
    assert_eq!(
        json!([pest(&status)["standing"], status["cuts"], status["waiting_commands"]]),
        json!(["suspended", 0, 0])
    );
}

#[test]
#[cfg(unix)]
fn a_signal_during_a_slow_step_saves_the_game_beyond_it() {
    let mut site = Site::with_pest("first_stall = 5", "timeout = 2\n[rules]\nspeed = 100\ncut_after = 0\n");
    site.start();
    site.server().says("this step is slow");
    site.server().signal("TERM");
    let ran = site.server.take().unwrap().finish(PATIENCE).succeeds();
    assert!(ran.stdout.starts_with("Step 6.") && ran.stderr.contains("step-6.save"), "{ran:?}");
    site.start();
    assert_eq!(site.until(|status| step(status) > 20)["cuts"], 0);
}

#[test]
fn the_rule_cuts_until_the_mod_is_suspended_and_a_librarys_poll_never_lacks_the_game() {
    let scratch = Scratch::new();
    let mut config = Config::new(pest_pack(&scratch, EVERY_STEP), scratch.path("state"));
    config.listen.set_port(0);
    config.rules.speed = Some(100);
    config.rules.cut_after = Some(Duration::from_millis(250));
    let mut server = Server::open(&loader(), &config).unwrap();
    let mut cut_steps = Vec::new();
    eventually(|| {
        while let Some(event) = server.poll(Duration::ZERO) {
            if let Event::Stepped { report, .. } = event {
                cut_steps
                    .extend(report.faults.iter().filter(|one| one.mod_name == "pest").map(|one| one.step));
            }
        }
        (server.session().unwrap().game().unwrap().world().step() > 12).then_some(())
    });
    assert_eq!(cut_steps, [5, 6, 7, 8, 9]);
    let admin = Admin::local(scratch.path("state"));
    let asking = std::thread::spawn(move || admin.ask(&Request::Status).unwrap());
    eventually(|| {
        server.poll(Duration::from_millis(10));
        asking.is_finished().then_some(())
    });
    let status: Value = serde_json::from_str(asking.join().unwrap().json()).unwrap();
    assert_eq!(pest(&status)["standing"], "suspended");
}

#[test]
fn an_upgrade_to_a_mod_that_is_too_slow_is_refused() {
    let mut site = Site::with_pest("", "[rules]\ncut_after = 1\n");
    site.start();
    site.ask("pause");
    let next = step(&site.ask("status"));
    site.scratch.export(&pest_pack(&site.scratch, &format!("first_stall = {next}")), "slow.modpack");
    let ran = site.admin("upgrade slow.modpack --trial-steps 3").refuses(&["`pest` faults in the trial"]);
    assert!(ran.stdout.contains("took too long"), "{ran:?}");
}

static IS_RELEASED: AtomicBool = AtomicBool::new(false);

mod stuck {
    use modstep_sdk::prelude::*;

    use super::{Duration, IS_RELEASED, Instant, PATIENCE, SeqCst};

    #[system]
    fn hang(cx: &mut Cx) {
        let began = Instant::now();
        while cx.step() == 3 && !IS_RELEASED.load(SeqCst) && began.elapsed() < PATIENCE {
            std::thread::sleep(Duration::from_millis(5));
        }
    }

    export!(hang);
}

#[test]
fn a_server_stops_though_native_code_hangs_and_goes_on_from_its_log() {
    let scratch = Scratch::new();
    let mut config =
        Config::new(scratch.write("pack.toml", "[pack]\nname = \"stuck\"\n"), scratch.path("state"));
    config.listen.set_port(0);
    config.rules.speed = None;
    config.timeout = Some(Duration::from_millis(200));
    config.blocks_during_steps = false;
    let loader = loader().native(NativeMod::new("stuck", "1.0.0", stuck::MOD));
    let mut server = Server::open(&loader, &config).unwrap();
    eventually(|| {
        while server.poll(Duration::ZERO).is_some() {}
        server.session().unwrap().running_system().filter(|running| running.step == 3)
    });
    let admin = Admin::local(scratch.path("state"));
    let asking = std::thread::spawn(move || admin.ask(&Request::Stop).unwrap());
    let outcome = eventually(|| match server.poll(Duration::from_millis(100)) {
        Some(Event::Ended(outcome)) => Some(outcome),
        _ => None,
    });
    outcome.unwrap();
    assert!(asking.join().unwrap().text().contains("there is no new save"));
    IS_RELEASED.store(true, SeqCst);
    drop(server);
    assert_eq!(Server::open(&loader, &config).unwrap().session().unwrap().step(), Some(3));
}
