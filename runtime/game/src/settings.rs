//! A pack's settings.

use modstep_mods::printable;

use crate::Pack;

/// One setting of one of a [`Pack`]'s mods.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SettingInfo {
    /// Its name, as `mod.key`.
    pub name: String,
    /// The value with which a new game starts, as text that is safe to print.
    pub value: String,
    /// When it may change.
    pub scope: SettingScope,
    /// What the mod says about it, as text that is safe to print.
    pub description: Option<String>,
    /// Whether it belongs to a client mod. No save holds such a setting.
    pub is_client: bool,
}

/// When a setting may change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SettingScope {
    /// Never within a game.
    Startup,
    /// By the host's command `modstep.set`. A save keeps its own value.
    Runtime,
    /// Each seat has its own value, which it changes with `modstep.set`. A save keeps them.
    Seat,
}

impl Pack {
    /// The settings of the simulation's mods in load order, and then those of the client mods.
    pub fn settings(&self) -> Vec<SettingInfo> {
        let mut settings = Vec::new();
        for one in self.0.mod_set.all() {
            settings.extend(one.settings.iter().map(|setting| SettingInfo {
                name: format!("{}.{}", one.name(), setting.name),
                value: printable(&setting.show(setting.value)),
                scope: match setting.scope {
                    modstep_mods::SettingScope::Startup => SettingScope::Startup,
                    modstep_mods::SettingScope::Runtime => SettingScope::Runtime,
                    modstep_mods::SettingScope::Seat => SettingScope::Seat,
                },
                description: setting.description.as_deref().map(printable),
                is_client: one.package.manifest().client,
            }));
        }
        settings
    }
}
