//! Version requirements.

use std::fmt;

use semver::{Version, VersionReq};
use serde::{Deserialize, Serialize};

use crate::Problem;
use crate::text::quote;

/// A version requirement as in Cargo, except that `*` takes pre-releases too.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Requirement(VersionReq);

impl Requirement {
    /// Any version.
    pub const ANY: Self = Self(VersionReq::STAR);

    /// Reads text such as `1.2` or `>=0.3, <2`.
    pub fn parse(text: &str) -> Result<Self, Problem> {
        VersionReq::parse(text).map(Self).map_err(|error| {
            Problem::invalid(format!("{} is not a version requirement: {error}", quote(text)))
                .with_fix("write one such as \"1.2\", \"=1.2.3\", \">=0.3, <2\" or \"*\"")
        })
    }

    /// Whether `version` meets it.
    pub fn matches(&self, version: &Version) -> bool {
        *self == Self::ANY || self.0.matches(version)
    }

    /// Whether `version` matches it as a conflict. For conflicts, a pre-release counts as its release.
    pub(crate) fn covers(&self, version: &Version) -> bool {
        self.matches(version) || self.matches(&Version::new(version.major, version.minor, version.patch))
    }

    /// `name` followed by the requirement, unless any version will do.
    pub(crate) fn of(&self, name: &str) -> String {
        if *self == Self::ANY { quote(name) } else { format!("{} {self}", quote(name)) }
    }
}

impl fmt::Display for Requirement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
