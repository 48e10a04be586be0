//! A server as its admin runs it: the real command, on loopback.

mod admin;
mod config;
mod floods;
mod long_paths;
mod memory;
mod mishaps;
mod networks;
mod restarts;
mod slow_steps;
mod soak;
mod upgrades;
mod watching;
#[cfg(windows)]
mod windows;

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::process::{PATIENCE, Process, eventually, lasting_port};
use crate::support::{Ran, Scratch, copy_folder, example_pack, repository};

/// Fuel for minutes, so that only a cut ends a stall.
const PEST_QUOTAS: &str = "[quotas.pest]\nunit_fuel = 900_000_000_000\nstep_fuel = 1_000_000_000_000\n";

/// A folder with `server.toml`, the installation `mods` and the same pack as `old.modpack`.
struct Site {
    scratch: Scratch,
    server: Option<Process>,
    /// Only a port until the server has started, and the same one from then on.
    address: String,
}

impl Site {
    fn new(config: &str) -> Self {
        Self::with_pack("herds-1", config)
    }

    fn with_pack(pack: &str, config: &str) -> Self {
        Self::install(Scratch::new(), &example_pack(pack), config)
    }

    /// See [`pest_pack`].
    fn with_pest(settings: &str, config: &str) -> Self {
        let scratch = Scratch::new();
        let pack = pest_pack(&scratch, settings);
        Self::install(scratch, &pack, config)
    }

    fn install(scratch: Scratch, pack: &Path, config: &str) -> Self {
        let site = Self { scratch, server: None, address: lasting_port() };
        site.scratch.export(pack, "old.modpack");
        site.run("pack install old.modpack --into mods").succeeds();
        site.scratch.write("server.toml", format!("pack = \"mods\"\n{config}"));
        site
    }

    /// The herds, and a mod that faults in step 2. The pack's source is `unruly.toml`.
    fn export_unruly(&self, name: &str, to: &str) {
        let (herds, unruly) = (repository("example-mods/herds-1"), repository("tests/guests/unruly"));
        let pack = format!(
            "[pack]\nname = \"{name}\"\n[mods]\nherds.path = {herds:?}\nunruly.path = {unruly:?}\n\
             [settings.unruly]\nvice = \"panic_after_changes\"\n"
        );
        self.scratch.export(&self.scratch.write("unruly.toml", pack), to);
    }

    fn run(&self, arguments: &str) -> Ran {
        Process::start(&self.scratch, arguments).finish(PATIENCE)
    }

    fn serve_line(&self) -> String {
        format!("serve --config server.toml --listen {}", self.address)
    }

    fn start(&mut self) {
        self.start_as(Process::start(&self.scratch, &self.serve_line()));
    }

    #[track_caller]
    fn start_as(&mut self, mut server: Process) {
        let address = server.says("Listening on ");
        self.address = address.split('"').next().unwrap().into();
        self.server = Some(server);
    }

    fn server(&mut self) -> &mut Process {
        self.server.as_mut().unwrap()
    }

    fn kill(&mut self) {
        self.server = None;
    }

    /// The server's own account of its run.
    fn stop(&mut self) -> Ran {
        self.ask("stop");
        self.server.take().unwrap().finish(PATIENCE).succeeds()
    }

    fn admin(&self, arguments: &str) -> Ran {
        self.run(&format!("admin {arguments}"))
    }

    #[track_caller]
    fn ask(&self, arguments: &str) -> Value {
        self.admin(&format!("{arguments} --json")).succeeds().json()
    }

    /// Waits for a status of which this is so.
    #[track_caller]
    fn until(&self, is_so: impl Fn(&Value) -> bool) -> Value {
        eventually(|| Some(self.ask("status")).filter(&is_so))
    }

    #[track_caller]
    fn run_on(&self, steps: u64) -> Value {
        let goal = step(&self.ask("status")) + steps;
        self.until(|status| step(status) >= goal)
    }

    /// The step and the fingerprint.
    fn world(&self) -> (Value, Value) {
        let status = self.ask("status");
        (status["step"].clone(), status["fingerprint"].clone())
    }

    fn join_line(&self, name: &str) -> String {
        format!("join {} old.modpack --name {name} --identity {name}.key --prompt", self.address)
    }

    fn join(&self, name: &str) -> Process {
        let mut player = Process::start(&self.scratch, &self.join_line(name));
        player.says("in the game as");
        player
    }

    fn key(&self, name: &str) -> String {
        self.run(&format!("key {name}.key")).succeeds().stdout.trim().into()
    }

    /// The files of a folder that end so, in order of name.
    fn files(&self, folder: &str, ending: &str) -> Vec<PathBuf> {
        let entries = std::fs::read_dir(self.scratch.path(folder)).into_iter().flatten();
        let mut files: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
        files.retain(|path| path.to_str().unwrap().ends_with(ending));
        files.sort();
        files
    }
}

/// Writes a pack of a small realm, and of tests/guests/pest with these settings.
pub fn pest_pack(scratch: &Scratch, settings: &str) -> PathBuf {
    let realm = repository("example-mods/realm");
    let pest = repository("tests/guests/pest");
    let pack = format!(
        "[pack]\nname = \"pest\"\n[mods]\nrealm.path = {realm:?}\npest.path = {pest:?}\n\
         [settings.realm]\nlocations = 60\npops = 500\n[settings.pest]\n{settings}\n{PEST_QUOTAS}"
    );
    scratch.write("pest.toml", pack)
}

fn step(status: &Value) -> u64 {
    status["step"].as_u64().unwrap()
}

/// Leaves in a release's folder what a server leaves that is killed after a save and some more turns, one of
/// which has a cut.
pub fn record_state(release: &Path) -> Value {
    let mut site = Site::new("");
    let ground = release.join("pack/repository/ground-1.0.0.mod");
    let granary = release.join("pack/repository/granary-1.0.0.mod");
    let quotas = PEST_QUOTAS.replace("pest", "granary");
    let pack = format!(
        "[pack]\nname = \"ground\"\n[mods]\nground.path = {ground:?}\ngranary.path = {granary:?}\n{quotas}"
    );
    site.scratch.export(&site.scratch.write("ground.toml", pack), "ground.modpack");
    let serve = "serve ground.modpack --state state --listen 0 --speed 100 --cut-after 1";
    site.start_as(Process::start(&site.scratch, serve));
    let mut ada = Process::start(&site.scratch, &site.join_line("Ada").replace("old.", "ground."));
    ada.says("in the game as");
    site.ask(&format!("ban {}", site.key("Bo")));
    site.ask("save");
    ada.types(r#"ground.burn {"field": 0}"#);
    ada.types(r#"granary.store {"barn": 0, "good": "honey", "count": 2}"#);
    ada.types("granary.jam {}");
    site.until(|status| status["cuts"] == 1);
    site.run_on(20);
    site.ask("pause");
    let ((step, fingerprint), bans) = (site.world(), site.ask("bans"));
    site.kill();
    // A checkout does not keep the admin's key private, and the rest is not read again.
    for file in ["admin.key", "admin.json", "lock"] {
        std::fs::remove_file(site.scratch.path("state").join(file)).unwrap();
    }
    std::fs::remove_dir_all(site.scratch.path("state/replays")).unwrap();
    copy_folder(&site.scratch.path("state"), &release.join("server/state"));
    for file in ["ground.modpack", "Ada.key"] {
        std::fs::copy(site.scratch.path(file), release.join("server").join(file)).unwrap();
    }
    json!({ "step": step, "fingerprint": fingerprint, "key": site.key("Ada"), "banned": bans["banned"] })
}
