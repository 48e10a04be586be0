//! A server whose mods have large tables, and change all of them in every step.

use super::{PATIENCE, Process, Site};
use crate::memory::wide_pack;
use crate::support::Scratch;

fn wide_site(config: &str, mods: usize, first_pages: u32, later_pages: u32) -> Site {
    let site = Site::new(config);
    let source = Scratch::new();
    site.scratch.export(&wide_pack(&source, mods, first_pages, later_pages), "old.modpack");
    site.run("pack install old.modpack --into mods").succeeds();
    site
}

#[test]
#[cfg(target_os = "linux")]
fn a_mod_within_its_state_bytes_takes_a_server_to_less_than_three_times_that() {
    let mut site = wide_site("threads = 2\n[rules]\nspeed = \"max\"\n[saves]\nautosave = 1\n", 1, 15, 0);
    site.start();
    site.run_on(35);
    let status = std::fs::read_to_string(format!("/proc/{}/status", site.server().id())).unwrap();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB")).unwrap();
    let peak_mib = peak.trim().parse::<u64>().unwrap() >> 10;
    println!("The server's resident memory peaked at {peak_mib} MiB.");
    assert!(peak_mib < 3 * 128);
}

#[test]
fn a_game_that_outgrows_the_memory_limit_stops_with_the_largest_mods_and_loses_nothing() {
    // In step 3 the state grows from 17 MB to 33 MB, which the first limit allows until the step has ended.
    for (limit, step) in [(220, 4), (190, 3)] {
        let mut site = wide_site("[rules]\nspeed = \"max\"\n", 2, 1, 1);
        let line = format!("{} --memory-limit {limit}", site.serve_line());
        let mentions = ["At worst this pack needs", &format!("its limit is {limit} MB"), "`wide0` (17 MB)"];
        Process::start(&site.scratch, &line).finish(PATIENCE).refuses(&mentions);

        site.start();
        assert!(site.server().stderr.contains(&format!("step {step}: going on from")));
        site.ask("pause");
        let (step, fingerprint) = site.world();
        assert_eq!(site.run(&format!("run mods --steps {step} --json")).json()["fingerprint"], fingerprint);
    }
}

#[test]
fn a_setup_that_outgrows_the_memory_limit_stops_before_it_has_made_the_world() {
    let site = wide_site("memory_limit = 160\n", 40, 1, 0);
    site.run(&site.serve_line()).refuses(&["the game cannot start", "needs 179 MB", "`wide0` (9 MB)"]);
}
