//! Gathering a pack and all its mods into a bundle, and writing that as a `.modpack`.

use std::collections::BTreeSet;
use std::path::Path;

use crate::archive::{self, Files};
use crate::bundle::{BUNDLE_BYTES_MAX, Bundle};
use crate::load::open_bundle;
use crate::local::{load_file, read_pack_file};
use crate::lock::LOCK_FILE;
use crate::pack_file::PACK_FILE;
use crate::pack_text::PackText;
use crate::{Builder, Digest, LoadOptions, Location, Lock, ModSet, Problems, disk};

/// Writes the pack at `path`, with all its mods built or fetched, as one reproducible `.modpack`.
pub fn export_pack(
    path: &Path,
    to: &Path,
    options: &LoadOptions,
    builder: &dyn Builder,
) -> Result<ModSet, Problems> {
    let (bundle, set) = make_bundle(path, options, builder)?;
    let bytes =
        archive::pack(&bundle.files.iter().map(|(path, bytes)| (&**path, &**bytes)).collect::<Vec<_>>())?;
    if bytes.len() as u64 > BUNDLE_BYTES_MAX {
        return Err(disk::too_large(to, BUNDLE_BYTES_MAX).into());
    }
    options.cancel.check()?;
    disk::write_atomically(to, &bytes)?;
    Ok(set)
}

/// Any pack as a bundle that loads, and has nothing in it that the pack does not name.
pub(crate) fn make_bundle(
    path: &Path,
    options: &LoadOptions,
    builder: &dyn Builder,
) -> Result<(Bundle, ModSet), Problems> {
    if let Some(mut bundle) = open_bundle(path, options)? {
        let set = bundle.load(options)?;
        let mods: BTreeSet<_> = set.all().filter_map(|one| one.location.path()).collect();
        let root = &bundle.root;
        bundle
            .files
            .retain(|path, _| path == PACK_FILE || path == LOCK_FILE || mods.contains(&*root.join(path)));
        return Ok((bundle, set));
    }
    let mut pack = read_pack_file(path)?;
    let set = load_file(&mut pack, &LoadOptions { overrides: Vec::new(), ..options.clone() }, builder)?;
    let mut text = PackText::parse(&pack.file)?;
    let mut lock = Lock::of(&set);
    let mut files = Files::new();
    text.remove(&["pack"], "repositories");
    text.remove(&[], "exclude");
    let present: BTreeSet<_> = set.all().map(|one| one.name()).collect();
    for name in pack.mentioned().filter(|name| !present.contains(name)) {
        text.remove_mod(name);
    }
    for one in set.all() {
        options.cancel.check()?;
        if one.location == Location::Native {
            text.remove(&["mods"], one.name());
            text.set(&["native"], one.name(), one.manifest().version.to_string());
            continue;
        }
        let path = format!("mods/{}", one.package.file_name());
        let bytes = one.package.to_archive()?;
        text.set_path(one.name(), &path);
        lock.archives.insert(one.name().to_owned(), Digest::of(&bytes));
        files.insert(path, bytes);
    }
    files.insert(PACK_FILE.into(), text.to_string().into_bytes());
    files.insert(LOCK_FILE.into(), lock.to_text().into_bytes());
    let bundle = Bundle::new(path.to_owned(), files);
    bundle.load(&LoadOptions { listener: None, ..options.clone() })?;
    Ok((bundle, set))
}

#[cfg(test)]
mod tests {
    use modstep_core::{METERING_VERSION, Quota};

    use super::*;
    use crate::NoBuilder;

    #[test]
    fn a_bundle_from_older_rules_keeps_its_quotas_and_one_from_newer_is_refused() {
        let folder = tempfile::tempdir().unwrap();
        let options = LoadOptions::default();
        std::fs::create_dir(folder.path().join("a")).unwrap();
        std::fs::write(folder.path().join("a/mod.toml"), "[mod]\nname = 'a'\nversion = '1.0.0'").unwrap();
        std::fs::write(folder.path().join(PACK_FILE), "[pack]\nname = 'p'\n[mods]\na = { path = 'a' }")
            .unwrap();
        let (mut bundle, set) = make_bundle(folder.path(), &options, &NoBuilder).unwrap();
        let mut lock = Lock::parse(&bundle.text(LOCK_FILE).unwrap()).unwrap();
        lock.identity.mods[0].quotas.extend([("events".into(), 77), ("forgotten".into(), 1)]);
        let mut load = |metering| {
            lock.identity.metering = metering;
            bundle.files.insert(LOCK_FILE.into(), lock.to_text().into_bytes());
            bundle.load(&options).map_err(|problems| problems.render(false))
        };
        let older = load(METERING_VERSION - 1).unwrap();
        assert_eq!(older.mods[0].quotas[Quota::Events], 77);
        assert_eq!(older.mods[0].quotas[Quota::Rows], set.mods[0].quotas[Quota::Rows]);
        assert!(load(METERING_VERSION).unwrap_err().contains("does not match its own pack.lock"));
        assert!(load(METERING_VERSION + 1).unwrap_err().contains("needs a newer modstep"));
    }
}
