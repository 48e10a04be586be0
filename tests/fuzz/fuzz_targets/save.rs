//! A save is refused, or else its world can be shown, saved again and migrated.

#![no_main]

use std::sync::{Arc, LazyLock};

use modstep_fuzz::sealing::{pack_save_frame, seal};
use modstep_sim::migrate::{Destination, Previous};
use modstep_sim::save::{self, FORMAT, Save};
use modstep_sim::{Program, Simulation, Workers};
use modstep_world::World;

static FARM: LazyLock<(Arc<Program>, World, Workers)> = LazyLock::new(|| {
    let (program, blank) = modstep_fuzz::farm();
    (Arc::new(program), blank, Workers::new(1, 8 << 20).unwrap())
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    _ = save::read::<()>(input, 1);
    let Ok(Save { mut world, attachments, .. }) =
        save::read_unproven::<()>(&seal(&FORMAT, input, pack_save_frame)[..], 1)
    else {
        return;
    };
    for table in world.tables() {
        for (position, column) in table.schema().columns.iter().enumerate() {
            table
                .alive()
                .iter()
                .for_each(|slot| _ = world.decode(&column.ty, table.column(position).get(slot)));
        }
    }
    let (mut bytes, fingerprint) = (Vec::new(), world.fingerprint());
    save::write(&Save { about: (), world: &world.image(), fingerprint, attachments }, 1, &mut bytes).unwrap();
    save::read::<()>(&bytes[..], 1).unwrap();

    let (program, blank, workers) = &*FARM;
    let previous = [Previous { name: "farm", version: semver::Version::new(1, 0, 0), has_changed: true }];
    let destination = Destination { program, migrating: program.clone(), blank, workers };
    if let Ok(migrated) = destination.take_in(&world, &previous) {
        Simulation::new(program.clone(), migrated.world, workers.clone(), true).step(&[]).ok();
    }
});
