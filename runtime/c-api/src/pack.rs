//! Packs, with their assets and texts.

use std::ffi::c_char;

use modstep::manager::ModSet;
use modstep::{Locale, Pack, Problem, ProblemKind, printable};
use serde_json::json;

use crate::boundary::{output, text};
use crate::handle::{Handle, free, shared};
use crate::loader::modstep_loader;
use crate::status::{guard, modstep_status};

/// A set of mods, compiled, linked and checked. It starts any number of games, which share its threads.
pub struct modstep_pack;

impl Handle for modstep_pack {
    type Value = Pack;
}

/// The mods' texts in one language.
pub struct modstep_locale;

impl Handle for modstep_locale {
    type Value = Locale;
}

/// Loads a pack's folder, a .modpack, or a single mod. It blocks, and may have to compile.
///
/// Free it with modstep_pack_free. Shared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn modstep_pack_load(
    loader: *const modstep_loader,
    path: *const c_char,
    pack: *mut *mut modstep_pack,
) -> modstep_status {
    guard(|| output(pack, "pack")?.set_handle(shared(loader, "loader")?.load(text(path, "path")?)?))
}

/// Gives the JSON {"name", "mod_set_hash", "steps_per_second", "mods", "client_mods"}.
///
/// Free it with modstep_text_free. Shared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn modstep_pack_info(
    pack: *const modstep_pack,
    json: *mut *mut c_char,
) -> modstep_status {
    guard(|| {
        let pack = shared(pack, "pack")?;
        output(json, "json")?.set_json(&json!({
            "name": pack.name(),
            "mod_set_hash": pack.mod_set_hash(),
            "steps_per_second": pack.steps_per_second(),
            "mods": pack.mods(),
            "client_mods": pack.client_mods(),
        }))
    })
}

/// Gives how a pack's mods differ from another's, as the JSON {"same", "hashes", "differences"}.
///
/// Free it with modstep_text_free. Shared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn modstep_pack_diff(
    pack: *const modstep_pack,
    other: *const modstep_pack,
    json: *mut *mut c_char,
) -> modstep_status {
    guard(|| {
        let comparison = ModSet::from(shared(pack, "pack")?).diff(&shared(other, "other")?.into());
        output(json, "json")?.set_json(&comparison)
    })
}

/// Gives the file at `path` within a mod's assets folder, or MODSTEP_NOT_FOUND.
///
/// Borrowed until the pack is freed. Shared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn modstep_pack_asset(
    pack: *const modstep_pack,
    mod_name: *const c_char,
    path: *const c_char,
    bytes: *mut *const u8,
    length: *mut usize,
) -> modstep_status {
    guard(|| {
        let bytes = output(bytes, "bytes")?;
        let length = output(length, "length")?;
        let mod_name = text(mod_name, "mod_name")?;
        let path = text(path, "path")?;
        let asset = shared(pack, "pack")?.asset(mod_name, path).ok_or_else(|| {
            Problem::new(printable(&format!("the pack has no mod `{mod_name}` with the asset `{path}`")))
                .with_kind(ProblemKind::NotFound)
                .with_fix("give the path within the mod's `assets` folder")
        })?;
        bytes.set(asset.as_ptr())?;
        length.set(asset.len())
    })
}

/// Frees a pack. NULL is ignored.
///
/// Exclusive.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn modstep_pack_free(pack: *mut modstep_pack) {
    free(pack);
}

/// Reads the mods' texts in a language such as "pt-BR". English fills the gaps.
///
/// Free it with modstep_locale_free. Shared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn modstep_locale_new(
    pack: *const modstep_pack,
    language: *const c_char,
    locale: *mut *mut modstep_locale,
) -> modstep_status {
    guard(|| output(locale, "locale")?.set_handle(shared(pack, "pack")?.locale(text(language, "language")?)?))
}

/// Gives the text of a key, or the key itself if there is none. It suits the reason for a refusal.
///
/// Free it with modstep_text_free. Shared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn modstep_locale_text(
    locale: *const modstep_locale,
    key: *const c_char,
    words: *mut *mut c_char,
) -> modstep_status {
    guard(|| output(words, "words")?.set_text(shared(locale, "locale")?.text(text(key, "key")?)))
}

/// Frees a locale. NULL is ignored.
///
/// Exclusive.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn modstep_locale_free(locale: *mut modstep_locale) {
    free(locale);
}
