//! A scenario file: commands to give a pack, and what to expect of its world.

use std::collections::BTreeSet;
use std::path::Path;

use modstep_core::Value;

use crate::document::{self, Node};
use crate::{Origin, Problems, disk};

const FOLDER: &str = "scenarios";

const STEPS_MAX: u64 = 1 << 40;

/// One test of a pack.
#[derive(Clone, Debug)]
pub struct Scenario {
    /// How many steps are run.
    pub steps: u64,
    /// The new world's seed.
    pub seed: u64,
    /// How many faults there should be.
    pub faults: u64,
    /// Each `mod.key`, and the text of the value that overrides the pack's.
    pub settings: Vec<(String, String)>,
    /// A mod, and the most fuel that it may use in a step.
    pub fuel_max: Vec<(String, u64, Origin)>,
    /// In order of step.
    pub commands: Vec<ScenarioCommand>,
    /// In order of step.
    pub expectations: Vec<Expectation>,
}

/// A command that a [`Scenario`] gives.
#[derive(Clone, Debug)]
pub struct ScenarioCommand {
    /// The number of the step in which it is given.
    pub step: u64,
    /// `None` for the host.
    pub seat: Option<u32>,
    /// `mod.name`.
    pub name: String,
    /// A record.
    pub arguments: Value,
    /// If it should be refused: some of the reason.
    pub refused: Option<String>,
    /// Where it is written.
    pub origin: Origin,
}

/// What a [`Scenario`] expects of a table's rows, of a column's sum, or of one row's value.
#[derive(Clone, Debug)]
pub struct Expectation {
    /// After how many steps.
    pub step: u64,
    /// `mod.table`.
    pub table: String,
    /// A slot, `slot:generation` or a prototype's name.
    pub row: Option<String>,
    /// `name`, or `mod.name` for an added one.
    pub column: Option<String>,
    /// The value that it has.
    pub equals: Option<Value>,
    /// The least that it may be.
    pub min: Option<Value>,
    /// The most that it may be.
    pub max: Option<Value>,
    /// Where it is written.
    pub origin: Origin,
}

impl Scenario {
    /// Reads a file, and reports all its problems.
    pub fn read(path: &Path) -> Result<Self, Problems> {
        let root = document::parse(&disk::read_text(path)?)?;
        let mut found = Problems::new();
        let problems = &mut found;
        root.allow(&["steps", "seed", "faults", "settings", "fuel_max", "command", "expect"], problems);
        let steps = root
            .require("steps", "steps = 365", problems)
            .and_then(|steps| steps.count(0..=STEPS_MAX, problems));
        let steps = steps.unwrap_or(STEPS_MAX);
        let [seed, faults] = ["seed", "faults"]
            .map(|key| root.get(key).and_then(|node| node.count(0..=u64::MAX, problems)).unwrap_or(0));
        let mut scenario = Self {
            steps,
            seed,
            faults,
            settings: Vec::new(),
            fuel_max: Vec::new(),
            commands: Vec::new(),
            expectations: Vec::new(),
        };
        for of_mod in root.section("settings", problems) {
            let settings = of_mod.value.entries(problems).iter();
            scenario.settings.extend(
                settings
                    .map(|setting| (format!("{}.{}", of_mod.key, setting.key), plain_text(&setting.value))),
            );
        }
        for entry in root.section("fuel_max", problems) {
            let ceiling = entry.value.count(0..=u64::MAX, problems);
            scenario
                .fuel_max
                .extend(ceiling.map(|ceiling| (entry.key.clone(), ceiling, entry.value.origin.clone())));
        }
        let [commands, expectations] =
            ["command", "expect"].map(|key| root.get(key).map_or(&[][..], |list| list.items(problems)));
        scenario.commands.extend(commands.iter().filter_map(|node| read_command(node, steps, problems)));
        scenario
            .expectations
            .extend(expectations.iter().filter_map(|node| read_expectation(node, steps, problems)));
        scenario.commands.sort_by_key(|command| command.step);
        scenario.expectations.sort_by_key(|expectation| expectation.step);
        found.or_ok(scenario)
    }
}

fn plain_text(node: &Node) -> String {
    match node.to_value() {
        Value::Text(text) => text,
        other => other.to_string(),
    }
}

fn read_command(node: &Node, steps: u64, problems: &mut Problems) -> Option<ScenarioCommand> {
    node.allow(&["step", "seat", "command", "args", "refused"], problems);
    let name = node.require("command", "command = \"realm.set_tax\"", problems)?;
    if steps == 0 {
        problems.push(name.problem("no step runs, so no command is given").with_fix("raise `steps`"));
    }
    Some(ScenarioCommand {
        step: node.get("step").map_or(Some(0), |step| step.count(0..=steps.saturating_sub(1), problems))?,
        seat: node
            .get("seat")
            .and_then(|seat| seat.count(0..=u32::MAX.into(), problems))
            .map(|seat| seat as u32),
        name: name.text(problems)?.to_owned(),
        arguments: node.get("args").map_or(Value::Record(Vec::new()), Node::to_value),
        refused: node.get("refused").and_then(|reason| reason.text(problems)).map(String::from),
        origin: name.origin.clone(),
    })
}

fn read_expectation(node: &Node, steps: u64, problems: &mut Problems) -> Option<Expectation> {
    node.allow(&["step", "table", "row", "column", "equals", "min", "max"], problems);
    let table = node.require("table", "table = \"realm.pop\"", problems)?;
    let bounds = ["equals", "min", "max"].map(|key| node.get(key));
    if bounds.iter().all(Option::is_none) {
        problems.push(table.problem("nothing is expected of it").with_fix("add `equals`, `min` or `max`"));
    }
    if let (Some(row), None) = (node.get("row"), node.get("column")) {
        problems.push(row.problem("a row has no value of its own").with_fix("add the `column`"));
    }
    let [equals, min, max] = bounds.map(|bound| bound.map(Node::to_value));
    Some(Expectation {
        step: node.get("step").map_or(Some(steps), |step| step.count(0..=steps, problems))?,
        table: table.text(problems)?.to_owned(),
        row: node.get("row").map(plain_text),
        column: node.get("column").and_then(|column| column.text(problems)).map(String::from),
        equals,
        min,
        max,
        origin: node.get("column").unwrap_or(table).origin.clone(),
    })
}

/// A sentence for each file or folder in a pack's folder that nearly is a scenario, and so would never be played.
pub(crate) fn misplaced_scenarios(pack_folder: &Path) -> Vec<String> {
    let names = |folder: &Path| -> BTreeSet<String> {
        let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
        entries
            .filter_map(|entry| entry.file_name().into_string().ok())
            .filter(|name| !name.starts_with('.'))
            .collect()
    };
    let folder = pack_folder.join(FOLDER);
    let mut warnings = Vec::new();
    if !folder.exists() {
        let near = names(pack_folder)
            .into_iter()
            .filter(|name| matches!(&*name.to_lowercase(), FOLDER | "scenario"));
        let is_mod = |name: &String| pack_folder.join(name).join("mod.toml").exists();
        for name in near.filter(|name| pack_folder.join(name).is_dir() && !is_mod(name)) {
            warnings.push(format!(
                "the scenarios in `{name}/` are never played; rename the folder to `{FOLDER}/`"
            ));
        }
    }
    for name in names(&folder).iter().filter(|name| name.to_lowercase().ends_with(".toml.txt")) {
        warnings
            .push(format!("the scenario `{FOLDER}/{name}` is never played; take the `.txt` off its name"));
    }
    warnings
}
