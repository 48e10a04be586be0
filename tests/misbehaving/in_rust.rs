//! Guests written with the SDK; tests/guests/unruly has their vices.

use super::case::rust;
use super::guest::Place::{self, Command, Parallel, Serial, Setup};
use super::guest::THINGS;

cases! {
    endless_loop_in_setup: rust(Setup, "endless_loop").faults("`setup_fuel` quota");
    endless_loop_in_a_system: rust(Parallel, "endless_loop").faults("`unit_fuel` quota");
    endless_loop_in_a_command: rust(Command, "endless_loop").faults("`unit_fuel` quota");
    recursion_through_function_pointers: rust(Serial, "recursion_through_pointers").faults("stack overflow");
    recursion_with_large_frames: rust(Parallel, "large_frames").faults("outside its memory");
    memory_hog: rust(Parallel, "memory_hog").faults("`memory_bytes` quota");
    spawn_flood: rust(Parallel, "spawn_flood").faults("`rows` quota");
    event_flood: rust(Serial, "event_flood").faults("`events` quota");
    notice_flood: rust(Command, "notice_flood").faults("`events` quota");
    log_flood: rust(Parallel, "log_flood").faults("out of fuel");
    costly_queries: rust(Parallel, "costly_queries").faults("out of fuel");
    a_forged_reference: rust(Serial, "forged_reference").faults("bad value");
    an_index_out_of_bounds: rust(Parallel, "index_out_of_bounds").faults("index out of bounds");
    a_panic_within_a_panic: rust(Parallel, "panic_within_panic").faults("");
    a_counter_in_a_static: changes_counts_alike(Parallel, "static_counter");
    a_counter_in_a_static_of_a_serial_system: changes_counts_alike(Serial, "static_counter");
    iteration_over_a_hash_map: changes_counts_alike(Parallel, "hash_map_order");
    addresses_as_numbers: changes_counts_alike(Parallel, "addresses");
}

/// The vice must reach the world, or its being the same everywhere would prove nothing.
fn changes_counts_alike(place: Place, vice: &str) {
    assert!(rust(place, vice).is_harmless().history("unruly.thing.count")[1] > 10 * THINGS);
}

#[test]
fn without_a_vice_it_only_counts() {
    assert_eq!(rust(Parallel, "none").is_harmless().history("unruly.thing.count")[4], 4 * THINGS);
}

#[test]
fn deep_recursion_is_traced_to_its_function() {
    let trace = rust(Parallel, "deep_recursion").faults("stack overflow");
    assert!(trace.faults[0].backtrace[0].contains("unruly::vices::descend"), "{:?}", trace.faults);
}

#[test]
fn a_panic_after_writes_and_a_spawn_is_reported_with_its_line() {
    for place in [Setup, Parallel, Serial, Command] {
        let trace = rust(place, "panic_after_changes").faults("the sky fell");
        assert!(trace.faults[0].reason.contains("vices.rs:"), "{:?}", trace.faults);
    }
}
