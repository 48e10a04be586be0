//! `modstep inspect`, for saves and replays.

use std::fmt::Write;
use std::path::Path;

use crate::{Problem, Problems, Replay, Row, Snapshot, Table, World, printable};
use modstep_game::internal::SnapshotInternals;
use modstep_sim::Json;
use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::cli::answer::Answer;
use modstep_game::internal::{columns, thousands};

pub fn save(path: &Path) -> Result<Answer, Problems> {
    let snapshot = Snapshot::read(path)?;
    let (world, (mut text, mut json)) = (snapshot.world()?, origin("save", &snapshot)?);
    let mut rows = vec![["Table", "Kind", "Rows", "Asleep", "Columns"].map(String::from).into()];
    rows.extend(world.tables().map(|table| {
        let [rows, asleep] = [table.len(), table.len() - table.awake()].map(thousands);
        vec![
            printable(table.name()),
            table.kind().into(),
            rows,
            asleep,
            printable(&table.columns().join(", ")),
        ]
    }));
    _ = write!(
        text,
        "\n{}\nStep {}, fingerprint {}",
        columns(&rows, &[2, 3]),
        world.step(),
        snapshot.fingerprint()
    );
    let tables = world.tables().map(|table| {
        json!({
            "name": table.name(),
            "kind": table.kind(),
            "rows": table.len(),
            "asleep": table.len() - table.awake(),
            "columns": table.columns().iter().map(|name| json!({ "name": name })).collect::<Vec<_>>(),
        })
    });
    json["step"] = world.step().into();
    json["fingerprint"] = json!(snapshot.fingerprint());
    json["tables"] = tables.collect();
    Ok(Answer::new(text, json))
}

pub fn replay(path: &Path) -> Result<Answer, Problems> {
    let (mut replay, mut problems) = (Replay::open(path)?, Problems::new());
    let (mut steps, mut commands, mut checks) = (0, 0, 0);
    for step in replay.by_ref().map_while(|step| problems.keep(step)) {
        steps += 1;
        commands += step.commands.len();
        checks += u64::from(step.fingerprint.is_some());
    }
    let (mut text, mut json) = origin("replay", replay.origin())?;
    let (first, start) = (replay.origin().step(), if replay.is_from_seed() { "seed" } else { "save" });
    let ending = if replay.is_cut_short() { " It was cut short." } else { "" };
    _ = write!(text, "\nFrom a {start} at step {first} to step {}.{ending}\n", first + steps);
    _ = write!(text, "Commands: {commands}. Fingerprints: {checks}.");
    json["start"] = start.into();
    json["first_step"] = first.into();
    json["step"] = (first + steps).into();
    json["commands"] = commands.into();
    json["checks"] = checks.into();
    json["cut_short"] = replay.is_cut_short().into();
    Ok(Answer::new(text, json).failing(problems))
}

/// What saves and replays both tell.
fn origin(kind: &str, snapshot: &Snapshot) -> Result<(String, Value), Problems> {
    let ([pack, release], seed, hash) =
        (snapshot.made_by(), snapshot.world()?.seed(), snapshot.mod_set_hash());
    let mut text = printable(&format!("A {kind} of {pack}, with seed {seed}, from modstep {release}"));
    let (mut rows, mut settings) =
        (vec![["Mod", "Version", "Startup settings"].map(String::from).into()], Map::new());
    for one in &snapshot.identity().mods {
        let own: Vec<_> = one.settings.iter().map(|(key, value)| format!("{key} = {}", value.text)).collect();
        rows.push(vec![printable(&one.name), one.version.to_string(), printable(&own.join(", "))]);
        settings.extend(one.settings.iter().map(|(key, value)| {
            (format!("{}.{key}", one.name), json!({ "value": value.text, "scope": "startup" }))
        }));
    }
    _ = write!(text, "\nMod set: {hash}\n\n{}", columns(&rows, &[]));
    let mut attachments = Map::new();
    for (name, bytes) in snapshot.attachments() {
        _ = writeln!(text, "Attached: {} ({} bytes)", printable(name), thousands(bytes.len()));
        attachments.insert(name.into(), bytes.len().into());
    }
    let json = json!({
        "kind": kind,
        "pack": pack,
        "release": release,
        "seed": seed.to_string(),
        "mod_set": hash,
        "mods": snapshot.mods(),
        "settings": settings,
        "attachments": attachments,
    });
    Ok((text, json))
}

pub fn find_table<'a>(world: World<'a>, name: &str) -> Result<Table<'a>, Problem> {
    world.table(name).ok_or_else(|| {
        let hint = modstep_world::suggestion(name, world.tables().map(Table::name));
        Problem::new(format!("the save has no table `{}`", printable(name))).with_fix(printable(&hint))
    })
}

/// A row as JSON, in which numbers keep their digits.
#[derive(Serialize)]
pub struct RowJson<'a> {
    id: String,
    asleep: bool,
    values: Json<'a>,
}

impl<'a> RowJson<'a> {
    /// `record` is from [`record`].
    pub fn new(row: Row<'_>, record: &'a crate::Value) -> Self {
        Self { id: row.id(), asleep: row.is_asleep(), values: Json(record) }
    }
}

pub fn record(names: &[String], row: Row<'_>) -> crate::Value {
    crate::Value::Record(names.iter().cloned().zip(row.values()).collect())
}

pub fn entity(table: Table<'_>, name: &str) -> Result<Answer, Problems> {
    let row = table.row(name).ok_or_else(|| {
        Problem::new(printable(&format!("`{}` has no living row `{name}`", table.name())))
            .with_fix("give a slot, slot:generation or a prototype's name; without --entity, all are listed")
    })?;
    let (names, state) = (table.columns(), if row.is_asleep() { ", asleep" } else { "" });
    let lines = names.iter().zip(row.values()).map(|(name, value)| vec![printable(name), value.to_string()]);
    let title = printable(&format!("{} {}{state}", table.name(), row.id()));
    let text = format!("{title}\n{}", columns(&lines.collect::<Vec<_>>(), &[]));
    Ok(Answer::new(text, RowJson::new(row, &record(&names, row))))
}
