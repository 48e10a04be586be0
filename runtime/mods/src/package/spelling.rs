//! Accented file names, which macOS often writes decomposed and other systems composed.
//!
//! A mod's paths are composed (NFC), so that it has one digest everywhere. Release 0.1.0 took them as they were
//! written, so a mod keeps that spelling where an archive of modstep's own, a lockfile or an index has it.

use std::collections::BTreeMap;

use unicode_normalization::UnicodeNormalization;

use super::Package;
use crate::Digest;

pub(crate) fn composed(path: &str) -> String {
    path.nfc().collect()
}

fn rename<T>(map: &mut BTreeMap<String, T>, from: &str, to: &str) {
    if let Some(value) = map.remove(from) {
        map.insert(to.to_owned(), value);
    }
}

impl Package {
    pub(super) fn compose_paths(&mut self) {
        let paths = self.texts.keys().chain(self.binaries.keys()).filter(|path| !path.is_ascii());
        for written in paths.cloned().collect::<Vec<_>>() {
            let path = composed(&written);
            if path == written {
                continue;
            }
            if self.texts.contains_key(&path) || self.binaries.contains_key(&path) {
                self.warnings.push(format!(
                    "two files are named `{path}`, in different Unicode forms, and both are read; remove one"
                ));
            } else {
                self.rename_file(&written, &path);
                self.respelled.push((written, path));
            }
        }
    }

    /// Goes back to the paths as they were written, if the `pinned` files have them so.
    pub(crate) fn keep_spelling_of(&mut self, pinned: &BTreeMap<String, Digest>) {
        if self.respelled.iter().any(|(written, _)| pinned.contains_key(written)) {
            self.restore_spelling();
        }
    }

    /// Goes back to the paths as they were written, unless it has this digest already.
    pub(crate) fn keep_spelling_for(&mut self, digest: Digest) {
        if !self.respelled.is_empty() && self.digest() != digest {
            self.restore_spelling();
        }
    }

    fn restore_spelling(&mut self) {
        for (written, path) in std::mem::take(&mut self.respelled) {
            self.rename_file(&path, &written);
        }
    }

    fn rename_file(&mut self, from: &str, to: &str) {
        rename(&mut self.texts, from, to);
        rename(&mut self.binaries, from, to);
        rename(&mut self.file_digests, from, to);
    }

    /// The binary file at `path`, in either Unicode form.
    pub(super) fn binary(&self, path: &str) -> Option<&[u8]> {
        let in_other_form =
            || self.binaries.get(&composed(path)).or(self.binaries.get(&path.nfd().collect::<String>()));
        self.binaries.get(path).or_else(in_other_form).map(Vec::as_slice)
    }
}
