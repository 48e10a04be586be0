//! Panels and local state. Neither adds anything to the world, so a client mod can have both.

use modstep_world::{TableKind, Type};

use super::{Linker, Mistake, mistake};
use crate::ids::{ModId, PerMod, PerSystem, SystemId};
use crate::plan::description::SystemText;
use crate::plan::panels::{KEYS_FIX, LocalText, normalise_keys};
use crate::program::{LinkedMod, Subject, System};
use crate::{LocalOutline, Mod, PanelKind, PanelOutline, Role};

/// Each panel has fuel of its own, so their number bounds what a mod can cost a frame.
const PANELS_MAX: usize = 64;

impl Linker<'_> {
    pub(super) fn link_locals(&mut self, mods: &PerMod<LinkedMod>) -> Vec<LocalOutline> {
        let mut locals = Vec::new();
        for (mod_id, linked) in mods.entries() {
            let texts = &linked.spec.description.locals;
            for (position, text) in texts.iter().enumerate() {
                let is_twin = |other: &LocalText| other.id == text.id || other.name == text.name;
                let local = if texts[..position].iter().any(is_twin) {
                    mistake("other local state has the same name or id", "rename one")
                } else {
                    self.link_local(&linked.spec, mod_id, text)
                };
                locals.extend(self.note(&linked.spec, &format!("local state `{}`", text.name), local));
            }
        }
        locals
    }

    fn link_local(&self, spec: &Mod, mod_id: ModId, text: &LocalText) -> Result<LocalOutline, Mistake> {
        if !matches!(text.ty, Type::Record(_)) {
            return mistake(format!("its type is {}", text.ty.abridged()), "make it a record");
        }
        self.check_references(spec, &text.ty, true)?;
        Ok(LocalOutline {
            mod_id,
            id: text.id,
            name: format!("{}.{}", spec.name, text.name),
            ty: text.ty.clone(),
            layout: self.layout([&text.ty]),
            default: self.checked_default(&text.ty, text.default.as_deref())?,
            is_kept: text.keep,
        })
    }

    pub(super) fn link_panels(
        &mut self,
        mods: &PerMod<LinkedMod>,
        systems: &PerSystem<System>,
    ) -> Vec<PanelOutline> {
        let mut panels = Vec::new();
        for (system_id, system) in systems.entries() {
            let spec = &mods[system.mod_id].spec;
            let text = &spec.description.systems[system.export as usize];
            if system.role == Role::Panel || text.panel.is_some() {
                let panel = self.link_panel(system_id, system, text);
                let panel = self.note(spec, &format!("system `{}`", text.name), panel);
                panels.extend(panel.filter(|_| system.subject != Subject::Absent));
            }
        }
        for spec in mods.iter().map(|linked| &linked.spec) {
            let count = spec.description.systems.iter().filter(|text| text.role == Role::Panel).count();
            if count > PANELS_MAX {
                let message =
                    format!("it has {count} panels, tools and hotkeys, and the limit is {PANELS_MAX}");
                self.note(
                    spec,
                    "its description",
                    mistake::<()>(message, "join some, for example with tabs"),
                );
            }
        }
        panels
    }

    fn link_panel(
        &self,
        system_id: SystemId,
        system: &System,
        text: &SystemText,
    ) -> Result<PanelOutline, Mistake> {
        if system.role != Role::Panel {
            return mistake("it has the key `panel`, and another role", "give it `role = \"panel\"`");
        }
        let panel = text.panel.clone().unwrap_or_default();
        if panel.kind.has_table() != text.table.is_some() {
            return mistake(
                "attached panels and tools that pick an entity, and only they, have a table",
                "add or remove its table",
            );
        }
        let table = system.subject.table();
        if table.is_some_and(|table| self.tables[table.0].schema.kind != TableKind::Entity) {
            return mistake("only entities can be selected or picked", "give it a table of entities");
        }
        if panel.open && panel.kind != PanelKind::Window {
            return mistake("only a window can start open", "remove `open`");
        }
        if panel.repeat && !panel.kind.is_tool() {
            return mistake("only a tool can repeat", "remove `repeat`");
        }
        if panel.keys.is_some() && panel.kind == PanelKind::Attached {
            return mistake("it is shown by selecting an entity, and not by keys", "remove `keys`");
        }
        let keys = panel.keys.as_deref().map(normalise_keys).transpose();
        Ok(PanelOutline {
            system_id,
            mod_id: system.mod_id,
            name: system.name.clone(),
            kind: panel.kind,
            table,
            keys: keys.or_else(|cause| mistake(cause, KEYS_FIX))?.unwrap_or_default(),
            starts_open: panel.open,
            repeats: panel.repeat,
        })
    }
}
