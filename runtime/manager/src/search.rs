//! Finding mods in repositories.

use std::fmt;
use std::path::Path;

use modstep_game::internal::columns;
use modstep_game::{Problems, printable};
use serde::Serialize;

use crate::{Manager, Release};

/// The mods that a search found. It prints as a table.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct SearchResults {
    /// The newest release of each, the best match first. It is a pre-release only if the mod has no other.
    pub mods: Vec<Release>,
}

impl Manager {
    /// The mods in a pack's repositories that have every word of `query` in their name, title, tags or description,
    /// or in a name that they provide. Letter case is ignored, and withdrawn releases are left out.
    ///
    /// # Errors
    ///
    /// Those of [`list_available`](Self::list_available).
    pub fn search(&self, pack: impl AsRef<Path>, query: &str) -> Result<SearchResults, Problems> {
        Ok(SearchResults::among(&self.list_available(pack)?, query))
    }

    /// The same search of one repository, which is a folder or an HTTP(S) address.
    ///
    /// # Errors
    ///
    /// Those of [`list_repository`](Self::list_repository).
    pub fn search_repository(&self, place: &str, query: &str) -> Result<SearchResults, Problems> {
        Ok(SearchResults::among(&self.list_repository(place)?, query))
    }
}

impl SearchResults {
    /// `releases` are by name, and then from the newest to the oldest.
    fn among(releases: &[Release], query: &str) -> Self {
        let query = query.trim().to_lowercase();
        let newest = releases.chunk_by(|left, right| left.name == right.name).filter_map(|versions| {
            let usable = versions.iter().filter(|release| release.withdrawn.is_none());
            usable.min_by_key(|release| (!release.is_supported, is_prerelease(&release.version)))
        });
        let mut found: Vec<_> =
            newest.filter_map(|release| Some((rank(release, &query)?, release))).collect();
        found.sort_by_key(|(rank, _)| *rank);
        Self { mods: found.into_iter().map(|(_, release)| release.clone()).collect() }
    }
}

fn is_prerelease(version: &str) -> bool {
    version.split('+').next().is_some_and(|release| release.contains('-'))
}

/// How far into a mod's texts a search must go to find every word. The name comes first, and the description last.
fn rank(release: &Release, query: &str) -> Option<usize> {
    let labels = release.title.iter().chain(&release.tags).chain(release.provides.keys());
    let texts = [
        release.name.clone(),
        labels.map(String::as_str).collect::<Vec<_>>().join(" "),
        release.description.clone().unwrap_or_default(),
    ];
    let texts = texts.map(|text| text.to_lowercase());
    let depth =
        |deepest: usize, word| Some(deepest.max(1 + texts.iter().position(|text| text.contains(word))?));
    if texts[0] == query { Some(0) } else { query.split_whitespace().try_fold(1, depth) }
}

impl fmt::Display for SearchResults {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let row = |release: &Release| {
            let first_line = release.description.as_deref().and_then(|text| text.lines().next());
            let mut about: Vec<_> =
                release.title.as_deref().into_iter().chain(first_line).map(str::to_owned).collect();
            about.extend((!release.tags.is_empty()).then(|| format!("[{}]", release.tags.join(", "))));
            about.extend((!release.is_supported).then(|| "(for another engine)".into()));
            vec![release.name.clone(), release.version.clone(), printable(&about.join("  "))]
        };
        f.write_str(&columns(&self.mods.iter().map(row).collect::<Vec<_>>(), &[]))
    }
}
