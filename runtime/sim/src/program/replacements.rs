//! Which systems share a place because of `replaces`, for reports.

use std::collections::BTreeMap;

use crate::Program;
use crate::ids::SystemId;

/// A system that mods replace. All the names are `mod.name`.
#[derive(Debug)]
pub struct ReplacedSystem<'a> {
    pub original: &'a str,
    /// The systems that replace it or one of its replacements, in load order.
    pub replacements: Vec<&'a str>,
    /// The one that runs while no mod is suspended.
    pub winner: &'a str,
    /// The replacements that do not run, although the winner was not written to replace them.
    pub losers: Vec<&'a str>,
}

impl Program {
    pub fn replaced_systems(&self) -> Vec<ReplacedSystem<'_>> {
        let chain = |id: SystemId| std::iter::successors(Some(id), |id| self.systems[*id].replaces);
        let name = |id: &SystemId| self.systems[*id].name.as_str();
        let mut groups: BTreeMap<SystemId, Vec<SystemId>> = BTreeMap::new();
        for id in self.systems.ids().filter(|id| self.systems[*id].replaces.is_some()) {
            groups.entry(chain(id).last().unwrap_or(id)).or_default().push(id);
        }
        let describe = |(original, replacements): (SystemId, Vec<SystemId>)| {
            let winner = self.systems[original].replaced_by.last().copied().unwrap_or(original);
            let is_loser = |id: &&SystemId| {
                self.systems[**id].mod_id != self.systems[winner].mod_id
                    && chain(winner).all(|other| other != **id)
            };
            ReplacedSystem {
                original: name(&original),
                winner: name(&winner),
                losers: replacements.iter().filter(is_loser).map(name).collect(),
                replacements: replacements.iter().map(name).collect(),
            }
        };
        groups.into_iter().map(describe).collect()
    }
}
