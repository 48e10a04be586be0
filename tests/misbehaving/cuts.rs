//! Mods that stay within their fuel but take too long, and the host's cuts.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use modstep::{Backend, Command, FaultKind, Game, Pack, Report, Standing, StepError, StepMonitor};

use super::case::{Case, wat, wat_with};
use super::guest::{BAD_STEP, Place, SHEEP};
use crate::support::loader;

/// Fuel for minutes, so that only a cut ends a loop.
const QUOTAS: &str = "unit_fuel = 500_000_000_000\nstep_fuel = 1_000_000_000_000\n";
/// It leaves a line of log and a new row, neither of which may outlast the cut.
const STALL: &str = "(call $game.log (i32.const 1) (i32.const 16384) (i32.const 7))
    (call $spawn_many (i32.const 6) (i32.const 2000)) (loop (br 0))";
const LIMIT: Duration = Duration::from_millis(100);

fn load(case: &Case, threads: usize, backend: Backend) -> Pack {
    loader().threads(threads).backend(backend).load(case.write_pack()).unwrap()
}

/// Runs a step while another thread calls `watch` again and again.
pub(super) fn step_watched(
    game: &mut Game,
    commands: &[Command],
    mut watch: impl FnMut(&StepMonitor) + Send,
) -> Result<Report, StepError> {
    let monitor = game.monitor();
    let has_ended = AtomicBool::new(false);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            while !has_ended.load(Relaxed) {
                watch(&monitor);
                std::thread::sleep(Duration::from_millis(1));
            }
        });
        let result = game.step(commands);
        has_ended.store(true, Relaxed);
        result
    })
}

/// Runs a step in which the system of this name stalls, and is cut.
fn step_and_cut(game: &mut Game, commands: &[Command], system: &str) -> Report {
    let step = game.world().step();
    let watch = |monitor: &StepMonitor| {
        if let Some(running) = monitor.running().filter(|running| running.system == system) {
            assert_eq!((running.step, running.mod_name.as_str()), (step, "unruly"));
            monitor.cut_after(LIMIT);
        }
    };
    let report = step_watched(game, commands, watch).unwrap();
    let faults: Vec<_> = report.faults.iter().map(|fault| (fault.system.as_str(), fault.kind)).collect();
    assert_eq!(faults, [(system, FaultKind::Cut)]);
    assert_eq!(report.cuts.len(), 1);
    assert_eq!(report.log, []);
    report
}

fn fuel(game: &Game) -> Vec<(u64, u64)> {
    game.costs().iter().map(|cost| (cost.runs, cost.fuel)).collect()
}

/// A peer that is given the host's cut ends with the host's world, and does not stall.
fn peers_follow_the_cut(place: Place, host_threads: usize, host_backend: Backend) -> Report {
    let case = wat(place, STALL).quotas(QUOTAS);
    let mut host = load(&case, host_threads, host_backend).start(7).unwrap();
    let mut peer = load(&case, 1, Backend::Cranelift).start(7).unwrap();
    let poke = |seat| Command::new(seat, "unruly.poke").with("count", 1);
    let mut commands = if place == Place::Command { vec![poke(3), poke(3)] } else { Vec::new() };
    for game in [&mut host, &mut peer] {
        for _ in 0..BAD_STEP {
            game.step(&[]).unwrap();
        }
    }
    let report = step_and_cut(&mut host, &commands, &format!("unruly.{}", place.name()));
    commands.extend(report.cuts.iter().map(|cut| Command::from_bytes(&cut.to_bytes().unwrap()).unwrap()));
    let followed = peer.step(&commands).unwrap();
    assert_eq!(followed.faults, report.faults);
    assert_eq!(followed.refusals, [&report.refusals[..], &[None]].concat());
    assert_eq!(followed.cuts, []);
    for _ in 0..3 {
        assert_eq!(host.fingerprint(), peer.fingerprint());
        assert_eq!(fuel(&host), fuel(&peer));
        for game in [&mut host, &mut peer] {
            assert_eq!(game.step(&[]).unwrap().faults, []);
        }
    }
    report
}

#[test]
fn a_parallel_system_is_cut_alike_everywhere() {
    peers_follow_the_cut(Place::Parallel, 4, Backend::Cranelift);
}

#[test]
fn a_serial_system_is_cut_alike_everywhere() {
    peers_follow_the_cut(Place::Serial, 1, Backend::Cranelift);
    peers_follow_the_cut(Place::Serial, 2, Backend::Pulley);
}

#[test]
fn a_cut_command_is_refused_with_the_rest_of_its_seats() {
    let report = peers_follow_the_cut(Place::Command, 2, Backend::Cranelift);
    let reasons =
        ["the system `unruly.command` took too long", "an earlier command in this step took too long"];
    assert_eq!(report.refusals, reasons.map(|reason| Some(reason.to_owned())));
}

#[test]
fn a_slow_search_for_a_culprit_is_cut() {
    // It crashes in a tile of many rows, and stalls when the search runs its rows one at a time.
    let vice = "(if (i32.gt_u (i32.load (i32.const 12)) (i32.const 1)) (then unreachable)) (loop (br 0))";
    let case =
        wat(Place::Parallel, vice).quotas("unit_fuel = 300_000_000_000\nstep_fuel = 1_000_000_000_000\n");
    let pack = load(&case, 2, Backend::Cranelift);
    let mut games = [(); 2].map(|()| pack.start(0).unwrap());
    for game in &mut games {
        for _ in 0..BAD_STEP {
            game.step(&[]).unwrap();
        }
    }
    let [host, peer] = &mut games;
    let report = step_and_cut(host, &[], "unruly.parallel");
    peer.step(&report.cuts).unwrap();
    assert_eq!((host.fingerprint(), fuel(host)), (peer.fingerprint(), fuel(peer)));
}

fn always_slow() -> Case {
    let systems = "[[system]]\nname = \"slow\"\n[[system]]\nname = \"slower\"\n";
    wat_with(Place::Parallel, "", "(func $other (loop (br 0)))", systems).quotas(QUOTAS)
}

#[test]
fn repeated_cuts_suspend_the_slow_mod_alone() {
    let mut game = load(&always_slow(), 2, Backend::Cranelift).start(0).unwrap();
    for _ in 0..5 {
        assert_eq!(game.standing("unruly"), Some(Standing::Running));
        step_and_cut(&mut game, &[], "unruly.slow");
    }
    assert_eq!(game.step(&[]).unwrap().faults, []);
    assert_eq!(game.standing("unruly"), Some(Standing::Suspended));
    let sheep = game.world().table("flock.sheep").unwrap();
    assert_eq!(sheep.total("wool"), Some((6 * SHEEP).into()));
}

#[test]
fn an_abandoned_step_ends_the_game_and_blames_nobody() {
    let mut game = load(&always_slow(), 2, Backend::Cranelift).start(0).unwrap();
    assert!(!game.monitor().abandon());
    assert!(!game.monitor().cut_after(Duration::ZERO));
    let watch = |monitor: &StepMonitor| {
        if monitor.running().is_some_and(|running| running.system == "unruly.slow") {
            monitor.abandon();
        }
    };
    let abandoned = Some(StepError::Trouble("the step was abandoned".into()));
    assert_eq!(step_watched(&mut game, &[], watch).err(), abandoned);
    assert_eq!(game.step(&[]).err(), abandoned);
}

#[test]
fn a_cut_comes_only_from_the_host_and_names_one_party() {
    let mut game = load(&wat(Place::Parallel, ""), 1, Backend::Cranelift).start(0).unwrap();
    let from_host = || Command::from_host("modstep.cut");
    let commands = [
        Command::new(0, "modstep.cut").with("mod", "flock").with("run", 0),
        from_host().with("mod", "flock").with("seat", 0).with("run", 0),
        from_host().with("mod", "flack").with("run", 0),
        from_host().with("mod", "flock").with("run", -1),
    ];
    let report = game.step(&commands).unwrap();
    assert_eq!(report.faults, []);
    for (refusal, cause) in
        report.refusals.iter().zip(["only the host", "exactly one", "no mod", "whole number"])
    {
        assert!(refusal.as_ref().unwrap().contains(cause), "{refusal:?}");
    }
}
