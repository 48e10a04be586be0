//! Describes a save or a replay.

use std::fmt::Write;

use modstep_game::internal::{SnapshotInternals, columns, thousands};
use modstep_game::{Fingerprint, ModInfo, Replay, Snapshot};
use modstep_mods::{Problems, printable};
use serde::Serialize;

use super::sections::SettingData;
use crate::json::OrderedMap;

/// What both saves and replays say about the game that made them.
#[derive(Clone, Debug, Serialize)]
struct OriginData {
    kind: &'static str,
    pack: String,
    release: String,
    seed: String,
    mod_set: String,
    mods: Vec<ModInfo>,
    settings: OrderedMap<SettingData>,
    /// The size of each attachment.
    attachments: OrderedMap<usize>,
}

#[derive(Clone, Debug, Serialize)]
pub struct SaveData {
    #[serde(flatten)]
    origin: OriginData,
    step: u64,
    fingerprint: Fingerprint,
    tables: Vec<TableData>,
}

#[derive(Clone, Debug, Serialize)]
struct TableData {
    name: String,
    kind: &'static str,
    rows: usize,
    asleep: usize,
    columns: Vec<ColumnData>,
}

#[derive(Clone, Debug, Serialize)]
struct ColumnData {
    name: String,
}

#[derive(Clone, Debug, Serialize)]
pub struct ReplayData {
    #[serde(flatten)]
    origin: OriginData,
    /// `seed` or `save`.
    start: &'static str,
    first_step: u64,
    step: u64,
    commands: usize,
    /// How many fingerprints it holds.
    checks: u64,
    cut_short: bool,
}

pub fn describe_save(save: &Snapshot) -> Result<(String, SaveData), Problems> {
    let (mut text, origin) = describe_origin("save", save)?;
    let mut rows = vec![["Table", "Kind", "Rows", "Asleep", "Columns"].map(String::from).into()];
    let mut tables = Vec::new();
    for table in save.world()?.tables() {
        let asleep = table.len() - table.awake();
        let names = table.columns();
        rows.push(vec![
            printable(table.name()),
            table.kind().into(),
            thousands(table.len()),
            thousands(asleep),
            printable(&names.join(", ")),
        ]);
        let columns = names.into_iter().map(|name| ColumnData { name }).collect();
        tables.push(TableData {
            name: table.name().to_owned(),
            kind: table.kind(),
            rows: table.len(),
            asleep,
            columns,
        });
    }
    let data = SaveData { origin, step: save.step(), fingerprint: save.fingerprint(), tables };
    _ = write!(text, "\n{}\nStep {}, fingerprint {}", columns(&rows, &[2, 3]), data.step, data.fingerprint);
    Ok((text, data))
}

/// Damage after the replay's start is added to `problems`, and ends the reading.
pub fn describe_replay(
    mut replay: Replay,
    problems: &mut Problems,
) -> Result<(String, ReplayData), Problems> {
    let first_step = replay.origin().step();
    let mut step = first_step;
    let mut commands = 0;
    let mut checks = 0;
    for recorded in replay.by_ref().map_while(|recorded| problems.keep(recorded)) {
        step += 1;
        commands += recorded.commands.len();
        checks += u64::from(recorded.fingerprint.is_some());
    }
    // The origin is described last, since the steps may have changed its attachments.
    let (mut text, origin) = describe_origin("replay", replay.origin())?;
    let start = if replay.is_from_seed() { "seed" } else { "save" };
    let cut_short = replay.is_cut_short();
    let ending = if cut_short { " It was cut short." } else { "" };
    _ = writeln!(text, "\nFrom a {start} at step {first_step} to step {step}.{ending}");
    _ = write!(text, "Commands: {commands}. Fingerprints: {checks}.");
    Ok((text, ReplayData { origin, start, first_step, step, commands, checks, cut_short }))
}

fn describe_origin(kind: &'static str, snapshot: &Snapshot) -> Result<(String, OriginData), Problems> {
    let [pack, release] = snapshot.made_by();
    let seed = snapshot.world()?.seed().to_string();
    let mod_set = snapshot.mod_set_hash();
    let mut rows = vec![["Mod", "Version", "Startup settings"].map(String::from).into()];
    let mut settings = Vec::new();
    for one in &snapshot.identity().mods {
        let mut assignments = Vec::new();
        for (key, value) in &one.settings {
            assignments.push(format!("{key} = {}", value.text));
            let setting = SettingData { value: value.text.clone(), scope: "startup" };
            settings.push((format!("{}.{key}", one.name), setting));
        }
        rows.push(vec![printable(&one.name), one.version.to_string(), printable(&assignments.join(", "))]);
    }

    let mut text = printable(&format!("A {kind} of {pack}, with seed {seed}, from modstep {release}"));
    _ = write!(text, "\nMod set: {mod_set}\n\n{}", columns(&rows, &[]));
    for (name, bytes) in snapshot.attachments() {
        _ = writeln!(text, "Attached: {} ({} bytes)", printable(name), thousands(bytes.len()));
    }
    let data = OriginData {
        kind,
        pack: pack.to_owned(),
        release: release.to_owned(),
        seed,
        mod_set,
        mods: snapshot.mods(),
        settings: OrderedMap(settings),
        attachments: snapshot.attachments().map(|(name, bytes)| (name.to_owned(), bytes.len())).collect(),
    };
    Ok((text, data))
}
