//! The command must show what the library showed: on this machine, and on the one that
//! `MODSTEP_SECOND_MACHINE` names, which is a program that takes the command's arguments.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::Path;
use std::process::Command;

use modstep::{Pack, Script};
use modstep_game::internal;
use modstep_game::internal::PackInternals;
use serde_json::{Value, json};

use super::trace::Trace;
use crate::support::{Ran, Scratch, cache_folder, example_pack, loader};

/// What the command may allocate, stacks and all, whatever a mod does.
const DATA_KIB_MAX: u64 = 512 << 10;
/// The CPU time in which a mod must be refused.
const REFUSAL_SECONDS_MAX: u64 = 5;

/// The command under these limits of `ulimit`, where that can set them.
fn limited(limits: &[(&str, u64)]) -> Command {
    let program = env!("CARGO_BIN_EXE_modstep");
    if !cfg!(target_os = "linux") {
        return Command::new(program);
    }
    let limits: String = limits.iter().map(|(flag, amount)| format!("ulimit {flag} {amount} && ")).collect();
    let mut command = Command::new("sh");
    // Each of the compiler's threads has a stack, so their number must not follow the machine's.
    command.args(["-c", &format!(r#"{limits}exec "$0" "$@""#), program]).env("RAYON_NUM_THREADS", "2");
    command
}

fn second_machine() -> Option<Command> {
    std::env::var_os("MODSTEP_SECOND_MACHINE").map(Command::new)
}

fn run(scratch: &Scratch, mut command: Command, pack: &Path, arguments: &[&str]) -> Ran {
    command.arg("run").arg(pack).args(["--threads", "8", "--json"]).args(arguments);
    Ran::of(command.current_dir(scratch.path("")).env("MODSTEP_CACHE", cache_folder()))
}

/// Compiles on the second machine beforehand, since a program under an emulator cannot start a copy of itself.
fn precompile_on_second_machine(scratch: &Scratch, component: &[u8]) {
    if let Some(mut command) = second_machine() {
        command.args([internal::COMPILE_COMMAND, "guarded"]).arg(cache_folder().join("code"));
        Ran::of(command.stdin(File::open(scratch.write("component", component)).unwrap()));
    }
}

/// Checks that every machine plays the pack as in `trace`, and gives what this one said.
pub fn replay(scratch: &Scratch, (path, pack): (&Path, &Pack), commands: &Path, trace: &Trace) -> Ran {
    let steps = trace.fingerprints.lines().count().to_string();
    let arguments = [
        "--steps",
        &steps,
        "--commands",
        commands.to_str().unwrap(),
        "--fingerprints",
        "prints",
        "--log-all",
    ];
    let replay = |command, machine: &str| {
        let ran = run(scratch, command, path, &arguments).succeeds();
        let json = ran.json();
        assert_eq!(json["mod_set"], trace.mod_set, "on {machine}");
        assert_eq!(
            std::fs::read_to_string(scratch.path("prints")).unwrap(),
            trace.fingerprints,
            "on {machine}"
        );
        assert_eq!(json["faults"], json!(trace.faults), "on {machine}");
        let fuel =
            |one: &Value| (one["name"].as_str().unwrap().to_owned(), json!([one["fuel"], one["setup_fuel"]]));
        let fuel: BTreeMap<_, _> = json["mods"].as_array().unwrap().iter().map(fuel).collect();
        assert_eq!(json!(fuel), json!(trace.fuel), "on {machine}");
        ran
    };
    if let Some(command) = second_machine() {
        let components = pack.mod_set().all().filter_map(|one| one.package.component());
        components.for_each(|component| precompile_on_second_machine(scratch, component));
        replay(command, "the second machine");
    }
    replay(limited(&[("-d", DATA_KIB_MAX)]), "this machine")
}

/// Checks that every machine refuses a pack that has these components, and says each of `mentions`.
pub fn refuse(scratch: &Scratch, pack: &Path, components: &[Vec<u8>], mentions: &[&str]) {
    components.iter().for_each(|component| precompile_on_second_machine(scratch, component));
    let here = limited(&[("-d", DATA_KIB_MAX), ("-t", REFUSAL_SECONDS_MAX)]);
    for command in second_machine().into_iter().chain([here]) {
        let ran = run(scratch, command, pack, &["--steps", "1"]).refuses(mentions);
        assert!(ran.json()["error"].is_string() && !ran.stderr.contains('\x1b'));
    }
}

#[test]
fn the_example_packs_play_alike_on_every_machine() {
    let scratch = Scratch::new();
    for path in ["realm", "factory"].map(example_pack) {
        let (pack, commands) = (loader().load(&path).unwrap(), path.join("commands.jsonl"));
        let script = Script::read(&commands).unwrap();
        let trace = Trace::of(&pack, &script, 400);
        trace.compare_with_reference_runtime(&path, &script, 400);
        replay(&scratch, (&path, &pack), &commands, &trace);
    }
}
