//! A whole game from one seed: its mods, their quotas, the fault policy and the players' commands.

use std::fmt;

use modstep::{Command, Value};
use modstep_core::{FaultAction, FaultPolicy, Quota, Quotas};

use super::behaving::{self, Parts};
use super::description::Generator;
use super::operations::Script;
use super::random::Random;
use super::tables::{self, Role, Table, Type};

const STEPS: usize = 6;
const GENERATED_MODS: usize = 8;
/// In one of so many packs, one mod is compiled for itself. That takes as long as playing several packs.
const COMPILED_ONE_IN: u64 = 20;

pub struct GeneratedPack {
    pub seed: u64,
    pub mods: Vec<GeneratedMod>,
    pub fault_policy: FaultPolicy,
    /// For each step.
    pub commands: Vec<Vec<Command>>,
}

pub struct GeneratedMod {
    pub name: String,
    pub description: String,
    pub scripts: Vec<Script>,
    pub quotas: Quotas,
    pub is_compiled: bool,
    /// The prototypes of each of its tables of that kind.
    pub prototypes: Vec<(String, Vec<(String, Value)>)>,
}

impl GeneratedPack {
    pub fn new(seed: u64) -> Self {
        let random = &mut Random::new(seed);
        let base = behaving::base();
        let mut declared: Vec<Table> = base.0.iter().filter(|table| table.owner == "base").cloned().collect();
        let mut mods = vec![GeneratedMod::new("base", base, random)];
        for number in 0..GENERATED_MODS {
            let name = format!("mod{number}");
            random.wildness = random.pick(&[0, 0, 60, 20, 6]);
            let mut generator = Generator::new(random, &name, &declared);
            generator.add_tables();
            let systems = generator.systems();
            let tables = generator.tables;
            let scripts: Vec<_> =
                systems.iter().map(|system| Script::generate(random, &tables, system)).collect();
            for table in &tables {
                if table.owner == name {
                    declared.push(table.clone());
                } else if let Some(theirs) =
                    declared.iter_mut().find(|theirs| theirs.full_name() == table.full_name())
                {
                    theirs.columns.extend(table.columns.iter().filter(|column| column.has("added")).cloned());
                }
            }
            let mut generated =
                GeneratedMod::new(&name, (tables, systems.into_iter().zip(scripts).collect()), random);
            generated.is_compiled =
                seed % (COMPILED_ONE_IN * GENERATED_MODS as u64) == number as u64 * COMPILED_ONE_IN;
            mods.push(generated);
        }
        mods.push(GeneratedMod::new("guest", behaving::guest(&declared[0]), random));
        random.wildness = 10;
        let commands = (0..STEPS)
            .map(|_| (0..random.below(4)).flat_map(|_| commands(random, &declared)).collect())
            .collect();
        let action = random.pick(&[FaultAction::Suspend, FaultAction::Suspend, FaultAction::Pause]);
        let fault_policy =
            FaultPolicy { strikes: random.pick(&[1, 3, 5]), window_steps: random.pick(&[1, 1_000]), action };
        Self { seed, mods, fault_policy, commands }
    }
}

impl GeneratedMod {
    fn new(name: &str, (tables, systems): Parts, random: &mut Random) -> Self {
        let (systems, scripts): (Vec<_>, Vec<Script>) = systems.into_iter().unzip();
        let mut quotas = quotas(random);
        // A mod whose setup fails does nothing more, so most get the rows for theirs.
        if systems[0].role == Role::Setup && !random.goes_wild() {
            let repeats: i64 = scripts[0].actions.iter().map(|action| action.repeats).sum();
            quotas[Quota::Rows] = quotas[Quota::Rows].max(repeats as u64 + 20);
        }
        // This pays for the column that it adds while the cows fit in one page.
        if name == "guest" {
            quotas[Quota::StateBytes] = 48 << 10;
        }
        let prototypes = tables.iter().filter(|table| table.kind == "prototype" && table.owner == name);
        let prototypes = prototypes.map(|table| {
            let row = |name: &str| {
                let fields = table.columns.iter().filter(|column| !matches!(column.ty, Type::Ref(_)));
                (
                    name.to_owned(),
                    Value::Record(fields.map(|column| (column.name.clone(), value(&column.ty))).collect()),
                )
            };
            (table.full_name(), vec![row("base"), row("other")])
        });
        Self {
            name: name.into(),
            description: tables::description(name, &tables, &systems),
            scripts,
            quotas,
            is_compiled: false,
            prototypes: prototypes.collect(),
        }
    }

    pub fn behaves(&self) -> bool {
        behaving::NAMES.contains(&self.name.as_str())
    }
}

/// Small, so that mods reach them in a moment; but each is enough for one row of a mod that behaves.
fn quotas(random: &mut Random) -> Quotas {
    let choices: [(Quota, &[u64]); 10] = [
        (Quota::UnitFuel, &[100_000, 200_000]),
        (Quota::StepFuel, &[200_000, 400_000, 800_000]),
        (Quota::SetupFuel, &[3_000_000]),
        (Quota::Rows, &[160, 400, 1_500, 3_000]),
        (Quota::StateBytes, &[1 << 17, 1 << 18, 1 << 20, 1 << 20]),
        (Quota::Effects, &[450, 5_000]),
        (Quota::Events, &[40, 300]),
        (Quota::Timers, &[4, 500]),
        (Quota::QueryCells, &[300, 3_000]),
        (Quota::LogBytes, &[0, 500]),
    ];
    let mut quotas = Quotas::default();
    for (quota, amounts) in choices {
        quotas[quota] = random.pick(amounts);
    }
    quotas
}

fn value(ty: &Type) -> Value {
    match ty {
        Type::Int | Type::Fx | Type::Option => 3.into(),
        Type::Bool => true.into(),
        Type::Enum | Type::Text | Type::String => "green".into(),
        Type::Vec => Value::List(vec![Value::None; 3]),
        Type::Array => Value::List(vec![false.into(), true.into()]),
        Type::Union => Value::Record(vec![("blue".into(), "as the sky".into())]),
        Type::Ref(_) => 0.into(),
        Type::List => Value::List(vec![1.into(), 2.into()]),
        Type::Point => Value::Record(vec![("x".into(), 1.into()), ("y".into(), "-0.5".into())]),
    }
}

/// A command, once or as a flood.
fn commands(random: &mut Random, declared: &[Table]) -> Vec<Command> {
    let seat = random.below(9) as u32;
    let mod_name = format!("mod{}", random.below(GENERATED_MODS));
    let table =
        random.pick_from(declared.iter().filter(|table| table.kind == "command")).expect("base has one");
    let command = match random.below(8) {
        0 => Command::new(seat, random.pick(&["modstep.attend", "modstep.leave", "base.fed", "base.cow"])),
        1 => Command::from_host(random.pick(&["modstep.suspend", "modstep.resume"]))
            .with("mod", mod_name.as_str()),
        2 => Command::from_host("modstep.set")
            .with("setting", format!("{mod_name}.level").as_str())
            .with("value", random.edge()),
        _ => table.columns.iter().fold(Command::new(seat, table.full_name()), |command, column| {
            command.with(&column.name, value(if random.goes_wild() { &Type::List } else { &column.ty }))
        }),
    };
    vec![command; random.pick(&[1, 1, 2, 20])]
}

impl fmt::Display for GeneratedPack {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for one in &self.mods {
            writeln!(f, "# {}, with {:?}\n{}", one.name, one.quotas, one.description)?;
            one.scripts.iter().try_for_each(|script| writeln!(f, "{script:?}"))?;
        }
        Ok(())
    }
}
