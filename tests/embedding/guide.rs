//! docs/embedding.md is the example `orchard`, and each of its steps works.

use std::fs::read_to_string;

use super::fetch;
use crate::process::{PATIENCE, Process};
use crate::support::{Ran, Scratch, repository};

fn blocks(language: &str) -> Vec<String> {
    let guide = read_to_string(repository("docs/embedding.md")).unwrap();
    let starts = guide.split(&format!("```{language}\n")).skip(1).map(String::from).collect::<Vec<_>>();
    starts.iter().map(|rest| rest.split_once("```").unwrap().0.into()).collect()
}

fn run(scratch: &Scratch, arguments: &str) -> Ran {
    Process::start(scratch, arguments).finish(PATIENCE).succeeds()
}

fn scratch_with_pack() -> Scratch {
    let scratch = Scratch::with_example("orchard");
    run(&scratch, "pack init my-pack");
    scratch
}

#[test]
fn its_blocks_are_the_example_and_it_prints_what_the_guide_says() {
    let example = read_to_string(repository("examples/orchard.rs")).unwrap();
    assert_eq!(example.split_once("\n\n").unwrap().1, blocks("rust").join("\n"));
    assert_eq!([run(&scratch_with_pack(), "play my-pack").stdout], *blocks("text"));
}

#[test]
fn two_farmers_end_with_the_same_orchard() {
    let scratch = scratch_with_pack();
    let mut host = Process::start(&scratch, "host my-pack");
    let visitor = run(&scratch, &format!("visit my-pack {}", host.says("hosting at ")));
    assert!(visitor.stdout.starts_with("step 12: 2 trees"), "{}", visitor.stdout);
    assert_eq!(host.finish(PATIENCE).succeeds().stdout, visitor.stdout);
}

#[test]
fn its_own_server_obeys_its_own_command() {
    let scratch = scratch_with_pack();
    let mut server = Process::start(&scratch, "dedicated my-pack 0");
    server.says("host (no seat)");
    assert_eq!(run(&scratch, "admin status --state state --json").json()["mods"][0]["name"], "orchard");
    run(&scratch, "admin stop --state state");
    server.finish(PATIENCE).succeeds();
}

#[test]
fn a_mod_is_added_from_a_repository_and_an_edit_of_the_pack_is_reloaded() {
    let scratch = Scratch::with_example("orchard");
    scratch.write(
        "fast/mod.toml",
        "[mod]\nname = \"fast\"\nversion = \"1.0.0\"\n[dependencies]\norchard = \"1\"\n",
    );
    scratch.write(
        "fast/data/patch.toml",
        "[[patch]]\ntarget = \"orchard.species.apple\"\nset = { growth = 1 }\n",
    );
    run(&scratch, "build fast -o repository/fast-1.0.0.mod");
    run(&scratch, "repo index repository");
    scratch.write("my-pack/pack.toml", "[pack]\nname = \"p\"\nrepositories = [\"../repository\"]\n");

    run(&scratch, "pack lock my-pack");

    let mut workshop = Process::start(&scratch, "workshop my-pack");
    let url = format!("http://{}", workshop.says("http://"));
    assert_eq!(run(&scratch, "add-mod my-pack fast").stdout, "1 mods changed\n");
    workshop.says("fast 1.0.0 is added");
    crate::process::eventually(|| {
        fetch(&format!("{url}api/about"), Some("null")).ok().filter(|(_, about)| about.contains("fast"))
    });
    assert!(run(&scratch, "play my-pack").stdout.contains("3 trees, 6 m"));
}
