//! What goes wrong with this computer is never a mod's fault.

use super::*;
use crate::{Backend, Options};

const GROWING: &str = r#"(func (export "run") (param i32)
    (call $rows.write (memory.grow (local.get 0)) (i32.const 0) (i32.const 0)))"#;

#[track_caller]
fn assert_trouble(result: Result<(), Failure>, part: &str) {
    match result {
        Err(Failure::Trouble(trouble)) => assert_contains(&trouble, part),
        other => panic!("expected trouble, got {other:?}"),
    }
}

#[test]
fn native_stack_overflow_is_trouble() {
    for target in Target::ALL {
        // This native stack is too small for the logical one.
        let mut config = target.config().unwrap();
        config.max_wasm_stack(32 << 10);
        let sandbox = Sandbox::with(target, Pool::new(config, 1).unwrap(), None);
        let code = load(&sandbox, &build(r#"(func $f (export "run") (param i32) (call $f (i32.const 0)))"#));
        assert_trouble(run(&code, &[0], Mock::new(FUEL)).result, "native stack");
    }
}

#[test]
fn more_instances_than_slots_can_be_alive_and_each_has_its_own_memory() {
    for backend in [Backend::Cranelift, Backend::Pulley] {
        let sandbox = Sandbox::new(Options { backend, workers: 1, cache_folder: None }).unwrap();
        let code = load(&sandbox, &build(GROWING));
        on_guest_stack(|| {
            let mut instances: Vec<_> = (0..10).map(|_| code.instance()).collect();
            for (pages, instance) in (0..).zip(&mut instances) {
                assert_eq!(instance.run(pages, &mut Mock::new(FUEL)), Ok(()));
            }
            let pages: Vec<_> = instances.iter().map(|instance| instance.memory_bytes() >> 16).collect();
            assert_eq!(pages, Vec::from_iter(1..=10));
        });
    }
}

/// Runs the calling test again in a process under `ulimit`. True in that process.
#[cfg(target_os = "linux")]
fn under_limit(limit: &str) -> bool {
    const MARK: &str = "MODSTEP_TEST_UNDER_LIMIT";
    if std::env::var_os(MARK).is_some() {
        return true;
    }
    let output = std::process::Command::new("sh")
        .args(["-c", &format!(r#"ulimit {limit} && exec "$0" --exact "$1""#)])
        .arg(std::env::current_exe().unwrap())
        .arg(std::thread::current().name().unwrap())
        .envs([(MARK, "1"), ("RAYON_NUM_THREADS", "2")])
        .output()
        .unwrap();
    assert_contains(&String::from_utf8_lossy(&output.stdout), "ok. 1 passed");
    false
}

#[cfg(target_os = "linux")]
#[test]
fn memory_that_the_system_denies_is_trouble() {
    if under_limit("-d 262144") {
        let sandbox = Sandbox::new(Options::default()).unwrap();
        let load = |fields| sandbox.load(&build(fields).component, &[], 1 << 30).unwrap();
        let host = Mock::new(1 << 30);
        assert_eq!(run(&load(GROWING), &[10], host.clone()).result, Ok(()));
        let denied = run(&load(GROWING), &[8_000], host.clone());
        assert_trouble(denied.result, "memory cannot grow");
        assert!(denied.host.calls.is_empty(), "the guest went on");
        assert_trouble(run(&load(r#"(memory (export "memory") 8000)"#), &[0], host).result, "no room");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn mods_run_under_an_address_space_limit() {
    if under_limit("-v 1500000") {
        for workers in [16, 1_000] {
            let sandbox = Sandbox::new(Options { workers, ..Options::default() }).unwrap();
            assert_eq!(sandbox.target(), "checked");
            assert_eq!(
                run(&load(&sandbox, &build(GROWING)), &[3], Mock::new(FUEL)).host.calls,
                ["write(1, [])"]
            );
        }
    }
}
