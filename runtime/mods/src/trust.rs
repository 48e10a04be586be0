//! A mod stays under the key that the lockfile pins, until the admin accepts another.

use std::collections::BTreeSet;

use crate::text::{quote, suggest};
use crate::{LoadOptions, LoadedMod, Lock, Problem, ProblemKind, Problems};

fn signed_by(key: Option<&str>) -> String {
    key.map_or_else(|| "not signed".into(), |key| format!("signed by {}", quote(key)))
}

/// What was being done with the pack, which decides how a key can be accepted.
#[derive(Clone, Copy)]
pub(crate) enum Occasion {
    Load,
    Change,
    /// The lock is that of the installed pack, which this one is to replace.
    Install,
}

pub(crate) fn check_keys<'a>(
    mods: impl IntoIterator<Item = &'a LoadedMod>,
    lock: Option<&Lock>,
    occasion: Occasion,
    options: &LoadOptions,
) -> Result<(), Problems> {
    let mut problems = Problems::new();
    let mods: Vec<_> = mods.into_iter().collect();
    let names = || mods.iter().map(|one| one.name());
    for name in options.accepted_keys.keys().filter(|name| names().all(|other| other != *name)) {
        let message = format!("a key is accepted for {}, but the pack has no such mod", quote(name));
        problems.push(Problem::of_kind(ProblemKind::NotFound, message).with_fix(suggest(name, names())));
    }
    let locked: BTreeSet<&str> =
        lock.iter().flat_map(|lock| lock.remembered()).map(|one| &*one.name).collect();
    let enabled: BTreeSet<&str> = lock.iter().flat_map(|lock| lock.all()).map(|one| &*one.name).collect();
    let holder = if matches!(occasion, Occasion::Install) { "the installation" } else { "pack.lock" };
    for one in mods {
        let name = one.name();
        let key = one.package.signer();
        let found = || format!("{} is {}", one.manifest().label(), signed_by(key));
        if let Some(accepted) = options.accepted_keys.get(name) {
            if accepted.as_deref() != key {
                let message = format!(
                    "{}, but you accept it only if it is {}",
                    found(),
                    signed_by(accepted.as_deref())
                );
                let problem = Problem::of_kind(ProblemKind::UntrustedKey, message);
                problems.push(
                    problem.with_fix("ask its author which key is theirs, and where to get their file"),
                );
            }
            continue;
        }
        // A mod that begins to stand in for a signed one is an update of that one, even if it was in the pack before.
        let is_taken_over = |old: &&str| !locked.contains(name) || enabled.contains(old);
        let provided = one.manifest().provides.keys().map(String::as_str).filter(is_taken_over);
        let mut pinned =
            [name].into_iter().chain(provided).filter_map(|name| Some((name, lock?.keys.get(name)?)));
        if let Some((pinned_name, pinned)) = pinned.find(|(_, pinned)| Some(pinned.as_str()) != key) {
            let message =
                format!("{}, but {holder} has `{pinned_name}` {}", found(), signed_by(Some(pinned)));
            let ask = "ask its author whether that change is theirs, and if it is,";
            let flag = format!("--accept-key {name}={}", key.unwrap_or("none"));
            problems.push(
                Problem::of_kind(ProblemKind::UntrustedKey, message)
                    .with_fix(format!("{ask} accept it"))
                    .with_command_fix(|command| match occasion {
                        Occasion::Load => format!("{ask} run `{command} pack lock {flag}`"),
                        Occasion::Change | Occasion::Install => {
                            format!("{ask} run this command again with `{flag}`")
                        }
                    }),
            );
        }
    }
    problems.or_ok(())
}
