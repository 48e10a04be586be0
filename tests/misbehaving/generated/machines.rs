//! Plays a generated pack in several ways, and checks the results.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use modstep::{Command, Standing};
use modstep_core::{Code, Quota};
use modstep_sandbox::{Backend, Options, STACK_BYTES, Sandbox};
use modstep_sim::save::{self, Save};
use modstep_sim::{
    Description, Mod, Plan, Program, Prototypes, Report, Scope, Service, Setting, Simulation, Workers,
};
use modstep_world::{TableId, Type};

use super::pack::{GeneratedMod, GeneratedPack};
use super::{Tally, modules};

const MEMORY_BYTES: u64 = 4 << 16;

/// A fault that is planted to prove a check.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sabotage {
    None,
    PanicInAService,
    /// On the machine whose name has these words.
    ChangeACell(&'static str),
    FirstMeteringRules,
}

pub struct Machines {
    /// For Cranelift and for Pulley: the sandbox, and the interpreter in it.
    runtimes: [(Sandbox, Arc<dyn Code>); 2],
    one_thread: Workers,
    eight_threads: Workers,
}

/// A pack, without the mods that the host refused.
struct Linked<'a> {
    pack: &'a GeneratedPack,
    mods: Vec<&'a GeneratedMod>,
    program: Arc<Program>,
}

/// One way of running a game.
struct Machine<'a> {
    name: &'static str,
    program: &'a Arc<Program>,
    workers: &'a Workers,
    reloads: bool,
}

/// What a game shows after its setup or a step, as far as all machines must agree on it.
#[derive(Debug, PartialEq)]
struct Outcome {
    fingerprint: u64,
    faults: Vec<modstep::Fault>,
    shortages: Vec<modstep::Shortage>,
    log: Vec<modstep::LogLine>,
    refusals: Vec<Option<String>>,
    fuel: u64,
}

fn count(tally: &mut Tally, name: &str, amount: usize) {
    if amount > 0 {
        *tally.entry(name.into()).or_default() += amount as u64;
    }
}

impl Machines {
    pub fn new() -> Self {
        let interpreter = modules::interpreter();
        let runtimes = [Backend::Cranelift, Backend::Pulley].map(|backend| {
            let sandbox = Sandbox::new(Options { backend, workers: 8, cache_folder: None }).unwrap();
            let code: Arc<dyn Code> =
                Arc::new(sandbox.load(&interpreter, Default::default(), MEMORY_BYTES).unwrap());
            (sandbox, code)
        });
        let [one_thread, eight_threads] = [1, 8].map(|threads| Workers::new(threads, STACK_BYTES).unwrap());
        Self { runtimes, one_thread, eight_threads }
    }

    /// The error says what was found.
    pub fn check(&self, pack: &GeneratedPack, sabotage: Sabotage, tally: &mut Tally) -> Result<(), String> {
        let checked = catch_unwind(AssertUnwindSafe(|| self.compare(pack, sabotage, tally)));
        checked.unwrap_or_else(|_| Err("the host panicked".into()))
    }

    fn compare(&self, pack: &GeneratedPack, sabotage: Sabotage, tally: &mut Tally) -> Result<(), String> {
        let (linked, on_pulley) = self.link(pack, sabotage)?;
        let program = &linked.program;
        let first = Machine { name: "one thread", program, workers: &self.one_thread, reloads: false };
        let (expected, shapes) = first.play(&linked, sabotage, tally)?;
        let others = [
            Machine { name: "8 threads", workers: &self.eight_threads, ..first },
            Machine { name: "Pulley with reloads", program: &on_pulley, reloads: true, ..first },
        ];
        for machine in others {
            let (outcomes, their_shapes) = machine.play(&linked, sabotage, &mut Tally::new())?;
            if let Some((step, (ours, theirs))) =
                expected.iter().zip(&outcomes).enumerate().find(|(_, (a, b))| a != b)
            {
                return Err(format!(
                    "after {step} steps, {} gave {theirs:#?} and one thread {ours:#?}",
                    machine.name
                ));
            }
            if their_shapes != shapes {
                return Err(format!("{} drew other shapes", machine.name));
            }
        }
        count(tally, "packs", 1);
        count(tally, "mods that were refused", pack.mods.len() - linked.mods.len());
        count(tally, "mods that ran", linked.mods.iter().filter(|one| !one.behaves()).count());
        count(tally, "mods that were compiled", linked.mods.iter().filter(|one| one.is_compiled).count());
        count(tally, "shapes", shapes.len());
        Ok(())
    }

    /// Links the pack for Cranelift and for Pulley. A mod that is refused is left out, as an absent dependency of the
    /// later ones.
    fn link<'a>(
        &self,
        pack: &'a GeneratedPack,
        sabotage: Sabotage,
    ) -> Result<(Linked<'a>, Arc<Program>), String> {
        let mut plan = Plan { fault_policy: pack.fault_policy, ..Plan::new(Vec::new()) };
        plan.metering_1_until = if sabotage == Sabotage::FirstMeteringRules { u64::MAX } else { 0 };
        plan.services = pack.mods.iter().map(script_service).chain([halving_service(sabotage)]).collect();
        for (position, one) in pack.mods.iter().enumerate() {
            let Ok(description) = Description::parse(&one.description, &one.name) else { continue };
            let earlier = pack.mods[..if one.behaves() { position.min(1) } else { position }].iter();
            plan.mods.push(Mod {
                name: one.name.clone(),
                version: "1.0.0".parse().unwrap(),
                client: false,
                dependencies: earlier.map(|earlier| earlier.name.clone()).collect(),
                quotas: one.quotas,
                settings: vec![Setting {
                    name: "level".into(),
                    scope: Scope::Runtime,
                    ty: Type::Int,
                    value: 1,
                    text: String::new(),
                    min: 0,
                    max: 99,
                }],
                description,
                code: None,
            });
        }
        while let Err(errors) = Program::link(&plan) {
            plan.mods.retain(|spec| errors.iter().all(|error| error.mod_name != spec.name));
        }
        let is_linked = |one: &&GeneratedMod| plan.mods.iter().any(|spec| spec.name == one.name);
        let mods: Vec<_> = pack.mods.iter().filter(is_linked).collect();
        if mods.iter().filter(|one| one.behaves()).count() < 2 {
            return Err("a mod that behaves was refused".into());
        }
        let compiled: Vec<_> = mods
            .iter()
            .map(|one| one.is_compiled.then(|| modules::compile(&one.description, &one.scripts)))
            .collect();
        let [program, on_pulley] = self.runtimes.each_ref().map(|(sandbox, interpreter)| {
            for ((spec, one), component) in plan.mods.iter_mut().zip(&mods).zip(&compiled) {
                spec.code = Some(component.as_ref().map_or(interpreter.clone(), |component| {
                    let loaded = sandbox.load(component, Default::default(), MEMORY_BYTES).unwrap();
                    assert_eq!(loaded.describe().as_ref(), Ok(&one.description));
                    Arc::new(loaded)
                }));
            }
            Arc::new(Program::link(&plan).unwrap())
        });
        Ok((Linked { pack, mods, program }, on_pulley))
    }
}

fn script_service(one: &GeneratedMod) -> Service {
    let scripts: Vec<_> = one.scripts.iter().map(modules::encode).collect();
    let calls = AtomicU64::new(0);
    Service {
        name: format!("scripts.{}", one.name),
        takes: vec![Type::Int],
        gives: vec![Type::List { of: Box::new(Type::Int), max: 255 }],
        function: Arc::new(move |arguments, _, result| {
            // Units are so short that one thread would run them all in order, unless it is held up now and then.
            if rayon::current_num_threads() > 1 && calls.fetch_add(1, Relaxed).is_multiple_of(13) {
                std::thread::sleep(Duration::from_micros(20));
            }
            result.extend(scripts.get(arguments[0] as usize).ok_or("there is no such system")?);
            Ok(())
        }),
    }
}

fn halving_service(sabotage: Sabotage) -> Service {
    Service {
        name: "maths.halve".into(),
        takes: vec![Type::Int],
        gives: vec![Type::Int],
        function: Arc::new(move |arguments, _, result| {
            assert_ne!(sabotage, Sabotage::PanicInAService);
            result.push(arguments[0] / 2);
            if arguments[0] % 2 == 0 { Ok(()) } else { Err("it is odd".into()) }
        }),
    }
}

impl Machine<'_> {
    /// Gives the outcome of the setup and of each step, and then the shapes that the last world draws.
    fn play(
        &self,
        linked: &Linked<'_>,
        sabotage: Sabotage,
        tally: &mut Tally,
    ) -> Result<(Vec<Outcome>, Vec<String>), String> {
        let trouble = |trouble| format!("{} had trouble: {trouble:?}", self.name);
        let data = linked.mods.iter().flat_map(|one| one.prototypes.clone());
        let data: Vec<_> = data.map(|(table, rows)| Prototypes { table, rows }).collect();
        let world =
            self.program.blank_world(linked.pack.seed, &data).map_err(|errors| errors[0].message.clone())?;
        let mut game = Simulation::new(self.program.clone(), world, self.workers.clone(), true);
        let report = game.set_up().map_err(trouble)?;
        let mut outcomes = vec![Outcome::of(&mut game, report, 0)];
        for (step, commands) in linked.pack.commands.iter().enumerate() {
            if self.reloads && step as u64 % 3 == linked.pack.seed % 3 {
                game = self.reload(game)?;
                // Trying a command must leave no trace, and only this machine does it.
                commands
                    .iter()
                    .take(1)
                    .try_for_each(|command| game.try_command(command).map(drop))
                    .map_err(trouble)?;
            }
            if matches!(sabotage, Sabotage::ChangeACell(name) if self.name.contains(name)) {
                let barn = game.world().find("base.barn").unwrap();
                game.world_mut()[barn].set(0, 0, &[-1]);
            }
            let verb = ["modstep.suspend", "modstep.resume"][step % 2];
            let decisions = game.pausing_mods().map(|name| Command::from_host(verb).with("mod", name));
            let commands: Vec<_> = commands.iter().cloned().chain(decisions).collect();
            let earlier_fuel = total_fuel(&game);
            let report = game.step(&commands).map_err(|halt| format!("{} halted: {halt:?}", self.name))?;
            check_mods(&game, linked, &report)?;
            outcomes.push(Outcome::of(&mut game, report, earlier_fuel));
        }
        count_outcomes(&game, linked, &outcomes, tally);
        let (shapes, report) = game.draw([i64::MIN, i64::MIN, i64::MAX, i64::MAX]).map_err(trouble)?;
        let faults = report.faults.iter().map(|fault| format!("{fault:?}"));
        Ok((outcomes, shapes.iter().map(|shape| format!("{shape:?}")).chain(faults).collect()))
    }

    /// Reading a save also checks every value of its world.
    fn reload(&self, mut game: Simulation) -> Result<Simulation, String> {
        let fingerprint = game.fingerprint();
        let mut bytes = Vec::new();
        let save =
            Save { about: (), world: &game.world().image(), fingerprint, attachments: Default::default() };
        save::write(&save, 1, &mut bytes).unwrap();
        let Save { world, .. } =
            save::read::<()>(&bytes[..], 1).map_err(|error| format!("a save is unsound: {error:?}"))?;
        Ok(Simulation::new(self.program.clone(), world, self.workers.clone(), true))
    }
}

/// A mod's count of faults in the runtime's table of mods.
fn faults_of(game: &Simulation, position: usize) -> i64 {
    game.world()[TableId(2)].column(1).cell(position as u32)
}

fn total_fuel(game: &Simulation) -> u64 {
    game.costs().iter().map(|cost| cost.fuel).sum()
}

fn check_mods(game: &Simulation, linked: &Linked<'_>, report: &Report) -> Result<(), String> {
    for (mod_id, one) in game.program().mod_ids().zip(&linked.mods) {
        if one.behaves()
            && (faults_of(game, mod_id.index()) > 0 || game.standing(mod_id) != Standing::Running)
        {
            let faults: Vec<_> = report.faults.iter().filter(|fault| fault.mod_name == one.name).collect();
            return Err(format!(
                "`{}`, a mod that behaves, got a strike or was stopped: {faults:#?}",
                one.name
            ));
        }
        if game.rows(mod_id) > one.quotas[Quota::Rows] {
            return Err(format!("`{}` has {} rows, which is past its quota", one.name, game.rows(mod_id)));
        }
    }
    Ok(())
}

fn count_outcomes(game: &Simulation, linked: &Linked<'_>, outcomes: &[Outcome], tally: &mut Tally) {
    for table in game.world().tables() {
        count(tally, "squares of grids", if table.is_grid() { table.alive().len() } else { 0 });
        count(tally, "rows in keys", table.alive().len() * table.schema().keys.len());
    }
    let columns = game.world().tables().iter().flat_map(|table| table.stored());
    count(tally, "heap columns that hold values", columns.filter(|column| column.held_cells() > 0).count());
    for outcome in outcomes {
        for fault in &outcome.faults {
            count(tally, &format!("faults: {:?}", fault.kind), 1);
        }
        for shortage in &outcome.shortages {
            let whose = if super::behaving::NAMES.contains(&&*shortage.mod_name) {
                "mods that behave"
            } else {
                "others"
            };
            count(tally, &format!("shortages of {whose}: {}", shortage.quota.unwrap_or("slots")), 1);
        }
        let refused = outcome.refusals.iter().flatten().count();
        count(tally, "commands that were refused", refused);
        count(tally, "commands that were carried out", outcome.refusals.len() - refused);
    }
    let modifiers = game.world().tables().iter().filter(|table| table.schema().name.contains("modifiers."));
    count(tally, "modifiers", modifiers.map(|table| table.alive().len()).sum());
    count(tally, "functions and handlers that other mods called", game.call_costs().len());
    for (mod_id, _) in game.program().mod_ids().zip(&linked.mods).filter(|(_, one)| !one.behaves()) {
        count(tally, "mods that never faulted", usize::from(faults_of(game, mod_id.index()) == 0));
        count(tally, "mods that were stopped", usize::from(game.standing(mod_id) != Standing::Running));
    }
}

impl Outcome {
    /// A shortage's writers, and the warnings that name them, follow what a machine has seen since it loaded the game.
    fn of(game: &mut Simulation, report: Report, earlier_fuel: u64) -> Self {
        let Report { faults, mut shortages, mut log, refusals, .. } = report;
        for shortage in &mut shortages {
            shortage.writers.clear();
        }
        log.retain(|line| line.mod_name != modstep_sim::RUNTIME);
        Self {
            fingerprint: game.fingerprint(),
            faults,
            shortages,
            log,
            refusals,
            fuel: total_fuel(game) - earlier_fuel,
        }
    }
}
