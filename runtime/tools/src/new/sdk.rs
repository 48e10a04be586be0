//! The files of a new mod, and the SDK that comes with it.

use std::fs;
use std::path::Path;

use crate::Problem;

/// Where a mod keeps the SDK. Within it the layout is this repository's, so that paths in panic messages,
/// and with them the mod's digest, are the same whichever of the two it is built against.
pub const SDK_FOLDER: &str = "modstep";

const SDK_SOURCES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/sdk_sources.rs"));

macro_rules! template {
    ($name:literal) => {
        include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/runtime/tools/templates/", $name, ".txt"))
    };
}
pub(super) use template;

#[derive(Default)]
pub struct Files(Vec<(String, String)>);

impl Files {
    pub fn add(&mut self, path: impl Into<String>, text: impl Into<String>) {
        self.0.push((path.into(), text.into()));
    }

    pub fn add_sdk(&mut self, folder: &str) {
        let manifests = [
            ("mod-sdk", template!("sdk.toml")),
            ("mod-sdk/macros", template!("macros.toml")),
            ("runtime/core", template!("core.toml")),
        ];
        for (place, text) in manifests {
            self.add(
                format!("{folder}/{place}/Cargo.toml"),
                text.replace("{version}", env!("CARGO_PKG_VERSION")),
            );
        }
        SDK_SOURCES.iter().for_each(|(path, text)| self.add(format!("{folder}/{path}"), *text));
    }

    pub fn write(&self, folder: &Path) -> Result<(), Problem> {
        self.0.iter().try_for_each(|(path, text)| {
            let path = folder.join(path);
            fs::create_dir_all(path.parent().unwrap_or(folder))
                .and_then(|()| fs::write(&path, text))
                .map_err(|error| failed(&path, &error))
        })
    }
}

/// The new SDK is written beside the old, so that a failure leaves one of them whole.
pub fn replace_sdk(mod_folder: &Path) -> Result<(), Problem> {
    let current = mod_folder.join(SDK_FOLDER);
    if !current.join("mod-sdk/src/lib.rs").is_file() || current.join("Cargo.toml").exists() {
        let problem = Problem::new("this is not an SDK that `modstep new` wrote").in_file(current);
        return Err(problem.with_fix("name the folder of a mod that it made"));
    }
    let staging = tempfile::tempdir_in(mod_folder).map_err(|error| failed(mod_folder, &error))?;
    let mut files = Files::default();
    files.add_sdk("new");
    files.write(staging.path())?;
    let [old, new] = ["old", "new"].map(|name| staging.path().join(name));
    fs::rename(&current, &old)
        .and_then(|()| fs::rename(new, &current).inspect_err(|_| _ = fs::rename(&old, &current)))
        .map_err(|error| failed(&current, &error))
}

fn failed(path: &Path, error: &std::io::Error) -> Problem {
    Problem::new(format!("cannot write here: {error}"))
        .in_file(path)
        .with_fix("choose a folder that you can write to")
}
