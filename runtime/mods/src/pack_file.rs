//! `pack.toml`.

use std::path::PathBuf;

use modstep_core::{FaultPolicy, Quota};
use semver::Version;

use crate::document::{self, Entry, Node};
use crate::identity::FAULT_ACTIONS;
use crate::manifest::read_quota;
use crate::{NativeMod, Origin, ProblemKind, Problems, Requirement};

pub(crate) const PACK_FILE: &str = "pack.toml";

/// The parsed content of a `pack.toml`.
pub(crate) struct PackFile {
    pub file: Origin,
    pub name: String,
    pub steps_per_second: Option<u32>,
    pub repositories: Vec<(String, Origin)>,
    pub order: Vec<(String, Origin)>,
    pub mods: Vec<ListedMod>,
    /// The game's own mods, for tools that run without the game.
    pub natives: Vec<(NativeMod, Origin)>,
    /// A table for each mod, which is checked once that mod's settings are known.
    pub settings: Vec<Entry>,
    pub quotas: Vec<(Quota, u64)>,
    pub mod_quotas: Vec<(Entry, Vec<(Quota, u64)>)>,
    pub fault_policy: FaultPolicy,
    pub essential_mods: Vec<(String, Origin)>,
}

/// One line of `[mods]`.
pub(crate) struct ListedMod {
    pub name: String,
    pub version: Requirement,
    /// Relative to the pack's folder. Without one, the mod comes from a repository.
    pub path: Option<PathBuf>,
    pub origin: Origin,
}

impl PackFile {
    pub fn parse(file: &Origin) -> Result<Self, Problems> {
        let root = document::parse(file)?;
        let mut found = Problems::new();
        let problems = &mut found;
        let empty = Node { origin: root.origin.clone(), content: document::Content::Table(Vec::new()) };
        let header = root.require("pack", "[pack]`, then `name = \"my-pack\"", problems);
        let name =
            header.and_then(|header| header.require("name", "name = \"my-pack\"", problems)?.text(problems));
        let header = header.unwrap_or(&empty);
        // Check this first, because a pack for a newer engine may use keys that this one does not know.
        check_engine(header)?;
        root.allow(&["pack", "mods", "native", "settings", "quotas", "faults"], problems);
        header
            .allow(&["name", "description", "engine", "repositories", "order", "steps_per_second"], problems);
        if let Some(description) = header.get("description") {
            description.text(problems);
        }

        let mut quotas = Vec::new();
        let mut mod_quotas = Vec::new();
        for entry in root.section("quotas", problems) {
            if entry.value.is_table() {
                let own =
                    entry.value.entries(problems).iter().filter_map(|quota| read_quota(quota, problems));
                mod_quotas.push((entry.clone(), own.collect()));
            } else {
                quotas.extend(read_quota(entry, problems));
            }
        }
        let pace = header.get("steps_per_second").and_then(|pace| pace.count(1..=1_000_000, problems));
        let pack = Self {
            file: file.clone(),
            name: name.unwrap_or_default().to_owned(),
            steps_per_second: pace.map(|pace| pace as u32),
            repositories: header.texts("repositories", problems),
            order: header.texts("order", problems),
            mods: root
                .section("mods", problems)
                .iter()
                .filter_map(|entry| read_listed_mod(entry, problems))
                .collect(),
            natives: root
                .section("native", problems)
                .iter()
                .filter_map(|entry| read_native(entry, problems))
                .collect(),
            settings: root.section("settings", problems).to_vec(),
            quotas,
            mod_quotas,
            fault_policy: read_faults(root.get("faults").unwrap_or(&empty), problems),
            essential_mods: root.get("faults").unwrap_or(&empty).texts("essential", problems),
        };
        found.or_ok(pack)
    }

    /// What its paths are relative to. It is empty for the working folder.
    pub fn folder(&self) -> &std::path::Path {
        self.file.file().parent().unwrap_or(self.file.file())
    }
}

fn check_engine(header: &Node) -> Result<(), Problems> {
    let mut problems = Problems::new();
    let running = env!("CARGO_PKG_VERSION");
    if let Some(node) = header.get("engine")
        && let Some(needed) = node.requirement(&mut problems)
        && !Version::parse(running).is_ok_and(|running| needed.matches(&running))
    {
        let problem =
            node.problem(format!("this pack needs the engine {needed}, but this is modstep {running}"));
        problems.push(
            problem
                .with_kind(ProblemKind::NewerFormat)
                .with_fix("use a newer engine, or a pack that was made for this one"),
        );
    }
    problems.or_ok(())
}

fn read_listed_mod(entry: &Entry, problems: &mut Problems) -> Option<ListedMod> {
    let node = &entry.value;
    let mut version = Some(node);
    if node.is_table() {
        node.allow(&["path", "version"], problems);
        version = node.get("version");
    }
    let version = version.and_then(|version| version.requirement(problems)).unwrap_or(Requirement::ANY);
    // Accept backslashes, so that a pack that was written on Windows works everywhere.
    let path =
        node.get("path").and_then(|path| path.text(problems)).map(|path| path.replace('\\', "/").into());
    Some(ListedMod { name: entry.name("mod", problems)?.into(), version, path, origin: entry.origin.clone() })
}

fn read_native(entry: &Entry, problems: &mut Problems) -> Option<(NativeMod, Origin)> {
    let version = entry.value.version(problems)?.to_string();
    Some((NativeMod::new(entry.name("mod", problems)?, &version), entry.origin.clone()))
}

fn read_faults(table: &Node, problems: &mut Problems) -> FaultPolicy {
    table.allow(&["strikes", "window_steps", "action", "essential"], problems);
    let default = FaultPolicy::default();
    let mut count = |key| Some(table.get(key)?.count(1..=u32::MAX.into(), problems)? as u32);
    FaultPolicy {
        strikes: count("strikes").unwrap_or(default.strikes),
        window_steps: count("window_steps").unwrap_or(default.window_steps),
        action: table
            .get("action")
            .and_then(|node| node.word(&FAULT_ACTIONS, problems))
            .unwrap_or(default.action),
    }
}
