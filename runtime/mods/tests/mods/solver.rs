//! Choosing versions from a repository.

use proptest::prelude::*;
use serde_json::json;

use crate::downloads::Server;
use crate::support::{Scratch, assert_refused, labels, manifest, seeded};

#[test]
fn the_newest_versions_that_fit_together_are_chosen() {
    let scratch = Scratch::new();
    scratch.publish("base 1.0.0", "").publish("base 1.9.0", "").publish("base 2.0.0", "");
    scratch.publish("base 1.10.0", "api = \"2\"").publish("base 1.11.0-rc.1", "");
    scratch
        .publish("app 1.0.0", "[dependencies]\nbase = \"1\"\nextra = { version = \"1\", optional = true }");
    scratch.publish("app 1.1.0", "[dependencies]\nbase = \"1\"\n[conflicts]\nextra = \"*\"");
    scratch.publish("extra 1.0.0", "[dependencies]\nart = { version = \"1\", ordered = false }");
    scratch.publish("extra 2.0.0", "").publish("art", "[dependencies]\nextra = \"1\"");
    assert_eq!(labels(&scratch.ask_for("app = \"1\"").load().unwrap()), ["base 1.9.0", "app 1.1.0"]);
    let both = ["base 1.9.0", "extra 1.0.0", "app 1.0.0", "art 1.0.0"];
    assert_eq!(labels(&scratch.ask_for("app = \"=1.0.0\"\nextra = \"*\"").load().unwrap()), both);
    assert_eq!(labels(&scratch.ask_for("base = \"1.11.0-rc.1\"").load().unwrap()), ["base 1.11.0-rc.1"]);

    scratch
        .write("mine/mod.toml", manifest("base 1.2.0", ""))
        .ask_for("app = \"1\"\nbase = { path = \"mine\" }");
    assert_eq!(labels(&scratch.load().unwrap()), ["base 1.2.0", "app 1.1.0"]);
}

#[test]
fn a_failure_lists_its_facts_in_plain_words() {
    let scratch = Scratch::new();
    scratch
        .publish("base 1.0.0", "")
        .publish("base 2.0.0", "")
        .publish("war", "[dependencies]\nbase = \"2\"");
    scratch
        .publish("trade 1.0.0", "[dependencies]\nbase = \"1\"")
        .publish("trade 1.1.0", "[dependencies]\nbase = \"1\"");
    let problems = scratch.ask_for("trade = \"1\"\nwar = \"1\"").load().unwrap_err();
    let expected = "no version of `base` fits
- the pack asks for `trade` ^1
- the pack asks for `war` ^1
- `trade` 1.1.0, 1.0.0 needs `base` ^1
- `war` 1.0.0 needs `base` ^2
- the repositories have `base` 2.0.0, 1.0.0";
    assert_eq!(
        problems.iter().map(|one| (one.message(), one.line())).collect::<Vec<_>>(),
        [(expected, Some(6))]
    );
}

#[test]
fn separate_failures_are_all_in_one_report() {
    let scratch = Scratch::new();
    scratch
        .publish("a", "[dependencies]\ngone = \"1\"\nlost = \"1\"\nloop = \"1\"\n[conflicts]\nrival = \"*\"");
    scratch.publish("loop", "[dependencies]\na = \"1\"").publish("rival", "[dependencies]\nvanished = \"1\"");
    scratch.publish("future", "api = \"2\"").publish("plague", "");
    let expected = [
        "`gone` is missing",
        "`lost` is missing",
        "`vanished` is missing",
        "`a` conflicts with `rival`",
        "`future` was made for another engine|needs the mod API ^2",
        "`plage` is missing|did you mean `plague`",
        "no version of `plague` fits|the repositories have `plague` 1.0.0",
        "cycle: a -> loop -> a",
    ];
    let wanted = "a = \"1\"\nrival = \"1\"\nfuture = \"1\"\nplage = \"1\"\nplague = \"3\"";
    assert_refused(scratch.ask_for(wanted).load(), &expected);
}

/// Loads a chain of mods on a small stack. An index alone is enough for a failure, so it has no files.
fn check_chain(length: usize, minor_versions: usize, last: (&str, &str), expected: &'static str) {
    let scratch = Scratch::new();
    let zeros = "0".repeat(64);
    let listing = |count: usize| {
        let number = count / minor_versions;
        let minor = count % minor_versions;
        let next = format!("m{}", number + 1);
        let (name, kind) = if number == length - 1 { last } else { (&*next, "required") };
        let relation = json!({"name": name, "version": "1", "kind": kind, "ordered": true});
        json!({"name": format!("m{number}"), "version": format!("1.{minor}.0"), "file": "x.mod", "size": 1,
            "sha256": zeros, "digest": zeros, "client": false, "api": "*", "relations": [relation]})
    };
    let index = json!({"format": 1, "mods": (0..length * minor_versions).map(listing).collect::<Vec<_>>()});
    let server = Server::start(scratch.write("repo/index.json", index.to_string()), |_, _, body| Ok(body));
    server.ask_for(&scratch, "m0 = \"1\"");
    let load = move || assert_refused(scratch.load(), &[expected]);
    std::thread::Builder::new().stack_size(256 << 10).spawn(load).unwrap().join().unwrap();
}

#[test]
fn a_failure_at_the_end_of_a_long_chain_is_found_with_little_stack() {
    check_chain(10_000, 3, ("gone", "required"), "`gone` is missing|the pack asks for `m0`");
    check_chain(2_000, 1, ("m0", "conflict"), "`m1999` conflicts with `m0`");
}

const MODS: usize = 4;
const VERSIONS: usize = 2;

/// For each mod, version and other mod: a kind of relation (3 and up are none), and a major version (0 is any).
type Relations = [[[(u8, usize); MODS]; VERSIONS]; MODS];

/// Whether these major versions, with 0 for an absent mod, break no rule.
fn is_valid(relations: &Relations, chosen: [usize; MODS]) -> bool {
    let holds = |one: usize, other: usize| {
        let (kind, major) = relations[one][chosen[one] - 1][other];
        let matches = chosen[other] != 0 && (major == 0 || major == chosen[other]);
        [matches, matches || chosen[other] == 0, !matches, true][usize::from(kind.min(3))]
    };
    let present = (0..MODS).filter(|&one| chosen[one] != 0);
    chosen[0] != 0
        && chosen[1] != 0
        && present.into_iter().all(|one| (0..MODS).all(|other| other == one || holds(one, other)))
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn the_solver_agrees_with_trying_everything(
        relations in prop::array::uniform(prop::array::uniform(prop::array::uniform((0..6u8, 0..=VERSIONS)))),
    ) {
        let (relations, scratch): (Relations, _) = (relations, Scratch::new());
        for (one, version) in (0..MODS).flat_map(|one| (0..VERSIONS).map(move |version| (one, version))) {
            let mut lines = String::new();
            for (other, (kind, major)) in relations[one][version].into_iter().enumerate().filter(|found| found.0 != one) {
                let wanted = if major == 0 { "*".into() } else { major.to_string() };
                lines += &match kind {
                    0 | 1 => format!("dependencies.m{other} = {{ version = \"{wanted}\", optional = {}, ordered = false }}\n", kind == 1),
                    2 => format!("conflicts.m{other} = \"{wanted}\"\n"),
                    _ => String::new(),
                };
            }
            let package = crate::support::package(&[("mod.toml", &(lines + &manifest(&format!("m{one} {}.0.0", version + 1), "")))]);
            scratch.write(&format!("repo/{}", package.file_name()), package.to_archive().unwrap());
        }
        let choice = |code: usize| std::array::from_fn(|one| code / (VERSIONS + 1).pow(one as u32) % (VERSIONS + 1));
        let is_solvable = (0..(VERSIONS + 1).pow(MODS as u32)).any(|code| is_valid(&relations, choice(code)));
        match scratch.ask_for("m0 = \"*\"\nm1 = \"*\"").load() {
            Ok(set) => {
                let major = |one| set.all().find(|found| found.name() == format!("m{one}")).map_or(0, |found| found.package.manifest().version.major as usize);
                prop_assert!(is_valid(&relations, std::array::from_fn(major)), "{:?}", labels(&set));
            }
            Err(problems) => {
                prop_assert!(!is_solvable, "{problems}");
                prop_assert!(problems.iter().all(|problem| problem.fix().is_some() && problem.line().is_some()), "{problems}");
            }
        }
    }
}
