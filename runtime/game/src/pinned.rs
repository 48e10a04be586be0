//! Limits the memory that a game's snapshots keep in use.
//!
//! A snapshot shares the world's pages, and keeps the old one of each page that the game then writes. Checkpoints,
//! saves and late joiners each hold one, so together they could keep many copies of the world.

use std::io;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::{Duration, Instant};

use modstep_sim::Simulation;
use modstep_world::World;

use crate::stored_image::StoredImage;

/// Snapshots may always keep this much, so that a small game never needs a file.
const FREE_BYTES: u64 = 64 << 20;
/// Measuring looks at every page. Steps run at least this many times as long between two measurements, and cannot
/// copy much of the world in that time.
const MEASURING_SPACING: u32 = 50;
/// After the file could not be written, steps run for this long before the next attempt.
const RETRY_TIME: Duration = Duration::from_secs(10);

#[derive(Default)]
pub(crate) struct PinnedImages {
    /// The oldest first, each with the bytes that it had when it was taken.
    images: Mutex<Vec<(Weak<StoredImage>, u64)>>,
    /// How long steps must still run before the next measurement.
    wait: Duration,
}

impl PinnedImages {
    pub fn add(&self, image: &Arc<StoredImage>) {
        let bytes = image.content().image.page_bytes();
        let mut images = self.images.lock().unwrap_or_else(PoisonError::into_inner);
        images.retain(|(image, _)| image.strong_count() > 0);
        images.push((Arc::downgrade(image), bytes));
    }

    /// Moves the oldest snapshots to files in `folder`, until the world, the writes that a run buffers and the
    /// snapshots are together well under three times the world. Call it before each step.
    pub fn trim(
        &mut self,
        simulation: &Simulation,
        last_step_time: Duration,
        folder: &Path,
    ) -> io::Result<()> {
        let images = self.images.get_mut().unwrap_or_else(PoisonError::into_inner);
        images.retain(|(image, _)| image.strong_count() > 0);
        self.wait = self.wait.saturating_sub(last_step_time);
        if images.iter().map(|(_, bytes)| bytes).sum::<u64>() <= FREE_BYTES || !self.wait.is_zero() {
            return Ok(());
        }
        let started = Instant::now();
        let images: Vec<_> = images.iter().filter_map(|(image, _)| image.upgrade()).collect();
        let world = simulation.world();
        let bytes_max =
            (world.page_bytes() / 4 * 7).saturating_sub(simulation.buffered_bytes_max()).max(FREE_BYTES);
        let mut bytes = pinned_bytes(&images, world);
        self.wait = started.elapsed() * MEASURING_SPACING;
        for image in &images {
            if bytes <= bytes_max {
                break;
            }
            image.spill(world, folder).inspect_err(|_| self.wait = RETRY_TIME)?;
            bytes = pinned_bytes(&images, world);
        }
        Ok(())
    }

    /// The bytes that are in memory only because snapshots have them.
    pub fn bytes(&self, world: &World) -> u64 {
        let images = self.images.lock().unwrap_or_else(PoisonError::into_inner);
        pinned_bytes(&images.iter().filter_map(|(image, _)| image.upgrade()).collect::<Vec<_>>(), world)
    }
}

/// A page that several snapshots share counts for the latest of them.
fn pinned_bytes(images: &[Arc<StoredImage>], world: &World) -> u64 {
    let mut bytes = 0;
    for (position, image) in images.iter().enumerate() {
        let later = images.get(position + 1).map(|later| later.content());
        let later = later.as_ref().map(|later| &later.image);
        image.content().image.visit_own_pages(world, later, |_, cells| bytes += 8 * cells.len() as u64);
    }
    bytes
}
