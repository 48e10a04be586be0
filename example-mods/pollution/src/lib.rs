//! Smog for the factory, in which a step is 1/60 s.
//!
//! The air is a grid without a size. It takes memory only where smog has been, and sleeps where the air is clean.

mod air;
mod bugs;
mod scrubber;

modstep_sdk::export!(
    scrubber::build,
    air::emit,
    scrubber::scrub,
    air::spread,
    bugs::provoke,
    bugs::lure,
    air::draw_haze,
    scrubber::draw_scrubber,
    bugs::Bug,
);
