//! The Lua engines. Each is a child process that runs one step whenever it is its turn.

use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};

use crate::support::repository;

/// Each engine's name, the feature of `lua/Cargo.toml` that builds it, and its mode.
const ENGINES: [(&str, &str, &str); 5] = [
    ("lua54", "lua54", "plain"),
    ("lua54-metered", "lua54", "metered"),
    // It always has its interrupt.
    ("luau", "luau", "plain"),
    ("luajit-metered", "luajit", "metered"),
    ("luajit", "luajit", "plain"),
];

pub struct Engine {
    pub name: &'static str,
    program: PathBuf,
    mode: &'static str,
}

/// Builds the engines. One that cannot be built here is left out, with a warning.
pub fn build() -> Vec<Engine> {
    let mut engines = Vec::new();
    for (name, feature, mode) in ENGINES {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("lua").join(feature);
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(["build", "--quiet", "--release", "--locked", "--features", feature]);
        cargo.arg("--target-dir").arg(&folder).current_dir(repository("benches/peers/lua"));
        if cargo.status().is_ok_and(|status| status.success()) {
            engines.push(Engine { name, program: folder.join("release/lua-peer"), mode });
        } else {
            eprintln!(
                "warning: {name} is left out, because it cannot be built. It needs make, and C and C++ compilers."
            );
        }
    }
    engines
}

pub struct Script {
    child: Child,
    times: BufReader<ChildStdout>,
}

impl Engine {
    pub fn start(&self, workload: &str, rows: i64) -> Script {
        let mut command = Command::new(&self.program);
        command.args([workload, &rows.to_string(), self.mode]).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let times = BufReader::new(child.stdout.take().unwrap());
        let mut script = Script { child, times };
        // This waits until it has made its data, which would otherwise disturb another engine's turn.
        script.step();
        script
    }
}

impl Script {
    /// The milliseconds of one step. The child reads the same clock as the benchmark, so the pipes are not timed.
    pub fn step(&mut self) -> f64 {
        self.child.stdin.as_mut().unwrap().write_all(b"\n").unwrap();
        let mut line = String::new();
        self.times.read_line(&mut line).unwrap();
        line.trim().parse().expect("the script has failed")
    }
}

impl Drop for Script {
    fn drop(&mut self) {
        // Waiting closes its input, which ends it.
        _ = self.child.wait();
    }
}
