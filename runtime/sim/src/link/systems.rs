//! Each system's subject, role and cadence.

use std::collections::BTreeSet;

use modstep_core::DiceKey;
use modstep_world::{CHUNK_ROWS, PAGE_ROWS, TableKind, suggestion};

use super::{Linker, Mistake, grids, keys, mistake};
use crate::Role;
use crate::ids::{ModId, PerMod, PerSystem};
use crate::plan::description::SystemText;
use crate::program::builtin::SEATS;
use crate::program::cadence::Cadence;
use crate::program::{Item, LinkedMod, Listing, Subject, System, TILE_CELLS};

impl Linker<'_> {
    pub(super) fn link_systems(&mut self, mods: &PerMod<LinkedMod>) -> PerSystem<System> {
        let mut systems = Vec::new();
        for (mod_id, linked) in mods.entries() {
            let mut names = BTreeSet::new();
            for (export, text) in (0..).zip(&linked.spec.description.systems) {
                let system = if names.insert(&text.name) {
                    self.link_system(linked, mod_id, export, text)
                } else {
                    mistake("two systems have this name", "rename one")
                };
                systems.extend(self.note(&linked.spec, &format!("system `{}`", text.name), system));
            }
        }
        systems.into_iter().collect()
    }

    fn link_system(
        &self,
        linked: &LinkedMod,
        mod_id: ModId,
        export: u32,
        text: &SystemText,
    ) -> Result<System, Mistake> {
        let listing = match text.table.map(|id| (id, linked.item(id))) {
            None => None,
            Some((_, Some(Item::Listing(listing)))) => Some(&linked.listings[listing]),
            Some((id, _)) => {
                return mistake(format!("its table, {id}, is not listed"), "add it to `export!`");
            }
        };
        self.check_signature(&linked.spec, text)?;
        let role = role(text, listing)?;
        if linked.spec.client && !role.has_viewer() {
            return mistake(
                "a client mod has only view systems and panels",
                "remove it, or `client = true` from mod.toml",
            );
        }
        // `before` and `after` would change the order of the simulation's systems on one peer only.
        if linked.spec.client && !(text.before.is_empty() && text.after.is_empty()) {
            return mistake(
                "a client mod has no say in the order of systems",
                "remove `before` and `after`; use layers",
            );
        }
        let stage = text.stage.clone().unwrap_or_else(|| "update".into());
        if role.is_scheduled() && !self.plan.stages.contains(&stage) {
            let hint = suggestion(&stage, self.plan.stages.iter().map(String::as_str));
            return mistake(format!("the game has no stage `{stage}`"), hint);
        }
        let is_over_grid = listing.is_some_and(|listing| listing.kind == TableKind::Grid);
        let unit_rows = match is_over_grid {
            true => grids::unit_squares(text),
            false => text.unit.map_or(CHUNK_ROWS, |rows| (rows as usize).clamp(1, CHUNK_ROWS)),
        };
        let cadence =
            Cadence::new(text.every.as_ref(), text.phase, text.spread.then_some(unit_rows.min(PAGE_ROWS)))
                .or_else(|cause| mistake(cause, "correct `every` or `phase`"))?;
        let parameters =
            text.parameters.iter().map(|parameter| self.link_parameter(linked, listing, role, parameter));
        let parameters: Vec<_> = parameters.collect::<Result<_, _>>()?;
        super::parameters::refuse_double_writes(linked, &parameters)?;
        let row_cells: usize = parameters.iter().map(|parameter| parameter.width(linked)).sum();
        let returned = parameters.iter().filter(|parameter| parameter.is_returned());
        let tile_rows = (TILE_CELLS / row_cells.max(1)).clamp(1, PAGE_ROWS);
        grids::check_system(linked, text, listing, &parameters, tile_rows)?;
        if !text.serial && !role.takes_commands() {
            keys::refuse_parallel_writes(linked, &parameters)?;
        }
        Ok(System {
            name: format!("{}.{}", linked.spec.name, text.name),
            mod_id,
            export,
            rank: 0,
            role,
            version: text.version.clone(),
            subject: listing
                .map_or(Subject::Nothing, |listing| listing.table.map_or(Subject::Absent, Subject::Table)),
            serial: text.serial
                || listing.is_none()
                || role.takes_commands()
                || role == Role::Panel
                || role.is_data(),
            sleepers: text.sleepers || role.prepares() || role.has_viewer(),
            stage,
            cadence,
            unit_rows,
            tile_rows,
            is_over_grid,
            row_price: parameters.iter().map(|parameter| parameter.price(linked, true)).sum(),
            returned_cells: returned.map(|parameter| parameter.width(linked)).sum(),
            heap_parameters: parameters
                .iter()
                .copied()
                .filter(|parameter| parameter.is_heap(linked))
                .collect(),
            parameters,
            replaces: None,
            replaced_by: Vec::new(),
            takes: self.layout(text.takes.iter().map(|argument| &argument.ty)),
            gives: self.layout(&text.gives),
            dice_salt: DiceKey::new(0, 0, &linked.spec.name).to_bits(),
        })
    }
}

fn role(text: &SystemText, listing: Option<&Listing>) -> Result<Role, Mistake> {
    let kind = listing.map(|listing| listing.kind);
    let is_over_queue = kind.is_some_and(TableKind::is_message);
    let role = match text.role {
        Role::Update if kind == Some(TableKind::Command) => Role::Handler,
        Role::Function if text.writes => Role::WritingFunction,
        Role::Veto if kind != Some(TableKind::Command) => {
            return mistake("a veto is over a command", "give it one as its table");
        }
        Role::Ai if listing.is_none_or(|listing| listing.table != Some(SEATS)) => {
            return mistake("an AI system is over the seats", "give it `modstep.seat` as its table");
        }
        Role::Setup | Role::AfterSetup | Role::Migration if is_over_queue => {
            return mistake("messages are handled in a step", "make it an ordinary system");
        }
        Role::Data | Role::LateData if kind.is_some_and(|kind| kind != TableKind::Prototype) => {
            return mistake(
                "a data system runs before there is a world",
                "give it a table of prototypes, or none",
            );
        }
        Role::View if text.serial && listing.is_some() => {
            return mistake("a view is not serial", "remove `serial`");
        }
        role => role,
    };
    if (role == Role::Migration) != text.version.is_some() {
        return mistake("migrations, and only they, have a version", "add or remove `version`");
    }
    let has_cadence = text.every.is_some() || text.spread;
    if has_cadence && (is_over_queue || !role.is_scheduled()) {
        return mistake("it must run whenever there is something to handle", "remove `every` and `spread`");
    }
    if text.spread && listing.is_none() {
        return mistake("it has no rows to spread", "remove `spread`");
    }
    Ok(role)
}
