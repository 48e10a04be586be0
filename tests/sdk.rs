//! One mod's source, in the sandbox and as native code.

#[path = "guests/twin/src/lib.rs"]
mod twin;

use modstep::sdk::Point;
use modstep::{Command, Fx, Game, NativeMod, Service};

use crate::support::{Scratch, loader, repository};

fn start(is_native: bool) -> Game {
    let slope =
        Service::new("slope", |(at, load): (Point, i64), _| Ok(Fx::ONE + (at.x * load - at.y) / 1000));
    let (mut loader, mut pack) = (loader().service(slope), "[pack]\nname = \"twin\"\n[mods]\n".to_owned());
    if is_native {
        loader = loader.native(NativeMod::new("twin", "1.0.0", twin::MOD));
    } else {
        pack += &format!("twin = {{ path = {:?} }}\n", repository("tests/guests/twin"));
    }
    let scratch = Scratch::new();
    loader.load(scratch.write("pack.toml", pack)).unwrap().start(5).unwrap()
}

#[test]
fn native_and_sandboxed_code_compute_the_same_worlds() {
    let mut games = [start(false), start(true)];
    for step in 0..30 {
        let [sandboxed, native] = games.each_mut().map(|game| {
            assert_eq!(game.step(&[]).unwrap().faults, []);
            game.fingerprint()
        });
        assert_eq!(sandboxed, native, "step {step}");
    }
    let ants = games[0].world().table("twin.ant").unwrap();
    assert!(ants.len() > 1024 && ants.awake() < ants.len() && ants.total("load").unwrap() > 0);
}

#[test]
fn a_fault_gives_a_panics_message_and_line_or_says_that_memory_ran_out() {
    let reason = |is_native, bytes: &str| {
        let report = start(is_native).step(&[Command::new(0, "twin.hoard").with("bytes", bytes)]).unwrap();
        report.faults[0].reason.clone()
    };
    let source = include_str!("guests/twin/src/lib.rs");
    let line = 1 + source.lines().position(|line| line.contains("a hoard of")).unwrap();
    let panic = reason(false, "-1");
    assert!(panic.contains(&format!("lib.rs:{line}: a hoard of -1 bytes")), "{panic}");
    assert!(reason(true, "-1").contains("a hoard of -1 bytes"));
    let exhaustion = reason(false, "100000000");
    assert!(exhaustion.contains("memory_bytes"), "{exhaustion}");
}
