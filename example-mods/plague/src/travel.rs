//! Where the plague meets caravans and armies.

use modstep_sdk::prelude::*;

use crate::sickness::{SPARK, STRICKEN};
use crate::tables::{Location, Toll};

/// Without the optional `trade` there are no such events, and `carry` never runs.
#[event(from = "trade")]
pub struct Arrival {
    pub origin: Ref<Location>,
    pub destination: Ref<Location>,
}

#[system(Arrival)]
pub fn carry(
    #[via(origin.contagion)] at_origin: Fx,
    #[add(destination.contagion)] brought: &mut Fx,
    cx: &mut Cx,
) {
    if at_origin > Fx::ZERO {
        *brought = SPARK;
        cx.add(cx.singleton(), Toll::infected_caravans, 1);
    }
}

#[command(from = "realm")]
pub struct March {
    pub to: Ref<Location>,
}

#[system(March, veto)]
pub fn refuse_march(#[via(to)] contagion: Fx) -> Result<(), &'static str> {
    if contagion >= STRICKEN { Err("plague.refusal.stricken") } else { Ok(()) }
}
