//! The data stage: the mods' data files and data systems in turn, and the world that the result fills.

use std::sync::Arc;

use modstep_core::{Failure, FaultKind, Value};
use modstep_mods::{
    Author, Data, DataColumn, DataSchema, LoadedMod, Merge, ModSet, Origin, Problem, ProblemKind, Problems,
    Round, printable,
};
use modstep_sim::{
    DataEdit, DataError, DataFault, Draft, DraftRow, LogLine, Plan, Program, PrototypeColumn, Prototypes,
    Role, Workers,
};

use crate::Progress;
use crate::plan::path_of;

/// The lowest level of a line of log that is a warning.
const WARNING: u8 = 2;

/// Runs the stage. It is a pure function of the mod set, so it gives the same whenever it is run again.
pub(crate) fn run(
    mod_set: &ModSet,
    program: &Arc<Program>,
    workers: &Workers,
    tell: &dyn Fn(Progress<'_>),
) -> Result<Data, Problems> {
    let schema = schema(program);
    let warn = |text: &str| tell(Progress::Warning(text));
    let mut merge = Merge::new(mod_set, &schema, &warn);
    let mut draft = None;
    for (round, role) in [(Round::First, Role::Data), (Round::Late, Role::LateData)] {
        for (position, (one, mod_id)) in mod_set.mods.iter().zip(program.mod_ids()).enumerate() {
            merge.take_turn(position, round);
            for (system_id, name) in program.data_systems(mod_id, role) {
                // The system may need what went wrong, and later mods may need what the system makes.
                merge.problems().clone().or_ok(())?;
                let draft = draft.get_or_insert_with(|| Draft::new(program.clone()));
                update(draft, &mut merge);
                let mut log = Vec::new();
                let result = workers.install(|| draft.run(system_id, &mut log));
                for line in &log {
                    pass_on(line, name, tell);
                }
                let outcome = result.map_err(|fault| problems_of_fault(fault, one, name, draft, &merge))?;
                let author = Author {
                    by: one.name().into(),
                    origin: Origin::new(path_of(one), ""),
                    system: Some(name.into()),
                };
                draft.report(outcome, |edit| take(&mut merge, &author, edit));
            }
        }
    }
    merge.finish()
}

/// The mistakes in data files that can be found although the mods' code is not usable.
pub(crate) fn check_files_alone(mod_set: &ModSet, plan: Option<&Plan>) -> Result<(), Problems> {
    // A patch may be for a prototype that a data system would have made.
    if plan.is_some_and(|plan| plan.mods.iter().any(|one| one.description.has_data_systems())) {
        return Merge::new(mod_set, &DataSchema::default(), &|_| {}).problems().clone().or_ok(());
    }
    mod_set.prototypes().map(drop)
}

fn schema(program: &Program) -> DataSchema {
    let column =
        |PrototypeColumn { spellings, ty, default }| DataColumn { spellings, ty: ty.clone(), default };
    let tables = program.prototype_columns().into_iter();
    DataSchema(Some(
        tables
            .map(|(table, columns)| (table.to_owned(), columns.into_iter().map(column).collect()))
            .collect(),
    ))
}

fn update(draft: &mut Draft, merge: &mut Merge<'_>) {
    let rows = merge.take_changed().into_iter().map(|(table, name, prototype)| {
        let fields = prototype
            .map(|one| one.fields.iter().map(|(name, field)| (name.as_str(), &field.value)).collect());
        DraftRow { table, name, fields }
    });
    draft.update(&rows.collect::<Vec<_>>());
}

/// Returns whether there is room for more.
fn take(merge: &mut Merge<'_>, author: &Author, edit: DataEdit<'_>) -> bool {
    match edit {
        DataEdit::Add { table, name, original, fields } => {
            merge.add(author, [table, name], original.map(String::from), fields)
        }
        DataEdit::Set { table, name, field, value } => merge.set(author, [table, name], field, value),
        DataEdit::Delete { table, name } => merge.delete(author, [table, name]),
    }
    merge.has_room(author)
}

fn pass_on(line: &LogLine, system: &str, tell: &dyn Fn(Progress<'_>)) {
    let text = printable(&format!("{system}: {}", line.text));
    tell(if line.level >= WARNING { Progress::Warning(&text) } else { Progress::Working(&text) });
}

fn problems_of_fault(
    fault: DataFault,
    one: &LoadedMod,
    system: &str,
    draft: &Draft,
    merge: &Merge<'_>,
) -> Problems {
    let (kind, reason) = match fault.failure {
        Failure::Fault(kind, reason) => (kind, reason),
        Failure::Trouble(cause) => {
            return Problem::new(format!("this computer cannot run `{system}`: {cause}")).into();
        }
    };
    let name = one.name();
    let place = fault.prototype.map(|prototype| format!(" at `{prototype}`")).unwrap_or_default();
    let reason = reason.lines().map(printable).collect::<Vec<_>>().join("\n");
    let fix = match kind {
        FaultKind::OutOfFuel | FaultKind::QuotaExceeded => {
            format!("raise that under [quotas.{name}] in pack.toml, or tell the author of `{name}`")
        }
        _ => format!("correct `{name}`, or take it out of the pack"),
    };
    let problem =
        Problem::new(format!("in the mod `{name}`, the data system `{system}` faults{place}: {reason}"));
    let mut problems =
        Problems::from(problem.with_kind(ProblemKind::ModFault).in_file(path_of(one)).with_fix(fix));
    // The system did not see these, which may be the real cause.
    problems.extend(
        draft
            .misfits()
            .filter_map(|[table, name, field, message]| merge.misfit([table, name], field, message)),
    );
    problems
}

/// The world before any setup: singletons, and the prototypes of `data`.
pub(crate) fn blank_world(program: &Program, data: &Data) -> Result<modstep_world::World, Problems> {
    let tables = data.tables.iter().map(|(table, content)| {
        let rows = content.prototypes.iter().map(|prototype| {
            let fields = prototype.fields.iter().map(|(name, field)| (name.clone(), field.value.clone()));
            (prototype.name.clone(), Value::Record(fields.collect()))
        });
        Prototypes { table: table.clone(), rows: rows.collect() }
    });
    let problem = |DataError { table, prototype, field, message, missing_row }| {
        let Some(position) = prototype else {
            return Problem::new(message)
                .with_kind(ProblemKind::InvalidInput)
                .at(&data.tables[&table].origin);
        };
        let missing_row = missing_row.as_deref().map(|(table, name)| [table.as_str(), name.as_str()]);
        data.explain(&table, position, field.as_deref(), &message, missing_row)
    };
    program
        .blank_world(0, &tables.collect::<Vec<_>>())
        .map_err(|errors| errors.into_iter().map(problem).collect())
}
