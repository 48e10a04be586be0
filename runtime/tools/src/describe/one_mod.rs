//! What `inspect` says of a mod, a pack and a prototype.

use std::fmt::Write;
use std::path::Path;

use crate::{ModInfo, Pack, Problem, Problems, printable};
use modstep_core::Quota;
use modstep_game::internal::PackInternals;
use modstep_mods::LoadedMod;
use modstep_sim::Json;
use modstep_world::{TableSchema, suggestion};
use serde::Serialize;
use serde_json::{Map, json};

use crate::cli::answer::Answer;
use crate::cli::check::check_mod;
use crate::cli::hash::mod_list;
use crate::cli::terminal::Terminal;
use modstep_game::internal::{columns, thousands};

/// Adds a heading and its rows, if there are any.
fn section(text: &mut String, heading: &str, rows: impl IntoIterator<Item = Vec<String>>) {
    let rows: Vec<_> = rows.into_iter().collect();
    if !rows.is_empty() {
        _ = write!(text, "\n{heading}\n{}", columns(&rows, &[]));
    }
}

fn table_rows(schema: &TableSchema) -> impl Iterator<Item = Vec<String>> {
    let heading = vec![
        schema.name.clone(),
        schema.kind.word().to_owned() + if schema.sleeps { ", sleeps" } else { "" },
    ];
    let fields = schema
        .columns
        .iter()
        .enumerate()
        .map(|(at, column)| vec![format!("  {}", schema.label(at)), column.ty.to_string()]);
    std::iter::once(heading).chain(fields)
}

fn settings(one: &LoadedMod) -> impl Iterator<Item = [String; 3]> {
    one.settings.iter().map(|setting| {
        [
            format!("{}.{}", one.name(), setting.name),
            printable(&setting.show(setting.value)),
            format!("{:?}", setting.scope).to_lowercase(),
        ]
    })
}

fn settings_json(settings: impl Iterator<Item = [String; 3]>) -> Map<String, serde_json::Value> {
    settings.map(|[name, value, scope]| (name, json!({ "value": value, "scope": scope }))).collect()
}

pub fn one_mod(path: &Path, terminal: &Terminal) -> Result<Answer, Problems> {
    let (one, description) = check_mod(path, terminal)?;
    let (manifest, ModInfo { name, version, digest, .. }) =
        (one.package.manifest(), modstep_game::internal::loaded_mod_info(&one));
    let (tables, systems) = (description.schemas(&name), description.systems(&name));
    let files: Map<_, _> =
        one.package.files().into_iter().map(|(path, bytes)| (path.to_owned(), json!(bytes.len()))).collect();
    let relations = manifest.relations.iter().map(|other| {
        [other.name.clone(), other.version.to_string(), format!("{:?}", other.kind).to_lowercase()]
    });
    let quotas = manifest.quotas.iter().map(|(quota, amount)| (quota.bounds().key, *amount));

    let mut text = format!("{name} {version}{}\n", if manifest.client { " (client)" } else { "" });
    manifest.description.iter().for_each(|about| _ = writeln!(text, "{}", printable(about)));
    let authors = Some(manifest.authors.join(", ")).filter(|authors| !authors.is_empty());
    authors.iter().for_each(|authors| _ = writeln!(text, "By: {}", printable(authors)));
    manifest.license.iter().for_each(|license| _ = writeln!(text, "Licence: {}", printable(license)));
    _ = writeln!(text, "Digest: {digest}");
    section(&mut text, "Other mods", relations.clone().map(Vec::from));
    section(&mut text, "Settings", settings(&one).map(Vec::from));
    section(
        &mut text,
        "Quotas asked for",
        quotas.clone().map(|(key, amount)| vec![key.into(), thousands(amount)]),
    );
    section(&mut text, "Tables", tables.iter().flat_map(table_rows));
    let system_rows = systems
        .iter()
        .map(|(name, role, table)| vec![name.clone(), role.word().into(), table.clone().unwrap_or_default()]);
    section(&mut text, "Systems", system_rows);
    section(
        &mut text,
        "Files",
        files.iter().map(|(path, bytes)| vec![printable(path), format!("{} bytes", thousands(bytes))]),
    );
    let json = json!({
        "kind": "mod",
        "name": name,
        "version": version,
        "digest": digest,
        "client": manifest.client,
        "description": manifest.description,
        "authors": manifest.authors,
        "license": manifest.license,
        "setting_descriptions": one.settings.iter().filter_map(|setting| Some((setting.name.clone(), json!(setting.description.as_ref()?)))).collect::<Map<_, _>>(),
        "relations": relations.map(|[name, version, kind]| json!({ "name": name, "version": version, "kind": kind })).collect::<Vec<_>>(),
        "settings": settings_json(settings(&one)),
        "quotas": quotas.map(|(key, amount)| (key.to_owned(), json!(amount))).collect::<Map<_, _>>(),
        "tables": tables.iter().map(table_json).collect::<Vec<_>>(),
        "systems": systems.iter().map(|(name, role, table)| json!({ "name": name, "role": role.word(), "table": table })).collect::<Vec<_>>(),
        "files": files,
    });
    Ok(Answer::new(text, json))
}

pub fn rust(path: &Path, terminal: &Terminal) -> Result<Answer, Problems> {
    let (one, description) = check_mod(path, terminal)?;
    let rust = crate::cli::declarations::declarations(one.name(), &description);
    Ok(Answer::new(&rust, json!({ "kind": "mod", "rust": rust })))
}

pub fn table_json(schema: &TableSchema) -> serde_json::Value {
    let columns = schema
        .columns
        .iter()
        .enumerate()
        .map(|(at, column)| json!({ "name": schema.label(at), "type": column.ty }));
    json!({ "name": schema.name, "kind": schema.kind, "sleeps": schema.sleeps, "columns": columns.collect::<Vec<_>>() })
}

pub fn pack(pack: &Pack) -> Answer {
    let (mod_set, program, mods, clients) = (pack.mod_set(), pack.program(), pack.mods(), pack.client_mods());
    let (systems, all_settings) = (program.outline(), || mod_set.all().flat_map(settings));
    let quotas = |one: &LoadedMod| Quota::ALL.map(|quota| (quota.bounds(), one.quotas[quota]));
    let changed_quotas = mod_set.all().flat_map(|one| {
        let changed = quotas(one).into_iter().filter(|(bounds, amount)| *amount != bounds.default);
        changed.map(|(bounds, amount)| vec![one.name().into(), bounds.key.into(), thousands(amount)])
    });

    let mut text = format!(
        "{}\nMod set: {}\n\nMods\n{}",
        printable(pack.name()),
        pack.mod_set_hash(),
        mod_list(&mods, &clients)
    );
    section(&mut text, "Settings", all_settings().map(Vec::from));
    section(&mut text, "Quotas that are not the default", changed_quotas);
    section(&mut text, "Tables", program.schemas().flat_map(table_rows));
    let system_rows = systems.iter().map(|system| {
        let when = if system.role.is_scheduled() { system.stage } else { system.role.word() };
        [when, system.name, system.table.unwrap_or_default(), if system.serial { "serial" } else { "" }]
            .map(String::from)
            .into()
    });
    section(&mut text, "Systems, in the order of a step", system_rows);
    let systems = systems.iter().map(|system| {
        json!({ "name": system.name, "role": system.role.word(), "stage": system.stage, "table": system.table, "serial": system.serial })
    });
    let quotas = mod_set.all().map(|one| {
        let amounts = quotas(one).into_iter().map(|(bounds, amount)| (bounds.key.to_owned(), json!(amount)));
        (one.name().to_owned(), amounts.collect())
    });
    let json = json!({
        "kind": "pack",
        "name": pack.name(),
        "hash": pack.mod_set_hash(),
        "mods": mods,
        "client_mods": clients,
        "settings": settings_json(all_settings()),
        "quotas": quotas.collect::<Map<_, _>>(),
        "tables": program.schemas().map(table_json).collect::<Vec<_>>(),
        "systems": systems.collect::<Vec<_>>(),
    });
    Answer::new(text, json)
}

#[derive(Serialize)]
struct Change<'a> {
    field: &'a str,
    #[serde(rename = "mod")]
    by: &'a str,
    action: &'static str,
    value: Json<'a>,
    place: String,
}

pub fn prototype(pack: &Pack, name: &str) -> Result<Answer, Problems> {
    #[derive(Serialize)]
    struct Described<'a> {
        kind: &'static str,
        name: &'a str,
        values: Json<'a>,
        history: Vec<Change<'a>>,
    }
    let data = pack.mod_set().prototypes()?;
    let named = data.iter().flat_map(|(table, content)| {
        content.prototypes.iter().map(move |one| (format!("{table}.{}", one.name), one))
    });
    let named: Vec<_> = named.collect();
    let Some((_, prototype)) = named.iter().find(|(full_name, _)| full_name == name) else {
        let hint = suggestion(name, named.iter().map(|(name, _)| name.as_str()));
        return Err(Problem::new(format!("the pack has no prototype `{name}`")).with_fix(hint).into());
    };
    let (mut text, mut history) = (format!("{}, from {}\n", printable(name), prototype.by), Vec::new());
    for (field, content) in &prototype.fields {
        _ = writeln!(text, "  {} = {}", printable(field), content.value);
        for change in &content.history {
            let (by, action, place) = (&change.by, change.action.word(), change.origin.to_string());
            _ = writeln!(text, "      {by}: {action} {} ({place})", change.value);
            history.push(Change { field, by, action, value: Json(&change.value), place });
        }
    }
    let values = crate::Value::Record(
        prototype.fields.iter().map(|(name, field)| (name.clone(), field.value.clone())).collect(),
    );
    Ok(Answer::new(text, Described { kind: "prototype", name, values: Json(&values), history }))
}
