//! Paths as a `pack.toml` spells them.

use std::path::{Component, Path, PathBuf};

use crate::Problem;
use crate::disk::failed;

/// `path` as a `pack.toml` in `folder` should spell it, so that both can move together.
pub(super) fn relative(path: &Path, folder: &Path) -> Result<String, Problem> {
    let target = path.canonicalize().map_err(failed("find this", path))?;
    let base = folder.canonicalize().map_err(failed("find this", folder))?;
    let shared = target.components().zip(base.components()).take_while(|(left, right)| left == right).count();
    let up = base.components().skip(shared).map(|_| Component::ParentDir);
    let spelled: PathBuf = match shared {
        // The two are on different drives, so there is no relative path.
        0 => std::path::absolute(path).map_err(failed("find this", path))?,
        _ => up.chain(target.components().skip(shared)).collect(),
    };
    match spelled.to_str() {
        Some("") => Ok(".".into()),
        Some(text) => Ok(text.replace(std::path::MAIN_SEPARATOR, "/")),
        None => Err(Problem::invalid("this path is not Unicode, so pack.toml cannot hold it").in_file(path)),
    }
}
