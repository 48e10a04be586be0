//! How close each mod comes to each of its quotas.

use crate::{Game, Pack};
use modstep_core::{Quota, Quotas};
use modstep_game::internal::GameInternals;
use modstep_sim::ModId;
use serde::Serialize;

use super::Spent;
use modstep_game::internal::{columns, thousands};

const FOR_A_STEP: [Quota; 5] =
    [Quota::StepFuel, Quota::Effects, Quota::Events, Quota::Timers, Quota::LogBytes];

type Amounts = [u64; Quota::ALL.len()];

/// For each of the simulation's mods, the most of each quota that it has used.
pub struct Headroom(Vec<Amounts>);

#[derive(Serialize)]
pub struct QuotaFigures {
    #[serde(rename = "mod")]
    mod_name: String,
    quota: &'static str,
    used: u64,
    limit: u64,
}

impl Headroom {
    pub fn new(pack: &Pack) -> Self {
        Self(vec![Amounts::default(); pack.mods().len()])
    }

    fn raise(&mut self, mod_id: ModId, quota: Quota, amount: u64) {
        let peak = &mut self.0[mod_id.index()][quota as usize];
        *peak = amount.max(*peak);
    }

    pub fn note_step(&mut self, game: &mut Game, spent: &[Spent<'_>]) {
        let mut in_step = vec![Amounts::default(); self.0.len()];
        for (spent, quota) in spent.iter().flat_map(|spent| FOR_A_STEP.map(|quota| (spent, quota))) {
            in_step[spent.mod_id.index()][quota as usize] +=
                spent.after.used(quota) - spent.before.used(quota);
        }
        for (mod_id, amounts) in game.simulation().program().mod_ids().zip(in_step) {
            FOR_A_STEP.into_iter().for_each(|quota| self.raise(mod_id, quota, amounts[quota as usize]));
            self.raise(mod_id, Quota::Rows, game.simulation().rows(mod_id));
            self.raise(mod_id, Quota::StateBytes, game.simulation().state_bytes(mod_id));
        }
    }

    /// The quotas of which anything was used.
    pub fn finish(mut self, game: &mut Game) -> Vec<QuotaFigures> {
        let simulation = game.simulation();
        for system in
            simulation.program().outline().into_iter().filter(|system| system.role != modstep_sim::Role::View)
        {
            let cost = simulation.cost(system.id);
            match system.role.prepares() {
                true => self.0[system.mod_id.index()][Quota::SetupFuel as usize] += cost.fuel,
                false => self.raise(system.mod_id, Quota::UnitFuel, cost.unit_fuel_max),
            }
            self.raise(system.mod_id, Quota::MemoryBytes, cost.memory_bytes_max);
            self.raise(system.mod_id, Quota::QueryCells, cost.query_cells_max);
        }
        let program = simulation.program();
        let figures = program.mod_ids().zip(program.mods()).zip(self.0).flat_map(|((mod_id, spec), used)| {
            Quota::ALL.map(|quota| {
                let (mod_name, used, limit) =
                    (spec.name.clone(), used[quota as usize], program.quotas(mod_id)[quota]);
                QuotaFigures { mod_name, quota: quota.bounds().key, used, limit }
            })
        });
        figures.filter(|figures| figures.used > 0 && figures.limit != Quotas::UNLIMITED).collect()
    }
}

pub fn table(quotas: &[QuotaFigures]) -> String {
    let mut rows = vec![["Mod", "Quota", "Used", "Limit", "Left"].map(String::from).into()];
    rows.extend(quotas.iter().map(|QuotaFigures { mod_name, quota, used, limit }| {
        let left = u128::from(limit.saturating_sub(*used)) * 100 / u128::from(*limit).max(1);
        vec![mod_name.clone(), quota.to_string(), thousands(used), thousands(limit), format!("{left}%")]
    }));
    columns(&rows, &[2, 3, 4])
}
