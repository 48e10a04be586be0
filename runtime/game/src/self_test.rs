//! The determinism self-test: one game, played several ways at once, compared at every step.

use std::fmt;
use std::ops::Range;

use modstep_world::{Difference, Part, TableId, entity};
use serde::Serialize;

use crate::{Backend, Fault, Fingerprint, Game, Pack, Problems, Script, Snapshot};

const FAULTS_KEPT: usize = 10_000;

/// The thread counts that are tried beside one thread.
const THREADS: [usize; 2] = [2, 8];

/// Checks that a pack computes the same worlds however it is run.
#[derive(Clone, Debug)]
#[must_use]
pub struct SelfTest {
    steps: u64,
    seed: u64,
    script: Script,
}

/// What a [`SelfTest`] found.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct SelfTestReport {
    /// How many steps ran.
    pub step: u64,
    /// The fingerprint after them, on one thread.
    pub fingerprint: Fingerprint,
    /// The ways of running that were compared with one thread.
    pub trials: Vec<String>,
    /// The first 10,000 faults on one thread. A fault that happens in every trial alike is no divergence.
    pub faults: Vec<Fault>,
    /// The first difference, if there was one.
    pub divergence: Option<Divergence>,
}

/// Where a trial first differed from the run on one thread.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Divergence {
    /// The way of running that differed.
    pub trial: String,
    /// How many steps had run; zero means that the setup differed.
    pub step: u64,
    /// The first table that differs, unless only the fuel does.
    pub table: Option<String>,
    /// The first entity in it that differs, as `slot:generation`.
    pub entity: Option<String>,
    /// What of it differs: a column, `(life)` or `(sleep)`; or else `(fuel)`.
    pub column: Option<String>,
    /// The value on one thread, and in the trial.
    pub values: Option<[String; 2]>,
    /// The systems that have written there.
    pub systems: Vec<String>,
}

/// One way of running the game.
struct Trial {
    name: String,
    game: Game,
    /// The steps before which the game is saved and loaded.
    reloads: Range<u64>,
    /// What each system had used before the last load.
    earlier_fuel: Vec<u64>,
}

impl SelfTest {
    /// A test of so many steps, from seed zero and without commands.
    pub fn new(steps: u64) -> Self {
        Self { steps, seed: 0, script: Script::new() }
    }

    /// The seed with which the game begins.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// The commands that are given.
    pub fn script(self, script: Script) -> Self {
        Self { script, ..self }
    }

    /// Runs the test, and calls `on_step` after each step that all trials agree on.
    ///
    /// # Errors
    ///
    /// The pack cannot be loaded again, or a step fails. A divergence is no error, and is in the report.
    pub fn run(&self, pack: &Pack, mut on_step: impl FnMut(u64)) -> Result<SelfTestReport, Problems> {
        let start = |threads, backend| {
            pack.reload(|loader| loader.threads(threads).backend(backend))?.start(self.seed)
        };
        // A game that does without signal handlers must not get them from a test.
        let compiled = match pack.0.loader.backend {
            Backend::Pulley => Backend::CraneliftWithoutSignals,
            backend => backend,
        };
        let mut reference = start(1, compiled)?;
        let mut trials = Vec::new();
        for threads in THREADS {
            trials.push(Trial::new(format!("{threads} threads"), start(threads, compiled)?, 0..0));
        }
        trials.push(Trial::new("Pulley".into(), start(pack.0.loader.threads, Backend::Pulley)?, 0..0));
        // A reload at every step could hide what goes wrong only some steps after one.
        let once = self.steps / 2;
        for (name, reloads) in [
            ("a reload at every step".into(), 0..self.steps),
            (format!("a reload at step {once}"), once..once + 1),
        ] {
            trials.push(Trial::new(name, reference.pack().start(self.seed)?, reloads));
        }

        let mut faults = reference.setup_report().faults.clone();
        let divergence = loop {
            let divergence = trials.iter_mut().find_map(|trial| trial.compare(&mut reference));
            let step = reference.world().step();
            if divergence.is_some() || step == self.steps {
                break divergence;
            }
            on_step(step);
            faults.append(&mut reference.step(self.script.at(step))?.faults);
            faults.truncate(FAULTS_KEPT);
            for trial in &mut trials {
                trial.reload_if_due(step)?;
                trial.game.step(self.script.at(step))?;
            }
        };
        let step = reference.world().step();
        let trials = trials.into_iter().map(|trial| trial.name).collect();
        Ok(SelfTestReport { step, fingerprint: reference.fingerprint(), trials, faults, divergence })
    }
}

impl Trial {
    fn new(name: String, game: Game, reloads: Range<u64>) -> Self {
        Self { name, earlier_fuel: vec![0; game.simulation.costs().len()], game, reloads }
    }

    fn fuel(&self) -> impl Iterator<Item = u64> {
        self.game
            .simulation
            .costs()
            .iter()
            .zip(&self.earlier_fuel)
            .map(|(cost, earlier)| cost.counted_fuel() + earlier)
    }

    fn reload_if_due(&mut self, step: u64) -> Result<(), Problems> {
        if self.reloads.contains(&step) {
            self.earlier_fuel = self.fuel().collect();
            self.game = self.game.pack().resume(&Snapshot::from_bytes(&self.game.snapshot().to_bytes()?)?)?;
        }
        Ok(())
    }

    fn compare(&mut self, reference: &mut Game) -> Option<Divergence> {
        let found = if self.game.fingerprint() == reference.fingerprint() {
            compare_fuel(reference, self)?
        } else {
            locate(reference, &mut self.game)
        };
        Some(Divergence { trial: self.name.clone(), step: reference.world().step(), ..found })
    }
}

/// Fuel is not in the fingerprint, but a difference in it becomes a desync once a mod runs short.
fn compare_fuel(ours: &Game, theirs: &Trial) -> Option<Divergence> {
    let fuels =
        ours.simulation.costs().iter().zip(theirs.fuel()).map(|(cost, fuel)| [cost.counted_fuel(), fuel]);
    let (position, fuels) = fuels.enumerate().find(|(_, [a, b])| a != b)?;
    let outline = ours.simulation.program().outline();
    Some(Divergence {
        column: Some("(fuel)".into()),
        values: Some(fuels.map(|fuel| fuel.to_string())),
        systems: outline
            .iter()
            .filter(|system| system.id.index() == position)
            .map(|system| system.name.into())
            .collect(),
        ..Divergence::default()
    })
}

fn locate(ours: &mut Game, theirs: &mut Game) -> Divergence {
    let our_world = ours.simulation.world_mut();
    let their_world = theirs.simulation.world_mut();
    let mut tables = (0..our_world.tables().len()).map(TableId);
    let Some(table) =
        tables.find(|table| our_world[*table].fingerprint() != their_world[*table].fingerprint())
    else {
        return Divergence::default();
    };
    let found = Divergence { table: Some(our_world[table].schema().name.clone()), ..Divergence::default() };
    let Some(Difference { slot, part }) = our_world[table].differences(&mut their_world[table]).next() else {
        return found;
    };
    let column = if let Part::Column(column) = part { Some(column) } else { None };
    Divergence {
        entity: Some(entity::label(our_world[table].id(slot))),
        column: Some(part.label(our_world[table].schema())),
        values: Some([&*our_world, &*their_world].map(|world| world.show(table, slot, part))),
        systems: ours.simulation.writers(table, column).into_iter().map(String::from).collect(),
        ..found
    }
}

impl fmt::Display for Divergence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "the run with {} first differs from the run with 1 thread after step {}",
            self.trial, self.step
        )?;
        let places = [("table", &self.table), ("entity", &self.entity), ("column", &self.column)];
        for (what, name) in places {
            if let Some(name) = name {
                write!(f, "\n  {what}: {name}")?;
            }
        }
        if let Some([ours, theirs]) = &self.values {
            write!(f, "\n  values: {theirs} instead of {ours}")?;
        }
        write!(
            f,
            "\n  written by: {}",
            if self.systems.is_empty() { "no system".into() } else { self.systems.join(", ") }
        )
    }
}
