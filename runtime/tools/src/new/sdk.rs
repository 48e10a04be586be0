//! The copy of the SDK that comes with a new mod.

use std::path::Path;

use modstep_mods::{Problem, ProblemKind, Problems, command_hint};

use super::files::{Files, cannot_write};

/// The folder in which a mod keeps the SDK. It has the same layout as modstep's repository, so the paths in
/// panic messages, and with them the mod's digest, are the same whichever of the two the mod is built against.
pub const SDK_FOLDER: &str = "modstep";

const SOURCES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/sdk_sources.rs"));
const MANIFESTS: [(&str, &str); 3] = [
    ("mod-sdk", include_str!("../../templates/sdk.toml.txt")),
    ("mod-sdk/macros", include_str!("../../templates/macros.toml.txt")),
    ("runtime/core", include_str!("../../templates/core.toml.txt")),
];

pub fn add_sdk(files: &mut Files, folder: &str) {
    for (place, text) in MANIFESTS {
        files.add(
            format!("{folder}/{place}/Cargo.toml"),
            text.replace("{version}", env!("CARGO_PKG_VERSION")),
        );
    }
    for (path, text) in SOURCES {
        files.add(format!("{folder}/{path}"), *text);
    }
}

/// Replaces the SDK in the folder of a mod that [`NewMod`](crate::NewMod) made with this release's SDK.
///
/// # Errors
///
/// [`ProblemKind::InvalidInput`] if the folder has no such SDK. If a file cannot be written, the old SDK
/// stays as it was, or the error says where it is.
pub fn update_sdk(mod_folder: impl AsRef<Path>) -> Result<(), Problems> {
    let mod_folder = mod_folder.as_ref();
    let current = mod_folder.join(SDK_FOLDER);
    // With a Cargo.toml at its top, the folder is a checkout of modstep itself.
    if !current.join("mod-sdk/src/lib.rs").is_file() || current.join("Cargo.toml").exists() {
        let maker = command_hint("the tool for new mods", |command| format!("`{command} new`"));
        let problem = Problem::new(format!("this is not an SDK that {maker} wrote"))
            .with_kind(ProblemKind::InvalidInput)
            .in_file(current);
        return Err(problem.with_fix("name the folder of a mod that it made").into());
    }
    let staging = tempfile::tempdir_in(mod_folder).map_err(cannot_write(mod_folder))?;
    let mut files = Files::default();
    add_sdk(&mut files, "new");
    files.write(staging.path())?;
    let old = staging.path().join("old");
    modstep_os::rename(&current, &old).map_err(cannot_write(&current))?;
    if let Err(error) = modstep_os::rename(&staging.path().join("new"), &current) {
        let mut problem = cannot_write(&current)(error);
        if modstep_os::rename(&old, &current).is_err() {
            // Dropping the staging folder would delete the only SDK that the mod has.
            _ = staging.keep();
            problem =
                problem.with_fix(format!("move the old SDK back from {}, and try again", old.display()));
        }
        return Err(problem.into());
    }
    Ok(())
}
