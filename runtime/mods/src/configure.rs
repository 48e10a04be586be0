//! Applies the settings and quotas that a pack and the caller give to each mod.

use std::collections::{BTreeMap, BTreeSet};

use modstep_core::Quota;

use crate::manifest::stand_ins;
use crate::pack_file::PackFile;
use crate::text::{quote, suggest};
use crate::{LoadOptions, LoadedMod, ModSet, Origin, Problem, Problems, Replacement, Setting, SettingKind};

/// Applies the pack's settings and quotas.
pub(crate) fn configure(
    mods: &mut [LoadedMod],
    pack: &PackFile,
    options: &LoadOptions,
    problems: &mut Problems,
) {
    let mut by_name: BTreeMap<String, _> = mods.iter_mut().map(|one| (one.name().to_owned(), one)).collect();
    for one in by_name.values_mut() {
        set_quotas(one, &pack.quotas);
    }
    for (entry, quotas) in &pack.mod_quotas {
        match by_name.get_mut(&entry.key) {
            Some(one) => set_quotas(one, quotas),
            None if pack.may_be_absent(&entry.key, options) => {}
            None => problems.push_with(|| no_mod(&entry.key, &by_name).at(&entry.origin)),
        }
    }
    for one in by_name.values() {
        warn_of_unmet_quotas(one, options);
    }

    for table in &pack.settings {
        let Some(one) = by_name.get_mut(&table.key) else {
            if !pack.may_be_absent(&table.key, options) {
                problems.push_with(|| no_mod(&table.key, &by_name).at(&table.origin));
            }
            continue;
        };
        if options.is_placeholder(one) {
            let name = one.name();
            options.warn(&format!("`[settings.{name}]` is neither checked nor hashed here, because `{name}` is built into a game"));
            continue;
        }
        for entry in table.value.entries(problems) {
            let found = setting(one, &entry.key).map_err(|problem| problem.at(&entry.origin));
            if let Some(setting) = problems.keep(found) {
                setting.read_value(&entry.value, problems);
            }
        }
    }
}

/// Those of the simulation's mods that the pack marks as essential. A name of any other only gets a warning, so that
/// removing a mod never leaves a pack that does not load.
pub(crate) fn essential_mods(mods: &[LoadedMod], pack: &PackFile, options: &LoadOptions) -> Vec<String> {
    let names = || mods.iter().map(LoadedMod::name);
    for (name, origin) in &pack.essential_mods {
        if !names().any(|present| present == name) && !pack.is_disabled(name) {
            let message = format!("`essential` names {}, which is not a mod of the simulation", quote(name));
            options.warn(&Problem::invalid(message).at(origin).with_fix(suggest(name, names())).to_string());
        }
    }
    let is_marked = |name: &&str| pack.essential_mods.iter().any(|(marked, _)| marked == name);
    names().filter(is_marked).map(String::from).collect()
}

/// The pack's choices, under the names of the mods that stand in. One that names an absent mod only gets a warning, so
/// that removing a mod never leaves a pack that does not load.
pub(crate) fn replacements(
    pack: &PackFile,
    mods: &[LoadedMod],
    options: &LoadOptions,
) -> Result<Vec<Replacement>, Problems> {
    let stand_ins = stand_ins(mods.iter().map(LoadedMod::manifest));
    let names = || mods.iter().map(LoadedMod::name);
    let find = |name: &str, origin: &Origin| {
        let actual = stand_ins.get(name).map_or(name, |provider| &provider.name);
        let found = names().find(|present| *present == actual);
        if found.is_none() && !pack.is_disabled(name) {
            let message =
                format!("`[replacements]` names {}, which is not a mod of the simulation", quote(name));
            options.warn(&Problem::invalid(message).at(origin).with_fix(suggest(name, names())).to_string());
        }
        found
    };
    let mut problems = Problems::new();
    let mut systems = BTreeSet::new();
    let mut choices = Vec::new();
    for Replacement { system, mod_name, origin } in &pack.replacements {
        let (owner, name) = system.split_once('.').unwrap_or_default();
        let Some((owner, mod_name)) = find(owner, origin).zip(find(mod_name, origin)) else { continue };
        let system = format!("{owner}.{name}");
        if !systems.insert(system.clone()) {
            let problem = Problem::invalid(format!("the replacement of `{system}` is chosen twice"));
            problems.push(problem.at(origin).with_fix("remove one of the lines"));
        }
        choices.push(Replacement { system, mod_name: mod_name.to_owned(), origin: origin.clone() });
    }
    problems.or_ok(choices)
}

fn set_quotas(one: &mut LoadedMod, quotas: &[(Quota, u64)]) {
    for &(quota, amount) in quotas {
        one.quotas[quota] = amount;
    }
}

/// Applies the caller's `MOD.KEY=VALUE` assignments.
pub(crate) fn apply_overrides(set: &mut ModSet, options: &LoadOptions) -> Result<(), Problems> {
    let mut by_name = set.all_mut().map(|one| (one.name().to_owned(), one)).collect();
    let refused = options.overrides.iter().filter_map(|assignment| {
        let cause = apply_override(assignment, &mut by_name, options).err()?;
        let problem = Problem::invalid(format!("cannot set {}: {}", quote(assignment), cause.message()));
        Some(match cause.fix() {
            Some(fix) => problem.with_fix(fix),
            None => problem,
        })
    });
    refused.collect::<Problems>().or_ok(())
}

fn apply_override(
    assignment: &str,
    by_name: &mut BTreeMap<String, &mut LoadedMod>,
    options: &LoadOptions,
) -> Result<(), Problem> {
    let parts =
        assignment.split_once('=').and_then(|(key, value)| Some((key.trim().split_once('.')?, value)));
    let Some(((name, key), value)) = parts else {
        return Err(
            Problem::invalid("expected MOD.KEY=VALUE").with_fix("write one such as `plague.spread=0.1`")
        );
    };
    let Some(one) = by_name.get_mut(name) else { return Err(no_mod(name, by_name)) };
    if options.is_placeholder(one) {
        let problem =
            Problem::invalid(format!("`{name}` is built into a game, and only that game knows its settings"));
        return Err(problem.with_fix("open the pack with that game"));
    }
    let setting = setting(one, key)?;
    let value = if setting.kind == SettingKind::Text { value } else { value.trim().trim_matches('"') };
    setting.set(&value.into())
}

fn no_mod(name: &str, by_name: &BTreeMap<String, &mut LoadedMod>) -> Problem {
    let fix = match by_name.values().find(|one| one.manifest().provides.contains_key(name)) {
        Some(one) => format!("`{}` stands in for it, so use that name", one.name()),
        None => suggest(name, by_name.keys().map(String::as_str)),
    };
    Problem::invalid(format!("the pack has no mod {}", quote(name))).with_fix(fix)
}

fn setting<'a>(one: &'a mut LoadedMod, key: &str) -> Result<&'a mut Setting, Problem> {
    match one.settings.iter().position(|setting| setting.name == key) {
        Some(position) => Ok(&mut one.settings[position]),
        None => Err(Problem::invalid(format!("`{}` has no setting {}", one.name(), quote(key)))
            .with_fix(suggest(key, one.settings.iter().map(|setting| &*setting.name)))),
    }
}

fn warn_of_unmet_quotas(one: &LoadedMod, options: &LoadOptions) {
    for &(quota, asked) in &one.package.manifest().quotas {
        let name = one.name();
        let key = quota.bounds().key;
        let given = one.quotas[quota];
        if given < asked {
            options.warn(&format!(
                "`{name}` asks for {key} = {asked} and gets {given}; `[quotas.{name}]` in pack.toml can give more"
            ));
        }
    }
}
