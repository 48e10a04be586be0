//! Why two mod sets are not the same, and what to do about it.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::Serialize;

use crate::package::composed;
use crate::text::{is_name, listed, quote};
use crate::{Identity, ModIdentity, Problem, ProblemKind, Problems, command_hint, command_name, printable};

/// What two mod sets must agree on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compare {
    /// Everything in the mod-set hash.
    Lobby,
    /// What a pack can set. This suits a file that an earlier release wrote: it leaves out the metering
    /// rules, and any quota that only one side knows.
    Stored,
    /// Mods, their order, startup settings and chosen replacements: not metering rules, quotas or the fault policy.
    Save,
}

/// Every way in which two mod sets differ. It is empty if they agree.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(transparent)]
pub struct Difference {
    /// The mismatches.
    pub mismatches: Vec<Mismatch>,
}

/// One way in which two mod sets differ. Its messages say "here" for ours and "there" for theirs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Mismatch {
    /// What differs.
    pub kind: MismatchKind,
    /// The mod that it concerns.
    #[serde(rename = "mod")]
    pub name: Option<String>,
    /// The setting, quota, replaced system or key of the fault policy.
    pub key: Option<String>,
    /// The files that differ, for [`MismatchKind::Content`].
    pub files: Vec<String>,
    /// Our version, digest, order or value.
    pub ours: Option<String>,
    /// Theirs.
    pub theirs: Option<String>,
    /// All of that in a sentence.
    pub message: String,
    /// How to make ours match theirs.
    pub fix: String,
}

/// What a [`Mismatch`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum MismatchKind {
    /// They have a mod that we lack.
    Missing,
    /// We have a mod that they lack.
    Extra,
    /// A mod's versions differ.
    Version,
    /// A mod has the same version and other content.
    Content,
    /// The mods that both have load in another order.
    Order,
    /// A startup setting differs.
    Setting,
    /// A quota differs.
    Quota,
    /// The fault policy differs.
    FaultPolicy,
    /// The engines meter fuel differently.
    Metering,
    /// The packs choose differently among the mods that replace a system.
    Replacement,
}

/// How `ours` differs from `theirs`, and how to make it match.
pub fn difference(ours: &Identity, theirs: &Identity, compare: Compare) -> Difference {
    let our_mods = by_name(ours);
    let their_mods = by_name(theirs);
    let mut found = Vec::new();
    for their in &theirs.mods {
        match our_mods.get(&*their.name) {
            Some(our) => compare_mod(our, their, compare, &mut found),
            None => found.push(missing(their)),
        }
    }
    found.extend(ours.mods.iter().filter(|our| !their_mods.contains_key(&*our.name)).map(extra));
    found.extend(order(&shared(ours, &their_mods), &shared(theirs, &our_mods)));
    compare_replacements(ours, theirs, &mut found);
    if compare != Compare::Save {
        compare_fault_policies(ours, theirs, &mut found);
    }
    if compare == Compare::Lobby {
        found.extend(metering(ours, theirs));
    }
    found.sort_by_key(|mismatch| mismatch.kind);
    join_commands(&mut found, &our_mods, &their_mods);
    Difference { mismatches: found }
}

/// Gives all mods that are to be added one command, and likewise those that are to be removed. One at a time they
/// could be refused, because they may depend on each other.
fn join_commands(
    found: &mut [Mismatch],
    ours: &BTreeMap<&str, &ModIdentity>,
    theirs: &BTreeMap<&str, &ModIdentity>,
) {
    const NAMES_MAX: usize = 12;
    let Some(command) = command_name() else { return };
    let mut added = Vec::new();
    let mut removed = Vec::new();
    for mismatch in found {
        let name = mismatch.name.as_deref().unwrap_or_default();
        match (mismatch.kind, ours.get(name), theirs.get(name)) {
            (MismatchKind::Missing | MismatchKind::Version, _, Some(their))
                if !their.native && is_name(name) =>
            {
                added.push((format!("{name}@={}", their.version), mismatch));
            }
            (MismatchKind::Extra, Some(our), _) if !our.native && is_name(name) => {
                removed.push((our.name.clone(), mismatch))
            }
            _ => {}
        }
    }
    let moves_versions = added.iter().any(|(_, mismatch)| mismatch.kind == MismatchKind::Version);
    let condition = if moves_versions { " after `pack add`, for those that are still there" } else { "" };
    for (verb, group, condition) in [("add", added, ""), ("remove", removed, condition)] {
        let words: Vec<&str> = group.iter().map(|(word, _)| &**word).collect();
        let fix = match words.len() {
            0..=NAMES_MAX => format!("run `{command} pack {verb} {}`{condition}", words.join(" ")),
            _ => format!("take their mods with `{command} pack sync`"),
        };
        for (_, mismatch) in group {
            mismatch.fix.clone_from(&fix);
        }
    }
}

fn by_name(identity: &Identity) -> BTreeMap<&str, &ModIdentity> {
    identity.mods.iter().map(|one| (&*one.name, one)).collect()
}

fn shared<'a>(identity: &'a Identity, others: &BTreeMap<&str, &ModIdentity>) -> Vec<&'a str> {
    identity.mods.iter().map(|one| &*one.name).filter(|name| others.contains_key(name)).collect()
}

fn keys<'a, T>(ours: &'a BTreeMap<String, T>, theirs: &'a BTreeMap<String, T>) -> BTreeSet<&'a String> {
    ours.keys().chain(theirs.keys()).collect()
}

impl Mismatch {
    fn new(kind: MismatchKind, message: String, fix: String) -> Self {
        let message = printable(&message);
        let fix = printable(&fix);
        Self { kind, name: None, key: None, files: Vec::new(), ours: None, theirs: None, message, fix }
    }

    /// A mismatch worded as "`subject` is X here and Y there".
    fn values(kind: MismatchKind, subject: &str, [ours, theirs]: [Option<String>; 2], fix: String) -> Self {
        let [here, there] = [&ours, &theirs].map(|value| value.as_deref().unwrap_or("unknown"));
        let message = format!("{subject} is {here} here and {there} there");
        Self { ours, theirs, ..Self::new(kind, message, fix) }
    }

    fn about(self, one: &ModIdentity, key: Option<&String>) -> Self {
        Self { name: Some(one.name.clone()), key: key.cloned(), ..self }
    }
}

/// What the reader of a fix would update.
fn program_name() -> &'static str {
    command_name().unwrap_or("the game")
}

/// The fix that gets exactly this mod.
fn fix_to_get(their: &ModIdentity) -> String {
    if their.native {
        format!("use the release of the game that provides {} {}", quote(&their.name), their.version)
    } else {
        format!("add {} {} to the pack", quote(&their.name), their.version)
    }
}

fn missing(their: &ModIdentity) -> Mismatch {
    let message = format!("{} {} is missing here", quote(&their.name), their.version);
    let mismatch = Mismatch::new(MismatchKind::Missing, message, fix_to_get(their));
    Mismatch { theirs: Some(their.version.to_string()), ..mismatch }.about(their, None)
}

fn extra(our: &ModIdentity) -> Mismatch {
    let message = format!("{} {} is extra: it is only here", quote(&our.name), our.version);
    let fix = match our.native {
        true => "use the same release of the game".into(),
        false => format!("remove {} from the pack", quote(&our.name)),
    };
    let mismatch = Mismatch::new(MismatchKind::Extra, message, fix);
    Mismatch { ours: Some(our.version.to_string()), ..mismatch }.about(our, None)
}

fn compare_mod(our: &ModIdentity, their: &ModIdentity, compare: Compare, found: &mut Vec<Mismatch>) {
    let name = &their.name;
    let both = [our, their];
    if our.version != their.version {
        let versions = both.map(|one| Some(one.version.to_string()));
        let subject = format!("the version of {}", quote(name));
        found.push(
            Mismatch::values(MismatchKind::Version, &subject, versions, fix_to_get(their)).about(our, None),
        );
    } else if our.digest != their.digest
        && (compare == Compare::Lobby || !differs_only_in_spelling(our, their))
    {
        found.push(content(our, their));
    }
    // If the mods differ, a setting that only one of them has is expected, and is not reported.
    let is_same_mod = our.digest == their.digest;
    for key in keys(&our.settings, &their.settings) {
        let values = both.map(|one| one.settings.get(key));
        let differs = match values {
            // Another version may have rearranged the choices, and so the cells.
            [Some(ours), Some(theirs)] if !is_same_mod => ours.text != theirs.text,
            [Some(ours), Some(theirs)] => ours.cell != theirs.cell,
            _ => is_same_mod,
        };
        if differs {
            let values = values.map(|value| value.map(|value| value.text.clone()));
            let fix = fix_to_set(key, &values[1], &format!("settings.{name}"));
            let subject = format!("the setting {}", quote(&format!("{name}.{key}")));
            found.push(Mismatch::values(MismatchKind::Setting, &subject, values, fix).about(our, Some(key)));
        }
    }
    if compare == Compare::Save {
        return;
    }
    for key in keys(&our.quotas, &their.quotas) {
        let values = both.map(|one| one.quotas.get(key).map(u64::to_string));
        if values[0] != values[1] && (compare == Compare::Lobby || !values.contains(&None)) {
            let fix = fix_to_set(key, &values[1], &format!("quotas.{name}"));
            let subject = format!("the quota {} of {}", quote(key), quote(name));
            found.push(Mismatch::values(MismatchKind::Quota, &subject, values, fix).about(our, Some(key)));
        }
    }
}

fn fix_to_set(key: &str, value: &Option<String>, section: &str) -> String {
    let Some(value) = value else { return format!("use the same release of {}", program_name()) };
    let is_bare = value.parse::<bool>().is_ok()
        || modstep_core::Fx::parse(value).is_ok()
        || value.parse::<i64>().is_ok();
    let value = if is_bare { value.clone() } else { format!("{value:?}") };
    format!("put `{key} = {value}` under `[{section}]` in pack.toml")
}

/// Whether the files are the same, but for the Unicode form of their names. Release 0.1.0 hashed either form.
fn differs_only_in_spelling(our: &ModIdentity, their: &ModIdentity) -> bool {
    let files = |one: &ModIdentity| -> BTreeSet<_> {
        one.files.iter().map(|(path, digest)| (composed(path), *digest)).collect()
    };
    our.files != their.files && files(our) == files(their)
}

fn content(our: &ModIdentity, their: &ModIdentity) -> Mismatch {
    let is_respelled = differs_only_in_spelling(our, their);
    let paths = keys(&our.files, &their.files).into_iter();
    let files: Vec<_> = paths.filter(|&path| our.files.get(path) != their.files.get(path)).cloned().collect();
    let changes =
        listed(files.iter().map(|path| match [our, their].map(|one| one.files.contains_key(path)) {
            [true, true] => format!("{} differs", quote(path)),
            [true, false] => format!("{} is only here", quote(path)),
            [false, _] => format!("{} is only there", quote(path)),
        }));
    let changes =
        if is_respelled { "its accented file names are in another Unicode form".into() } else { changes };
    let message =
        format!("{} {} has the same version but other content: {changes}", quote(&our.name), our.version);
    let fix = if our.native || their.native {
        "use the same release of the game"
    } else if files == ["mod.wasm"] {
        "use their .mod file: builds of one source differ between compilers and systems"
    } else {
        "use their .mod file, and give an edited mod a new version"
    };
    let [ours, theirs] = [our, their].map(|one| Some(one.digest.to_string()));
    Mismatch { files, ours, theirs, ..Mismatch::new(MismatchKind::Content, message, fix.into()) }
        .about(our, None)
}

fn order(ours: &[&str], theirs: &[&str]) -> Option<Mismatch> {
    if ours == theirs {
        return None;
    }
    let message = match ours.iter().zip(theirs).find(|(our, their)| our != their) {
        Some((our, their)) => {
            format!(
                "the load order differs: {} loads before {} here, and after it there",
                quote(our),
                quote(their)
            )
        }
        None => "the load order differs: one side loads a mod twice".into(),
    };
    let fix = match theirs.len() {
        0..=12 => format!("put `order = {theirs:?}` under `[pack]` in pack.toml"),
        _ => command_hint("sync the pack to take their order", |command| {
            format!("take their order with `{command} pack sync`")
        }),
    };
    let [ours, theirs] = [ours, theirs].map(|names| Some(names.join(", ")));
    Some(Mismatch { ours, theirs, ..Mismatch::new(MismatchKind::Order, message, fix) })
}

fn compare_fault_policies(ours: &Identity, theirs: &Identity, found: &mut Vec<Mismatch>) {
    let faults = [&ours.faults, &theirs.faults];
    for (key, values) in [
        ("strikes", faults.map(|faults| Some(faults.strikes.to_string()))),
        ("window_steps", faults.map(|faults| Some(faults.window_steps.to_string()))),
        ("action", faults.map(|faults| Some(faults.action.clone()))),
    ] {
        if values[0] != values[1] {
            let subject = format!("the fault policy's `{key}`");
            let fix = fix_to_set(key, &values[1], "faults");
            let mismatch = Mismatch::values(MismatchKind::FaultPolicy, &subject, values, fix);
            found.push(Mismatch { key: Some(key.into()), ..mismatch });
        }
    }
    let [our_names, their_names] = faults.map(|faults| BTreeSet::from_iter(&faults.essential));
    if our_names != their_names {
        let values = faults.map(|faults| Some(format!("{:?}", faults.essential)));
        let fix = format!("put `essential = {:?}` under `[faults]` in pack.toml", theirs.faults.essential);
        let mismatch =
            Mismatch::values(MismatchKind::FaultPolicy, "the fault policy's `essential`", values, fix);
        found.push(Mismatch { key: Some("essential".into()), ..mismatch });
    }
}

fn compare_replacements(ours: &Identity, theirs: &Identity, found: &mut Vec<Mismatch>) {
    for system in keys(&ours.replacements, &theirs.replacements) {
        let [ours, theirs] = [ours, theirs].map(|identity| identity.replacements.get(system).cloned());
        if ours == theirs {
            continue;
        }
        let [here, there] = [&ours, &theirs].map(|name| name.as_deref().map_or("no mod".into(), quote));
        let message =
            format!("for the system {}, the pack chooses {here} here and {there} there", quote(system));
        let fix = match &theirs {
            Some(name) => format!("put `{system:?} = {name:?}` under `[replacements]` in pack.toml"),
            None => format!("remove {} from `[replacements]` in pack.toml", quote(system)),
        };
        let mismatch = Mismatch::new(MismatchKind::Replacement, message, fix);
        found.push(Mismatch { key: Some(system.clone()), ours, theirs, ..mismatch });
    }
}

fn metering(ours: &Identity, theirs: &Identity) -> Option<Mismatch> {
    (ours.metering != theirs.metering).then(|| {
        let older = if ours.metering < theirs.metering { "here" } else { "there" };
        let fix = format!("update {} {older}, so that both run the same release", program_name());
        let versions = [ours, theirs].map(|identity| Some(identity.metering.to_string()));
        Mismatch::values(MismatchKind::Metering, "the version of the metering rules", versions, fix)
    })
}

impl Difference {
    /// Whether the sets agree.
    pub fn is_empty(&self) -> bool {
        self.mismatches.is_empty()
    }

    /// A problem for each mismatch.
    pub fn problems(&self) -> Problems {
        self.mismatches
            .iter()
            .map(|found| Problem::of_kind(ProblemKind::ModSetMismatch, &found.message).with_fix(&found.fix))
            .collect()
    }
}

/// Prints two lines for each mismatch: what differs, and its fix.
impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lines = self.mismatches.iter().map(|found| format!("- {}\n  fix: {}", found.message, found.fix));
        f.write_str(&lines.collect::<Vec<_>>().join("\n"))
    }
}
