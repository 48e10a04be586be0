//! The text of each file of a new mod.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use modstep_mods::{LoadedMod, command_hint};

use super::files::Files;
use super::sdk::{SDK_FOLDER, add_sdk};
use crate::checked_mod::CheckedMod;
use crate::declarations::identifier;

const CARGO_TEMPLATE: &str = include_str!("../../templates/Cargo.toml.txt");
const DATA_TEMPLATE: &str = include_str!("../../templates/data.toml.txt");
const LIBRARY_TEMPLATE: &str = include_str!("../../templates/lib.rs.txt");
const SCENARIO_TEMPLATE: &str = include_str!("../../templates/scenario.toml.txt");
const SETTINGS_TEMPLATE: &str = include_str!("../../templates/settings.toml.txt");

pub struct Dependency {
    pub checked: CheckedMod,
    /// The path or name by which it was given.
    pub path: PathBuf,
}

pub struct Contents<'a> {
    pub name: &'a str,
    pub folder: &'a Path,
    pub is_data_only: bool,
    pub dependencies: &'a [Dependency],
    /// All of the game's built-in mods, whether the new mod depends on them or not.
    pub built_in: &'a [LoadedMod],
    pub stages: &'a [String],
}

impl Contents<'_> {
    pub fn files(&self) -> Files {
        let mut files = Files::default();
        if self.is_data_only {
            let hint = command_hint("Inspect a mod to see its tables, and a prototype to see", |command| {
                format!("`{command} inspect` shows a mod's tables; with a pack and --prototype,")
            });
            files.add("data/changes.toml", DATA_TEMPLATE.replace("{inspect_hint}", &hint));
            files.add("scenarios/loads.toml", scenario_comment() + "steps = 10\n");
        } else {
            self.add_rust(&mut files);
        }
        files.add(".gitignore", "/target\n*.mod\n");
        files.add("mod.toml", self.manifest());
        files.add("pack.toml", self.pack());
        files
    }

    fn add_rust(&self, files: &mut Files) {
        let mut modules = String::new();
        for Dependency { checked, .. } in self.dependencies {
            if checked.is_built_in() || checked.loaded.package.component().is_some() {
                let module = identifier(&checked.loaded.name().to_lowercase());
                _ = writeln!(modules, "mod {module};");
                files.add(format!("src/{}.rs", module.trim_start_matches("r#")), checked.rust_declarations());
            }
        }
        if !modules.is_empty() {
            modules.insert(0, '\n');
        }
        // A system that names no stage is in `update`, which a game need not have.
        let stage = match self.stages.first() {
            Some(first) if !self.stages.iter().any(|stage| stage == "update") => {
                format!(", stage = {first:?}")
            }
            _ => String::new(),
        };
        files.add("src/lib.rs", LIBRARY_TEMPLATE.replace("{modules}", &modules).replace("{stage}", &stage));

        // The prefix is there because a crate's name cannot start with a digit, or be one of Rust's own.
        let crate_name = format!("mod-{}", self.name.to_lowercase());
        let updater = command_hint("Updating the SDK", |command| format!("`{command} new --update-sdk .`"));
        files
            .add("Cargo.toml", CARGO_TEMPLATE.replace("{crate}", &crate_name).replace("{updater}", &updater));
        files.add(
            "scenarios/first-year.toml",
            scenario_comment() + &SCENARIO_TEMPLATE.replace("{name}", self.name),
        );
        add_sdk(files, SDK_FOLDER);
    }

    fn manifest(&self) -> String {
        let name = self.name;
        let mut text =
            format!("[mod]\nname = \"{name}\"\nversion = \"0.1.0\"\napi = \"1.1\"\n\n[dependencies]\n");
        for Dependency { checked, .. } in self.dependencies {
            let info = checked.info();
            _ = writeln!(text, "{} = \"{}\"", info.name, info.version);
        }
        if !self.is_data_only {
            for (other, version) in self.indirect_dependencies() {
                _ = writeln!(text, "{other} = {{ version = \"{version}\", optional = true }}");
            }
            text += SETTINGS_TEMPLATE;
        }
        text
    }

    /// The other mods whose tables the generated declarations may mention, and the versions to ask for.
    fn indirect_dependencies(&self) -> BTreeMap<&str, String> {
        let mut versions = BTreeMap::new();
        for Dependency { checked, .. } in self.dependencies {
            for relation in checked.loaded.package.manifest().dependencies() {
                versions.entry(relation.name.as_str()).or_insert_with(|| relation.version.to_string());
            }
            // Built-in mods use each other's tables without declaring a dependency.
            if checked.is_built_in() {
                for one in self.built_in {
                    versions.entry(one.name()).or_insert_with(|| one.package.manifest().version.to_string());
                }
            }
        }
        for Dependency { checked, .. } in self.dependencies {
            versions.remove(checked.loaded.name());
        }
        versions
    }

    fn pack(&self) -> String {
        let name = self.name;
        let mut text = format!("[pack]\nname = \"{name}\"\n");
        if !self.built_in.is_empty() {
            text += "\n[native]\n";
            for one in self.built_in {
                _ = writeln!(text, "{} = \"{}\"", one.name(), one.package.manifest().version);
            }
        }
        _ = writeln!(text, "\n[mods]\n{name} = {{ path = \".\" }}");
        for Dependency { checked, path } in self.dependencies {
            if !checked.is_built_in() {
                // A JSON string is a valid TOML string too.
                let path = serde_json::Value::from(relative_path(path, self.folder));
                _ = writeln!(text, "{} = {{ path = {path} }}", checked.loaded.name());
            }
        }
        text
    }
}

fn scenario_comment() -> String {
    let subject = command_hint("A test of the pack", |command| format!("`{command} test .`"));
    format!("# {subject} plays each file in this folder.\n")
}

/// The path from `folder` to `target`, with `/` between its parts. Both exist.
fn relative_path(target: &Path, folder: &Path) -> String {
    let real_target = target.canonicalize().unwrap_or_default();
    let real_folder = folder.canonicalize().unwrap_or_default();
    let shared = real_target.components().zip(real_folder.components()).take_while(|(a, b)| a == b).count();
    // Paths that share only a root are unlikely to be moved together.
    if shared <= 1 {
        return std::path::absolute(target).unwrap_or(real_target).to_string_lossy().into_owned();
    }
    let up = real_folder.components().skip(shared).map(|_| "..".into());
    let down = real_target.iter().skip(shared).map(|part| part.to_string_lossy());
    up.chain(down).collect::<Vec<_>>().join("/")
}
