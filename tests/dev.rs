//! `modstep dev` carries a running world over to each edit.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use crate::support::{Scratch, repository, target_folder};

struct Running {
    child: Child,
    lines: Receiver<String>,
}

impl Running {
    /// The next line on stderr that has this text.
    #[track_caller]
    fn says(&self, text: &str) -> String {
        let mut lines = std::iter::from_fn(|| self.lines.recv_timeout(Duration::from_secs(200)).ok());
        lines.find(|line| line.contains(text)).unwrap_or_else(|| panic!("it never said {text:?}"))
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

const SOURCE: &str = r#"use modstep_sdk::prelude::*;
#[singleton] struct Clock { ticks: i64, /* columns */ }
#[system(Clock)]
fn tick(ticks: &mut i64, cx: &mut Cx) {
    *ticks += 1;
    info!("first version, {} behind", cx.step() + 1 - *ticks);
}
export!(tick);
"#;

#[test]
fn an_edit_shows_in_the_same_world_and_a_broken_one_leaves_the_old_version_running() {
    let scratch = Scratch::new();
    let sdk = repository("mod-sdk");
    let cargo = format!(
        "[workspace]\n[package]\nname = \"clock\"\nedition = \"2024\"\n[lib]\ncrate-type = [\"cdylib\"]\n\
        [dependencies]\nmodstep-sdk = {{ path = {sdk:?} }}\n"
    );
    scratch.write("Cargo.toml", cargo);
    scratch.write("mod.toml", "[mod]\nname = \"clock\"\nversion = \"1.0.0\"\n");
    scratch.write("pack.toml", "[pack]\nname = \"clock\"\n[mods]\nclock = { path = \".\" }\n");
    scratch.write("src/lib.rs", SOURCE);
    let mut command = scratch.command();
    command.env("CARGO_TARGET_DIR", target_folder("dev"));
    // It ends by itself after ten minutes, should this test be killed.
    command
        .args(["dev", ".", "--speed", "20", "--steps", "12000"])
        .stdout(Stdio::null())
        .stderr(Stdio::piped());
    let (mut child, (sender, lines)) = (command.spawn().unwrap(), channel());
    let stderr = BufReader::new(child.stderr.take().unwrap());
    std::thread::spawn(move || stderr.lines().map_while(Result::ok).try_for_each(|line| sender.send(line)));
    let dev = Running { child, lines };
    dev.says("step 3, clock, info: first version, 0 behind");

    scratch.write("src/lib.rs", SOURCE.replace("*ticks += 1", "*tocks += 1"));
    dev.says("tocks");
    dev.says("The old version runs on");
    dev.says("first version, 0 behind");

    scratch.write("src/lib.rs", SOURCE.replace("first", "second").replace("/* columns */", "extra: Fx"));
    dev.says("Reloaded");
    let line = dev.says("version, ");
    assert!(line.contains("second version, 0 behind") && !line.starts_with("step 0,"), "{line}");
}
