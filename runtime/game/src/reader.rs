//! Watching a game from another thread, without its threads or its sandbox.

use std::sync::Arc;

use crate::{Game, Pack, Problems, Report};

/// A game between two steps. It shares the game's storage.
pub struct ReadOnlyGame {
    pack: Pack,
    world: modstep_world::ReadOnlyWorld,
}

/// Reads and draws glances, on one thread and with a pool of instances of its own.
#[derive(Default)]
pub struct WorldReader {
    /// The pack that is watched, and the same mods loaded again.
    packs: Option<(Pack, Pack)>,
    game: Option<Game>,
}

impl ReadOnlyGame {
    /// There is none after trouble has left the world half way through a step.
    pub fn of(game: &Game) -> Option<Self> {
        game.simulation.check_health().ok()?;
        Some(Self { pack: game.pack.clone(), world: game.simulation.world().read_only() })
    }
}

impl WorldReader {
    /// Turns to a newer glance. The first of each pack loads its mods again.
    pub fn look_at(&mut self, ReadOnlyGame { pack, world }: ReadOnlyGame) -> Result<(), Problems> {
        let earlier = self.game.take().map(|game| game.simulation.into_world());
        let own = match self.packs.take() {
            Some((watched, own)) if Arc::ptr_eq(&watched.0, &pack.0) => own,
            _ => pack.reload(|loader| loader.threads(1).on_progress(|_| {}))?,
        };
        self.game = Some(Game::new(own.clone(), own.simulate(world.open(earlier)), Report::default()));
        self.packs = Some((pack, own));
        Ok(())
    }

    /// Lets go of the world's storage.
    pub fn look_away(&mut self) {
        self.game = None;
    }

    /// The game as it was at the last glance, and its world's cells. It is never lent mutably, since it
    /// cannot be stepped.
    pub fn sees(&self) -> Option<(&Game, &modstep_world::World)> {
        self.game.as_ref().map(|game| (game, game.simulation.world()))
    }
}
