//! A mod that is to be added to a pack.

use std::path::{Path, PathBuf};

use crate::disk::has_extension;
use crate::package::MANIFEST;
use crate::text::is_name;

/// A mod to add to a pack, and where it comes from. Mistakes in it are reported when it is added.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ModRequest(pub(super) Source);

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Source {
    Repository {
        name: String,
        requirement: Option<String>,
    },
    /// `is_ambiguous` says that the same text could have meant a mod in a repository.
    Path {
        path: PathBuf,
        is_ambiguous: bool,
    },
}

impl ModRequest {
    /// The newest version in the pack's repositories that fits the other mods. The pack then asks for that
    /// version or a later compatible one. If the pack lists this mod already, its line stays as it is.
    pub fn named(name: impl Into<String>) -> Self {
        Self(Source::Repository { name: name.into(), requirement: None })
    }

    /// A version in the pack's repositories that meets a requirement such as `1.2`, `=1.2.3` or `>=0.3, <2`.
    pub fn matching(name: impl Into<String>, requirement: impl Into<String>) -> Self {
        Self(Source::Repository { name: name.into(), requirement: Some(requirement.into()) })
    }

    /// A mod's folder or a `.mod` file. The pack refers to it where it is, and makes no copy.
    pub fn at_path(path: impl Into<PathBuf>) -> Self {
        Self(Source::Path { path: path.into(), is_ambiguous: false })
    }

    /// What a person typed: `NAME`, `NAME@REQUIREMENT`, or the path of a folder or a `.mod` file.
    ///
    /// A name that is also a mod's folder in the working folder means that folder. If a repository has a mod of
    /// that name too, adding it is refused.
    pub fn parse(text: &str) -> Self {
        let path = Path::new(text);
        if text.contains(['/', '\\'])
            || has_extension(path, "mod")
            || has_extension(path, "zip")
            || path.join(MANIFEST).is_file()
        {
            return Self(Source::Path { path: path.to_owned(), is_ambiguous: is_name(text) });
        }
        match text.split_once('@') {
            Some((name, requirement)) => Self::matching(name, requirement),
            None => Self::named(text),
        }
    }
}
