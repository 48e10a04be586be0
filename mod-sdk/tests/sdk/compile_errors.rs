//! A modder's likeliest mistakes give an error on their own line that says what to write.
//!
//! In each file of `mistakes/`, `//~` marks a line and gives words that its error must contain. No
//! other line may have an error.

use std::fs;
use std::path::Path;
use std::process::Command;

#[test]
fn mistakes_are_reported_where_they_are_made() {
    let sdk = Path::new(env!("CARGO_MANIFEST_DIR"));
    let project = Path::new(env!("CARGO_TARGET_TMPDIR")).join("sdk-mistakes");
    let mut manifest = format!(
        "[workspace]\n[package]\nname = \"mistakes\"\nedition = \"2024\"\n\
         [dependencies]\nmodstep-sdk = {{ path = {sdk:?} }}\n"
    );
    let mut expected = Vec::new();
    for file in fs::read_dir(sdk.join("tests/sdk/mistakes")).unwrap() {
        let path = file.unwrap().path();
        manifest += &format!("[[bin]]\nname = {:?}\npath = {path:?}\n", path.file_stem().unwrap());
        for (line, text) in (1..).zip(fs::read_to_string(&path).unwrap().lines()) {
            let place = format!("{}:{line}:", path.file_name().unwrap().display());
            expected.extend(text.split_once("//~ ").map(|(_, words)| (place, words.to_owned())));
        }
    }
    fs::create_dir_all(&project).unwrap();
    fs::write(project.join("Cargo.toml"), manifest).unwrap();
    let output = Command::new(env!("CARGO"))
        .args(["check", "--offline", "--keep-going", "--color=never", "--target-dir=target"])
        .current_dir(&project)
        .output()
        .unwrap();

    let report = format!("\n{}", String::from_utf8_lossy(&output.stderr)).replace("\nwarning", "\0warning");
    let report = report.replace("\nerror", "\0error");
    let errors: Vec<_> = (report.split('\0').filter(|message| message.starts_with("error")))
        .filter_map(|error| Some((error.lines().find(|line| line.contains("--> "))?, error)))
        .collect();
    assert!(expected.len() >= 10);
    for (place, words) in &expected {
        // The error quotes the marked line, which holds the words too.
        let says = |error: &str| error.lines().any(|line| line.contains(words) && !line.contains("//~"));
        let found = errors.iter().any(|(at, error)| at.contains(place) && says(error));
        assert!(found, "no error at {place} says {words:?}:\n{report}");
    }
    for (at, error) in errors {
        assert!(expected.iter().any(|(place, _)| at.contains(place)), "an error is elsewhere:\n{error}");
    }
}
