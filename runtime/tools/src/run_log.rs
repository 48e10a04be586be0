//! What a run ends with: the date, the tables, their totals, each mod's cost and the fingerprint.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::time::Duration;

use crate::{Date, Fault, Game, Standing, Table};
use serde::Serialize;
use serde_json::{Map, json};

use crate::cli::answer::Answer;
use modstep_game::internal::{columns, thousands};

/// The faults that are listed in the JSON. The rest are only counted, so that memory stays bounded.
pub const FAULTS_KEPT: usize = 10_000;

/// What happened during a run.
#[derive(Default)]
pub struct Happenings {
    pub refusals: Vec<Refusal>,
    faults: Vec<Fault>,
    fault_count: usize,
    /// How many steps took each number of microseconds.
    step_times: BTreeMap<u128, u64>,
}

#[derive(Serialize)]
pub struct Refusal {
    pub step: u64,
    pub seat: Option<u32>,
    pub command: String,
    pub reason: String,
}

#[derive(Serialize)]
struct ModCost {
    name: String,
    version: String,
    standing: Option<Standing>,
    fuel: u64,
    setup_fuel: u64,
    ms: f64,
}

impl Happenings {
    pub fn note_step(&mut self, time: Duration) {
        *self.step_times.entry(time.as_micros()).or_default() += 1;
    }

    pub fn note_fault(&mut self, fault: Fault) {
        self.fault_count += 1;
        if self.faults.len() < FAULTS_KEPT {
            self.faults.push(fault);
        }
    }

    fn steps(&self) -> u64 {
        self.step_times.values().sum()
    }

    /// The median and the longest step, in milliseconds.
    fn step_ms(&self) -> [f64; 2] {
        let (mut seen, steps) = (0, self.steps());
        let median = self.step_times.iter().find(|(_, count)| {
            seen += **count;
            seen * 2 > steps
        });
        [median, self.step_times.last_key_value()]
            .map(|time| time.map_or(0.0, |(micros, _)| *micros as f64 / 1e3))
    }
}

pub fn summarise(game: &mut Game, happenings: Happenings) -> Answer {
    let (fingerprint, world, mods) = (game.fingerprint(), game.world(), mod_costs(game));
    let (step, steps, [median, max]) = (world.step(), happenings.steps().max(1), happenings.step_ms());
    let moment = match game.pack().steps_per_second().map(|pace| step / u64::from(pace.max(1))) {
        Some(seconds) => format!("{}:{:02}:{:02} of play", seconds / 3600, seconds / 60 % 60, seconds % 60),
        None => {
            let date = Date::from_day(step.cast_signed());
            format!("{}, year {}", date.to_string().rsplit_once(' ').unwrap_or_default().0, date.year())
        }
    };
    let shown = world.tables().filter(|table| {
        matches!(table.kind(), "entity" | "singleton") && !table.name().starts_with("modstep.")
    });
    let totals: Vec<_> = shown.map(|table| (table, table.totals())).collect();

    let mut text =
        format!("{}: step {} ({moment})\n\n", crate::printable(game.pack().name()), thousands(step));
    let mut rows = vec![["Table", "Rows", "Totals"].map(String::from).into()];
    rows.extend(totals.iter().filter_map(|(table, totals)| table_row(*table, totals)));
    _ = writeln!(text, "{}", columns(&rows, &[1]));
    let mut rows = vec![["Mod", "Fuel a step", "ms a step"].map(String::from).into()];
    rows.extend(mods.iter().map(|cost| {
        let standing = if cost.standing == Some(Standing::Running) { "" } else { "suspended" };
        let name = format!("{} {}", cost.name, cost.version);
        vec![name, thousands(cost.fuel / steps), format!("{:.3}", cost.ms / steps as f64), standing.into()]
    }));
    _ = writeln!(text, "{}", columns(&rows, &[1, 2]));
    let (faults, refusals) = (happenings.fault_count, happenings.refusals.len());
    _ = writeln!(text, "A step took {median:.2} ms (median), and at most {max:.2} ms.");
    _ = writeln!(text, "Faults: {faults}. Refused commands: {refusals}.\nFingerprint: {fingerprint}");

    let totals = totals.iter().flat_map(|(table, totals)| {
        totals
            .iter()
            .map(|(column, total)| (format!("{}.{column}", table.name()), json!(i64::try_from(*total).ok())))
    });
    let json = json!({
        "step": step,
        "seed": world.seed().to_string(),
        "fingerprint": fingerprint,
        "mod_set": game.pack().mod_set_hash(),
        "tables": world.tables().map(|table| (table.name().to_owned(), json!(table.len()))).collect::<Map<_, _>>(),
        "totals": totals.collect::<Map<_, _>>(),
        "mods": mods,
        "faults": happenings.faults,
        "fault_count": faults,
        "refusals": happenings.refusals,
        "step_ms": { "median": median, "max": max },
    });
    Answer::new(text, json)
}

fn table_row(table: Table<'_>, totals: &[(String, i128)]) -> Option<Vec<String>> {
    let asleep =
        (table.awake() < table.len()).then(|| format!("{} asleep", thousands(table.len() - table.awake())));
    let totals: Vec<_> =
        totals.iter().map(|(column, total)| format!("{column} {}", thousands(total))).chain(asleep).collect();
    let is_worth_a_line = table.kind() == "entity" || !totals.is_empty();
    is_worth_a_line.then(|| vec![table.name().to_owned(), thousands(table.len()), totals.join("; ")])
}

fn mod_costs(game: &Game) -> Vec<ModCost> {
    let mut by_mod: BTreeMap<String, (u64, u64, Duration)> = BTreeMap::new();
    for cost in game.costs() {
        let (fuel, setup_fuel, time) = by_mod.entry(cost.mod_name).or_default();
        if cost.is_setup {
            *setup_fuel += cost.fuel;
        } else {
            (*fuel, *time) = (fuel.saturating_add(cost.fuel), *time + cost.time);
        }
    }
    let costs = game.pack().mods().into_iter().map(|one| {
        let (fuel, setup_fuel, time) = by_mod.remove(&one.name).unwrap_or_default();
        let (standing, ms) = (game.standing(&one.name), time.as_secs_f64() * 1e3);
        ModCost { name: one.name, version: one.version, standing, fuel, setup_fuel, ms }
    });
    costs.collect()
}
