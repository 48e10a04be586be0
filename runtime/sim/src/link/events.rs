//! Links events: which entities they wake, and which events the runtime sends for spawns and despawns.

use modstep_world::{TableId, TableKind, Type, suggestion};

use super::{Linker, Mistake, mistake};
use crate::Mod;
use crate::ids::{ModId, PerMod};
use crate::plan::description::TableText;
use crate::program::{LinkedMod, Subscription};

impl Subscription {
    fn is_like(&self, other: &Self) -> bool {
        (self.source, self.on_despawn) == (other.source, other.on_despawn)
    }
}

impl Linker<'_> {
    pub(super) fn link_events(&mut self, mods: &PerMod<LinkedMod>) -> Vec<Subscription> {
        let mut subscriptions = Vec::new();
        for (mod_id, LinkedMod { spec, .. }) in mods.entries() {
            let first = subscriptions.len();
            for text in spec.description.tables.iter().filter(|text| text.is_own() && !text.old) {
                let event = self.tables_by_name[&text.full_name(&spec.name)];
                let linked =
                    self.link_targets(spec, text, event).and_then(|()| self.subscribe(mod_id, text, event));
                let linked = linked.and_then(|new| match new {
                    Some(new) if subscriptions[first..].iter().any(|old| new.is_like(old)) => mistake(
                        "another event of the mod's is sent for the same thing",
                        "handle that one instead",
                    ),
                    new => Ok(new),
                });
                subscriptions.extend(self.note(spec, &format!("table `{}`", text.name), linked).flatten());
            }
        }
        subscriptions
    }

    fn link_targets(&mut self, spec: &Mod, text: &TableText, event: TableId) -> Result<(), Mistake> {
        for column in text.columns.iter().filter(|column| column.target) {
            let linked = &mut self.tables[event.0];
            let (Type::Ref(name), TableKind::Event) = (&column.ty, linked.schema.kind) else {
                return mistake(
                    format!("`{}` is not a reference in an event", column.name),
                    "remove `target`",
                );
            };
            let position = linked.schema.column(&spec.name, &column.name);
            linked.targets.extend(position.zip(self.tables_by_name.get(name).copied()));
        }
        Ok(())
    }

    fn subscribe(
        &self,
        mod_id: ModId,
        text: &TableText,
        event: TableId,
    ) -> Result<Option<Subscription>, Mistake> {
        let spec = &self.plan.mods[mod_id.index()];
        let schema = &self.tables[event.0].schema;
        let name = match (&text.spawned, &text.despawned) {
            (None, None) => return Ok(None),
            (Some(name), None) | (None, Some(name)) if schema.kind == TableKind::Event => name,
            _ => return mistake("only an event is `spawned` or `despawned`, and not both", "remove one"),
        };
        let Some(source) = self.table(spec, name)? else { return Ok(None) };
        let source_schema = &self.tables[source.0].schema;
        if source_schema.kind != TableKind::Entity {
            return mistake(format!("`{name}` is not a table of entities"), "name one that is");
        }
        let copies = schema.columns.iter().map(|column| {
            if column.name == "entity" && column.ty == Type::Ref(name.clone()) {
                return Ok(None);
            }
            let visible = || {
                let all = source_schema.columns.iter().enumerate();
                all.filter(|(_, other)| self.can_use_mod(spec, &other.owner).is_ok())
            };
            match visible().find(|(_, other)| other.name == column.name && other.ty == column.ty) {
                Some((position, _)) => Ok(Some(position)),
                None => mistake(
                    format!("`{name}` has no column `{}` of type {}", column.name, column.ty),
                    suggestion(
                        &column.name,
                        visible().map(|(_, other)| other.name.as_str()).chain(["entity"]),
                    ),
                ),
            }
        });
        let copies = copies.collect::<Result<_, _>>()?;
        Ok(Some(Subscription { mod_id, event, source, on_despawn: text.despawned.is_some(), copies }))
    }
}
