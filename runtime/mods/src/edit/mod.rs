//! The operations that change a pack. Each leaves `pack.toml` and `pack.lock` alone if it fails.

mod add;
mod draft;
mod relative;
mod remove;
mod request;
mod sync;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

pub use self::add::{add_mods, enable_mods};
use self::draft::{Draft, updates};
pub use self::draft::{Edited, Update};
use self::relative::relative;
pub use self::remove::{disable_mods, exclude_release, remove_mods};
pub use self::request::ModRequest;
pub use self::sync::{Goal, sync_pack};
use crate::disk::{self, failed};
use crate::pack_file::PACK_FILE;
use crate::pack_text::PackText;
use crate::repository::is_address;
use crate::resolve::Pins;
use crate::text::{quote, suggest};
use crate::{
    Builder, Compare, Installation, LoadOptions, Location, Lock, ModSet, Origin, Problem, ProblemKind,
    Problems, difference,
};

/// Starts a pack without mods in `folder`, named after it unless `name` is given. Returns its `pack.toml`.
///
/// Folders among `repositories` are taken from the working folder.
pub fn init_pack(folder: &Path, name: Option<&str>, repositories: &[String]) -> Result<PathBuf, Problems> {
    let path = folder.join(PACK_FILE);
    if path.exists() || Installation::is_at(folder) {
        let problem = Problem::of_kind(ProblemKind::AlreadyExists, "there is already a pack here")
            .with_fix("add mods to it, or name another folder")
            .with_command_fix(|command| {
                format!("add mods to it with `{command} pack add`, or name another folder")
            });
        return Err(problem.in_file(folder).into());
    }
    std::fs::create_dir_all(folder).map_err(failed("make the folder", folder))?;
    let whole_path = folder.canonicalize().map_err(failed("find the folder", folder))?;
    let folder_name = whole_path.file_name().map_or("pack".into(), |name| name.to_string_lossy());
    let mut text = PackText::parse(&Origin::new(&path, "[pack]\n\n[mods]\n"))?;
    text.set(&["pack"], "name", name.unwrap_or(&folder_name));
    let place =
        |text: &String| if is_address(text) { Ok(text.clone()) } else { relative(Path::new(text), folder) };
    let repositories = repositories.iter().map(place).collect::<Result<Vec<_>, _>>()?;
    text.set_list(&["pack"], "repositories", &repositories.iter().map(String::as_str).collect::<Vec<_>>());
    disk::write_atomically(&path, text.to_string().as_bytes())?;
    Ok(path)
}

/// Writes `pack.lock`. Pinned versions stay, except those that `update` names, or all if its list is empty.
pub fn lock_pack(
    path: &Path,
    update: Option<&[String]>,
    options: &LoadOptions,
    builder: &dyn Builder,
) -> Result<Edited, Problems> {
    let updates_all = update.is_some_and(<[_]>::is_empty);
    let draft =
        if updates_all { Draft::open_for_repair(path, options)? } else { Draft::open(path, options)? };
    let lock = draft.lock.clone();
    let mut pins = if updates_all { Pins::afresh(lock.as_deref()) } else { Pins::of(lock.as_deref()) };
    for name in update.unwrap_or_default() {
        pins.unpin(name);
    }
    let set = draft.load(draft.select(&pins, options)?, options, builder)?;
    let known =
        set.all().map(|one| one.name()).chain(lock.iter().flat_map(|lock| lock.all()).map(|one| &*one.name));
    let known: BTreeSet<&str> = known.collect();
    let unknown = pins.updating.difference(&known).map(|name| {
        if draft.original.is_disabled(name) {
            return Problem::invalid(format!("`{name}` is disabled, so it is not updated"))
                .with_fix("enable it first")
                .with_command_fix(|command| format!("run `{command} pack enable {name}` first"));
        }
        Problem::of_kind(ProblemKind::NotFound, format!("the pack has no mod {}", quote(name)))
            .with_fix(suggest(name, known.iter().copied()))
    });
    unknown.collect::<Problems>().or_ok(())?;
    for one in set.all().filter(|one| pins.updating.contains(one.name())) {
        let name = one.name();
        match one.location {
            Location::Repository { .. } => {}
            Location::Native => {
                options.warn(&format!("`{name}` is built into the game, so only a new game updates it"))
            }
            _ => options.warn(&format!("`{name}` is named by path, so no repository is asked for it")),
        }
    }
    draft.save(set, options)
}

/// Loads a pack, and refuses it unless its `pack.lock` describes it exactly. It writes nothing.
pub fn check_lock(path: &Path, options: &LoadOptions, builder: &dyn Builder) -> Result<ModSet, Problems> {
    let draft = Draft::open(path, options)?;
    let file = Lock::path_for(&draft.original);
    let refuse = |message: String| {
        Problem::of_kind(ProblemKind::ModSetMismatch, message)
            .in_file(&file)
            .with_fix("lock the pack")
            .with_command_fix(|command| format!("run `{command} pack lock`"))
    };
    let mut old = draft
        .lock
        .as_deref()
        .cloned()
        .ok_or_else(|| refuse("the pack has no lockfile".into()).with_kind(ProblemKind::NotFound))?;
    let set = draft.load(draft.select(&Pins::of(Some(&old)), options)?, options, builder)?;
    let new = Lock::after(Some(&old), &set, &draft.original);
    // Updating modstep must not fail a check of a pack that has not changed.
    if old.identity.metering < new.identity.metering {
        options.warn(
            "pack.lock was written under earlier metering rules; lock the pack to record its present hash",
        );
        old.identity.metering = new.identity.metering;
    }
    let mismatches = difference(&new.identity, &old.identity, Compare::Lobby).mismatches;
    let mut causes: Vec<_> = mismatches.into_iter().map(|mismatch| mismatch.message).collect();
    if causes.is_empty() {
        causes
            .extend(updates(Some(&old), &new).iter().map(|update| format!("`{}` has changed", update.name)));
    }
    if causes.is_empty() && new != old {
        causes.push("a signing key, a disabled mod, or a client mod's settings or place have changed".into());
    }
    let stale =
        causes.iter().map(|cause| refuse(format!("the pack (here) is not as locked (there): {cause}")));
    stale.collect::<Problems>().or_ok(set)
}
