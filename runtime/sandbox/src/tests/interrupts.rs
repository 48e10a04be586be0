//! Another thread can stop a run, whatever the run is doing, and that is never the mod's fault.

use std::sync::{Arc, mpsc};

use modstep_core::{Code, Interrupt};

use super::*;

/// So much that a run which is not interrupted never ends.
const ENDLESS: u64 = u64::MAX;

/// Starts system 1 on another thread, and waits for its first import. Each later import waits for the receiver.
fn start<'scope>(
    scope: &'scope std::thread::Scope<'scope, '_>,
    code: &'scope Loaded,
    interrupt: &Arc<Interrupt>,
) -> (std::thread::ScopedJoinHandle<'scope, Outcome>, mpsc::Receiver<()>) {
    let (sender, calls) = mpsc::sync_channel(0);
    let hooks = Hooks { interrupt: Some(interrupt.clone()), called: Some(sender) };
    let thread = scope.spawn(move || run(code, &[1], Mock { hooks, ..Mock::new(ENDLESS) }));
    calls.recv().unwrap();
    (thread, calls)
}

/// System 0 ends after a short loop, and system 1 goes on with `body`.
fn guest(body: &str) -> Componentized {
    build(&format!(
        r#"(func $branch (param i32) (if (local.get 0) (then
          (call $branch (i32.sub (local.get 0) (i32.const 1))) (call $branch (i32.sub (local.get 0) (i32.const 1))))))
        (func (export "run") (param i32) (local $at i32)
          (loop (br_if 0 (i32.lt_u (local.tee $at (i32.add (local.get $at) (i32.const 8))) (i32.const 80))))
          (drop (call $game.step))
          (if (local.get 0) (then {body})))"#
    ))
}

#[test]
fn every_kind_of_endless_run_is_stopped_and_the_next_run_is_not() {
    for body in [
        "(loop (br 0))",
        "(loop (local.set $at (i32.load (local.get $at))) (br 0))",
        "(loop (loop (loop (br 0))))",
        "(loop (memory.fill (i32.const 0) (i32.const 0) (local.get $at)) (br 0))",
        "(call $branch (i32.const 100))",
    ] {
        let built = guest(body);
        for target in Target::ALL {
            let code = load(&sandbox(target, 1), &built);
            let interrupt = Arc::new(Interrupt::new());
            let outcome = std::thread::scope(|scope| {
                let (thread, _) = start(scope, &code, &interrupt);
                // The run should be deep in its loop by then. The test is right without this too.
                std::thread::sleep(std::time::Duration::from_millis(5));
                interrupt.raise([&code as &dyn Code]);
                thread.join().unwrap()
            });
            assert_eq!(outcome.result, Err(Failure::interrupted()), "{body}");

            let hooks = Hooks { interrupt: Some(interrupt.clone()), called: None };
            let host = Mock { hooks, ..Mock::new(FUEL) };
            let refused = run(&code, &[0], host.clone());
            assert_eq!((refused.result, refused.host.calls.len()), (Err(Failure::interrupted()), 0));
            interrupt.clear();
            assert_eq!(run(&code, &[0], host).result, Ok(()));
        }
    }
}

#[test]
fn an_interrupt_stops_only_the_runs_of_its_own_hosts() {
    let sandbox = sandbox(Target::Guarded, 2);
    let endless = load(&sandbox, &guest("(loop (br 0))"));
    let bystander = load(&sandbox, &guest("(drop (call $game.step)) (call $branch (i32.const 3))"));
    let [ours, theirs] = [(); 2].map(|()| Arc::new(Interrupt::new()));
    std::thread::scope(|scope| {
        let (stopped, _) = start(scope, &endless, &ours);
        // This run waits in its second import until the other has been stopped.
        let (undisturbed, calls) = start(scope, &bystander, &theirs);
        ours.raise([&endless as &dyn Code, &bystander]);
        assert_eq!(stopped.join().unwrap().result, Err(Failure::interrupted()));
        calls.recv().unwrap();
        assert_eq!(undisturbed.join().unwrap().result, Ok(()));
    });
}
