//! A scenario file: commands to give a pack, and what to expect of its world.

use std::collections::BTreeSet;
use std::fmt;
use std::path::{Path, PathBuf};

use modstep_core::{Fx, Value};

use crate::document::{self, Node};
use crate::scenario_panels::{ExpectedPanel, ScenarioInput, read_panels};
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
    /// The save to go on with, instead of a new world. The scenario's steps are counted from there.
    pub save: Option<StartingSave>,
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
    /// In the order of the file.
    pub notices: Vec<ExpectedNotice>,
    /// In order of step.
    pub inputs: Vec<ScenarioInput>,
    /// In order of step.
    pub panels: Vec<ExpectedPanel>,
}

/// The save from which a [`Scenario`] starts.
#[derive(Clone, Debug)]
pub struct StartingSave {
    /// The file.
    pub path: PathBuf,
    /// Whether its migration may lose data.
    pub accepts_losses: bool,
    /// Where it is named.
    pub origin: Origin,
}

/// A notice that should be sent during a [`Scenario`].
#[derive(Clone, Debug)]
pub struct ExpectedNotice {
    /// `mod.name`.
    pub name: String,
    /// The number of the step in which it is sent; `None` for any.
    pub step: Option<u64>,
    /// A seat that is told; `None` for any.
    pub seat: Option<u32>,
    /// Some of its arguments.
    pub arguments: Vec<(String, Value)>,
    /// How far the numbers among those may be off.
    pub tolerance: Option<Tolerance>,
    /// How many there are; `None` for at least one.
    pub count: Option<u64>,
    /// Where it is written.
    pub origin: Origin,
}

/// How far a number may be from the expected one. It is never negative.
#[derive(Clone, Copy, Debug)]
pub enum Tolerance {
    /// By this much.
    Absolute(Fx),
    /// By so many hundredths of the expected number.
    Percent(Fx),
}

impl fmt::Display for Tolerance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Absolute(amount) => write!(f, "{amount}"),
            Self::Percent(percent) => write!(f, "{percent}%"),
        }
    }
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
    /// A slot, `slot:generation`, a prototype's name or a square's `x,y`.
    pub row: Option<String>,
    /// `name`, or `mod.name` for an added one.
    pub column: Option<String>,
    /// The value that it has.
    pub equals: Option<Value>,
    /// How far it may be from `equals`.
    pub tolerance: Option<Tolerance>,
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
        root.allow(
            &[
                "steps",
                "seed",
                "save",
                "accept_losses",
                "faults",
                "settings",
                "fuel_max",
                "command",
                "expect",
                "notice",
                "input",
                "panel",
            ],
            problems,
        );
        let steps = root
            .require("steps", "steps = 365", problems)
            .and_then(|steps| steps.count(0..=STEPS_MAX, problems));
        let steps = steps.unwrap_or(STEPS_MAX);
        let [seed, faults] = ["seed", "faults"]
            .map(|key| root.get(key).and_then(|node| node.count(0..=u64::MAX, problems)).unwrap_or(0));
        let (inputs, panels) = read_panels(&root, steps, problems);
        let mut scenario = Self {
            steps,
            seed,
            save: read_save(&root, path, problems),
            faults,
            settings: Vec::new(),
            fuel_max: Vec::new(),
            commands: Vec::new(),
            expectations: Vec::new(),
            notices: Vec::new(),
            inputs,
            panels,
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
        let [commands, expectations, notices] = ["command", "expect", "notice"]
            .map(|key| root.get(key).map_or(&[][..], |list| list.items(problems)));
        scenario.commands.extend(commands.iter().filter_map(|node| read_command(node, steps, problems)));
        scenario
            .expectations
            .extend(expectations.iter().filter_map(|node| read_expectation(node, steps, problems)));
        scenario.notices.extend(notices.iter().filter_map(|node| read_notice(node, steps, problems)));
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

fn read_save(root: &Node, scenario: &Path, problems: &mut Problems) -> Option<StartingSave> {
    let accepts_losses = root.get("accept_losses");
    let Some(save) = root.get("save") else {
        let problem = accepts_losses?.problem("only a save can have losses");
        problems.push(problem.with_fix("add `save = \"FILE\"`, or remove this line"));
        return None;
    };
    if let Some(seed) = root.get("seed") {
        problems.push(seed.problem("a save has its own seed").with_fix("remove `seed` or `save`"));
    }
    // Accept backslashes, so that a scenario that was written on Windows works everywhere.
    let path = save.text(problems)?.replace('\\', "/");
    Some(StartingSave {
        path: scenario.parent().unwrap_or(scenario).join(path),
        accepts_losses: accepts_losses.and_then(|flag| flag.boolean(problems)).unwrap_or(false),
        origin: save.origin.clone(),
    })
}

fn read_seat(node: &Node, problems: &mut Problems) -> Option<u32> {
    node.get("seat")?.count(0..=u32::MAX.into(), problems).map(|seat| seat as u32)
}

/// The `tolerance` of the table `node`, which applies to its key `subject`.
fn read_tolerance(node: &Node, subject: &str, problems: &mut Problems) -> Option<Tolerance> {
    let tolerance = node.get("tolerance")?;
    if node.get(subject).is_none() {
        problems
            .push(tolerance.problem("there is nothing to be near to").with_fix(format!("add `{subject}`")));
    }
    let text = plain_text(tolerance);
    let percentage = text.trim().strip_suffix('%');
    let amount = Fx::parse(percentage.unwrap_or(&text).trim()).ok().filter(|amount| *amount >= Fx::ZERO);
    if amount.is_none() {
        let problem = tolerance.problem("a tolerance is a number from 0 to 2147483647, or a percentage");
        problems.push(problem.with_fix("write it like `0.5` or `\"2%\"`"));
    }
    amount.map(if percentage.is_some() { Tolerance::Percent } else { Tolerance::Absolute })
}

fn read_notice(node: &Node, steps: u64, problems: &mut Problems) -> Option<ExpectedNotice> {
    node.allow(&["notice", "step", "seat", "args", "tolerance", "count"], problems);
    let name = node.require("notice", "notice = \"realm.war_declared\"", problems)?;
    let arguments = node.section("args", problems).iter();
    Some(ExpectedNotice {
        name: name.text(problems)?.to_owned(),
        step: node.get("step").and_then(|step| step.count(0..=steps.saturating_sub(1), problems)),
        seat: read_seat(node, problems),
        arguments: arguments.map(|entry| (entry.key.clone(), entry.value.to_value())).collect(),
        tolerance: read_tolerance(node, "args", problems),
        count: node.get("count").and_then(|count| count.count(0..=u64::MAX, problems)),
        origin: name.origin.clone(),
    })
}

fn read_command(node: &Node, steps: u64, problems: &mut Problems) -> Option<ScenarioCommand> {
    node.allow(&["step", "seat", "command", "args", "refused"], problems);
    let name = node.require("command", "command = \"realm.set_tax\"", problems)?;
    if steps == 0 {
        problems.push(name.problem("no step runs, so no command is given").with_fix("raise `steps`"));
    }
    Some(ScenarioCommand {
        step: node.get("step").map_or(Some(0), |step| step.count(0..=steps.saturating_sub(1), problems))?,
        seat: read_seat(node, problems),
        name: name.text(problems)?.to_owned(),
        arguments: node.get("args").map_or(Value::Record(Vec::new()), Node::to_value),
        refused: node.get("refused").and_then(|reason| reason.text(problems)).map(String::from),
        origin: name.origin.clone(),
    })
}

fn read_expectation(node: &Node, steps: u64, problems: &mut Problems) -> Option<Expectation> {
    node.allow(&["step", "table", "row", "column", "equals", "tolerance", "min", "max"], problems);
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
        tolerance: read_tolerance(node, "equals", problems),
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
