//! `modstep new`.

#[path = "../../../tools/src/new/sdk.rs"]
mod files;

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use crate::{Problem, Problems, printable};
use clap::Args;
use modstep_mods::{LoadedMod, RelationKind};
use modstep_sim::Description;
use serde_json::json;

use crate::cli::answer::Answer;
use crate::cli::check::check_mod;
use crate::cli::declarations::{declarations, identifier};
use crate::cli::options::{quote, real_path};
use crate::cli::terminal::Terminal;
use files::{Files, SDK_FOLDER, template};

/// Start a mod, with a test and a pack.toml that runs it
#[derive(Args)]
#[command(after_help = "Examples:\n  modstep new herds\n  modstep new herds --from example-mods/realm\n  \
    modstep new cheap-gears --data --from example-mods/factory")]
pub struct New {
    /// The folder to make; it may exist if it is empty
    dir: PathBuf,
    /// The mod's name [default: the folder's]
    #[arg(long)]
    name: Option<String>,
    /// Make a mod of data alone, which needs no compiler
    #[arg(long)]
    data: bool,
    /// Depend on this mod, a folder or a .mod file; may be given several times
    #[arg(long, value_name = "MOD")]
    from: Vec<PathBuf>,
    /// Only replace the SDK in an existing mod with this release's
    #[arg(long, conflicts_with_all = ["name", "data", "from"])]
    update_sdk: bool,
}

struct Dependency {
    one: LoadedMod,
    description: Description,
    path: PathBuf,
}

impl New {
    pub fn run(self, terminal: &Terminal) -> Result<Answer, Problems> {
        let path = self.dir.to_string_lossy();
        if self.update_sdk {
            files::replace_sdk(&self.dir)?;
            let text = format!("{} has the SDK of modstep {}", printable(&path), env!("CARGO_PKG_VERSION"));
            return Ok(Answer::new(text, json!({ "path": path })));
        }
        if self.dir.exists() && fs::read_dir(&self.dir).map_or(true, |mut entries| entries.next().is_some()) {
            let problem = Problem::new("this exists already, and is not an empty folder");
            return Err(problem.in_file(&self.dir).with_fix("name a new folder").into());
        }
        let name = self.mod_name()?;
        let dependencies = self.from.iter().map(|path| {
            let (one, description) = check_mod(path, terminal)?;
            Ok::<_, Problems>(Dependency { one, description, path: path.clone() })
        });
        let dependencies: Vec<_> = dependencies.collect::<Result<_, _>>()?;
        check_complete(&name, &dependencies)?;
        self.files(&name, &dependencies).write(&self.dir)?;

        let folder = quote(&path);
        let text = format!(
            "Made the mod `{name}`. Next:\n  modstep run {folder} --steps 3650\n  modstep test {folder}\n  modstep dev {folder}"
        );
        Ok(Answer::new(text, json!({ "path": path, "name": name })))
    }

    fn mod_name(&self) -> Result<String, Problem> {
        let folder = std::path::absolute(&self.dir).unwrap_or_default();
        let name = self
            .name
            .clone()
            .unwrap_or_else(|| folder.file_name().unwrap_or_default().to_string_lossy().into());
        modstep_mods::check_mod_name(&name)
            .map_err(|problem| problem.with_fix("give another with --name"))?;
        Ok(name)
    }

    fn files(&self, name: &str, dependencies: &[Dependency]) -> Files {
        let mut manifest =
            format!("[mod]\nname = \"{name}\"\nversion = \"0.1.0\"\napi = \"1.0\"\n\n[dependencies]\n");
        let mut pack = format!("[pack]\nname = \"{name}\"\n\n[mods]\n{name} = {{ path = \".\" }}\n");
        let (mut files, mut modules) = (Files::default(), String::new());
        for Dependency { one, description, path } in dependencies {
            let (other, version) = (one.name(), &one.package.manifest().version);
            _ = writeln!(manifest, "{other} = \"{version}\"");
            _ = writeln!(pack, "{other} = {{ path = {} }}", json!(relative(path, &self.dir)));
            if !self.data && one.package.component().is_some() {
                let module = identifier(&other.to_lowercase());
                _ = write!(modules, "\nmod {module};");
                files.add(
                    format!("src/{}.rs", module.trim_start_matches("r#")),
                    declarations(other, description),
                );
            }
        }
        // The declarations mention these mods' tables.
        let mut optional = std::collections::BTreeMap::new();
        for relation in
            dependencies.iter().flat_map(|dependency| dependency.one.package.manifest().dependencies())
        {
            if !self.data && dependencies.iter().all(|dependency| dependency.one.name() != relation.name) {
                optional.entry(&relation.name).or_insert(&relation.version);
            }
        }
        optional.iter().for_each(|(other, version)| {
            _ = writeln!(manifest, "{other} = {{ version = \"{version}\", optional = true }}")
        });

        if self.data {
            files.add("data/changes.toml", template!("data.toml"));
            files.add(
                "scenarios/loads.toml",
                "# `modstep test .` plays each file in this folder.\nsteps = 10\n",
            );
        } else {
            manifest += template!("settings.toml");
            let modules = if modules.is_empty() { modules } else { modules + "\n" };
            // A crate's name cannot start with a digit, nor be one of Rust's own.
            files.add(
                "Cargo.toml",
                template!("Cargo.toml").replace("{crate}", &format!("mod-{}", name.to_lowercase())),
            );
            files.add("src/lib.rs", template!("lib.rs").replace("{modules}", &modules));
            files.add("scenarios/first-year.toml", template!("scenario.toml").replace("{name}", name));
            files.add_sdk(SDK_FOLDER);
        }
        files.add(".gitignore", "/target\n*.mod\n");
        files.add("mod.toml", manifest);
        files.add("pack.toml", pack);
        files
    }
}

/// The new pack must load, so it needs whatever the dependencies require.
fn check_complete(name: &str, dependencies: &[Dependency]) -> Result<(), Problem> {
    let count =
        |name: &str| dependencies.iter().filter(|other| other.one.name().eq_ignore_ascii_case(name)).count();
    for Dependency { one, path, .. } in dependencies {
        if one.name().eq_ignore_ascii_case(name) || count(one.name()) > 1 {
            let problem = Problem::new(format!("two of the mods would be named `{}`", one.name()));
            return Err(problem
                .in_file(path)
                .with_fix("give each dependency once, and the new mod a --name of its own"));
        }
        let mut required =
            one.package.manifest().relations.iter().filter(|other| other.kind == RelationKind::Required);
        if let Some(missing) = required.find(|other| count(&other.name) == 0) {
            let problem = Problem::new(format!("`{}` needs `{}`", one.name(), missing.name));
            return Err(problem.in_file(path).with_fix("give that mod with --from too"));
        }
    }
    Ok(())
}

/// The way to `path` from `folder`, which need not exist yet, with `/` between its parts.
fn relative(path: &Path, folder: &Path) -> String {
    let (given, path, folder) = (path, real_path(path), real_path(folder));
    let shared = path.components().zip(folder.components()).take_while(|(a, b)| a == b).count();
    // Paths that share only a root are unlikely to be moved together.
    if shared <= 1 {
        return std::path::absolute(given).unwrap_or(path).to_string_lossy().into_owned();
    }
    let ups = folder.components().skip(shared).map(|_| "..".into());
    ups.chain(path.iter().skip(shared).map(|part| part.to_string_lossy())).collect::<Vec<_>>().join("/")
}
