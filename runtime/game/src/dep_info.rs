//! Reads the dep-info file in which cargo lists the source files of what it has built.

use std::path::{Path, PathBuf};

/// The local files that `artifact` was built from. It is empty if cargo has not listed them with full paths.
pub(crate) fn source_files(artifact: &Path) -> Vec<PathBuf> {
    let files = parse(&std::fs::read_to_string(artifact.with_extension("d")).unwrap_or_default());
    if files.iter().all(|file| file.is_absolute()) { files } else { Vec::new() }
}

/// The text is one rule of a makefile, `artifact: file file`. A space within a path follows a backslash.
fn parse(text: &str) -> Vec<PathBuf> {
    // No path has a zero byte, so that can stand for an escaped space while the line is split.
    let rule = text.lines().next().unwrap_or_default().replace("\\ ", "\0");
    let files = rule.split(' ').skip(1).filter(|file| !file.is_empty());
    files.map(|file| file.replace('\0', " ").into()).collect()
}

#[test]
fn paths_keep_their_spaces_and_backslashes() {
    let files = parse("C:\\my\\ mod\\a.wasm: C:\\my\\ mod\\lib.rs /b.txt\n");
    assert_eq!(files, ["C:\\my mod\\lib.rs", "/b.txt"].map(PathBuf::from));
}
