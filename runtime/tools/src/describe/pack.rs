//! Describes a pack.

use modstep_core::Quota;
use modstep_game::internal::{PackInternals, mod_list, thousands};
use modstep_game::{ModInfo, Pack};
use modstep_mods::{LoadedMod, printable};
use serde::Serialize;

use super::sections::{SettingData, TableData, settings, write_section, write_settings, write_tables};
use crate::json::OrderedMap;

#[derive(Clone, Debug, Serialize)]
pub struct PackData {
    kind: &'static str,
    name: String,
    hash: String,
    mods: Vec<ModInfo>,
    client_mods: Vec<ModInfo>,
    settings: OrderedMap<SettingData>,
    /// By mod, and then by quota.
    quotas: OrderedMap<OrderedMap<u64>>,
    tables: Vec<TableData>,
    systems: Vec<SystemData>,
}

#[derive(Clone, Debug, Serialize)]
struct SystemData {
    name: String,
    role: &'static str,
    stage: String,
    table: Option<String>,
    serial: bool,
}

pub fn describe(pack: &Pack) -> (String, PackData) {
    let systems = pack.program().outline().into_iter().map(|system| SystemData {
        name: system.name.to_owned(),
        role: system.role.word(),
        stage: system.stage.to_owned(),
        table: system.table.map(String::from),
        serial: system.serial,
    });
    let data = PackData {
        kind: "pack",
        name: pack.name().to_owned(),
        hash: pack.mod_set_hash(),
        mods: pack.mods(),
        client_mods: pack.client_mods(),
        settings: settings(pack.mod_set().all()),
        quotas: pack.mod_set().all().map(|one| (one.name().to_owned(), quotas(one))).collect(),
        tables: pack.program().schemas().map(TableData::new).collect(),
        systems: systems.collect(),
    };

    let mods = mod_list(&data.mods, &data.client_mods);
    let mut text = format!("{}\nMod set: {}\n\nMods\n{mods}", printable(&data.name), data.hash);
    write_settings(&mut text, &data.settings);
    write_section(&mut text, "Quotas that are not the default", changed_quotas(pack));
    write_tables(&mut text, &data.tables);
    write_section(&mut text, "Systems, in the order of a step", schedule(pack));
    (text, data)
}

fn quotas(one: &LoadedMod) -> OrderedMap<u64> {
    Quota::ALL.into_iter().map(|quota| (quota.bounds().key.to_owned(), one.quotas[quota])).collect()
}

fn changed_quotas(pack: &Pack) -> Vec<Vec<String>> {
    let mut rows = Vec::new();
    for one in pack.mod_set().all() {
        for quota in Quota::ALL.into_iter().filter(|quota| one.quotas[*quota] != quota.bounds().default) {
            rows.push(vec![one.name().into(), quota.bounds().key.into(), thousands(one.quotas[quota])]);
        }
    }
    rows
}

fn schedule(pack: &Pack) -> impl Iterator<Item = Vec<String>> {
    pack.program().outline().into_iter().map(|system| {
        let when = if system.role.is_scheduled() { system.stage } else { system.role.word() };
        let serial = if system.serial { "serial" } else { "" };
        [when, system.name, system.table.unwrap_or_default(), serial].map(String::from).into()
    })
}
