//! Decides what applies in this pack: the files' conditions on mods and startup settings.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use modstep_core::Value;

use super::budget::Counter;
use super::condition::{Condition, Fact, NamedTest};
use super::file::{DataFile, Defaults, Definition, DerivedPrototype, Patch, RenameText, read};
use super::prototype::Author;
use super::target::Target;
use crate::text::{closest, printable, quote, suggest};
use crate::{LoadedMod, ModSet, Origin, Problem, Problems, Setting, SettingKind, SettingScope};

/// How many absent mods in conditions are compared with all other names. Each comparison reads every name.
const SPELLINGS_MAX: usize = 256;

/// All of one mod's data that applies, by file path and then by place in the file.
pub(super) struct ModData {
    pub name: Arc<str>,
    /// The mods whose `[[default]]`s apply to it: itself and its dependencies.
    pub defaults_from: BTreeSet<String>,
    pub definitions: Vec<Definition>,
    pub derived: Vec<DerivedPrototype>,
    pub defaults: Vec<Defaults>,
    pub patches: Vec<Patch>,
    pub renames: Vec<RenameText>,
}

pub(super) struct Selector<'a> {
    present: BTreeMap<&'a str, &'a LoadedMod>,
    stand_ins: BTreeMap<String, String>,
    warn: &'a dyn Fn(&str),
    /// The absent mods whose spelling has been checked.
    compared: BTreeSet<String>,
    /// Who would have defined each prototype that a condition leaves out, by its full name.
    pub skipped: BTreeMap<String, Author>,
}

impl<'a> Selector<'a> {
    pub fn new(set: &'a ModSet, warn: &'a dyn Fn(&str)) -> Self {
        let present = set.mods.iter().map(|one| (one.name(), one)).collect();
        Self {
            present,
            stand_ins: set.stand_ins(),
            warn,
            compared: BTreeSet::new(),
            skipped: BTreeMap::new(),
        }
    }

    pub fn select(&mut self, one: &LoadedMod, searches: &mut Counter, problems: &mut Problems) -> ModData {
        let dependencies = one.manifest().dependencies().map(|other| self.actual(&other.name));
        let mut data = ModData {
            name: one.name().into(),
            defaults_from: dependencies.chain([one.name()]).map(String::from).collect(),
            definitions: Vec::new(),
            derived: Vec::new(),
            defaults: Vec::new(),
            patches: Vec::new(),
            renames: Vec::new(),
        };
        for file in read(&one.package, &self.stand_ins, problems) {
            self.add_file(one, file, &mut data, searches, problems);
        }
        // Only tables of the mod's dependencies are read, so an absent owner is an optional dependency.
        let is_present = |target: &Target| self.present.contains_key(target.owner());
        data.definitions.retain(|definition| is_present(&definition.target));
        data.derived.retain(|derived| is_present(&derived.target));
        data.defaults.retain(|defaults| is_present(&defaults.target));
        data.renames.retain(|rename| is_present(&rename.to));
        for patch in &mut data.patches {
            patch.targets.retain(is_present);
            if !patch.targets.is_empty() {
                problems.extend(patch.bad_paths.drain(..));
            }
        }
        self.warn_of_bad_path(data.patches.iter());
        data
    }

    /// A patch that does not apply cannot keep its mod from loading by naming a field wrongly. Only the first
    /// such path is reported, so that a generated file cannot flood the log.
    fn warn_of_bad_path<'p>(&self, mut unused: impl Iterator<Item = &'p Patch>) {
        if let Some(problem) = unused.find_map(|patch| patch.bad_paths.first()) {
            (self.warn)(&printable(&problem.to_string()));
        }
    }

    fn add_file(
        &mut self,
        one: &LoadedMod,
        file: DataFile,
        data: &mut ModData,
        searches: &mut Counter,
        problems: &mut Problems,
    ) {
        fn kept<T>(items: Vec<(Condition, T)>, applies: &mut dyn FnMut(&Condition) -> bool) -> Vec<T> {
            items.into_iter().filter(|(condition, _)| applies(condition)).map(|(_, item)| item).collect()
        }
        let is_wanted = self.holds(one, &file.condition, "file", searches, problems);
        let mut applies =
            |condition: &Condition, what| self.holds(one, condition, what, searches, problems) && is_wanted;
        data.defaults.extend(kept(file.defaults, &mut |condition| applies(condition, "default")));
        let (patches, unused): (Vec<_>, Vec<_>) =
            file.patches.into_iter().partition(|(condition, _)| applies(condition, "patch"));
        data.patches.extend(patches.into_iter().map(|(_, patch)| patch));
        data.renames.extend(kept(file.renames, &mut |condition| applies(condition, "rename")));
        let mut skipped = Vec::new();
        for (condition, derived) in file.derived {
            if applies(&condition, "prototype") {
                data.derived.push(derived)
            } else {
                skipped.push(derived.target)
            }
        }
        self.warn_of_bad_path(unused.iter().map(|(_, patch)| patch));
        if is_wanted {
            data.definitions.extend(file.definitions);
        } else {
            skipped.extend(file.definitions.into_iter().map(|definition| definition.target));
        }
        for target in skipped {
            self.skipped.insert(
                target.to_string(),
                Author { by: data.name.clone(), origin: target.origin, system: None },
            );
        }
    }

    fn actual<'n>(&'n self, name: &'n str) -> &'n str {
        self.stand_ins.get(name).map_or(name, String::as_str)
    }

    /// Every fact is looked at, so that a mistake in one is found whatever the others say.
    fn holds(
        &mut self,
        one: &LoadedMod,
        condition: &Condition,
        what: &str,
        searches: &mut Counter,
        problems: &mut Problems,
    ) -> bool {
        let mut holds = true;
        for (facts, wanted) in [(&condition.required, true), (&condition.forbidden, false)] {
            for fact in facts {
                let is_so = match fact {
                    Fact::Mod(name, origin) => {
                        let outcome = if wanted { "is skipped" } else { "is not skipped" };
                        self.check_spelling(one, name, origin, &format!("this {what} {outcome}"));
                        self.present.contains_key(self.actual(name))
                    }
                    Fact::Settings(tests) => {
                        let results =
                            tests.iter().map(|test| problems.keep(self.passes(one, test, searches)));
                        results.filter(|result| *result != Some(true)).count() == 0
                    }
                };
                holds &= is_so == wanted;
            }
        }
        holds
    }

    fn check_spelling(&mut self, one: &LoadedMod, name: &str, origin: &Origin, outcome: &str) {
        let declared = || one.manifest().relations.iter().map(|other| &*other.name);
        let is_known = self.present.contains_key(self.actual(name)) || declared().any(|other| other == name);
        if is_known || self.compared.len() == SPELLINGS_MAX || !self.compared.insert(name.to_owned()) {
            return;
        }
        let others = self.present.keys().copied().chain(declared()).filter(|other| *other != one.name());
        if let Some(likely) = closest(name, others) {
            (self.warn)(&printable(&format!(
                "{origin}: {outcome}, because the pack has no mod `{name}`; did you mean `{likely}`? \
                 If not, list `{name}` as an optional dependency"
            )));
        }
    }

    /// A setting of an absent optional dependency passes no test.
    fn passes(&self, one: &LoadedMod, test: &NamedTest, searches: &mut Counter) -> Result<bool, Problem> {
        let Some(setting) = self.setting(one, &test.name).map_err(|problem| problem.at(&test.origin))? else {
            return Ok(false);
        };
        let text = setting.show(setting.value);
        let value = match setting.kind {
            SettingKind::Bool => Value::Bool(setting.value != 0),
            SettingKind::Int | SettingKind::Fixed => Value::Number(text),
            _ => Value::Text(text),
        };
        for literal in test.test.literals() {
            setting.cell(literal).map_err(|problem| problem.at(&test.origin))?;
            if literal.sort() != value.sort() {
                let message =
                    format!("the setting `{}` is {}, not {}", setting.name, value.sort(), literal.sort());
                return Err(Problem::invalid(message)
                    .at(&test.origin)
                    .with_fix(format!("write it like `{value}`")));
            }
        }
        Ok(test.test.holds(&[&value], searches))
    }

    fn setting(&self, one: &LoadedMod, name: &str) -> Result<Option<&'a Setting>, Problem> {
        let (owner, key) = name.split_once('.').unwrap_or((one.name(), name));
        let actual = self.actual(owner);
        if actual != one.name() && one.manifest().dependencies().all(|other| other.name != owner) {
            let message = format!("{} is neither `{}` nor one of its dependencies", quote(owner), one.name());
            return Err(Problem::invalid(message)
                .with_fix("add it to `[dependencies]` in mod.toml, as optional if need be"));
        }
        let Some(settings) = self.present.get(actual).map(|owner| &owner.settings) else { return Ok(None) };
        match settings.iter().find(|setting| setting.name == key) {
            Some(setting) if setting.scope == SettingScope::Startup => Ok(Some(setting)),
            Some(_) => Err(Problem::invalid(format!(
                "`{actual}.{key}` can change during a game, and prototypes cannot"
            ))
            .with_fix("use a setting whose scope is `startup`")),
            None => Err(Problem::invalid(format!("`{actual}` has no setting {}", quote(key)))
                .with_fix(suggest(key, settings.iter().map(|setting| &*setting.name)))),
        }
    }
}
