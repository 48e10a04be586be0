//! How far a frame is between the last two copies of the world.

use std::time::{Duration, Instant};

use bevy_ecs::prelude::*;

/// Says which step the mirrored tables show, and how far to interpolate towards it.
#[derive(Resource, Clone, Copy, Debug)]
pub struct StepProgress {
    step: Option<u64>,
    fraction: f32,
    arrival: Instant,
    /// How long the steps between the last two copies last at the game's speed.
    duration: Duration,
}

impl Default for StepProgress {
    fn default() -> Self {
        Self { step: None, fraction: 1.0, arrival: Instant::now(), duration: Duration::ZERO }
    }
}

impl StepProgress {
    /// How many steps had run when the mirrored rows were copied. There is none until the world has arrived.
    pub fn step(&self) -> Option<u64> {
        self.step
    }

    /// From 0, at which to show each row's `previous`, to 1, at which to show its `current`. It is always 1 in a game
    /// of unlimited speed.
    pub fn fraction(&self) -> f32 {
        self.fraction
    }

    /// Starts moving towards a new copy. Without a speed, it is shown at once.
    pub(crate) fn begin(&mut self, step: u64, steps_per_second: Option<u32>, now: Instant) {
        /// A peer that has caught up should not spend as long again showing that.
        const STEPS_MAX: u64 = 4;
        let steps = step.saturating_sub(self.step.unwrap_or(step)).min(STEPS_MAX);
        let duration = steps_per_second.and_then(|speed| Duration::from_secs(steps).checked_div(speed));
        *self =
            Self { step: Some(step), fraction: 0.0, arrival: now, duration: duration.unwrap_or_default() };
    }

    fn advance_to(&mut self, now: Instant) {
        let elapsed = now.saturating_duration_since(self.arrival);
        self.fraction = if elapsed < self.duration { elapsed.div_duration_f32(self.duration) } else { 1.0 };
    }
}

pub(crate) fn advance(mut progress: ResMut<StepProgress>) {
    progress.advance_to(Instant::now());
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_copy_is_reached_in_the_time_that_its_steps_take() {
        let start = Instant::now();
        let mut progress = StepProgress::default();
        let mut fraction = |step, speed, milliseconds| {
            progress.begin(step, speed, start);
            progress.advance_to(start + Duration::from_millis(milliseconds));
            progress.fraction()
        };
        assert_eq!(fraction(7, Some(4), 0), 1.0, "there is nothing before the first copy");
        assert_eq!(fraction(8, Some(4), 125), 0.5);
        assert_eq!(fraction(10, Some(4), 125), 0.25);
        assert_eq!(fraction(11, Some(4), 900), 1.0);
        assert_eq!(fraction(12, None, 0), 1.0);
    }
}
