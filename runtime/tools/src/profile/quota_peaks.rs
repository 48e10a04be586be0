//! How close each mod comes to each of its quotas.

use modstep_core::{Quota, Quotas};
use modstep_sim::{ModId, Simulation};

use super::report::QuotaFigures;
use super::step::StepCost;

/// The quotas that start again in each step.
const STEP_QUOTAS: [Quota; 5] =
    [Quota::StepFuel, Quota::Effects, Quota::Events, Quota::Timers, Quota::LogBytes];

type Amounts = [u64; Quota::ALL.len()];

/// The highest use of each quota, for each of the simulation's mods.
pub struct QuotaPeaks(Vec<Amounts>);

impl QuotaPeaks {
    pub fn new(mod_count: usize) -> Self {
        Self(vec![Amounts::default(); mod_count])
    }

    fn raise(&mut self, mod_id: ModId, quota: Quota, amount: u64) {
        let peak = &mut self.0[mod_id.index()][quota as usize];
        *peak = amount.max(*peak);
    }

    pub fn record(&mut self, simulation: &Simulation, step: &StepCost<'_>) {
        let mut in_step = vec![Amounts::default(); self.0.len()];
        for system in &step.systems {
            for quota in STEP_QUOTAS {
                in_step[system.mod_id.index()][quota as usize] +=
                    system.after.used(quota) - system.before.used(quota);
            }
        }
        for (mod_id, amounts) in simulation.program().mod_ids().zip(in_step) {
            for quota in STEP_QUOTAS {
                self.raise(mod_id, quota, amounts[quota as usize]);
            }
            self.raise(mod_id, Quota::Rows, simulation.rows(mod_id));
            self.raise(mod_id, Quota::StateBytes, simulation.state_bytes(mod_id));
        }
    }

    /// The figures of each quota that has a limit and was used at all.
    pub fn finish(mut self, simulation: &Simulation) -> Vec<QuotaFigures> {
        let program = simulation.program();
        for system in
            program.outline().into_iter().filter(|system| !system.role.has_viewer() && !system.role.is_data())
        {
            let cost = simulation.cost(system.id);
            if system.role.prepares() {
                self.0[system.mod_id.index()][Quota::SetupFuel as usize] += cost.fuel;
            } else {
                self.raise(system.mod_id, Quota::UnitFuel, cost.unit_fuel_max);
            }
            self.raise(system.mod_id, Quota::MemoryBytes, cost.memory_bytes_max);
            self.raise(system.mod_id, Quota::QueryCells, cost.query_cells_max);
        }
        let mut figures = Vec::new();
        for ((mod_id, spec), peaks) in program.mod_ids().zip(program.mods()).zip(self.0) {
            for quota in Quota::ALL {
                let used = peaks[quota as usize];
                let limit = program.quotas(mod_id)[quota];
                if used > 0 && limit != Quotas::UNLIMITED {
                    figures.push(QuotaFigures {
                        mod_name: spec.name.clone(),
                        quota: quota.bounds().key,
                        used,
                        limit,
                    });
                }
            }
        }
        figures
    }
}
