//! Finds and plays scenarios.

mod comparison;
mod expectation;
mod notices;
mod players;
mod start;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fmt, fs};

use modstep_game::internal::thousands;
use modstep_game::{Command, Fault, Game, Loader};
use modstep_mods::{Problem, ProblemKind, Problems, Scenario, ScenarioCommand, printable};
use modstep_world::suggestion;
use serde::ser::{Serialize, SerializeStruct, Serializer};

use notices::NoticeCounter;
use players::Players;

const FAULTS_KEPT: usize = 10;

/// How a scenario went. It prints as `FILE: passed` or `FILE: failed`, and serializes as `file` and `passed`.
#[derive(Clone, Debug)]
pub struct ScenarioReport {
    file: PathBuf,
    problems: Problems,
    unexpected_faults: Vec<Fault>,
}

/// The scenarios of a pack: the `.toml` files in the folder `scenarios` beside its `pack.toml`, in order of name.
pub fn find_scenarios(pack: impl AsRef<Path>) -> Vec<PathBuf> {
    let pack = pack.as_ref();
    let folder = match pack.parent() {
        _ if pack.is_dir() => pack,
        Some(folder) if is_toml(pack) => folder,
        _ => return Vec::new(),
    };
    let Ok(entries) = fs::read_dir(folder.join("scenarios")) else { return Vec::new() };
    let visible = entries.flatten().filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    let mut files: Vec<_> = visible.map(|entry| entry.path()).filter(|file| is_toml(file)).collect();
    files.sort();
    files
}

fn is_toml(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml"))
}

/// Loads a pack with the settings of a scenario, plays the scenario, and checks all that it expects.
///
/// A scenario that cannot be read, or a pack that cannot be loaded, fails like any other: see
/// [`ScenarioReport::problems`].
pub fn run_scenario(loader: &Loader, pack: impl AsRef<Path>, scenario: impl AsRef<Path>) -> ScenarioReport {
    let file = scenario.as_ref().to_owned();
    let mut report = ScenarioReport { file, problems: Problems::new(), unexpected_faults: Vec::new() };
    if let Err(problems) = report.play(loader, pack.as_ref()) {
        report.problems = problems;
    }
    report
}

impl ScenarioReport {
    /// Whether everything was as the scenario expects.
    pub fn passed(&self) -> bool {
        self.problems.is_empty()
    }

    /// Why it failed. An expectation that was not met has the kind [`ProblemKind::TestFailed`], and its line.
    pub fn problems(&self) -> &Problems {
        &self.problems
    }

    /// The first ten faults, if their number is not the one that the scenario expects.
    pub fn unexpected_faults(&self) -> &[Fault] {
        &self.unexpected_faults
    }

    /// An error means that the scenario could not be played to its end.
    fn play(&mut self, loader: &Loader, pack: &Path) -> Result<(), Problems> {
        let scenario = Scenario::read(&self.file)?;
        let mut game = start::start(loader, pack, &scenario)?;
        let mut counters = Vec::new();
        for expected in &scenario.notices {
            let counter = NoticeCounter::new(&game, expected).map_err(|problem| problem.at(&expected.origin));
            counters.extend(self.problems.keep(counter));
        }
        // The notices in a save were sent before the scenario began.
        if scenario.save.is_none() {
            for counter in &mut counters {
                counter.record(&game, None);
            }
        }
        let mut faults = game.setup_report().faults.clone();
        let mut fault_count = faults.len();
        let mut fuel = FuelMeter::new(&game);
        let mut players = Players::default();
        for step in 0..=scenario.steps {
            for expected in due_at(step, &scenario.expectations, |expected| expected.step) {
                if let Err(problem) = expectation::check(&game, expected) {
                    self.problems.push(problem.at(&expected.origin));
                }
            }
            for expected in due_at(step, &scenario.panels, |expected| expected.step) {
                self.problems.keep(players.check_panel(&game, expected));
            }
            if step == scenario.steps {
                break;
            }
            let given = due_at(step, &scenario.commands, |given| given.step);
            let mut commands: Vec<_> = given.iter().map(command).collect();
            let mut inputs = Vec::new();
            for input in due_at(step, &scenario.inputs, |input| input.step) {
                inputs.extend(self.problems.keep(players.give(&game, input, &mut commands)));
            }
            let report = game.step(&commands)?;
            for input in inputs {
                self.problems.keep(players.check_outcome(input, &report.refusals));
            }
            fault_count += report.faults.len();
            faults.extend(report.faults);
            faults.truncate(FAULTS_KEPT);
            for (given, refusal) in given.iter().zip(report.refusals) {
                self.problems.keep(check_outcome(given, refusal));
            }
            fuel.record(&game, step);
            for counter in &mut counters {
                counter.record(&game, Some(step));
            }
        }
        for counter in counters {
            let origin = &counter.expected.origin;
            self.problems.keep(counter.check().map_err(|problem| problem.at(origin)));
        }
        for (mod_name, limit, origin) in &scenario.fuel_max {
            self.problems.keep(fuel.check(mod_name, *limit).map_err(|problem| problem.at(origin)));
        }
        if fault_count as u64 != scenario.faults {
            let message = format!("there were {fault_count} faults instead of {}", scenario.faults);
            self.problems.push(Problem::new(message).with_kind(ProblemKind::TestFailed).in_file(&self.file));
            faults.truncate(FAULTS_KEPT);
            self.unexpected_faults = faults;
        }
        Ok(())
    }
}

impl fmt::Display for ScenarioReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let outcome = if self.passed() { "passed" } else { "failed" };
        write!(f, "{}: {outcome}", printable(&self.file.to_string_lossy()))
    }
}

impl Serialize for ScenarioReport {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_struct("ScenarioReport", 2)?;
        fields.serialize_field("file", &self.file.to_string_lossy())?;
        fields.serialize_field("passed", &self.passed())?;
        fields.end()
    }
}

/// The items of one step, from a list that is sorted by step.
fn due_at<T>(step: u64, items: &[T], step_of: impl Fn(&T) -> u64) -> &[T] {
    let start = items.partition_point(|item| step_of(item) < step);
    let end = items.partition_point(|item| step_of(item) <= step);
    &items[start..end]
}

fn command(given: &ScenarioCommand) -> Command {
    let mut command = Command::from_host(&given.name);
    command.seat = given.seat;
    command.arguments = given.arguments.clone();
    command
}

/// Checks that a command was carried out or refused, as the scenario says.
fn check_outcome(given: &ScenarioCommand, refusal: Option<String>) -> Result<(), Problem> {
    let message = match (&given.refused, refusal) {
        (None, None) => return Ok(()),
        (Some(expected), Some(reason)) if reason.contains(expected) => return Ok(()),
        (Some(expected), Some(reason)) => {
            format!("the command was refused with {reason:?}, which lacks {expected:?}")
        }
        (None, Some(reason)) => format!("the command was refused: {reason}"),
        (Some(_), None) => "the command was carried out".into(),
    };
    Err(Problem::new(message).with_kind(ProblemKind::TestFailed).at(&given.origin))
}

/// Finds the step in which each mod uses the most fuel.
struct FuelMeter(BTreeMap<String, FuelUse>);

#[derive(Default)]
struct FuelUse {
    total: u64,
    peak: u64,
    peak_step: u64,
}

impl FuelMeter {
    fn new(game: &Game) -> Self {
        let totals = fuel_by_mod(game).into_iter();
        Self(totals.map(|(mod_name, total)| (mod_name, FuelUse { total, ..FuelUse::default() })).collect())
    }

    fn record(&mut self, game: &Game, step: u64) {
        for (mod_name, total) in fuel_by_mod(game) {
            let used = self.0.entry(mod_name).or_default();
            let in_step = total - used.total;
            used.total = total;
            if in_step >= used.peak {
                used.peak = in_step;
                used.peak_step = step;
            }
        }
    }

    fn check(&self, mod_name: &str, limit: u64) -> Result<(), Problem> {
        let Some(FuelUse { peak, peak_step, .. }) = self.0.get(mod_name) else {
            return Err(Problem::new(format!("the pack has no mod `{mod_name}` with systems"))
                .with_kind(ProblemKind::NotFound)
                .with_fix(suggestion(mod_name, self.0.keys().map(String::as_str))));
        };
        if *peak <= limit {
            return Ok(());
        }
        Err(Problem::new(format!("`{mod_name}` used {} fuel in step {peak_step}", thousands(peak)))
            .with_kind(ProblemKind::TestFailed)
            .with_fix("profile the pack to see which system does")
            .with_command_fix(|command| format!("see which system does with `{command} profile`")))
    }
}

fn fuel_by_mod(game: &Game) -> BTreeMap<String, u64> {
    let mut fuel = BTreeMap::new();
    for cost in game.costs() {
        *fuel.entry(cost.mod_name).or_default() += cost.fuel;
    }
    fuel
}
