//! What the game adds to every pack. The game and its modding command both load packs with this.

pub mod base;

use modstep::{Loader, NativeMod, Service};
use modstep_sdk::{Point, fx};

pub fn loader() -> Loader {
    let base = NativeMod::from_manifest(include_str!("mod.toml"), base::MOD)
        .file("data/hulls.toml", include_str!("data/hulls.toml"))
        .file("locale/en.toml", include_str!("locale/en.toml"));
    // The map is the game's own data, and no part of the world. Mods pay fuel to ask about it.
    let depth = Service::new("depth", |(at,): (Point,), fuel| {
        fuel.pay(200)?;
        Ok(fx!(3) + (at.x / 4 + at.y).sin() * 2)
    });
    Loader::new().native(base).service(depth).stages(["weather", "update", "sail"])
}
