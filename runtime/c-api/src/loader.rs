//! Loaders, which hold all that a game adds to every pack.

use std::collections::BTreeMap;
use std::ffi::{c_char, c_void};

use modstep::{Backend, Loader, Problems, Progress, Value, value_from_json};
use serde::Deserialize;
use serde_json::json;
use serde_json::value::RawValue;

use crate::boundary::{UserData, c_string, modstep_free_callback, null, output};
use crate::handle::{Handle, exclusive, free};
use crate::json;
use crate::status::{guard, modstep_status};

/// The options with which packs are loaded, and the game's own mods and services.
pub struct modstep_loader;

impl Handle for modstep_loader {
    type Value = Loader;
}

/// Is told of a load's progress, on any thread and maybe on several at once. `news` is borrowed for the call, and is
/// the JSON {"kind": "working" or "warning", "text"} or {"kind": "download", "file", "bytes", "total_bytes"}.
pub type modstep_progress_callback =
    Option<unsafe extern "C" fn(user_data: *mut c_void, news: *const c_char)>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "options in curly brackets")]
struct LoaderOptions {
    threads: Option<usize>,
    backend: Option<BackendName>,
    #[serde(default)]
    settings: BTreeMap<String, Box<RawValue>>,
    stages: Option<Vec<String>>,
    #[serde(default)]
    build_sources: bool,
    cache_folder: Option<String>,
    compiler_program: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum BackendName {
    Cranelift,
    CraneliftWithoutSignals,
    Pulley,
}

impl LoaderOptions {
    fn into_loader(self) -> Result<Loader, Problems> {
        let backend = match self.backend {
            None | Some(BackendName::Cranelift) => Backend::Cranelift,
            Some(BackendName::CraneliftWithoutSignals) => Backend::CraneliftWithoutSignals,
            Some(BackendName::Pulley) => Backend::Pulley,
        };
        let mut loader = Loader::new().backend(backend).build_sources(self.build_sources);
        for (name, value) in self.settings {
            loader = match value_from_json(value.get())? {
                Value::Text(text) => loader.setting(&name, text),
                other => loader.setting(&name, other),
            };
        }
        if let Some(threads) = self.threads {
            loader = loader.threads(threads);
        }
        if let Some(stages) = self.stages {
            loader = loader.stages(stages);
        }
        if let Some(folder) = self.cache_folder {
            loader = loader.cache_folder(folder);
        }
        if let Some(program) = self.compiler_program {
            loader = loader.compiler_program(program);
        }
        Ok(loader)
    }
}

/// Applies one of the loader's methods that take it by value.
pub(crate) fn change(loader: &mut Loader, change: impl FnOnce(Loader) -> Loader) -> Result<(), Problems> {
    *loader = change(std::mem::take(loader));
    Ok(())
}

/// Makes a loader. `options` is NULL, or JSON with any of "threads", "backend", "settings", "stages", "build_sources",
/// "cache_folder" and "compiler_program". Beside a crash reporter, .NET or Mono, give
/// {"backend": "cranelift_without_signals"}: the default installs signal handlers.
///
/// Free it with modstep_loader_free. Shared.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn modstep_loader_new(
    options: *const c_char,
    loader: *mut *mut modstep_loader,
) -> modstep_status {
    guard(|| output(loader, "loader")?.set_handle(json::options::<LoaderOptions>(options)?.into_loader()?))
}

/// Sets who is told of builds, downloads and warnings by the packs that are loaded from now on.
///
/// It takes over `user_data`. Exclusive.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn modstep_loader_on_progress(
    loader: *mut modstep_loader,
    callback: modstep_progress_callback,
    user_data: *mut c_void,
    free_user_data: modstep_free_callback,
) -> modstep_status {
    guard(|| {
        let user_data = UserData::new(user_data, free_user_data);
        let callback = callback.ok_or_else(|| null("callback"))?;
        let listener = move |progress: Progress<'_>| {
            let news = match progress {
                Progress::Working(text) => json!({ "kind": "working", "text": text }),
                Progress::Warning(text) => json!({ "kind": "warning", "text": text }),
                Progress::Download { file, bytes, total_bytes, .. } => {
                    json!({ "kind": "download", "file": file, "bytes": bytes, "total_bytes": total_bytes })
                }
                _ => return,
            };
            callback(user_data.pointer(), c_string(&news.to_string()).as_ptr());
        };
        change(exclusive(loader, "loader")?, |loader| loader.on_progress(listener))
    })
}

/// Frees a loader. NULL is ignored.
///
/// Exclusive.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn modstep_loader_free(loader: *mut modstep_loader) {
    free(loader);
}
