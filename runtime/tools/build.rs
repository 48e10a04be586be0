//! Puts the SDK's sources in the command, for `modstep new` to hand to each new mod.
//!
//! Each crate says where it is, so this works in a checkout and from packaged crates alike.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let mut list = String::from("&[\n");
    for (place, folder) in modstep_sdk::__private::SOURCE_FOLDERS {
        let folder = Path::new(folder);
        let mut files = files_under(&folder.join("src"))?;
        files.extend(Some(folder.join("golden.txt")).filter(|file| file.exists()));
        files.sort();
        println!("cargo::rerun-if-changed={}", folder.join("src").display());
        for file in &files {
            let parts = file.strip_prefix(folder).unwrap_or(file).iter().map(|part| part.to_string_lossy());
            let name = format!("{place}/{}", parts.collect::<Vec<_>>().join("/"));
            _ = writeln!(list, "    ({name:?}, include_str!({file:?})),");
        }
    }
    fs::write(PathBuf::from(env::var_os("OUT_DIR").unwrap_or_default()).join("sdk_sources.rs"), list + "]\n")
}

fn files_under(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        match entry?.path() {
            path if path.is_dir() => files.append(&mut files_under(&path)?),
            path if path.extension().is_some_and(|extension| extension == "rs") => files.push(path),
            _ => {}
        }
    }
    Ok(files)
}
