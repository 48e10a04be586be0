//! What a lobby compares: the engine's release, and each part of the mod-set hash.

use modstep_game::internal::PackInternals;
use modstep_mods::{Compare, Identity};
use modstep_net::limits::IDENTITY_BYTES_MAX;
use serde::{Deserialize, Serialize};

use modstep_game::{Pack, Problem, ProblemKind, Problems, printable};

#[derive(Serialize, Deserialize)]
pub struct Compatibility {
    pub engine: String,
    /// The pack's name, which is only shown.
    pub pack: String,
    pub mod_set: Identity,
}

impl Compatibility {
    pub fn of(pack: &Pack) -> Self {
        Self {
            engine: env!("CARGO_PKG_VERSION").into(),
            pack: pack.name().into(),
            mod_set: pack.mod_set().identity(),
        }
    }

    pub fn to_bytes(pack: &Pack) -> Result<Vec<u8>, Problem> {
        let mut compatibility = Self::of(pack);
        let fitting = |compatibility: &Self| {
            serde_json::to_vec(compatibility).ok().filter(|json| json.len() <= IDENTITY_BYTES_MAX)
        };
        let bytes = fitting(&compatibility).or_else(|| {
            // The digests of single files only add detail to a refusal, so they can be left out.
            for one in &mut compatibility.mod_set.mods {
                one.files.clear();
            }
            fitting(&compatibility)
        });
        bytes.ok_or_else(|| {
            Problem::new(format!(
                "the list of this pack's mods and settings is over {IDENTITY_BYTES_MAX} bytes"
            ))
            .with_kind(ProblemKind::TooLarge)
            .with_fix("play it over the network with fewer mods")
        })
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Problem> {
        serde_json::from_slice(bytes).map_err(|error| {
            let cause = printable(&error.to_string());
            Problem::new(format!("the other side's list of mods cannot be read: {cause}"))
                .with_kind(ProblemKind::ModSetMismatch)
                .with_fix("use the same release on both sides")
        })
    }

    /// Each way in which the other side differs.
    pub fn difference(&self, theirs: &Self) -> Problems {
        let engine = (self.engine != theirs.engine).then(|| {
            let there = printable(&theirs.engine);
            Problem::new(format!("the version of the engine is {} here and {there} there", self.engine))
                .with_kind(ProblemKind::ModSetMismatch)
                .with_fix("use the same release on both sides")
        });
        let mods = modstep_mods::difference(&self.mod_set, &theirs.mod_set, Compare::Lobby).problems();
        engine.into_iter().chain(mods.iter().cloned()).collect()
    }
}
