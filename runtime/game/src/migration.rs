//! Moving a world to another mod set.

use std::fmt;
use std::sync::Arc;

use crate::snapshot::SnapshotInternals;
use crate::text::section;
use modstep_mods::{
    Compare, Identity, Mismatch, MismatchKind, ModIdentity, Problem, ProblemKind, Problems, printable,
};
use modstep_sim::Program;
use modstep_sim::migrate::{Destination, Migrated, MigrationError, Previous};

use crate::plan::link_problems;
use crate::{Fault, Game, LogLine, Loss, Pack, Snapshot, prototype_renames, renames, saved_settings};

/// What a migration may do.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct MigrateOptions {
    accepts_losses: bool,
    settings_from_pack: Vec<String>,
}

/// A world under its new mod set, and what it took to get there.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Migration {
    /// The world, at the same step and with the same attachments. [`Pack::resume`] goes on with it.
    pub snapshot: Snapshot,
    /// How the mod set has changed, in sentences that are safe to print.
    pub changes: Vec<String>,
    /// The setup systems and migrations that ran, in order, each as `mod.name`.
    pub systems: Vec<String>,
    /// What they logged.
    pub log: Vec<LogLine>,
    /// What was left behind.
    pub losses: Vec<Loss>,
}

/// Prints the changes, the systems and the losses, each as a list.
impl fmt::Display for Migration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&section("Changes", &self.changes))?;
        f.write_str(&section("Setups and migrations", &self.systems))?;
        f.write_str(&section("Losses", &self.losses))
    }
}

impl MigrateOptions {
    /// Options under which nothing may be lost.
    pub fn new() -> Self {
        Self::default()
    }

    /// Whether to go ahead when something has no place under the new mod set. Otherwise each loss is a problem.
    pub fn accept_losses(mut self, accepts: bool) -> Self {
        self.accepts_losses = accepts;
        self
    }

    /// Gives the runtime or per-seat setting `mod.key` the value that the new pack has, for every seat.
    /// Otherwise a world keeps its own value. A name that is not such a setting has no effect.
    pub fn setting_from_pack(mut self, name: impl Into<String>) -> Self {
        self.settings_from_pack.push(name.into());
        self
    }
}

impl Pack {
    /// Moves a world to this pack: added mods run their setup, and upgraded ones their migrations. It
    /// succeeds wholly or not at all, and gives the same world on every computer.
    ///
    /// # Errors
    ///
    /// [`WouldLoseData`](crate::ProblemKind::WouldLoseData) for each loss, unless the options accept losses;
    /// [`ModFault`](crate::ProblemKind::ModFault) if a setup or a migration faults; or the world passes a quota
    /// of the new pack.
    pub fn migrate(&self, snapshot: &Snapshot, options: &MigrateOptions) -> Result<Migration, Problems> {
        let loaded = &*self.0;
        let renamed = renames::rename(snapshot.identity(), snapshot.restored()?, &loaded.mod_set)?;
        let (old, saved) = match &renamed {
            Some(renamed) => (&renamed.identity, &renamed.world),
            None => (snapshot.identity(), snapshot.restored()?),
        };
        let with_new_names = prototype_renames::rename(saved, old, &loaded.renames, &loaded.blank_world);
        let saved = with_new_names.as_ref().map_or(saved, |(world, _)| world);
        let new = &loaded.about.mod_set;
        let is_kept = |one: &ModIdentity| {
            new.mods.iter().any(|other| other.name == one.name && other.digest == one.digest)
        };
        let previous: Vec<_> = (old.mods.iter())
            .map(|one| Previous { name: &one.name, version: one.version.clone(), has_changed: !is_kept(one) })
            .collect();
        let migrating = Program::link_for_migration(&loaded.plan)
            .map_err(|errors| link_problems(&loaded.mod_set, errors))?;
        let destination = Destination {
            program: &loaded.program,
            migrating: Arc::new(migrating),
            blank: &loaded.blank_world,
            workers: &loaded.workers,
        };
        let Migrated { mut world, losses, systems, log } =
            destination.take_in(saved, &previous).map_err(problems)?;
        if !options.accepts_losses && !losses.is_empty() {
            let refusal = |loss| {
                Problem::new(format!("the migration would lose {loss}"))
                    .with_kind(ProblemKind::WouldLoseData)
                    .with_fix("accept the loss")
            };
            return Err(losses.iter().map(refusal).collect());
        }
        let set = &loaded.mod_set;
        let mut changes = renamed.as_ref().map(|renamed| renamed.changes.clone()).unwrap_or_default();
        changes.extend(changes_of_mods(old, new, snapshot.identity()));
        changes.extend(with_new_names.iter().flat_map(|(_, sentences)| sentences.clone()));
        changes.extend(saved_settings::take_from_pack(set, &mut world, &options.settings_from_pack));
        changes.extend(saved_settings::kept(set, &world, &saved_settings::changed_in_pack(set, saved)));
        let mut migrated = Snapshot::of(self, world.image(), None);
        migrated.attachments = snapshot.attachments.clone();
        Ok(Migration { snapshot: migrated, changes, systems, log, losses })
    }
}

impl Game {
    /// Carries this game over to another pack, such as the same one after an edit. It goes on at the same step.
    ///
    /// Whatever has no place under the new pack is dropped, and listed in [`Migration::losses`]. To refuse
    /// losses, use [`Pack::migrate`] instead. [`Game::costs`] start again from zero.
    ///
    /// This is for a local game. Every peer of a network game must have the same mods.
    ///
    /// # Errors
    ///
    /// Those of [`Pack::migrate`], such as a migration that faults. The game is then unchanged, and can go on
    /// with its old pack.
    pub fn reload(&mut self, pack: &Pack) -> Result<Migration, Problems> {
        let migration = pack.migrate(&self.snapshot(), &MigrateOptions::new().accept_losses(true))?;
        *self = pack.resume(&migration.snapshot)?;
        Ok(migration)
    }
}

/// `old` has the new names of mods that others stand in for, and `saved` their old ones.
fn changes_of_mods(old: &Identity, new: &Identity, saved: &Identity) -> Vec<String> {
    let is_replacement = |mismatch: &Mismatch| {
        matches!(mismatch.kind, MismatchKind::Version | MismatchKind::Content)
            && saved.mods.iter().all(|one| Some(&one.name) != mismatch.name.as_ref())
    };
    let sentence = |Mismatch { kind, name, key, ours, theirs, message, .. }| {
        let [name, key, new, old] = [name, key, ours, theirs].map(Option::unwrap_or_default);
        printable(&match kind {
            MismatchKind::Missing => format!("{name} {old} is removed"),
            MismatchKind::Extra => format!("{name} {new} is added"),
            MismatchKind::Version => format!("{name} goes from {old} to {new}"),
            MismatchKind::Content => format!("{name} has other content under the same version"),
            MismatchKind::Order => format!("the load order becomes {new}"),
            MismatchKind::Setting => format!("the setting {name}.{key} goes from {old} to {new}"),
            MismatchKind::Replacement if new.is_empty() => {
                format!("{old} is no longer chosen for the system {key}")
            }
            MismatchKind::Replacement => format!("{new} is chosen for the system {key}"),
            _ => message,
        })
    };
    let mut changes: Vec<_> = modstep_mods::difference(new, old, Compare::Save)
        .mismatches
        .into_iter()
        .filter(|mismatch| !is_replacement(mismatch))
        .map(sentence)
        .collect();
    for (before, after) in
        old.mods.iter().filter_map(|one| Some((one, new.mods.iter().find(|other| other.name == one.name)?)))
    {
        let only = |here: &ModIdentity, there: &ModIdentity, words: &str| {
            let settings = here.settings.iter().filter(|(key, _)| !there.settings.contains_key(*key));
            settings
                .map(|(key, value)| {
                    printable(&format!("the startup setting {}.{key}, {}, {words}", here.name, value.text))
                })
                .collect::<Vec<_>>()
        };
        changes.extend([only(before, after, "is gone"), only(after, before, "is new")].concat());
    }
    changes
}

fn problems(error: MigrationError) -> Problems {
    let of_fault = |fault: Fault| {
        let Fault { mod_name, system, reason, .. } = &fault;
        let place = fault.row().map(|entity| format!(" at {entity}")).unwrap_or_default();
        Problem::new(format!("the migration failed: `{system}` faults{place}: {}", printable(reason)))
            .with_kind(ProblemKind::ModFault)
            .with_fix(format!(
                "if it passed a quota, raise that under [quotas.{mod_name}]; otherwise tell the mod's author"
            ))
    };
    match error {
        MigrationError::Faults(faults) => faults.into_iter().map(of_fault).collect(),
        MigrationError::Quota(name, cause) => {
            Problem::new(format!("the world is too large for `{name}`: {cause}"))
                .with_kind(ProblemKind::TooLarge)
                .with_fix(format!("raise that under [quotas.{name}] in pack.toml"))
                .into()
        }
        MigrationError::Trouble(cause) => {
            Problem::new(format!("the migration failed: {}", printable(&cause))).into()
        }
    }
}
