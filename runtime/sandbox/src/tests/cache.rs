//! Compiled code is reused only if it is intact and ours.

use std::fs;
use std::path::{Path, PathBuf};

use super::*;
use crate::cache::Cache;
use crate::{Backend, Options};

fn sandbox(backend: Backend, folder: &Path) -> Sandbox {
    Sandbox::new(Options { backend, workers: 1, cache_folder: Some(folder.to_owned()) }).unwrap()
}

fn pulley_engine() -> wasmtime::Engine {
    wasmtime::Engine::new(&Target::Pulley.config().unwrap()).unwrap()
}

fn saying(number: u32) -> Componentized {
    build(&format!(
        r#"(func (export "run") (param i32) (call $rows.read (i32.const {number}) (i32.const 8)))"#
    ))
}

fn said(sandbox: &Sandbox, built: &Componentized) -> Vec<String> {
    run(&load(sandbox, built), &[0], Mock::new(FUEL)).host.calls
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect()
}

#[test]
fn a_child_compiles_for_its_parent_and_each_target_has_its_own_entries() {
    let folder = tempfile::tempdir().unwrap();
    let built = saying(1);
    for backend in [Backend::Cranelift, Backend::Pulley] {
        let parent = sandbox(backend, folder.path());
        assert!(!parent.is_cached(&built.component));
        Sandbox::compiler(parent.target(), folder.path())
            .unwrap()
            .precompile(&built.component)
            .unwrap()
            .unwrap();
        assert!(parent.is_cached(&built.component) && !parent.is_cached(&saying(2).component));
        assert_eq!(said(&parent, &built), ["read(1,)"]);
    }
    assert_eq!(entries(folder.path()).len(), 2);
}

#[test]
fn a_hit_does_not_look_at_the_component() {
    let folder = tempfile::tempdir().unwrap();
    let sandbox = Sandbox::compiler("pulley", folder.path()).unwrap();
    let cache = Cache::open(folder.path(), &pulley_engine()).unwrap();
    let built = saying(1);
    load(&sandbox, &built);
    cache.write(&cache.key(b"not wasm"), &cache.read(&cache.key(&built.component)).unwrap()).unwrap();
    assert_eq!(said(&sandbox, &Componentized { component: b"not wasm".into(), ..built }), ["read(1,)"]);
}

#[test]
fn a_damaged_or_swapped_entry_is_replaced() {
    let (folder, elsewhere) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    load(&sandbox(Backend::Cranelift, elsewhere.path()), &saying(2));
    let other = fs::read(&entries(elsewhere.path())[0]).unwrap();
    let (sandbox, built) = (sandbox(Backend::Cranelift, folder.path()), saying(1));
    load(&sandbox, &built);
    let path = &entries(folder.path())[0];
    let intact = fs::read(path).unwrap();
    let mut flipped = intact.clone();
    flipped[intact.len() / 2] ^= 1;
    for damaged in [&flipped, &intact[..intact.len() - 1], &intact[..10], &[], &other] {
        fs::write(path, damaged).unwrap();
        assert!(!sandbox.is_cached(&built.component));
        assert_eq!(said(&sandbox, &built), ["read(1,)"]);
        assert!(sandbox.is_cached(&built.component));
    }
}

#[cfg(unix)]
#[test]
fn an_entry_that_others_could_have_written_is_not_used() {
    use std::os::unix::fs::PermissionsExt;
    let parent = tempfile::tempdir().unwrap();
    let folder = parent.path().join("cache");
    let (sandbox, built) = (sandbox(Backend::Pulley, &folder), saying(1));
    sandbox.precompile(&built.component).unwrap().unwrap();
    assert_eq!(folder.metadata().unwrap().permissions().mode() & 0o777, 0o700);
    fs::set_permissions(&entries(&folder)[0], fs::Permissions::from_mode(0o620)).unwrap();
    assert!(!sandbox.is_cached(&built.component));
}

#[test]
fn a_folder_that_cannot_be_used_only_stops_precompiling() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let (sandbox, built) = (sandbox(Backend::Pulley, file.path()), saying(1));
    assert_eq!(said(&sandbox, &built), ["read(1,)"]);
    assert!(matches!(sandbox.precompile(&built.component), Ok(Err(_))));
}

#[test]
fn trimming_drops_the_oldest_entries_and_nothing_else() {
    let folder = tempfile::tempdir().unwrap();
    let cache = Cache::open(folder.path(), &pulley_engine()).unwrap();
    let (old, new, stranger) = (cache.key(b"old"), cache.key(b"new"), folder.path().join("notes.code"));
    cache.write(&old, &[0; 100]).unwrap();
    fs::write(&stranger, [0; 1_000]).unwrap();
    for path in entries(folder.path()) {
        fs::File::options().write(true).open(path).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    }
    cache.write(&new, &[0; 100]).unwrap();
    cache.trim(200).unwrap();
    assert!(cache.read(&old).is_none() && cache.read(&new).is_some() && stranger.exists());
}
