//! A description, alone and on top of `farm`, is refused or else gives a world that can be restored.

#![no_main]

use modstep_fuzz::{FARM, plan};
use modstep_sim::Program;
use modstep_world::World;

libfuzzer_sys::fuzz_target!(|text: &str| {
    for plan in [plan(text, None), plan(FARM, Some(text))].into_iter().flatten() {
        for program in [Program::link(&plan), Program::link_for_migration(&plan)].into_iter().flatten() {
            World::restore(program.blank_world(0, &[]).unwrap().image(), plan.mods.len() + 1).unwrap();
        }
    }
});
