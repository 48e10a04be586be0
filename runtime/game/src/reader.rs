//! Reading a game from another thread, without using the game's threads or its sandbox.

use std::sync::Arc;

use crate::stored_image::StoredImage;
use crate::{Game, Pack, Problems, Report};

/// A game between two steps. It shares the game's storage.
pub struct ReadOnlyGame {
    pack: Pack,
    world: modstep_world::ReadOnlyWorld,
    /// The same pages, so that they count towards what the game's snapshots may keep in memory.
    image: Arc<StoredImage>,
}

/// Reads and draws a [`ReadOnlyGame`] on one thread, with a sandbox of its own.
#[derive(Default)]
pub struct WorldReader {
    /// The pack that is watched, and the same mods loaded again for this reader.
    packs: Option<(Pack, Pack)>,
    game: Option<Game>,
    image: Option<Arc<StoredImage>>,
}

impl ReadOnlyGame {
    /// Gives `None` if trouble has stopped the game half way through a step.
    pub fn of(game: &Game) -> Option<Self> {
        game.simulation.check_health().ok()?;
        let world = game.simulation.world();
        let image = Arc::new(StoredImage::new(world.image(), None));
        image.mark_as_lent();
        game.pinned.add(&image);
        Some(Self { pack: game.pack.clone(), world: world.read_only(), image })
    }
}

impl WorldReader {
    /// Replaces the game that it reads. The first game of each pack makes it load the mods again.
    pub fn open(&mut self, ReadOnlyGame { pack, world, image }: ReadOnlyGame) -> Result<(), Problems> {
        let earlier = self.game.take().map(|game| game.simulation.into_world());
        self.image = Some(image);
        let own = match self.packs.take() {
            Some((watched, own)) if Arc::ptr_eq(&watched.0, &pack.0) => own,
            _ => pack.reload(|loader| loader.threads(1).on_progress(|_| {}))?,
        };
        self.game = Some(Game::new(own.clone(), own.simulate(world.open(earlier)), Report::default()));
        self.packs = Some((pack, own));
        Ok(())
    }

    /// Releases the world's storage.
    pub fn close(&mut self) {
        self.game = None;
        self.image = None;
    }

    /// The game that is open. It is never lent mutably, since it must not be stepped.
    pub fn game(&self) -> Option<&Game> {
        self.game.as_ref()
    }
}
