//! The game with which a scenario begins: a new one, or a saved one.

use std::path::Path;

use modstep_game::{Game, Loader, MigrateOptions, Pack, Snapshot};
use modstep_mods::{Problem, ProblemKind, Problems, Scenario, StartingSave};

pub fn start(loader: &Loader, pack: &Path, scenario: &Scenario) -> Result<Game, Problems> {
    let mut loader = loader.clone();
    for (name, value) in &scenario.settings {
        loader = loader.setting(name, value);
    }
    let pack = loader.load(pack)?;
    match &scenario.save {
        Some(save) => resume(&pack, save, &scenario.settings),
        None => pack.start(scenario.seed),
    }
}

/// A save of other mods is migrated first, since a mod that is being worked on changes with every build.
fn resume(pack: &Pack, save: &StartingSave, settings: &[(String, String)]) -> Result<Game, Problems> {
    let snapshot = Snapshot::read(&save.path)?;
    if settings.is_empty() {
        match pack.resume(&snapshot) {
            Err(problems) if problems.has(ProblemKind::ModSetMismatch) => {}
            result => return result,
        }
    }
    let mut options = MigrateOptions::new().accept_losses(save.accepts_losses);
    for (name, _) in settings {
        options = options.setting_from_pack(name);
    }
    let locate = |problem: Problem| match problem.kind() {
        ProblemKind::WouldLoseData => {
            problem.at(&save.origin).with_fix("if that is meant, add `accept_losses = true`")
        }
        _ => problem.at(&save.origin),
    };
    match pack.migrate(&snapshot, &options) {
        Ok(migration) => pack.resume(&migration.snapshot),
        Err(problems) => Err(problems.into_iter().map(locate).collect()),
    }
}
