//! A modder's likeliest mistakes give an error on their own line that says what to write.
//!
//! In each file of `cases/`, `//~` marks a line and gives words that its error must contain. No other line
//! may have an error. The `.stderr` file beside it pins the whole report; `TRYBUILD=overwrite` renews that.

use std::fs;
use std::path::Path;

#[test]
fn the_compiler_gives_the_pinned_reports() {
    trybuild::TestCases::new().compile_fail("tests/cases/*.rs");
}

#[test]
fn the_pinned_reports_are_at_the_mistakes_and_say_what_to_write() {
    let (mut expected, mut report) = (Vec::new(), String::new());
    for file in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases")).unwrap() {
        let path = file.unwrap().path();
        let text = fs::read_to_string(&path).unwrap();
        if path.extension().unwrap() == "stderr" {
            report += &format!("\n{text}");
            continue;
        }
        for (line, text) in (1..).zip(text.lines()) {
            let place = format!("{}:{line}:", path.file_name().unwrap().display());
            expected.extend(text.split_once("//~ ").map(|(_, words)| (place, words.to_owned())));
        }
    }

    let report = report.replace("\nwarning", "\0warning").replace("\nerror", "\0error");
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
