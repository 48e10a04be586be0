//! Whether commands would be refused. They are tried on a copy of the world, at a bounded cost.

use std::collections::HashMap;

use modstep_sim::{Command, Forecast, Trials, Trouble, ViewerRunner};

/// Why a spectator's commands are refused.
pub(super) const NO_SEAT: &str = "only a player in a seat can send commands";
/// The most commands that are tried for one panel in one frame. A native handler's time has no other bound.
const TRIALS_MAX: usize = 256;
/// The answers are forgotten when they and their commands have this many bytes.
const REMEMBERED_BYTES_MAX: usize = 4 << 20;

/// The answers for one state of one world, so that a paused game tries nothing twice.
#[derive(Default)]
pub(super) struct Forecasts {
    /// The game's id and its step.
    moment: (u64, u64),
    known: HashMap<Vec<u8>, Forecast>,
    bytes: usize,
}

/// What one panel may still spend on trials.
pub(super) struct Budget {
    fuel: u64,
    whole_fuel: u64,
    trials: usize,
}

/// Answers for one call of a viewer. The world is copied when the first command is tried.
pub(super) struct Forecaster<'a> {
    forecasts: &'a mut Forecasts,
    runner: &'a ViewerRunner,
    world: &'a modstep_world::World,
    trials: Option<Trials<'a>>,
}

impl Budget {
    pub fn new(fuel: u64) -> Self {
        Self { fuel, whole_fuel: fuel, trials: TRIALS_MAX }
    }
}

impl<'a> Forecaster<'a> {
    pub fn new(
        forecasts: &'a mut Forecasts,
        runner: &'a ViewerRunner,
        game_id: u64,
        world: &'a modstep_world::World,
    ) -> Self {
        let moment = (game_id, world.step);
        if forecasts.moment != moment || forecasts.bytes > REMEMBERED_BYTES_MAX {
            forecasts.moment = moment;
            forecasts.known.clear();
            forecasts.bytes = 0;
        }
        Self { forecasts, runner, world, trials: None }
    }

    /// Why a command would be refused, if it would and the budget is enough to find that out.
    pub fn refusal(&mut self, command: &Command, budget: &mut Budget) -> Result<Option<String>, Trouble> {
        let Some(seat) = command.seat else { return Ok(Some(NO_SEAT.into())) };
        let key = match command.to_bytes() {
            Ok(bytes) => bytes,
            Err(error) => return Ok(Some(format!("the command cannot be sent: {error}"))),
        };
        let forecast = match self.forecasts.known.get(&key) {
            Some(known) => known.clone(),
            None if budget.trials == 0 || budget.fuel == 0 => Forecast::Unknown,
            None => {
                budget.trials -= 1;
                let had_whole_fuel = budget.fuel == budget.whole_fuel;
                let trials = self.trials.get_or_insert_with(|| self.runner.trials(self.world));
                let forecast = trials.forecast(seat, command, &mut budget.fuel)?;
                // With the fuel that the others leave in the next frame, there may yet be an answer.
                if forecast != Forecast::Unknown || had_whole_fuel {
                    let reason_bytes =
                        if let Forecast::Refused(reason) = &forecast { reason.len() } else { 0 };
                    self.forecasts.bytes += key.len() + size_of::<Forecast>() + reason_bytes;
                    self.forecasts.known.insert(key, forecast.clone());
                }
                forecast
            }
        };
        Ok(if let Forecast::Refused(reason) = forecast { Some(reason) } else { None })
    }
}
