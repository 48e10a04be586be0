//! A player of `realm` whose world goes wrong once, for the browser's test of desyncs. No command can cause that.
//!
//! Its arguments are the host's address and the pack. It leaves after two minutes at the latest.

use std::time::{Duration, Instant};

use modstep::session::{Event, Key, Participant};
use modstep::{Loader, Problems};
use modstep_game::internal::GameInternals;

const LIFETIME: Duration = Duration::from_secs(120);

fn main() -> Result<(), Problems> {
    let arguments: Vec<_> = std::env::args().collect();
    let [_, address, pack] = &arguments[..] else { panic!("give the host's address and the pack") };
    let pack = Loader::new().build_sources(true).load(pack)?;
    let mut session = Participant::new(Key::generate()?, "<img src=x>").join(&pack, address)?;
    let started = Instant::now();
    let mut is_wrong = false;
    while started.elapsed() < LIFETIME {
        match session.poll(Duration::from_millis(20)) {
            Some(Event::Agreed { .. }) if !is_wrong => {
                let Some(game) = session.game_mut() else { continue };
                let world = game.simulation_mut().world_mut();
                let table = world.find("realm.country").expect("the pack has realm");
                let colour = world[table].schema().column("realm", "colour").expect("a country has a colour");
                is_wrong = world[table].set(colour, 7, &[1234]);
            }
            Some(Event::Ended(outcome)) => return outcome,
            _ => {}
        }
    }
    Ok(())
}
