//! What a game adds in its own code: tables and systems, and services for mods to call.

use std::fmt;
use std::sync::Arc;

use modstep_core::{Code, Failure, Host, Instance};
use modstep_sdk::__private::{Description, Reader};
use modstep_sdk::Export;
use modstep_sdk::any::Value;

use crate::Imports;

/// Tables and systems that are compiled into the game. They are written with the [SDK](crate::sdk) and
/// run by the same scheduler as any mod's, but are neither sandboxed nor metered: they pay no fuel, and no quota
/// applies to them unless the pack sets it below its default.
///
/// A call that breaks a rule, or a service's error, is a fault like a sandboxed mod's, and never unwinds. A panic is
/// a fault too, except under `panic = "abort"`, where it ends the process like any other panic in the game.
///
/// Like any other mod it can have settings, data, translations and assets:
///
/// ```
/// # mod base { modstep::sdk::export!(); }
/// # let (manifest, hulls) = ("[mod]\nname = 'base'\nversion = '1.0.0'", "");
/// // A game would get these texts with `include_str!`.
/// let base = modstep::NativeMod::from_manifest(manifest, base::MOD).file("data/hulls.toml", hulls);
/// let loader = modstep::Loader::new().native(base);
/// ```
#[derive(Clone, Debug)]
pub struct NativeMod {
    pub(crate) files: modstep_mods::NativeMod,
    pub(crate) code: NativeCode,
}

impl NativeMod {
    /// `export` is the `MOD` that the SDK's `export!` defines. Name and version are in the mod-set hash,
    /// and the code is not: raise the version whenever it computes something else.
    pub fn new(name: impl Into<String>, version: impl Into<String>, export: Export) -> Self {
        Self {
            files: modstep_mods::NativeMod::new(&name.into(), &version.into()),
            code: NativeCode::Sdk(export),
        }
    }

    /// The same, with the text of a `mod.toml` that gives its name, its version and its settings.
    ///
    /// The manifest is in the mod-set hash. It may depend only on other built-in mods, and may not say
    /// `client = true`. Any mistake in it is reported when a pack is loaded.
    pub fn from_manifest(manifest: impl Into<String>, export: Export) -> Self {
        Self { files: modstep_mods::NativeMod::from_manifest(manifest.into()), code: NativeCode::Sdk(export) }
    }

    /// A built-in mod that is written against the WIT and not with the SDK, such as one in another language.
    ///
    /// `description` is the TOML that `docs/formats/description.md` specifies. `run` runs the system at that position
    /// in it. It is called on any of the pack's threads, and on several at once.
    pub fn from_description(
        manifest: impl Into<String>,
        description: impl Into<String>,
        run: impl Fn(u32, &mut Imports<'_>) + Send + Sync + 'static,
    ) -> Self {
        let code = NativeCode::Described(description.into().into(), Arc::new(run));
        Self { files: modstep_mods::NativeMod::from_manifest(manifest.into()), code }
    }

    /// Adds a file, by the path that it would have in a mod's folder: `data/NAME.toml`,
    /// `locale/LANGUAGE.toml` or `assets/NAME`. It replaces any earlier file at that path.
    ///
    /// Data files are in the mod-set hash, and other mods can patch them. A path that a mod has no use for
    /// is reported when a pack is loaded.
    #[must_use]
    pub fn file(mut self, path: impl Into<String>, contents: impl AsRef<[u8]>) -> Self {
        self.files.add_file(path.into(), contents.as_ref());
        self
    }

    pub(crate) fn name(&self) -> &str {
        self.files.name()
    }
}

type RunFunction = dyn Fn(u32, &mut Imports<'_>) + Send + Sync;

#[derive(Clone)]
pub(crate) enum NativeCode {
    Sdk(Export),
    Described(Arc<str>, Arc<RunFunction>),
}

impl NativeCode {
    pub fn describe(&self) -> String {
        match self {
            Self::Sdk(export) => export.describe(),
            Self::Described(description, _) => description.to_string(),
        }
    }
}

impl fmt::Debug for NativeCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("NativeCode").finish_non_exhaustive()
    }
}

impl Code for NativeCode {
    fn instance(&self) -> Box<dyn Instance + '_> {
        Box::new(self)
    }

    fn is_native(&self) -> bool {
        true
    }
}

impl Instance for &NativeCode {
    fn run(&mut self, system: u32, host: &mut dyn Host) -> Result<(), Failure> {
        match self {
            NativeCode::Sdk(export) => export.run(system, host),
            NativeCode::Described(_, run) => Imports::run(host, |imports| run(system, imports)),
        }
    }
}

/// A function of the game's that mods can call, as they declare with the SDK's `#[service]`.
#[derive(Clone)]
pub struct Service {
    name: String,
    /// A description whose one `[[service]]` has its types.
    signature: String,
    function: Arc<modstep_sim::ServiceFunction>,
}

/// The fuel of the mod that calls a [`Service`].
pub struct Fuel<'a>(&'a mut u64);

impl Fuel<'_> {
    /// Pays for work that is about to be done; a unit should buy about a fifth of a nanosecond. The price
    /// must follow from the arguments alone. Pass an error on: the mod has run out.
    ///
    /// # Errors
    ///
    /// The fuel has run out.
    pub fn pay(&mut self, fuel: u64) -> Result<(), String> {
        *self.0 = self.0.saturating_sub(fuel);
        if *self.0 == 0 { Err("the fuel ran out".into()) } else { Ok(()) }
    }
}

impl Service {
    /// `function` takes a tuple of the arguments. It runs on any thread, and must give the same result for
    /// the same arguments on every computer. An error is a fault of the mod that called.
    pub fn new<A: Arguments, R: Value>(
        name: impl Into<String>,
        function: impl Fn(A, &mut Fuel<'_>) -> Result<R, String> + Send + Sync + 'static,
    ) -> Self {
        let signature = |description: &mut Description| {
            description.text("[[service]]\nname = \"signature\"\ntakes = [");
            A::describe(description);
            description.text("]\ngives = [");
            R::describe(description);
            description.text("]\n");
        };
        let on_cells = move |arguments: &[i64], fuel: &mut u64, answer: &mut Vec<i64>| {
            let result = function(A::read(&mut Reader(arguments)), &mut Fuel(fuel))?;
            answer.resize(result.cell_count(), 0);
            result.to_cells(answer);
            Ok(())
        };
        Self { name: name.into(), signature: Description::of(signature), function: Arc::new(on_cells) }
    }

    /// The same for a function on raw cells, such as one in another language.
    ///
    /// `signature` is TOML with the `takes` and `gives` of a description's `[[service]]`. `function` gets the cells of
    /// the arguments, and appends those of the result. A result that does not fit `gives` is
    /// [`StepError::Trouble`](crate::StepError::Trouble).
    pub fn from_signature(
        name: impl Into<String>,
        signature: impl Into<String>,
        function: impl Fn(&[i64], &mut Fuel<'_>, &mut Vec<i64>) -> Result<(), String> + Send + Sync + 'static,
    ) -> Self {
        let on_cells = move |arguments: &[i64], fuel: &mut u64, answer: &mut Vec<i64>| {
            function(arguments, &mut Fuel(fuel), answer)
        };
        let signature = format!("version = 1\n[[service]]\nname = \"signature\"\n{}", signature.into());
        Self { name: name.into(), signature, function: Arc::new(on_cells) }
    }

    /// `owner` is the mod to whose tables references without a mod's name refer.
    pub(crate) fn link(&self, owner: &str) -> Result<modstep_sim::Service, String> {
        let description = modstep_sim::Description::parse(&self.signature, owner)
            .map_err(|cause| format!("the service `{}` has a bad type: {cause}", self.name))?;
        let (takes, gives) = description.service_types().unwrap_or_default();
        let Self { name, function, .. } = self.clone();
        Ok(modstep_sim::Service { name, takes: takes.into(), gives: gives.into(), function })
    }
}

/// The arguments of a [`Service`]: a tuple of up to six of the SDK's values. It cannot be implemented by hand.
pub trait Arguments {
    #[doc(hidden)]
    fn describe(description: &mut Description);

    #[doc(hidden)]
    fn read(cells: &mut Reader<'_>) -> Self;
}

macro_rules! tuples {
    ($(($($value:ident),*))*) => {$(
        #[allow(unused_variables, clippy::unused_unit)]
        impl<$($value: Value),*> Arguments for ($($value,)*) {
            fn describe(description: &mut Description) {
                $($value::describe(description); description.text(",");)*
            }

            fn read(cells: &mut Reader<'_>) -> Self {
                ($(cells.value::<$value>(),)*)
            }
        }
    )*};
}

tuples!(()(A)(A, B)(A, B, C)(A, B, C, D)(A, B, C, D, E)(A, B, C, D, E, F));
