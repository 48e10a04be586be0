//! Puts the SDK's sources into this crate, so that each new mod can be given a copy.
//!
//! Each of the SDK's crates tells where it is, so this works both in a checkout and from packaged crates.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let mut list = String::from("&[\n");
    for (place, folder) in modstep_sdk::__private::SOURCE_FOLDERS {
        let folder = Path::new(folder);
        let mut files = rust_files_under(&folder.join("src"))?;
        let golden_vectors = folder.join("golden.txt");
        if golden_vectors.exists() {
            files.push(golden_vectors);
        }
        files.sort();
        println!("cargo::rerun-if-changed={}", folder.join("src").display());
        for file in &files {
            let parts = file.strip_prefix(folder).unwrap_or(file).iter().map(|part| part.to_string_lossy());
            let name = format!("{place}/{}", parts.collect::<Vec<_>>().join("/"));
            _ = writeln!(list, "    ({name:?}, include_str!({file:?})),");
        }
    }
    let out_folder = PathBuf::from(env::var_os("OUT_DIR").unwrap_or_default());
    fs::write(out_folder.join("sdk_sources.rs"), list + "]\n")
}

fn rust_files_under(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            files.append(&mut rust_files_under(&path)?);
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            files.push(path);
        }
    }
    Ok(files)
}
