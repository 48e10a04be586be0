//! Checks a pack's choices among the mods that replace one system, and warns where it makes none.

use modstep_mods::{ModSet, Problem, ProblemKind, Problems, Replacement};
use modstep_sim::{Program, ReplacedSystem};
use modstep_world::suggestion;

use crate::{Loader, Progress};

pub(crate) fn check(loader: &Loader, mod_set: &ModSet, program: &Program) -> Result<(), Problems> {
    let replaced = program.replaced_systems();
    for ReplacedSystem { original, winner, losers, .. } in &replaced {
        if losers.is_empty() || mod_set.replacements.iter().any(|choice| choice.system == *original) {
            continue;
        }
        let verb = if losers.len() == 1 { "does" } else { "do" };
        loader.tell(Progress::Warning(&format!(
            "several mods replace the system `{original}`: `{winner}` runs because it loads last, and `{}` {verb} not; \
             to choose, put `\"{original}\" = \"{}\"` or another mod under `[replacements]` in pack.toml",
            losers.join("`, `"),
            mod_of(winner),
        )));
    }
    let mistakes =
        mod_set.replacements.iter().filter_map(|choice| check_choice(choice, program, &replaced).err());
    mistakes.collect::<Problems>().or_ok(())
}

fn check_choice(
    choice: &Replacement,
    program: &Program,
    replaced: &[ReplacedSystem<'_>],
) -> Result<(), Problem> {
    let Replacement { system, mod_name, origin } = choice;
    let refuse = |message: String, fix: String| {
        Err(Problem::new(message).with_kind(ProblemKind::InvalidInput).at(origin).with_fix(fix))
    };
    if let Some(found) = replaced.iter().find(|one| one.replacements.contains(&system.as_str())) {
        let fix = format!("name the system that it replaces, `{}`", found.original);
        return refuse(format!("`{system}` is a replacement itself"), fix);
    }
    let Some(found) = replaced.iter().find(|one| one.original == system) else {
        // A pack that keeps an original must still load once the mod that replaced it is removed.
        if mod_of(system) == mod_name && program.outline().iter().any(|one| one.name == system) {
            return Ok(());
        }
        let hint = suggestion(system, replaced.iter().map(|one| one.original));
        return refuse(
            format!("no mod replaces `{system}`"),
            format!("name a system that is replaced; {hint}"),
        );
    };
    if mod_of(found.winner) == mod_name {
        return Ok(());
    }
    let candidates = found.replacements.iter().chain([&found.original]).map(|name| mod_of(name));
    refuse(format!("`{mod_name}` does not replace `{system}`"), suggestion(mod_name, candidates))
}

fn mod_of(system: &str) -> &str {
    system.split('.').next().unwrap_or_default()
}
