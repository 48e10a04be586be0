//! Plays a scenario, and checks what it expects.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::{Command, Fx, Game, Loader, Problem, Problems, Table, Value};
use modstep_game::internal::{GameInternals, PackInternals};
use modstep_mods::{Expectation, Scenario, ScenarioCommand};
use modstep_world::{Type, suggestion};

use crate::cli::options::quote;
use crate::cli::terminal::Terminal;
use modstep_game::internal::thousands;

/// The files in the folder `scenarios` beside a pack's `pack.toml`.
pub fn scenarios_of(pack: &Path) -> Vec<PathBuf> {
    let folder = if pack.is_dir() { pack } else { pack.parent().unwrap_or(pack) };
    let is_source =
        pack.is_dir() || pack.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml"));
    let entries =
        std::fs::read_dir(folder.join("scenarios")).into_iter().flatten().flatten().map(|entry| entry.path());
    let is_scenario = |path: &PathBuf| {
        let is_hidden = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
        is_source
            && !is_hidden
            && path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml"))
    };
    let mut files: Vec<_> = entries.filter(is_scenario).collect();
    files.sort();
    files
}

pub fn play(file: &Path, pack: &Path, loader: Loader, terminal: &Terminal) -> Result<(), Problems> {
    let scenario = Scenario::read(file)?;
    let [pack_word, file_word] = [pack, file].map(|path| quote(&path.to_string_lossy()));
    let reproduce = format!("modstep test {pack_word} --steps 0 --scenario {file_word}");
    let pack = scenario
        .settings
        .iter()
        .fold(loader, |loader, (name, value)| loader.setting(name, value))
        .load(pack)?;
    let (mut game, mut problems) = (pack.start(scenario.seed)?, Problems::new());
    let (mut faults, mut fuel_peaks) = (game.setup_report().faults.clone(), BTreeMap::new());
    let mut fuel_before = fuel_by_mod(&game);
    for step in 0..=scenario.steps {
        let due =
            &scenario.expectations[scenario.expectations.partition_point(|expected| expected.step < step)..];
        for expected in due.iter().take_while(|expected| expected.step == step) {
            problems.keep(check(&mut game, expected).map_err(|problem| problem.at(&expected.origin)));
        }
        if step == scenario.steps {
            break;
        }
        let due = &scenario.commands[scenario.commands.partition_point(|given| given.step < step)..];
        let given = &due[..due.partition_point(|given| given.step == step)];
        let mut report = game.step(&given.iter().map(command).collect::<Vec<_>>())?;
        faults.append(&mut report.faults);
        problems.extend(
            given.iter().zip(report.refusals).filter_map(|(given, refusal)| surprise(given, refusal)),
        );
        let fuel = fuel_by_mod(&game);
        for (name, total) in &fuel {
            let peak = fuel_peaks.entry(name.clone()).or_insert((0, 0));
            *peak = (total - fuel_before[name], step).max(*peak);
        }
        fuel_before = fuel;
    }
    for (name, ceiling, origin) in &scenario.fuel_max {
        let problem = match fuel_peaks.get(name) {
            _ if !fuel_before.contains_key(name) => {
                Problem::new(format!("the pack has no mod `{name}` with systems"))
                    .with_fix(suggestion(name, fuel_before.keys().map(String::as_str)))
            }
            Some((fuel, step)) if fuel > ceiling => {
                Problem::new(format!("`{name}` used {} fuel in step {step}", thousands(fuel)))
                    .with_fix("see which system does with `modstep profile`")
            }
            _ => continue,
        };
        problems.push(problem.at(origin));
    }
    if faults.len() as u64 != scenario.faults {
        faults.iter().take(10).for_each(|fault| terminal.fault(fault, Some(&reproduce)));
        problems.push(
            Problem::new(format!("there were {} faults instead of {}", faults.len(), scenario.faults))
                .in_file(file),
        );
    }
    problems.or_ok(())
}

fn fuel_by_mod(game: &Game) -> BTreeMap<String, u64> {
    let mut fuel = BTreeMap::new();
    game.costs().into_iter().for_each(|cost| *fuel.entry(cost.mod_name).or_default() += cost.fuel);
    fuel
}

fn command(given: &ScenarioCommand) -> Command {
    let mut command = Command::from_host(&given.name);
    (command.seat, command.arguments) = (given.seat, given.arguments.clone());
    command
}

fn surprise(given: &ScenarioCommand, refusal: Option<String>) -> Option<Problem> {
    let message = match (&given.refused, refusal) {
        (None, None) => return None,
        (Some(expected), Some(reason)) if reason.contains(expected) => return None,
        (Some(expected), Some(reason)) => {
            format!("the command was refused with {reason:?}, which lacks {expected:?}")
        }
        (None, Some(reason)) => format!("the command was refused: {reason}"),
        (Some(_), None) => "the command was carried out".into(),
    };
    Some(Problem::new(message).at(&given.origin))
}

fn check(game: &mut Game, expected: &Expectation) -> Result<(), Problem> {
    let (ty, found) = measure(game, expected)?;
    let world = game.simulation().world();
    let cells = |value: &Value| {
        let mut cells = Vec::new();
        world.encode(&ty, value, &mut cells).map(|()| cells).map_err(|error| Problem::new(error.to_string()))
    };
    if (expected.min.is_some() || expected.max.is_some()) && !ty.is_number() {
        return Err(
            Problem::new(format!("a value of type {ty} has no least or greatest")).with_fix("use `equals`")
        );
    }
    let bounds = [
        (&expected.equals, "", 0..=0),
        (&expected.min, "at least ", 0..=1),
        (&expected.max, "at most ", -1..=0),
    ];
    for (bound, words, allowed) in bounds {
        let Some(bound) = bound else { continue };
        if !allowed.contains(&(cells(&found)?.cmp(&cells(bound)?) as i8)) {
            return Err(Problem::new(format!(
                "in `{}` after {} steps it is {found}, and should be {words}{bound}",
                expected.table, expected.step
            )));
        }
    }
    Ok(())
}

/// A table's number of rows, a column's sum, or one row's value.
fn measure(
    game: &mut Game,
    Expectation { table: name, row, column, .. }: &Expectation,
) -> Result<(Type, Value), Problem> {
    let schemas: Vec<_> = game.pack().program().schemas().collect();
    let found = game.world().table(name).zip(schemas.iter().find(|schema| schema.name == *name));
    let (table, schema) = found.ok_or_else(|| {
        Problem::new(format!("there is no table `{name}`"))
            .with_fix(suggestion(name, game.world().tables().map(Table::name)))
    })?;
    let Some(column) = column else { return Ok((Type::Int, (table.len() as i64).into())) };
    let labels = table.columns();
    let position = labels.iter().position(|label| label == column).ok_or_else(|| {
        Problem::new(format!("`{name}` has no column `{column}`"))
            .with_fix(suggestion(column, labels.iter().map(String::as_str)))
    })?;
    let ty = schema.columns[position].ty.clone();
    let value = match (row.as_deref().or((table.kind() == "singleton").then_some("0")), &ty) {
        (Some(row), _) => table
            .row(row)
            .and_then(|row| row.get(column))
            .ok_or_else(|| Problem::new(format!("`{name}` has no row `{row}`")))?,
        (None, Type::Fx) if table.total(column).is_some_and(|total| i32::try_from(total).is_ok()) => {
            table.rows().filter_map(|row| row.fx(column)).sum::<Fx>().into()
        }
        (None, Type::Fx | Type::Int) => {
            return Ok((Type::Int, Value::Number(table.total(column).unwrap_or(0).to_string())));
        }
        (None, _) => {
            return Err(Problem::new(format!("`{column}` is not a number, so it has no sum"))
                .with_fix("name a `row`"));
        }
    };
    Ok((ty, value))
}
