//! `modstep check`.

use std::path::{Path, PathBuf};

use crate::{Problem, Problems, printable};
use clap::Args;
use modstep_game::internal;
use modstep_game::internal::{LoaderInternals, PackInternals};
use modstep_mods::{LoadedMod, Location, Package};
use modstep_sim::Description;
use serde_json::json;

use crate::cli::answer::Answer;
use crate::cli::file_kind::FileKind;
use crate::cli::terminal::Terminal;

pub const COMPONENT_BYTES_MAX: u64 = 64 << 20;

/// Check a mod or a pack, and report all its problems
#[derive(Args)]
#[command(after_help = "Example:\n  modstep check example-mods/packs/realm")]
pub struct Check {
    /// A mod's folder, a .mod file, a bare component, or a pack
    path: PathBuf,
}

impl Check {
    /// A folder that is both a mod and a pack is checked as both.
    pub fn run(self, terminal: &Terminal) -> Result<Answer, Problems> {
        let is_pack = modstep_mods::is_pack(&self.path);
        if !is_pack || self.path.join("mod.toml").exists() {
            check_mod(&self.path, terminal)?;
        }
        if is_pack {
            terminal.loader().load(&self.path)?.mod_set().check_files()?;
        }
        let text = format!("{}: no problems", printable(&self.path.to_string_lossy()));
        Ok(Answer::new(text, json!({ "problems": [] })))
    }
}

/// Builds a mod if need be, and checks all that can be checked without its dependencies.
pub fn check_mod(path: &Path, terminal: &Terminal) -> Result<(LoadedMod, Description), Problems> {
    let loader = terminal.loader();
    let path = path.parent().filter(|_| path.ends_with("mod.toml")).map_or(path, |folder| match folder {
        folder if folder == Path::new("") => Path::new("."),
        folder => folder,
    });
    let is_archive = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("mod"));
    let package = if path.is_file() && !is_archive {
        bare_component(path)?
    } else {
        Package::load(path, &*loader.builder())?
    };
    let one = LoadedMod::new(package, Location::Folder(path.to_owned()));
    let mut problems = one.package.check_files().err().unwrap_or_default();
    let description = problems.keep(internal::describe(&loader, &one));
    problems.or_ok((one, description.unwrap_or_default()))
}

/// A file that is neither a pack nor a `.mod`, as the code of a mod that has nothing else.
fn bare_component(path: &Path) -> Result<Package, Problems> {
    let bytes = modstep_mods::read_file(path, COMPONENT_BYTES_MAX)?;
    if bytes.starts_with(b"PK") {
        return Package::from_archive(path, &bytes);
    }
    if path.extension().is_some_and(|extension| extension == "rs") {
        return Err(Problem::new("this is source code, not wasm")
            .in_file(path)
            .with_fix("name the mod's folder")
            .into());
    }
    if let Some(kind) = FileKind::of(path) {
        let problem =
            Problem::new(format!("this is {kind}, and a mod or a pack is needed here")).in_file(path);
        return Err(problem.with_fix("name a mod's or a pack's folder, a .mod file or a .modpack").into());
    }
    modstep_sandbox::validate(&bytes, &[]).map_err(|found| internal::refusals(path, found))?;
    let manifest = "[mod]\nname = \"component\"\nversion = \"0.0.0\"\n";
    Package::from_files(path, [("mod.toml".into(), manifest.into()), ("mod.wasm".into(), bytes)].into())
}
