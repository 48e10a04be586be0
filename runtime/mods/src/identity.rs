//! The mod-set hash, and its parts as saves, lobbies and lockfiles carry them.

use std::collections::BTreeMap;

use modstep_core::{FaultAction, METERING_VERSION, Quota};
use semver::Version;
use serde::{Deserialize, Serialize};

use crate::digest::Encoder;
use crate::{Digest, LoadedMod, Location, ModSet, SettingScope};

pub(crate) const FAULT_ACTIONS: [(&str, FaultAction); 2] =
    [("suspend", FaultAction::Suspend), ("pause", FaultAction::Pause)];

/// Each part of the mod-set hash separately, so that a mismatch can explain itself.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Identity {
    /// The version of the metering rules.
    pub metering: u32,
    /// The fault policy.
    pub faults: FaultIdentity,
    /// The simulation's mods, in load order.
    pub mods: Vec<ModIdentity>,
    /// For each system whose replacement the pack chooses: the mod that it chooses.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub replacements: BTreeMap<String, String>,
}

/// The fault policy within an [`Identity`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FaultIdentity {
    /// How many faults bring the action.
    pub strikes: u32,
    /// How close together they must be.
    pub window_steps: u32,
    /// `suspend` or `pause`.
    pub action: String,
    /// The mods that the pack marks as essential, in load order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub essential: Vec<String>,
}

/// One mod within an [`Identity`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ModIdentity {
    /// Its name.
    pub name: String,
    /// Its version.
    pub version: Version,
    /// Whether the game provides it, so that it cannot be fetched. Only reports use this.
    pub native: bool,
    /// The digest of its content.
    pub digest: Digest,
    /// The files that the digest covers. Only reports use these.
    pub files: BTreeMap<String, Digest>,
    /// Its startup settings.
    pub settings: BTreeMap<String, SettingIdentity>,
    /// Its quotas, by key.
    pub quotas: BTreeMap<String, u64>,
}

/// A startup setting's value within an [`Identity`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SettingIdentity {
    /// What is hashed.
    pub cell: i64,
    /// The same as people write it.
    pub text: String,
}

impl ModSet {
    /// The mod-set hash: it covers the mods, their order, startup settings and quotas, the fault policy, and the
    /// pack's choices among replacements.
    pub fn hash(&self) -> Digest {
        self.identity().hash()
    }

    /// Each part of the hash separately.
    pub fn identity(&self) -> Identity {
        Identity::of(self)
    }
}

impl Identity {
    pub(crate) fn of(set: &ModSet) -> Self {
        let policy = set.fault_policy;
        let action = FAULT_ACTIONS.iter().filter(|(_, action)| *action == policy.action).map(|word| word.0);
        Self {
            metering: METERING_VERSION,
            faults: FaultIdentity {
                strikes: policy.strikes,
                window_steps: policy.window_steps,
                action: action.collect(),
                essential: set.essential_mods.clone(),
            },
            mods: set.mods.iter().map(ModIdentity::of).collect(),
            replacements: set.chosen_replacements(),
        }
    }

    /// The mod-set hash, encoded as docs/formats/packs.md specifies.
    pub fn hash(&self) -> Digest {
        let mut encoder = Encoder::new("modstep mod set 1");
        encoder.number(self.metering.into());
        encoder.number(self.faults.strikes.into()).number(self.faults.window_steps.into());
        encoder.text(&self.faults.action).count(self.mods.len());
        for one in &self.mods {
            encoder.text(&one.name).text(&one.version.to_string()).digest(one.digest);
            encoder.count(one.settings.len());
            for (name, value) in &one.settings {
                encoder.text(name).number(value.cell.cast_unsigned());
            }
            encoder.count(one.quotas.len());
            for (key, &amount) in &one.quotas {
                encoder.text(key).number(amount);
            }
        }
        if !self.faults.essential.is_empty() || !self.replacements.is_empty() {
            encoder.count(self.faults.essential.len());
            for name in &self.faults.essential {
                encoder.text(name);
            }
        }
        if !self.replacements.is_empty() {
            encoder.count(self.replacements.len());
            for (system, mod_name) in &self.replacements {
                encoder.text(system).text(mod_name);
            }
        }
        encoder.finish()
    }
}

impl ModIdentity {
    pub(crate) fn of(one: &LoadedMod) -> Self {
        let startup = one.settings.iter().filter(|setting| setting.scope == SettingScope::Startup);
        let settings = startup.map(|setting| {
            (setting.name.clone(), SettingIdentity { cell: setting.value, text: setting.show(setting.value) })
        });
        Self {
            name: one.name().to_owned(),
            version: one.package.manifest().version.clone(),
            native: one.location == Location::Native,
            digest: one.package.digest(),
            files: one.package.file_digests().clone(),
            settings: settings.collect(),
            quotas: Quota::ALL.map(|quota| (quota.bounds().key.to_owned(), one.quotas[quota])).into(),
        }
    }
}
