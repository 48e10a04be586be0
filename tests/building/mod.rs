//! A mod that is built from source computes what its source says, and has the same digest wherever it is built.

mod loops;

use std::process::Command;

use modstep_game::internal::LoaderInternals;
use modstep_mods::Package;
use modstep_sandbox::{Options, Sandbox};

use crate::support::{Ran, Scratch, loader};

/// Set `MODSTEP_WIDE_LOOPS` for more.
const LOOPS: u64 = 40;
const LOOPS_IN_A_MOD: u64 = 250;

/// The exports of a mod without the SDK, whose description is what `results` gives.
const EXPORTS: &str = r#"
    #[unsafe(no_mangle)]
    extern "C" fn describe() -> *const [usize; 2] {
        let text = format!("version = 1\n{}", results()).leak();
        Box::leak(Box::new([text.as_ptr() as usize, text.len()]))
    }
    #[unsafe(no_mangle)]
    extern "C" fn run(_: u32) {}
    fn main() { print!("version = 1\n{}", results()) }
"#;

/// Writes a crate without the SDK, which is quick to build.
fn write_mod(scratch: &Scratch, folder: &str, manifest: &str, source: &str) {
    let package = "[package]\nname = 'plain'\nedition = '2024'\n[lib]\ncrate-type = ['cdylib']\n[workspace]";
    scratch.write(&format!("{folder}/Cargo.toml"), format!("{package}\n{manifest}"));
    scratch.write(&format!("{folder}/mod.toml"), "[mod]\nname = 'plain'\nversion = '1.0.0'\n");
    scratch.write(&format!("{folder}/src/lib.rs"), format!("#![allow(warnings)]\n{source}\n{EXPORTS}"));
}

/// Builds the mod in the folder `plain`, and gives its description.
fn describe(scratch: &Scratch) -> String {
    let package = Package::load(&scratch.path("plain"), &*loader().builder()).unwrap();
    let sandbox = Sandbox::new(Options::default()).unwrap();
    sandbox.load(package.component().unwrap(), &[], 4 << 20).unwrap().describe().unwrap()
}

#[test]
fn generated_loops_over_128_bits_give_their_native_results() {
    let count = std::env::var("MODSTEP_WIDE_LOOPS").map_or(LOOPS, |count| count.parse().unwrap());
    for first in (0..count).step_by(LOOPS_IN_A_MOD as usize) {
        let numbers = first..count.min(first + LOOPS_IN_A_MOD);
        let scratch = Scratch::new();
        write_mod(&scratch, "plain", "", &loops::source(numbers.clone()));

        let native = scratch.path(&format!("native{}", std::env::consts::EXE_SUFFIX));
        let mut rustc = Command::new("rustc");
        Ran::of(rustc.arg("--edition=2024").arg(scratch.path("plain/src/lib.rs")).arg("-o").arg(&native))
            .succeeds();
        let expected = Ran::of(&mut Command::new(native)).succeeds().stdout;

        let found = describe(&scratch);
        assert_eq!(found.lines().count(), 1 + numbers.clone().count());
        for (number, (found, expected)) in numbers.zip(found.lines().zip(expected.lines()).skip(1)) {
            assert_eq!(found, expected, "loop {number}: {}", loops::body(number));
        }
    }
}

/// Writes a mod whose panic messages name its own file, a dependency's and the standard library's.
fn write_mod_with_paths(scratch: &Scratch, folder: &str, manifest: &str) {
    scratch.write(&format!("{folder}/plain/other/Cargo.toml"), "[package]\nname = 'other'\nedition = '2024'");
    scratch.write(
        &format!("{folder}/plain/other/src/lib.rs"),
        "pub fn nth(list: &[u32], at: usize) -> u32 { list[at] + 1 }",
    );
    let source = r#"fn results() -> String {
        let mut list: Vec<u32> = std::hint::black_box(vec![1, 2, 3]);
        let map: std::collections::BTreeSet<u32> = list.iter().copied().collect();
        debug_assert!(list.len() > 2);
        list.rotate_left(map.len());
        format!("\x23 {}", other::nth(&list, list[0] as usize) * list[1])
    }"#;
    let manifest = format!("[dependencies]\nother = {{ path = 'other' }}\n{manifest}");
    write_mod(scratch, &format!("{folder}/plain"), &manifest, source);
}

fn digest(mut command: Command, folder: &str) -> String {
    let built = Ran::of(command.args(["build", &format!("{folder}/plain"), "--json"])).succeeds().json();
    built["digest"].as_str().unwrap().to_owned()
}

#[test]
fn the_digest_follows_the_source_and_not_the_computer() {
    let scratch = Scratch::new();
    write_mod_with_paths(&scratch, "here", "");
    let expected = digest(scratch.command(), "here");

    write_mod_with_paths(&scratch, "somewhere/else", "");
    assert_eq!(digest(scratch.command(), "somewhere/else"), expected, "in another folder");

    scratch.write(
        "here/.cargo/config.toml",
        "[profile.release]\ndebug-assertions = true\n[build]\nincremental = true",
    );
    let mut command = scratch.command();
    command.env("CARGO_PROFILE_RELEASE_OVERFLOW_CHECKS", "true").env("RUSTFLAGS", "-Copt-level=1");
    assert_eq!(digest(command, "here"), expected, "with other settings for cargo");

    write_mod_with_paths(&scratch, "checked", "[profile.release]\noverflow-checks = true");
    assert_ne!(digest(scratch.command(), "checked"), expected, "with checks that the manifest asks for");
}

#[test]
fn a_dependency_outside_the_workspace_is_named_without_its_absolute_path() {
    let scratch = Scratch::new();
    scratch.write("other/Cargo.toml", "[package]\nname = 'other'\nedition = '2024'");
    scratch.write("other/src/lib.rs", "pub fn file() -> &'static str { file!() }");
    write_mod(
        &scratch,
        "plain",
        "[dependencies]\nother = { path = '../other' }",
        "fn results() -> String { other::file().into() }",
    );
    assert_eq!(describe(&scratch).replace('\\', "/"), "version = 1\n../other/src/lib.rs");
}

#[cfg(unix)]
#[test]
fn the_digest_is_the_same_with_and_without_the_standard_librarys_source() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let scratch = Scratch::new();
    write_mod_with_paths(&scratch, "mod", "");
    let real = Ran::of(Command::new("rustc").arg("--print=sysroot")).succeeds().stdout;
    let targets = std::path::Path::new(real.trim_end()).join("lib/rustlib");
    let digests = [false, true].map(|has_source| {
        let sysroot = format!("sysroot-{has_source}");
        std::fs::create_dir_all(scratch.path(&format!("{sysroot}/lib/rustlib"))).unwrap();
        for entry in std::fs::read_dir(&targets).unwrap().map(Result::unwrap) {
            if entry.file_name() != "src" {
                symlink(
                    entry.path(),
                    scratch.path(&format!("{sysroot}/lib/rustlib")).join(entry.file_name()),
                )
                .unwrap();
            }
        }
        if has_source {
            // The compiler looks for this file.
            scratch.write(&format!("{sysroot}/lib/rustlib/src/rust/library/std/src/lib.rs"), "");
        }
        let script =
            format!("#!/bin/sh\nexec rustc --sysroot '{}' \"$@\"\n", scratch.path(&sysroot).display());
        let rustc = scratch.write(&format!("{sysroot}/compile"), script);
        std::fs::set_permissions(&rustc, std::fs::Permissions::from_mode(0o755)).unwrap();
        let mut command = scratch.command();
        command.env("RUSTC", rustc).env("CARGO_TARGET_DIR", scratch.path(&format!("target-{has_source}")));
        digest(command, "mod")
    });
    assert_eq!(digests[0], digests[1]);
}
