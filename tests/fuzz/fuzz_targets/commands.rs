//! A command as JSON survives a round trip, and a step takes it or refuses it.

#![no_main]

use std::sync::{Arc, LazyLock};

use modstep_sim::{Command, Program, Simulation, Workers};
use modstep_world::World;

static FARM: LazyLock<(Arc<Program>, World, Workers)> = LazyLock::new(|| {
    let (program, blank) = modstep_fuzz::farm();
    (Arc::new(program), blank, Workers::new(1, 8 << 20).unwrap())
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Ok(command) = serde_json::from_slice::<Command>(input) else { return };
    assert_eq!(serde_json::from_slice::<Command>(&serde_json::to_vec(&command).unwrap()).unwrap(), command);
    let (program, blank, workers) = FARM.clone();
    let mut simulation = Simulation::new(program, blank, workers, true);
    simulation.set_up().unwrap();
    assert_eq!(simulation.step(&[command]).unwrap().refusals.len(), 1);
    World::restore(simulation.world().image(), 2).unwrap();
});
