//! What goes wrong with this computer is never a mod's fault.

use wasmtime::component::Component;

use super::*;
use crate::names::Names;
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

/// Loads a guest without the stack counter, and without asking whether the engine suits its quota.
fn load_raw(engine: &wasmtime::Engine, fields: &str, memory_bytes: u64) -> Loaded {
    let component = Component::new(engine, build(fields).component).unwrap();
    Loaded::new(&component, &crate::imports::linker(engine).unwrap(), Names::new(&[], &[]), memory_bytes)
        .unwrap()
}

#[test]
fn approved_growth_that_fails_is_trouble_and_never_reaches_the_guest() {
    let code = load_raw(&Target::Checked.pooled_engine(1).unwrap(), GROWING, 64 << 20);
    let outcome = run(&code, &[1_000], Mock::new(FUEL));
    assert_trouble(outcome.result, "memory cannot grow");
    assert!(outcome.host.calls.is_empty());
}

#[test]
fn native_stack_overflow_is_trouble() {
    for target in Target::ALL {
        let code = load_raw(
            &target.engine().unwrap(),
            r#"(func $f (export "run") (param i32) (call $f (i32.const 0)))"#,
            MEMORY_BYTES,
        );
        assert_trouble(run(&code, &[0], Mock::new(FUEL)).result, "native stack");
    }
}

#[test]
fn an_exhausted_pool_is_trouble_and_idle_or_failed_instances_take_no_room() {
    for backend in [Backend::Cranelift, Backend::Pulley] {
        let sandbox = Sandbox::new(Options { backend, workers: 1, cache_folder: None }).unwrap();
        let code = load(&sandbox, &build(GROWING));
        on_guest_stack(|| {
            let mut instances: Vec<_> = (0..10).map(|_| code.instance()).collect();
            let mut run = |instance: usize, pages| instances[instance].run(pages, &mut Mock::new(FUEL));
            assert_eq!([0, 1, 2, 3].map(|instance| run(instance, 0)), [const { Ok(()) }; 4]);
            assert_trouble(run(4, 0), "no room");
            assert!(matches!(run(0, 100), Err(Failure::Fault(..))));
            assert_eq!(run(5, 0), Ok(()));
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
        assert_trouble(run(&load(GROWING), &[8_000], host.clone()).result, "memory cannot grow");
        assert_trouble(run(&load(r#"(memory (export "memory") 8000)"#), &[0], host).result, "no room");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn mods_run_under_an_address_space_limit() {
    if under_limit("-v 1500000") {
        // The pool of the second does not fit even with small slots.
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
