//! Each problem that can suggest a command: its kind, and its fix for a game's players and for a command.
//!
//! The command's name holds for a whole process, so this file is a test program of its own.

#[allow(dead_code, reason = "the other test program uses the rest")]
#[path = "mods/support.rs"]
mod support;

use std::fs;

use std::sync::{Arc, Mutex};

use modstep_mods::{
    CancelToken, Compare, Installation, LoadOptions, NoBuilder, Notice, ProblemKind, Problems, check_lock,
    difference, init_pack, load_pack, lock_pack, set_command_name, sync_pack, write_index,
};

use crate::support::{Scratch, manifest};

/// The subcommand that is suggested, the problem's kind, and a way to bring the problem about.
type Case = (&'static str, ProblemKind, fn(&Scratch) -> Problems);

const CASES: &[Case] = &[
    ("pack init", ProblemKind::NotFound, |scratch| scratch.load().unwrap_err()),
    ("pack add", ProblemKind::InvalidInput, |scratch| {
        scratch.write("mod.toml", manifest("a", "")).load().unwrap_err()
    }),
    ("pack add", ProblemKind::InvalidInput, |scratch| {
        let file = scratch.publish("a", "").path("repo/a-1.0.0.mod");
        load_pack(&file, &scratch.options(), &NoBuilder).unwrap_err()
    }),
    ("pack add", ProblemKind::AlreadyExists, |scratch| {
        init_pack(&scratch.ask_for("").path(""), None, &[]).unwrap_err()
    }),
    ("pack lock", ProblemKind::NotFound, |scratch| {
        check_lock(&scratch.ask_for("").path(""), &scratch.options(), &NoBuilder).unwrap_err()
    }),
    ("pack lock", ProblemKind::NotFound, |scratch| {
        sync_pack(&scratch.ask_for("").path(""), None, &scratch.options(), &NoBuilder).unwrap_err()
    }),
    ("pack lock", ProblemKind::ModSetMismatch, |scratch| {
        lock(scratch.publish("a", "").ask_for("a = { path = 'repo/a-1.0.0.mod' }"));
        scratch.publish("a", "# edited").load().unwrap_err()
    }),
    ("pack update", ProblemKind::Damaged, |scratch| {
        scratch.ask_for("").write("pack.lock", "rot").load().unwrap_err()
    }),
    ("pack update a", ProblemKind::NotFound, |scratch| {
        lock(scratch.publish("a", "").ask_for("a = '1'"));
        fs::remove_file(scratch.path("repo/a-1.0.0.mod")).unwrap();
        scratch.load().unwrap_err()
    }),
    ("pack export", ProblemKind::Damaged, |scratch| {
        let file = scratch.path("empty.modpack");
        let mut archive = zip::ZipWriter::new(fs::File::create(&file).unwrap());
        archive.start_file("notes.txt", zip::write::SimpleFileOptions::default()).unwrap();
        archive.finish().unwrap();
        load_pack(&file, &scratch.options(), &NoBuilder).unwrap_err()
    }),
    ("pack install", ProblemKind::NotFound, |scratch| {
        Installation::new(scratch.path("")).verify(&CancelToken::new()).unwrap_err()
    }),
    ("pack install", ProblemKind::NotFound, |scratch| {
        let installation = Installation::new(scratch.path("installed"));
        installation.install(&scratch.ask_for("").path(""), &scratch.options(), &NoBuilder).unwrap();
        installation.rollback(&scratch.options()).unwrap_err()
    }),
    ("repo index", ProblemKind::Damaged, |scratch| {
        scratch.write("repo/index.json", "rot").ask_for("a = '1'").load().unwrap_err()
    }),
    ("repo index", ProblemKind::Damaged, |scratch| {
        write_index(&scratch.publish("a", "").path("repo"), &LoadOptions::default()).unwrap();
        scratch.publish("a", "# edited").ask_for("a = '1'").load().unwrap_err()
    }),
    ("build", ProblemKind::Unsupported, |scratch| {
        scratch.write("a/mod.toml", manifest("a", "")).write("a/Cargo.toml", "");
        scratch.ask_for("a = { path = 'a' }").load().unwrap_err()
    }),
    ("pack add a@=1.0.0", ProblemKind::ModSetMismatch, |_| compare(&[], &[("a", "")])),
    ("pack remove a", ProblemKind::ModSetMismatch, |_| compare(&[("a", "")], &[])),
];

fn lock(scratch: &Scratch) {
    lock_pack(&scratch.path(""), None, &scratch.options(), &NoBuilder).unwrap();
}

fn compare(ours: &[(&str, &str)], theirs: &[(&str, &str)]) -> Problems {
    let identity = |mods| Scratch::with_mods(mods, "").load().unwrap().identity();
    difference(&identity(ours), &identity(theirs), Compare::Lobby).problems()
}

fn warning_of_a_stale_lock() -> String {
    let scratch = Scratch::with_mods(&[("a", "")], "");
    lock(&scratch);
    scratch.write("a/data/new.toml", "");
    let warnings = Arc::new(Mutex::new(String::new()));
    let heard = warnings.clone();
    let listener = move |notice: Notice<'_>| {
        if let Notice::Warning(text) = notice {
            heard.lock().unwrap().push_str(text);
        }
    };
    let options = LoadOptions { listener: Some(Arc::new(listener)), ..scratch.options() };
    load_pack(&scratch.path(""), &options, &NoBuilder).unwrap();
    warnings.lock().unwrap().clone()
}

/// Each case's subcommand, and the text that may suggest it.
fn hints() -> Vec<(&'static str, String)> {
    let mut hints = vec![("pack lock", warning_of_a_stale_lock())];
    for (subcommand, kind, provoke) in CASES {
        let problems = provoke(&Scratch::new());
        assert_eq!(problems.kind(), *kind, "{problems}");
        let fix = problems.iter().next().unwrap().fix().expect("every case has a fix");
        hints.push((subcommand, fix.to_owned()));
    }
    hints
}

#[test]
fn a_command_is_suggested_only_once_it_has_a_name() {
    for (subcommand, text) in hints() {
        assert!(!text.is_empty());
        assert!(!text.contains("modstep") && !text.contains(&format!(" {subcommand}`")), "{text}");
    }
    set_command_name("harbour");
    for (subcommand, text) in hints() {
        assert!(text.contains(&format!("`harbour {subcommand}")) && !text.contains("modstep"), "{text}");
    }
}
